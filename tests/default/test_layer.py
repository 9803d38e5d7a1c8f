"""Whole GPU layers. Expected values are worked out from ACL v52.3.0's operators and kernels."""

import pytest

from conv_cases import conv
from kernelpick import Blocks, GemmConfig, Selector
from kernelpick.questions.kinds import KINDS
from plugin_objects import plugin
from problems import random_rows
from recorded import answers
from stock_selectors import stock

LOWP = "gemmlowp_mm_reshaped_only_rhs_t_fused_output_stage_fixedpoint"


def convolution(dtype="f32", **given):
    return {"op": "conv", **conv(dtype, **given)}


def depthwise(dtype="f32", **given):
    return {"op": "depthwise", **conv(dtype, **given)}


def fc(m=64, n=64, k=64, **given):
    return {"op": "fc", "m": m, "n": n, "k": k, **given}


def matmul(m=64, n=64, k=64, **given):
    return {**fc(m, n, k, **given), "op": "matmul"}


def selector(target, release=None, **forced):
    """A selector with a fixed answer for each kind named, such as ``gemm_config``."""
    if not forced:
        return stock(target, release)
    hooks = {KINDS[kind.replace("_", "-")].hook: _always(answer) for kind, answer in forced.items()}
    return Selector(target, release, [plugin("forced", **hooks)])


def _always(answer):
    return lambda problem: answer


def traced(chooser, cells):
    return chooser.trace("layer", KINDS["layer"].read_problem(cells))


def asked(found):
    return " ".join(part.chain.kind.name for part in found.asked)


def only_rhs(m0=4, n0=4, k0=4, **flags):
    config = GemmConfig(m0, n0, k0, **{"rhs_transpose": True, **flags})
    return {"gemm": "reshaped_only_rhs", "gemm_config": config}


BUILT = {
    "float-native-ignores-blocks": (
        fc(),
        {"gemm": "native", "gemm_config": GemmConfig(4, 4, 4)},
        "fc gemm_mm_native 1 1 1",
    ),
    "m0-is-cut-to-m": (fc(m=3), only_rhs(), "fc gemm_mm_reshaped_only_rhs_t 3 4 4"),
    "n0-and-k0-are-not-cut": (fc(n=1, k=1), only_rhs(), "fc gemm_mm_reshaped_only_rhs_t 4 4 4"),
    "image": (
        fc(),
        only_rhs(rhs_transpose=False, export_to_cl_image=True),
        "fc gemm_mm_reshaped_only_rhs_nt_texture 4 4 4",
    ),
    "reshaped-keeps-m0": (
        fc(m=1),
        {"gemm": "reshaped", "gemm_config": GemmConfig(4, 8, 2, lhs_transpose=True)},
        "fc gemm_mm_reshaped_lhs_t_rhs_nt 4 8 2",
    ),
    "mmul-keeps-m0": (
        fc(m=1),
        {"gemm": "reshaped_only_rhs_mmul", "gemm_config": GemmConfig(4, 4, 1, rhs_interleave=True)},
        "fc gemm_mm_reshaped_only_rhs_nt_mmul 4 4 1",
    ),
    "quantized-native": (
        fc(m=2, dtype="qasymm8"),
        {"gemm": "native", "gemm_config": GemmConfig(4, 2, 16)},
        "fc gemmlowp_mm_native 2 2 16",
    ),
    "quantized-mmul": (
        fc(m=2, dtype="qasymm8"),
        {"gemm": "reshaped_only_rhs_mmul", "gemm_config": GemmConfig(4, 8, 4)},
        "fc gemmlowp_mm_reshaped_only_rhs_mmul 4 8 4",
    ),
    "quantized-1x1-is-cut-to-the-width": (
        convolution("qasymm8", size=(9, 3), kernel=1),
        only_rhs(),
        f"gemm {LOWP} 3 4 4",
    ),
    "quantized-strided-1x1-is-not": (
        convolution("qasymm8", size=(9, 3), kernel=1, stride=(2, 1)),
        only_rhs(),
        f"gemm {LOWP} 4 4 4",
    ),
    "quantized-nchw-1x1-is-not": (
        convolution("qasymm8", size=(9, 3), kernel=1, layout="nchw"),
        only_rhs(),
        f"gemm {LOWP} 4 4 4",
    ),
    "float-1x1-is-not": (
        convolution(size=(9, 3), kernel=1),
        only_rhs(),
        "gemm gemm_mm_reshaped_only_rhs_t 4 4 4",
    ),
    "per-channel-changes-nothing": (
        convolution("qasymm8_signed", per_channel=1),
        only_rhs(),
        f"gemm {LOWP} 4 4 4",
    ),
    "super-resolution-is-direct": (
        convolution("qasymm8", size=(729, 68), kernel=9),
        {"direct_config": Blocks(1, 4, 16)},
        "direct direct_convolution_nhwc 1 4 16",
    ),
    "per-channel-super-resolution-is-not": (
        convolution("qasymm8", size=(729, 68), kernel=9, per_channel=1),
        only_rhs(),
        f"gemm {LOWP} 4 4 4",
    ),
    "winograd-m0-is-cut-to-the-tiles": (
        convolution(size=(6, 10)),
        only_rhs(),
        "winograd gemm_mm_reshaped_only_rhs_t 2 4 4 4x4",
    ),
    "winograd-one-row": (
        convolution(kernel=(1, 7)),
        only_rhs(),
        "winograd gemm_mm_reshaped_only_rhs_t 4 4 4 2x1",
    ),
    "direct-blocks-are-halved": (
        convolution(size=(3, 7), channels=(7, 2)),
        {"conv": "direct", "direct_config": Blocks(6, 8, 16)},
        "direct direct_convolution_nhwc 3 2 4",
    ),
    "direct-size-3-is-a-vector": (
        convolution(size=(3, 5), channels=3),
        {"conv": "direct", "direct_config": Blocks(2, 4, 16)},
        "direct direct_convolution_nhwc 2 3 3",
    ),
    "direct-nchw": (
        convolution(layout="nchw"),
        {"conv": "direct"},
        "direct direct_convolution_nchw",
    ),
    "indirect-on-any-gpu": (
        convolution(),
        {"conv": "indirect"},
        "indirect indirect_convolution_nhwc 4 4 4",
    ),
    "fft": (
        convolution(layout="nchw", kernel=7, out_c=8, pad=3),
        {},
        "fft unknown",
    ),
    "depthwise-m0-is-cut-and-n0-halved": (
        depthwise(size=6, channels=7),
        {"depthwise_config": Blocks(5, 16)},
        "depthwise dwc_native_fp_nhwc 4 4",
    ),
    "depthwise-quantized": (depthwise("qasymm8"), {}, "depthwise dwc_native_quantized_nhwc 2 4"),
    "matmul-m0-is-cut": (
        matmul(m=5, n=7, k=3),
        {"matmul_config": Blocks(6, 8, 16)},
        "matmul mat_mul_native_nt_nt 5 4 16",
    ),
    "matmul-transposed-m0-is-halved": (
        matmul(m=5, k=3, adj_lhs=1),
        {"matmul_config": Blocks(8, 4, 4)},
        "matmul mat_mul_native_t_nt 4 4 4",
    ),
    "matmul-mmul-has-no-k0": (matmul(adj_rhs=1), {}, "matmul mat_mul_native_mmul_nt_t 1 4"),
    "matmul-activation-misses-mmul": (
        matmul(activation=1),
        {"matmul_config": Blocks(1, 4, 1)},
        "matmul mat_mul_native_nt_nt 1 4 1",
    ),
    "per-channel-means-nothing-to-floats": (
        fc(per_channel=1),
        only_rhs(),
        "fc gemm_mm_reshaped_only_rhs_t 4 4 4",
    ),
    "matmul-has-no-weights": (
        matmul(weights_constant=0),
        {},
        "matmul mat_mul_native_mmul_nt_nt 1 4",
    ),
    "fc-with-changing-weights": (fc(weights_constant=0), {}, "unknown"),
    "outputs-wrap": (fc(m=65536, n=65536), {}, "unknown"),
    "outputs-just-fit": (fc(m=65535, n=65536), only_rhs(), "fc gemm_mm_reshaped_only_rhs_t 4 4 4"),
    "unknown-blocks": (fc(), {"gemm": "reshaped", "gemm_config": "unknown"}, "unknown"),
}


@pytest.mark.parametrize(("cells", "forced", "expected"), BUILT.values(), ids=BUILT)
def test_what_is_built(cells, forced, expected):
    (found,) = answers(selector("g715", **forced), "layer", [cells])
    assert " ".join(filter(None, found.values())) == expected


REFUSED = {
    "data-type": (fc(dtype="bf16"), {}, "take f32, f16", ""),
    "m0": (fc(), only_rhs(m0=9), "m0 must be from 1 to 8", "gemm gemm-config"),
    "removed-kernel": (fc(), {"gemm": "native_v1"}, "removed this kernel", "gemm"),
    "no-mmul": (fc(), {"gemm": "reshaped_only_rhs_mmul"}, "matrix multiply", "gemm"),
    "quantized-reshaped": (fc(dtype="qasymm8"), {"gemm": "reshaped"}, "f32 or f16 only", "gemm"),
    "quantized-untransposed": (
        fc(dtype="qasymm8"),
        only_rhs(rhs_transpose=False),
        "right side transposed",
        "gemm gemm-config",
    ),
    "cpu-method": (convolution(), {"conv": "gemm_conv2d"}, "CPUs only", "conv"),
    "strided-winograd": (convolution(stride=2), {"conv": "winograd"}, "stride 1", "conv"),
    "winograd-weights-are-stacked": (
        convolution(out_c=7284),
        {"conv": "winograd", **only_rhs(export_to_cl_image=True)},
        "no taller than an image",
        "conv gemm gemm-config",
    ),
    "quantized-indirect": (convolution("qasymm8"), {"conv": "indirect"}, "float only", "conv"),
    "direct-n0": (
        convolution(),
        {"conv": "direct", "direct_config": Blocks(1, 5, 4)},
        "n0 must be",
        "conv direct-config",
    ),
    "depthwise-m0": (
        depthwise(stride=2),
        {"depthwise_config": Blocks(2, 4)},
        "m0 must be 1",
        "depthwise-config",
    ),
    "depthwise-multiplier": (
        depthwise(channels=(8, 48)),
        {"depthwise_config": Blocks(1, 4)},
        "divide the depth multiplier",
        "depthwise-config",
    ),
    "per-channel-fc": (fc(dtype="qasymm8_signed", per_channel=1), {}, "scale for each channel", ""),
    "per-channel-matmul": (
        matmul(dtype="qasymm8", per_channel=1),
        {},
        "scale for each channel",
        "",
    ),
    "changing-depthwise-weights": (depthwise(weights_constant=0), {}, "needs constant ones", ""),
    "changing-conv-weights": (convolution(weights_constant=0), {}, "needs constant ones", ""),
    "matmul-variant": (matmul(), {"matmul": "native_quantized"}, "8-bit", "matmul"),
    "matmul-n0": (matmul(), {"matmul_config": Blocks(4, 5, 4)}, "n0 must", "matmul matmul-config"),
}


@pytest.mark.parametrize(("cells", "forced", "cause", "questions"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(cells, forced, cause, questions):
    found = traced(selector("g76", **forced), cells)
    assert found.decision.answer == "unsupported"
    assert cause in found.decision.reason
    assert asked(found) == questions


_VGG = {"size": 224, "channels": (3, 64), "layout": "nchw", "pad": 1}
DEFECTS = {
    "g715-image": ("g715", fc(32, 4096, 4096, dtype="f16"), "than an image"),
    "g78-image": ("g78", fc(39, 851, 4097), "than an image"),
    "padded-1x1": ("g76", convolution(kernel=1, pad_left=1), "no padding"),
    "listed-shape-with-dilation": ("g76", convolution(**_VGG, dilation_h=2), "no dilation"),
    "listed-shape-per-channel": ("g76", convolution("qasymm8", **_VGG, per_channel=1), "one scale"),
}


@pytest.mark.parametrize(("target", "cells", "cause"), DEFECTS.values(), ids=DEFECTS)
def test_acl_rejecting_its_own_choice_is_a_defect(target, cells, cause):
    found = traced(selector(target), cells)
    assert found.decision.answer == "unsupported"
    assert cause in found.decision.reason
    assert found.path[-1].defect.sort == "rejected"


BY_DESIGN = {"data-type", "fc/per-channel", "matmul/per-channel"}
BY_DESIGN |= {"conv/changing-weights", "depthwise/changing-weights"}


@pytest.mark.parametrize(
    "target", ["t800", "g71", "g52", "g76", "g77", "g78", "g715", "g720", "g1"]
)
def test_every_refusal_of_stock_choices_is_marked(target):
    chooser = selector(target)
    rows = [*(cells for _, cells, _ in DEFECTS.values()), *random_rows("layer", 150, seed=1)]
    traces = (traced(chooser, cells) for cells in rows)
    refused = (each for each in traces if each.decision.answer == "unsupported")
    unmeant = [each for each in refused if each.decision.rule not in BY_DESIGN]
    assert unmeant
    assert [each.problem for each in unmeant if not each.path[-1].defect] == []


CHAINS = {
    "gemm": ("g76", convolution(stride=2), "conv gemm gemm-config"),
    "winograd": ("g76", convolution(), "conv gemm gemm-config"),
    "direct": ("g76", convolution(out_c=4, stride=2), "conv direct-config"),
    "indirect": ("g77", convolution(out_c=4), "conv indirect-config"),
    "refused": ("g76", convolution(kernel=1, pad_top=1), "conv gemm gemm-config"),
    "depthwise": ("g76", depthwise(), "depthwise-config"),
    "fc": ("g76", fc(), "gemm gemm-config"),
    "matmul": ("g76", matmul(), "matmul matmul-config"),
}


@pytest.mark.parametrize("release", [None, "24.08"])
@pytest.mark.parametrize(("target", "cells", "questions"), CHAINS.values(), ids=CHAINS)
def test_the_questions_asked(target, cells, questions, release):
    assert asked(traced(selector(target, release), cells)) == questions


@pytest.mark.parametrize(
    ("cells", "shape"),
    [
        pytest.param(convolution(size=(9, 11), stride=2, batch=3), (20, 32, 288, 3), id="gemm"),
        pytest.param(convolution(size=(10, 11), out_c=16, batch=3), (6, 16, 32, 36), id="winograd"),
        pytest.param(fc(5, 6, 7), (5, 6, 7, 1), id="fc"),
    ],
)
def test_the_shape_of_the_gemm(cells, shape):
    *_, choice, config = traced(selector("g76"), cells).asked
    for problem in (choice.problem, config.problem):
        assert (problem.m, problem.n, problem.k, problem.b) == shape


_NARROWING = {"size": 20, "kernel": 9, "channels": (32, 16)}
EARLIER = {
    "blocks-are-shown": ("22.02", fc(), "fc unknown", "gemm gemm-config"),
    "v1-takes-no-blocks": ("20.05", fc(784, 128, 1152), "fc unknown", "gemm"),
    "refused-as-today": ("24.08", convolution(kernel=1, pad_top=1), "unsupported", None),
    "per-channel-fc": ("20.05", fc(dtype="qasymm8", per_channel=1), "unsupported", ""),
    "changing-weights": ("23.05", depthwise(weights_constant=0), "unsupported", ""),
    "changing-weights-unchecked": ("23.02.1", depthwise(weights_constant=0), "unknown", ""),
    "blocks-not-recorded": ("52.2.0", depthwise(), "depthwise unknown", "depthwise-config"),
    "8-bit-gemm-asked-no-hook": ("g71-gemm-fix", fc(dtype="qasymm8"), "fc unknown", ""),
    "quantized-direct": ("21.02", convolution("qasymm8", **_NARROWING), "direct unknown", None),
    "per-channel-is-not-direct": (
        "21.02",
        convolution("qasymm8", **_NARROWING, per_channel=1),
        "gemm unknown",
        None,
    ),
    "method-not-recorded": ("g71-gemm-fix", convolution(), "unknown", "conv"),
    "before-matmul": ("23.02", matmul(), "unknown", "matmul matmul-config"),
    "before-matmul-variants": ("23.05", matmul(), "matmul unknown", "matmul matmul-config"),
}


@pytest.mark.parametrize(
    ("release", "cells", "expected", "questions"), EARLIER.values(), ids=EARLIER
)
def test_earlier_releases_name_no_built_kernel(release, cells, expected, questions):
    chooser = selector("g71", release)
    (found,) = answers(chooser, "layer", [cells])
    assert " ".join(filter(None, found.values())) == expected
    assert questions in (None, asked(traced(chooser, cells)))
    assert not traced(chooser, cells).decision.verified


_IMAGE = only_rhs(export_to_cl_image=True)
_TALL = convolution(kernel=(3, 1), stride=2)
# The last release that refuses a layer, and the first that takes it.
OUTGROWN = {
    "native-v1": ("21.08", "21.11", "g76", fc(), {"gemm": "native"}),
    "image-release": ("20.05", "20.08", "g76", fc(), _IMAGE),
    "image-f16-release": ("20.08", "20.11", "g76", fc(dtype="f16"), _IMAGE),
    "image-block-release": ("22.08", "22.11", "g76", fc(), only_rhs(n0=2, export_to_cl_image=True)),
    "indirect-release": ("22.11", "23.02", "g77", convolution(), {"conv": "indirect"}),
    "old-square": ("21.08", "21.11", "g76", _TALL, {"conv": "direct"}),
    "float-mmul-k0": ("23.11", "24.01", "g615", matmul(), {}),
}


@pytest.mark.parametrize("need", OUTGROWN)
def test_a_release_refuses_by_its_own_needs(need):
    last, first, target, cells, forced = OUTGROWN[need]
    before, after = (traced(selector(target, each, **forced), cells) for each in (last, first))
    assert (before.decision.answer, before.path[-1].name) == ("unsupported", need)
    assert after.decision.answer.cl_kernel == "unknown"


@pytest.mark.parametrize("cells", [convolution(), convolution(stride=2), depthwise()])
def test_only_nhwc_is_verified(cells):
    chooser = selector("g76")
    assert traced(chooser, cells).decision.verified
    assert not traced(chooser, {**cells, "layout": "nchw"}).decision.verified
