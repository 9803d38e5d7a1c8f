"""A CSV of layers: the inputs of the kind ``layer``, and a name for each."""

import re
from collections import Counter
from collections.abc import Iterator

from kernelpick.errors import InputError
from kernelpick.files.csv_file import CsvFile
from kernelpick.models.model import Node
from kernelpick.questions.kinds import CONTEXT, KINDS
from kernelpick.questions.problems import Layer
from kernelpick.questions.problems.layer import CONV_SIZES, PRODUCT_SIZES

_LAYER = KINDS["layer"]
_NAMES = ("node", "name")
# What `batch layer` or `batch backend` writes is a table of layers too. Its answers are not read.
_UNREAD = (*_LAYER.outputs, *KINDS["backend"].outputs, "plugin", "rule", "fallback")
COLUMNS = (*_NAMES, *_LAYER.inputs, *CONTEXT, *_UNREAD)

_SUMMARY = re.compile(
    r"(?:grand |sub-? ?)?totals?\b|(?:sum|average|mean|median)\W*$", re.IGNORECASE
)
_NO_LAYER = (
    "this row has no op, and may be a total or another summary of the rows above. "
    "Delete it, or give it an op"
)


def table_nodes(table: CsvFile, dtype: str | None) -> Iterator[Node]:
    if all(name in table.columns for name in _NAMES):
        raise table.error(table.header_line, "give the column node or name, not both")
    rows_with_op, sums, total_line = 0, Counter[str](), 0
    for number, (line, row) in enumerate(table.rows(), 1):
        cells = {name: text for name, text in row.items() if text and name in _LAYER.inputs}
        name, has_op = row.get("node") or row.get("name") or "", "op" in cells
        if not has_op and (_SUMMARY.match(name) or rows_with_op == number - 1 > 1):
            raise table.error(line, _NO_LAYER)
        try:
            op, note = (cells["op"], "") if has_op else _implied_op(cells)
            layer = Layer(**(cells | {"op": op} | ({"dtype": dtype} if dtype else {})))  # type: ignore[arg-type]
        except InputError as error:
            raise table.error(line, error) from None
        sizes = Counter({size: getattr(layer, size) for size in (*CONV_SIZES, *PRODUCT_SIZES)})
        # A total goes by any name. But rows with none may be a sweep, such as 256, 512 and 768.
        total_line = line if name and not has_op and number > 2 and sizes == sums else 0
        sums.update(sizes)
        rows_with_op += has_op
        yield Node(
            name or f"{layer.op}_{number}", str(layer.op), layer, note=note, stated=frozenset(cells)
        )
    if total_line:
        raise table.error(total_line, _NO_LAYER)


def named_in(table: CsvFile) -> dict[str, dict[str, str]]:
    """The targets, releases and frameworks that rows name, each with the first place that does."""
    named: dict[str, dict[str, str]] = {name: {} for name in CONTEXT if name in table.columns}
    for line, row in table.rows() if named else ():
        for name, places in named.items():
            if row[name]:
                places.setdefault(row[name], f"{table.name}, line {line}")
    return named


def _implied_op(cells: dict[str, str]) -> tuple[str, str]:
    """The op of a row that names none, and a note of anything taken for granted."""

    def differs(*names: str) -> bool:
        given = (name for name in names if name in cells)
        return any(_LAYER.inputs[n].read(n, cells[n]) != _LAYER.defaults[n] for n in given)

    if differs(*CONV_SIZES) == differs(*PRODUCT_SIZES):
        raise InputError(
            f"a layer needs either {', '.join(CONV_SIZES)} or else {', '.join(PRODUCT_SIZES)}"
        )
    if differs(*CONV_SIZES):
        return "conv", ""
    if differs("b", "adj_lhs", "adj_rhs"):
        return "matmul", ""
    return "fc", "no op is given, so the right side is taken for constant weights"
