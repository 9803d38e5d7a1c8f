"""Regrouping needs for the compiler keeps their truth, and explanations keep their causes."""

import itertools

import pytest

from kernelpick import Conv, Gemm, Selector
from kernelpick.explain import explain
from kernelpick.quantities import k, m, n
from kernelpick.rules import Rules, all_of, otherwise, rule, use
from plugin_objects import plugin

ROW, COLUMN, SHALLOW = m == 1, n == 1, k == 1
CASES = {
    "one case": ([ROW | COLUMN, ROW | SHALLOW], lambda a, b, c: a or (b and c)),
    "the case alone, first": ([ROW, ROW | COLUMN], lambda a, b, c: a),
    "the case alone, last": ([ROW | COLUMN, ROW], lambda a, b, c: a),
    "a case in a case": (
        [ROW | COLUMN | SHALLOW, ROW | COLUMN | ~SHALLOW],
        lambda a, b, c: a or b,
    ),
    "no neighbours": ([ROW | COLUMN, SHALLOW, ROW | ~COLUMN], lambda a, b, c: a and c),
}


@pytest.mark.parametrize(("needs", "holds"), CASES.values(), ids=CASES)
def test_needs_that_share_a_case_hold_as_written(needs, holds):
    table = Rules(rule("yes", all_of(*needs), use("native")), otherwise(use("reshaped")))
    selector = Selector("g76", plugins=[plugin(select_gemm_kernel=table)])
    for sizes in itertools.product((1, 2), repeat=3):
        is_native = selector.select_gemm_kernel(Gemm(*sizes)).answer == "native"
        assert is_native == holds(*(size == 1 for size in sizes))


def test_a_method_that_cannot_run_fails_its_rule_with_the_cause():
    conv = Conv(in_h=32, in_w=32, in_c=64, out_c=8, kernel_h=7, kernel_w=7, layout="nchw")
    steps = {step.rule: step for step in explain(Selector("g76"), "conv", conv).steps}
    (fact,) = steps["nchw/fft"].facts
    assert fact.need_name == "half-kernel-padding"
