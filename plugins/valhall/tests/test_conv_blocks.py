"""Direct, indirect and depthwise block sizes on Valhall, as ACL v52.3.0's source gives them."""

import pytest

from conv_cases import blocks_of, conv


def row(dtype, pixels, **given):
    """A convolution whose output is one row."""
    return conv(dtype, size=(3, pixels + 2), **given)


DIRECT = {
    "f32-pointwise-4": ("g78", conv("f32", kernel=1, out_c=4), "1 4 16 image"),
    "f32-pointwise-3": ("g78", conv("f32", kernel=1, out_c=3), "1 1 16 image"),
    "f32-4-channels": ("g78", conv("f32", out_c=4), "1 2 16 image"),
    "f32-5-channels": ("g78", conv("f32", out_c=5), "4 4 4 image"),
    "f32-63-pixels": ("g720", row("f32", 63), "1 1 16 image"),
    "f32-64-pixels": ("g720", row("f32", 64), "4 4 4 image"),
    "f32-no-image": ("g710", conv("f32", in_c=3), "4 4 4"),
    "f16-pointwise-4": ("g78", conv("f16", kernel=1, channels=(24, 4)), "1 4 8 image"),
    "f16-pointwise-2": ("g78", conv("f16", kernel=1, channels=(20, 2)), "1 1 4 image"),
    "f16-3-channels": ("g78", conv("f16", out_c=3), "1 3 16 image"),
    "f16-63-pixels": ("g78", row("f16", 63), "1 1 16 image"),
    "f16-15-channels": ("g78", row("f16", 64, out_c=15), "2 8 16 image"),
    "f16-16-channels": ("g78", row("f16", 64, out_c=16), "5 8 4 image"),
    "f16-144005-pixels": ("g78", row("f16", 144005), "5 8 4 image"),
    "f16-144006-pixels": ("g78", row("f16", 144006), "6 8 4 image"),
    "g57-f32-pointwise": ("g57", conv("f32", kernel=1, out_c=4), "1 1 16 image"),
    "g57-f32-4-channels": ("g57", conv("f32", out_c=4), "1 4 16 image"),
    "g57-f32-one-pixel": ("g57", row("f32", 1), "1 1 16 image"),
    "g57-f32-63-pixels": ("g57", row("f32", 63), "4 2 8 image"),
    "g57-f32-64-pixels": ("g57", row("f32", 64), "4 4 4 image"),
    "g57-f16-pointwise": ("g57", conv("f16", kernel=1, out_c=4), "2 1 16 image"),
    "g57-f16-two-pixels": ("g57", row("f16", 2), "4 2 8 image"),
    "g57-f16-16-channels": ("g57", conv("f16", out_c=16), "8 4 4 image"),
    "g57-f16-17-channels": ("g57", conv("f16", out_c=17), "4 8 8 image"),
    "quantized": ("g57", conv("qasymm8_signed", out_c=16), "1 4 16"),
}
INDIRECT = {
    "f32-4-channels": ("g77", conv("f32", out_c=4), "1 2 16 image"),
    "f32-15999-pixels": ("g77", row("f32", 15999, out_c=5), "4 4 4 image"),
    "f32-16000-pixels": ("g77", row("f32", 16000, out_c=5), "5 4 4 image"),
    "f32-stride-counts-twice": ("g78", conv("f32", size=401, stride=2), "4 4 4 image"),
    "f16-3-channels": ("g78", conv("f16", channels=(8, 3)), "1 3 8 image"),
    "f16-large-shallow": ("g78", row("f16", 16000, in_c=3), "8 4 4"),
    "f16-15999-pixels": ("g78", row("f16", 15999, in_c=3), "5 4 8"),
    "f16-4-deep": ("g78", row("f16", 16000, in_c=4), "5 4 8 image"),
    "quantized": ("g78", conv("qasymm8"), "unsupported"),
}
DEPTHWISE = {
    "g77-f16": ("g77", conv("f16"), "2 4 1 image"),
    "g77-f16-buffer": ("g77", conv("f16", channels=30), "2 8 1"),
    "g77-f32": ("g77", conv("f32"), "2 4 1 image"),
    "g78-f16-width-of-fives": ("g78", conv("f16", size=10), "5 4 1 image"),
    "g78-f16": ("g78", conv("f16", size=11), "4 4 1 image"),
}
KINDS = {"direct": DIRECT, "indirect": INDIRECT, "depthwise": DEPTHWISE}
CASES = [
    pytest.param(f"{kind}-config", *case, id=f"{kind}-{name}")
    for kind, cases in KINDS.items()
    for name, case in cases.items()
]


@pytest.mark.parametrize(("kind", "target", "cells", "expected"), CASES)
def test_blocks(kind, target, cells, expected):
    assert blocks_of(target, kind, cells) == expected
