"""A CSV of problems to compare, whose header says what kind they are."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import attrs

from kernelpick.diff.answered import Answered
from kernelpick.errors import InputError, NotKnownError
from kernelpick.files.csv_file import CsvFile, csv_in_text
from kernelpick.files.text_file import error_at
from kernelpick.lowering import Step
from kernelpick.lowering.plan import steps_in
from kernelpick.lowering.planner import as_run_by
from kernelpick.models.limits import MOST_NODES
from kernelpick.models.model import Model, Node
from kernelpick.models.source import model_name
from kernelpick.models.text.layer_table import table_nodes
from kernelpick.questions.answers import Decision
from kernelpick.questions.frameworks import Framework
from kernelpick.questions.kinds import BACKEND, CONTEXT, KINDS, Kind
from kernelpick.questions.problems import Gemm, Layer, Matmul, Problem, TiledGemm
from kernelpick.questions.problems.gemm import UNBLOCKED
from kernelpick.questions.vocabulary import UNKNOWN, NoAnswer
from kernelpick.rules.evaluate.columns import ORIGIN_COLUMNS
from kernelpick.selector import Selector
from kernelpick.targets import Target

_BESIDES = ("node", "name", "target", "release", "via", *ORIGIN_COLUMNS)
# Where a header fits several kinds equally, the first of these wins. A layer holds a conv.
_PREFERRED = [
    KINDS[name]
    for name in dict.fromkeys(("gemm", "cpu-gemm", "matmul", "ukernel", "layer", *KINDS))
]


def _required(kind: Kind) -> tuple[str, ...]:
    """A table of layers may leave even the op to its sizes."""
    return () if kind.problem is Layer else kind.required


def _columns(*kinds: Kind) -> list[str]:
    own = (name for kind in kinds for name in (*kind.columns, *kind.outputs, *kind.remarks))
    return list(dict.fromkeys((*own, *_BESIDES)))


KNOWN_COLUMNS = _columns(*KINDS.values())


@attrs.frozen
class ProblemRow:
    """``target``, ``release`` and ``via`` are empty where the row names none."""

    line: int
    target: str
    release: str
    via: str


class ProblemFile:
    """``kind`` is the one that the user named. ``settings`` replace the rows' own values."""

    def __init__(
        self, name: str, text: str, kind: Kind | None, settings: Mapping[str, Any]
    ) -> None:
        self.name, self.model = name, model_name(name)
        self._text, self._kind, self._settings = text, kind, settings
        table = self._table(kind)
        self._header = table.columns
        self.rows: list[ProblemRow] = []
        for line, cells in table.rows():
            self.rows.append(ProblemRow(line, *(cells.get(name, "") for name in CONTEXT)))
            if len(self.rows) > MOST_NODES:
                raise InputError(f"{name} has more than {MOST_NODES:,} rows, which is the limit")
        if not self.rows:
            raise InputError(f"{name} has a header, but no problems")
        self._read: dict[Kind, dict[int, tuple[str, Problem]]] = {}
        self._layers: dict[int, Node] = {}

    def kind_for(self, selectors: Collection[Selector]) -> Kind:
        """The kind of its problems. Through a framework, layers are put to the kind ``backend``."""
        kind = self._kind_for([selector.target for selector in selectors])
        for framework in filter(None, (selector.framework for selector in selectors)):
            kind = BACKEND if kind.problem is Layer else kind
            framework.require_answers(kind)
        return kind

    def _kind_for(self, targets: Collection[Target]) -> Kind:
        """Of the kinds that the header fits, the one with most of its answer columns there."""
        if self._kind:
            return self._kind
        given = set(self._header) - set(_BESIDES)
        answered = "rule" in self._header
        fitting = [
            kind
            for kind in _PREFERRED
            if set(_required(kind)) <= given <= set(_columns(kind))
            and (not answered or given >= kind.outputs.keys())
        ]
        if not fitting:
            raise InputError(
                f"{self.name}: the columns {', '.join(self._header)} are not those of any one "
                f"kind. Name it with --kind, to see what is amiss: {', '.join(KINDS)}"
            )

        def rank(kind: Kind) -> tuple[bool, int, bool]:
            applies = all(target.takes(kind) for target in targets)
            return applies, len(given & set(kind.columns)), given >= kind.outputs.keys()

        return max(fitting, key=rank)

    def answers(
        self, rows: Iterable[ProblemRow], kind: Kind, selector: Selector
    ) -> Iterator[Answered]:
        """A GEMM or matmul whose kind was left to the header has its block sizes compared too."""
        selector.chain(kind)
        if kind not in self._read:
            self._read[kind] = dict(self._problems(kind))
        with_blocks = not self._kind and not kind.outputs.keys() <= set(self._header)
        known: dict[Problem, tuple[Step, ...]] = {}
        for row in rows:
            name, problem = self._read[kind][row.line]
            if selector.framework:
                problem = self._as_run_by(row, selector.framework)
            if problem not in known:
                if kind.composite:
                    known[problem] = steps_in(selector.trace(kind, problem))
                else:
                    step = _step(selector, kind, problem)
                    known[problem] = (step, *(_blocks(selector, step) if with_blocks else ()))
            yield Answered(name, kind.name, problem, known[problem], problem.macs)

    def _as_run_by(self, row: ProblemRow, framework: Framework) -> Problem:
        try:
            (node,) = as_run_by(Model("", (self._layers[row.line],)), framework).nodes
        except InputError as error:
            raise error_at(self.name, row.line, error) from None
        assert node.problem is not None
        return node.problem

    def _table(self, kind: Kind | None) -> CsvFile:
        if kind is None:
            return csv_in_text(self.name, self._text, KNOWN_COLUMNS)
        return csv_in_text(self.name, self._text, _columns(kind), _required(kind))

    def _problems(self, kind: Kind) -> Iterator[tuple[int, tuple[str, Problem]]]:
        table = self._table(self._kind if kind is BACKEND else kind)
        settings = {name: value for name, value in self._settings.items() if name in kind.inputs}
        if kind.problem is Layer:
            for row, node in zip(self.rows, table_nodes(table, None), strict=True):
                assert node.problem is not None
                layer, stated = attrs.evolve(node.problem, **settings), node.stated.union(settings)
                self._layers[row.line] = attrs.evolve(node, problem=layer, stated=stated)
                yield row.line, (node.name, layer)
            return
        for line, cells in table.rows():
            try:
                problem: Any = kind.read_problem({n: cells[n] for n in cells if n in kind.columns})
            except InputError as error:
                raise table.error(line, error) from None
            name = cells.get("node") or cells.get("name") or f"line {line}"
            yield line, (name, attrs.evolve(problem, **settings) if settings else problem)


def _blocks(selector: Selector, step: Step) -> Iterator[Step]:
    p, answer = step.problem, step.decision.answer
    if step.kind == "gemm" and isinstance(p, Gemm) and answer not in (*UNBLOCKED, *NoAnswer):
        kind = KINDS["gemm-config"]
        p = TiledGemm(kernel=answer, m=p.m, n=p.n, k=p.k, b=p.b, dtype=p.dtype)
    elif step.kind == "matmul" and isinstance(p, Matmul) and not isinstance(answer, NoAnswer):
        kind = KINDS["matmul-config"]
    else:
        return
    yield _step(selector, kind, p)


def _step(selector: Selector, kind: Kind, problem: Problem) -> Step:
    """One unknown row is counted, and does not stop the others from being compared."""
    try:
        decision = selector.select(kind, problem)
    except NotKnownError as error:
        decision = Decision(UNKNOWN, "", "", str(error), selector.target.name, selector.release)
    return Step(kind.name, problem, decision)
