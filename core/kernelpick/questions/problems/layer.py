"""A whole operator of a network."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import attrs

from kernelpick.questions.fields import (
    NO_ZERO_POINT,
    Choice,
    DataLayout,
    Dtype,
    FastMath,
    Flag,
    OptionalSize,
    Setting,
    Size,
    Usual,
    ZeroPoint,
)
from kernelpick.questions.problems.conv import (
    CHANNELS,
    CONV_HABITS,
    CONV_LIMITS,
    IN_C_HELP,
    IN_H_HELP,
    IN_W_HELP,
    OUT_C_HELP,
    SIDES,
    WHOLE_MULTIPLIER,
    WINDOW_SHORTHANDS,
    WINDOWS,
    Images,
    Padding,
    Stride,
    depthwise_macs,
    whole_multiplier,
)
from kernelpick.questions.problems.gemm import (
    K_HELP,
    M_HELP,
    N_HELP,
    PRODUCT_LIMIT,
    USUAL_K,
    USUAL_M,
    USUAL_N,
    USUAL_ZERO_POINTS,
    Activation,
    AdjLhs,
    AdjRhs,
    LeftShift,
    PerChannel,
    Products,
    Threads,
    WeightsZeroPoint,
)
from kernelpick.questions.problems.problem import Limit, Problem, at_least_one
from kernelpick.questions.vocabulary import DataType, LayerOp, Layout

CONV_SIZES = ("in_h", "in_w", "in_c", "out_c", "kernel_h", "kernel_w")
PRODUCT_SIZES = ("m", "n", "k")

# Fields that some ops have no use for, with the one value that they may then have.
_WINDOW = {
    **dict.fromkeys((*WINDOW_SHORTHANDS["stride"], *WINDOW_SHORTHANDS["dilation"]), 1),
    **dict.fromkeys(WINDOW_SHORTHANDS["pad"], 0),
}
_SIDES = {"adj_lhs": False, "adj_rhs": False}

_InputZeroPoint = Annotated[
    ZeroPoint,
    "Zero point of a quantized input. If not given, it is 128 for qasymm8, and -5 for "
    "qasymm8_signed.",
    USUAL_ZERO_POINTS,
]
_WeightsConstant = Annotated[
    Flag,
    "The weights are known before the first run. A matmul has none, and ignores this.",
    Setting({True: "make the weights constant"}, offered={True: "constant weights"}),
]
_Algorithm = Annotated[
    str,
    Choice(("direct", "winograd", "auto", "inner_product"), blank=True),
    "What oneDNN is asked for. If not given, a convolution is direct and an fc is a matmul, as "
    "PyTorch asks. ACL called directly ignores this.",
    Usual(("",)),
]


def _is_conv(p: Any) -> Any:
    return (p.op == "conv") | (p.op == "depthwise")


def _is_product(p: Any) -> Any:
    return (p.op == "fc") | (p.op == "matmul")


def _all(tests: Iterable[Any]) -> Any:
    return functools.reduce(operator.and_, tests)


def _needed(names: tuple[str, ...], unless: Callable[[Any], Any]) -> Limit:
    return Limit(
        lambda p: unless(p) | _all(getattr(p, name) > 0 for name in names),
        f"op {{op}} needs {', '.join(names)}, each at least 1, but {_values(names)}",
        repair=lambda p: {name: at_least_one(getattr(p, name)) for name in names},
    )


def _unused(names: tuple[str, ...], unless: Callable[[Any], Any]) -> Limit:
    return Limit(
        lambda p: unless(p) | _all(getattr(p, name) == 0 for name in names),
        f"op {{op}} takes none of {', '.join(names)}, but {_values(names)}",
        repair=lambda _: dict.fromkeys(names, 0),
    )


def _held(values: Mapping[str, int], unless: Callable[[Any], Any], advice: str) -> Limit:
    """Fields of another op stay at their defaults, since nothing would read them."""
    return Limit(
        lambda p: unless(p) | _all(getattr(p, name) == value for name, value in values.items()),
        f"op {{op}} cannot have {_values(tuple(values))}: {advice}",
        repair=lambda _: values,
    )


def unused_fields(op: str) -> set[str]:
    """The fields that a layer of this op must leave at their defaults."""
    if op in (LayerOp.CONV, LayerOp.DEPTHWISE):
        return {*PRODUCT_SIZES, "b", *_SIDES}
    return {*CONV_SIZES, "batch", *_WINDOW}


def _values(names: tuple[str, ...]) -> str:
    return ", ".join(f"{name}={{{name}}}" for name in names)


@attrs.frozen(slots=False, kw_only=True, eq=False, repr=False)
class Layer(Problem):
    """A convolution, depthwise convolution, fully connected layer or matmul.

    The first two take the fields of ``Conv``. The others take m, n and k; a matmul also takes b,
    ``adj_lhs`` and ``adj_rhs``. A size of another op is refused, unless it is at its default.
    ``threads``, the zero points and ``left_shift`` matter on CPUs only.
    """

    op: Annotated[LayerOp | str, Choice(LayerOp)]
    dtype: Dtype = DataType.F32
    layout: DataLayout = Layout.NHWC
    batch: Images = 1
    in_h: Annotated[OptionalSize, IN_H_HELP, SIDES] = 0
    in_w: Annotated[OptionalSize, IN_W_HELP, SIDES] = 0
    in_c: Annotated[OptionalSize, IN_C_HELP, CHANNELS] = 0
    out_c: Annotated[OptionalSize, OUT_C_HELP, CHANNELS] = 0
    kernel_h: Annotated[OptionalSize, WINDOWS] = 0
    kernel_w: Annotated[OptionalSize, WINDOWS] = 0
    stride_h: Stride = 1
    stride_w: Stride = 1
    pad_top: Padding = 0
    pad_bottom: Padding = 0
    pad_left: Padding = 0
    pad_right: Padding = 0
    dilation_h: Size = 1
    dilation_w: Size = 1
    fast_math: FastMath = False
    m: Annotated[OptionalSize, M_HELP, USUAL_M] = 0
    n: Annotated[OptionalSize, N_HELP, USUAL_N] = 0
    k: Annotated[OptionalSize, K_HELP, USUAL_K] = 0
    b: Products = 1
    adj_lhs: AdjLhs = False
    adj_rhs: AdjRhs = False
    activation: Activation = False
    per_channel: PerChannel = False
    threads: Threads = 1
    input_zero_point: _InputZeroPoint = NO_ZERO_POINT
    weights_zero_point: WeightsZeroPoint = NO_ZERO_POINT
    left_shift: LeftShift = False
    weights_constant: _WeightsConstant = True
    algorithm: _Algorithm = ""

    LIMITS = (
        _needed(CONV_SIZES, unless=_is_product),
        _unused(CONV_SIZES, unless=_is_conv),
        _needed(PRODUCT_SIZES, unless=_is_conv),
        _unused(PRODUCT_SIZES, unless=_is_product),
        _held({"batch": 1}, lambda p: p.op != "fc", "multiply m by the batch instead"),
        _held({"batch": 1}, lambda p: p.op != "matmul", "give the number of products as b"),
        _held(_WINDOW, _is_conv, "only a convolution has strides, dilation and padding"),
        _held({"b": 1}, _is_product, "give the number of images as batch"),
        _held(_SIDES, _is_product, "only a matrix product has transposed sides"),
        *CONV_LIMITS,
        PRODUCT_LIMIT,
        Limit(
            lambda p: (p.op != "depthwise") | (p.out_c % at_least_one(p.in_c) == 0),
            WHOLE_MULTIPLIER,
            repair=whole_multiplier,
        ),
        Limit(
            lambda p: (p.op != "fc") | (p.b == 1),
            "op fc has b = 1, not {b}: multiply m by the batch instead",
            repair=lambda _: {"b": 1},
        ),
    )
    HABITS = (*CONV_HABITS, (0.9, lambda _: {"weights_constant": True}))

    @property
    def macs(self) -> int:
        if self.op == "conv":
            return depthwise_macs(self) * self.in_c
        if self.op == "depthwise":
            return depthwise_macs(self)
        return self.m * self.n * self.k * self.b
