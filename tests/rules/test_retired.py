"""Joining today's table to a retired one."""

import pytest

from kernelpick import Gemm, InputError, Selector
from kernelpick.check import Level, check_plugins
from kernelpick.explain import explain
from kernelpick.quantities import k, m, rhs_constant
from kernelpick.rules import Rules, otherwise, releases, rule, use, with_retired
from plugin_objects import plugin

TODAY = Rules(
    rule("changing-rhs", ~rhs_constant, use("native")),
    rule("deep", k > 500, use("reshaped_only_rhs")),
    rule("tall", m > 500, use("native")),
    source="today's file",
    covers=releases("22.02", "52.3.0"),
)
RETIRED = Rules(rule("deep", k > 500, use("native"), until="23.05"), source="the old file")


def explained(release, after="", **sizes):
    selector = Selector(
        "mali-g76", release, [plugin(select_gemm_kernel=with_retired(TODAY, RETIRED, after=after))]
    )
    return explain(selector, "gemm", Gemm(**{"m": 8, "n": 8, "k": 8, **sizes}))


@pytest.mark.parametrize(
    ("release", "sizes", "answer", "name", "source"),
    [
        ("23.02.1", {"k": 501}, "native", "deep", "the old file"),
        ("23.05", {"k": 501}, "reshaped_only_rhs", "deep", "today's file"),
        ("23.02.1", {"m": 501}, "native", "tall", "today's file"),
    ],
)
def test_a_retired_rule_answers_until_its_release(release, sizes, answer, name, source):
    found = explained(release, **sizes)
    assert (found.decision.answer, found.decision.rule, found.source) == (answer, name, source)


@pytest.mark.parametrize(("after", "name"), [("", "deep"), ("changing-rhs", "changing-rhs")])
def test_the_retired_rules_can_follow_one_of_todays(after, name):
    assert explained("22.02", after, k=501, rhs_constant=False).decision.rule == name


def test_todays_rule_holds_from_the_end_of_the_retired_one():
    assert explained("52.3.0", k=501).releases[0] == "23.05"


def test_a_rule_and_its_successor_are_seen_to_fail_once():
    steps = explained("22.02", "changing-rhs", m=501).steps
    assert [step.rule for step in steps] == ["changing-rhs", "deep", "tall"]


def test_a_retired_rule_is_named_as_the_one_that_comes_first():
    selector = Selector("mali-g76", "21.08")
    stock = explain(selector, "gemm", Gemm(m=8, n=8, k=8, rhs_constant=False)).alternatives
    assert {other.answer: other.reasons for other in stock}["reshaped_only_rhs"] == (
        "rule changing-rhs comes first: rhs_constant = no",
    )


def test_sharing_a_name_with_a_retired_rule_is_no_finding():
    report = check_plugins(
        [plugin(select_gemm_kernel=with_retired(TODAY, RETIRED))], target="mali-g76"
    )
    assert report.at(Level.FINDING) == []


def test_the_joined_table_is_one_object_that_covers_what_todays_does():
    assert with_retired(TODAY, RETIRED) is with_retired(TODAY, RETIRED)
    assert with_retired(TODAY, RETIRED).covers == releases("22.02", "52.3.0")


@pytest.mark.parametrize(
    ("retired", "after", "words"),
    [
        (RETIRED + Rules(otherwise(use("native"))), "", "each with an until="),
        (Rules(), "", "needs rules"),
        (RETIRED, "dep", "no rule 'dep', only changing-rhs, deep, tall"),
    ],
)
def test_a_bad_join_is_refused(retired, after, words):
    with pytest.raises(InputError, match=words):
        with_retired(TODAY, retired, after=after)
