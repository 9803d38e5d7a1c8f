"""Whose block sizes a layer gets when it runs the MMUL kernel, and what ``check`` says of them."""

import pytest

from kernelpick import GemmConfig, Layer, Selector
from kernelpick.check import Check, check_plugins
from kernelpick.gemm_blocks import interleaved, packed
from kernelpick.quantities import is_f16, is_f32, k, kernel, m, n
from kernelpick.rules import Rules, rule, use
from origins import decisions
from plugin_objects import plugin

MMUL, ONLY_RHS = "reshaped_only_rhs_mmul", "reshaped_only_rhs"
FOR_MMUL = rule("mmul", (kernel == MMUL) & is_f32, interleaved(2, 8, 1, h0=4))
LENT = rule("lent", (kernel == ONLY_RHS) & is_f32, interleaved(2, 16, 1, h0=4))
NOT_FOR_MMUL = rule("plain", (kernel == ONLY_RHS) & is_f32, packed(2, 4, 4, h0=4))


def with_rules(*blocks, kernels=()):
    return plugin("own", configure_reshaped=Rules(*blocks), select_gemm_kernel=Rules(*kernels))


def function(problem):
    return GemmConfig(2, 8, 1, rhs_interleave=True) if problem.kernel == MMUL else None


# The plugin, then the kernel that the layer asks block sizes for, who answers, and the built n0.
CASES = {
    "stock": (with_rules(), ONLY_RHS, "valhall", 4),
    "for-mmul": (with_rules(FOR_MMUL), MMUL, "own", 8),
    "for-only-rhs": (with_rules(LENT), ONLY_RHS, "own", 16),
    "for-both": (with_rules(NOT_FOR_MMUL, FOR_MMUL), MMUL, "own", 8),
    "function": (plugin("own", configure_reshaped=function), MMUL, "own", 8),
}


@pytest.mark.parametrize(("own", "asked_for", "answerer", "n0"), CASES.values(), ids=CASES)
def test_a_layer_takes_a_plugins_blocks(own, asked_for, answerer, n0):
    selector = Selector("g715", plugins=[own])
    layers = [Layer(op="fc", m=rows, n=64, k=64) for rows in (65, 64, 66)]
    decision, *_ = decisions(selector, "layer", layers)
    assert decision.answer.cl_kernel.startswith("gemm_mm_reshaped_only_rhs_nt_mmul")
    assert (decision.answer.n0, decision.verified) == (n0, answerer == "valhall")
    _, blocks = selector.trace("layer", layers[0]).asked
    assert (blocks.problem.kernel, blocks.decision.plugin) == (asked_for, answerer)


_F16_MMUL = [rule("f16", is_f16 & (k % 4 == 0) & (m > 64), use(MMUL))]
_ANY_N = rule("mmul", (kernel == MMUL) & is_f16, interleaved(4, 8, 1, h0=4))
_WIDE_ONLY = rule("mmul", (kernel == MMUL) & is_f16 & (n > 99), interleaved(4, 8, 1, h0=4))
CHECKED = {
    "other-blocks-reach-mmul": (with_rules(NOT_FOR_MMUL), "f32", False),
    "mmul-has-its-own": (with_rules(NOT_FOR_MMUL, FOR_MMUL), "f32", True),
    "new-mmul-with-blocks": (with_rules(_ANY_N, kernels=_F16_MMUL), "f16", True),
    "new-mmul-with-too-few": (with_rules(_WIDE_ONLY, kernels=_F16_MMUL), "f16", False),
}


@pytest.mark.slow
@pytest.mark.parametrize(("own", "dtype", "runs"), CHECKED.values(), ids=CHECKED)
def test_check_passes_just_what_a_layer_can_run(own, dtype, runs):
    layer = Layer(op="fc", dtype=dtype, m=65, n=64, k=64)
    answer = Selector("g720", plugins=[own]).select_layer_kernel(layer).answer
    said = check_plugins([own], target="g720", release="52.6.0").findings
    assert (answer != "unsupported") is runs
    assert all(each.check != Check.CANNOT_RUN for each in said) is runs
