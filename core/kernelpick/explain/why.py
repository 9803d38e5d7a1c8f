"""From the trace of a decision to its explanation."""

from collections.abc import Iterable, Iterator

from kernelpick.explain.explanation import Explanation, Neighbour, Quantity, Ranked, RuleTried
from kernelpick.explain.facts import facts, formula
from kernelpick.explain.needs import unmet_in
from kernelpick.explain.releases import releases_of
from kernelpick.explain.relevance import is_irrelevant
from kernelpick.explain.why_not import alternatives
from kernelpick.questions.answers import leaves_acl
from kernelpick.questions.kinds import Kind
from kernelpick.questions.problems import Problem
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.rules.evaluate.traced import Attempt, Scope, Trace
from kernelpick.rules.expr import Expr, subexpressions
from kernelpick.rules.spell import spell
from kernelpick.rules.table import OTHERWISE, Cheapest, Nearest, Table, Use
from kernelpick.rules.walk import path_defect, path_name, path_source
from kernelpick.selector import Selector

# The cost that a table gives a candidate that it advises against.
_LAST_RESORT = 2**63 - 1


def explain(selector: Selector, kind: str | Kind, problem: Problem) -> Explanation:
    """Why the selector answers as it does. All of it is read from the rule tables."""
    return _explained(selector, selector.trace(kind, problem))


def _explained(selector: Selector, decided: Trace) -> Explanation:
    trace = decided.as_edited()
    shown = list(_failing_once(step for step in trace.attempts if _is_shown(trace, step)))
    if shown and shown[-1].path[-1].when.op == "const" and (len(shown) == 1 or shown[-2].held):
        # "Otherwise" says nothing where no rule is seen to fail before it.
        shown.pop()
    steps = [_step(step) for step in shown]
    quantities = (
        quantity
        for tried, step in zip(shown, steps, strict=True)
        for fact in step.facts
        for quantity in _quantities(tried.scope, fact.condition, fact.text)
    )
    parts = links(trace)
    table = trace.source.table
    source, function = path_source(table, trace.path) if table else ("", "")
    # A whole layer may be credited to the rule of one of its parts, whose link has the line.
    is_own = trace.path and path_name(trace.path) == trace.decision.rule
    return Explanation(
        kind=trace.chain.kind.name,
        problem=trace.problem,
        decision=trace.decision,
        steps=tuple(steps),
        quantities=tuple(dict.fromkeys(quantities)),
        releases=releases_of(selector, decided),
        line=str(trace.path[-1].line or "") if is_own else "",
        source=source,
        function=function,
        defect=str(path_defect(trace.path) or ""),
        uninspected=tuple(_functions_asked(trace)),
        unmet=unmet_in(trace.chain, trace.problem, trace.decision.answer),
        nearest=_nearest(trace),
        ranking=_ranking(trace),
        alternatives=() if parts and trace.chain.kind.only_joins else alternatives(trace),
        links=tuple(_explained(selector, link) for link in parts),
    )


def is_on_path(trace: Trace, step: Attempt) -> bool:
    return step.scope.source is trace.source and step.path == trace.path[: len(step.path)]


def links(trace: Trace) -> list[Trace]:
    """The decisions that a whole layer or op rests on, less those that it only compared."""
    if not trace.chain.kind.composite or not trace.path:
        return []
    use = trace.path[-1].then
    assert isinstance(use, Use)
    # A question that is only consulted may rest on another, as block sizes do on a kernel type.
    given = (arg for question in use.consults for arg in question.args)
    read = subexpressions(*(row.when for row in trace.path), *use.computed.values(), *given)
    questions = {node.question for node in read if node.op == "ask"} | set(use.consults)
    scope = next(step.scope for step in trace.attempts if step.scope.source is trace.source)
    kind, answer = trace.chain.kind, trace.decision.answer
    if not isinstance(answer, NoAnswer) and not kind.is_whole(kind.comparable(answer)):
        # Where the built kernel is not known, the answers on the way to it are all that there is.
        questions |= set(scope.asked)
    found = [
        asked
        for question, asked in scope.asked.items()
        if question in questions and not question.under
    ]
    if leaves_acl(answer):
        # A kernel that ACL named did not run. Its refusal may be why.
        found = [link for link in found if isinstance(link.decision.answer, NoAnswer)]
    return list({(link.chain.kind, link.problem): link for link in found}.values())


def with_links(trace: Trace) -> Iterator[Trace]:
    """The decisions that one rests on, at any depth and in the order made, and then itself."""
    for link in links(trace):
        yield from with_links(link)
    yield trace


def _is_shown(trace: Trace, step: Attempt) -> bool:
    row = step.path[-1]
    if is_on_path(trace, step):
        is_test = row.when.op != "const" and row.name != OTHERWISE
        return is_test or (step.path == trace.path and step.score is None)
    if step.held or isinstance(step.table, Cheapest) or trace.chain.kind.only_joins:
        return False
    # A rule that leads to the same table as the one taken only marks it.
    is_mark = isinstance(row.then, Table) and any(row.then is taken.then for taken in trace.path)
    return not (is_mark and not row.verified) and not is_irrelevant(step.scope, row)


def _failing_once(steps: Iterable[Attempt]) -> Iterator[Attempt]:
    """Where a retired rule fails, and then its successor, only the first is of this release."""
    failed = set()
    for step in steps:
        name = step.scope.source, path_name(step.path)
        if step.held or name not in failed:
            yield step
        if not step.held and any(row.until for row in step.path):
            failed.add(name)


def _step(step: Attempt) -> RuleTried:
    scope, row = step.scope, step.path[-1]
    plugin = row.patched_by or scope.source.plugin
    return RuleTried(plugin, path_name(step.path), step.held, facts(scope, row.when))


def _quantities(scope: Scope, test: Expr, text: str) -> Iterator[Quantity]:
    for node in subexpressions(test):
        if node.op == "named" and node.type != "bool" and node.name in text:
            definition = node.about or formula(scope, node.args[0])
            yield Quantity(node.name, scope.value(node), definition)


def _functions_asked(trace: Trace) -> Iterator[str]:
    for tier in trace.chain.tiers:
        yield from (source.plugin for source in tier if source.table is None)
        if trace.source in tier:
            return


def _nearest(trace: Trace) -> Neighbour | None:
    for step in trace.attempts:
        table = step.table
        if isinstance(table, Nearest) and step.score is not None and is_on_path(trace, step):
            keys = tuple(map(spell, table.keys))
            row = table.points[table.rules.index(step.path[-1])]
            return Neighbour(keys, tuple(map(step.scope.value, table.keys)), row, step.score)
    return None


def _ranking(trace: Trace) -> tuple[Ranked, ...]:
    costs = [
        (step.score, step.path[-1])
        for step in trace.attempts
        if isinstance(step.table, Cheapest)
        and step.score is not None
        and step.scope.source is trace.source
        and step.path[:-1] == trace.path[: len(step.path) - 1]
    ]
    return tuple(
        Ranked(
            str(row.then.answer)
            if isinstance(row.then, Use) and isinstance(row.then.answer, str)
            else row.name,
            None if cost >= _LAST_RESORT else cost,
        )
        for cost, row in sorted(costs, key=lambda entry: entry[0])
    )
