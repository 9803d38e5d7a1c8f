"""What no recording holds: oneDNN called directly, the limits of the rules, and side effects.

The expected routes follow oneDNN's source.
"""

from collections import Counter

import pytest

from command import csv_rows, run
from conv_cases import spelt_out
from kernelpick import Layer, Selector, hookimpl
from kernelpick.explain import explain
from kernelpick.rules.expr import subexpressions
from kernelpick.rules.walk import expressions_in
from plugin_objects import plugin
from processes import python
from stock_selectors import stock


def conv(side=56, in_c=64, out_c=64, size=3, pad=1, stride=1, **others):
    sizes = spelt_out(size=side, channels=(in_c, out_c), kernel=size, stride=stride, pad=pad)
    return Layer(**{"op": "conv", "threads": 4} | sizes | others)


def product(op="fc", m=128, n=768, k=768, **others):
    return Layer(op=op, m=m, n=n, k=k, **{"threads": 4, **others})


def route(via, target, layer):
    """The implementation, or why there is none, and whether that is verified."""
    decision = stock(target, via=via).select_backend(layer)
    return getattr(decision.answer, "implementation", decision.answer), decision.verified


INDIRECT = "indirect_gemm:acl"
ALGORITHMS = {
    "none-given": (conv(), INDIRECT, True),
    "direct": (conv(algorithm="direct"), INDIRECT, True),
    "auto": (conv(side=112, threads=28, algorithm="auto"), "wino:acl", False),
    "auto-large": (conv(side=113, algorithm="auto"), INDIRECT, False),
    "auto-few-inputs": (conv(in_c=63, algorithm="auto"), INDIRECT, False),
    "auto-few-outputs": (conv(out_c=63, algorithm="auto"), INDIRECT, False),
    "auto-many-threads": (conv(threads=29, algorithm="auto"), INDIRECT, False),
    "auto-strided": (conv(stride=2, algorithm="auto"), INDIRECT, False),
    "told-to": (conv(side=224, in_c=8, threads=64, algorithm="winograd"), "wino:acl", False),
    "told-to-strided": (conv(stride=2, algorithm="winograd"), "unsupported", False),
    "told-to-wide-padding": (conv(size=5, pad=2, algorithm="winograd"), "unsupported", False),
    "told-to-in-bf16": (conv(dtype="bf16", algorithm="winograd"), "unsupported", False),
}


@pytest.mark.parametrize(("layer", "expected", "verified"), ALGORITHMS.values(), ids=ALGORITHMS)
def test_onednn_respects_the_algorithm(layer, expected, verified):
    assert route("onednn", "graviton3", layer) == (expected, verified)


def test_winograd_has_the_kernel_that_acl_gives_it():
    layer = conv(algorithm="auto")
    direct = Selector("graviton3").select_layer_kernel(layer).answer
    through = Selector("graviton3", via="onednn").select_backend(layer).answer
    assert (direct.method, through.kernel) == ("winograd", direct.cl_kernel)


def test_pytorch_never_asks_for_winograd_or_fuses_an_activation():
    layer = conv(dtype="bf16", algorithm="winograd", activation=True)
    assert route("pytorch", "graviton3", layer) == (INDIRECT, True)


IP = {"algorithm": "inner_product"}
ROW = {"op": "matmul", "m": 1}
DIRECT_CALLS = {
    "inner-product": ("3.12", "graviton3", product(m=1, **IP), "acl", False),
    "bf16-inner-product": ("3.12", "graviton3", product(dtype="bf16", **IP), "acl", False),
    "early-inner-product": ("3.11", "graviton3", product(dtype="bf16", **IP), "ref:any", False),
    "fc": ("3.12", "graviton3", product(), "gemm:acl", True),
    "matmul": ("3.12", "graviton2", product("matmul", m=2, n=2, k=2), "gemm:acl", True),
    "own-layout": ("3.12", "graviton2", product("matmul", adj_rhs=True), "gemm:acl", False),
    "row": ("3.12", "graviton4", product(**ROW), "brg:sve_128", False),
    "row-in-3.11": ("3.11", "graviton4", product(**ROW), "gemm:jit:f32", False),
    "row-in-3.11-wide": ("3.11", "graviton3", product(**ROW), "brg:sve_256", False),
    "row-in-3.10": ("3.10", "graviton4", product(**ROW), "gemm:acl", True),
    "rows-of-a-batch": ("3.12", "graviton4", product(**ROW, b=12), "gemm:acl", True),
    "f16-sums": ("3.7", "graviton2", product("matmul", dtype="f16"), "gemm:acl", False),
    "f32-sums": ("3.10", "graviton2", product("matmul", dtype="f16"), "ref:any", True),
    "fused": ("3.12", "graviton3", conv(dtype="bf16", activation=True), "brgconv:sve_256", False),
    "no-bf16": ("3.12", "graviton2", conv(dtype="bf16"), "unsupported", False),
}


@pytest.mark.parametrize(
    ("version", "target", "layer", "expected", "verified"), DIRECT_CALLS.values(), ids=DIRECT_CALLS
)
def test_onednn_called_directly(version, target, layer, expected, verified):
    assert route(f"onednn-{version}", target, layer) == (expected, verified)


DILATED = {"dilation_h": 2, "dilation_w": 2, "fast_math": True}
LIMITS = {
    "a-board": ("raspberry-pi-5", conv(), INDIRECT, True),
    "quantized": ("graviton3", conv(dtype="qasymm8"), "unknown", False),
    "sme": ("neoverse-v2+sme2", conv(), INDIRECT, False),
    "another-core": ("neoverse-v3", conv(), INDIRECT, False),
    "wide-sve": ("a64fx", conv(), "unknown", False),
    "no-width": ("cpu+sve", conv(), "unknown", False),
    "uneven-padding": ("graviton3", conv(pad_top=0), INDIRECT, False),
    "padding-that-is-not-read": ("graviton3", conv(stride=2, pad_bottom=0), INDIRECT, True),
    "fast-math-in-bf16": ("graviton3", conv(dtype="bf16", fast_math=True), INDIRECT, False),
    "a-switched-neoverse": ("neoverse-v2+nosve", product(m=8), "addmm", False),
    "neoverse-twin": ("cortex-x2", product(m=8), "gemm:acl", False),
    "one-channel-depthwise": ("graviton2", conv(224, 1, 8, op="depthwise"), INDIRECT, True),
    "multiplier-of-8": (
        "graviton3",
        conv(in_c=4, out_c=32, op="depthwise", layout="nchw"),
        "jit:sve_256",
        False,
    ),
    "gathered-1x1": ("graviton3", conv(size=1, pad=0, stride_w=2), "jit_1x1:sve_256", True),
    "padded-channels": ("graviton3", conv(in_c=65, **DILATED), "gemm:acl", True),
    "misjudged-channels": ("graviton3", conv(in_c=65, size=2, **DILATED), "brgconv:sve_256", True),
}


@pytest.mark.parametrize(("target", "layer", "expected", "verified"), LIMITS.values(), ids=LIMITS)
def test_the_edges_of_what_is_recorded(target, layer, expected, verified):
    assert route("pytorch-2.14.1", target, layer) == (expected, verified)


@pytest.mark.parametrize(
    ("target", "expected"), [("cortex-a72", "unsupported"), ("cortex-a76", INDIRECT)]
)
def test_one_wheel_does_not_load_on_armv8_0(target, expected):
    assert route("pytorch-2.10.0", target, conv())[0] == expected


@pytest.mark.parametrize(
    ("via", "target", "layer", "words"),
    [
        ("pytorch-2.14.1", "graviton2", product(dtype="bf16"), "turns it off"),
        ("pytorch-2.14.1", "graviton2", product(dtype="bf16", m=8), ""),
        ("pytorch-2.14.1", "cortex-a72", product(dtype="f16"), "turns it off"),
        ("pytorch-2.11.0", "cortex-a72", conv(side=7), "NVPL"),
        ("pytorch-2.11.0", "cortex-a72", conv(side=7, threads=1), ""),
        ("pytorch-2.9.1", "cortex-a72", conv(side=7), ""),
    ],
)
def test_side_effects_are_defects(via, target, layer, words):
    defect = explain(Selector(target, via=via), "backend", layer).defect
    assert words in str(defect) if words else not defect


def test_an_override_of_acls_gemm_flows_through():
    class Neon:
        @hookimpl
        def select_cpu_gemm_kernel(self, problem):
            return "a64_ffhybrid_fp32_mla_6x16" if problem.fixed_format else None

    decision = Selector("graviton3", via="pytorch", plugins=[Neon()]).select_backend(conv())
    assert (decision.answer.kernel, decision.verified) == ("a64_ffhybrid_fp32_mla_6x16", False)


@pytest.mark.parametrize(
    ("layer", "kernel"),
    [
        (conv(), "sve_ffhybrid_fp32_mla_6x4VL"),
        (conv(size=1, pad=0), "a64_ffhybrid_fp32bf16fp32_mmla_4x24"),
        (product(), "a64_hybrid_fp32_mla_6x16"),
    ],
    ids=["no-sve", "no-bf16", "no-fixed-format"],
)
def test_a_kernel_that_cannot_run_is_refused(layer, kernel):
    always = plugin("Always", select_cpu_gemm_kernel=lambda problem: kernel)
    decision = Selector("graviton2", via="pytorch", plugins=[always]).select_backend(layer)
    assert (decision.answer, decision.plugin) == ("unsupported", "Always")


@pytest.mark.parametrize(("dilation", "expected"), [(29, "jit:sve_256"), (30, "gemm:acl")])
def test_onednns_own_kernel_takes_a_left_padding_of_at_most_29(dilation, expected):
    layer = conv(side=128, pad=dilation, dilation_h=dilation, dilation_w=dilation, layout="nchw")
    assert route("pytorch", "graviton3", layer)[0] == expected


@pytest.mark.parametrize(
    ("via", "layer", "expected"),
    [
        ("pytorch-2.9.1", product(n=152064, k=3584), "gemm:acl"),
        ("pytorch-2.13.0", product(n=152064, k=3584), "unknown"),
        ("pytorch-2.13.0", product(n=149796, k=3584), "gemm:acl"),
        ("pytorch-2.14.1", product(n=152064, k=3584), "gemm:acl"),
        ("pytorch-2.14.1", conv(side=8192), "unknown"),
    ],
)
def test_a_tensor_that_is_too_large_for_acl_is_not_said_to_run_in_it(via, layer, expected):
    assert route(via, "graviton3", layer)[0] == expected


def test_each_rule_is_listed_once():
    listing = run("rules", "backend", "--target", "graviton3", "--via", "pytorch").stdout
    assert listing.count("onednn/jit_1x1:sve_256: ") == 1


def test_resnet50_has_the_routes_of_a_real_log():
    """The counts are of PyTorch 2.14.1's own log, in channels_last on an emulated Neoverse V1."""
    options = "--target graviton3 --threads 4 --layout nhwc --via pytorch-2.14.1"
    rows = csv_rows("plan", "resnet50", *options.split())
    routes = Counter((r["implementation"], r["cl_kernel"]) for r in rows if r["op"] == "Conv")
    assert routes == {
        ("jit_1x1:sve_256", ""): 33,
        ("brgconv_1x1:sve_256", ""): 3,
        (INDIRECT, "sve_ffhybrid_fp32_mla_6x4VL"): 17,
    }


@pytest.mark.parametrize("via", ["pytorch", "onednn"])
def test_every_need_has_a_name(via):
    tables = [source.table for source in Selector("graviton3", via=via).chain("backend").sources]
    roots = [expr for table in tables for expr in expressions_in(table)]
    needs = [node for node in subexpressions(*roots) if node.op == "need"]
    assert needs
    assert [need.about for need in needs if not need.name] == []


@pytest.mark.slow
def test_no_table_is_built_until_a_framework_is_asked():
    script = (
        "import sys, kernelpick\n"
        "kernelpick.Selector('graviton3', via='pytorch')\n"
        "print(*sorted(name for name in sys.modules if name.startswith('kernelpick_pytorch.')))"
    )
    assert python("-c", script).split() == ["kernelpick_pytorch.versions"]
