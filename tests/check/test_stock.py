"""Our own plugins: ACL's defects are found without their marks, and nothing else is."""

import shlex

import attrs
import pytest

import kernelpick_bifrost
import kernelpick_valhall
from command import run
from kernelpick import UNSUPPORTED, TiledGemm
from kernelpick.check import Check, Level, check_plugins
from kernelpick.explain.needs import unmet_needs
from kernelpick.rules.table import Table
from plugin_objects import plugin
from stock_selectors import stock

pytestmark = pytest.mark.slow


def test_there_are_no_findings_and_the_examples_are_real():
    """One test, since the check is slow and each worker process would repeat a fixture."""
    report = check_plugins()
    assert report.plugins == ("bifrost", "cpu-neon-sve", "midgard", "pytorch", "valhall", "default")
    assert report.at(Level.FINDING) == []
    assert_each_rejected_answer_has_an_example_that_cannot_run(report)
    assert_an_example_of_each_kind_can_be_pasted(report)


def assert_each_rejected_answer_has_an_example_that_cannot_run(report):
    rejected = [each for each in report.at(Level.KNOWN) if each.check == Check.CANNOT_RUN]
    assert len(rejected) > 80
    # Only a huge layer shows these.
    assert {"conv/gemm/blocks/rejected/image-height", "fc/blocks/rejected/image-height"} <= {
        each.rule for each in rejected
    }
    for finding in rejected:
        kind, target, release, problem, *_ = attrs.astuple(finding.example, recurse=False)
        selector = stock(target, release)
        decision = selector.select(kind, problem)
        assert (decision.plugin, decision.rule) == (
            finding.plugin,
            finding.rule.removesuffix("/otherwise"),
        )
        if finding.rule == "g1-f16-mmul/too-wide":
            # This kernel type fails by the block sizes that it then gets.
            shape = {name: getattr(problem, name) for name in ("m", "n", "k", "b", "dtype")}
            kind, problem = "gemm-config", TiledGemm(kernel=decision.answer, **shape)
            decision = selector.select(kind, problem)
        assert decision.answer == UNSUPPORTED or unmet_needs(
            selector, kind, problem, decision.answer
        )


def assert_an_example_of_each_kind_can_be_pasted(report):
    by_kind = {each.example.kind: each for each in report.findings if each.example}
    for finding in by_kind.values():
        result = run(*shlex.split(finding.example.command)[1:])
        assert result.exit_code == 0
        assert finding.rule.removesuffix("/otherwise") in result.stdout


def unmarked(table):
    return table.with_rules(
        attrs.evolve(r, defect=None, then=unmarked(r.then) if isinstance(r.then, Table) else r.then)
        for r in table.rules
    )


def findings_without_marks(module, hooks, monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", module.__name__.removeprefix("kernelpick_"))
    tables = {hook: unmarked(getattr(module, hook)()) for hook in hooks.split()}
    copy = plugin("unmarked", ARCHITECTURES=module.ARCHITECTURES, **tables)
    return check_plugins([copy], release="52.3.0").at(Level.FINDING)


def test_the_seven_dead_g52_leaves_are_proved(monkeypatch):
    found = findings_without_marks(kernelpick_bifrost, "select_gemm_kernel", monkeypatch)
    assert {each.check for each in found} == {Check.DEAD}
    assert [each.rule.removeprefix("g52-f32/") for each in found] == [
        *("flat/very-deep-thin", "flat/thin"),
        *("tall/thinnest-deep", "tall/thinner-deep", "tall/thinner-wide", "tall/thinner"),
        "tall/thin",
    ]


def test_the_dead_f16_mmul_rules_and_the_forced_images_are_found(monkeypatch):
    hooks = "select_gemm_kernel configure_reshaped"
    found = findings_without_marks(kernelpick_valhall, hooks, monkeypatch)
    dead = [each.rule for each in found if each.check == Check.DEAD]
    assert dead == ["f16-mmul", "only-rhs/f16-mmul"]
    rejected = {each.rule: each.message for each in found if each.check == Check.CANNOT_RUN}
    assert {"only-rhs/g78-f32/large", "only-rhs/g715-mmul", "reshaped/g78-f16/tiny"} < {*rejected}
    assert all("than an image" in message for message in rejected.values())
