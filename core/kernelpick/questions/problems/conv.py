"""Two-dimensional convolutions."""

from typing import Annotated, Any

import attrs

from kernelpick.questions.fields import Count, DataLayout, Dtype, FastMath, Size, Usual
from kernelpick.questions.problems.problem import Limit, Problem, at_least_one
from kernelpick.questions.vocabulary import DataType, Layout

IN_H_HELP = "Input height."
IN_W_HELP = "Input width."
IN_C_HELP = "Input channels."
OUT_C_HELP = "Output channels."

SIDES = Usual(
    (1, 7, 8, 13, 14, 16, 27, 28, 32, 56, 64, 112, 128, 160, 224, 256, 512, 720, 1080),
    high=512,
    largest=2048,
    typical=56,
)
CHANNELS = Usual(
    (1, 3, 4, 8, 10, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1000, 1024, 2048),
    high=2048,
    largest=2**16,
    typical=64,
)
WINDOWS = Usual((1, 1, 1, 3, 3, 3, 3, 5, 5, 7, 9, 2), largest=12, typical=3)
STRIDES = Usual((1, 1, 1, 2), largest=4)

Images = Annotated[Size, "Number of images.", Usual(high=64)]
Stride = Annotated[Size, STRIDES]
Padding = Annotated[Count, Usual((0, 0, 1, 1, 2, 3), largest=4)]

# One name for several fields that are usually equal.
WINDOW_SHORTHANDS = {
    "kernel": ("kernel_h", "kernel_w"),
    "stride": ("stride_h", "stride_w"),
    "dilation": ("dilation_h", "dilation_w"),
    "pad": ("pad_top", "pad_bottom", "pad_left", "pad_right"),
}


def output_height(p: Any) -> Any:
    """The output height of a problem, of columns, or of a rule's fields."""
    return (
        p.in_h + p.pad_top + p.pad_bottom - (p.kernel_h - 1) * p.dilation_h - 1
    ) // p.stride_h + 1


def output_width(p: Any) -> Any:
    """The output width of a problem, of columns, or of a rule's fields."""
    return (
        p.in_w + p.pad_left + p.pad_right - (p.kernel_w - 1) * p.dilation_w - 1
    ) // p.stride_w + 1


def depthwise_macs(p: Any) -> int:
    """The multiply-accumulates of a convolution in which each output reads one input channel."""
    outputs: int = p.batch * output_height(p) * output_width(p) * p.out_c
    window: int = p.kernel_h * p.kernel_w
    return outputs * window


def _padded_elements(p: Any) -> Any:
    height, width = p.in_h + p.pad_top + p.pad_bottom, p.in_w + p.pad_left + p.pad_right
    return 1.0 * p.batch * height * width * p.in_c


def _least_height(p: Any) -> dict[str, Any]:
    return {"in_h": (p.kernel_h - 1) * p.dilation_h + 1 - p.pad_top - p.pad_bottom}


def _least_width(p: Any) -> dict[str, Any]:
    return {"in_w": (p.kernel_w - 1) * p.dilation_w + 1 - p.pad_left - p.pad_right}


def whole_multiplier(p: Any) -> dict[str, Any]:
    """The repair of a depthwise convolution's channels."""
    return {"out_c": p.in_c * at_least_one(p.out_c // at_least_one(p.in_c))}


CONV_LIMITS: tuple[Limit, ...] = (
    Limit(
        lambda p: (p.kernel_h - 1) * p.dilation_h < p.in_h + p.pad_top + p.pad_bottom,
        "the kernel (kernel_h={kernel_h}, dilation_h={dilation_h}) is taller than the padded "
        "input (in_h={in_h}, pad_top={pad_top}, pad_bottom={pad_bottom})",
        repair=_least_height,
    ),
    Limit(
        lambda p: (p.kernel_w - 1) * p.dilation_w < p.in_w + p.pad_left + p.pad_right,
        "the kernel (kernel_w={kernel_w}, dilation_w={dilation_w}) is wider than the padded "
        "input (in_w={in_w}, pad_left={pad_left}, pad_right={pad_right})",
        repair=_least_width,
    ),
    Limit(
        lambda p: _padded_elements(p) * p.out_c * p.kernel_h * p.kernel_w < 2.0**56,
        "the padded input's elements * out_c * kernel_h * kernel_w must be under 2^56, but "
        "batch={batch}, in_h={in_h}, in_w={in_w}, in_c={in_c}, out_c={out_c}",
        ceiling=True,
    ),
)
WHOLE_MULTIPLIER = (
    "a depthwise layer's out_c must be a multiple of in_c, but in_c={in_c}, out_c={out_c}"
)


def _square(p: Any) -> dict[str, Any]:
    groups = (("in_h", "in_w"), *WINDOW_SHORTHANDS.values())
    return {name: getattr(p, first) for first, *others in groups for name in others}


def _padded_to_keep_its_size(p: Any) -> dict[str, Any]:
    rows, columns = p.kernel_h // 2, p.kernel_w // 2
    return {"pad_top": rows, "pad_bottom": rows, "pad_left": columns, "pad_right": columns}


def _unpadded(_: Any) -> dict[str, Any]:
    return dict.fromkeys(WINDOW_SHORTHANDS["pad"], 0)


CONV_HABITS = ((3 / 4, _square), (1 / 2, _padded_to_keep_its_size), (1 / 3, _unpadded))


@attrs.frozen(slots=False, kw_only=True, eq=False, repr=False)
class Conv(Problem):
    """A convolution with one group."""

    dtype: Dtype = DataType.F32
    layout: DataLayout = Layout.NHWC
    batch: Images = 1
    in_h: Annotated[Size, IN_H_HELP, SIDES]
    in_w: Annotated[Size, IN_W_HELP, SIDES]
    in_c: Annotated[Size, IN_C_HELP, CHANNELS]
    out_c: Annotated[Size, OUT_C_HELP, CHANNELS]
    kernel_h: Annotated[Size, WINDOWS]
    kernel_w: Annotated[Size, WINDOWS]
    stride_h: Stride = 1
    stride_w: Stride = 1
    pad_top: Padding = 0
    pad_bottom: Padding = 0
    pad_left: Padding = 0
    pad_right: Padding = 0
    dilation_h: Size = 1
    dilation_w: Size = 1
    fast_math: FastMath = False

    LIMITS = CONV_LIMITS
    HABITS = CONV_HABITS

    @property
    def macs(self) -> int:
        return depthwise_macs(self) * self.in_c


class DepthwiseConv(Conv):
    """A convolution of each channel by itself; ``out_c / in_c`` is the depth multiplier."""

    LIMITS = (
        *CONV_LIMITS,
        Limit(lambda p: p.out_c % p.in_c == 0, WHOLE_MULTIPLIER, repair=whole_multiplier),
    )

    @property
    def macs(self) -> int:
        return depthwise_macs(self)
