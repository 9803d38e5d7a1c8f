"""A release between two recordings is answered where they agree, and never as verified."""

import pytest

from kernelpick import CpuGemm, Layer, LayerKernel, Selector
from kernelpick.explain import explain
from kernelpick.lowering.plan import steps_in
from kernelpick.quantities import m, n
from kernelpick.rules import Rules, between_recordings, otherwise, refuse, rule, use
from origins import decisions
from plugin_objects import plugin

RECORDED = ("24.04", "24.09", "24.11")


def selector(hook, table, release):
    return Selector("cortex-a76", release, [plugin(**{hook: table})])


def changing(kind, old, new, **limit):
    return between_recordings(kind, RECORDED, **limit) + Rules(
        rule("new", m > 8, use(new), since="24.09"),
        rule("refused", m > 4, refuse("no"), until="24.09"),
        otherwise(use(old), name="old"),
    )


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("24.04", ["a", "unsupported", "unsupported"]),
        ("24.05", ["a", "unknown", "unknown"]),
        ("24.08.1", ["a", "unknown", "unknown"]),
        ("24.09", ["a", "a", "b"]),
    ],
)
def test_an_answer_needs_both_neighbours(release, expected):
    mine = selector("select_cpu_gemm_kernel", changing("cpu-gemm", "a", "b"), release)
    found = decisions(mine, "cpu-gemm", [CpuGemm(rows, 8, 8) for rows in (4, 8, 9)])
    assert [decision.answer for decision in found] == expected
    assert found[0].rule == "old"


def test_problems_outside_the_limit_are_not_compared():
    mine = selector("select_cpu_gemm_kernel", changing("cpu-gemm", "a", "b", when=n > 1), "24.05")
    found = decisions(mine, "cpu-gemm", [CpuGemm(9, 1, 8), CpuGemm(9, 2, 8)])
    assert [decision.answer for decision in found] == ["unsupported", "unknown"]


def test_the_other_releases_are_no_parts_of_a_layer():
    table = changing("layer", LayerKernel("fc", "a"), LayerKernel("fc", "b"))
    mine = selector("select_layer_kernel", table, "24.05")
    layers = [Layer(op="fc", m=rows, n=8, k=8) for rows in (4, 9)]
    assert [d.answer for d in decisions(mine, "layer", layers)] == [
        LayerKernel("fc", "a"),
        "unknown",
    ]
    assert len(steps_in(mine.trace("layer", layers[0]))) == 1
    assert mine.batch("layer", op="fc", m=[4, 9], n=8, k=8).parts(0) == []
    why = explain(mine, "layer", layers[1])
    assert why.links == ()
    assert "24.04 and 24.09 answer differently" in why.decision.reason
