"""The three evaluators give one meaning to any table, and that meaning is C's."""

import random

import numpy as np
import pytest

import recorded
from kernelpick import Blocks, Gemm, InputError, PluginError, Selector
from kernelpick.quantities import adj_lhs, b, dtype, has_images, k, m, n, r_mn, workload
from kernelpick.rules import (
    Cheapest,
    Nearest,
    Rules,
    all_of,
    ask,
    ceil_div,
    double,
    field,
    maximum,
    minimum,
    otherwise,
    refuse,
    rule,
    single,
    truncate,
    use,
    where,
)
from plugin_objects import plugin
from problems import random_rows
from recorded import answers, answers_by


def selector_with(hook, table):
    return Selector("mali-g76", plugins=[plugin("Table", **{hook: table})])


def holds(condition, **shape):
    table = Rules(rule("yes", condition, use("native")), otherwise(use("reshaped")))
    # A second row keeps the array path from folding the columns into scalars.
    rows = [{"m": 1, "n": 1, "k": 1, "b": 1} | shape, {"m": 9, "n": 8, "k": 7, "b": 6}]
    found = answers(selector_with("select_gemm_kernel", table), "gemm", rows)
    return found[0]["kernel"] == "native"


@pytest.mark.parametrize(
    ("condition", "shape", "expected"),
    [
        pytest.param(r_mn <= 0.1, {"n": 10}, True, id="float32 meets float32"),
        pytest.param(r_mn < 0.1, {"n": 10}, False, id="and is not below it"),
        pytest.param(r_mn <= double(0.1), {"n": 10}, False, id="float32 0.1 is above double 0.1"),
        pytest.param(double(m) / n <= 0.1, {"n": 10}, True, id="doubles stay doubles"),
        pytest.param(single(m) > 2.0**24, {"m": 2**24 + 1}, False, id="a tie rounds to even"),
        pytest.param(single(m) == 2.0**24 + 4, {"m": 2**24 + 3}, True, id="or up to even"),
        pytest.param(workload <= 1595.2, {"m": 31904}, True, id="at a threshold"),
        pytest.param(workload <= 1595.2, {"m": 31905}, False, id="just past it"),
        pytest.param(m <= 72.5, {"m": 72}, True, id="whole against fraction"),
        pytest.param(m // (n - 1) == 0, {"m": 5}, True, id="whole division by zero"),
        pytest.param(m / (n - 1) == 0, {"m": 5}, True, id="division by zero"),
        pytest.param(ceil_div(m, 4) == 2, {"m": 5}, True, id="rounding up"),
        pytest.param(m * m * m > 5, {"m": 2**30}, True, id="past 64 bits"),
        pytest.param(m * m * m // m % 7 == 1, {"m": 2**30}, True, id="and back within them"),
        pytest.param(m * m * m / n > 1e27, {"m": 2**30}, True, id="and as a float"),
    ],
)
def test_arithmetic_is_that_of_c(condition, shape, expected):
    assert holds(condition, **shape) == expected


@pytest.mark.parametrize(
    ("shape", "expected"),
    [((10, 1), 1), ((11, 3), 2), ((11, 2), 2), ((2**30, 1), 3), ((5, 3), 1)],
)
def test_nearest_cuts_the_distance_and_the_first_row_wins(shape, expected):
    rows = [
        ((9, 1), use(Blocks(1, 1))),
        ((11, 2), use(Blocks(2, 1))),
        ((999, 1), use(Blocks(3, 1))),
    ]
    selector = selector_with("configure_matmul", Rules(otherwise(Nearest((m, n), rows))))
    inputs = [{"m": shape[0], "n": shape[1], "k": 1}, {"m": 7, "n": 7, "k": 7}]
    assert answers(selector, "matmul-config", inputs)[0]["m0"] == str(expected)


def random_table(rng):
    gemm = ask("gemm", m=minimum(m, 999), n=minimum(n, 999), k=k, dtype=dtype)
    config = ask("gemm-config", kernel="reshaped", m=minimum(m, 99), n=9, k=k, dtype=dtype)

    def whole(depth):
        if depth == 0:
            return rng.choice([m, n, k, b, config.m0])
        x, y = whole(depth - 1), rng.choice([whole(0), rng.randint(1, 40)])
        return rng.choice(
            [x + y, x - y, x // y, x % y, (x % 999) * y, minimum(x, y), maximum(x, y)]
            + [where(test(depth - 1), x, y)]
            + [truncate(minimum(real(depth - 1), 1e6))] * (depth == 1)
        )

    def real(depth):
        if depth == 0:
            return rng.choice([r_mn, workload, single(k), k / 7.0])
        x, y = real(depth - 1), rng.choice([k, 0.3, n, double(0.7)])
        return rng.choice([x * y, x / y, x + y, x - y, where(test(0), x, y)])

    def test(depth):
        if depth == 0:
            return rng.choice(
                [
                    adj_lhs,
                    has_images,
                    m > n,
                    dtype == "f16",
                    k % 2 == 0,
                    gemm.kernel == "reshaped",
                    config.answered,
                    config.lhs_transpose,
                ]
            )
        x, y = test(depth - 1), test(rng.randrange(depth))
        number = real(depth) if rng.random() < 0.5 else whole(depth)
        return rng.choice([x & y, x | y, ~x, number <= rng.choice([1, 0.5, 40.0, 1000])])

    def outcome(depth):
        kind = rng.randrange(6 if depth else 3)
        if kind < 3:
            computed = use(Blocks, m0=whole(2) % 8 + 1, n0=2, export_to_cl_image=test(1))
            return [use(Blocks(rng.randint(1, 9), 1)), computed, refuse("no")][kind]
        rows = [rule(f"r{i}", test(2), outcome(depth - 1)) for i in range(3)]
        if kind == 3:
            points = [(rng.randint(1, 300), rng.randint(1, 300)) for _ in rows]
            return Nearest((m, k), [(p, row.then) for p, row in zip(points, rows, strict=True)])
        return Rules(*rows) if kind == 4 else Cheapest(*((row, whole(1)) for row in rows))

    return Rules(*(rule(f"top{i}", test(2), outcome(2)) for i in range(3)))


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 40))]
)
def test_random_tables_mean_the_same_everywhere(seed):
    selector = selector_with("configure_matmul", random_table(random.Random(seed)))
    rows = random_rows("matmul-config", 120, seed)
    answers(selector, "matmul-config", rows)  # It asserts that the evaluators agree.


@pytest.mark.parametrize("seed", range(8))
def test_a_large_batch_decides_as_small_ones_do(seed):
    """Only a large one copies out the few rows that a condition has left open."""
    selector = selector_with("configure_matmul", random_table(random.Random(seed)))
    sizes = np.exp(np.random.default_rng(seed).uniform(0, 9, (3, 12_000))).astype(int)

    def decided(part):
        columns = selector.batch("matmul-config", **dict(zip("mnk", part, strict=True)))
        return [*zip(*columns.values(), columns.origin("verified"), strict=True)]

    assert decided(sizes) == [row for part in np.split(sizes, 4, axis=1) for row in decided(part)]


def test_needs_of_many_kernels_hold_only_for_their_own():
    names = ["native", "reshaped", "reshaped_only_rhs", "native_v1", "reshaped_v1"]
    asked = ask("gemm", m=m, n=n, k=k).kernel
    needs = [~asked.isin(name) | (k != size) for size, name in enumerate(names, 1)]
    needs += [~asked.isin(*names[:count]) | (k != 10 + count) for count in range(1, 6)]
    table = Rules(
        rule("refused", asked == "unsupported", refuse("no")),
        rule("met", all_of(*needs), use(Blocks(1, 1))),
        otherwise(use(Blocks(2, 1))),
    )
    rows = [{"m": 1, "n": 8, "k": size} for size in range(1, 17)]  # One row: reshaped_only_rhs.
    found = answers(selector_with("configure_matmul", table), "matmul-config", rows)
    assert [size for size, each in enumerate(found, 1) if each["m0"] == "2"] == [3, 13, 14, 15]


def test_rows_keep_their_places_across_chunks():
    table = Rules(otherwise(use(Blocks, m0=m % 7 + 1, n0=where(m % 2 == 0, 2, 4))))
    ms = np.arange(1, 200_001)
    columns = selector_with("configure_matmul", table).batch("matmul-config", m=ms, n=1, k=1)
    assert (columns["m0"] == ms % 7 + 1).all()
    assert (columns["n0"] == 2 + 2 * (ms % 2)).all()


def test_a_name_may_be_computed():
    table = Rules(otherwise(use(where(m > 4, "native", "unsupported"))))
    rows = [{"m": size, "n": 1, "k": 1} for size in (4, 5)]
    found = answers(selector_with("select_gemm_kernel", table), "gemm", rows)
    assert found == [{"kernel": "unsupported"}, {"kernel": "native"}]


def test_a_nested_table_hands_on_and_names_its_path():
    inner = Rules(rule("wide", n > 8, use("native"), "it is wide"))
    table = Rules(rule("tall", m > 8, inner, "it is tall"), otherwise(use("reshaped")))
    select = selector_with("select_gemm_kernel", table).select_gemm_kernel
    both, tall = select(Gemm(9, 9, 1)), select(Gemm(9, 8, 1))
    assert (both.answer, both.rule, both.reason) == ("native", "tall/wide", "it is wide")
    assert (tall.answer, tall.rule) == ("reshaped", "otherwise")


@pytest.mark.parametrize("how", recorded.PATHS)
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (Rules(otherwise(use(Blocks, m0=m - 1, n0=1))), "m0 must be"),
        (Rules(otherwise(use("native"))), "must be a Blocks"),
        (Rules(rule("r", field("in_c") > 1, use(Blocks(1, 1)))), "reads in_c"),
        (Rules(rule("r", ask("layer", op="fc").answered, use(Blocks(1, 1)))), "cannot ask layer"),
    ],
)
def test_a_bad_table_is_blamed_on_its_plugin(table, message, how):
    rows = [{"m": 1, "n": 1, "k": 1}, {"m": 2, "n": 2, "k": 2}]
    with pytest.raises(PluginError, match=f"plugin Table, hook configure_matmul.*{message}"):
        answers_by(how, selector_with("configure_matmul", table), "matmul-config", rows)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: m > 1 and n > 1, "join conditions with &"),
        (lambda: 1 < m < 9, "chained comparisons"),
        (lambda: m > 1 & n, "in brackets"),
        (lambda: dtype == "f23", "dtype cannot be 'f23'"),
        (lambda: rule("r", m > 1, "native"), r"leads to use\("),
        (lambda: rule("r", m > 1, use("native"), since="19.05"), "unknown release"),
    ],
)
def test_slips_in_writing_a_rule_are_explained(write, message):
    with pytest.raises(InputError, match=message):
        write()
