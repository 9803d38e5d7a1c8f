"""Matmul variants and block sizes, with the core's shared tables. Expected values are ACL's."""

import pytest

from kernelpick import Matmul, Selector
from recorded import answers
from stock_selectors import stock

TODAY = "52.3.0"

# Release, GPU, dtype, k, whether an activation is fused, the variant.
VARIANTS = [
    (TODAY, "g715", "f32", 132, 0, "native_mmul_fp"),
    (TODAY, "g715", "f32", 130, 0, "native_fp"),
    (TODAY, "g715", "f32", 132, 1, "native_fp"),
    (TODAY, "g615", "f16", 4, 0, "native_mmul_fp"),
    (TODAY, "g615", "qasymm8", 16, 0, "native_mmul_quantized"),
    (TODAY, "g615", "qasymm8", 8, 0, "native_quantized"),
    (TODAY, "g615", "qasymm8", 16, 1, "native_quantized"),
    (TODAY, "g720", "f32", 16, 0, "native_fp"),
    (TODAY, "g720", "qasymm8", 16, 0, "native_quantized"),
    (TODAY, "g710", "f32", 16, 0, "native_fp"),
    ("23.11", "g615", "f32", 4, 0, "native_mmul_fp"),
    ("23.11", "g715", "s32", 4, 0, "native_mmul_fp"),
    ("23.11", "g715", "s32", 5, 0, "native_fp"),
    ("24.01", "g715", "s32", 4, 0, "unsupported"),
    ("23.11", "g715", "qasymm16", 16, 0, "native_mmul_quantized"),
    ("23.11", "g715", "qasymm16", 4, 0, "native_quantized"),
    ("23.11", "g710", "qsymm8_per_channel", 16, 0, "native_fp"),
    ("24.01", "g710", "qsymm8_per_channel", 16, 0, "native_quantized"),
]

# Release, GPU, dtype, (m, n, k, b), the transposed sides, then m0, n0, k0 and the image flag.
BLOCKS = [
    (TODAY, "g715", "f16", (7, 9, 5, 1), "lhs", "1 4 1 0"),
    (TODAY, "g615", "qasymm8", (7, 9, 5, 1), "", "4 16 4 0"),
    (TODAY, "g715", "qsymm8", (7, 9, 5, 1), "", "unsupported"),
    ("23.08", "g715", "f32", (3136, 64, 64, 36), "", "4 4 16 1"),
    ("23.11", "g715", "f32", (3136, 64, 64, 36), "", "1 4 1 0"),
    ("23.11", "g615", "f32", (3136, 64, 64, 36), "", "4 4 16 1"),
    ("24.01", "g615", "f32", (3136, 64, 64, 36), "", "1 4 1 0"),
    (TODAY, "g720", "f32", (24, 464, 412, 24), "", "2 8 4 1"),
    (TODAY, "g720", "f32", (24, 465, 412, 24), "", "6 2 8 0"),
    (TODAY, "g720", "f32", (24, 465, 412, 24), "rhs", "6 2 8 1"),
    (TODAY, "g720", "f32", (24, 464, 413, 24), "rhs", "6 2 4 0"),
    (TODAY, "g77", "f16", (24, 464, 412, 24), "lhs rhs", "4 2 8 1"),
    (TODAY, "g77", "qasymm8", (112, 184, 144, 28), "lhs", "4 4 8 0"),
    (TODAY, "g77", "f32", (24, 464, 512, 128), "", "2 8 4 1"),
    (TODAY, "g77", "f32", (24, 464, 512, 129), "", "6 2 8 0"),
    (TODAY, "g77", "f32", (24, 262144, 412, 1), "", "2 8 4 1"),
    (TODAY, "g77", "f32", (24, 262148, 412, 1), "", "6 2 8 0"),
    # ACL's 32-bit count of the right side's elements turns negative, then wraps to a small one.
    (TODAY, "g77", "f32", (24, 65536, 32767, 1), "", "2 8 4 1"),
    (TODAY, "g77", "f32", (24, 65536, 32768, 1), "", "6 2 8 0"),
    (TODAY, "g77", "f32", (24, 65536, 65536, 1), "", "6 2 8 0"),
    (TODAY, "g77", "f32", (24, 65536, 65537, 1), "", "2 8 4 1"),
]


def case_id(case):
    return "-".join(map(str, case[:-1]))


@pytest.mark.parametrize("case", VARIANTS, ids=case_id)
def test_variant(case):
    release, gpu, dtype, k, activation, expected = case
    problem = {"m": 64, "n": 64, "k": k, "dtype": dtype, "activation": activation}
    assert answers(stock(gpu, release), "matmul", [problem]) == [{"variant": expected}]


@pytest.mark.parametrize("case", BLOCKS, ids=case_id)
def test_blocks(case):
    release, gpu, dtype, shape, transposed, expected = case
    problem = dict(zip("mnkb", shape, strict=True), dtype=dtype)
    problem |= {f"adj_{side}": 1 for side in transposed.split()}
    (found,) = answers(stock(gpu, release), "matmul-config", [problem])
    assert " ".join(found.values()).strip() == expected


def test_the_fifth_generation_says_why_it_has_no_mmul():
    decision = Selector("g720").select_matmul_variant(Matmul(64, 64, 64))
    assert "fifth generation" in decision.reason


def test_without_this_plugin_a_g715_gets_the_plain_kernel(monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "valhall")
    decision = Selector("g715").select_matmul_variant(Matmul(64, 64, 64))
    assert (decision.answer, decision.fallback) == ("native_fp", True)
