"""What the GEMM kernels accept, and Winograd's GEMM. Expected values are from ACL's source."""

import pytest

from conv_cases import conv
from kernelpick import Conv, Gemm, GemmConfig, Selector, TiledGemm
from kernelpick.default import winograd
from kernelpick.default.gemm_needs import CONFIG_NEEDS, KERNEL_NEEDS
from kernelpick.questions.vocabulary import GemmKernel
from kernelpick.rules.evaluate.traced import Scope

NOW = "52.3.0"
RESHAPED, ONLY_RHS, MMUL = "reshaped", "reshaped_only_rhs", "reshaped_only_rhs_mmul"
LHS_T, RHS_T = {"lhs_transpose": True}, {"rhs_transpose": True}
IMAGE, INTERLEAVED = {"export_to_cl_image": True}, {"rhs_interleave": True}

# The target, release, kernel type, data type and k; then words of the need missed, if any.
KERNELS = {
    "reshaped": ("t800", NOW, RESHAPED, "f16", 8, None),
    "reshaped-quantized": ("g76", NOW, RESHAPED, "qasymm8", 8, "f32 or f16 only"),
    "native-bf16": ("g76", NOW, "native", "bf16", 8, "8-bit quantized"),
    "native-21.11": ("g76", "21.11", "native", "f32", 8, None),
    "native-21.08": ("g76", "21.08", "native", "f32", 8, "native_v1"),
    "native-21.08-quantized": ("g76", "21.08", "native", "qasymm8", 8, None),
    "v1-21.08": ("g76", "21.08", "reshaped_v1", "f32", 8, None),
    "v1-21.11": ("g76", "21.11", "reshaped_v1", "f32", 8, "removed"),
    "mmul": ("g715", NOW, MMUL, "f32", 8, None),
    "mmul-g710": ("g710", NOW, MMUL, "f32", 8, "matrix multiply"),
    "mmul-k": ("g715", NOW, MMUL, "f32", 6, "multiple of 4"),
}

# The target, kernel type, data type and configuration; then words of the need missed, if any.
CONFIGS = {
    "native": ("g76", "native", "f32", GemmConfig(8, 1, 1), None),
    "native-m0": ("g76", "native", "f32", GemmConfig(9, 4, 4), "m0"),
    "native-k0": ("g76", "native", "qasymm8", GemmConfig(4, 4, 5), "k0"),
    "native-image": ("g76", "native", "f32", GemmConfig(4, 4, 4, **IMAGE), "cannot read an image"),
    "reshaped": ("g76", RESHAPED, "f32", GemmConfig(5, 4, 4, **RHS_T), None),
    "reshaped-m0": ("g76", RESHAPED, "f32", GemmConfig(1, 4, 4, **RHS_T), "m0"),
    "reshaped-neither": ("g76", RESHAPED, "f32", GemmConfig(4, 4, 4), "exactly one"),
    "reshaped-both": ("g76", RESHAPED, "f32", GemmConfig(4, 4, 4, **LHS_T, **RHS_T), "exactly one"),
    "reshaped-lhs-5": ("g76", RESHAPED, "f32", GemmConfig(5, 4, 4, **LHS_T), "transposed left"),
    "reshaped-k0-1": ("g76", RESHAPED, "f32", GemmConfig(4, 4, 1, **RHS_T), "k0 above 1"),
    "reshaped-lhs-8-bit": ("g76", RESHAPED, "qasymm8", GemmConfig(4, 4, 4, **LHS_T), "quantized"),
    "only-rhs": ("g76", ONLY_RHS, "f32", GemmConfig(1, 2, 16), None),
    "only-rhs-n0-1": ("g76", ONLY_RHS, "f32", GemmConfig(1, 1, 4), "n0"),
    "only-rhs-n0-32": ("g76", ONLY_RHS, "f32", GemmConfig(1, 32, 4), "n0"),
    "only-rhs-8-bit": ("g76", ONLY_RHS, "qasymm8", GemmConfig(1, 1, 4, **RHS_T), None),
    "only-rhs-8-bit-plain": ("g76", ONLY_RHS, "qasymm8", GemmConfig(1, 4, 4), "transposed"),
    "image": ("g76", ONLY_RHS, "f16", GemmConfig(1, 2, 4, **RHS_T, **IMAGE), None),
    "image-midgard": ("t800", ONLY_RHS, "f32", GemmConfig(1, 4, 4, **IMAGE), "make images"),
    "image-n0": ("g76", ONLY_RHS, "f32", GemmConfig(1, 2, 4, **IMAGE), "whole pixels"),
    "image-widest": ("g76", ONLY_RHS, "f32", GemmConfig(1, 4, 4, h0=64, **IMAGE), None),
    "image-too-wide": ("g76", ONLY_RHS, "f32", GemmConfig(1, 4, 4, h0=65, **IMAGE), "no wider"),
    "mmul": ("g715", MMUL, "f32", GemmConfig(4, 4, 1, **INTERLEAVED), None),
    "mmul-g710": ("g710", MMUL, "f32", GemmConfig(4, 4, 1, **INTERLEAVED), "matrix multiply"),
    "mmul-plain": ("g715", MMUL, "f32", GemmConfig(4, 4, 1), "interleaved"),
    "mmul-sets-h0": ("g715", MMUL, "f32", GemmConfig(4, 4, 1, h0=65, **INTERLEAVED, **IMAGE), None),
    "mmul-8-bit": ("g715", MMUL, "qasymm8", GemmConfig(3, 4, 4), "m0 of 1, 2 or 4"),
    "goes-to-mmul": ("g715", ONLY_RHS, "f32", GemmConfig(4, 4, 4, **INTERLEAVED), "k0 = 1"),
    "does-not-go-to-mmul": ("g710", ONLY_RHS, "f32", GemmConfig(4, 4, 1, **INTERLEAVED), "k0"),
}

# The problem; then the tile, and the GEMM's m and b.
TILES = {
    "3x3": (conv("f32"), ("4x4", 4, 36)),
    "part-tile": (conv("f32", size=11), ("4x4", 9, 36)),
    "batch-is-ignored": (conv("f32", batch=4), ("4x4", 4, 36)),
    "small-nhwc": (conv("f32", size=4), ("4x4", 1, 36)),
    "small-nchw": (conv("f32", size=4, layout="nchw"), ("2x2", 1, 16)),
    "nchw-5-wide": (conv("f32", size=(4, 5), layout="nchw"), ("4x4", 1, 36)),
    "one-row": (conv("f32", kernel=(1, 5)), ("4x1", 20, 8)),
    "one-column": (conv("f32", kernel=(7, 1)), ("1x2", 20, 8)),
    "7x7": (conv("f32", kernel=7), ("2x2", 4, 64)),
}


def scope_of(target, release, kind, problem, answer=None):
    chain = Selector(target, release).chain(kind)
    return Scope(chain, chain.sources[0], problem, answer)


def assert_misses(scope, needs, cause):
    missed = [part.about for part in needs.args if not scope.value(part)]
    assert cause in missed[0] if cause else not missed


def tiled(target, kernel, dtype, config, release=NOW):
    problem = TiledGemm(kernel=kernel, m=1024, n=1024, k=1024, dtype=dtype)
    return scope_of(target, release, "gemm-config", problem, config)


@pytest.mark.parametrize(
    ("target", "release", "kernel", "dtype", "k", "cause"), KERNELS.values(), ids=KERNELS
)
def test_kernel_types(target, release, kernel, dtype, k, cause):
    scope = scope_of(target, release, "gemm", Gemm(m=64, n=64, k=k, dtype=dtype))
    assert_misses(scope, KERNEL_NEEDS[kernel], cause)


def test_every_kernel_type_has_needs():
    assert set(KERNEL_NEEDS) == set(GemmKernel)


@pytest.mark.parametrize(
    ("target", "kernel", "dtype", "config", "cause"), CONFIGS.values(), ids=CONFIGS
)
def test_configurations(target, kernel, dtype, config, cause):
    assert_misses(tiled(target, kernel, dtype, config), CONFIG_NEEDS[GemmConfig], cause)


@pytest.mark.parametrize(
    ("release", "dtype", "n0", "cause"),
    [
        ("20.05", "f32", 4, "no image"),
        ("20.08", "f32", 4, None),
        ("20.08", "f16", 4, "f32 only"),
        ("20.11", "f16", 4, None),
        ("22.08", "f32", 2, "neither n0 nor k0"),
        ("22.11", "f32", 2, None),
    ],
)
def test_images_in_earlier_releases(release, dtype, n0, cause):
    scope = tiled("g76", ONLY_RHS, dtype, GemmConfig(4, n0, 4, **RHS_T, **IMAGE), release)
    assert_misses(scope, CONFIG_NEEDS[GemmConfig], cause)


@pytest.mark.parametrize(("cells", "expected"), TILES.values(), ids=TILES)
def test_winograd_tiles(cells, expected):
    scope = scope_of("g76", NOW, "conv", Conv(**cells))
    assert (
        tuple(map(scope.value, (winograd.tile_name, winograd.GEMM.m, winograd.GEMM.b))) == expected
    )
