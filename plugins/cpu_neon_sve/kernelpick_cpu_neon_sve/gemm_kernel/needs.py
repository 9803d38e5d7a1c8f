"""What GEMM kernels need of the core and of the problem."""

from functools import cache

from kernelpick.quantities import b, dtype, fast_math, k, m, n, per_channel, sme_bits
from kernelpick.rules import Expr, all_of, field, has_feature, need
from kernelpick.weight_formats import weight_format
from kernelpick_cpu_neon_sve.quantization import has_weights_offset, left_shift

fixed_format, only_format = field("fixed_format"), field("only_format")
accumulate_f32 = field("accumulate_f32")


def _has(feature: str, meaning: str) -> Expr:
    return need(has_feature(feature), f"needs {meaning}", name=feature)


FP16 = _has("fp16", "half-precision arithmetic")
FHM = _has("fhm", "f16 products that add up in f32")
DOT = _has("dot", "8-bit dot products")
BF16 = _has("bf16", "bf16 instructions")
I8MM = _has("i8mm", "8-bit matrix multiply")
SVE = _has("sve", "SVE")
SVE2 = _has("sve2", "SVE2")
SVE_BF16 = _has("svebf16", "SVE bf16 instructions")
SVE_I8MM = _has("svei8mm", "SVE 8-bit matrix multiply")
SVE_F32MM = _has("svef32mm", "SVE f32 matrix multiply")
# As a fact of the target, and not a feature, this keeps SME out of other cores' explanations.
SME = need(sme_bits > 0, "needs SME", name="sme")

FAST_MATH = need(fast_math, "needs fast math, since it computes in bf16", name="fast-math")
may_add_in_f16 = fast_math | ~accumulate_f32
F16_SUMS = need(may_add_in_f16, "adds up in f16, and f32 was asked for", name="f16-sums")

DIRECT_INPUT = need(
    field("sections") == 1, "cannot read an indirect convolution's input", name="direct-input"
)
WHOLE_COLUMNS = need(n % 4 == 0, "needs n to be a multiple of 4", name="n-multiple-of-4")
_ONE_ROW = need(m == 1, "needs m = 1", name="one-row")
ONE_VECTOR = all_of(_ONE_ROW, need(b == 1, "needs b = 1", name="one-batch"), DIRECT_INPUT)
MANY_VECTORS = all_of(
    _ONE_ROW, need(b > 1, "needs more than one batch", name="batched"), DIRECT_INPUT
)

RIGHT_SHIFT = need(~left_shift, "cannot requantize with a left shift", name="right-shift")
# The `qa` kernels take any zero point of the weights, and the `qs` ones any number of scales.
QA = RIGHT_SHIFT & need(~per_channel, "needs one scale for all channels", name="per-tensor")
QS = RIGHT_SHIFT & need(
    ~has_weights_offset, "needs weights with a zero point of 0", name="symmetric-weights"
)

OWN_FORMAT = need(~fixed_format, "cannot read weights in a fixed format", name="own-format")
FIXED_FORMAT = need(fixed_format, "needs weights in a fixed format", name="fixed-format")


@cache
def reads_the_format(kernel: str) -> Expr:
    return need(
        (only_format == "") | (only_format == weight_format(kernel, dtype)),
        "reads weights in another format than the one given",
        name="weight-format",
    )


@cache
def k_over(least: int) -> Expr:
    return need(k > least, f"needs k above {least}", name=f"k-above-{least}")


@cache
def k_up_to(most: int) -> Expr:
    return need(k <= most, f"needs k of at most {most}", name=f"k-at-most-{most}")
