"""The convolution method on GPUs. Expected values are read from ACL's source at each release."""

import functools

import pytest

from conv_cases import conv
from kernelpick import Conv, Selector
from kernelpick.default.conv_method import RULES
from kernelpick.questions.vocabulary import ConvMethod
from kernelpick.rules.evaluate.traced import Scope
from kernelpick.targets import catalogue
from problems import random_rows
from recorded import answers, rows
from stock_selectors import stock

NOW = "52.3.0"
NCHW = {"layout": "nchw"}
FAST = {"fast_math": 1}
AFTER = {"pad_bottom": 1, "pad_right": 1}


def same(dtype, kernel, **given):
    """A convolution whose output has the size of its input."""
    return conv(dtype, kernel=kernel, pad=kernel // 2, **given)


def tall(dtype, rows=729, **given):
    """A 9x9 convolution of one channel to 16, with 8 rows fewer in its output."""
    return conv(dtype, size=(rows, 9), kernel=9, channels=(1, 16), **given)


def strided(channels, kernel=3, side=129):
    """Stride 2 and, by default, 64x64 outputs: 32 channels of them are a large output."""
    return conv("f32", size=side, kernel=kernel, stride=2, channels=channels)


ALEXNET = same("f32", 5, size=27, channels=(48, 128), **NCHW)
VGG = same("f32", 3, size=224, channels=(3, 64), **NCHW)
MOBILENET = conv("f32", size=224, stride=2, channels=(3, 32), **AFTER)
G71_REGRESSION = conv("f32", size=8, kernel=1, channels=(122, 3), **FAST)
NARROWING_9X9 = same("f32", 9, channels=(32, 16))

TODAY = {
    "alexnet": ("g76", ALEXNET, "direct"),
    "alexnet-dilated": ("g76", ALEXNET | {"dilation_h": 2}, "direct"),
    "alexnet-nhwc": ("g76", ALEXNET | {"layout": "nhwc"}, "gemm"),
    "vgg-bf16": ("g76", VGG | {"dtype": "bf16"}, "direct"),
    "vgg-65-channels": ("g76", VGG | {"out_c": 65}, "gemm"),
    "mobilenet": ("g710", MOBILENET, "gemm"),
    "mobilenet-33-channels": ("g710", MOBILENET | {"out_c": 33}, "direct"),
    "dilated": ("g76", conv("f32", dilation_w=2), "gemm"),
    "bf16": ("g76", conv("bf16"), "unsupported"),
    "bf16-nchw": ("g76", conv("bf16", **NCHW), "gemm"),
    "bf16-nchw-tall": ("g76", tall("bf16", **NCHW), "unsupported"),
    "721-rows": ("g76", tall("qasymm8"), "direct"),
    "720-rows": ("g76", tall("qasymm8", 728), "gemm"),
    "tall-pad-2": ("g76", tall("f32", pad_top=2), "direct"),
    "tall-pad-3": ("g76", tall("f32", pad_top=3), "gemm"),
    "tall-nchw-float": ("g76", tall("f32", **NCHW), "gemm"),
    "tall-nchw-quantized": ("g76", tall("qasymm8", **NCHW), "direct"),
    "fft": ("g76", same("f32", 7, channels=(9, 8), **NCHW), "fft"),
    "fft-equal-channels": ("g76", same("f32", 7, channels=8, **NCHW), "gemm"),
    "fft-5x5": ("g76", same("f32", 5, channels=(9, 8), **NCHW), "gemm"),
    "fft-f16": ("g76", same("f16", 7, channels=(9, 8), **NCHW), "gemm"),
    "fft-f16-fast": ("g76", same("f16", 7, channels=(9, 8), **NCHW, **FAST), "fft"),
    "nchw-16-inputs": ("g76", conv("f32", channels=16, **NCHW), "winograd"),
    "nchw-15-inputs": ("g76", conv("f32", channels=15, **NCHW), "gemm"),
    "8-inputs": ("g76", conv("f32", channels=(8, 9)), "winograd"),
    "7-inputs": ("g76", conv("f32", channels=(7, 9)), "gemm"),
    "8-outputs": ("g76", conv("f32", channels=(16, 8)), "direct"),
    "8-outputs-g71": ("g71", conv("f32", channels=(16, 8)), "winograd"),
    "8-outputs-15-inputs": ("g76", conv("f32", channels=(15, 8)), "gemm"),
    "8-outputs-15-inputs-g52": ("g52", conv("f32", channels=(15, 8)), "direct"),
    "f16": ("g76", conv("f16"), "gemm"),
    "f16-fast": ("g76", conv("f16", **FAST), "winograd"),
    "one-row-of-7": ("g76", conv("f32", kernel=(1, 7)), "winograd"),
    "quantized": ("g710", conv("qasymm8", channels=(16, 8)), "gemm"),
    "t800-5x5": ("t800", conv("f32", kernel=5, channels=(32, 16)), "direct"),
    "midgard-5x5": ("midgard", conv("f32", kernel=5, channels=(32, 16)), "gemm"),
    "midgard-7x7": ("midgard", conv("f32", kernel=7, channels=(32, 16)), "direct"),
    "g71-equal-channels": ("g71", conv("f32", kernel=7), "gemm"),
    "large-output": ("g76", strided(32, 5, side=131), "direct"),
    "one-channel-short": ("g76", strided((32, 31), 5, side=131), "gemm"),
    "first-layer": ("g710", strided((15, 63)), "direct"),
    "first-layer-64-outputs": ("g710", strided((15, 64)), "gemm"),
    "first-layer-16-inputs": ("g710", strided((16, 63)), "gemm"),
    "one-pixel": ("g710", conv("f32", size=1, kernel=1, channels=(16, 2**17)), "direct"),
    "indirect": ("g77", conv("f32", kernel=9, channels=4), "indirect"),
    "indirect-even": ("g77", conv("f32", kernel=4, channels=4), "direct"),
    "indirect-1x1": ("g77", conv("f32", kernel=1, channels=4), "direct"),
    "indirect-83-weights": ("g77", conv("f32", size=90, kernel=(1, 83), channels=4), "direct"),
}

# The target, the problem, and the method on each side of each change.
CHANGES = {
    "9x9-stride-3": ("g76", tall("f32", stride=(1, 3)), "20.05 unsupported 20.08 gemm"),
    "9x9-any-stride": ("g76", tall("f32", stride=(1, 3)), "21.08 gemm 21.11 direct"),
    "9x9-nchw": ("g76", tall("f32", **NCHW), "20.05 gemm 20.08 direct 20.11 direct 21.02 gemm"),
    "9x9-quantized": ("g76", tall("qasymm8"), "20.05 gemm 20.08 direct"),
    "fft-7x7": ("g76", same("f32", 7, channels=(9, 8), **NCHW), "20.11 gemm 21.02 fft"),
    "fft-f16": ("g76", NARROWING_9X9 | NCHW | FAST | {"dtype": "f16"}, "20.11 gemm 21.02 fft"),
    "fft-nhwc": ("g71", NARROWING_9X9, "20.11 fft 21.02 direct 21.05 fft 21.08 direct"),
    "quantized-5x5": ("g76", conv("qasymm8", kernel=5), "21.02 gemm 21.05 direct 21.08 gemm"),
    "g71-regression": (
        "g71",
        G71_REGRESSION,
        "21.11 gemm before-g71-conv-fix direct g71-conv-fix gemm",
    ),
    "t800-left-out-of-fix": ("t800", G71_REGRESSION, "g71-conv-fix direct 22.05 direct 22.08 gemm"),
    "8-outputs": ("g76", conv("f32", channels=(16, 8)), "22.05 winograd 22.08 direct"),
    "bf16": ("g76", conv("bf16"), "22.05 gemm 22.08 unsupported"),
    "8-inputs": ("g76", conv("f32", channels=(8, 9)), "22.08 gemm 22.11 winograd"),
    "shallow-large-kernel": ("g77", strided((15, 64), 5), "22.08 direct 22.11 gemm"),
    "g77-indirect": ("g77", conv("f32", channels=4), "22.11 direct 23.02 indirect"),
    "g78-indirect": ("g78", conv("f32", channels=4), "24.07 direct 24.08 indirect"),
}

# The method, the problem, and words of the first need that it misses on G76.
CANNOT_RUN = {
    "winograd-quantized": ("winograd", conv("qasymm8", stride=2), "float only"),
    "winograd-dilated": ("winograd", conv("f32", dilation_h=2), "dilation"),
    "winograd-strided-f16": ("winograd", conv("f16", stride=2), "stride 1"),
    "winograd-3x5": ("winograd", conv("f32", kernel=(3, 5)), "square"),
    "winograd-7-nchw": ("winograd", conv("f32", kernel=(7, 1), **NCHW), "NHWC"),
    "winograd-padding": ("winograd", conv("f32", pad_left=2), "padding"),
    "winograd-f16": ("winograd", same("f16", 3, size=56, channels=64), "fast math"),
    "winograd-5x5": ("winograd", conv("f32", kernel=5), "fast math"),
    "gemm-padded-1x1": ("gemm", conv("f32", kernel=1, pad_top=1), "no padding"),
    "gemm-bf16": ("gemm", conv("bf16", **NCHW), "takes f32"),
    "direct-dilated": ("direct", conv("f32", dilation_w=2), "dilation"),
    "direct-nchw-3x1": ("direct", conv("f32", kernel=(3, 1), **NCHW), "square"),
    "direct-nchw-7x7": ("direct", conv("f32", kernel=7, **NCHW), "5x5"),
    "direct-nchw-stride-3": ("direct", conv("f32", stride=3, **NCHW), "stride_w"),
    "indirect-nchw": ("indirect", conv("f32", **NCHW), "NHWC"),
    "fft-unpadded": ("fft", conv("f32"), "padding"),
    "fft-even": ("fft", same("f32", 8), "odd kernel"),
    "gemm-conv2d": ("gemm_conv2d", conv("f32"), "CPUs only"),
}
CAN_RUN = {
    "gemm-padded-1x1-nchw": ("gemm", conv("f32", kernel=1, pad_top=1, **NCHW)),
    "gemm-padded-1x1-strided": ("gemm", conv("f32", kernel=1, pad_top=1, stride=2)),
    "direct-nchw-1x1-stride-3": ("direct", conv("f32", kernel=1, stride=3, **NCHW)),
    "indirect-not-preferred": ("indirect", conv("f32")),
    "fft-nhwc": ("fft", same("f32", 3)),
}


def method(target, cells, release=NOW):
    return answers(stock(target, release), "conv", [cells])[0]["method"]


def missed(target, wanted, cells, release=NOW):
    """The first need of a method that the problem misses."""
    trace = stock(target, release).trace("conv", Conv(**cells))
    scope, needs = Scope(trace.chain, trace.source, trace.problem), RULES.needs[wanted]
    parts = needs.args if needs.op == "and" else (needs,)
    return next((part.about for part in parts if not scope.value(part)), None)


@pytest.mark.parametrize(("target", "cells", "expected"), TODAY.values(), ids=TODAY)
def test_today(target, cells, expected):
    assert method(target, cells) == expected


@pytest.mark.parametrize(("target", "cells", "story"), CHANGES.values(), ids=CHANGES)
def test_changes(target, cells, story):
    releases = story.split()[::2]
    assert " ".join(f"{each} {method(target, cells, each)}" for each in releases) == story


@pytest.mark.parametrize(("wanted", "cells", "cause"), CANNOT_RUN.values(), ids=CANNOT_RUN)
def test_the_most_telling_cause_comes_first(wanted, cells, cause):
    assert cause in missed("g76", wanted, cells)


@pytest.mark.parametrize(("wanted", "cells"), CAN_RUN.values(), ids=CAN_RUN)
def test_a_method_that_is_not_chosen_may_still_run(wanted, cells):
    assert missed("g76", wanted, cells) is None


def test_every_method_has_needs():
    assert set(RULES.needs) == set(ConvMethod)


def test_needs_follow_the_release():
    assert "23.02" in missed("g77", "indirect", conv("f32"), "22.11")
    assert missed("g77", "indirect", conv("f32"), "23.02") is None


def test_an_image_that_is_too_large_rules_out_winograd():
    cells = same("f16", 3, size=11, channels=(16584, 86), **NCHW, **FAST)
    assert "image" in missed("g720", "winograd", cells)
    assert (method("g720", cells), method("g76", cells)) == ("gemm", "winograd")


@pytest.mark.parametrize(
    ("target", "release"), [("t800", NOW), ("g78", NOW), ("g715", "22.08"), ("g52", "20.05")]
)
def test_a_choice_is_marked_as_rejected_just_when_it_cannot_run(target, release):
    special = [ALEXNET | {"dilation_h": 2}, conv("f32", kernel=1, pad_top=1)]
    for cells in special + random_rows("conv", 150):
        trace = stock(target, release).trace("conv", Conv(**cells))
        if trace.decision.answer != "unsupported":
            marked = str(trace.path[-1].defect).startswith("rejected")
            assert marked == bool(missed(target, trace.decision.answer, cells, release)), cells


@pytest.mark.slow
@pytest.mark.parametrize("target", ["g71", "g78", "g715"])
def test_releases_recorded_as_equal_are_equal(target):
    problems = random_rows("conv", 400)
    columns = {name: [row[name] for row in problems] for name in problems[0]}
    first = catalogue()[f"mali-{target}"].first_release

    @functools.cache
    def methods(release):
        return list(Selector(target, release).batch("conv", **columns)["method"])

    pairs = [
        r for r in rows("history/equivalence") if r["kind"] == "conv" and first <= r["same_as"]
    ]
    assert pairs
    for row in pairs:
        assert methods(row["release"]) == methods(row["same_as"]), row
