"""Models as text: a CSV of layers, or oneDNN's verbose lines and benchdnn's descriptors."""

import itertools
from collections.abc import Iterable
from typing import TypeVar

from kernelpick.errors import InputError
from kernelpick.files.csv_file import csv_in_text
from kernelpick.models.limits import MOST_NODES
from kernelpick.models.model import Node
from kernelpick.models.text.layer_table import COLUMNS, table_nodes
from kernelpick.models.text.pasted import distinct_runs, mentions
from kernelpick.questions.vocabulary import DataType

_T = TypeVar("_T")


def read_nodes(name: str, text: str, dtype: DataType | None, *, as_table: bool) -> tuple[Node, ...]:
    """The layers in the text of the file ``name``, which is a table or else a paste."""
    if as_table:
        nodes = limited(name, table_nodes(csv_in_text(name, text, COLUMNS), dtype))
    else:
        nodes = list(distinct_runs(limited(name, mentions(name, text, dtype))))
    if not nodes:
        raise InputError(
            f"{name} holds no layers. Give a CSV with a header such as "
            "op,in_h,in_w,in_c,out_c,kernel_h,kernel_w or op,m,n,k and a row for each layer, "
            "oneDNN verbose lines, or benchdnn descriptors such as mb1_ic64oc64_ih56kh3ph1"
        )
    return tuple(nodes)


def limited(name: str, items: Iterable[_T]) -> list[_T]:
    """The layers of the file ``name``, or the mentions of them, if they are within the limit."""
    kept = list(itertools.islice(items, MOST_NODES + 1))
    if len(kept) > MOST_NODES:
        raise InputError(
            f"{name} lists more than {MOST_NODES:,} layers, which is the limit. "
            "Cut it down to one run of the network"
        )
    return kept
