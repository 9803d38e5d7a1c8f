"""What would get another answer, and which sizes sit at a cliff."""

import pytest

from conv_cases import spelt_out
from kernelpick import (
    Conv,
    CpuGemm,
    CpuOp,
    Gemm,
    GemmConfig,
    InputError,
    Layer,
    Matmul,
    Selector,
    TiledGemm,
)
from kernelpick.explain import Change, advise, cliffs, suggest
from kernelpick.explain.search import MOST_TRIES
from kernelpick.quantities import k, m, n
from kernelpick.reports.explanation import suggestions_text
from kernelpick.rules import Nearest, Rules, otherwise, rule, use, where
from plugin_objects import plugin

G76, G715, V1 = Selector("mali-g76"), Selector("mali-g715"), Selector("neoverse-v1")
RESNET = spelt_out(size=56, channels=64, kernel=3, pad=1)


def overridden(**hooks):
    return Selector("mali-g76", plugins=[plugin(**hooks)])


def test_f16_winograd_takes_fast_math_which_changes_numerics():
    advice = advise(G76, "conv", Conv(**RESNET, dtype="f16"), "winograd")
    assert advice.suggestions[0].changes == (Change("fast_math", False, True),)
    assert "turn fast math on (changes numerics" in suggestions_text(advice)
    assert "faster" not in suggestions_text(advice)


@pytest.mark.parametrize("want", ["mmul", "native_mmul_fp", " Native-MMUL-fp"])
def test_k_of_130_misses_mmul_until_it_is_padded_to_132(want):
    (suggestion,) = suggest(G715, "matmul", Matmul(64, 64, 130), want)
    assert (str(suggestion), suggestion.numerics) == ("pad k from 130 to 132", "")
    assert suggestion.decision.answer == "native_mmul_fp"


@pytest.mark.parametrize(
    ("depth", "text"),
    [
        (128, "run the activation as a separate op"),
        (130, "pad k from 130 to 132 and run the activation as a separate op"),
    ],
)
def test_a_fused_activation_is_named(depth, text):
    advice = advise(G715, "matmul", Matmul(64, 64, depth, activation=True), "mmul")
    assert [str(each) for each in advice.suggestions] == [text]
    assert "MMUL cannot have a fused activation" in advice.obstacles[0].reasons[-1]


@pytest.mark.parametrize(
    ("selector", "kind", "problem", "want", "first"),
    [
        (G76, "gemm", Gemm(784, 128, 400), "reshaped", "pad k from 400 to 589"),
        (G76, "gemm", Gemm(784, 128, 1152, dtype="f16"), "reshaped", "pad k from 1152 to 1393"),
        (G76, "conv", Conv(**RESNET | {"in_c": 3}), "winograd", "pad in_c from 3 to 8"),
        (G76, "layer", Layer(op="conv", **RESNET, dtype="f16"), "winograd", "turn fast math on"),
        (G76, "layer", Layer(op="fc", m=784, n=128, k=400), "reshaped", "pad k from 400 to 589"),
        (G715, "layer", Layer(op="matmul", m=64, n=64, k=130), "mmul", "pad k from 130 to 132"),
        (
            G715,
            "layer",
            Layer(op="matmul", m=64, n=64, k=130),
            "mat_mul_native_mmul_nt_nt",
            "pad k from 130 to 132",
        ),
        (
            V1,
            "conv",
            Conv(**RESNET, stride_h=2, layout="nchw"),
            "gemm_conv2d",
            "change layout from nchw to nhwc",
        ),
        (
            V1,
            "layer",
            Layer(op="fc", m=921600, n=64, k=576),
            "sve_interleaved_bf16fp32_mmla_8x3vl",
            "turn fast math on",
        ),
        (V1, "cpu-op", CpuOp(op="add"), "neon_fp32_add", "build ACL without sve kernels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_smallest_change_comes_first(selector, kind, problem, want, first):
    assert str(suggest(selector, kind, problem, want)[0]) == first


def test_two_sizes_are_each_padded_no_further_than_needed():
    table = Rules(rule("both", (m > 150) & (k % 8 == 0), use("native")), otherwise(use("reshaped")))
    found = suggest(overridden(select_gemm_kernel=table), "gemm", Gemm(99, 8, 9), "native")
    assert [str(each) for each in found] == ["pad m from 99 to 151 and pad k from 9 to 16"]


def test_an_answer_that_is_already_given_needs_no_change():
    advice = advise(G76, "conv", Conv(**RESNET), "winograd")
    assert advice.already and advice.suggestions[0].changes == ()
    assert suggestions_text(advice) == "winograd is already the answer.\n"


@pytest.mark.parametrize(
    ("selector", "kind", "problem", "want", "obstacle"),
    [
        (G76, "conv", Conv(**RESNET, stride_h=2), "winograd", "Winograd needs stride 1"),
        (G76, "layer", Layer(op="conv", **RESNET, stride_h=2), "winograd", "needs stride 1"),
        (G76, "matmul", Matmul(64, 64, 128), "mmul", "needs a GPU with matrix multiply"),
        (G76, "layer", Layer(op="fc", m=8, n=8, k=8), "winograd", "this runs as fc"),
        (V1, "cpu-gemm", CpuGemm(8, 8, 8), "sve_hybrid_s8qs_dot_6x4VL", "needs SVE2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_when_nothing_gets_it_the_obstacle_is_named(selector, kind, problem, want, obstacle):
    advice = advise(selector, kind, problem, want)
    assert advice.suggestions == ()
    assert obstacle in suggestions_text(advice)
    assert "nothing tried gets it" in suggestions_text(advice)


def test_the_search_is_bounded():
    asked = []
    selector = overridden(select_conv_method=lambda problem: asked.append(problem) or "gemm")
    assert suggest(selector, "conv", Conv(**RESNET), "direct") == ()
    assert 100 < len(asked) <= MOST_TRIES + 1


@pytest.mark.parametrize(
    ("kind", "problem", "want", "message"),
    [
        ("conv", Conv(**RESNET), "winogard", "Did you mean winograd?"),
        ("conv", Conv(**RESNET), "mmul", "not an answer of conv"),
        ("conv", Conv(**RESNET), "", "The answers are: gemm, direct"),
        ("layer", Layer(op="fc", m=8, n=8, k=8), "gemm_mm_nativ", "Did you mean gemm_mm_native?"),
        ("matmul-config", Matmul(8, 8, 8), "4", "COLUMN=VALUE"),
        ("matmul-config", Matmul(8, 8, 8), "m0=none", "m0 must be a whole number"),
    ],
)
def test_a_bad_want_is_refused(kind, problem, want, message):
    with pytest.raises(InputError, match=message):
        suggest(G76, kind, problem, want)


@pytest.mark.parametrize(
    ("depth", "expected"),
    [
        (570, []),
        (576, ["at k=589 (+2.3%): reshaped_only_rhs -> reshaped"]),
        (588, ["at k=589 (+0.2%): reshaped_only_rhs -> reshaped"]),
        (589, ["at k=588 (-0.2%): reshaped -> reshaped_only_rhs"]),
        (620, []),
    ],
)
def test_a_cliff_is_a_threshold_within_three_percent(depth, expected):
    assert list(map(str, cliffs(G76, "gemm", Gemm(784, 128, depth)))) == expected


def test_a_layers_cliff_is_in_its_own_sizes():
    layer = Layer(op="conv", in_h=14, in_w=14, in_c=576, out_c=96, kernel_h=1, kernel_w=1)
    (cliff,) = cliffs(G76, "layer", layer)
    assert cliff.changes == (Change("in_c", 576, 589),)
    assert (cliff.kind, cliff.cause) == ("gemm", "k = 589 > 588")


def test_a_border_between_tuned_shapes_is_a_cliff():
    table = Nearest([m], [([100], use("native")), ([300], use("reshaped"))])
    (cliff,) = cliffs(overridden(select_gemm_kernel=table), "gemm", Gemm(198, 8, 8))
    assert (cliff.problem.m, cliff.cause) == (201, "the nearest tuned shape is 300")


def test_a_threshold_is_found_behind_a_test_of_divisibility():
    table = Rules(rule("odd", k % 4 != 0, use("native")), rule("deep", k > 1010, use("native")))
    (cliff,) = cliffs(overridden(select_gemm_kernel=table), "gemm", Gemm(8, 8, 1000))
    assert cliff.problem.k == 1012


@pytest.mark.parametrize("depth", [1023, 1024])
def test_divisibility_is_no_cliff(depth):
    assert cliffs(G715, "matmul", Matmul(512, 512, depth)) == ()


def test_a_shrinking_h0_is_no_cliff():
    table = Rules(otherwise(use(GemmConfig, m0=4, n0=4, k0=4, h0=where(n > 201, 50, n // 4))))
    selector = overridden(configure_reshaped=table)
    assert cliffs(selector, "gemm-config", TiledGemm(kernel="native", m=99, n=200, k=99)) == ()
