"""CPU ops that pick a micro-kernel from a table."""

from typing import Annotated

import attrs

from kernelpick.questions.fields import (
    Choice,
    Count,
    DataLayout,
    Dtype,
    Flag,
    Name,
    OptionalSize,
    Setting,
    Usual,
    type_setting,
)
from kernelpick.questions.problems.conv import STRIDES, WINDOWS, Padding
from kernelpick.questions.problems.problem import Limit, Problem
from kernelpick.questions.vocabulary import CpuModel, DataType, Layout

CPU_OPS = """
    add sub activation cast softmax pool2d scale depthwise_native direct_conv2d
    max min squared_diff power prelu div elementwise_add elementwise_sub
    equal not_equal greater greater_equal less less_equal unary
    add_mul_add floor pool3d max_unpool direct_conv3d mean_stddev
    gemm_matrix_mul gemm_matrix_add dynamic_gemm scatter topkv
""".split()  # noqa: SIM905
ACTIVATIONS = """
    abs bounded_relu elu gelu hard_swish identity leaky_relu linear logistic lu_bounded_relu relu
    soft_relu sqrt square swish tanh
""".split()  # noqa: SIM905
INTERPOLATIONS = ("nearest_neighbor", "bilinear", "area")
POOLINGS = ("max", "avg", "l2")

_FixedPoint = Annotated[
    Flag,
    "The quantization scales of an add or sub fit fixed point.",
    Setting((False, True), numerics="the scales, and so the rounding, differ"),
]
_OptionalDtype = Annotated[DataType | str, Choice(DataType, blank=True)]
_OptionalModel = Annotated[
    CpuModel | str, Choice(CpuModel, blank=True), "ACL's CPU model, if not the target's."
]


def _needs(op: str, option: str, absent: object = "") -> Limit:
    return Limit(
        lambda p: (p.op != op) | (getattr(p, option) != absent),
        f"op {op} needs the option {option}",
    )


def _build(kernels: str) -> Setting:
    return Setting(
        {False: f"build ACL with {kernels} kernels", True: f"build ACL without {kernels} kernels"}
    )


@attrs.frozen(slots=False, kw_only=True, eq=False, repr=False)
class CpuOp(Problem):
    """One CPU op, on inputs of type ``dtype``. Each op reads only its own options.

    An empty ``model`` means the target's. The ``without_`` options ask for the best kernel in a
    build that lacks those kernels; with none set, the answer is ACL's preferred kernel. The options
    from ``pooling`` on describe the rest of a node, and only the kind ``cpu-op`` reads them.
    """

    op: Annotated[str, Choice(CPU_OPS)]
    dtype: Annotated[Dtype, type_setting(DataType)] = DataType.F32
    fixedpoint: _FixedPoint = False
    sme2_impl: Flag = False
    same_shape: Flag = False
    function: Annotated[
        str, Choice(ACTIVATIONS, blank=True), "The function of the op activation."
    ] = ""
    model: _OptionalModel = ""
    to: Annotated[_OptionalDtype, "The output type of the op cast."] = ""
    axis: Annotated[Count, Usual((0, 0, 1), largest=4)] = 0
    log: Flag = False
    sme2_vl: Annotated[Count, Usual((0, 256, 512), high=512, largest=2048)] = 0
    layout: DataLayout = Layout.NHWC
    pool_h: Annotated[OptionalSize, WINDOWS] = 0
    pool_w: Annotated[OptionalSize, WINDOWS] = 0
    stride_w: Annotated[OptionalSize, STRIDES] = 0
    interpolation: Annotated[str, Choice(INTERPOLATIONS, blank=True)] = ""
    weights: Annotated[_OptionalDtype, "The weights' type in the op depthwise_native."] = ""
    without_sve: Annotated[Flag, "The build has no sve kernels.", _build("sve")] = False
    without_sve2: Annotated[Flag, "The build has no sve2 kernels.", _build("sve2")] = False
    without_sme2: Annotated[Flag, "The build has no sme2 kernels.", _build("sme2")] = False
    without_fp16: Annotated[Flag, "The build has no fp16 kernels.", _build("fp16")] = False
    without_bf16: Annotated[Flag, "The build has no bf16 kernels.", _build("bf16")] = False
    pooling: Annotated[str, Choice(POOLINGS, blank=True)] = ""
    stride_h: Annotated[OptionalSize, STRIDES] = 0
    pad_h: Padding = 0
    pad_w: Padding = 0
    count_padding: Flag = False
    indices: Flag = False
    requantize: Flag = False
    rank: Annotated[OptionalSize, Usual((1, 2, 3, 4), largest=6)] = 0
    custom_output_scale: Flag = False
    scales_unknown: Flag = False
    shapes_unknown: Flag = False

    LIMITS = (
        _needs("activation", "function"),
        _needs("cast", "to"),
        _needs("scale", "interpolation"),
        _needs("depthwise_native", "weights"),
        *(_needs("pool2d", option, 0) for option in ("pool_h", "pool_w", "stride_w")),
        Limit(
            lambda p: (p.pooling == "") | (p.stride_h > 0),
            "the option pooling needs the option stride_h",
        ),
    )
    HABITS = ((3 / 4, lambda p: {"pool_w": p.pool_h, "stride_w": p.stride_h}),)


@attrs.frozen(slots=False, eq=False, repr=False)
class AddKernel(Problem):
    """A micro-kernel of the add op, on a CPU model. An empty ``model`` means the target's."""

    ukernel: Annotated[str, Name(), "An add micro-kernel's name.", Usual(("neon_fp32_add",))]
    model: _OptionalModel = ""
