"""Bifrost's GEMM kernel types. Expected values are read from ACL's source at each release."""

import pytest

from recorded import answers
from stock_selectors import stock

BOTH, RHS = "reshaped", "reshaped_only_rhs"

# GPU, dtype, a shape at a threshold, the size to raise by one, the kernel before and after.
THRESHOLDS = [
    ("g71", "f32", (1, 8, 64, 1), "m", RHS, BOTH),
    ("g71", "f32", (2, 15, 64, 1), "n", BOTH, RHS),
    ("g71", "f32", (4, 300, 300, 1), "m", RHS, BOTH),
    ("g71", "f32", (5, 300, 256, 1), "k", RHS, BOTH),
    ("g71", "f32", (5, 256, 1024, 1), "n", RHS, BOTH),
    ("g71", "f32", (5, 256, 1024, 1), "k", RHS, BOTH),
    ("g71", "f32", (5, 144, 1025, 1), "n", RHS, BOTH),
    ("g72", "f16", (1, 64, 64, 1), "m", RHS, BOTH),
    ("g76", "f32", (2, 544, 496, 1), "n", RHS, BOTH),
    ("g76", "f32", (2, 545, 496, 1), "k", BOTH, RHS),
    ("g76", "f32", (148, 64, 552, 1), "m", RHS, BOTH),
    ("g76", "f32", (278, 64, 552, 1), "m", BOTH, RHS),
    ("g76", "f32", (278, 64, 552, 1), "k", BOTH, RHS),
    ("g76", "f32", (2, 64, 588, 1), "k", RHS, BOTH),
    ("g76", "f16", (326, 64, 1392, 1), "k", RHS, BOTH),
    ("g76", "f16", (325, 64, 1393, 1), "m", RHS, BOTH),
    ("g76", "f16", (2, 511, 1024, 1), "n", RHS, BOTH),
    ("g76", "f16", (2, 1000, 471, 1), "k", RHS, BOTH),
    ("g76", "f16", (44, 1000, 472, 1), "m", BOTH, RHS),
    ("g52", "f32", (21, 1000, 1000, 1), "m", RHS, BOTH),
    ("g52", "f32", (50, 83, 1000, 1), "n", RHS, BOTH),
    ("g52", "f32", (876, 800, 1000, 1), "m", BOTH, RHS),
    ("g52", "f32", (994, 1000, 1000, 1), "m", BOTH, RHS),
    ("g52", "f32", (254, 1000, 100, 1), "m", BOTH, RHS),
    ("g52", "f32", (154, 100, 1000, 1), "m", BOTH, RHS),
    ("g52", "f16", (4000, 63, 64, 1), "n", RHS, BOTH),
    ("g52", "f16", (100, 64, 64, 18), "b", RHS, BOTH),
    ("g52", "f16", (3616, 64, 104, 1), "m", RHS, BOTH),
    ("g52", "f16", (3616, 64, 104, 1), "k", RHS, BOTH),
    ("g52", "f16", (2970, 64, 105, 1), "m", RHS, BOTH),
    ("g52", "f16", (100, 127, 105, 1), "n", RHS, BOTH),
    ("g52", "f16", (12, 128, 105, 1), "m", RHS, BOTH),
    *(("g52", "f16", (490, 272, 104, 18), size, RHS, BOTH) for size in "mnkb"),
    ("g52", "f16", (179, 140, 105, 1), "m", BOTH, RHS),
    *(("g52", "f16", (226, 140, 105, 1), size, RHS, BOTH) for size in "mn"),
]

# GPU, dtype, shape, then the kernel on each side of a change.
CHANGES = [
    ("g71", "f32", (784, 128, 1152), {"before-g71-gemm-fix": BOTH, "g71-gemm-fix": "native_v1"}),
    ("g76", "f32", (784, 128, 1152), {"before-g71-gemm-fix": BOTH, "g71-gemm-fix": BOTH}),
    ("g71", "f32", (784, 128, 1152), {"21.08": "native_v1", "21.11": RHS}),
    ("g71", "f32", (4000, 8, 64), {"21.08": "reshaped_v1", "21.11": BOTH}),
    ("g71", "f32", (4001, 8, 64), {"21.08": BOTH, "21.11": BOTH}),
    ("g71", "f16", (1, 65, 64), {"21.08": "native_v1", "21.11": RHS}),
    ("g71", "f16", (1, 64, 64), {"21.08": RHS, "21.11": RHS}),
    ("g72", "qasymm8", (2, 64, 64), {"g71-gemm-fix": BOTH, "20.05": RHS}),
    ("g76", "f16", (64, 64, 64), {"20.08": BOTH, "before-g76-f16-fix": RHS}),
    ("g52", "f16", (16, 64, 64), {"g76-f16-fix": BOTH, "20.11": RHS}),
]


def case_id(value):
    if isinstance(value, tuple):
        return "x".join(map(str, value))
    return "-to-".join(value) if isinstance(value, dict) else None


def kernel(gpu, release=None, **problem):
    return answers(stock(gpu, release), "gemm", [problem])[0]["kernel"]


@pytest.mark.parametrize(("gpu", "dtype", "shape", "size", "at", "past"), THRESHOLDS, ids=case_id)
def test_each_side_of_a_threshold(gpu, dtype, shape, size, at, past):
    sizes = dict(zip("mnkb", shape, strict=True))
    assert kernel(gpu, dtype=dtype, **sizes) == at
    assert kernel(gpu, dtype=dtype, **sizes | {size: sizes[size] + 1}) == past


@pytest.mark.parametrize(
    ("dtype", "rhs_constant", "expected"),
    [("f32", 0, "native"), ("qasymm8", 0, "native"), ("qsymm8", 1, RHS), ("s32", 1, "unsupported")],
)
def test_data_types_and_a_changing_rhs(dtype, rhs_constant, expected):
    assert kernel("g76", m=64, n=64, k=999, dtype=dtype, rhs_constant=rhs_constant) == expected


@pytest.mark.parametrize(("gpu", "dtype", "shape", "expected"), CHANGES, ids=case_id)
def test_each_side_of_a_change(gpu, dtype, shape, expected):
    m, n, k = shape
    assert {r: kernel(gpu, r, dtype=dtype, m=m, n=n, k=k) for r in expected} == expected
