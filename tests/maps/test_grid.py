"""Maps as data."""

import random

import pytest

from kernelpick import Gemm, Selector
from kernelpick.errors import InputError, MissingPluginError
from kernelpick.lowering import plan_model
from kernelpick.maps import (
    Axis,
    Blank,
    decision_map,
    difference_map,
    make_slice,
    mapped_kinds,
    questions_of,
)
from kernelpick.models import read_model
from kernelpick.questions.answers import GemmConfig
from plugin_objects import plugin

SMALL = {"x_range": "1:64", "y_range": "1:64"}


def with_hook(name, answer):
    """A selector for mali-g76 with an override that answers ``answer(problem)``."""
    return Selector("g76", plugins=[plugin(**{name: lambda problem: answer(problem)})])


def test_a_short_axis_has_every_size():
    assert Axis(("m",), 1000, 1200).sizes == tuple(range(1000, 1201))


@pytest.mark.parametrize(("low", "high"), [(1, 257), (1, 16384), (77, 9999), (1, 2**31 - 1)])
def test_a_long_axis_has_its_ends_and_round_sizes(low, high):
    sizes = Axis(("m",), low, high).sizes
    assert list(sizes) == sorted(set(sizes))
    assert (sizes[0], sizes[-1]) == (low, high)
    assert 100 < len(sizes) <= 256
    assert {128, 192, 256} <= set(sizes)


@pytest.mark.parametrize(
    ("kind", "fixed", "axes", "expected"),
    [
        ("gemm", {}, {}, "m / n / k=512 b=1 dtype=f32 rhs_constant=1"),
        ("gemm", {"m": "8"}, {}, "n / k / m=8 b=1 dtype=f32 rhs_constant=1"),
        ("gemm", {}, {"x": "N"}, "n / m / k=512"),
        ("gemm", {}, {"y": "m, n"}, "k / m = n / b=1"),
        ("conv", {}, {}, "in_h = in_w / in_c = out_c / dtype=f32 layout=nhwc batch=1 kernel=3 "),
        ("conv", {"in_c": 3, "kernel_h": 1}, {}, "in_h = in_w / out_c / "),
        ("layer", {}, {"x": "k"}, "k / m / op=fc dtype=f32 fast_math=0 n=256 "),
        ("layer", {"b": 4}, {}, "m / n / op=matmul "),
    ],
)
def test_what_is_not_given_has_a_usual_value(kind, fixed, axes, expected):
    where = make_slice(kind, fixed, **axes)
    assert f"{where.x.name} / {where.y.name} / {where}".startswith(expected)


@pytest.mark.parametrize("kind", mapped_kinds())
def test_each_cell_is_what_the_selector_answers(kind):
    selector = Selector("g715")
    if not selector.knows(kind):
        selector = Selector("neoverse-v1", via="pytorch" if kind == "backend" else None)
    where = make_slice(kind)
    column = list(where.kind.outputs)[:2][-1]
    found, rng = decision_map(selector, where, by=column), random.Random(0)
    assert not found.is_blank
    for _ in range(100):
        x, y = rng.choice(where.x.sizes), rng.choice(where.y.sizes)
        try:
            problem = where.kind.problem(**where.inputs(x, y))
        except InputError:
            assert found.label_at(x, y) is Blank.INVALID
            continue
        answer = selector.select(kind, problem).answer
        value = where.kind.answer_cells(answer)[column]
        expected = value if isinstance(value, str) else f"{column}={value}"
        assert found.label_at(x, y) == (Blank.REFUSED if answer == "unsupported" else expected)


def test_a_kernel_wider_than_the_input_is_no_problem():
    found = decision_map(Selector("g76"), make_slice("conv", {"kernel_h": 5}, **SMALL))
    assert found.label_at(4, 8) is Blank.INVALID
    assert found.areas[Blank.INVALID] == 4 * 64


def test_refusals_and_unknowns_are_not_answers():
    answers = {1: "unsupported", 2: "unknown", 3: "native"}
    selector = with_hook("select_gemm_kernel", lambda p: answers.get(p.m))
    found = decision_map(selector, make_slice("gemm", **SMALL))
    assert [found.label_at(m, 9) for m in answers] == [Blank.REFUSED, Blank.NOT_KNOWN, "native"]


def test_colouring_by_rule():
    found = decision_map(Selector("g76"), make_slice("gemm", **SMALL), by="rule")
    assert found.label_at(1, 32) == "bifrost: one-row"


def test_a_point_has_its_own_answer_and_the_slice_has_most_work():
    selector = with_hook("select_gemm_kernel", lambda p: "native" if p.k == 7 else "reshaped")
    questions = {Gemm(8, 16, 7): 10, Gemm(8, 16, 99): 30, Gemm(500, 16, 99): 60}
    found = decision_map(
        selector, make_slice("gemm", questions=questions, **SMALL), "answer", questions
    )
    assert found.slice.fixed["k"] == 99
    assert found.labels == ("reshaped",)
    assert [(p.x, p.y, p.label, p.share) for p in found.points] == [
        (8, 16, "reshaped", 0.75),
        (8, 16, "native", 0.25),
    ]
    assert found.left_out == 1


def test_axes_reach_every_point():
    assert make_slice("gemm", questions={Gemm(921600, 64, 576): 1}).x.high > 921600


def test_a_convolution_raises_the_gemm_that_it_runs_as():
    plan = plan_model(read_model("resnet50"), Selector("g76"))
    questions = questions_of(plan, "gemm")
    assert questions[Gemm(112 * 112, 64, 7 * 7 * 3)] == 112 * 112 * 64 * 147
    assert sum(questions.values()) == sum(questions_of(plan, "layer").values()) == plan.macs


def test_a_difference_is_just_the_region_that_a_plugin_changes():
    new = with_hook("select_gemm_kernel", lambda p: "native" if 1 < p.m < 10 and p.n > 60 else None)
    found = difference_map(Selector("g76"), new, make_slice("gemm", **SMALL))
    assert found.areas == {Blank.SAME: 64 * 64 - 32, "reshaped_only_rhs → native": 32}


def test_a_difference_reads_the_columns_that_it_does_not_show():
    old = with_hook("configure_reshaped", lambda p: GemmConfig(4, 4, 4))
    new = with_hook("configure_reshaped", lambda p: GemmConfig(4, 4, 4, h0=1 + (p.m == 5)))
    where = make_slice("gemm-config", x_range="1:8", y_range="1:8")
    assert difference_map(old, new, where).label_at(5, 1) == "4x4x4, other h0"
    assert difference_map(old, new, where, by="m0,n0").is_blank


@pytest.mark.parametrize("by", ["answer", "m0,n0"])
def test_an_unknown_kernel_is_neither_a_difference_nor_a_match(by):
    where = make_slice("layer", {"op": "fc"}, **SMALL)
    found = difference_map(Selector("g76", "24.04"), Selector("g76"), where, by)
    assert found.labels == (Blank.NOT_KNOWN,)


def test_an_unknown_is_no_difference_of_rule():
    old, new = Selector("g76", "20.05"), Selector("g76")
    found = difference_map(old, new, make_slice("layer", {"op": "matmul"}), by="rule")
    assert found.labels == (Blank.NOT_KNOWN,)


def test_a_fallback_cannot_be_compared(monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    with pytest.raises(MissingPluginError, match="kernelpick-bifrost"):
        difference_map(Selector("g77"), Selector("g76"), make_slice("gemm", **SMALL))
