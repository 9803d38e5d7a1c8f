"""Bifrost's GEMM block sizes. Expected values are read from ACL's source at each release.

An answer is written "m0 n0 k0 v0 h0", followed by "image" if the right side is read as one.
"""

import pytest

from kernelpick import Selector, Target, TiledGemm
from plugin_objects import plugin
from recorded import answers
from stock_selectors import stock

NATIVE, BOTH, RHS = "native", "reshaped", "reshaped_only_rhs"

# GPU, kernel, dtype, a shape at a threshold, the size to raise by one, the blocks before and after.
THRESHOLDS = [
    ("g71", NATIVE, "f16", (1, 2047, 64), "n", "1 2 4 1 1", "1 4 4 1 1"),
    ("g71", NATIVE, "f32", (1, 8191, 64), "n", "1 4 4 1 1", "1 8 4 1 1"),
    ("g71", NATIVE, "qasymm8", (1, 8191, 64), "n", "1 4 16 1 1", "1 8 16 1 1"),
    ("g76", NATIVE, "f32", (1, 4196, 2047), "n", "1 2 2 1 1", "1 4 2 1 1"),
    ("g76", NATIVE, "f32", (1, 4196, 2047), "k", "1 2 2 1 1", "1 2 4 1 1"),
    ("g76", NATIVE, "f32", (1, 64, 16383), "k", "1 2 4 1 1", "1 2 8 1 1"),
    ("g76", NATIVE, "qasymm8", (63, 64, 64), "m", "2 2 16 1 1", "5 2 16 1 1"),
    ("g76", NATIVE, "qasymm8", (1, 16383, 64), "n", "1 4 16 1 1", "1 8 16 1 1"),
    ("g72", BOTH, "f16", (64, 4, 64), "n", "4 2 8 8 2", "4 8 4 4 1"),
    ("g72", BOTH, "qasymm8", (64, 4, 64), "n", "4 2 8 2 2", "6 4 4 2 1"),
    ("g52", BOTH, "qasymm8", (64, 4, 64), "n", "4 2 16 2 2", "4 4 16 2 1"),
    ("g52", BOTH, "f32", (98, 56, 128), "m", "4 2 4 4 4", "4 4 4 4 2 image"),
    ("g52", BOTH, "f32", (113, 96, 128), "m", "4 4 4 4 2 image", "4 4 4 2 1 image"),
    ("g52", BOTH, "f16", (98, 66, 64), "m", "2 2 8 4 8", "4 8 4 2 2"),
    ("g76", BOTH, "f32", (159, 256, 64), "m", "2 4 4 1 1 image", "4 4 4 2 8 image"),
    ("g76", BOTH, "f32", (160, 256, 8192), "k", "4 4 4 2 8 image", "4 4 2 8 16"),
    ("g76", BOTH, "f16", (136, 128, 128), "m", "2 4 4 1 2", "4 2 4 2 2"),
    ("g76", BOTH, "f16", (997, 32, 64), "m", "4 2 4 2 2", "4 8 4 4 2"),
    ("g72", RHS, "f32", (1, 2548, 64), "n", "1 2 16 1 4", "1 4 16 1 8"),
    ("g72", RHS, "f16", (1, 2048, 64), "n", "1 2 8 1 1024", "1 4 4 1 512"),
    ("g72", RHS, "qasymm8", (1, 999, 64), "m", "1 2 4 1 128", "4 2 16 1 128"),
    ("g31", RHS, "qasymm8", (1, 2000, 64), "m", "1 4 16 1 500", "4 4 4 1 256"),
    ("g51", RHS, "f32", (1, 1279, 64), "n", "1 2 4 1 639", "1 4 4 1 320"),
    ("g51", RHS, "f16", (1, 1279, 64), "n", "1 2 8 1 639", "1 4 8 1 320"),
    ("g52", RHS, "f32", (1, 466, 1000), "n", "1 2 16 1 16", "1 4 8 1 16 image"),
    ("g52", RHS, "f32", (98, 56, 64), "m", "2 2 4 1 16", "4 4 4 1 2 image"),
    ("g52", RHS, "f16", (1, 512, 67), "k", "1 4 16 1 16 image", "1 2 16 1 32"),
    ("g52", RHS, "f16", (1, 512, 384), "k", "1 2 16 1 32", "1 4 16 1 16 image"),
    ("g52", RHS, "f16", (443, 32, 64), "m", "5 4 4 1 2 image", "5 8 2 1 4"),
    ("g76", RHS, "f32", (1, 204, 64), "n", "1 2 16 1 102", "1 2 8 1 102"),
    ("g76", RHS, "f32", (1, 8191, 64), "n", "1 2 8 1 4095", "1 4 8 1 2048"),
    ("g76", RHS, "f32", (2, 127, 64), "n", "2 4 8 1 16", "2 4 8 1 16 image"),
    ("g76", RHS, "f32", (255, 128, 64), "m", "2 4 8 1 16 image", "4 4 4 1 16 image"),
    ("g76", RHS, "f16", (247, 56, 64), "m", "2 2 8 1 8", "5 2 8 1 16"),
    ("g76", RHS, "f16", (2328, 64, 64), "m", "5 8 2 1 8", "8 4 4 1 1 image"),
    ("g76", RHS, "f16", (5094, 64, 64), "m", "5 2 8 1 16", "5 4 4 1 2 image"),
]

# GPU, kernel, dtype, shape, then the blocks on each side of a change.
CHANGES = [
    (
        "g76",
        BOTH,
        "f16",
        (784, 512, 64),
        {"before-g76-f16-fix": "4 4 4 2 4", "g76-f16-fix": "4 8 4 4 2"},
    ),
    ("g76", BOTH, "f32", (784, 512, 64), {"20.05": "4 4 2 8 16", "20.08": "4 4 4 2 8 image"}),
    ("g71", BOTH, "f32", (64, 63, 64), {"20.08": "5 4 4 2 1", "20.11": "5 4 4 2 15"}),
    ("g71", BOTH, "f32", (64, 64, 64), {"20.08": "5 4 4 2 16", "20.11": "5 4 4 2 16"}),
    ("g52", BOTH, "f16", (784, 512, 64), {"21.02": "4 8 4 4 2", "21.05": "4 8 4 2 2"}),
    ("g51", RHS, "qasymm8", (1, 64, 64), {"20.08": "1 4 16 1 1", "20.11": "1 4 16 1 16"}),
    (
        "g52",
        RHS,
        "f16",
        (1, 4096, 4097),
        {"g76-f16-fix": "1 4 16 1 16 image", "20.11": "1 4 16 1 16"},
    ),
    ("g76", RHS, "f16", (784, 256, 64), {"20.11": "5 4 4 1 2 image", "21.02": "8 4 4 1 1 image"}),
    ("g72", NATIVE, "f16", (64, 64, 64), {"21.02": "unsupported", "21.05": "5 4 4 1 1"}),
    ("g72", NATIVE, "qsymm8", (64, 64, 64), {"21.02": "5 2 16 1 1", "21.05": "unsupported"}),
    ("g71", NATIVE, "f32", (64, 64, 64), {"21.08": "5 4 2 1 1", "21.11": "4 4 4 1 1"}),
]


def case_id(value):
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return "-to-".join(value) if isinstance(value, dict) else None


def block_sizes(selector, **problem):
    (found,) = answers(selector, "gemm-config", [problem])
    sizes = " ".join(found[size] for size in ("m0", "n0", "k0", "v0", "h0")).strip()
    return f"{sizes} image" if found["export_to_cl_image"] == "1" else sizes


@pytest.mark.parametrize(
    ("gpu", "kernel", "dtype", "shape", "size", "at", "past"), THRESHOLDS, ids=case_id
)
def test_each_side_of_a_threshold(gpu, kernel, dtype, shape, size, at, past):
    problem = dict(zip("mnk", shape, strict=True), kernel=kernel, dtype=dtype)
    selector = stock(gpu)
    assert block_sizes(selector, **problem) == at
    assert block_sizes(selector, **problem | {size: problem[size] + 1}) == past


@pytest.mark.parametrize(("gpu", "kernel", "dtype", "shape", "expected"), CHANGES, ids=case_id)
def test_each_side_of_a_change(gpu, kernel, dtype, shape, expected):
    problem = dict(zip("mnk", shape, strict=True), kernel=kernel, dtype=dtype)
    assert {r: block_sizes(stock(gpu, r), **problem) for r in expected} == expected


@pytest.mark.parametrize(("gpu", "expected"), [("g71", "4 4 4 1 4"), ("g76", "2 4 8 1 16")])
def test_mmul_takes_the_only_rhs_blocks(gpu, expected):
    kernel = "reshaped_only_rhs_mmul"
    assert block_sizes(stock(gpu), kernel=kernel, m=64, n=64, k=64) == expected


def test_a_driver_without_images_gets_the_buffer():
    target = Target("plain-g76", like="mali-g76", images=False)
    selector = Selector("plain-g76", plugins=[plugin(register_targets=[target])])
    assert block_sizes(selector, kernel=BOTH, m=784, n=512, k=64) == "4 4 2 8 16"


def test_the_shared_g7x_sizes_are_not_a_fallback():
    decision = Selector("g71").configure_reshaped(TiledGemm(kernel=BOTH, m=64, n=64, k=64))
    assert (decision.plugin, decision.fallback) == ("default", False)
