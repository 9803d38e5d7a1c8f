"""Matrix products: an m x k matrix times a k x n matrix, b times over."""

from typing import Annotated

import attrs

from kernelpick.questions.fields import (
    NO_ZERO_POINT,
    Choice,
    Dtype,
    FastMath,
    Flag,
    Setting,
    Size,
    Usual,
    Whole,
    ZeroPoint,
)
from kernelpick.questions.problems.conv import CHANNELS, SIDES
from kernelpick.questions.problems.problem import Limit, Problem
from kernelpick.questions.vocabulary import DataType, GemmKernel

M_HELP = "Rows of the result."
N_HELP = "Columns of the result."
K_HELP = "Length of each dot product."

# Most products come of convolutions: a row for each pixel, and channels times kernel points deep.
_PIXELS = (*SIDES.common, *(side * side for side in SIDES.common))
_DEPTHS = (*CHANNELS.common, 27, 147, 576, 1152, 2304, 3072, 4096, 4608)
USUAL_M = Usual(_PIXELS, high=16384, largest=2**21, typical=256)
USUAL_N = Usual(_DEPTHS, high=4096, largest=2**18, typical=256)
USUAL_K = Usual(_DEPTHS, high=8192, largest=2**18, typical=512)
_USUAL_B = Usual((1, 1, 1, 1, 1, 2, 4, 12, 16, 36), high=256, largest=512)
_POINTS = Usual((1, 1, 1, 1, 1, 1, 9, 25), largest=49)
_KERNELS = Usual(
    (GemmKernel.NATIVE, GemmKernel.RESHAPED, GemmKernel.RESHAPED_ONLY_RHS),
    typical=GemmKernel.RESHAPED_ONLY_RHS,
)

_M = Annotated[Size, M_HELP, USUAL_M]
_N = Annotated[Size, N_HELP, USUAL_N]
_K = Annotated[Size, K_HELP, USUAL_K]
Products = Annotated[Size, "Number of products in the batch.", _USUAL_B]
AdjLhs = Annotated[
    Flag,
    "The left-hand matrix is stored transposed.",
    Setting(
        {False: "store the left side untransposed", True: "store the left side transposed"},
        offered={False: "an untransposed left side"},
    ),
]
AdjRhs = Annotated[
    Flag,
    "The right-hand matrix is stored transposed.",
    Setting(
        {False: "store the right side untransposed", True: "store the right side transposed"},
        offered={False: "an untransposed right side"},
    ),
]
Activation = Annotated[
    Flag,
    "An activation is fused.",
    Setting(
        {False: "run the activation as a separate op"},
        offered={False: "running the activation as a separate op"},
    ),
]
PerChannel = Annotated[
    Flag,
    "Quantized weights have a scale for each channel.",
    Setting(
        {False: "use one scale for all channels"},
        numerics="the weights are quantized differently",
        offered={False: "one scale for all channels"},
    ),
]
_RhsConstant = Annotated[
    Flag,
    "The right-hand matrix holds weights.",
    Setting({False: "pass the right side at run time", True: "make the right side constant"}),
]
USUAL_ZERO_POINTS = Usual((NO_ZERO_POINT, NO_ZERO_POINT, NO_ZERO_POINT, 0, 0, -128, 3), largest=255)
WeightsZeroPoint = Annotated[
    ZeroPoint,
    "Zero point of quantized weights. If not given, it is 120 for qasymm8, and 0 for "
    "qasymm8_signed or with a scale for each channel.",
    USUAL_ZERO_POINTS,
]
LeftShift = Annotated[Flag, "Input scale x weights scale / output scale is 1 or more."]
Threads = Annotated[
    int, Whole(1, 4096), "CPU threads.", Usual((1, 1, 2, 4, 8, 64), high=64, largest=128)
]

# ACL's layouts for weights: blocks of o output channels by i input channels, perhaps as bf16.
WEIGHT_FORMATS = tuple(
    f"ohwio{outputs}{inputs}"
    for inputs in ("", "i2", "i4", "i4_bf16")
    for outputs in (4, 8, 16, 32, 64, 128)
    if outputs < 128 or not inputs
)
_OutDtype = Annotated[
    DataType | str,
    Choice(DataType, blank=True),
    "The result's type. If not given, it is the input's, but f32 for bf16.",
    Usual(("", "", "", "", "", "", "", "s32", "bf16")),
]
_OnlyFormat = Annotated[
    str,
    Choice(WEIGHT_FORMATS, blank=True),
    "With a fixed format, the one that the weights already have. If not given, any will do.",
    Usual(("",)),
]

PRODUCT_LIMIT = Limit(
    lambda p: 1.0 * p.m * p.n * p.k * p.b < 2.0**56,
    "m * n * k * b must be under 2^56, but m={m}, n={n}, k={k}, b={b}",
    ceiling=True,
)
_NO_WRAP = Limit(
    lambda p: 1.0 * p.m * p.n * p.b < 2.0**32,
    "m * n * b must be under 2^32, where it wraps in ACL's GPU heuristics, but m={m}, n={n}, b={b}",
    ceiling=True,
)
# These old kernel types take no block sizes.
UNBLOCKED = (GemmKernel.NATIVE_V1, GemmKernel.RESHAPED_V1)
BLOCKED = [kernel for kernel in GemmKernel if kernel not in UNBLOCKED]


class _Product(Problem):
    m: int
    n: int
    k: int
    b: int

    @property
    def product(self) -> tuple[int, int, int, int]:
        return self.m, self.n, self.k, self.b


@attrs.frozen(slots=False, eq=False, repr=False)
class Gemm(_Product):
    """A GEMM on a GPU."""

    m: _M
    n: _N
    k: _K
    b: Products = 1
    dtype: Dtype = DataType.F32
    rhs_constant: _RhsConstant = True

    LIMITS = (_NO_WRAP,)


@attrs.frozen(slots=False, kw_only=True, eq=False, repr=False)
class TiledGemm(_Product):
    """A GEMM on a GPU whose kernel type is chosen, and which now needs block sizes."""

    kernel: Annotated[GemmKernel | str, Choice(BLOCKED, also=UNBLOCKED, own=True), _KERNELS]
    m: _M
    n: _N
    k: _K
    b: Products = 1
    dtype: Dtype = DataType.F32

    LIMITS = (_NO_WRAP,)


@attrs.frozen(slots=False, eq=False, repr=False)
class Matmul(_Product):
    """A product of two run-time tensors on a GPU."""

    m: _M
    n: _N
    k: _K
    b: Products = 1
    dtype: Dtype = DataType.F32
    adj_lhs: AdjLhs = False
    adj_rhs: AdjRhs = False
    activation: Activation = False

    LIMITS = (PRODUCT_LIMIT,)


@attrs.frozen(slots=False, eq=False, repr=False)
class CpuGemm(_Product):
    """A GEMM on a CPU. It is a plain one unless the fields from ``multis`` on say otherwise.

    The b products of a batch share their right side, and ``multis`` counts batches that each have
    their own. An indirect convolution has a section, k deep, for each point of its kernel.
    """

    m: _M
    n: _N
    k: _K
    b: Products = 1
    dtype: Dtype = DataType.F32
    threads: Threads = 1
    fast_math: FastMath = False
    multis: Annotated[
        Size, "Number of batches that each have their own right-hand matrix.", Usual(high=64)
    ] = 1
    sections: Annotated[Size, "Kernel points of an indirect convolution, each k deep.", _POINTS] = 1
    per_channel: PerChannel = False
    out_dtype: _OutDtype = ""
    fixed_format: Annotated[Flag, "The caller lays the weights out as the kernel reads them."] = (
        False
    )
    only_format: _OnlyFormat = ""
    accumulate_f32: Annotated[Flag, "Add f16 products up in f32, unless fast math is on."] = False
    weights_zero_point: WeightsZeroPoint = NO_ZERO_POINT
    left_shift: LeftShift = False

    LIMITS = (
        PRODUCT_LIMIT,
        Limit(
            lambda p: 1.0 * p.m * p.n * p.k * p.b * p.multis * p.sections < 2.0**56,
            "m * n * k * b * multis * sections must be under 2^56, but m={m}, n={n}, k={k}, "
            "b={b}, multis={multis}, sections={sections}",
        ),
        Limit(
            lambda p: (p.only_format == "") | p.fixed_format,
            "only_format={only_format} needs fixed_format",
            repair=lambda _: {"fixed_format": True},
        ),
    )

    @property
    def product(self) -> tuple[int, int, int, int]:
        return self.m, self.n, self.k * self.sections, self.b * self.multis
