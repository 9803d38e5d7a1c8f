"""What runs a whole CPU op. Expected values are read from ACL's source."""

import pytest

from kernelpick import CpuOp, InputError, Selector, hookimpl
from plugin_objects import plugin
from problems import random_rows
from recorded import answers
from stock_selectors import stock

NEON, SVE = "cpu+neon", "cpu+fp16+sve"
SVE2, SME2 = f"{SVE}+sve2", f"{SVE}+sve2+sme+sme2"
QU8, QS8 = "qasymm8", "qasymm8_signed"
PADDED = "pad_h=1;count_padding=1"


def pool(kind, size, stride=1):
    return f"pooling={kind};pool_h={size};pool_w={size};stride_h={stride};stride_w={stride}"


def assembly(name):
    return f"{name}_depthfirst"


@pytest.mark.parametrize(
    ("target", "op", "dtype", "options", "expected"),
    [
        # What is not known matters only where it decides.
        (SVE, "add", "f32", "scales_unknown=1;shapes_unknown=1", "sve_fp32_add"),
        (SVE, "add", QU8, "scales_unknown=1", "unknown"),
        (SVE, "sub", QS8, "scales_unknown=1;fixedpoint=1", "unknown"),
        (SVE, "add", QS8, "fixedpoint=1;shapes_unknown=1", "neon_qs8_add_fixedpoint"),
        (SME2, "add", QS8, "fixedpoint=1;shapes_unknown=1", "unknown"),
        (SME2, "add", QS8, "shapes_unknown=1", "sve2_qs8_add"),
        (SME2, "softmax", QU8, "", "sme2_qu8_softmax_lut_512VL"),
        (f"{SME2}+sme256", "softmax", QU8, "", "neon_qu8_softmax"),
        (SME2, "softmax", QU8, "log=1", "neon_qu8_log_softmax"),
        (SME2, "softmax", QU8, "sme2_vl=256", "neon_qu8_softmax"),
        # The operators' own checks.
        (NEON, "scatter", "f16", "", "unsupported"),
        (NEON, "add", "bf16", "", "unsupported"),
        (NEON, "activation", QU8, "function=gelu", "neon_q8_activation_lut"),
        (NEON, "activation", QU8, "function=elu", "unsupported"),
        (NEON, "activation", "qsymm16", "function=relu", "unsupported"),
        (NEON, "activation", QU8, "function=tanh;custom_output_scale=1", "unsupported"),
        (NEON, "activation", QU8, "function=relu;custom_output_scale=1", "neon_qu8_activation"),
        (NEON, "softmax", "f32", "rank=4;axis=3", "neon_fp32_softmax"),
        (NEON, "softmax", "f32", "rank=5", "unsupported"),
        (NEON, "div", "s32", "", "neon_s32_arithmetic"),
        (NEON, "div", QU8, "", "unsupported"),
        (NEON, "power", "s32", "", "unsupported"),
        # Other paths.
        (SVE, "cast", "f32", "to=f16", "neon_fp32_to_fp16_cast"),
        (SVE, "cast", "f32", "to=s32", "CpuCastKernel"),
        (SVE, "cast", "f16", "to=s16", "unsupported"),
        (SVE, "scale", "f32", "interpolation=nearest_neighbor", "sve_fp32_scale"),
        (SVE, "scale", "f32", "interpolation=nearest_neighbor;layout=nchw", "scale_nearest_nchw"),
        (SVE, "scale", "f32", "interpolation=area", "unsupported"),
        (NEON, "depthwise_native", "f32", "weights=f32", "unknown"),
    ],
)
def test_op(target, op, dtype, options, expected):
    row = {"op": op, "dtype": dtype, "options": options}
    assert answers(stock(target), "cpu-op", [row]) == [{"ukernel": expected}]


@pytest.mark.parametrize(
    ("target", "dtype", "options", "expected"),
    [
        (NEON, "f32", "pool_h=3;pool_w=3;stride_w=1", "unknown"),
        (NEON, "f32", pool("max", 2), assembly("a64_fp32_nhwc_max_2x2_s1_output2x2")),
        (NEON, "f32", pool("max", 2, 2), assembly("a64_fp32_nhwc_max_generic")),
        (SVE, "f16", pool("avg", 3), assembly("sve_fp16_nhwc_avg_3x3_s1_output2x2")),
        (SVE, "f32", f"{pool('avg', 7)};without_sve=1", assembly("a64_fp32_nhwc_avg_generic")),
        (SME2, "f32", pool("avg", 1), assembly("cpp_fp32_nhwc_1x1_stride_any")),
        (SME2, "f32", pool("avg", 7), assembly("sme_fp32_nhwc_avg_generic")),
        (SVE, QS8, pool("max", 3), assembly("sve_s8_nhwc_max_generic")),
        (SVE, QS8, pool("avg", 3), assembly("a64_s8_nhwc_avg_generic")),
        (SVE2, QS8, pool("avg", 3), assembly("sve_s8_nhwc_avg_generic")),
        (SVE, QS8, f"{pool('max', 3)};requantize=1", "neon_qs8_nhwc_poolMxN"),
        (SVE, QS8, f"{pool('max', 3)};scales_unknown=1", "unknown"),
        (NEON, QS8, f"{pool('avg', 3)};{PADDED}", assembly("a64_s8_nhwc_avg_generic")),
        (NEON, QU8, f"{pool('avg', 3)};{PADDED}", "unsupported"),
        (NEON, QU8, f"{pool('max', 3)};{PADDED}", "neon_qu8_nhwc_poolMxN"),
        (NEON, "f32", f"{pool('avg', 1)};{PADDED}", "neon_fp32_nhwc_poolMxN"),
        (NEON, "f32", pool("l2", 3), "neon_fp32_nhwc_poolMxN"),
        (NEON, QU8, pool("l2", 3), "unsupported"),
        (NEON, "f32", f"{pool('max', 2)};indices=1", "neon_fp32_nhwc_poolMxN"),
        (NEON, "f32", f"{pool('max', 3)};indices=1", "unsupported"),
        (SVE, "f32", f"{pool('max', 3)};layout=nchw", "neon_fp32_nchw_pool3"),
    ],
)
def test_pooling(target, dtype, options, expected):
    row = {"op": "pool2d", "dtype": dtype, "options": options}
    found = answers(stock(target, "52.3.0"), "cpu-op", [row])
    assert found == [{"ukernel": expected}]


def test_a_described_pooling_needs_both_strides():
    with pytest.raises(InputError, match="stride_h"):
        CpuOp(op="pool2d", pooling="max", pool_h=2, pool_w=2, stride_w=1)


MAX_POOL = CpuOp(op="pool2d", pooling="max", pool_h=3, pool_w=3, stride_h=2, stride_w=2)


@pytest.mark.parametrize(
    ("problem", "verified"),
    [
        (CpuOp(op="add"), True),
        (MAX_POOL, True),
        (CpuOp(op="softmax", dtype=QU8, scales_unknown=True), False),
    ],
    ids=["table", "assembly", "unknown-output-scale"],
)
def test_only_a_recorded_answer_is_verified(problem, verified):
    assert Selector("neoverse-v1", "52.3.0").select_cpu_op_kernel(problem).verified is verified


class Mine:
    @hookimpl
    def select_cpu_ukernel(self, problem):
        return "my_kernel"


def test_an_override_shows_wherever_the_table_is_reached():
    selector = Selector(SVE, plugins=[Mine()])
    add = CpuOp(op="add", dtype=QU8, scales_unknown=True)
    assert selector.select_cpu_op_kernel(add).answer == "my_kernel"
    assert selector.select_cpu_op_kernel(MAX_POOL).answer == assembly("sve_fp32_nhwc_max_generic")


KINDS = ("ukernel", "cpu-op", "add-mws", "conv")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "disabled"),
    [
        *((kind, "") for kind in KINDS),
        *((kind, "cpu-neon-sve") for kind in (*KINDS, "cpu-gemm", "layer")),
    ],
)
def test_the_evaluators_agree(kind, disabled, monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", disabled)
    selector, rows = Selector(f"{SME2}+dot"), random_rows(kind, 300)
    assert bool(selector.registry.missing_plugin(selector.target)) == bool(disabled)
    answers(selector, kind, rows)  # It asserts that the evaluators agree.


@pytest.mark.parametrize(
    ("target", "expected"), [("graviton3", "sve_fp32_add"), ("graviton2", "unsupported")]
)
def test_an_overrides_kernel_runs_only_where_it_has_what_it_needs(target, expected):
    sve = plugin(select_cpu_ukernel=lambda problem: "sve_fp32_add")
    decision = Selector(target, plugins=[sve]).select_cpu_op_kernel(CpuOp(op="add", dtype="f32"))
    assert decision.answer == expected
