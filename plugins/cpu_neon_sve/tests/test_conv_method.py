"""The CPU convolution method. Expected values are read from ACL's source."""

import pytest

from conv_cases import spelt_out
from kernelpick import Conv, ConvMethod, Selector
from kernelpick_cpu_neon_sve.conv_method import RULES
from recorded import answers
from stock_selectors import stock

CPU = "cpu+fp16+sve+sve2"
FAST_F16 = {"dtype": "f16", "fast_math": 1}


def conv(size=32, kernel=3, channels=32, pad=0, **others):
    return spelt_out(size=size, kernel=kernel, channels=channels, pad=pad, **others)


# 500 x 500 x 10 in f32 is exactly the 10,000,000 bytes of the large-input threshold.
CASES = {
    "3x3": (conv(75, pad=1, layout="nchw"), "winograd"),
    "3x3-quantized": (conv(75, pad=1, layout="nchw", dtype="qasymm8_signed"), "gemm"),
    "3x3-quantized-nhwc": (conv(dtype="qasymm8"), "gemm_conv2d"),
    "dilated": (conv(dilation_w=2), "gemm"),
    "strided": (conv(stride_h=2), "gemm_conv2d"),
    "15-channels": (conv(channels=(15, 32)), "gemm"),
    "16-channels": (conv(channels=(16, 32)), "winograd"),
    "1x1": (conv(kernel=1), "gemm"),
    "5x5": (conv(kernel=5), "winograd"),
    "7x7": (conv(kernel=7), "gemm_conv2d"),
    "7x1": (conv(kernel=7, kernel_w=1), "winograd"),
    "1x9": (conv(kernel=9, kernel_h=1), "gemm_conv2d"),
    "f16": (conv(dtype="f16"), "gemm_conv2d"),
    "f16-fast": (conv(**FAST_F16), "winograd"),
    "f16-fast-5x5": (conv(kernel=5, **FAST_F16), "gemm_conv2d"),
    "squeezenet-f16": (conv(56, 3, (16, 64), 1, **FAST_F16), "gemm"),
    "squeezenet-f32": (conv(56, 3, (16, 64), 1, fast_math=1), "winograd"),
    "alexnet": (conv(27, 5, (48, 128), 2), "gemm"),
    "nearly-alexnet": (conv(27, 5, (48, 128), 2, pad_right=1), "winograd"),
    "at-large": (conv(500, 8, (10, 8)), "gemm"),
    "large": (conv(501, 8, (10, 8)), "gemm_conv2d"),
    "large-but-f16": (conv(501, 8, (10, 8), dtype="f16"), "gemm"),
    "large-but-7-rows": (conv(501, 8, (10, 8), kernel_h=7), "gemm"),
    "large-nchw-cube": (conv(501, 8, (10, 494), layout="nchw"), "direct"),
    "large-nchw": (conv(501, 8, (10, 493), layout="nchw"), "gemm"),
}


@pytest.mark.parametrize(("row", "expected"), CASES.values(), ids=CASES)
def test_method(row, expected):
    assert answers(stock(CPU), "conv", [row]) == [{"method": expected}]


def test_f16_without_fp16_is_marked_as_running_nowhere():
    decision = Selector("cpu+neon").select_conv_method(Conv(**conv(**FAST_F16)))
    assert (decision.answer, decision.rule) == ("gemm", "nothing-runs")


def test_dilation_is_named_as_what_rules_out_winograd():
    problem = Conv(**conv(720, 3, (64, 64), in_w=1280, dilation_h=2, dilation_w=2))
    assert "dilation rules out Winograd" in stock(CPU).select_conv_method(problem).reason


def test_every_method_states_its_needs():
    assert set(RULES.needs) == set(ConvMethod)
