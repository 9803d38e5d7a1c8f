"""The kernel of a depthwise layer. Expected values are worked out from ACL's source."""

import itertools
import random

import pytest

from conv_cases import spelt_out
from kernelpick import Layer, LayerKernel, Selector, hookimpl
from kernelpick.explain import Verdict, advise, explain, unmet_needs
from kernelpick.questions.releases import RELEASES
from origins import batch_decisions, decisions
from stock_selectors import stock

RECORDED = ("23.05.1", "23.08", "24.04", "24.09", "25.02", "52.3.0", "52.6.0", "53.2.0")
PLAIN, DOT, SVE, SVE2 = "cortex-a72", "cortex-a76", "neoverse-v1", "neoverse-v2"
SME, SME2 = f"{SVE2}+sme", f"{SVE2}+sme2"
F16, QU8, QS8 = ({"dtype": name} for name in ("f16", "qasymm8", "qasymm8_signed"))
MIXED = QU8 | {"per_channel": True}


def layer(side=12, window=3, stride=1, channels=32, multiplier=1, **others):
    """A square layer, with the padding that keeps its size at stride 1."""
    pad = others.get("dilation_w", 1) * (window // 2)
    sizes = spelt_out(size=side, kernel=window, stride=stride, pad=pad)
    sizes |= {"in_c": channels, "out_c": channels * multiplier}
    return Layer(op="depthwise", **(sizes | others))


def decide(target, problem, release="53.2.0"):
    (decision,) = decisions(stock(target, release), "layer", [problem])
    return decision


def kernel(target, problem, release="53.2.0"):
    """The kernel's name, less the words that nearly all have."""
    answer = decide(target, problem, release).answer
    assert answer.method == "depthwise"
    return answer.cl_kernel.replace("_nhwc_", "_").removesuffix("_depthfirst")


@pytest.mark.parametrize(
    ("target", "problem", "expected"),
    [
        # The tile that wastes least wins, and the largest wins a tie.
        (DOT, layer(12), "a64_fp32_3x3_s1_output4x4_mla"),
        (DOT, layer(14), "a64_fp32_3x3_s1_output2x2_mla"),
        (DOT, layer(15), "a64_fp32_3x3_s1_output3x3_mla"),
        (DOT, layer(6), "a64_fp32_3x3_s1_output3x3_mla"),
        (DOT, layer(15, **F16), "a64_fp16_3x3_s1_output3x3_mla"),
        (DOT, layer(stride=2), "a64_fp32_3x3_s2_output2x2_mla"),
        (DOT, layer(window=5), "a64_fp32_5x5_s1_output2x2_mla"),
        (DOT, layer(window=5, stride=2), "a64_fp32_generic_output3x3_mla"),
        (DOT, layer(stride_w=2), "a64_fp32_generic_output3x3_mla"),
        (DOT, layer(dilation_h=2, dilation_w=2), "a64_fp32_3x3_s1_output4x4_mla"),
        # SVE wins a tie with Neon, and SME2 one with SVE.
        (SVE2, layer(), "sve_fp32_3x3_s1_output4x4_mla"),
        (SVE, layer(window=7), "sve_fp32_generic_output3x3_mla"),
        (SVE, layer(window=7, **F16), "a64_fp16_generic_output3x3_mla"),
        (f"{SME2}+sve512+sme256", layer(channels=16, **F16), "sme2_fp16_3x3_s1_output4x4_mla"),
        (f"{SME2}+sve512+sme256", layer(channels=17, **F16), "sve_fp16_3x3_s1_output4x4_mla"),
        # The planar kernels.
        (SME2, layer(channels=144), "sme2_fp32_planar_3x3_s1_4rows_mla_za"),
        (SME2, layer(channels=145), "sme2_fp32_3x3_s1_output4x4_mla"),
        (SME2, layer(fast_math=True), "sme2_fp32_planar_3x3_s1_4rows_mla_za"),
        (SME2, layer(multiplier=2), "sme2_fp32_3x3_s1_output4x4_mla"),
        (SME2, layer(14, stride=2), "sme2_fp32_planar_3x3_s2_4rows_mla_za"),
        (SME2, layer(12, stride=2), "sme2_fp32_3x3_s2_output2x2_mla"),
        (SME2, layer(2, window=5), "sme2_fp32_planar_5x5_s1_4rows_mla_za"),
        (SME2, layer(1, window=5), "sve_fp32_5x5_s1_output2x2_mla"),
        (SME2, layer(4, 5, dilation_w=2), "sme2_fp32_planar_5x5_s1_4rows_mla_za"),
        (SME2, layer(3, 5, dilation_w=2), "sve_fp32_5x5_s1_output2x2_mla"),
        (SME2, layer(window=5, **F16), "sme2_fp16_5x5_s1_output2x2_mla"),
        # An SVE width that is not known matters only against SME2.
        ("cpu+sve", layer(15), "sve_fp32_3x3_s1_output3x3_mla"),
        ("cpu+sve+sme+sme2", layer(), "unknown"),
        ("cpu+sve+sme+sme2", layer(window=5), "sme2_fp32_planar_5x5_s1_4rows_mla_za"),
        ("cpu+sve+sme+sme2", layer(window=7), "sve_fp32_generic_output3x3_mla"),
    ],
)
def test_float_kernels(target, problem, expected):
    assert kernel(target, problem) == expected


def test_an_estimate_wraps_at_32_bits():
    """A side of 65,535 suits the 3x3 tile, but the 4x4 tile's estimate comes to 2^32."""
    assert kernel(DOT, layer(65535, channels=4), "25.02") == "a64_fp32_3x3_s1_output4x4_mla"
    assert kernel("cpu+sve", layer(65535, channels=4), "25.02") == "unknown"


ANY_MULTIPLIER = "generic_with_multiplier_output2x8"


@pytest.mark.parametrize(
    ("dtype", "window", "stride", "largest", "up_to_it", "beyond_it"),
    [
        ("f32", 3, 1, 18, "3x3_s1_output4x4", ANY_MULTIPLIER),
        ("f32", 3, 2, 5, "3x3_s2_output2x2", "3x3_s2_with_multiplier_output3x3"),
        ("f32", 5, 1, 5, "5x5_s1_output2x2", "5x5_s1_with_multiplier_output2x4"),
        ("f32", 5, 2, 12, "generic_output3x3", ANY_MULTIPLIER),
        ("f32", 7, 1, 1, "generic_output3x3", ANY_MULTIPLIER),
        ("f16", 3, 1, 30, "3x3_s1_output4x4", ANY_MULTIPLIER),
        ("f16", 3, 2, 11, "3x3_s2_output2x2", ANY_MULTIPLIER),
        ("f16", 5, 1, 31, "5x5_s1_output2x2", ANY_MULTIPLIER),
        ("f16", 5, 2, 19, "generic_output3x3", ANY_MULTIPLIER),
        ("f16", 3, 3, 1, "generic_output3x3", ANY_MULTIPLIER),
    ],
)
def test_the_largest_multiplier_of_the_ordinary_kernels(
    dtype, window, stride, largest, up_to_it, beyond_it
):
    layers = (layer(12, window, stride, multiplier=m, dtype=dtype) for m in (largest, largest + 1))
    start = f"a64_fp{dtype[1:]}"
    expected = [f"{start}_{up_to_it}_mla", f"{start}_{beyond_it}_mla"]
    assert [kernel(DOT, problem) for problem in layers] == expected


@pytest.mark.parametrize(
    ("target", "problem", "expected"),
    [
        (PLAIN, layer(**QS8), "a64_s8q_3x3_s1_output2x2_mla"),
        (DOT, layer(**QS8), "a64_s8qs_3x3_s1_output2x2_dot"),
        (DOT, layer(**QS8, weights_zero_point=0), "a64_s8qs_3x3_s1_output2x2_dot"),
        (DOT, layer(**QS8, weights_zero_point=-1), "a64_s8q_3x3_s1_output2x2_dot"),
        (DOT, layer(**QS8, per_channel=True), "a64_s8qs_3x3_s1_output2x2_dot"),
        (DOT, layer(multiplier=64, **QS8), "a64_s8qs_3x3_s1_output2x2_dot"),
        (DOT, layer(window=5, stride=2, **QS8), "a64_s8q_generic_output3x3_mla"),
        (SVE, layer(stride=2, **QS8), "a64_s8q_3x3_s2_output2x2_mla"),
        (SVE2, layer(stride=2, **QS8), "sve_s8q_3x3_s2_output2x2_mla"),
        (PLAIN, layer(**QU8), "a64_u8q_3x3_s1_output2x2_mla"),
        (PLAIN, layer(**QU8, input_zero_point=0), "a64_u8qa_3x3_s1_output2x2_mla"),
        (PLAIN, layer(**QU8, input_zero_point=1), "a64_u8q_3x3_s1_output2x2_mla"),
        (DOT, layer(**QU8, input_zero_point=0), "a64_u8q_3x3_s1_output2x2_dot"),
        (DOT, layer(window=5, **QU8, input_zero_point=0), "a64_u8qa_5x5_s1_output2x2_mla"),
        (SVE2, layer(window=5, **QU8, input_zero_point=0), "sve_u8q_5x5_s1_output2x2_mla"),
        (DOT, layer(**MIXED, input_zero_point=0), "a64_u8s8u8q_3x3_s1_output2x2_mla"),
        (SME2, layer(2, 5, **QU8), "sme2_u8q_planar_5x5_s1_4rows_dot_za"),
        (SME2, layer(1, 5, **QU8), "sve_u8q_5x5_s1_output2x2_mla"),
        (SME2, layer(1, 5, **MIXED), "sme2_u8s8u8q_planar_5x5_s1_4rows_dot_za"),
        (SME2, layer(multiplier=2, **MIXED), "sve_u8s8u8q_3x3_s1_output2x2_mla"),
        (SME2, layer(**QS8, left_shift=True), "a64_s8q_generic_output3x3_mla"),
        (SME2, layer(**QU8, left_shift=True), "a64_u8q_generic_output3x3_mla"),
        (SME2, layer(**MIXED, left_shift=True), "a64_u8s8u8q_generic_output3x3_mla"),
    ],
)
def test_quantized_kernels(target, problem, expected):
    assert kernel(target, problem) == expected


NATIVE = "neon_fp32_deptwiseconv2dnative"  # ACL's spelling


@pytest.mark.parametrize(
    ("problem", "is_native", "verified"),
    [
        (layer(pad_bottom=2), False, True),
        (layer(pad_bottom=3), True, True),
        (layer(dilation_w=2, pad_right=4), False, True),
        (layer(dilation_w=2, pad_right=5), True, True),
        (layer(layout="nchw"), True, False),
    ],
)
def test_the_native_kernel_takes_what_assembly_cannot(problem, is_native, verified):
    decision = decide(DOT, problem)
    assert (decision.answer.cl_kernel == NATIVE, decision.verified) == (is_native, verified)


def test_weights_need_not_be_constant():
    assert kernel(DOT, layer(weights_constant=False)) == "a64_fp32_3x3_s1_output4x4_mla"


@pytest.mark.parametrize(
    ("release", "target", "problem", "before", "after"),
    [
        ("23.08", DOT, layer(pad_top=3), "a64_fp32_3x3_s1_output2x2_mla", NATIVE),
        (
            "23.08",
            SVE,
            layer(multiplier=2),
            f"sve_fp32_{ANY_MULTIPLIER}_mla",
            "sve_fp32_3x3_s1_output4x4_mla",
        ),
        (
            "23.08",
            DOT,
            layer(stride=2, multiplier=2, **QS8),
            "a64_s8q_packed_to_3x3_s2_with_multiplier_output2x4_dot",
            "a64_s8q_3x3_s2_output2x2_mla",
        ),
        (
            "23.08",
            DOT,
            layer(stride=2, multiplier=2, **QU8, left_shift=True),
            f"a64_u8q_packed_to_{ANY_MULTIPLIER}_mla",
            "a64_u8q_generic_output3x3_mla",
        ),
        (
            "25.02",
            SME2,
            layer(**QS8),
            "sve_s8qs_3x3_s1_output2x2_dot",
            "sme2_s8q_planar_3x3_s1_4rows_dot_za",
        ),
        (
            "53.2.0",
            SME,
            layer(**QS8),
            "sme2_s8q_planar_3x3_s1_4rows_dot_za",
            "sve_s8qs_3x3_s1_output2x2_dot",
        ),
    ],
)
def test_what_a_release_changed(release, target, problem, before, after):
    earlier = RECORDED[RECORDED.index(release) - 1]
    assert [kernel(target, problem, each) for each in (earlier, release)] == [before, after]


def random_layers(count):
    rng = random.Random(0)
    for _ in range(count):
        yield layer(
            side=rng.randint(1, 30),
            window=rng.choice([1, 3, 3, 5, 5, 7]),
            stride=rng.choice([1, 1, 2, 3]),
            channels=rng.randint(1, 200),
            multiplier=rng.choice([1, 1, 1, 2, 6, 40]),
            pad_right=rng.choice([3, 3, 4]),
            left_shift=rng.random() < 0.2,
            input_zero_point=rng.choice([0, 5]),
            **rng.choice([{}, F16, QU8, QS8, MIXED, QS8 | {"weights_zero_point": 3}]),
        )


def answered(release, layers):
    return batch_decisions(Selector(SME, release), "layer", layers)


@pytest.mark.slow
def test_a_release_between_two_recordings_answers_where_they_agree():
    layers = list(random_layers(300))
    for pair in itertools.pairwise(RECORDED):
        old, new = (answered(release, layers) for release in pair)
        agreed = [
            a.answer if a.answer == b.answer else "unknown" for a, b in zip(old, new, strict=True)
        ]
        for release in RELEASES[RELEASES.index(pair[0]) + 1 : RELEASES.index(pair[1])]:
            found = answered(release, layers)
            assert [decision.answer for decision in found] == agreed, release
            assert not any(decision.verified for decision in found), release


@pytest.mark.slow
@pytest.mark.parametrize("release", ["23.05.1", "23.08", "52.6.0", "53.2.0"])
def test_every_kernel_meets_its_own_needs(release):
    selector = Selector(SME, release)
    found = {problem: selector.select("layer", problem).answer for problem in random_layers(200)}
    built = {
        problem: answer for problem, answer in found.items() if isinstance(answer, LayerKernel)
    }
    assert len(built) > 100
    for problem, answer in built.items():
        assert unmet_needs(selector, "layer", problem, answer) == ()


def test_an_explanation_ranks_the_estimates():
    ranking = explain(Selector(DOT), "layer", layer(14, channels=32)).ranking
    # Eight vectors of channels, over 14 x 14, 15 x 15 and 16 x 16 pixels.
    assert [(each.answer.split("_")[5], each.estimate) for each in ranking] == [
        ("output2x2", 1568),
        ("output3x3", 1800),
        ("output4x4", 2048),
    ]


def test_an_explanation_says_what_ruled_each_other_kernel_out():
    why = explain(Selector(DOT), "layer", layer(**QS8, weights_zero_point=3))
    others = {each.answer: each for each in why.alternatives}
    symmetric = others["a64_s8qs_nhwc_3x3_s1_output2x2_dot_depthfirst"]
    assert symmetric.verdict is Verdict.CANNOT_RUN
    assert "zero point of 0" in symmetric.reasons[0]
    assert others["a64_s8q_nhwc_3x3_s1_output2x2_mla_depthfirst"].verdict is Verdict.NOT_PREFERRED
    assert why.decision.answer.cl_kernel not in others
    assert all("_s8q" in name and "multiplier" not in name for name in others)


def test_other_layers_list_no_depthwise_kernels():
    assert (
        explain(Selector(PLAIN), "layer", Layer(op="fc", m=1, n=8, k=8, **F16)).alternatives == ()
    )


def test_advice_names_the_need_that_a_wanted_kernel_misses():
    wanted = "sve_fp32_nhwc_3x3_s1_output4x4_mla_depthfirst"
    advice = advise(Selector(DOT), "layer", layer(), wanted)
    assert advice.suggestions == ()
    assert advice.obstacles[0].reasons == ("the kernel needs a CPU with sve",)


def test_an_override_is_held_to_the_needs_of_the_kernel_that_it_names():
    class Mine:
        @hookimpl
        def select_layer_kernel(self, problem):
            return LayerKernel("depthwise", "a64_fp32_nhwc_5x5_s1_output2x2_mla_depthfirst")

    why = explain(Selector(DOT, plugins=[Mine()]), "layer", layer())
    assert [fact.need_name for fact in why.unmet] == ["window-size"]
