"""The micro-kernel tables, whole ops and the add workload through the releases.

Expected values are read from ACL's source at each tag, and for 53.2.0 from its binary's answers.
"""

import functools
import itertools
import random

import pytest

from kernelpick import AddKernel, CpuOp, NotKnownError, Selector
from kernelpick.explain.needs import unmet_needs
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.releases import RELEASES
from origins import decisions
from problems import random_rows
from stock_selectors import stock

RECORDED = ("23.05.1", "23.08", "24.04", "24.09", "25.02", "52.3.0", "52.6.0", "53.2.0")
NO_FP16, NEON, SVE, SVE2 = "cortex-a72", "cortex-a76", "neoverse-v1", "neoverse-v2"
SME, SME2 = f"{SVE2}+sme", f"{SVE2}+sme2"
QU8, QS8 = "qasymm8", "qasymm8_signed"
NO = "unsupported"


def decide(kind, release, target, op, dtype, options=""):
    problem = KINDS[kind].read_problem({"op": op, "dtype": dtype, "options": options})
    (decision,) = decisions(stock(target, release), kind, [problem])
    return decision


def shown(decision):
    """The answer, with a question mark if it is not verified."""
    return decision.answer if decision.verified else f"{decision.answer}?"


def assert_changes(kind, release, problem, before, after):
    earlier = RECORDED[RECORDED.index(release) - 1]
    assert [shown(decide(kind, r, *problem)) for r in (earlier, release)] == [before, after]


def act(target, dtype, function):
    return target, "activation", dtype, f"function={function}"


def pool(target, dtype, kind, more=""):
    return target, "pool2d", dtype, f"pooling={kind};pool_h=3;pool_w=3;stride_h=2;stride_w=2{more}"


Q8_LOOKUP = "neon_q8_activation_lut"


@pytest.mark.parametrize(
    ("release", "problem", "before", "after"),
    [
        ("23.08", act(NEON, QU8, "tanh"), "neon_qu8_activation", Q8_LOOKUP),
        ("23.08", act(SVE2, QS8, "leaky_relu"), "sve2_qs8_activation", Q8_LOOKUP),
        ("23.08", act(SVE2, QU8, "leaky_relu"), Q8_LOOKUP, Q8_LOOKUP),
        ("23.08", act(NEON, QU8, "relu"), "neon_qu8_activation", Q8_LOOKUP),
        ("24.04", act(NEON, QU8, "relu"), Q8_LOOKUP, "neon_qu8_activation"),
        ("24.04", act(SVE, "f16", "logistic"), "sve_fp16_activation", "sve_fp16_activation_lut"),
        ("24.09", act(SVE, "f16", "tanh"), "sve_fp16_activation", "sve_fp16_activation_lut"),
        ("24.09", act(SME2, "f32", "logistic"), "sve_fp32_activation", "sme2_fp32_logistic"),
        ("24.04", (SVE, "cast", "f32", "to=bf16"), "neon_fp32_to_bf16_cast", NO),
        ("24.04", (SVE, "cast", "bf16", "to=f32"), "neon_bf16_cast", NO),
        ("24.04", (NEON, "cast", "bf16", "to=f32"), NO, NO),
        ("24.04", (SVE, "softmax", "f32"), "sve_fp32_softmax_logits_1d?", "neon_fp32_softmax"),
        (
            "24.04",
            (SVE, "softmax", QU8, "log=1"),
            "neon_qu8_softmax_logits_1d?",
            "neon_qu8_log_softmax",
        ),
        (
            "24.09",
            (SME2, "softmax", QU8, "sme2_vl=512"),
            "neon_qu8_softmax",
            "sme2_qu8_softmax_lut_512VL",
        ),
        ("25.02", (SVE, "softmax", "bf16"), NO, "sve_bf16_softmax"),
        ("25.02", (NEON, "direct_conv2d", "f32", "layout=nchw"), "neon_fp32_nchw_directconv2d", NO),
        ("25.02", (NEON, "direct_conv2d", "f16"), NO, "neon_fp16_nhwc_directconv2d"),
        (
            "24.09",
            (NEON, "direct_conv3d", "f16"),
            "neon_fp16_directconv3d?",
            "neon_fp16_directconv3d",
        ),
        (
            "25.02",
            (NEON, "mean_stddev", "f32"),
            "fp32_neon_meanstddevnorm?",
            "fp32_neon_meanstddevnorm",
        ),
        ("24.09", (NEON, "scatter", "f32"), f"{NO}?", NO),
        ("25.02", (NEON, "scatter", "f32"), NO, "neon_fp32_scatter"),
        ("25.02", (NEON, "dynamic_gemm", "f32"), f"{NO}?", "neon_fp32_dynamic_gemm"),
        ("53.2.0", (NEON, "topkv", QS8), f"{NO}?", "neon_qs8_topkv"),
        ("53.2.0", (SVE, "topkv", QS8), f"{NO}?", "sve_qasymm8_signed_topkv"),
        ("53.2.0", ("cpu+sve", "topkv", "f16"), f"{NO}?", NO),
    ],
)
def test_what_a_release_changed_in_a_table(release, problem, before, after):
    assert_changes("ukernel", release, problem, before, after)


PADDED, NEW_SCALE = ";pad_w=1;count_padding=1", ";requantize=1"
UNKNOWN_SCALES = ";scales_unknown=1"
QU8_TABLE, QS8_TABLE = "neon_qu8_nhwc_poolMxN", "neon_qs8_nhwc_poolMxN"


def generic(start, kind):
    return f"{start}_nhwc_{kind}_generic_depthfirst"


@pytest.mark.parametrize(
    ("release", "problem", "before", "after"),
    [
        (
            "24.04",
            pool(NEON, "f16", "max"),
            f"{generic('a64_fp16', 'max')}?",
            generic("a64_fp16", "max"),
        ),
        ("24.04", pool(NO_FP16, "f16", "max"), f"{NO}?", NO),
        ("25.02", pool(SME2, "f32", "max"), generic("sve_fp32", "max"), generic("sme_fp32", "max")),
        ("53.2.0", pool(SME, QS8, "avg"), generic("sme_s8", "avg"), generic("sve_s8", "avg")),
        ("53.2.0", pool(SME, QS8, "max"), generic("sme_s8", "max"), generic("sme_s8", "max")),
        ("53.2.0", pool(SME2, QS8, "avg"), generic("sme_s8", "avg"), generic("sme_s8", "avg")),
        ("53.2.0", pool(NEON, QU8, "max", NEW_SCALE), QU8_TABLE, generic("a64_u8q", "max")),
        ("53.2.0", pool(SVE2, QS8, "max", NEW_SCALE), QS8_TABLE, generic("sve_s8q", "max")),
        ("53.2.0", pool(NEON, QU8, "avg", NEW_SCALE), QU8_TABLE, QU8_TABLE),
        ("53.2.0", pool(NEON, QU8, "max", PADDED), QU8_TABLE, generic("a64_u8", "max")),
        ("53.2.0", pool(NEON, QS8, "avg", PADDED), generic("a64_s8", "avg"), NO),
        ("53.2.0", pool(NEON, QS8, "avg", PADDED + NEW_SCALE), NO, NO),
        (
            "53.2.0",
            pool(NEON, QS8, "avg", ";pad_w=1"),
            generic("a64_s8", "avg"),
            generic("a64_s8", "avg"),
        ),
        (
            "53.2.0",
            pool(NEON, QS8, "max", ";pad_w=2;count_padding=1"),
            generic("a64_s8", "max"),
            generic("a64_s8", "max"),
        ),
        ("53.2.0", pool(NEON, QS8, "max", ";pad_w=3;count_padding=1"), NO, NO),
        # Scales that are not known matter only where they decide.
        ("53.2.0", pool(NEON, QU8, "max", PADDED + UNKNOWN_SCALES), QU8_TABLE, "unknown?"),
        ("53.2.0", pool(NEON, QS8, "avg", PADDED + UNKNOWN_SCALES), "unknown?", NO),
        ("53.2.0", pool(NEON, QS8, "max", NEW_SCALE + UNKNOWN_SCALES), "unknown?", "unknown?"),
        # Nothing else is recorded whole, and the tables vouch for an op in 52.3.0 alone.
        ("52.6.0", pool(NEON, "f32", "l2"), "neon_fp32_nhwc_poolMxN", "neon_fp32_nhwc_poolMxN?"),
        ("52.3.0", (NEON, "add", "f32"), "neon_fp32_add?", "neon_fp32_add"),
        ("52.6.0", (NEON, "add", "f32"), "neon_fp32_add", "neon_fp32_add?"),
        ("53.2.0", (NEON, "topkv", "f32", "rank=2"), f"{NO}?", "neon_fp32_topkv?"),
        ("53.2.0", (NEON, "topkv", "f32", "rank=3"), f"{NO}?", f"{NO}?"),
        ("23.08", act(NEON, QS8, "gelu"), f"{NO}?", f"{Q8_LOOKUP}?"),
        ("23.08", act(NEON, QU8, "gelu"), "neon_qu8_activation?", f"{Q8_LOOKUP}?"),
        ("23.08", (NEON, "cast", "s64", "to=f32"), f"{NO}?", "CpuCastKernel?"),
        ("24.04", (NEON, "cast", "s32", "to=s64"), f"{NO}?", "CpuCastKernel?"),
        ("24.04", (SVE, "cast", "f32", "to=bf16"), "neon_fp32_to_bf16_cast?", f"{NO}?"),
        (
            "24.04",
            (NEON, "scale", "f16", "interpolation=bilinear;layout=nchw"),
            "scale_bilinear_nchw?",
            "fp16_bilinear_neon_scale_nchw?",
        ),
    ],
)
def test_what_a_release_changed_in_a_whole_op(release, problem, before, after):
    assert_changes("cpu-op", release, problem, before, after)


@pytest.mark.parametrize(
    ("release", "expected"),
    [("22.02", "neon_fp32_add"), ("24.05", "neon_fp32_add"), ("52.4.0", "neon_fp32_add?")],
)
def test_the_table_of_add_is_recorded_in_every_release_to_52_3(release, expected):
    assert shown(decide("ukernel", release, NEON, "add", "f32")) == expected


def test_the_other_tables_are_not_known_before_the_first_recording():
    with pytest.raises(NotKnownError, match=r"only the op add is recorded before 23\.05\.1"):
        Selector(NEON, "23.05").select_cpu_ukernel(CpuOp(op="sub"))


def test_the_add_workload_carries_on_as_not_verified():
    span = RELEASES[RELEASES.index("23.05.1") :]
    found = [Selector("neoverse-n1", r).select("add-mws", AddKernel("neon_fp32_add")) for r in span]
    assert {decision.answer.mws for decision in found} == {24536}
    assert [decision.release for decision in found if decision.verified] == ["52.3.0"]


@functools.cache
def random_ops(kind):
    """Random problems, and more of those whose answers have changed."""
    rng = random.Random(1)
    rows = random_rows(kind, 500)
    for row in random_rows(kind, 700, seed=1):
        op = rng.choice(["activation", "activation", "softmax", "cast", "pool2d", "pool2d"])
        whole_build = {name: False for name in row if name.startswith("without_")}
        needed = {"function": row["function"] or "relu", "to": row["to"] or "bf16"}
        rows.append(row | whole_build | needed | {"op": op, "pool_h": 3, "pool_w": 3})
    return rows


def answered(selector, kind, rows):
    columns = selector.batch(kind, **{name: [row[name] for row in rows] for name in rows[0]})
    return [columns.decision(row) for row in range(len(rows))]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "target"), [("ukernel", SME2), ("cpu-op", SME)])
def test_a_release_between_two_recordings_answers_where_they_agree(kind, target):
    every_op = random_ops(kind)
    but_add = [row for row in every_op if row["op"] != "add"]
    outcomes = set()
    for pair in itertools.pairwise(RECORDED):
        rows = but_add if kind == "ukernel" and pair[0] not in RECORDED[-3:] else every_op
        old, new = (answered(Selector(target, release), kind, rows) for release in pair)
        agreed = [a.answer if a.answer == b.answer else None for a, b in zip(old, new, strict=True)]
        outcomes |= {answer is None for answer in agreed}
        for release in RELEASES[RELEASES.index(pair[0]) + 1 : RELEASES.index(pair[1])]:
            found = answered(Selector(target, release), kind, rows)
            assert [d.answer for d in found] == [answer or "unknown" for answer in agreed], release
            assert not any(decision.verified for decision in found), release
    assert outcomes == {True, False}


@pytest.mark.slow
@pytest.mark.parametrize("release", RECORDED)
@pytest.mark.parametrize("kind", ["ukernel", "cpu-op"])
def test_every_answer_meets_its_own_needs(kind, release):
    selector = Selector(SME, release)
    for problem in map(KINDS[kind].read_problem, random_ops(kind)[::3]):
        decision = selector.select(kind, problem)
        if not decision.rule.endswith("-without-fp16"):
            assert unmet_needs(selector, kind, problem, decision.answer) == ()
