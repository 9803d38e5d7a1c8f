"""Valhall's GEMM block sizes. Expected values are read from ACL's source at each release."""

import pytest

from kernelpick import Selector, TiledGemm
from kernelpick.rules.table import DefectSort
from kernelpick.rules.walk import path_defect
from recorded import answers
from stock_selectors import stock

BOTH, RHS, MMUL = "reshaped", "reshaped_only_rhs", "reshaped_only_rhs_mmul"
TODAY = "52.3.0"

# An answer is m0, n0, k0, v0 and h0, then the flags: left and right interleaved, left and right
# transposed, image. Each pair of rows lies on the two sides of a threshold.
CASES = {
    (TODAY, "g77", "f32", "native"): [
        ((1, 2047, 64), "1 2 4 1 1 00000"),
        ((1, 2048, 64), "1 4 4 1 1 00000"),
        ((1, 8191, 64), "1 4 4 1 1 00000"),
        ((1, 8192, 64), "1 8 4 1 1 00000"),
        ((1, 64, 64), "1 2 4 1 1 00000"),
        ((2, 64, 64), "5 4 2 1 1 00000"),
    ],
    (TODAY, "g720", "qasymm8", "native"): [
        ((1, 16383, 64), "1 4 16 1 1 00000"),
        ((1, 16384, 64), "1 8 16 1 1 00000"),
        ((63, 64, 64), "2 2 16 1 1 00000"),
        ((64, 64, 64), "5 2 16 1 1 00000"),
    ],
    (TODAY, "g710", "f32", BOTH): [
        ((40, 4, 64), "4 2 8 10 2 10010"),
        ((40, 5, 64), "5 4 4 2 1 01010"),
    ],
    (TODAY, "g77", "f16", BOTH): [
        ((100, 176, 1000), "2 4 4 1 4 00100"),
        ((100, 177, 1000), "4 4 4 2 2 00100"),
        ((100, 400, 65536), "4 4 4 2 1 01101"),
        ((100, 400, 65537), "4 4 4 4 4 00100"),
    ],
    (TODAY, "g78", "f32", BOTH): [
        ((128, 79, 64), "2 2 4 2 2 00100"),
        ((128, 80, 64), "2 4 8 4 4 00101"),
        ((3311, 100, 10), "4 4 4 2 2 00101"),
        ((3312, 100, 10), "4 4 4 4 4 00011"),
    ],
    (TODAY, "g78", "f16", BOTH): [
        ((16, 1002, 64), "8 4 4 1 1 00101"),
        ((16, 1003, 64), "8 4 4 2 2 00101"),
    ],
    (TODAY, "g77", "f32", RHS): [
        ((1, 64, 49), "1 4 16 1 16 01010"),
        ((1, 64, 50), "1 2 16 1 4 01000"),
        ((1, 353, 156), "1 2 16 1 8 01000"),
        ((1, 354, 156), "1 4 8 1 16 01001"),
        ((1, 1000, 4096), "1 4 8 1 16 01001"),
        ((1, 1000, 4097), "1 4 4 1 250 01010"),
        # This workload is 747.2, which in float32 lies just above the threshold, a double.
        ((16, 933, 64), "2 2 4 1 8 01010"),
        ((16, 934, 64), "2 4 8 1 2 00011"),
    ],
    (TODAY, "g78", "f32", RHS): [
        ((1, 150, 2000), "1 2 8 1 2 01100"),
        ((1, 151, 2000), "1 2 2 1 32 00010"),
        ((110, 128, 64), "2 2 4 1 32 01010"),
        ((111, 128, 64), "2 4 8 1 4 00011"),
    ],
    (TODAY, "g57", "f16", RHS): [
        ((640, 64, 300), "4 4 8 1 16 11100"),
        ((641, 64, 300), "8 4 4 1 16 11100"),
        ((49, 1024, 767), "4 4 8 1 128 11100"),
        ((49, 1024, 769), "4 4 8 1 64 11101"),
    ],
    (TODAY, "g610", "f16", RHS): [
        ((268, 824, 16384), "4 4 8 1 4 11101"),
        ((268, 824, 16385), "4 8 4 1 8 11100"),
    ],
    (TODAY, "g715", "f32", MMUL): [
        ((64, 64, 64), "2 2 4 1 8 01010"),
        ((65, 64, 64), "4 4 1 1 4 01001"),
    ],
    (TODAY, "g310", "qasymm8_signed", RHS): [
        ((27, 2048, 64), "2 4 16 1 256 01010"),
        ((28, 2048, 64), "4 4 16 1 256 01010"),
    ],
    ("20.05", "g77", "f32", RHS): [
        ((1, 511, 64), "1 2 2 1 1 01010"),
        ((1, 512, 64), "1 2 2 1 256 01010"),
        ((300, 64, 64), "2 4 4 1 16 01010"),
        ((301, 64, 64), "4 4 4 1 16 01010"),
    ],
    ("20.08", "g77", "f32", RHS): [
        ((127, 64, 64), "2 4 4 1 8 01010"),
        ((128, 64, 64), "2 4 4 1 8 01001"),
        ((1027, 64, 64), "2 4 4 1 8 01001"),
        ((1028, 64, 64), "4 4 4 1 8 01001"),
    ],
}

# GPU, dtype, kernel and shape, then the answer in each of two neighbouring releases.
CHANGES = [
    ("g77", "f32", BOTH, (40, 32, 64), {"20.08": "5 4 4 2 1 01010", "20.11": "5 4 4 2 8 01010"}),
    ("g77", "qsymm8", RHS, (1, 64, 8), {"20.08": "1 4 16 1 1 01010", "20.11": "1 4 16 1 16 01010"}),
    ("g77", "f16", RHS, (128, 64, 8), {"20.11": "4 4 4 1 16 01000", "21.02": "4 8 4 1 8 01000"}),
    ("g78", "f16", RHS, (128, 64, 8), {"21.02": "4 8 4 1 8 01000", "21.05": "2 2 8 1 32 00100"}),
    ("g78", "qsymm8", "native", (2, 8, 8), {"21.02": "2 2 16 1 1 00000", "21.05": "unsupported"}),
    ("g615", "f16", RHS, (1, 420, 8), {"22.08": "1 2 4 1 32 00100", "22.11": "1 2 16 1 8 00011"}),
    ("g78", "f16", RHS, (1, 420, 8), {"23.02": "1 2 16 1 8 00011", "23.05": "1 2 4 1 210 10100"}),
    ("g715", "f16", RHS, (65, 64, 8), {"24.11": "4 4 1 1 4 01001", "24.12": "5 4 8 1 4 01101"}),
    ("g720", "f32", RHS, (65, 64, 8), {"24.12": "2 2 4 1 8 01010", "25.01": "4 4 1 1 4 01001"}),
]


def configs(release, gpu, dtype, kernel, shapes):
    problems = [dict(zip("mnk", s, strict=True), dtype=dtype, kernel=kernel) for s in shapes]
    rows = answers(stock(gpu, release), "gemm-config", problems)
    cells = [list(row.values()) for row in rows]
    return [" ".join([*row[:5], "".join(row[5:])]).strip() for row in cells]


@pytest.mark.parametrize("table", CASES, ids="-".join)
def test_each_side_of_a_threshold(table):
    shapes, expected = zip(*CASES[table], strict=True)
    assert configs(*table, shapes) == list(expected)


@pytest.mark.parametrize("case", CHANGES, ids=lambda case: "-".join([*case[:3], *case[4]]))
def test_each_side_of_a_release(case):
    *table, shape, expected = case
    assert {release: configs(release, *table, [shape])[0] for release in expected} == expected


@pytest.mark.parametrize("release", ["20.05", "21.02", "22.11", TODAY])
@pytest.mark.parametrize("kernel", ["native", BOTH, RHS, MMUL])
def test_no_question_passes_to_the_default_plugin(release, kernel):
    types = ["f32", "f16", "qasymm8", "qsymm8", "bf16"]
    problems = [(m, dtype) for m in (1, 30, 5000) for dtype in types]
    rows, dtypes = map(list, zip(*problems, strict=True))
    selector = Selector("g77", release)
    columns = selector.batch("gemm-config", kernel=kernel, m=rows, n=64, k=64, dtype=dtypes)
    assert set(columns["plugin"]) == {"valhall"}


@pytest.mark.parametrize(
    ("gpu", "dtype", "shape", "marked"),
    [
        ("g715", "f16", (32, 4096, 4096), True),
        ("g78", "f32", (39, 851, 4097), True),
        ("g715", "f32", (65, 64, 16388), True),
        ("g78", "f16", (100, 100, 50), False),
        ("g77", "f32", (39, 851, 4097), False),
    ],
)
def test_an_image_is_a_defect_where_it_can_be_too_large(gpu, dtype, shape, marked):
    problem = TiledGemm(kernel=RHS, dtype=dtype, **dict(zip("mnk", shape, strict=True)))
    trace = Selector(gpu).trace("gemm-config", problem)
    assert trace.decision.answer.export_to_cl_image
    assert bool(path_defect(trace.path, DefectSort.REJECTED)) == marked
