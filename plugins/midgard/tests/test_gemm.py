"""Midgard's GEMM choices. Expected values are read from ACL's source at each release."""

import pytest

from recorded import answers
from stock_selectors import stock

# id: release, dtype, m, rhs_constant, kernel
KERNELS = {
    "one-row": ("52.3.0", "f32", 1, 1, "native"),
    "two-rows": ("52.3.0", "f32", 2, 1, "reshaped"),
    "f16": ("52.3.0", "f16", 2, 1, "reshaped"),
    "changing-rhs": ("52.3.0", "f32", 2, 0, "native"),
    "8-bit": ("52.3.0", "qasymm8", 2, 1, "native"),
    "qsymm8": ("52.3.0", "qsymm8", 2, 1, "native"),
    "other-type": ("52.3.0", "s32", 2, 1, "unsupported"),
    "first-without-v1": ("21.11", "f32", 2, 1, "reshaped"),
    "last-with-v1": ("21.08", "f32", 2, 1, "reshaped_v1"),
    "v1-one-row": ("21.08", "f16", 1, 1, "native_v1"),
    "first-8-bit-native": ("20.05", "qasymm8", 2, 1, "native"),
    "last-8-bit-v1": ("g71-gemm-fix", "qasymm8", 2, 1, "reshaped_v1"),
}

# id: release, kernel, dtype, m, n, "m0 n0 k0 v0 h0"
BLOCKS = {
    "native": ("52.3.0", "native", "qasymm8", 5, 5, "4 4 2 1 1"),
    "native-cut": ("52.3.0", "native", "qasymm8", 3, 2, "3 2 2 1 1"),
    "native-float": ("52.3.0", "native", "f32", 5, 5, "unsupported"),
    "last-with-qsymm8": ("21.02", "native", "qsymm8", 5, 5, "4 4 2 1 1"),
    "first-without-qsymm8": ("21.05", "native", "qsymm8", 5, 5, "unsupported"),
    "reshaped-narrow": ("52.3.0", "reshaped", "f32", 64, 4, "4 2 8 16 2"),
    "reshaped": ("52.3.0", "reshaped", "f32", 64, 5, "5 4 4 2 1"),
    "only-rhs": ("52.3.0", "reshaped_only_rhs", "f16", 2, 64, "4 4 4 1 4"),
}


@pytest.mark.parametrize("case", KERNELS.values(), ids=KERNELS)
def test_kernel_type(case):
    release, dtype, m, rhs_constant, expected = case
    problem = {"dtype": dtype, "m": m, "n": 64, "k": 64, "rhs_constant": rhs_constant}
    assert answers(stock("mali-t800", release), "gemm", [problem]) == [{"kernel": expected}]


@pytest.mark.parametrize("case", BLOCKS.values(), ids=BLOCKS)
def test_block_sizes(case):
    release, kernel, dtype, m, n, expected = case
    problem = {"kernel": kernel, "dtype": dtype, "m": m, "n": n, "k": 64}
    (found,) = answers(stock("mali-t800", release), "gemm-config", [problem])
    assert " ".join(found[size] for size in ("m0", "n0", "k0", "v0", "h0")).strip() == expected
