"""Direct and depthwise block sizes on Bifrost, as ACL v52.3.0's source gives them."""

import pytest

from conv_cases import blocks_of, conv

DIRECT = {
    "f32-16-channels": ("g76", conv("f32", out_c=16), "1 4 8 image"),
    "f32-17-channels": ("g76", conv("f32", out_c=17), "2 4 8 image"),
    "f16-16-channels": ("g52", conv("f16", out_c=16), "1 4 8 image"),
    "f16-17-channels": ("g52", conv("f16", out_c=17), "4 4 8 image"),
    "part-of-a-pixel": ("g76", conv("f32", in_c=30), "2 4 8"),
    "tallest-image": ("g72", conv("f32", kernel=4, out_c=4096), "2 4 8 image"),
    "too-tall-for-an-image": ("g72", conv("f32", kernel=4, out_c=4097), "2 4 8"),
    "widest-image": ("g72", conv("f32", in_c=262144), "2 4 8 image"),
    "too-wide-for-an-image": ("g72", conv("f32", in_c=262148), "2 4 8"),
    "g71-f32": ("g71", conv("f32"), "2 4 8"),
    "g71-f16": ("g71", conv("f16"), "4 4 8"),
    "quantized": ("g76", conv("qasymm8"), "4 4 16"),
    "nchw": ("g76", conv("f32", layout="nchw"), "1 1 1"),
}
DEPTHWISE = {
    "g71-f32": ("g71", conv("f32"), "2 4 1"),
    "g71-f16": ("g71", conv("f16", size=11), "4 8 1"),
    "g71-f16-width-of-fives": ("g71", conv("f16", size=10), "5 8 1"),
    "g71-f16-few-channels": ("g71", conv("f16", channels=7), "5 4 1"),
    "g71-quantized": ("g71", conv("qasymm8"), "2 4 1"),
    "g72-f32": ("g72", conv("f32"), "2 4 1 image"),
    "g72-f16": ("g72", conv("f16", size=11), "4 4 1 image"),
}


@pytest.mark.parametrize(("target", "cells", "expected"), DIRECT.values(), ids=DIRECT)
def test_direct(target, cells, expected):
    assert blocks_of(target, "direct-config", cells) == expected


@pytest.mark.parametrize(("target", "cells", "expected"), DEPTHWISE.values(), ids=DEPTHWISE)
def test_depthwise(target, cells, expected):
    assert blocks_of(target, "depthwise-config", cells) == expected
