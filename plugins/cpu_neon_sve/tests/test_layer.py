"""Whole layers on a CPU. The shapes are those that ACL v52.3.0's operators pass to arm_gemm."""

import random

import pytest

from conv_cases import spelt_out
from kernelpick import CpuGemm, Layer, LayerKernel, Selector
from kernelpick.explain import unmet_needs
from kernelpick.models import read_model
from kernelpick.targets import catalogue
from kernelpick_cpu_neon_sve.gemm_kernel import NEEDS
from origins import decisions
from plugin_objects import plugin
from problems import random_rows
from recorded import answers
from stock_selectors import stock

S8 = "qasymm8_signed"


def conv(kernel=3, size=14, **more):
    return spelt_out(op="conv", channels=(32, 64), size=size, kernel=kernel) | spelt_out(**more)


def product(op, **more):
    return {"op": op, "m": 128, "n": 768, "k": 768} | more


# The layer; then its method, Winograd tile, GEMM, and whether such a layer is recorded.
GEMMS = {
    "pointwise": (
        conv((1, 1), batch=2, threads=8, fast_math=True),
        ("gemm", "", CpuGemm(196, 64, 32, b=2, threads=8, fast_math=True), True),
    ),
    "few-channels": (conv(in_c=3, stride=2), ("gemm", "", CpuGemm(36, 64, 27), True)),
    "nchw": (conv(stride=2, layout="nchw"), ("gemm", "", CpuGemm(36, 64, 288), False)),
    "indirect": (
        conv(stride=2, batch=2),
        ("gemm_conv2d", "", CpuGemm(36, 64, 32, b=2, sections=9), True),
    ),
    "winograd-drops-fast-math": (
        conv(pad=1, batch=2, fast_math=True),
        ("winograd", "4x4", CpuGemm(16, 64, 32, b=2, multis=36), True),
    ),
    "winograd-input-5": (conv(size=5), ("winograd", "4x4", CpuGemm(1, 64, 32, multis=36), True)),
    "winograd-input-4": (conv(size=4), ("winograd", "2x2", CpuGemm(1, 64, 32, multis=16), True)),
    "winograd-5x5": (conv((5, 5)), ("winograd", "2x2", CpuGemm(25, 64, 32, multis=36), True)),
    "winograd-row": (conv((1, 3)), ("winograd", "6x1", CpuGemm(28, 64, 32, multis=8), True)),
    "winograd-column": (conv((7, 1)), ("winograd", "1x2", CpuGemm(56, 64, 32, multis=8), True)),
    "signed-per-channel": (
        conv(dtype=S8, per_channel=True),
        ("gemm_conv2d", "", CpuGemm(144, 64, 32, dtype=S8, sections=9, per_channel=True), True),
    ),
    "unsigned-per-channel": (
        conv(dtype="qasymm8", per_channel=True),
        ("gemm", "", CpuGemm(144, 64, 288, dtype=S8, per_channel=True), True),
    ),
    "fc": (product("fc", activation=True), ("fc", "", CpuGemm(128, 768, 768), True)),
    "changing-weights": (
        product("fc", weights_constant=False),
        ("fc", "", CpuGemm(128, 768, 768), False),
    ),
    "quantization": (
        product("fc", dtype=S8, input_zero_point=0, weights_zero_point=-3, left_shift=True),
        ("fc", "", CpuGemm(128, 768, 768, dtype=S8, weights_zero_point=-3, left_shift=True), True),
    ),
    "matmul": (product("matmul", adj_rhs=True), ("matmul", "", CpuGemm(128, 768, 768), True)),
    "batched": (product("matmul", b=12), ("matmul", "", CpuGemm(128, 768, 768, multis=12), True)),
}


@pytest.mark.parametrize(("cells", "expected"), GEMMS.values(), ids=GEMMS)
def test_a_layer_runs_the_kernel_of_its_gemm(cells, expected):
    method, tile, gemm, verified = expected
    selector = stock("neoverse-v1")
    trace = selector.trace("layer", Layer(**cells))
    assert [q.problem for q in trace.asked if q.chain.kind.name == "cpu-gemm"] == [gemm]
    kernel = selector.select_cpu_gemm_kernel(gemm).answer
    assert trace.decision.answer == LayerKernel(method, kernel, winograd_tile=tile)
    assert trace.decision.verified == verified
    assert answers(selector, "layer", [cells])[0]["cl_kernel"] == kernel


DEPTHWISE = {"op": "depthwise", "out_c": 32}
NATIVE = "neon_fp32_deptwiseconv2dnative"  # ACL's spelling
OTHERS = {
    "wide-padding": ("graviton2", conv(pad=3, **DEPTHWISE), "depthwise", NATIVE, "padding"),
    "nchw-depthwise": ("graviton2", conv(layout="nchw", **DEPTHWISE), "depthwise", NATIVE, "NHWC"),
    "changing-weights": ("graviton2", conv(weights_constant=False), "unsupported", "", "constant"),
    "batched-rows": (
        "graviton2",
        conv((1, 1), size=1, batch=4),
        *("gemm", "gemv_batched[a64_hybrid_fp32_mla_6x16]", "single rows"),
    ),
    "no-fp16": ("cortex-a72", product("fc", dtype="f16"), "unsupported", "", "fp16"),
    "other-type": ("graviton2", product("fc", dtype="s32"), "unsupported", "", "data type"),
    "bf16": ("graviton3", product("matmul", dtype="bf16"), "unknown", "", "not recorded"),
    "fc-per-channel": (
        "graviton2",
        product("fc", dtype=S8, per_channel=True),
        *("unsupported", "", "per-channel"),
    ),
    "sve-width": ("cpu+sve", conv((1, 1)), "gemm", "unknown", "+sve128"),
    "fast-math": (
        "graviton3",
        product("fc", m=921600, n=64, k=576, fast_math=True),
        *("fc", "sve_interleaved_bf16fp32_mmla_8x3VL", "computes in bf16"),
    ),
}


@pytest.mark.parametrize(
    ("target", "cells", "method", "kernel", "why"), OTHERS.values(), ids=OTHERS
)
def test_other_paths_say_why(target, cells, method, kernel, why):
    selector = stock(target)
    assert why in selector.select_layer_kernel(Layer(**cells)).reason
    (found,) = answers(selector, "layer", [cells])
    assert (found["method"], found["cl_kernel"]) == (method, kernel)


@pytest.mark.parametrize(
    ("forced", "cells", "method"),
    [
        ("gemm", conv(), "gemm"),
        ("direct", conv(), "direct"),
        ("winograd", conv(stride=2), "unsupported"),
        ("winograd", conv((2, 2)), "unsupported"),
        ("gemm_conv2d", conv(layout="nchw"), "unsupported"),
        ("winograd", conv(dtype="f16"), "unsupported"),
        ("direct", conv((1, 3)), "unsupported"),
        ("direct", conv(dilation_h=2), "unsupported"),
        ("fft", conv(), "unsupported"),
        ("indirect", conv(), "unsupported"),
    ],
)
def test_a_forced_method_runs_only_where_it_can(forced, cells, method):
    selector = Selector("graviton2", plugins=[plugin(select_conv_method=lambda problem: forced)])
    assert answers(selector, "layer", [cells])[0]["method"] == method


def forcing(kernel):
    return plugin(select_cpu_gemm_kernel=lambda problem: kernel)


@pytest.mark.parametrize(
    ("kernel", "cells", "why"),
    [
        ("sve_hybrid_fp32_mla_6x4VL", conv(), "needs SVE"),
        ("a64_hgemm_8x24", product("fc"), "needs f16 data"),
        ("a64_ffhybrid_fp32_mla_6x16", product("matmul"), "fixed format"),
        ("a64_smallK_hybrid_fp32_mla_8x4", conv(in_c=1), "k of at most 8"),
        ("gemv_batched", conv((1, 1), size=1, batch=4), "needs m = 1"),
        ("a64_hybrid_s8qs_dot_6x16", conv(dtype=S8, weights_zero_point=1), "zero point of 0"),
        ("a64_hybrid_s8qs_dot_6x16", conv(dtype="qasymm8", per_channel=True), ""),
        ("a64_sgemm_8x12", conv(), ""),
        ("a_kernel_of_my_own", conv(), ""),
    ],
)
def test_a_forced_kernel_runs_only_where_it_can(kernel, cells, why):
    selector = Selector("graviton2", plugins=[forcing(kernel)])
    (decision,) = decisions(selector, "layer", [Layer(**cells)])
    if why:
        assert decision.answer == "unsupported" and why in decision.reason
    else:
        assert decision.answer.cl_kernel == kernel


@pytest.mark.slow
def test_a_layer_is_refused_exactly_where_its_kernel_misses_a_need():
    rng, refusals = random.Random(0), []
    layers = [Layer(**row) for row in random_rows("layer", 300) if row["op"] != "depthwise"]
    for kernel in NEEDS:
        target = rng.choice(["cortex-a76", "neoverse-v1", "neoverse-v2+sme2"])
        selector = Selector(target, rng.choice(["24.09", "53.2.0"]), plugins=[forcing(kernel)])
        for layer in rng.sample(layers, 20):
            trace = selector.trace("layer", layer)
            gemms = [q.problem for q in trace.asked if q.chain.kind.name == "cpu-gemm"]
            if gemms:
                refusals.append(trace.decision.answer == "unsupported")
                missed = any(unmet_needs(selector, "cpu-gemm", gemm, kernel) for gemm in gemms)
                assert refusals[-1] == missed, (target, kernel, layer)
    assert min(refusals.count(True), refusals.count(False)) > 50


NODES = [node for name in ("resnet50", "bert-base") for node in read_model(name).nodes]
LAYERS = {node.problem for node in NODES if isinstance(node.problem, Layer)}


@pytest.mark.parametrize("core", [name for name, found in catalogue().items() if found.is_cpu])
def test_every_core_names_a_kernel_for_every_layer_of_two_networks(core):
    selector = Selector(core)
    kernels = {selector.trace("layer", layer).decision.answer.cl_kernel for layer in LAYERS}
    assert {kernel[:4] for kernel in kernels} <= {"a64_", "sve_", "sme_", "sme2"}
    assert len(LAYERS) > 25


def test_a_layer_on_an_unrecorded_kernel_is_not_verified():
    selector = Selector("neoverse-v1+svef32mm")
    decision = selector.select_layer_kernel(Layer(op="fc", m=64, n=64, k=64))
    assert decision.answer.cl_kernel == "sve_interleaved_fp32_mmla_8x3VL"
    assert (decision.rule, decision.verified) == ("fc", False)
