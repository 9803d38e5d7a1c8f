"""The prover may fail to prove, but it must never call a rule dead that some problem fires."""

import itertools
import operator
import random

import numpy as np
import pytest

from kernelpick import NEWEST, Selector
from kernelpick.quantities import (
    b,
    dtype,
    has_images,
    in_c,
    is_f16,
    is_f32,
    is_float,
    k,
    m,
    n,
    op,
    r_mk,
    r_mn,
    r_mnk,
    r_nk,
    rhs_constant,
    workload,
)
from kernelpick.questions.kinds import KINDS
from kernelpick.rules import (
    Rules,
    all_of,
    any_of,
    ceil_div,
    double,
    during,
    maximum,
    minimum,
    otherwise,
    rule,
    single,
    truncate,
    use,
    where,
)
from kernelpick.rules.prove import Region, Spans, Translator
from kernelpick.rules.prove.reach import Reach
from kernelpick.rules.table import Use
from kernelpick.rules.walk import path_name, paths
from plugin_objects import plugin

NATIVE = use("native")


def is_impossible(condition, kind="gemm"):
    row = rule("only", condition, NATIVE)
    return Reach(KINDS[kind], Rules(row), NEWEST, {}).region((row,)).is_impossible()


IMPOSSIBLE = {
    "interval": (m > 8) & (m < 9),
    "fraction": (m > 8.2) & (m < 8.9),
    "below-one": m < 1,
    "types": is_f16 & is_f32,
    "no-type-left": is_float & ~is_f16 & (dtype != "f32"),
    "flag": rhs_constant & ~rhs_constant,
    "fact": has_images & ~has_images,
    "release": during(until="20.05"),
    "cases": ((m < 4) | (n < 4)) & (m > 9) & (n > 9),
    "excluded-values": (m < 4) & ~m.isin(1, 3) & (m != 2),
    "same-ratio": (r_mn > 2.5) & (r_mn <= 2.5),
    "ratio-and-sizes": (r_mn > 4) & (m < 100) & (n > 50),
    "r_mnk-above-r_mn": (r_mnk > 193.0) & (r_mn <= 1.5469),
    "chain-of-ratios": (r_mn > 2) & (r_nk > 2) & (r_mk < 3.9),
    "workload": (workload > 1000) & (m * n < 1000) & (b < 20),
    "two-sizes": (m < n) & (n <= m),
    "sizes-and-ratio": (m < n) & (r_mn > 1.01),
    "divisibility": (k % 8 == 0) & (k % 4 != 0),
    "no-multiple": (k % 16 == 0) & (k > 16) & (k < 32),
    "rounded-up": (ceil_div(m, 16) > 4) & (m <= 64),
    "choice": (where(is_f16, 8, 4) > m) & (m >= 8),
    "past-the-limit": m * n > 2**33,
}
POSSIBLE = {
    "one-value": (m > 8) & (m < 10),
    "on-the-threshold": (r_mn >= 2.5) & (r_mn <= 2.5),
    "on-every-threshold": (r_mn >= 2) & (r_nk >= 2) & (r_mk <= 4),
    # 2^24 + 1 rounds to 2^24 in float32.
    "rounding": (m > n) & (r_mn <= 1),
    "rounded-size": (m > 2**24) & (single(m) <= float(2**24)),
    "division-by-zero": (m / (n - 1) == 0) & (m > 5),
    "one-multiple": (k % 16 == 0) & (k > 16) & (k < 33),
    "negative-remainder": (m - 9) % 4 == 3,
}


@pytest.mark.parametrize("condition", IMPOSSIBLE.values(), ids=IMPOSSIBLE)
def test_proves(condition):
    assert is_impossible(condition)


@pytest.mark.parametrize("condition", POSSIBLE.values(), ids=POSSIBLE)
def test_does_not_prove_what_is_false(condition):
    assert not is_impossible(condition)


ALWAYS, NEVER, EITHER = (True, True), (False, False), (False, True)
SPANS = {
    "below": (m <= 8, m < 9, ALWAYS),
    "at-the-edge": (m <= 8, m < 8, EITHER),
    "equal-inside": (m <= 8, m == 4, EITHER),
    "unequal-outside": (m <= 8, m != 9, ALWAYS),
    "two-sizes": ((m <= 8) & (n >= 8), m > n, NEVER),
    "the-one-member": (m == 3, m.isin(3, 9), ALWAYS),
    "between-members": ((m > 3) & (m < 9), m.isin(3, 9), NEVER),
    "around-a-member": (m < 9, m.isin(3, 9), EITHER),
    "small-dividend": ((k >= 2) & (k <= 3), k % 4, (2, 3)),
    "remainder": ((k >= 2) & (k <= 4), k % 4, (0, 3)),
    "divisor-kept-positive": (n >= 15, 100 // (n - 5), (0, 10)),
    "past-float32": (m >= 4, m * m * m * m * m > 1000, ALWAYS),
}


@pytest.mark.parametrize(("known", "expr", "span"), SPANS.values(), ids=SPANS)
def test_spans(known, expr, span):
    translator = Translator(KINDS["gemm"], NEWEST)
    region = Region().given(translator.formula(known))
    assert Spans(region.spans)[translator.term(expr)] == span


def test_a_layer_has_only_the_sizes_of_its_op():
    assert is_impossible((op == "fc") & (in_c > 0), "layer")
    assert not is_impossible((op == "conv") & (r_mn == 0), "layer")


def test_choices_beside_the_point_do_not_hide_a_proof():
    unrelated = all_of(*((k != size) | (b != size) for size in range(2, 30)))
    corners = ((m > 4) | (n > 4)) & ((m < 4) | (n > 4)) & ((m > 4) | (n < 4)) & ((m < 4) | (n < 4))
    assert is_impossible(unrelated & corners)


SIZES = [*range(1, 10), 12, 16, 24]
GRID = np.array(list(itertools.product(SIZES, SIZES, SIZES, (1, 2, 5), range(3), range(2)))).T
COLUMNS = dict(zip(("m", "n", "k", "b", "dtype", "rhs_constant"), GRID, strict=True))
COLUMNS["dtype"] = np.array(["f32", "f16", "qasymm8"])[COLUMNS["dtype"]]
COMPARE = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def random_number(rng):
    x, y = rng.choices([m, n, k, b], k=2)
    step = rng.choice([2, 3, 4, 8])
    plain = [x, x, r_mn, r_mk, r_nk, r_mnk, workload, x * y, x % step, double(x) / y]
    odd = [x // step, x - y, x / (y - 2), (x - 5) // (y - 3), (x - 5) % y, minimum(x, y)]
    odd += [maximum(x * 2, y), where(is_f16, x, step), truncate(x / y), x * 0.1, x / (y - 1)]
    return rng.choice(plain if rng.random() < 0.7 else odd)


def random_condition(rng, depth=2):
    choice = rng.random()
    if depth and choice < 0.55:
        parts = [random_condition(rng, depth - 1) for _ in range(rng.randint(2, 3))]
        return rng.choice([all_of, all_of, any_of, lambda *p: ~any_of(*p)])(*parts)
    if choice > 0.9:
        return rng.choice([is_f16, is_float, rhs_constant, is_f32 == rhs_constant, m.isin(2, 4)])
    # Thresholds are values that the ratios take exactly, where rounding decides.
    constant = rng.choice([rng.choice(SIZES), rng.choice(SIZES) / rng.choice(SIZES), 0])
    other = random_number(rng) if rng.random() < 0.2 else constant
    return rng.choice(COMPARE)(random_number(rng), other)


def random_table(rng, depth=2):
    rows = []
    for number in range(rng.randint(2, 4)):
        then = random_table(rng, depth - 1) if depth and rng.random() < 0.4 else NATIVE
        rows.append(rule(f"r{number}", random_condition(rng), then))
    return Rules(*rows, *[otherwise(NATIVE, name="rest")] * (rng.random() < 0.5))


@pytest.mark.slow
def test_no_rule_that_fires_is_called_dead():
    rng, proved, unfired = random.Random(0), 0, 0
    for _ in range(120):
        table = random_table(rng)
        mine = plugin(select_gemm_kernel=table)
        fired = set(Selector("mali-g76", plugins=[mine]).batch("gemm", **COLUMNS)["rule"])
        reach = Reach(KINDS["gemm"], table, NEWEST, {})
        for path in paths(table):
            if isinstance(path[-1].then, Use):
                dead = reach.region(path).is_impossible()
                assert not (dead and path_name(path) in fired), [row.when for row in path]
                proved, unfired = proved + dead, unfired + (path_name(path) not in fired)
    assert proved > unfired / 2 > 100
