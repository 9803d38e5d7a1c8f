"""A table as Python prints it, and the places that its rules name."""

import linecache
import pickle
from pathlib import Path

import pytest

from kernelpick import Selector
from kernelpick.gemm_blocks import blocks, image_or_buffer
from kernelpick.quantities import k, m, n, r_mn
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.rules import Nearest, Rules, otherwise, rule, use
from kernelpick.rules.table import Use
from kernelpick.rules.walk import holds_in, label, path_source, paths


def test_a_table_prints_the_same_way():
    inner = Rules(rule("tall", r_mn > 2, blocks(4, 4, 2, h0=8), "why not"), function="f")
    table = Rules(rule("deep", k > 8, inner, since="22.08"), otherwise(use("native")), source="S")
    lines = [line.partition(" (")[0] for line in repr(table).splitlines()]
    assert lines[:7] == [
        "in S",
        "deep: k > 8",
        "    since 22.08",
        "  in S: f",
        "  deep/tall: r_mn > 2 -> m0=4 n0=4 k0=2 v0=1 h0=8",
        "      why not",
        "otherwise: always -> native",
    ]
    assert "r_mn: m / n" in str(table) and repr(Rules()) == "no rules"


def test_a_rule_with_spans_of_acl_and_of_a_framework_shows_both():
    inner = Rules(rule("both", m > 1, use("native"), since="acme-2.10"))
    assert "since 23.08; since acme-2.10" in repr(Rules(otherwise(inner, since="23.08")))


def test_a_table_keeps_its_lines_through_a_pickle():
    table = Rules(rule("few", m < 8, blocks(4, 4, 4, h0=2)))
    assert repr(pickle.loads(pickle.dumps(table))) == repr(table)


def own_text(row):
    return Path(__file__).read_text().splitlines()[row.line.number - 1]


def _few(name, most):
    return rule(name, m < most, use("native"))


def _forms(n0):
    return image_or_buffer(blocks(4, n0, 4, image=True), blocks(4, n0, 4))


def test_a_rules_line_is_the_one_to_edit_whatever_builds_it():
    assert '_few("few", 8)' in own_text(_few("few", 8))
    buffer = _forms(n0=8).rules[-1]
    assert own_text(buffer).strip() == "buffer = _forms(n0=8).rules[-1]"
    rows = [
        ((1, 2), blocks(1, 2, 4)),
        ((3, 4), _forms(n0=4)),
    ]
    assert [own_text(row).strip()[:7] for row in Nearest((m, n), rows).rules] == [
        "((1, 2)",
        "((3, 4)",
    ]


@pytest.mark.parametrize("kind", ["ukernel", "cpu-gemm", "layer"])
def test_a_cpu_kernels_line_is_the_one_that_lists_it(kind):
    table = Selector("graviton3").chain(kind).sources[0].table
    names = (
        "neon_fp16_add",
        "a64_hybrid_fp32_mla_6x16",
        "a64_fp32_nhwc_generic_output3x3_mla_depthfirst",
    )
    rows = [path[-1] for path in paths(table) if path[-1].name in names]
    assert rows
    for row in rows:
        assert row.name in linecache.getline(row.line.file, row.line.number)


def _chooses_today(path, selector):
    """On a GPU every rule counts. A CPU's refusals and retired rules name a folder or a file."""
    is_answer = not isinstance(path[-1].then.answer, NoAnswer)
    return not selector.target.is_cpu or (is_answer and holds_in(path, selector.release))


@pytest.mark.parametrize("target", ["t800", "g71", "g76", "g77", "g715", "mali-g1", "apple-m4"])
def test_every_rule_names_a_file_and_a_function_of_acls(target):
    selector = Selector(target)
    kinds = [kind for kind in KINDS.values() if selector.knows(kind) and not kind.composite]
    tables = [source.table for kind in kinds for source in selector.chain(kind).sources[:-1]]
    choices = [
        (table, path)
        for table in tables
        if table.covers
        for path in paths(table)
        if isinstance(path[-1].then, Use) and _chooses_today(path, selector)
    ]
    assert choices
    for table, path in choices:
        file, function = path_source(table, path)
        assert ".cpp" in file and function, label(path)
