"""The assembly GEMM kernel. Expected values come from ACL v52.3.0's arm_gemm."""

import pytest

from kernelpick import CpuGemm, InputError, Selector
from kernelpick.questions.kinds import KINDS
from kernelpick.rules import field
from kernelpick.rules.expr import constant
from kernelpick.rules.specialize import Specializer
from kernelpick.weight_formats import first_format, weight_format
from kernelpick_cpu_neon_sve.gemm_kernel import RULES, floats
from recorded import answers, answers_by, rows
from stock_selectors import stock

U8, S8 = {"dtype": "qasymm8"}, {"dtype": "qasymm8_signed"}
N1, V1, A53 = "neoverse-n1", "neoverse-v1", "cortex-a53"
SME, SME2 = "neoverse-v2+sme", "neoverse-v2+sme2"
FIXED, F32_SUMS = {"fixed_format": 1}, {"dtype": "f16", "accumulate_f32": 1}
MOPA = "interleaved_nomerge_fp32_mopa"
PROFILED = (921600, 64, 576)

CASES = {
    "public-profile": (V1, PROFILED, {}, "sve_hybrid_fp32_mla_6x4VL"),
    "fast-math": (V1, PROFILED, {"fast_math": 1}, "sve_interleaved_bf16fp32_mmla_8x3VL"),
    "without-sve": (f"{V1}+nosve", PROFILED, {}, "a64_hybrid_fp32_mla_6x16"),
    "batched-rows": (N1, (1, 64, 64), {"b": 2}, "gemv_batched"),
    "multis-are-no-batch": (N1, (1, 64, 64), {"multis": 2}, "a64_hybrid_fp32_mla_6x16"),
    "k-8": (N1, (64, 16, 8), {}, "a64_smallK_hybrid_fp32_mla_8x4"),
    "k-9": (N1, (64, 16, 9), {}, "a64_smallK_hybrid_fp32_mla_6x4"),
    "k-16": (N1, (64, 16, 16), {}, "a64_smallK_hybrid_fp32_mla_6x4"),
    "k-17": (N1, (64, 16, 17), {}, "a64_hybrid_fp32_mla_6x16"),
    "n-11": (N1, (64, 11, 8), {}, "a64_hybrid_fp32_mla_8x4"),
    "n-11-sve": (V1, (64, 11, 8), {}, "sve_hybrid_fp32_mla_8x1VL"),
    "n-12-sve": (V1, (64, 12, 8), {}, "a64_smallK_hybrid_fp32_mla_8x4"),
    "threads-share-batches": (N1, (64, 768, 768), {"b": 12, "threads": 32}, "a64_sgemm_8x12"),
    "but-not-multis": (
        N1,
        (64, 768, 768),
        {"multis": 12, "threads": 32},
        "a64_hybrid_fp32_mla_6x16",
    ),
    "u8-m-4": (A53, (4, 64, 64), U8, "a64_gemm_u8_4x4"),
    "u8-m-5": (A53, (5, 64, 64), U8, "a64_gemm_u16_8x12"),
    "s8-m-28": (A53, (28, 64, 64), S8, "a64_gemm_s8_4x4"),
    "s8-m-32": (A53, (32, 64, 64), S8, "a64_gemm_s16_8x12"),
    "s8-m-13": (A53, (13, 64, 64), S8, "a64_gemm_s16_8x12"),
    "u8-k-32": (N1, (100, 64, 32), U8, "a64_smallK_hybrid_u8u32_dot_8x4"),
    "u8-k-33": (N1, (100, 64, 33), U8, "a64_smallK_hybrid_u8u32_dot_6x4"),
    "u8-k-65": (N1, (100, 64, 65), U8, "a64_hybrid_u8qa_dot_4x16"),
    "u8-indirect": (N1, (100, 64, 3), U8 | {"sections": 9}, "a64_hybrid_u8qa_dot_4x16"),
    "u8-per-channel": (N1, (100, 64, 128), U8 | {"per_channel": 1}, "a64_hybrid_u8u32_dot_6x16"),
    "f32-matrix-multiply": (f"{V1}+svef32mm", PROFILED, {}, "sve_interleaved_fp32_mmla_8x3VL"),
    "f16-without-fp16": (A53, (64, 64, 64), {"dtype": "f16"}, "unsupported"),
    "other-type": (V1, (64, 64, 64), {"dtype": "s16"}, "unknown"),
    "other-output": (V1, (64, 64, 64), {"dtype": "f16", "out_dtype": "f32"}, "unknown"),
    "bf16-without-bf16": (N1, (64, 64, 64), {"dtype": "bf16"}, "unsupported"),
    "symmetric": (N1, (100, 64, 128), S8 | {"weights_zero_point": 0}, "a64_hybrid_s8qs_dot_6x16"),
    "offset": (N1, (100, 64, 128), S8 | {"weights_zero_point": -1}, "a64_hybrid_s8qa_dot_4x16"),
    "left-shift": (N1, (100, 64, 128), S8 | {"left_shift": 1}, "a64_hybrid_s8s32_dot_6x16"),
    "s32": (N1, (100, 64, 128), U8 | {"out_dtype": "s32"}, "a64_hybrid_u8u32_dot_6x16"),
    "s32-sme": (
        SME2,
        (64, 64, 64),
        S8 | {"out_dtype": "s32"},
        "sme2_interleaved_nomerge_s8s32_mopa_2VLx2VL",
    ),
    "fixed-quantized": (V1, PROFILED, U8 | FIXED, "unsupported"),
    "any-format": (V1, PROFILED, FIXED, "sve_ffhybrid_fp32_mla_6x4VL"),
    "neon-format": (V1, PROFILED, FIXED | {"only_format": "ohwio4"}, "a64_ffhybrid_fp32_mla_6x16"),
    "no-such-format": (V1, PROFILED, FIXED | {"only_format": "ohwio16"}, "unsupported"),
    "format-needs-width": ("cpu+sve", PROFILED, FIXED | {"only_format": "ohwio4"}, "unknown"),
    "f32-sums-sve2": (
        "neoverse-n2",
        PROFILED,
        FIXED | F32_SUMS,
        "sve_ffhybrid_fp16fp32fp16_mla_6x4VL",
    ),
    "f32-sums-fhm": (V1, PROFILED, FIXED | F32_SUMS, "a64_ffhybrid_fp16fp32fp16_mla_6x16"),
    "f32-sums-fixed-without-fhm": (N1, PROFILED, FIXED | F32_SUMS, "unsupported"),
    "f32-sums-without-fhm": (N1, PROFILED, F32_SUMS, "a64_sgemm_8x12"),
    "fast-math-overrules-f32-sums": (
        N1,
        PROFILED,
        F32_SUMS | {"fast_math": 1},
        "a64_hybrid_fp16_mla_6x32",
    ),
    "overflow": (N1, (2**30, 1, 1), {"b": 2**25}, "unknown"),
    "width-decides": ("cpu+sve", PROFILED, {}, "unknown"),
    "width-given": ("cpu+sve256+model-v1", PROFILED, {}, "sve_hybrid_fp32_mla_6x4VL"),
    "width-not-needed": ("cpu+sve", (64, 16, 8), {}, "a64_smallK_hybrid_fp32_mla_8x4"),
    "sme2-one-row": (SME2, (1, 64, 64), {}, "sme2_gemv_fp32_mla_16VL"),
    "sme2-m-16": (SME2, (16, 64, 64), {}, f"sme2_{MOPA}_1VLx4VL"),
    "sme2-m-17": (SME2, (17, 64, 64), {}, f"sme2_{MOPA}_2VLx2VL"),
    "sme2-n-48": (SME2, (17, 48, 64), {}, f"sme2_{MOPA}_4VLx1VL"),
    "sme2-n-128": (SME2, (17, 128, 64), {}, f"sme2_{MOPA}_1VLx4VL"),
    "sme-n-128": (SME, (17, 128, 64), {}, f"sme_{MOPA}_2VLx2VL"),
    "narrower-sme2": (f"{SME2}+sme256", (16, 64, 64), {}, f"sme2_{MOPA}_1VLx4VL"),
    "wider-sme2": (f"{SME2}+sme1024", (17, 64, 64), {}, f"sme2_{MOPA}_1VLx4VL"),
    "before-sme": (f"{V1}+sme2", (1, 64, 64), {"b": 2}, "gemv_batched"),
}


@pytest.mark.parametrize(("target", "shape", "more", "kernel"), CASES.values(), ids=CASES)
def test_kernel(target, shape, more, kernel):
    cells = dict(zip("mnk", shape, strict=True)) | more
    assert answers(stock(target), "cpu-gemm", [cells]) == [{"kernel": kernel}]


def test_candidates_are_ranked_by_acls_estimates():
    steps = Selector(V1).trace("cpu-gemm", CpuGemm(*PROFILED)).attempts
    assert {step.path[-1].name: step.score for step in steps if step.score is not None} == {
        "sve_hybrid_fp32_mla_8x1VL": 2**63 - 1,
        "sve_hybrid_fp32_mla_6x4VL": 2170853888,
        "sve_interleaved_fp32_mla_8x3VL": 2917984256,
        "a64_sgemm_8x6": 2**63 - 1,
        "a64_hybrid_fp32_mla_8x4": 2**63 - 1,
        "a64_hybrid_fp32_mla_4x24": 2757618688,
        "a64_hybrid_fp32_mla_6x16": 2529699328,
        "a64_sgemm_8x12": 2870503424,
    }


@pytest.mark.parametrize(
    ("target", "more", "reason", "verified"),
    [
        (V1, {"fast_math": True}, "computes in bf16", True),
        (V1, {"multis": 2, "sections": 9}, "estimate", True),
        (V1, S8 | {"out_dtype": "s32"}, "estimate", False),
        (V1, F32_SUMS, "in f32", False),
        (f"{V1}+svef32mm", {}, "recommends", False),
        ("cpu+sve", {}, "+sve128", False),
        ("neoverse-v2+sme2", {}, "sme2", True),
        (f"{V1}+sme2", {}, "sme2", False),
    ],
)
def test_a_decision_says_why_and_whether_it_is_recorded(target, more, reason, verified):
    decision = Selector(target).select_cpu_gemm_kernel(CpuGemm(*PROFILED, **more))
    assert reason in decision.reason
    assert decision.verified == verified


def test_every_recorded_kernel_has_its_needs():
    recorded = {
        row["kernel"] for name in ("cpu", "cpu-releases") for row in rows(f"{name}/cpu-gemm")
    }
    assert recorded - RULES.needs.keys() == {"unsupported"}


@pytest.mark.parametrize("target", ["cortex-a76", "neoverse-n2", V1, "a64fx"])
def test_a_recorded_weight_format_is_the_one_that_a_rule_tells(target):
    selector = Selector(target)
    fixed = [
        row
        for row in rows("cpu-releases/cpu-gemm")
        if (row["release"], row["target"]) == ("53.2.0", target) and row["weight_format"]
    ]
    assert len(fixed) > 50
    told = weight_format(field("ukernel"), field("dtype"))
    for kernel, dtype, name in {(r["kernel"], r["dtype"], r["weight_format"]) for r in fixed}:
        known = Specializer().given(selector.target, fields={"ukernel": kernel, "dtype": dtype})
        assert constant(known.expr(told)) == name
    inputs = [
        {name: row[name] for name in KINDS["cpu-gemm"].inputs if name in row}
        | {"only_format": row["weight_format"]}
        for row in fixed
    ]
    assert answers_by("arrays", selector, "cpu-gemm", inputs) == [
        {"kernel": r["kernel"]} for r in fixed
    ]


@pytest.mark.parametrize("target", ["neoverse-n1", "ampere1", V1, "neoverse-v1+nosvebf16"])
@pytest.mark.parametrize("fast", [False, True])
def test_the_first_format_is_that_of_the_first_kernel_that_can_run(target, fast):
    lists = {"f32": floats.F32_FIXED, "f16": floats.F16_FIXED, "bf16": floats.BF16_TO_BF16}
    compared = set()
    for dtype, listed in lists.items():
        fields = {"dtype": dtype, "fast_math": fast, "accumulate_f32": False}
        known = Specializer().given(Selector(target).target, fields=fields)
        able = [each for each in listed.kernels if constant(known.expr(each.needs))]
        if able:
            first = known.expr(first_format(field("dtype"), field("fast_math")))
            told = weight_format(field("ukernel"), field("dtype"))
            chosen = Specializer().given(
                Selector(target).target, fields={"ukernel": able[0].name, "dtype": dtype}
            )
            assert constant(first) == constant(chosen.expr(told)) is not None
            compared.add(dtype)
    assert compared >= {"f32", "f16"}


def test_the_size_limit_covers_multis_and_sections():
    with pytest.raises(InputError, match="multis"):
        CpuGemm(2**16, 2**16, 2**16, multis=16, sections=16)
