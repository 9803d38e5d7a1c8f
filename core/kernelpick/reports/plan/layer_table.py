"""The rows of a plan's layers in a terminal, beside other plans' or a measured run."""

import itertools
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from kernelpick.lowering import PlannedNode
from kernelpick.lowering.measured import Agreement
from kernelpick.lowering.plan import FAILING
from kernelpick.lowering.runs.implied import changed
from kernelpick.questions.answers import describe_blocks
from kernelpick.questions.fields import NO_ZERO_POINT
from kernelpick.questions.problems import Layer
from kernelpick.questions.vocabulary import UNKNOWN
from kernelpick.reports.columns import Cell, Column, fitted
from kernelpick.reports.marks import Mark
from kernelpick.reports.names import short_names
from kernelpick.reports.plan.measured import time_of, what_ran
from kernelpick.reports.plan.summary import PlanSummary, hooks_choice
from kernelpick.reports.wording import describe_problem, describe_product, paragraph, shortened

_WIDEST_NAME = 60
_AGREES: Mapping[Agreement | None, str | Cell] = {
    None: "",
    Agreement.PREDICTED: "yes",
    Agreement.MISMATCH: Cell("MISMATCH", "bad"),
    Agreement.CANNOT_TELL: "unsure",
}


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))


class LayerTable:
    """Kernels have long names, so a letter stands for each, and a number for each that ran.

    The plans have the same nodes. ``fold`` gives equal layers one row, and other nodes none.
    """

    def __init__(self, summaries: Sequence[PlanSummary], fold: bool) -> None:
        self.summaries = summaries
        plans = [summary.plan for summary in summaries]
        groups = defaultdict[object, list[int]](list)
        for number, across in enumerate(zip(*(plan.nodes for plan in plans), strict=True)):
            if not fold or any(planned.decision or planned.agreement for planned in across):
                groups[tuple(map(_likeness, across)) if fold else number].append(number)
        self.groups = list(groups.values())
        self.kernels = defaultdict[str, str](_letters().__next__)
        self.ran: dict[str, str] = {}
        self.marks: dict[Mark, None] = {}

    def sections(self) -> Iterator[str]:
        if not self.groups:
            return
        first = self.summaries[0]
        shared = [Column("x", [str(len(group)) for group in self.groups], right=True)]
        sizes = [(self._shapes(summary), self._work(summary)) for summary in self.summaries]
        same_sizes = all(each == sizes[0] for each in sizes)
        if same_sizes:
            shapes, work = sizes[0]
            is_timed = any(time_of(summary.plan.nodes) for summary in self.summaries)
            shared += Column("layer", shapes), Column("MACs", work, right=True, spare=is_timed)
        if len(self.summaries) == 1 and not first.plan.alternative:
            own = [*([column] for column in self._columns(first)), self._measured(first)]
        else:
            own = [self._beside_others(summary, same_sizes) for summary in self.summaries]
        yield from fitted(self._names, shared, own)
        yield self._key()

    def _key(self) -> str:
        """What the letters, numbers and signs in the rows stand for."""
        names = [*self.kernels.items(), *self.ran.items()]
        widest = max((len(label) for _, label in names), default=0)
        key = [paragraph(name, f"{label:{widest}}  ") for name, label in names]
        key += (paragraph(m.legend, f"{m.sign:{widest}}  ", tone=m.tone) for m in self.marks)
        return "".join(key)

    def _firsts(self, summary: PlanSummary) -> list[PlannedNode]:
        """The node that each row shows."""
        return [summary.plan.nodes[group[0]] for group in self.groups]

    def _names(self, width: int) -> Column:
        first = self.summaries[0]
        names = [planned.node.name for planned in self._firsts(first)]
        short = short_names(names, min(width, _WIDEST_NAME), others=first.names)
        return Column("node", [short[name] for name in names])

    def _columns(self, summary: PlanSummary) -> list[Column]:
        """The answers of a plan that stands alone."""
        nodes = self._firsts(summary)
        products = [describe_product(*n.gemm) if n.gemm else "" for n in nodes]
        return [
            Column("method", [self._method(summary, group[0]) for group in self.groups]),
            Column("GEMM m x n x k", products, spare=True),
            Column("kernel", list(map(self._kernel, nodes))),
            Column("blocks", list(map(_blocks, nodes))),
        ]

    def _beside_others(self, summary: PlanSummary, same_sizes: bool) -> list[Column]:
        """A plan's answers in one column, after its shapes unless all plans have the same."""
        cells = []
        for group, planned in zip(self.groups, self._firsts(summary), strict=True):
            method = self._method(summary, group[0], with_tile=False)
            words = filter(None, (method.text, self._kernel(planned), _blocks(planned)))
            cells.append(Cell(" ".join(words), method.tone))
        one_target = len({each.plan.target for each in self.summaries}) == 1
        heading = summary.plan.alternative if one_target else summary.plan.label
        if same_sizes:
            return [Column(heading, cells), *self._measured(summary)]
        # With its shares of the work too, no two plans would fit side by side.
        return [Column(heading, self._shapes(summary)), Column("", cells), *self._measured(summary)]

    def _measured(self, summary: PlanSummary) -> list[Column]:
        """What a log or a profile says of each row."""
        if (run := summary.measured) is None:
            return []
        times = [time_of(summary.plan.nodes[number] for number in group) for group in self.groups]
        firsts = self._firsts(summary)
        return [
            Column("ms", list(map(run.time, times)), right=True, spare=True),
            Column("time", list(map(run.share, times)), right=True),
            Column("ran", list(map(self._ran, firsts))),
            Column("agrees", [_AGREES[planned.agreement] for planned in firsts]),
        ]

    def _ran(self, planned: PlannedNode) -> str:
        ran = what_ran(planned)
        return self.ran.setdefault(ran, f"[{len(self.ran) + 1}]") if ran else ""

    def _shapes(self, summary: PlanSummary) -> list[str]:
        """With their types, where no heading says them."""
        firsts, plans = self._firsts(summary), (each.plan for each in self.summaries)
        types = [[n.node.problem.dtype for n in p.nodes if n.node.problem] for p in plans]
        shown = {planned.node.problem.dtype for planned in firsts if planned.node.problem}
        mixed = len(shown) > 1 and all(each == types[0] for each in types)
        return [_shape(planned, mixed) for planned in firsts]

    def _work(self, summary: PlanSummary) -> list[str]:
        rows = zip(self._firsts(summary), self.groups, strict=True)
        return [summary.work(planned.macs * len(group)) for planned, group in rows]

    def _method(self, summary: PlanSummary, number: int, with_tile: bool = True) -> Cell:
        """With the signs of its marks, in the colour of the first."""
        planned, worn = summary.plan.nodes[number], summary.worn[number]
        if kernel := planned.kernel:
            text = f"{planned.method} {kernel.winograd_tile if with_tile else ''}".strip()
        else:
            text = planned.status.upper() if planned.status in FAILING else str(planned.status)
        self.marks |= dict.fromkeys(mark for mark in worn if mark.sign)
        return Cell(text + "".join(mark.sign for mark in worn), worn[0].tone if worn else None)

    def _kernel(self, planned: PlannedNode) -> str:
        if planned.kernel is None or planned.leaves_acl:
            return ""
        if planned.kernel.cl_kernel not in ("", UNKNOWN):
            return self.kernels[planned.kernel.cl_kernel]
        if choice := hooks_choice(planned):
            return self.kernels[f"built kernel unknown; the hooks chose {choice}"]
        return "unknown"


def _blocks(planned: PlannedNode) -> str:
    return describe_blocks(vars(planned.kernel)) if planned.kernel else ""


def _shape(planned: PlannedNode, with_dtype: bool) -> str:
    problem = planned.node.problem
    if problem is None:
        return shortened(planned.node.op, 24)
    shape = describe_problem(problem)
    return f"{shape} {problem.dtype}" if with_dtype else shape


def _likeness(planned: PlannedNode) -> object:
    """Nodes fold when they run alike, and differ at most in what their row does not show."""
    problem, runs = planned.node.problem, (planned.decision, what_ran(planned), planned.agreement)
    if isinstance(problem, Layer):
        shown = changed(problem, input_zero_point=NO_ZERO_POINT, weights_zero_point=NO_ZERO_POINT)
        return shown, runs
    return _shape(planned, with_dtype=True), runs
