"""The micro-kernel tables and the add workload. Expected values are read from ACL's source."""

import pytest

from kernelpick import CpuOp, Selector, Target
from kernelpick.rules.table import Use
from kernelpick.rules.walk import paths
from kernelpick_cpu_neon_sve.ukernel import RULES
from recorded import answers
from stock_selectors import stock

NEON, SVE = "cpu+neon", "cpu+fp16+sve"
SVE2, SME2 = f"{SVE}+sve2", f"{SVE}+sve2+sme+sme2"
QU8, QS8 = "qasymm8", "qasymm8_signed"
FIXED = "fixedpoint=1;sme2_impl=1"
POOL = "layout=nchw;pool_h=3;pool_w=3"


def ukernel(target, op, dtype, options, release=None):
    row = {"op": op, "dtype": dtype, "options": options}
    return answers(stock(target, release), "ukernel", [row])[0]["ukernel"]


@pytest.mark.parametrize(
    ("target", "op", "dtype", "options", "expected"),
    [
        (NEON, "add", "f16", "", "unsupported"),
        (SVE2, "add", QU8, "", "sve2_qu8_add"),
        (SVE2, "add", QU8, "fixedpoint=1", "neon_qu8_add_fixedpoint"),
        (SME2, "add", QS8, "fixedpoint=1", "neon_qs8_add_fixedpoint"),
        (SME2, "add", QS8, FIXED, "sme2_qs8_add_fixedpoint"),
        (SVE, "sub", "f32", "", "neon_fp32_sub"),
        (SVE, "activation", "f32", "function=gelu", "neon_fp32_activation"),
        (SVE, "activation", "f16", "function=tanh", "sve_fp16_activation_lut"),
        (SVE2, "activation", QU8, "function=tanh", "neon_q8_activation_lut"),
        (SVE2, "activation", QU8, "function=tanh;model=a510", "sve2_q8_activation_lut"),
        (SVE2, "activation", QU8, "function=relu;model=a510", "sve2_qu8_activation"),
        (SME2, "softmax", QU8, "sme2_vl=512", "sme2_qu8_softmax_lut_512VL"),
        (SME2, "softmax", QU8, "sme2_vl=1024", "neon_qu8_softmax"),
        (SME2, "softmax", "f32", "axis=1", "neon_fp32_softmax"),
        (NEON, "pool2d", QU8, f"{POOL};stride_w=2", "neon_qu8_nchw_pool3"),
        (NEON, "pool2d", QU8, f"{POOL};stride_w=3", "neon_qu8_nchw_poolMxN"),
        (NEON, "pool2d", "f32", f"{POOL};stride_w=3", "neon_fp32_nchw_pool3"),
        (SVE, "scale", "f32", "interpolation=bilinear", "neon_fp32_scale"),
        (NEON, "scatter", "f16", "", "neon_fp16_scatter"),
        # The best kernel in a build that lacks some.
        (SVE, "add", "f32", "without_sve=1", "neon_fp32_add"),
        (SVE2, "add", "f32", "without_sve2=1", "sve_fp32_add"),
        (SVE2, "add", QU8, "without_sve2=1", "neon_qu8_add"),
        (SVE2, "add", QU8, "without_sve=1", "neon_qu8_add"),
        (SME2, "add", QS8, f"{FIXED};without_sme2=1", "neon_qs8_add_fixedpoint"),
        (SVE, "add", "f16", "without_sve=1", "neon_fp16_add"),
        (SVE, "add", "f16", "without_fp16=1", "unsupported"),
        (SVE, "add", "f32", "without_fp16=1", "sve_fp32_add"),
        (SVE, "cast", "u8", "to=f16;without_fp16=1", "unsupported"),
        (NEON, "scatter", "f16", "without_fp16=1", "unsupported"),
        (SVE, "softmax", "bf16", "", "sve_bf16_softmax"),
        (SVE, "softmax", "bf16", "without_bf16=1", "unsupported"),
    ],
)
def test_table(target, op, dtype, options, expected):
    assert ukernel(target, op, dtype, options) == expected


@pytest.mark.parametrize(
    ("release", "target", "dtype", "options", "expected"),
    [
        ("22.02", "cpu+sve", "f16", "", "sve_fp16_add"),
        ("22.05", "cpu+sve", "f16", "", "unsupported"),
        ("22.05", SVE, "f32", "same_shape=1", "sve_fp32_add"),
        ("22.08", SVE, "f32", "same_shape=1", "neon_fp32_add_as_1d_array"),
        ("22.08", SVE2, QU8, "same_shape=1", "neon_qu8_add"),
        ("22.11", SVE, "f32", "same_shape=1", "sve_fp32_add"),
        ("22.08", SME2, QS8, FIXED, "sve2_qs8_add"),
        ("22.11", SME2, QS8, FIXED, "neon_qs8_add_fixedpoint"),
        ("24.08.1", SME2, QS8, FIXED, "neon_qs8_add_fixedpoint"),
        ("24.09", SME2, QS8, FIXED, "sme2_qs8_add_fixedpoint"),
    ],
)
def test_history_of_add(release, target, dtype, options, expected):
    assert ukernel(target, "add", dtype, options, release) == expected


@pytest.mark.parametrize(
    ("model", "expected"), [("", "sve2_q8_activation_lut"), ("v1", "neon_q8_activation_lut")]
)
def test_an_empty_model_is_the_targets(model, expected):
    target = Target("little", "cpu", features={"neon", "sve", "sve2"}, cpu_model="a510")
    problem = CpuOp(op="activation", dtype=QU8, function="tanh", model=model)
    assert Selector(target).select_cpu_ukernel(problem).answer == expected


def test_every_kernel_states_its_needs():
    ends = [path[-1].then for path in paths(RULES)]
    assert {end.answer for end in ends if isinstance(end, Use)} == {*RULES.needs, "unsupported"}


@pytest.mark.parametrize(
    ("release", "kernel", "model", "expected"),
    [
        (None, "neon_fp32_add", "", "24536"),
        (None, "neon_fp32_add", "v1", "40510"),
        (None, "sve_fp32_add", "v1", "1"),
        (None, "neon_fp32_add", "a73", "1"),
        (None, "neon_fp32_ad", "v1", "unknown"),
        ("ukernel-tables", "neon_u8_add", "a73", "10240"),
        ("ukernel-tables", "neon_fp32_add", "v1", "1"),
    ],
)
def test_add_workload_on_a_neoverse_n1(release, kernel, model, expected):
    selector = Selector(Target("server", "cpu", features={"neon"}, cpu_model="n1"), release)
    row = {"ukernel": kernel, "model": model}
    assert answers(selector, "add-mws", [row]) == [{"mws": expected}]
