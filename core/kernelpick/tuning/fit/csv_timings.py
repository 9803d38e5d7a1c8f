"""Timings from a CSV file: a kind's input and answer columns, and ``time_us``."""

import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from kernelpick.errors import InputError, KernelpickError, did_you_mean, quoted
from kernelpick.files.csv_file import CsvFile, column_name, open_csv
from kernelpick.files.numbers import decimal_mark, is_ambiguous, plain_number
from kernelpick.files.text_file import FilePath
from kernelpick.questions.fields import Spec, Whole, cell, defaults
from kernelpick.questions.kinds import OPTIONS, Kind
from kernelpick.questions.problems import Problem
from kernelpick.tuning.fit.rule_file.reading import read_measured_answer
from kernelpick.tuning.fit.timings import MAX_TIMINGS, Collector, Timings

TIME, WEIGHT, TARGET = "time_us", "weight", "target"

# Other usual headings. They serve only where the file lacks our own.
_OTHER_HEADINGS = {
    "in_height": ("in_h",),
    "in_width": ("in_w",),
    "in_channels": ("in_c",),
    "out_channels": ("out_c",),
    "kernel": ("kernel_h", "kernel_w"),
    "stride": ("stride_h", "stride_w"),
    "dilation": ("dilation_h", "dilation_w"),
    "pad": ("pad_top", "pad_bottom", "pad_left", "pad_right"),
}
_NO_TIME = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "failed", "unsupported")


def read_csv_timings(
    path: FilePath,
    kind: Kind,
    is_ours: Callable[[str], bool],
    settings: Iterable[tuple[str, str]] = (),
    columns: Iterable[tuple[str, str]] = (),
) -> Timings:
    """``settings`` give values for columns, and ``columns`` pairs our names with the file's.

    ``is_ours`` says whether a cell of the ``target`` column names the target of the fit.
    """
    specs = {**kind.inputs, **kind.outputs}
    ours = [*specs, *([OPTIONS] if kind.options else []), TIME, WEIGHT, TARGET]
    fixed = {
        name: specs[name].read(name, text)
        for name, text in _by_column("--set", settings, list(specs)).items()
    }
    mapped = {
        name: column_name(text) for name, text in _by_column("--column", columns, ours).items()
    }
    also = {name: other for other, names in _aliases(ours).items() for name in names}
    known = dict.fromkeys([*ours, *mapped.values(), *also.values()])
    with open_csv(path, known, [*dict.fromkeys(mapped.values())], ignore_unknown=True) as file:
        free = [name for name in file.columns if name not in mapped.values()]
        sources = {name: other for name, other in also.items() if other in free}
        sources |= {name: name for name in ours if name in free} | mapped
        notes = _header_notes(file, kind, sources, fixed)
        measured, left_out = _measured_rows(file, sources, functools.cache(is_ours))
    # What 1.060 means depends on the other rows, so all are read before any is converted.
    places = [place for place, name in enumerate(sources) if name in (TIME, WEIGHT)]
    numbers = {row[place] for _, row in measured for place in places} - {""}
    mark = decimal_mark(numbers, file.separator)
    rows = _Rows(kind, specs, fixed, mark)
    for line, cells in measured:
        try:
            rows.add(dict(zip(sources, cells, strict=True)))
        except KernelpickError as error:
            raise file.error(line, error) from None
    if example := min(filter(is_ambiguous, numbers), default=""):
        notes.append(f"Numbers such as {example} are read as {_positive(TIME, example, mark):g}.")
    notes += [f"Rows left out, {why}: {count}." for why, count in left_out.items()]
    return rows.collector.timings(file.name, notes)


def _measured_rows(
    file: CsvFile, sources: Mapping[str, str], is_ours: Callable[[str], bool]
) -> tuple[list[tuple[int, tuple[str, ...]]], Counter[str]]:
    """Each row that counts, as its line and the cells of ``sources``; and why others do not."""
    measured, left_out = [], Counter[str]()
    for line, row in file.rows():
        try:
            target = row[sources[TARGET]] if TARGET in sources else ""
            if target and not is_ours(target):
                left_out["for another target"] += 1
            elif row[sources[TIME]].lower() in _NO_TIME:
                left_out["with no time"] += 1
            else:
                measured.append((line, tuple(sys.intern(row[name]) for name in sources.values())))
        except KernelpickError as error:
            raise file.error(line, error) from None
        if len(measured) > MAX_TIMINGS:
            raise file.error(line, f"there are more timings than the limit, {MAX_TIMINGS:,}")
    return measured, left_out


def _aliases(ours: list[str]) -> dict[str, tuple[str, ...]]:
    return {other: names for other, names in _OTHER_HEADINGS.items() if set(names) <= set(ours)}


def _by_column(option: str, pairs: Iterable[tuple[str, str]], ours: list[str]) -> dict[str, str]:
    """An option's value for each of our columns. ``pad`` stands for all four sides."""
    values: dict[str, str] = {}
    for given, value in pairs:
        for part in map(column_name, given.split(",")):
            for name in _aliases(ours).get(part, (part,)):
                if name not in ours:
                    raise InputError(
                        f"{option}: these timings have no {quoted(name)}.{did_you_mean(name, ours)}"
                        f" Choose from: {', '.join(ours)}"
                    )
                if values.setdefault(name, value) != value:
                    raise InputError(f"{option}: {name} is given twice")
    return values


def _header_notes(
    file: CsvFile, kind: Kind, sources: Mapping[str, str], fixed: Mapping[str, Any]
) -> list[str]:
    specs = {**kind.inputs, **kind.outputs}
    usual = {**kind.defaults, **(defaults(kind.record) if kind.record else {})}
    absent = [name for name in (*specs, TIME) if name not in sources and name not in fixed]
    unused = [text.strip() for text in file.headings if column_name(text) not in sources.values()]
    if missing := [name for name in absent if name not in usual]:
        raise file.error(
            file.header_line,
            f"no column for {', '.join(missing)}. Name one with --column {missing[0]}=HEADING"
            + (f", or give a value with --set {missing[0]}=VALUE" if missing[0] != TIME else ""),
        )
    packed = kind.options if OPTIONS in sources else ()
    lists = {
        "Read from other headings": [f"{a}={b}" for a, b in sources.items() if a != b],
        "From options": [f"{name}={cell(specs[name], fixed[name])}" for name in fixed],
        "Not in the file, so at their defaults": [
            f"{name}={cell(specs[name], usual[name])}" for name in absent if name not in packed
        ],
        "Columns ignored": [*filter(None, unused)],
    }
    return [f"{title}: {', '.join(items)}." for title, items in lists.items() if items]


class _Rows:
    def __init__(
        self, kind: Kind, specs: Mapping[str, Spec], fixed: Mapping[str, Any], mark: str
    ) -> None:
        self._kind, self._specs, self._fixed, self._mark = kind, specs, fixed, mark
        self._problem = functools.lru_cache(4096)(self._read_problem)
        self.collector = Collector(kind)

    def add(self, cells: dict[str, Any]) -> None:
        kind = self._kind
        _, time, weight = (cells.pop(name, "") for name in (TARGET, TIME, WEIGHT))
        cells = {name: self._ungrouped(name, text) for name, text in cells.items() if text}
        for name, value in self._fixed.items():
            if self._specs[name].read(name, cells.setdefault(name, value)) != value:
                raise InputError(f"{name} is {quoted(cells[name])}, but an option says {value}")
        fields = {name: cells.pop(name) for name in kind.outputs if name in cells}
        answer = read_measured_answer(
            kind, fields if kind.record else next(iter(fields.values()), "")
        )
        self.collector.add(
            self._problem(tuple(cells.items())),
            answer,
            _positive(TIME, time, self._mark),
            _positive(WEIGHT, weight or "1", self._mark),
        )

    def _ungrouped(self, name: str, text: str) -> str:
        """A size without the marks between its thousands."""
        if text.isdigit() or not isinstance(self._specs.get(name), Whole):
            return text
        return plain_number(name, text, self._mark) or text

    def _read_problem(self, cells: tuple[tuple[str, Any], ...]) -> Problem:
        return self._kind.read_problem(dict(cells))


def _positive(name: str, text: str, mark: str) -> float:
    value = float(plain_number(name, text, mark) or 0)
    if not 1e-9 <= value <= 1e15:
        hint = ". Leave it empty if there is no measurement" if name == TIME else ""
        raise InputError(
            f"{name} must be a plain number from 1e-9 to 1e15, not {quoted(text)}{hint}"
        )
    return value
