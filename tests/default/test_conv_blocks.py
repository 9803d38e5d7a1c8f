"""The direct, indirect and depthwise block sizes that architectures share, from ACL's source."""

import pytest

from conv_cases import blocks_of, conv

DIRECT = {
    "f32": (conv("f32"), "2 4 8"),
    "f16-16-channels": (conv("f16", out_c=16), "1 4 8"),
    "f16-17-channels": (conv("f16", out_c=17), "4 4 8"),
    "quantized": (conv("qasymm8"), "4 4 16"),
    "bf16": (conv("bf16"), "unsupported"),
}
INDIRECT = {
    "f32": (conv("f32"), "4 4 4"),
    "nchw": (conv("f32", layout="nchw"), "unsupported"),
}
DEPTHWISE = {
    "f32": (conv("f32"), "2 4 1 image"),
    "nchw-is-permuted": (conv("f32", layout="nchw"), "2 4 1 image"),
    "stride-w": (conv("f32", stride=(1, 2)), "1 4 1 image"),
    "stride-h": (conv("f32", stride=(2, 1)), "2 4 1 image"),
    "dilation-w": (conv("f32", dilation_w=2), "1 4 1 image"),
    "kernel-8": (conv("f32", kernel=8), "2 4 1 image"),
    "kernel-9": (conv("f32", kernel=9), "1 4 1 image"),
    "one-column": (conv("f16", kernel=(3, 1)), "1 4 1 image"),
    "pointwise": (conv("f16", kernel=1), "1 8 1"),
    "3-channels": (conv("f32", channels=3), "2 3 1"),
    "2-channels": (conv("f16", channels=2), "5 2 1"),
    "multiplier-2": (conv("f32", channels=(8, 16)), "2 2 1"),
    "multiplier-3": (conv("f32", channels=(8, 24)), "2 1 1"),
    "multiplier-8": (conv("f16", channels=(8, 64)), "5 4 1 image"),
    "quantized": (conv("qasymm8", kernel=9), "2 4 1"),
    "quantized-strided": (conv("qasymm8", stride=2), "1 4 1"),
    "quantized-multiplier": (conv("qasymm8", channels=(8, 32)), "1 1 1"),
    "s32": (conv("s32"), "unsupported"),
}
KINDS = {
    "direct": ("t800", DIRECT),
    "indirect": ("t800", INDIRECT),
    "depthwise": ("g76", DEPTHWISE),
}
CASES = [
    pytest.param(f"{kind}-config", target, *case, id=f"{kind}-{name}")
    for kind, (target, cases) in KINDS.items()
    for name, case in cases.items()
]


@pytest.mark.parametrize(("kind", "target", "cells", "expected"), CASES)
def test_blocks(kind, target, cells, expected):
    assert blocks_of(target, kind, cells) == expected
