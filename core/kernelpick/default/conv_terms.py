"""The conditions and outcomes that today's and retired rules for the convolution method share.

Facts from ACL v52.3.0, src/gpu/cl/operators/ClConv2d.cpp.
"""

from kernelpick.default.conv_needs import CONV_GEMM, GEMM_TAKES_LAYER, NEEDS
from kernelpick.default.gemm_needs import PICKS_F16_MMUL
from kernelpick.gemm_blocks import IMAGE_SIDE
from kernelpick.quantities import (
    architecture,
    has_images,
    in_c,
    in_h,
    is_float,
    kernel_h,
    kernel_w,
    out_c,
    out_h,
    out_w,
    pad_top,
    pixels,
    target_name,
)
from kernelpick.questions.vocabulary import ConvMethod
from kernelpick.rules import (
    Rules,
    all_of,
    maximum,
    minimum,
    named,
    otherwise,
    rejected,
    rule,
    use,
    where,
)

direct_runs, winograd_runs, fft_runs = (
    named(f"{method}_can_run", NEEDS[method], f"all that {method} needs holds")
    for method in (ConvMethod.DIRECT, ConvMethod.WINOGRAD, ConvMethod.FFT)
)

# Weights this small fit in an image whatever the blocks, which saves asking two more hooks.
_small_weights = (CONV_GEMM.k + 16) * maximum(CONV_GEMM.n, 64) <= 4 * IMAGE_SIDE
_gemm_runs = named(
    "gemm_can_run",
    all_of(
        GEMM_TAKES_LAYER,
        ~has_images | ~is_float | _small_weights | CONV_GEMM.image_works,
        ~PICKS_F16_MMUL | CONV_GEMM.mmul_works,
    ),
    "GEMM takes this data type and padding, and accepts the kernel and image that ACL picks",
)

DIRECT, INDIRECT = use(ConvMethod.DIRECT), use(ConvMethod.INDIRECT)
WINOGRAD, FFT = use(ConvMethod.WINOGRAD), use(ConvMethod.FFT)
GEMM = Rules(
    rule(
        "rejected",
        ~_gemm_runs,
        use(ConvMethod.GEMM),
        defect=rejected(
            "gemm-unchecked", "ACL picks GEMM without checking that it can run, and then refuses it"
        ),
    ),
    otherwise(use(ConvMethod.GEMM)),
)

G71, G76 = target_name == "mali-g71", target_name == "mali-g76"
G77, G78 = target_name == "mali-g77", target_name == "mali-g78"
EARLY_GPU = named(
    "early_gpu",
    target_name.isin("mali-g71", "mali-g72") | (architecture == "midgard"),
    "the GPU is a Midgard, a G71 or a G72",
)
is_super_resolution = named(
    "super_resolution",
    all_of(in_h > 720, out_h > 720, kernel_h == 9, pad_top < 3),
    "input and output are over 720 rows, the kernel has 9, and pad_top is under 3",
)

# The T600 to T800 and the later Bifrost GPUs are not in ACL's list, though their families are.
_large_from = named(
    "large_kernel_size",
    where(target_name.isin("mali-midgard", "mali-bifrost", "mali-g71", "mali-g72"), 7, 5),
    "the size from which a kernel counts as large on this GPU",
)
is_large_kernel = minimum(kernel_h, kernel_w) >= _large_from
is_large_output = named("outputs", pixels * out_c, "out_h * out_w * out_c") >= 16 * 8192
is_one_pixel = (out_h == 1) & (out_w == 1)
is_deep = in_c >= 16
narrows = in_c > out_c
has_few_outputs = out_c <= 8

NARROWING = "a large kernel with more input than output channels; tuned threshold"
WINOGRAD_SUITS = "Winograd can run, and there are enough channels; tuned threshold"
LARGE = "a large output, from a large kernel or one that covers the input; tuned threshold"
LAST_LAYER = "at most 8 output channels, as in a last layer; tuned threshold"

AS_ON_G76 = Rules(
    rule("large-kernel", is_large_kernel & is_large_output, DIRECT, LARGE),
    rule("last-layer", has_few_outputs, DIRECT, LAST_LAYER),
)
