"""Building GEMM block configurations in rules, the way every Mali architecture does.

Facts from ACL v52.6.0, in src/gpu/cl/kernels: gemm/ClGemmHelpers.cpp and
ClGemmMatrixMultiplyReshapedOnlyRhsMMULKernel.cpp.
"""

from functools import lru_cache, partial
from typing import Any

import attrs

from kernelpick.quantities import b, has_fp16acc, has_images, is_float, k, m, n
from kernelpick.questions.answers import GemmConfig
from kernelpick.rules import (
    Expr,
    Operand,
    Outcome,
    Rules,
    Use,
    all_of,
    ceil_div,
    maximum,
    minimum,
    named,
    need,
    otherwise,
    rejected,
    rule,
    use,
    where,
)
from kernelpick.rules.expr import lift
from kernelpick.rules.table import Recipe

# A usual driver's largest image is 65536 x 65536 pixels, and a pixel holds four elements.
IMAGE_SIDE = 65536
WHOLE_ROW = 0
_SHRINKS = "v0 and h0 shrink to the blocks that the matrices have, and h0=0 takes them all"
_FALLS = "a v0 or h0 that is more than the matrices have falls to 1, and h0=0 takes every block"
_RESHAPED = "the reshaped weights"
# Whether the left side is meant, and whether the right.
_SIDES = {"": (False, False), "lhs": (True, False), "rhs": (False, True), "both": (True, True)}
_SIDES_NAMED = {flags: name for name, flags in _SIDES.items()}
# Whether a side's blocks are interleaved, and whether they are transposed.
_LAYOUTS = {
    "plain": (False, False),
    "interleaved": (True, False),
    "transposed": (False, True),
    "packed": (True, True),
}

# The MMUL instruction works on this many blocks each way.
MMUL_BLOCKS_ACROSS = 4
_NOT_SEEN = "52.7.0 changed this kernel in a way that we have not seen"
MMUL_TOO_WIDE = rejected(
    "f16-mmul-too-wide",
    "ACL picks the f16 MMUL kernel and then refuses any n above 4 * n0, by a test that looks "
    f"inverted; {_NOT_SEEN}",
)
MMUL_UNCHECKED = rejected(
    "f16-mmul-unchecked",
    f"ACL picks the f16 MMUL kernel without asking whether the GPU has it; {_NOT_SEEN}",
)


@lru_cache(1024, typed=True)
def _at_most(wanted: Operand, size: Expr, block: Operand, shrink: bool) -> Operand:
    if isinstance(wanted, int) and wanted == 1:
        return 1
    if isinstance(wanted, int) and wanted == WHOLE_ROW:
        return maximum(size // block, 1)
    if not shrink:
        return where(size // block >= wanted, wanted, 1)
    return maximum(minimum(size // block, wanted), 1)


def _shrinking(shrink: bool, **fields: Any) -> Use:
    v0 = _at_most(fields["v0"], m, fields["m0"], shrink)
    h0 = _at_most(fields["h0"], n, fields["n0"], shrink)
    recipe = Recipe(partial(_shrinking, shrink), fields, _SHRINKS if shrink else _FALLS)
    return attrs.evolve(use(GemmConfig, **{**fields, "v0": v0, "h0": h0}), recipe=recipe)


def blocks(
    m0: Operand,
    n0: Operand,
    k0: Operand,
    *,
    v0: Operand = 1,
    h0: Operand = 1,
    interleave: str = "",
    transpose: str = "",
    image: bool = False,
    shrink: bool = True,
) -> Use:
    """A ``GemmConfig`` whose v0 and h0 shrink to the blocks that the matrices have.

    ``interleave`` and ``transpose`` name a side: ``lhs``, ``rhs`` or ``both``. ``h0=WHOLE_ROW``
    takes every block. ``image`` reads the right side as an image, whether or not that can work.
    Without ``shrink``, a v0 or h0 that is too large falls to 1, as it did up to ACL 20.08.
    """
    return _shrinking(
        shrink,
        m0=m0,
        n0=n0,
        k0=k0,
        v0=v0,
        h0=h0,
        lhs_interleave=_SIDES[interleave][0],
        rhs_interleave=_SIDES[interleave][1],
        lhs_transpose=_SIDES[transpose][0],
        rhs_transpose=_SIDES[transpose][1],
        export_to_cl_image=image,
    )


def _rhs_blocks(
    interleave: bool,
    transpose: bool,
    m0: Operand,
    n0: Operand,
    k0: Operand,
    *,
    h0: Operand,
    lhs: str = "plain",
    image: bool = False,
    shrink: bool = True,
) -> Use:
    lhs_interleave, lhs_transpose = _LAYOUTS[lhs]
    return blocks(
        m0,
        n0,
        k0,
        h0=h0,
        interleave=_SIDES_NAMED[lhs_interleave, interleave],
        transpose=_SIDES_NAMED[lhs_transpose, transpose],
        image=image,
        shrink=shrink,
    )


# ``blocks`` for the kernels that reshape only the right side, named for how that side is stored.
# They never reshape the left side, but some of ACL's tables give it a layout too: that is ``lhs``.
plain = partial(_rhs_blocks, *_LAYOUTS["plain"])
interleaved = partial(_rhs_blocks, *_LAYOUTS["interleaved"])
transposed = partial(_rhs_blocks, *_LAYOUTS["transposed"])
packed = partial(_rhs_blocks, *_LAYOUTS["packed"])


def too_wide_for_mmul(n0: Expr, *, n: Expr = n) -> Expr:
    """Whether the f16 MMUL kernel refuses n columns, as it does from ACL 52.5.0."""
    return (n > MMUL_BLOCKS_ACROSS * n0) & has_fp16acc


def config_fields(config: Use) -> dict[str, Any]:
    """The fields of a ``blocks(...)`` answer, each a number or an expression."""
    return dict(config.fields)


def _image_size_needs(what: str, width: Expr, height: Expr) -> Expr:
    return all_of(
        need(width <= 4 * IMAGE_SIDE, f"{what} must be no wider than an image", name="image-width"),
        need(height <= IMAGE_SIDE, f"{what} must be no taller than an image", name="image-height"),
    )


def fits_an_image(what: str, width: Expr, height: Expr, *, pixels: Expr | None = None) -> Expr:
    """Whether the GPU can read ``height`` rows of ``width`` elements as an image.

    ``pixels`` is the need that its pixels be whole. By default, that is asked of each row.
    """
    if pixels is None:
        why = f"a row of {what} must fill whole pixels of 4 elements"
        pixels = need(width % 4 == 0, why, name="row-fills-pixels")
    return all_of(
        need(has_images, "the GPU must make images from buffers", name="has-images"),
        need(is_float, "an image holds f32 or f16", name="image-type"),
        pixels,
        _image_size_needs(what, width, height),
    )


def _reshaped_size(
    n0: Operand, k0: Operand, h0: Operand, n: Expr, k: Expr, b: Operand
) -> tuple[Expr, Expr]:
    width = named("image_width", ceil_div(k, k0) * k0 * n0 * h0, "elements in a reshaped row")
    return width, named("image_height", ceil_div(ceil_div(n, n0), h0) * b, "reshaped rows")


def image_size_fits(n0: Operand, k0: Operand, h0: Operand, *, n: Expr, k: Expr, b: Operand) -> Expr:
    """Whether b reshaped k x n matrices are small enough for one image."""
    return _image_size_needs(_RESHAPED, *_reshaped_size(n0, k0, h0, n, k, b))


def reshaped_fits_an_image(
    n0: Operand, k0: Operand, h0: Operand, *, transposed: Expr | bool, n: Expr, k: Expr, b: Operand
) -> Expr:
    """Whether b reshaped k x n matrices can be read as an image."""
    if isinstance(transposed, Expr):
        along_pixel = where(transposed, k0, n0)
    else:
        along_pixel = lift(k0 if transposed else n0)
    whole = need(
        ~along_pixel.isin(2, 3), "a block must fill whole pixels", name="block-fills-pixels"
    )
    return fits_an_image(_RESHAPED, *_reshaped_size(n0, k0, h0, n, k, b), pixels=whole)


def image_fits(config: Use) -> Expr:
    """Whether the right side, reshaped by ``config``, can be read as an image on the target."""
    fields = config_fields(config)
    sizes = fields["n0"], fields["k0"], fields["h0"]
    return reshaped_fits_an_image(*sizes, transposed=fields["rhs_transpose"], n=n, k=k, b=b)


def if_it_fits(config: Use) -> Outcome:
    """``config``, unless it wants an image that cannot be made: then the next rule is tried."""
    if not config_fields(config)["export_to_cl_image"]:
        return config
    return Rules(attrs.evolve(rule("image", image_fits(config), config), when_for=image_fits))


def image_or_buffer(image: Use, buffer: Outcome) -> Rules:
    """The image configuration where the image can be made, else the buffer one."""
    return Rules(otherwise(if_it_fits(image)), otherwise(buffer, name="buffer"))
