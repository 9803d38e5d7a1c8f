"""Seeded random problems of every kind: explanations are true, and suggestions and cliffs work."""

import contextlib
import itertools
import json
import operator
import random
import re

import pytest

from kernelpick import UNKNOWN, UNSUPPORTED, InputError, Selector
from kernelpick.explain import Verdict, cliffs, explain, suggest, unmet_needs
from kernelpick.explain.relevance import DISPATCH_FIELDS
from kernelpick.questions.kinds import KINDS
from kernelpick.reports.explanation import explanation_json, explanation_text
from kernelpick.rules.evaluate.traced import Scope
from problems import random_problems

pytestmark = pytest.mark.slow

GPUS = ("mali-t800", "mali-g52", "mali-g76", "mali-g77", "mali-g715")
CPUS = ("cortex-a53", "neoverse-v2")
TARGETS = {"gpu": GPUS, "cpu": CPUS, "any": (*GPUS[2:], *CPUS)}
CASES = [(name, target) for name, kind in KINDS.items() for target in TARGETS[kind.device]]
SELECTORS = {target: Selector(target) for target in (*GPUS, *CPUS)}
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

every_hook = pytest.mark.parametrize(("kind", "target"), CASES)


def sample(kind, target, count):
    return random_problems(kind, count, seed=f"{kind} {target}")


def all_true(selector, explanation, problem):
    chain = selector.chain(explanation.kind)
    sources = {source.plugin: source for source in chain.sources}
    return all(
        Scope(chain, sources[step.plugin], problem).value(fact.condition)
        for step in explanation.steps
        for fact in step.facts
    )


def crossed(problem, donor, rng):
    """A problem of the same type and op, with some of another's values."""
    free = [name for name in vars(donor) if name not in DISPATCH_FIELDS and rng.random() < 0.3]
    try:
        return type(problem)(**vars(problem) | {name: getattr(donor, name) for name in free})
    except InputError:
        return None


def branch(why, rule):
    """A rule's name, down to where distances or estimates take over from facts."""
    return rule.split("/")[-2:-1] if why.ranking else rule.partition("near-")[0]


def check_wording(text, problem):
    """The numbers that a reader sees are the problem's, and stand in the order stated."""
    for name, number in re.findall(r"(?:^|[(,] ?)(\w+) = (\d+)\b(?!\.)", text):
        assert getattr(problem, name, int(number)) == int(number), text
    if found := re.fullmatch(r".+ = ([\d.e+-]+) ([<>]=?) (?:.+ = )?([\d.e+-]+)", text):
        assert SIGNS[found[2]](float(found[1]), float(found[3])), text


@every_hook
def test_the_facts_are_true_and_the_steps_are_the_decisions_path(kind, target):
    selector = SELECTORS[target]
    for problem in sample(kind, target, 8):
        whole = explain(selector, kind, problem)
        for part in whole.with_links():
            assert part.decision == selector.select(part.kind, part.problem)
            assert all_true(selector, part, part.problem)
            for step in part.steps:
                for fact in step.facts:
                    check_wording(fact.text, part.problem)
                assert not step.held or f"{part.decision.rule}/".startswith(f"{step.rule}/")
            for other in part.alternatives:
                assert other.reasons
                assert other.answer != part.decision.answer
        assert max(map(len, explanation_text(whole).splitlines())) <= 100
        assert json.loads(json.dumps(explanation_json(whole)))["rule"] == whole.decision.rule


@pytest.mark.parametrize(
    ("kind", "target"), [case for case in CASES if not KINDS[case[0]].composite]
)
def test_the_facts_lead_to_the_rule_for_any_problem_that_they_are_true_of(kind, target):
    selector, rng, problems = SELECTORS[target], random.Random(0), sample(kind, target, 30)
    pairs = []
    for problem in problems[:8]:
        why = explain(selector, kind, problem)
        if why.decision.rule == "no-kernel":
            # This guard comes after every kernel, so it has a reason and no facts.
            assert why.decision.answer is UNSUPPORTED
            continue
        others = filter(None, (crossed(problem, donor, rng) for donor in problems))
        pairs += [(why, other) for other in others if all_true(selector, why, other)]
    assert pairs
    for why, other in pairs:
        decision = selector.select(kind, other)
        if branch(why, decision.rule) != branch(why, why.decision.rule):
            # Steps leave out the guards against bad input, and ACL's defects.
            guarded = decision.answer in (UNKNOWN, UNSUPPORTED)
            assert guarded or explain(selector, kind, other).defect, (why.problem, other)


def gemm_kernel_runs(kernel, problem, target):
    """What ACL's GEMM kernels accept, stated apart from the tables."""
    is_float = problem.dtype in ("f32", "f16")
    is_asymmetric = problem.dtype in ("qasymm8", "qasymm8_signed")
    if kernel == "reshaped":
        return is_float
    if kernel == "reshaped_only_rhs_mmul":
        return target == "mali-g715" and (is_float or is_asymmetric) and problem.k % 4 == 0
    return is_float or is_asymmetric or problem.dtype in ("qsymm8", "qsymm8_per_channel")


@pytest.mark.parametrize("target", GPUS)
def test_a_gemm_kernel_cannot_run_exactly_where_acl_would_refuse_it(target):
    verdicts = set()
    for problem in sample("gemm", target, 40):
        for other in explain(SELECTORS[target], "gemm", problem).alternatives:
            runs = gemm_kernel_runs(other.answer, problem, target)
            assert (other.verdict is not Verdict.CANNOT_RUN) == runs, (problem, other)
            verdicts.add(other.verdict)
    assert verdicts == {Verdict.CANNOT_RUN, Verdict.NOT_PREFERRED}


@pytest.mark.parametrize("kind", ["ukernel", "cpu-gemm"])
def test_no_sve_kernel_can_run_on_a_cpu_without_sve(kind):
    whys = [explain(SELECTORS["cortex-a53"], kind, each) for each in sample(kind, "cortex-a53", 20)]
    others = [other for why in whys for other in why.alternatives if other.answer.startswith("sve")]
    assert {other.verdict for other in others} == {Verdict.CANNOT_RUN}


def first_column(selector, kind, problem):
    """The part of an answer that is wanted here: its name, or else n0."""
    cells = KINDS[kind].answer_cells(selector.select(kind, problem).answer)
    column = "n0" if kind.endswith("-config") else next(iter(cells))
    return column, cells[column]


def one_change_away(problem):
    """The problem with each of some changes that a suggestion may make."""
    values = vars(problem)
    edits = [{"dtype": "f32"}, {"dtype": "f16"}, {"dtype": "qasymm8"}]
    edits += [{"layout": "nhwc"}, {"layout": "nchw"}, {"fast_math": True}]
    edits += [{name: values[name] + 12} for name in ("m", "n", "k") if values.get(name)]
    return [type(problem)(**values | edit) for edit in edits if edit.keys() <= values.keys()]


def reachable_wants(selector, kind, problem):
    """Other answers that can run, and that one change is known to get."""
    given = first_column(selector, kind, problem)
    for other in one_change_away(problem):
        answer, want = selector.select(kind, other).answer, first_column(selector, kind, other)
        is_another = want != given and answer not in (UNKNOWN, UNSUPPORTED)
        if is_another and not unmet_needs(selector, kind, other, answer):
            yield problem, want


# Nothing that a suggestion may change moves the minimum workload size.
@pytest.mark.parametrize(("kind", "target"), [case for case in CASES if case[0] != "add-mws"])
def test_an_answer_one_change_away_is_suggested_and_each_suggestion_gets_it(kind, target):
    selector, problems = SELECTORS[target], sample(kind, target, 60)
    wants = (want for problem in problems for want in reachable_wants(selector, kind, problem))
    chosen = list(itertools.islice(wants, 3))
    assert chosen
    for problem, (column, value) in chosen:
        text = f"{column}={value}" if KINDS[kind].record else value
        suggestions = suggest(selector, kind, problem, text)
        assert suggestions, (problem, text)
        for suggestion in suggestions:
            edits = {change.field: change.after for change in suggestion.changes}
            assert type(problem)(**vars(problem) | edits) == suggestion.problem
            assert first_column(selector, kind, suggestion.problem) == (column, value)


def beside_a_flip(selector, kind, problem, name):
    """The problem with one size moved to 1% under where its answer flips, if it does."""

    def at(size):
        return type(problem)(**vars(problem) | {name: size})

    def choice(size):
        cells = KINDS[kind].answer_cells(selector.select(kind, at(size)).answer)
        return [cell for column, cell in cells.items() if column not in ("v0", "h0")]

    low, high = 64, 8192
    if choice(low) == choice(high):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if choice(middle) == choice(low) else (low, middle)
    return at(low - low // 100)


def near_flips(kind, target):
    for problem in sample(kind, target, 60):
        for name in ("m", "n", "k", "in_c", "out_c"):
            if vars(problem).get(name):
                # Not every size makes a valid problem.
                with contextlib.suppress(InputError):
                    if moved := beside_a_flip(SELECTORS[target], kind, problem, name):
                        yield moved


WITH_THRESHOLDS = {
    "gemm": ("mali-g52", "mali-g76"),
    "gemm-config": GPUS,
    "matmul-config": GPUS[:4],
    "direct-config": ("mali-g52", "mali-g77"),
    "indirect-config": ("mali-g76", "mali-g715"),
    "conv": ("mali-g76",),
    "layer": GPUS[2:],
}


@pytest.mark.parametrize(
    ("kind", "target"), [case for case in CASES if case[1] in WITH_THRESHOLDS.get(case[0], ())]
)
def test_beside_thresholds_there_are_cliffs_and_each_is_near_and_flips_the_answer(kind, target):
    selector = SELECTORS[target]
    found = [(p, cliff) for p in near_flips(kind, target) for cliff in cliffs(selector, kind, p)]
    assert found
    for problem, cliff in found:
        assert 0 < abs(cliff.distance) <= 0.03
        assert selector.select(kind, cliff.problem).answer != selector.select(kind, problem).answer


@pytest.mark.parametrize("target", ["mali-g52", "mali-g76"])
def test_a_cliff_is_the_very_size_at_which_the_kernel_type_flips(target):
    selector, problems = SELECTORS[target], list(near_flips("gemm", target))
    assert problems
    for problem in problems:
        nearest, *_ = cliffs(selector, "gemm", problem)
        (change,) = nearest.changes
        one_short = change.after - 1 if change.after > change.before else change.after + 1
        short = type(problem)(**vars(problem) | {change.field: one_short})
        assert selector.select("gemm", short).answer == nearest.before


def test_a_flip_in_the_order_of_estimates_is_no_cliff():
    problems = list(near_flips("cpu-gemm", "neoverse-v2"))
    assert problems
    assert not any(cliffs(SELECTORS["neoverse-v2"], "cpu-gemm", each) for each in problems)


@pytest.mark.parametrize(
    ("kind", "target"),
    [("gemm", "mali-g76"), ("gemm-config", "mali-g77"), ("conv", "mali-g71"), ("conv", "mali-g77")],
)
def test_the_releases_are_those_that_give_this_answer_by_this_rule(kind, target):
    selector = Selector(target)
    known = selector.known_releases(kind)
    history = {r: Selector(target, r, selector.registry) for r in known if not r.is_commit}

    def outcome(selector, problem):
        trace = selector.trace(kind, problem)
        spans = [(row.since, row.until) for row in trace.path]
        return trace.decision.answer, trace.decision.rule, spans

    for problem in sample(kind, target, 12):
        today = outcome(selector, problem)
        expected = [r for r, then in history.items() if outcome(then, problem) == today]
        assert list(explain(selector, kind, problem).releases) == expected
