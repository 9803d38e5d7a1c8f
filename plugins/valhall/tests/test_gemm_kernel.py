"""Valhall's GEMM kernel types. Expected values are read from ACL's source at each release."""

import pytest

from recorded import answers
from stock_selectors import stock

BOTH, RHS, MMUL = "reshaped", "reshaped_only_rhs", "reshaped_only_rhs_mmul"
TODAY = "52.3.0"

# Release, GPU, dtype, (m, n, k) at a threshold, the size to raise by one, the kernel on each side.
THRESHOLDS = [
    (TODAY, "g78", "f32", (72, 273, 472), "m", RHS, BOTH),
    (TODAY, "g78", "f32", (73, 272, 472), "n", RHS, BOTH),
    (TODAY, "g78", "f32", (73, 273, 471), "k", RHS, BOTH),
    (TODAY, "g78", "f32", (90, 273, 472), "m", BOTH, RHS),
    (TODAY, "g78", "f32", (91, 756, 2448), "n", RHS, BOTH),
    (TODAY, "g78", "f32", (91, 756, 2448), "k", RHS, BOTH),
    (TODAY, "g715", "f32", (64, 8, 128), "m", RHS, MMUL),
    (TODAY, "g615", "f32", (65, 8, 128), "k", MMUL, RHS),
    (TODAY, "g720", "f32", (64, 8, 4), "m", RHS, MMUL),
    ("23.02.1", "g77", "f16", (100, 160, 1000), "n", RHS, BOTH),
    ("23.02.1", "g77", "f16", (83, 1000, 1000), "m", RHS, BOTH),
    ("23.02.1", "g77", "f16", (249, 100, 1000), "m", BOTH, RHS),
    ("23.02.1", "g77", "f16", (500, 202, 1000), "n", RHS, BOTH),
    ("23.02.1", "g77", "f16", (681, 150, 1000), "m", BOTH, RHS),
    ("23.02.1", "g77", "f16", (1000, 104, 1000), "n", RHS, BOTH),
    ("23.02.1", "g77", "f16", (1000, 317, 400), "n", BOTH, RHS),
    ("23.02.1", "g77", "f16", (1000, 352, 400), "n", RHS, BOTH),
    ("23.02.1", "g77", "f16", (1000, 405, 400), "n", BOTH, RHS),
    ("23.02.1", "g77", "f16", (787, 1000, 256), "m", RHS, BOTH),
    ("23.02.1", "g77", "f16", (4849, 1000, 1000), "m", BOTH, RHS),
    ("g71-gemm-fix", "g77", "qasymm8", (1, 64, 64), "m", RHS, BOTH),
]

# GPU, dtype, whether the right side is constant, two neighbouring releases, the kernel in each.
CHANGES = [
    ("g77", "qsymm8", 1, "g71-gemm-fix", "20.05", BOTH, RHS),
    ("g77", "qasymm8", 0, "g71-gemm-fix", "20.05", "native_v1", "native"),
    ("g77", "f16", 1, "20.08", "before-g76-f16-fix", RHS, BOTH),
    ("g78", "f32", 1, "21.02", "21.05", RHS, BOTH),
    ("g78", "f16", 0, "21.08", "21.11", "native_v1", "native"),
    ("g77", "f16", 1, "23.02.1", "23.05", BOTH, RHS),
    ("g715", "f16", 1, "24.11.1", "24.12", MMUL, RHS),
    ("g620", "f32", 1, "24.12", "25.01", RHS, MMUL),
]


def kernels(gpu, release, problems):
    return [row["kernel"] for row in answers(stock(gpu, release), "gemm", problems)]


@pytest.mark.parametrize("case", THRESHOLDS, ids=lambda case: "-".join(map(str, case[:5])))
def test_each_side_of_a_threshold(case):
    release, gpu, dtype, shape, size, *expected = case
    below = dict(zip("mnk", shape, strict=True), dtype=dtype)
    assert kernels(gpu, release, [below, {**below, size: below[size] + 1}]) == expected


@pytest.mark.parametrize("case", CHANGES, ids=lambda case: "-".join(map(str, case[:5])))
def test_each_side_of_a_release(case):
    gpu, dtype, constant, before, after, old, new = case
    problem = {"m": 196, "n": 1024, "k": 1024, "dtype": dtype, "rhs_constant": constant}
    assert kernels(gpu, before, [problem]) == [old]
    assert kernels(gpu, after, [problem]) == [new]


@pytest.mark.parametrize(
    ("gpu", "dtype", "constant", "expected"),
    [
        ("g78ae", "f32", 1, RHS),
        ("g78", "f16", 1, RHS),
        ("g715", "f32", 0, "native"),
        ("g715", "qasymm8", 1, RHS),
        ("g720", "f16", 1, RHS),
        ("g710", "qsymm8", 1, RHS),
        ("g710", "bf16", 0, "unsupported"),
    ],
)
def test_what_no_threshold_decides(gpu, dtype, constant, expected):
    problem = {"m": 196, "n": 1024, "k": 1024, "dtype": dtype, "rhs_constant": constant}
    assert kernels(gpu, TODAY, [problem]) == [expected]
