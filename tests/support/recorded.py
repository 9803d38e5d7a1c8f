"""Reading the recorded decisions, and holding each of the three evaluators to them."""

import csv
import functools
import gzip
from collections import defaultdict
from pathlib import Path

from kernelpick import Selector
from kernelpick.questions.fields import cell
from kernelpick.questions.kinds import KINDS

FOLDER = Path(__file__).parent.parent / "recorded"


def path(name):
    plain = FOLDER / f"{name}.csv"
    return plain if plain.exists() else FOLDER / f"{name}.csv.gz"


@functools.cache
def rows(name):
    """The rows of a file such as ``gpu/gemm``."""
    opener = gzip.open if path(name).suffix == ".gz" else open
    with opener(path(name), "rt", newline="") as file:
        return list(csv.DictReader(file))


def _scalar(selector, kind, inputs):
    return [kind.answer_cells(selector.select(kind, kind.read_problem(i)).answer) for i in inputs]


def _traced(selector, kind, inputs):
    traces = (selector.trace(kind, kind.read_problem(cells)) for cells in inputs)
    return [kind.answer_cells(trace.decision.answer) for trace in traces]


def _arrays(selector, kind, inputs):
    columns = selector.batch(kind, **{name: [i[name] for i in inputs] for name in inputs[0]})
    return [
        {
            name: cell(spec, columns[name][row]) if answered else columns[name][row] or ""
            for name, spec in kind.outputs.items()
        }
        for row, answered in enumerate(columns.answered)
    ]


PATHS = {"scalar": _scalar, "arrays": _arrays, "traced": _traced}


def answers_by(how, selector, kind, inputs):
    """The answer cells, as text, that one of the ``PATHS`` gives for rows of input cells."""
    found = PATHS[how](selector, KINDS[kind], inputs)
    return [{name: str(value) for name, value in cells.items()} for cells in found]


def answers(selector, kind, inputs):
    """Those cells, once all three evaluators are seen to give the same."""
    found = {how: answers_by(how, selector, kind, inputs) for how in PATHS}
    for cells, *each in zip(inputs, *found.values(), strict=True):
        assert each[0] == each[1] == each[2], (kind, cells, dict(zip(found, each, strict=True)))
    return found["traced"]


def mismatches(kind, recorded, how="scalar", target=None):
    """The recorded rows that we answer differently, each with our answer."""
    outputs = KINDS[kind].outputs
    groups = defaultdict(list)
    for row in recorded:
        groups[row.get("target", target), row.get("release", "52.3.0")].append(row)
    wrong = []
    for (name, release), group in groups.items():
        skipped = {"target", "release", *outputs, *KINDS[kind].remarks}
        inputs = [{key: value for key, value in r.items() if key not in skipped} for r in group]
        found = answers_by(how, Selector(name, release, strict=True), kind, inputs)
        for row, ours in zip(group, found, strict=True):
            if any(row[column] != ours[column] for column in outputs if column in row):
                wrong.append((row, ours))
    return wrong
