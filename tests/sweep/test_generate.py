"""The generated problems: valid, repeatable, and on both sides of each threshold."""

from typing import Annotated

import attrs
import numpy as np
import pytest

from kernelpick import NEWEST, Conv, Gemm, Layer, Selector, hookimpl
from kernelpick.quantities import is_f16, k, m, n, pad_top, r_mn, workload
from kernelpick.questions.fields import Size, Usual, Whole
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.problems.problem import Limit, Problem
from kernelpick.rules import Nearest, Rules, double, rule, use
from kernelpick.rules.prove import Region, Translator
from kernelpick.rules.specialize import Specializer
from kernelpick.rules.walk import path_name
from kernelpick.sweep import Problems, generate, shrink
from kernelpick.sweep.goals import goals
from plugin_objects import plugin
from recorded import rows

pytestmark = pytest.mark.slow

NATIVE = use("native")


def gemm_rules(*rules):
    return Selector("mali-g76", plugins=[plugin(select_gemm_kernel=Rules(*rules))])


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_problems_are_valid_and_cover_every_type(kind):
    problems = generate(kind, [], count=1500)
    for row in range(0, len(problems), 25):
        problem = problems.problem(row)
        assert kind.read_problem(kind.problem_cells(problem)) == problem
    selector = Selector("mali-g76" if kind.device == "gpu" else "neoverse-n1")
    assert len(selector.batch(kind, **problems.columns())["rule"]) == len(problems)
    if "dtype" in kind.inputs:
        assert set(problems.columns()["dtype"]) == set(kind.inputs["dtype"].members)


def test_a_seed_gives_the_same_problems_whatever_was_asked_before():
    used = Selector("mali-g52")
    other = generate("gemm", [used], seed=1)
    first, again = generate("gemm", [Selector("mali-g52")]), generate("gemm", [used])
    assert np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)


def test_only_narrows_the_types():
    problems = generate("gemm", [Selector("mali-g76")], only={"dtype": ["F16"]})
    assert set(problems.columns()["dtype"]) == {"f16"}


@attrs.frozen(slots=False)
class Tiling(Problem):
    length: Annotated[Size, Usual((300, 500), largest=5000)]
    tile: Annotated[Size, Usual((400,), largest=5000)]
    offset: Annotated[int, Whole(-128, 3)] = 0

    LIMITS = (Limit(lambda p: p.tile <= p.length, "", repair=lambda p: {"tile": p.length}),)


def test_a_new_kind_of_problem_needs_only_its_class():
    columns = generate(attrs.evolve(KINDS["gemm"], problem=Tiling), count=500).columns()
    pairs = set(zip(columns["length"], columns["tile"], strict=True))
    assert {(500, 400), (300, 300)} <= pairs
    assert all(tile <= length <= 5000 for length, tile in pairs)
    assert set(columns["offset"]) == {0, 1, 2, 3}
    assert np.median(columns["offset"]) == 0


SMALL = {"in_h": 8, "in_w": 8, "in_c": 4, "out_c": 4, "kernel_h": 3, "kernel_w": 3}


@pytest.mark.parametrize(
    ("kind", "problem", "edit", "repaired"),
    [
        ("conv", Conv(**SMALL, pad_top=1), {"dilation_h": 9}, {"dilation_h": 9, "in_h": 18}),
        ("layer", Layer(op="depthwise", **SMALL), {"out_c": 11}, {"out_c": 8}),
        ("layer", Layer(op="conv", **SMALL), {"m": 5, "in_c": 0}, {"in_c": 1}),
        ("layer", Layer(op="fc", m=2, n=3, k=4), {"b": 7, "kernel_h": 3}, {}),
    ],
)
def test_a_repair_changes_no_more_than_it_must(kind, problem, edit, repaired):
    problems = Problems.of(KINDS[kind], [problem])
    for name, value in edit.items():
        problems.fields()[name][:] = value
    assert not problems.valid().any()
    assert problems.repair().problem(0) == type(problem)(**vars(problem) | repaired)


def test_problems_are_drawn_from_a_region_with_no_table():
    when = is_f16 & (r_mn > 41.0) & (r_mn < 42.0) & (n > 100) & (k % 97 == 5)
    translator = Translator(KINDS["gemm"], NEWEST)
    region = Region().given(translator.valid_problem()).given(translator.formula(when))
    selector = gemm_rules(rule("thin", when, NATIVE))
    drawn = generate("gemm", count=0, regions=[region] * 5)
    assert list(drawn.decide(selector)["rule"]).count("thin") >= 10
    largest = generate("gemm", count=0, extremes_of=[region])
    assert largest.columns()["k"].max() > 2**20


def test_a_region_may_hold_a_size_at_zero():
    translator = Translator(KINDS["conv"], NEWEST)
    region = Region().given(translator.valid_problem()).given(translator.formula(pad_top == 0))
    assert set(generate("conv", count=0, extremes_of=[region]).columns()["pad_top"]) == {0}


def test_variations_keep_near_their_examples():
    example = Problems.of(KINDS["gemm"], [Gemm(7777, 333, 12345)])
    columns = generate("gemm", count=200, near=example).columns()
    assert (columns["m"] == 7777).mean() > 0.3
    assert len(set(columns["m"])) > 10


def test_a_short_start_of_the_problems_reaches_every_rule_that_they_do():
    selector = Selector("mali-g77")
    rules = list(generate("gemm-config", [selector]).decide(selector)["rule"])
    assert set(rules[:300]) == set(rules)


def test_each_rule_of_a_long_table_is_reached():
    steps = [rule(f"step-{top}", m <= 100_000 + top, NATIVE) for top in range(100)]
    selector = gemm_rules(*steps)
    assert {row.name for row in steps} <= set(generate("gemm", [selector]).decide(selector)["rule"])


def rules_of(decided):
    return set(zip(decided["plugin"], decided["rule"], strict=True))


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("gpu/gemm", "mali-g52"),
        ("gpu/gemm", "mali-g715"),
        ("gpu/gemm-config", "mali-g52"),
        ("gpu/gemm-config", "mali-g710"),
        ("gpu/gemm-config", "mali-g78"),
        ("gpu/matmul", "mali-g715"),
        ("gpu/matmul-config", "mali-g715"),
        ("gpu/conv", "mali-g78"),
        ("cpu/cpu-gemm", "neoverse-v1"),
    ],
)
def test_every_rule_that_a_recording_reaches_is_reached(file, target):
    kind, selector = KINDS[file.partition("/")[2]], Selector(target)
    mine = [row for row in rows(file) if row["target"] == target]
    columns = {name: [row[name] for row in mine] for name in kind.inputs if name in mine[0]}
    swept = generate(kind, [selector]).decide(selector)
    assert rules_of(selector.batch(kind, **columns)) - rules_of(swept) == set()


@pytest.mark.parametrize("kind", ["direct-config", "depthwise-config"])
def test_every_live_rule_of_the_owner_is_reached(kind):
    selector = Selector("mali-g77")
    answering = [goal for goal in goals(selector.chain(kind), Specializer()) if goal.answers]
    owner = answering[0].source
    live = {(owner.plugin, path_name(goal.path)) for goal in answering if goal.source is owner}
    assert live
    assert live <= rules_of(generate(kind, [selector]).decide(selector))


def test_the_known_convolution_shapes_are_reached():
    selector = Selector("mali-g76")
    rules = set(generate("conv", [selector]).decide(selector)["rule"])
    assert {"alexnet", "vgg", "mobilenet-224", "mobilenet-160", "super-resolution"} <= rules


@pytest.mark.parametrize(
    "when",
    [
        pytest.param((m == 7777) & (n == 333) & (k == 12345), id="one-point"),
        pytest.param((r_mn > 41.37) & (r_mn <= double(41.371)), id="thin-ratio"),
        pytest.param((workload > 54321.0) & (workload < 54323.0), id="thin-workload"),
        pytest.param((k % 9973 == 17) & (m * 3 + 1 == 3001), id="remainder"),
    ],
)
def test_a_narrow_rule_is_reached(when):
    selector = gemm_rules(rule("narrow", when, NATIVE))
    assert "narrow" in generate("gemm", [selector]).decide(selector)["rule"]


def test_both_sides_of_a_threshold():
    columns = generate("gemm", [gemm_rules(rule("deep", k > 54321, NATIVE))]).columns()
    assert {54321, 54322} <= set(columns["k"])


def test_a_threshold_that_only_a_question_meets():
    columns = generate("conv", [gemm_rules(rule("deep", k > 54321, NATIVE))]).columns()
    depths = {*columns["in_c"], *(columns["in_c"] * columns["kernel_h"] * columns["kernel_w"])}
    assert {54321, 54322} <= depths


def test_the_border_between_two_nearest_shapes():
    table = Nearest([m], [((1000,), NATIVE), ((8000,), use("reshaped"))])
    columns = generate("gemm", [gemm_rules(rule("tuned", True, table))]).columns()
    assert {1000, 8000, 4500, 4501} <= set(columns["m"])


def test_the_borders_of_a_plain_function():
    limit = 5000 + len("computed")

    class Plugin:
        @hookimpl
        def select_gemm_kernel(self, problem):
            if problem.k > limit or (problem.m, problem.n) == (777, 333):
                return "native"

    columns = generate("gemm", [Selector("mali-g76", plugins=[Plugin()])]).columns()
    assert {5008, 5009} <= set(columns["k"])
    assert ((columns["m"] == 777) & (columns["n"] == 333)).any()


def test_shrinking_keeps_each_example_its_own_property():
    examples = [Gemm(90_000, 700, 33, 5, "f16", False), Gemm(64_000, 1000, 5000)]

    def holds(candidates, origin):
        p = candidates.columns()
        return np.where(origin == 0, (p["m"] > 1234) & (p["k"] > 2), p["m"] >= 50 * p["n"])

    small = shrink(Problems.of(KINDS["gemm"], examples), holds, keep=["dtype"])
    assert [small.problem(0), small.problem(1)] == [Gemm(1235, 1, 3, dtype="f16"), Gemm(50, 1, 1)]
