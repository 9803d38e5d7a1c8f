"""GEMMs, convolutions and layers through the releases. Expected values come from ACL's source."""

import functools
import itertools

import pytest

from conv_cases import spelt_out
from kernelpick import UNKNOWN, CpuGemm, Layer, NotKnownError, Selector
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.releases import TIMELINE
from kernelpick.sweep import Problems, generate
from kernelpick_cpu_neon_sve.recordings import RECORDED
from recorded import answers_by, rows

V1, SME = "neoverse-v1", "neoverse-v2+sme"
PLAIN = "CpuGemmMatrixMultiplyKernel"
FC = {"op": "fc", "m": 64, "n": 64, "k": 64}


def conv(size, kernel, channels, pad=0, **more):
    return spelt_out(op="conv", size=size, kernel=kernel, channels=channels, pad=pad, **more)


def fc(n, k, **more):
    return {"op": "fc", "m": 1, "n": n, "k": k, **more}


# The target and the layer; then, for some releases, its method and the start of its kernel's name.
LAYERS = {
    "sme": (SME, FC, {"24.09": "fc sve_", "25.02": "fc sme2_", "53.2.0": "fc sme_"}),
    "f16": (
        V1,
        FC | {"dtype": "f16"},
        {"23.08": "unknown", "24.04": f"fc {PLAIN}", "24.09": "fc "},
    ),
    "f16-matmul": (V1, FC | {"op": "matmul", "dtype": "f16"}, {"24.04": "unsupported"}),
    "fft": (V1, conv(9, 9, (32, 16), 4), {"23.05.1": "unsupported", "23.08": "gemm_conv2d"}),
    "fft-needs-fewer-outputs": (V1, conv(9, 9, (32, 32), 4), {"23.05.1": "gemm_conv2d"}),
    "large": (V1, conv(512, 9, (16, 3)), {"23.08": "direct CpuDirect", "24.04": "gemm_conv2d"}),
    "padded-1x1": (V1, conv(8, 1, (8, 8), 1), {"52.6.0": "unsupported", "53.2.0": "gemm "}),
    "bytes-at-limit": (V1, fc(2**19 - 1, 1024), {"52.6.0": "fc "}),
    "bytes": (V1, fc(2**19, 1024), {"52.3.0": "fc ", "52.6.0": "unsupported", "53.2.0": "fc "}),
    "elements-at-limit": (V1, fc(2**31 - 17, 1, dtype="qasymm8"), {"53.2.0": "fc "}),
    "elements": (V1, fc(2**31 - 16, 1, dtype="qasymm8"), {"53.2.0": "unsupported"}),
    "slice-at-limit": (V1, conv(2896, 1, (64, 64), batch=2), {"53.2.0": "gemm "}),
    "slice": (V1, conv(2897, 1, (64, 64), batch=2), {"53.2.0": "unsupported"}),
    "unrolled": (V1, conv(4000, 3, (4, 4)), {"52.6.0": "unsupported", "53.2.0": "gemm "}),
    "winograd-falls-back": (
        V1,
        conv(2000, 3, (64, 64)),
        {"52.3.0": "winograd sve_", "52.6.0": f"winograd {PLAIN}", "53.2.0": "winograd sve_"},
    ),
}


@pytest.mark.parametrize(("target", "cells", "expected"), LAYERS.values(), ids=LAYERS)
def test_a_layer_through_the_releases(target, cells, expected):
    for (release, start), how in itertools.product(expected.items(), ("arrays", "traced")):
        (found,) = answers_by(how, Selector(target, release), "layer", [cells])
        assert f"{found['method']} {found['cl_kernel']}".startswith(start), release


@pytest.mark.parametrize(
    ("release", "more", "kernel"),
    [
        ("23.05.1", {"fixed_format": True}, "unknown"),
        ("23.08", {"dtype": "bf16", "out_dtype": "bf16", "fixed_format": True}, "unsupported"),
        ("24.04", {"dtype": "f16"}, "unsupported"),
        ("25.02", {"dtype": "f16", "accumulate_f32": True}, "unknown"),
        ("52.3.0", {"dtype": "f16", "accumulate_f32": True}, "a64_hybrid_fp16fp32fp16_mla_6x16"),
    ],
)
def test_what_earlier_builds_lack(release, more, kernel):
    assert Selector(V1, release).select_cpu_gemm_kernel(CpuGemm(8, 8, 8, **more)).answer == kernel


def test_releases_before_the_recordings_are_an_error():
    with pytest.raises(NotKnownError, match=r"known for 23\.05\.1 to 53\.2\.0"):
        Selector(V1, "23.05").select_layer_kernel(Layer(**FC))


GAPS = [
    (before, TIMELINE[TIMELINE.index(before) + 1], TIMELINE[TIMELINE.index(after) - 1], after)
    for before, after in itertools.pairwise(RECORDED)
    if TIMELINE[TIMELINE.index(before) + 1] != after
]


def some_problems(kind):
    """Random ones, and recorded ones, which hold the rare sizes at which releases differ."""
    recorded = [row for row in rows(f"cpu-releases/{kind.name}") if row["release"] == "53.2.0"]
    cells = ({name: row[name] for name in kind.inputs if name in row} for row in recorded[::8])
    return Problems.joined(
        [generate(kind, count=1500, seed=1), Problems.of(kind, map(kind.read_problem, cells))]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cpu-gemm", "conv", "layer"])
def test_a_release_between_two_recordings_answers_exactly_where_they_agree(name):
    kind = KINDS[name]
    problems, agreements = some_problems(kind), set()

    @functools.cache
    def decided(target, release):
        columns = problems.decide(Selector(target, release))
        found = list(zip(*(columns[each] for each in kind.outputs), strict=True))
        return found, [columns.decision(row).verified for row in range(0, len(found), 10)]

    for target, (before, *between, after) in itertools.product((V1, SME), GAPS):
        pairs = list(zip(decided(target, before)[0], decided(target, after)[0], strict=True))
        agreements |= {old == new for old, new in pairs}
        for release in between:
            found, verified = decided(target, release)
            assert not any(verified)
            for (old, new), ours in zip(pairs, found, strict=True):
                assert ours == old if old == new else ours[0] == UNKNOWN
    assert agreements == {True, False}
