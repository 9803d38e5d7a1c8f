"""Specialized tables: what is left of them, when they are one object, and their links."""

import pytest

from kernelpick import Blocks, Release, Selector
from kernelpick.quantities import dtype, has_images, k, m, target_name
from kernelpick.questions.releases import TIMELINE
from kernelpick.rules import Cheapest, Rules, during, need, otherwise, rule, use, where
from kernelpick.rules.eras import era
from kernelpick.rules.specialize import Specializer, source_path, specialize
from kernelpick.rules.walk import path_name, paths

G76, T600 = Selector("g76").target, Selector("t600").target


def table():
    inner = Rules(
        rule("f16", dtype == "f16", use(Blocks(2, 2))),
        otherwise(use(Blocks, m0=where(has_images, 4, m), n0=1)),
    )
    return Rules(
        rule("old", m == 1, use(Blocks(1, 1)), until="22.02"),
        rule("g76", (target_name == "mali-g76") & (k > 8), inner),
        rule("image", need(has_images, "images") & during(since="23.02"), use(Blocks(3, 3))),
        otherwise(use(Blocks(8, 8)), name="rest"),
    )


def rows(table):
    return [f"{path_name(path)}: {path[-1].when!r}" for path in paths(table)]


@pytest.mark.parametrize(
    ("target", "release", "expected"),
    [
        (G76, "52.3.0", ["g76: k > 8", "g76/f16: dtype == f16", "g76: yes", "image: yes"]),
        (T600, "52.3.0", ["rest: yes"]),
        (T600, "21.11", ["old: m == 1", "rest: yes"]),
        (T600, None, ["old: m == 1", "rest: yes"]),
    ],
)
def test_facts_are_filled_in_and_dead_rows_dropped(target, release, expected):
    assert rows(specialize(table(), target, release and Release(release))) == expected


def test_what_is_not_given_stays_open():
    left = specialize(table(), None, Release("23.02"))
    assert [repr(row.when) for row in left.rules] == [
        "target == mali-g76 and k > 8",
        "images",
        "yes",
    ]
    assert specialize(table(), T600, None).rules[0].until == "22.02"


def test_a_field_may_be_given_too():
    folder = Specializer().given(G76, Release("52.3.0"), fields={"dtype": "f16"})
    assert rows(folder.table(table())) == ["g76: k > 8", "g76/f16: yes", "image: yes"]


def test_each_row_leads_back_to_its_rule():
    written = table()
    special = specialize(written, G76, Release("52.3.0"))
    inner = written.rules[1].then
    ends = [source_path(written, path)[-1] for path in paths(special)]
    assert ends == [written.rules[1], *inner.rules, written.rules[2]]


def test_a_cost_stays_with_its_rule():
    candidates = (rule("image", has_images, use("a")), m), (rule("plain", True, use("b")), k)
    left = specialize(Cheapest(*candidates), T600, None)
    assert ([row.name for row in left.rules], repr(left.costs)) == (["plain"], "(k,)")


def test_tables_built_alike_are_one_object():
    specializer = Specializer()
    first, second, older = (
        specializer.given(G76, Release(release)).table(table())
        for release in ("23.02", "52.3.0", "22.11")
    )
    assert first is second
    assert first is not older


@pytest.mark.parametrize("kind", ["gemm", "gemm-config", "conv"])
def test_a_table_is_the_same_throughout_an_era(kind):
    specializer = Specializer()
    for source in Selector("g76").chain(kind).sources:
        by_era = {}
        for release in source.table.covers or TIMELINE:
            special = specializer.given(G76, release).table(source.table)
            assert by_era.setdefault(era(source.table, release), special) is special


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (("mali-g77", "24.01"), ("mali-g77", "52.3.0"), True),
        (("mali-g71", "52.3.0"), ("mali-g72", "52.3.0"), True),
        (("mali-g77", "23.02"), ("mali-g77", "23.05"), False),
        (("mali-g76", "52.3.0"), ("mali-g52", "52.3.0"), False),
    ],
)
def test_chains_that_decide_alike_are_equal(first, second, same):
    specializer = Specializer()
    one, other = (specializer.with_asked(Selector(*s).chain("gemm")) for s in (first, second))
    assert (one == other) == same
