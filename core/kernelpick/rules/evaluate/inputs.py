"""Checking and encoding the columns that a caller gives to ``Selector.batch``."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from kernelpick.errors import InputError
from kernelpick.questions.fields import Choice, Name, Spec, Switch, Whole
from kernelpick.questions.frameworks import Framework
from kernelpick.questions.kinds import OPTIONS, Kind
from kernelpick.questions.problems import Problem
from kernelpick.rules.evaluate.arrays import CHUNK, problem_at
from kernelpick.rules.evaluate.frame import gather, is_column
from kernelpick.rules.evaluate.symbols import code_of


class RowError(InputError):
    """A fault in one row of the columns. ``row`` counts from 0."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(row, fault)
        self.row, self.fault = row, fault

    def __str__(self) -> str:
        return f"row {self.row}: {self.fault}"


def encode_inputs(
    kind: Kind, given: Mapping[str, Any], framework: Framework | None = None
) -> tuple[dict[str, Any], int]:
    """Every input of the kind as an encoded column or scalar, and the number of rows.

    What is left out or empty takes the ``framework``'s default, if there is one.
    """
    kind.require_columns(given)
    raw = {name: _as_column(name, value) for name, value in given.items()}
    lengths = {name: len(value) for name, value in raw.items() if _is_sequence(value)}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"the columns differ in length: {found}")
    size = next(iter(lengths.values()), 1)
    columns = _unpack(kind, raw.pop(OPTIONS), raw) if OPTIONS in raw else {}
    largest: dict[str, int] = {}
    for name, spec in kind.inputs.items():
        if name not in columns:
            columns[name] = _encode(kind, name, spec, raw.get(name), largest, framework)
    _check_limits(kind, columns, size, largest)
    return columns, size


def _is_sequence(value: object) -> bool:
    return isinstance(value, np.ndarray | list)


def _as_column(name: str, value: Any) -> Any:
    """A scalar, a list or a one-dimensional array."""
    if isinstance(value, list | tuple | range):
        return list(value)
    array = np.asarray(value)
    if array.ndim > 1:
        raise InputError(f"{name} must be a scalar or have one dimension, not shape {array.shape}")
    return array if array.ndim else array.item()


def _by_distinct(values: Any, read: Callable[[Any], Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """Each distinct value read once, and which of them each row holds."""
    items = values.tolist() if is_column(values) else values
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        raise InputError("a column must hold one plain value in each row") from None
    results = []
    for number, value in enumerate(distinct):
        try:
            results.append(read(value))
        except InputError as error:
            raise RowError(items.index(value), str(error)) from None
        distinct[value] = number
    return results, np.fromiter(map(distinct.__getitem__, items), np.intp, len(items))


def _scalar(spec: Spec, value: Any) -> Any:
    return code_of(value) if isinstance(spec, Choice | Name) else value


def _spread(spec: Spec, values: list[Any], which: NDArray[np.intp]) -> Any:
    encoded = [_scalar(spec, value) for value in values]
    if len(set(encoded)) == 1:
        return encoded[0]
    dtype = np.int64 if isinstance(spec, Whole) else bool if isinstance(spec, Switch) else np.int32
    return np.array(encoded, dtype).take(which)


def _encode(
    kind: Kind,
    name: str,
    spec: Spec,
    value: Any,
    largest: dict[str, int],
    framework: Framework | None,
) -> Any:
    """One input, encoded. Where its largest value is found on the way, ``largest`` keeps it."""

    def read(cell: Any) -> Any:
        empty = cell is None or (isinstance(cell, str) and not cell.strip())
        if empty and name not in kind.defaults:
            raise InputError(f"{kind.name} needs {name}")
        if empty:
            cell = framework.default_for(name) if framework else kind.defaults[name]
        return spec.read(name, cell)

    if not _is_sequence(value):
        return _scalar(spec, read(value))
    if is_column(value) and len(value):
        if isinstance(spec, Switch) and value.dtype.kind == "b":
            return value
        if isinstance(spec, Whole | Switch) and value.dtype.kind in "iu":
            low, high = (spec.low, spec.high) if isinstance(spec, Whole) else (0, 1)
            least, largest[name] = _extremes(value)
            if low <= least and largest[name] <= high:
                return value.astype(np.int64 if isinstance(spec, Whole) else bool, copy=False)
    return _spread(spec, *_by_distinct(value, read))


def _extremes(column: NDArray[np.integer]) -> tuple[int, int]:
    """The least value and the largest. Going by chunks reads memory once for both."""
    chunks = (column[start : start + CHUNK] for start in range(0, len(column), CHUNK))
    least, largest = zip(*((chunk.min(), chunk.max()) for chunk in chunks), strict=True)
    return int(min(least)), int(max(largest))


def _unpack(kind: Kind, options: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    def read(cell: Any) -> dict[str, Any]:
        values = kind.unpack_options("" if cell is None else cell)
        for name in values.keys() & others.keys():
            raise InputError(f"{name} is given both by itself and in options")
        return values

    found, which = _by_distinct(options, read) if _is_sequence(options) else ([read(options)], None)
    return {
        name: _spread(
            kind.inputs[name],
            [values.get(name, kind.defaults[name]) for values in found],
            np.zeros(0, np.intp) if which is None else which,
        )
        for name in kind.options
        if name not in others
    }


class EncodedNames:
    """Encoded names that compare with a plain name, as a problem's field does."""

    def __init__(self, codes: Any) -> None:
        self.codes = codes

    def __eq__(self, name: Any) -> Any:
        return self.codes == code_of(name)

    def __ne__(self, name: Any) -> Any:
        return self.codes != code_of(name)

    __hash__ = None  # type: ignore[assignment]


def _check_limits(kind: Kind, columns: dict[str, Any], size: int, largest: dict[str, int]) -> None:
    top = SimpleNamespace(**(columns | largest))
    limits = cast(type[Problem], kind.problem).LIMITS
    doubtful = [limit for limit in limits if not (limit.ceiling and np.all(limit.holds(top)))]
    for start in range(0, size if doubtful else 0, CHUNK):
        chunk = SimpleNamespace()
        for name, spec in kind.inputs.items():
            values = gather(columns[name], slice(start, start + CHUNK))
            setattr(
                chunk, name, EncodedNames(values) if isinstance(spec, Choice | Name) else values
            )
        for limit in doubtful:
            held = np.asarray(limit.holds(chunk))
            if not held.all():
                row = start + int(held.argmin())
                raise RowError(row, limit.message.format_map(vars(problem_at(kind, columns, row))))
