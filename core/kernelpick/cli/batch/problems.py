"""A file of one kind's problems becomes lines of CSV, in the same order."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelpick.cli.batch.cells import (
    Codes,
    NameColumn,
    NumberColumn,
    answer_texts,
    csv_text,
    parse_plain,
)
from kernelpick.cli.batch.selectors import Selectors
from kernelpick.errors import KernelpickError
from kernelpick.files.csv_file import CsvChunk, CsvFile, PlainChunk, open_csv
from kernelpick.files.text_file import FilePath
from kernelpick.questions.fields import Switch, Whole, cell
from kernelpick.questions.kinds import BACKEND, CONTEXT, OPTIONS, Kind
from kernelpick.questions.problems import Layer
from kernelpick.questions.releases import Release
from kernelpick.rules.evaluate.columns import ORIGIN_COLUMNS
from kernelpick.rules.evaluate.inputs import RowError
from kernelpick.selector import Selector

# Rows held at once. Walking a table has a fixed cost for each target, which a long run spreads.
RUN = 250_000


def open_problems(path: FilePath, kind: Kind) -> contextlib.AbstractContextManager[CsvFile]:
    """Answer columns may be present, so that a command's output can be fed to it again."""
    context = (name for name in CONTEXT if name != "via" or kind is BACKEND)
    known = (*context, *kind.columns, *kind.outputs, *kind.remarks, *ORIGIN_COLUMNS)
    return open_csv(path, known, kind.required)


def answer_lines(file: CsvFile, selectors: Selectors) -> Iterator[str]:
    """The output, in pieces of whole lines. An error names the first bad line of the file."""
    kind = selectors.kind
    names = [name for name in file.columns if name in (*CONTEXT, *kind.columns)]
    if not set(names) & set(CONTEXT):
        selectors.get()  # A fault in the options is not to be blamed on a line.
        selectors.require_applying()
    header = csv_text([*names, *kind.outputs, *ORIGIN_COLUMNS]) + "\n"
    chunks = file.plain_chunks({name: _column(selectors, name).PLAIN for name in names})
    while True:
        run = _Run(file, selectors, names)
        yield from run.output(chunks, header)
        if run.size < run.most:
            return
        header = ""


def _column(selectors: Selectors, name: str) -> NumberColumn | NameColumn:
    kind = selectors.kind

    def options(text: str) -> str:
        kind.unpack_options(text)
        return "".join(text.lower().replace(",", ";").split())

    if name in ("target", "via"):
        return NameColumn(str.lower)
    if name == "release":
        # A spreadsheet takes 23.05 for a number, and may write it with a decimal comma.
        return NameColumn(Release)
    if name == OPTIONS:
        return NameColumn(options)
    spec = kind.inputs[name]
    default: Any = selectors.settings.get(name, kind.defaults.get(name))
    if name in selectors.left_to_frameworks:
        # An empty cell stays empty, since what it means depends on its row's framework.
        return NameColumn(lambda text: str(cell(spec, spec.read(name, text))))
    if isinstance(spec, Whole | Switch):
        return NumberColumn(name, spec, default)
    return NameColumn(functools.partial(spec.read, name), default)


class _Run:
    """Rows that are decided together."""

    def __init__(self, file: CsvFile, selectors: Selectors, names: list[str]) -> None:
        self.file, self.selectors, self.kind = file, selectors, selectors.kind
        # A whole layer asks many tables, each at a fixed cost for every target in the run.
        self.size, self.most = 0, RUN * (2 if self.kind.problem is Layer else 1)
        self._columns = {name: _column(selectors, name) for name in names}
        self._parts: dict[str, list[Codes]] = {name: [] for name in names}
        self._echoes: list[tuple[Sequence[int], str]] = []  # Line numbers, and input columns.
        self._fallen: dict[Selector, None] = {}

    def output(self, chunks: Iterator[CsvChunk | PlainChunk], header: str) -> Iterator[str]:
        """Read, decide and write one run. If a row of it is bad, none of it is written."""
        try:
            self._fill(chunks)
        except KernelpickError:
            self._answers()  # A row above may have a fault that only deciding finds.
            raise
        answers, done = self._answers(), 0
        if self.size < self.most:  # It is the last run, so every row's target is known.
            self.selectors.require_applying()
        for selector in self._fallen:
            self.selectors.fell_back(selector)
        yield header
        for lines, echo in self._echoes:
            template = echo.replace("%", "%%").replace("\n", "%s")
            yield template % tuple(answers[done : done + len(lines)].tolist())
            done += len(lines)

    def _fill(self, chunks: Iterator[CsvChunk | PlainChunk]) -> None:
        for chunk in chunks:
            if isinstance(chunk, CsvChunk) or not self._add_plain(chunk):
                split = chunk if isinstance(chunk, CsvChunk) else chunk.split(self.file.columns)
                self._or_first_fault(
                    functools.partial(self._add, split), len(split.lines), split.lines
                )
            if self.size >= self.most:
                return

    def _answers(self) -> NDArray[np.object_]:
        """The rest of each output line."""
        ends = np.empty(self.size, object)
        if self.size:
            values = {name: np.concatenate(self._parts.pop(name)) for name in self._columns}

            def decide(rows: slice) -> None:
                self._decide({name: column[rows] for name, column in values.items()}, ends[rows])

            lines = itertools.chain.from_iterable(lines for lines, _ in self._echoes)
            self._or_first_fault(decide, self.size, lines)
        return ends

    def _or_first_fault(
        self, work: Callable[[slice], None], size: int, lines: Iterable[int]
    ) -> None:
        """Work on all the rows. If that fails, halve them until the first bad one is left."""
        low, high, end = 0, size, size
        fault = None
        while low < high:
            try:
                work(slice(low, end))
                low = end
            except KernelpickError as error:
                fault, high = error, end
                if end - low == 1:
                    cause = fault.fault if isinstance(fault, RowError) else fault
                    raise self.file.error(list(lines)[low], cause) from None
            end = (low + high + 1) // 2
        if fault:  # No row fails by itself, so a plugin must be changing its mind.
            raise fault

    def _add(self, chunk: CsvChunk, rows: slice) -> None:
        read = {name: self._columns[name].read(chunk.cells[name][rows]) for name in self._columns}
        echo = "\n".join(map(",".join, zip(*(shown for _, shown in read.values()), strict=True)))
        self._keep(chunk.lines[rows], f"{echo}\n", [values for values, _ in read.values()])

    def _add_plain(self, chunk: PlainChunk) -> bool:
        """Add rows that are their own echo, with no string made for a number. False if not so."""
        table = parse_plain(chunk.text, self._columns)
        read = (column.read_plain(table[name]) for name, column in self._columns.items())
        columns = [values for values in read if values is not None]
        if complete := len(columns) == len(self._columns):
            self._keep(chunk.lines, chunk.text, columns)
        return complete

    def _keep(self, lines: Sequence[int], echo: str, columns: list[Codes]) -> None:
        for parts, values in zip(self._parts.values(), columns, strict=True):
            parts.append(values.astype(np.min_scalar_type(values.max())))
        self._echoes.append((lines, echo))
        self.size += len(lines)

    def _decide(self, values: dict[str, Codes], ends: NDArray[np.object_]) -> None:
        for selector, rows in self._groups(values, len(ends)):
            inputs = {
                name: self._columns[name].argument(column.take(rows))
                for name, column in values.items()
                if name not in CONTEXT
            }
            columns = selector.batch(self.kind, **(self.selectors.settings | inputs))
            ends[rows] = answer_texts(columns)  # One answer serves all, if no input varies.
            self.selectors.decided(columns)
            if columns["fallback"].any():
                self._fallen[selector] = None

    def _groups(self, values: dict[str, Codes], size: int) -> Iterator[tuple[Selector, Codes]]:
        context = {name: self._names(name) for name in CONTEXT if name in values}
        key: Codes = np.zeros(size, np.int64)
        for name, names in context.items():
            key = key * len(names) + values[name]
        key = key.astype(np.min_scalar_type(key.max()))  # numpy sorts small types in linear time.
        order = np.argsort(key, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(key.take(order))) + 1):
            cells = {name: names[values[name][rows[0]]] for name, names in context.items()}
            yield self.selectors.get(**cells), rows

    def _names(self, name: str) -> list[str]:
        column = self._columns[name]
        assert isinstance(column, NameColumn)
        return column.names
