"""The table that holds for a target and a release: facts filled in, and dead rows dropped.

The result is an ordinary table, whose rows ``source_path`` links to the rules as written. Within
one ``Specializer``, whatever comes out alike is one object, so ``is`` proves that two tables decide
alike. The traced evaluator reads the tables as written, and the tests hold this to it.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

import attrs

from kernelpick.questions.kinds import Kind
from kernelpick.questions.releases import Release
from kernelpick.rules.chain import Chain
from kernelpick.rules.expr import Expr, Operand, constant, lift, subexpressions
from kernelpick.rules.inputs import Question, read_fact
from kernelpick.rules.operations import LABELS, operate
from kernelpick.rules.table import Cheapest, Fail, Nearest, Outcome, Rule, Rules, Table, Use
from kernelpick.rules.walk import Path, expressions_in
from kernelpick.targets import Target

_T = TypeVar("_T")


@attrs.frozen(eq=False)
class Specialized:
    """A chain as it stands for its target and release.

    ``tables`` has one for each of the chain's sources, up to the first that always answers. A
    plain function has ``None``.
    """

    kind: Kind
    tables: tuple[Table | None, ...]

    @functools.cached_property
    def asks(self) -> tuple[tuple[Kind, Release | Target | None], ...]:
        """The kinds of question that its rules may put, each with any other release or target."""
        read = (expr for table in self.tables if table for expr in expressions_in(table))
        nodes = subexpressions(*(expr for expr in read if expr.asks))
        questions = (node.question for node in nodes if node.op == "ask")
        return tuple(dict.fromkeys((question.kind, question.under) for question in questions))


class Specializer:
    """Specializes tables and expressions so that they can be compared with each other.

    Without ``labels``, no ``named`` or ``need`` is left. With ``every_question``, a question that
    the traced evaluator would put is kept even where its answer cannot matter. With
    ``dead_ends``, a rule is kept even where it leads to a table that has no rules left.
    """

    def __init__(
        self, *, labels: bool = True, every_question: bool = False, dead_ends: bool = False
    ) -> None:
        self.labels, self.every_question, self.dead_ends = labels, every_question, dead_ends
        self.free_of_facts: dict[Expr, Expr] = {}
        self._made: dict[Hashable, Any] = {}
        self._chains: dict[Chain, Specialized] = {}

    def given(
        self,
        target: Target | None = None,
        release: Release | None = None,
        *,
        fields: Mapping[str, Operand] = {},
        answer: Mapping[str, Operand] = {},
        settle: Callable[[Expr], bool | None] | None = None,
    ) -> "ConstantFolder":
        """What follows from some knowledge. Whatever is left out stays open.

        ``fields`` are the problem's, and ``answer`` those of a record under test. ``settle`` may
        give the truth of a condition from other knowledge.
        """
        return ConstantFolder(self, target, release, fields, answer, settle)

    def chain(self, chain: Chain) -> Specialized:
        """A chain's own tables. Its questions stand for themselves, whoever answers them."""
        if chain not in self._chains:
            tables: list[Table | None] = []
            key: list[Hashable] = [chain.kind]
            for tier in chain.tiers:
                for source in tier:
                    folder = self.given(source.target, chain.release)
                    table = source.table and folder.table(source.table)
                    tables.append(table)
                    if table is None or table.rules:
                        key.append((len(tables), source.plugin, table or source.function))
                if any(table and always_answers(table) for table in tables):
                    break
            made = Specialized(chain.kind, tuple(tables))
            self._chains[chain] = self.once(tuple(key), lambda: made)
        return self._chains[chain]

    def with_asked(self, chain: Chain) -> frozenset[Specialized]:
        """A chain and those that it asks, at any depth. If these are equal, chains decide alike."""
        found = [chain]
        for asking in found:
            for kind, under in self.chain(asking).asks:
                asked = asking.under(under) if under else asking.chain_for(kind)
                if asked not in found:
                    found.append(asked)
        return frozenset(map(self.chain, found))

    def once(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """The one object for a key."""
        made: _T | None = self._made.get(key)
        if made is None:
            made = self._made.setdefault(key, make())
        return made


def specialize(table: Table, target: Target | None, release: Release | None) -> Table:
    """One table as it holds for a target and a release. ``None`` leaves either open."""
    return Specializer().given(target, release).table(table)


def source_path(table: Table, path: Path) -> Path:
    """The rules of a table as written that a path through its specialized form stands for."""
    found = []
    outcome: Outcome = table
    for row in path:
        assert isinstance(outcome, Table)
        assert row.place is not None
        found.append(outcome.rules[row.place])
        outcome = found[-1].then
    return tuple(found)


@functools.lru_cache(4096)
def always_answers(outcome: Outcome) -> bool:
    """Whether a specialized outcome plainly passes nothing on."""
    if not isinstance(outcome, Table):
        return True
    if not isinstance(outcome, Rules) and not all(always_answers(r.then) for r in outcome.rules):
        return False
    return any(map(_takes_all, outcome.rules))


def _takes_all(row: Rule) -> bool:
    is_dated = row.since or row.until
    return bool(constant(row.when)) and not is_dated and always_answers(row.then)


class ConstantFolder:
    """Fills in what is known, and works out what follows. ``Specializer.given`` makes one."""

    def __init__(
        self,
        specializer: Specializer,
        target: Target | None,
        release: Release | None,
        fields: Mapping[str, Operand],
        answer: Mapping[str, Operand],
        settle: Callable[[Expr], bool | None] | None,
    ) -> None:
        self._specializer, self._once = specializer, specializer.once
        self._target, self._release, self._settle = target, release, settle
        self._given = {"field": fields, "answer": answer}
        self._exprs: dict[Expr, Expr] = {}
        # Most of a table reads no fact, and comes out the same for every target and release.
        knows_problem = fields or answer or settle
        self._shared = self._exprs if knows_problem else specializer.free_of_facts
        self._tables: dict[Table, Table] = {}
        self._uses: dict[Use, Use] = {}
        self._questions: dict[Question, Question] = {}

    def table(self, table: Table) -> Table:
        """The rules that can still decide. The table's ``needs`` are left out."""
        if table not in self._tables:
            self._tables[table] = self._table(table)
        return self._tables[table]

    def expr(self, expr: Expr) -> Expr:
        """An expression of equal value. A need that fails keeps its label, which is the cause."""
        done = self._exprs if expr.reads_facts else self._shared
        folded = done.get(expr)
        if folded is None:
            folded = done[expr] = self._fold(expr)
            if folded is not expr and expr.uses != 1:
                folded.uses += 2  # It stands for a value that several nodes read.
        return folded

    def _table(self, table: Table) -> Table:
        rows = []
        for place, written in enumerate(table.rules):
            row = self._row(written, place, competes=not isinstance(table, Rules))
            if row is not None:
                rows.append(row)
                if isinstance(table, Rules) and _takes_all(row):
                    break
        reads = table.reads
        if isinstance(table, Cheapest):
            reads = tuple(table.costs[row.place or 0] for row in rows)
        reads = tuple(map(self.expr, reads))

        def make() -> Table:
            if isinstance(table, Rules):
                return Rules(*rows, source=table.source)
            made = table.with_rules(rows)
            made.reads = reads
            return made

        points = table.points if isinstance(table, Nearest) else ()
        return self._once((type(table), table.source, points, _ids(reads), *rows), make)

    def _row(self, row: Rule, place: int, competes: bool) -> Rule | None:
        since, until = row.since, row.until
        if self._release is not None:
            if not row.holds_in(self._release):
                return None
            since = until = None
        when = self.expr(row.when)
        if constant(when) is False:
            return None
        then = self.outcome(row.then)
        leads_nowhere = isinstance(then, Table) and not (then.rules or self._specializer.dead_ends)
        if leads_nowhere and not competes and not (when.asks and self._specializer.every_question):
            return None
        marks = row.why, since, until, row.defect, row.verified, row.fallback
        origin = row.patched_by, row.hidden, place
        key = Rule, row.name, id(when), id(then), marks, origin
        return self._once(key, lambda: Rule(row.name, when, then, *marks, *origin))

    def outcome(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Table):
            return self.table(outcome)
        if isinstance(outcome, Fail):
            return self._once((Fail, repr(outcome.error)), lambda: outcome)
        return self.use(outcome)

    def use(self, use: Use) -> Use:
        if use not in self._uses:
            self._uses[use] = self._use(use)
        return self._uses[use]

    def _use(self, use: Use) -> Use:
        computed = {name: self.expr(value) for name, value in use.computed.items()}
        consults = tuple(map(self._question, use.consults))
        # A plugin's answer may be anything, even something that cannot be hashed.
        fixed = repr(use.answer), *use.fixed.items()
        key = Use, fixed, use.why, tuple(computed), _ids(computed.values()), consults
        return self._once(key, lambda: Use(use.answer, use.why, use.fixed, computed, consults))

    def _question(self, question: Question) -> Question:
        if question not in self._questions:
            args = tuple(map(self.expr, question.args))
            self._questions[question] = self._once(
                (question.kind, question.under, _ids(args)),
                lambda: Question(
                    question.kind, dict(zip(question.names, args, strict=True)), question.under
                ),
            )
        return self._questions[question]

    def _fold(self, expr: Expr) -> Expr:
        match expr.op:
            case "const":
                return self._constant(expr, expr.value)
            case "during" if self._release is not None:
                return self._constant(expr, self._release.within(*expr.span))
            case "fact" | "feature" if self._target is not None:
                return self._constant(expr, read_fact(expr, self._target))
            case "field" | "answer" if expr.name in self._given[expr.op]:
                return self.expr(lift(self._given[expr.op][expr.name]))
            case "ask":
                return self._question(expr.question).column(expr.column)
            case "and" | "or":
                return self._junction(expr)
            case "where" if (truth := constant(self.expr(expr.args[0]))) is not None:
                return self.expr(expr.args[1 if truth else 2])
            case "where" if not self._specializer.labels and self._is_either_way(expr):
                return self.expr(expr.args[1])
            case "named" | "need" if not self._specializer.labels:
                return self.expr(expr.args[0])
        args = tuple(map(self.expr, expr.args))
        values = [constant(arg) for arg in args]
        is_unmet_need = expr.op == "need" and values[0] is False
        if args and None not in values and not is_unmet_need:
            return self._constant(expr, operate(expr, values))
        rebuilt = self._rebuilt(expr, args)
        if self._settle and expr.type == "bool" and expr.op not in LABELS:
            truth = self._settle(rebuilt)
            if truth is not None:
                return self._constant(expr, truth)
        return rebuilt

    def _is_either_way(self, where: Expr) -> bool:
        test, then, otherwise = map(self.expr, where.args)
        return then is otherwise and not test.asks

    def _junction(self, expr: Expr) -> Expr:
        deciding = expr.op == "or"
        parts: list[Expr] = []
        for part in map(self.expr, expr.args):
            truth = constant(part)
            if truth is None:
                parts += part.args if part.op == expr.op else (part,)
            elif truth == deciding:
                if not (self._specializer.every_question and any(each.asks for each in parts)):
                    return part
                parts.append(part)
                break
        if len(parts) < 2:
            return parts[0] if parts else self._constant(expr, not deciding)
        return self._rebuilt(expr, tuple(parts))

    def _constant(self, like: Expr, value: Any) -> Expr:
        def make() -> Expr:
            is_positive = like.type not in ("bool", "text") and value > 0
            return Expr("const", like.type, (), value, is_positive)

        return self._once((like.type, value), make)

    def _rebuilt(self, expr: Expr, args: tuple[Expr, ...]) -> Expr:
        ids = _ids(args)
        key = expr.op, expr.type, expr.data, ids
        return self._once(key, lambda: expr if ids == _ids(expr.args) else expr.with_args(args))


def _ids(exprs: Iterable[Expr]) -> tuple[int, ...]:
    """``==`` builds a condition, so expressions are compared by identity. ``once`` keeps them."""
    return tuple(map(id, exprs))
