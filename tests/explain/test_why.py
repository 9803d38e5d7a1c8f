"""What an explanation says. Expected thresholds and releases come from ACL's source."""

import pickle

import pytest

from conv_cases import spelt_out
from kernelpick import (
    Blocks,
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
from kernelpick.explain import Quantity, Verdict, explain, unmet_needs
from kernelpick.quantities import k, m, n, r_mn
from kernelpick.reports.explanation import explanation_text
from kernelpick.rules import Nearest, Rules, need, otherwise, rule, use
from plugin_objects import plugin

G76 = Selector("mali-g76")
SVE2 = Selector("neoverse-v2")


def conv(side=56, channels=64, record=Conv, **more):
    return record(**spelt_out(size=side, channels=channels, kernel=3, pad=1, **more))


def others(why):
    return {other.answer: other for other in why.alternatives}


def stated(why):
    return [fact.text for step in why.steps for fact in step.facts]


def words(why):
    return " ".join(explanation_text(why).split())


def with_table(table):
    return Selector("mali-g76", plugins=[plugin(select_gemm_kernel=table)])


def test_a_quantized_cpu_layer_misses_winograd_because_it_is_float_only():
    assert explain(SVE2, "conv", conv(75, 32, layout="nchw")).decision.answer == "winograd"
    why = explain(SVE2, "conv", conv(75, 32, layout="nchw", dtype="qasymm8_signed"))
    assert why.decision.answer == "gemm"
    assert others(why)["winograd"].verdict is Verdict.CANNOT_RUN
    assert "winograd Winograd is float only" in words(why)


def test_dilation_is_named_as_what_rules_out_winograd():
    why = explain(SVE2, "conv", conv(in_h=720, in_w=1280, dilation_h=2, dilation_w=2))
    assert why.decision.answer == "gemm"
    assert others(why)["winograd"].reasons == (
        "Winograd cannot run with dilation (dilation_h = 2)",
    )


def test_the_path_has_the_problems_numbers_and_defines_its_quantities():
    why = explain(
        G76, "gemm-config", TiledGemm(kernel="reshaped", m=784, n=128, k=1152, dtype="f16")
    )
    assert "workload = 5017.6 > 1595.2" in stated(why)
    assert why.quantities == (Quantity("workload", pytest.approx(5017.6), "m * n * b / 20"),)


def test_rules_for_other_targets_and_types_are_left_out():
    why = explain(G76, "gemm", Gemm(784, 128, 1152, dtype="f16"))
    assert not [step for step in why.steps if "g52" in step.rule or "f32" in step.rule]
    assert "k = 1152 > 212" in stated(why)


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (m > 784, "m = 784 <= 784"),
        (m == 1, "m = 784, not 1"),
        (m.isin(1, 2, 4), "m = 784, not 1, 2 or 4"),
        (k % 4 == 0, "k = 130 is not a multiple of 4"),
        (m * n < k, "m * n = 100352 >= k = 130"),
        (~(m > n), "m = 784 > n = 128"),
        (r_mn < 1 / 3, "r_mn = 6.125 >= 0.33333"),
        (r_mn > 6.125001, "r_mn = 6.125 <= 6.125001"),
    ],
    ids=repr,
)
def test_a_failed_rule_is_stated_as_what_is_true(condition, text):
    selector = with_table(Rules(rule("mine", condition, use("native"))))
    assert stated(explain(selector, "gemm", Gemm(784, 128, 130)))[0] == text


def test_a_rule_that_is_switched_off_shows_its_cause():
    table = Rules(rule("mine", need(False, "ACL ignores this tree"), use("native")))
    assert "no mine ACL ignores this tree" in words(
        explain(with_table(table), "gemm", Gemm(8, 8, 8))
    )


def test_cannot_run_is_kept_apart_from_not_preferred():
    found = others(explain(G76, "conv", conv(stride_h=2, stride_w=2)))
    assert found["winograd"].verdict is Verdict.CANNOT_RUN
    assert found["winograd"].reasons == ("Winograd needs stride 1 (stride_h = 2)",)
    assert found["direct"].verdict is Verdict.NOT_PREFERRED
    assert any(reason.endswith("out_c = 64 > 8") for reason in found["direct"].reasons)
    assert "gemm_conv2d" not in found


def test_a_need_that_takes_an_unmet_one_for_granted_is_left_out():
    pointwise = Conv(in_h=56, in_w=56, in_c=64, out_c=64, kernel_h=1, kernel_w=1)
    (reason,) = others(explain(G76, "conv", pointwise))["winograd"].reasons
    assert "kernel of size 3, 5 or 7" in reason


def test_a_candidate_that_comes_too_late_names_the_rule_before_it():
    why = explain(G76, "gemm", Gemm(784, 128, 1152))
    assert others(why)["reshaped_only_rhs"].reasons[0].endswith("comes first: k = 1152 > 588")


def test_the_releases_leave_out_those_in_which_a_retired_rule_stands_in_front():
    table = Rules(
        rule("old", m < 64, use("reshaped"), since="22.02", until="23.02"),
        otherwise(use("native"), name="mine"),
    )
    small, large = (explain(with_table(table), "gemm", Gemm(size, 8, 8)) for size in (63, 64))
    assert "holds in 20.05 to 21.11, 23.02 to 52.6.0" in words(small)
    assert "holds in 20.05 to 52.6.0" in words(large)


def test_a_hook_that_reads_the_release_is_asked_for_each():
    def select_gemm_kernel(release):
        return Rules(otherwise(use("native"))) if release >= "52.2.0" else None

    selector = Selector("g76", plugins=[plugin(select_gemm_kernel=select_gemm_kernel)])
    assert explain(selector, "gemm", Gemm(8, 8, 8)).releases == (
        "52.2.0",
        "52.3.0",
        "52.4.0",
        "52.5.0",
        "52.6.0",
    )


def test_a_fallback_says_so_and_claims_no_releases(monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    why = explain(Selector("mali-g76"), "gemm", Gemm(784, 128, 1152))
    assert (why.fallback, why.releases) == (True, ())
    assert "may not be ACL's answer" in words(why)


def test_a_plain_function_could_not_be_inspected_but_its_answer_is_checked():
    mine = plugin(select_conv_method=lambda problem: "winograd" if problem.stride_h == 2 else None)
    selector = Selector("mali-g76", plugins=[mine])
    why = explain(selector, "conv", conv(stride_h=2))
    assert why.steps == ()
    assert "could not be inspected" in words(why)
    assert "cannot run Winograd needs stride 1 (stride_h = 2)" in words(why)
    assert explain(selector, "conv", conv()).uninspected == why.uninspected


def test_a_defect_of_acls_is_marked():
    why = explain(G76, "conv", conv(kernel_h=1, kernel_w=1))
    assert why.defect.startswith("rejected")
    assert "allows no padding" in why.unmet[0].need
    assert "ACL defect" in words(why)


def test_a_nearest_shape_table_shows_the_row_and_its_distance():
    table = Nearest((m, n), [((10, 10), use("native")), ((100, 100), use("reshaped"))])
    why = explain(with_table(table), "gemm", Gemm(103, 104, 8))
    assert (why.nearest.row, why.nearest.distance) == ((100, 100), 5)
    assert "m=100 n=100, at distance 5 from m=103 n=104" in words(why)


def test_a_fast_math_gemm_says_that_it_computes_in_bf16():
    selector = Selector("neoverse-v1")
    fast = explain(selector, "cpu-gemm", CpuGemm(921600, 64, 576, fast_math=True))
    assert fast.decision.answer == "sve_interleaved_bf16fp32_mmla_8x3VL"
    assert "computes in bf16" in words(fast).partition("Why")[0]
    plain = explain(selector, "cpu-gemm", CpuGemm(921600, 64, 576))
    assert plain.decision.answer == "sve_hybrid_fp32_mla_6x4VL"
    assert "needs fast math" in others(plain)[fast.decision.answer].reasons[0]


def test_cpu_gemm_candidates_are_ranked_by_estimate_or_ruled_out():
    why = explain(Selector("neoverse-n1"), "cpu-gemm", CpuGemm(784, 128, 1152))
    estimates = [each.estimate for each in why.ranking if each.estimate is not None]
    assert why.ranking[0].answer == why.decision.answer
    assert len(estimates) == 3 and estimates == sorted(estimates)
    assert others(why)["sve_hybrid_fp32_mla_6x4VL"].reasons == ("needs SVE",)
    assert not [name for name in others(why) if "fp16" in name]
    assert "ACL's estimate, which is not a time" in words(why)


def test_a_micro_kernel_competes_only_with_those_of_its_op_and_type():
    assert list(others(explain(SVE2, "ukernel", CpuOp(op="add")))) == ["neon_fp32_add"]


def test_a_layer_shows_its_chain():
    why = explain(G76, "layer", conv(record=Layer, op="conv"))
    assert [link.kind for link in why.links] == ["conv", "gemm", "gemm-config"]
    assert all(link.steps for link in why.links)
    assert "1. Method: winograd" in words(why)
    assert "GEMM shape m=196 n=64 k=64 b=36" in words(why)
    assert pickle.loads(pickle.dumps(why)) == why


def test_a_layer_that_no_recording_confirms_says_so():
    why = explain(G76, "layer", conv(record=Layer, op="conv", layout="nchw"))
    assert not why.verified
    assert "not verified" in words(why)


def test_a_plugins_text_cannot_steer_the_terminal():
    table = Rules(rule("a\x1b[2J", m > 0, use("native"), "b\x1b[2J\0\n"))
    assert words(explain(with_table(table), "gemm", Gemm(8, 8, 8))).isprintable()


@pytest.mark.parametrize(
    ("kind", "problem", "answer", "causes"),
    [
        ("matmul", Matmul(8, 8, 128), "native_mmul_fp", []),
        ("matmul", Matmul(8, 8, 130, activation=True), "NATIVE_MMUL_FP", ["of 4", "activation"]),
        ("matmul-config", Matmul(8, 8, 128), Blocks(1, 5, 1), ["n0 must be"]),
        ("gemm-config", TiledGemm(kernel="native", m=8, n=8, k=8), GemmConfig(9, 4, 4), ["m0"]),
        ("gemm", Gemm(8, 8, 8), "unsupported", []),
    ],
)
def test_unmet_needs(kind, problem, answer, causes):
    unmet = unmet_needs(Selector("mali-g715"), kind, problem, answer)
    assert all(cause in fact.need for cause, fact in zip(causes, unmet, strict=True))


def test_a_problem_of_the_wrong_kind_is_refused():
    with pytest.raises(InputError, match="takes a Conv"):
        explain(G76, "conv", Gemm(8, 8, 8))
