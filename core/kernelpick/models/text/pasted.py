"""Text pasted from a bug report: oneDNN's verbose lines and benchdnn's, among anything else."""

import functools
import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import attrs

from kernelpick.errors import InputError
from kernelpick.files.text_file import LONG_LINE, MAX_LINE, error_at
from kernelpick.models.evidence import Evidence, LogSource
from kernelpick.models.model import Gap, Node
from kernelpick.models.text import verbose
from kernelpick.models.text.benchdnn import Benchdnn
from kernelpick.models.text.primitive import Primitive
from kernelpick.models.text.unwrap import whole_lines
from kernelpick.questions.problems import Layer
from kernelpick.questions.vocabulary import DataType

# A terminal's colour codes, and Markdown's bold.
_DRESSING = re.compile(r"\x1b\[[0-9;]*[mK]|\*\*")
_SETTINGS = frozenset(
    {"fast_math", "activation", "per_channel", "adj_lhs", "adj_rhs", "threads"}
    | {"input_zero_point", "weights_zero_point", "left_shift", "algorithm"}
)


class Mention(NamedTuple):
    """One place that tells of a primitive. With a ``fault``, it could not be read."""

    node: Node
    evidence: Evidence
    fault: InputError | None = None


def mentions(name: str, text: str, dtype: DataType | None) -> Iterator[Mention]:
    """Every primitive that the text tells of, as often as it does."""
    node_of = functools.cache(Primitive.node)
    stated = functools.cache(Primitive.stated_layer)

    for number, primitive, evidence in _primitives(name, text):
        try:
            yield Mention(
                node_of(primitive, dtype), attrs.evolve(evidence, layer=stated(primitive))
            )
        except InputError as error:
            node = Node("", primitive.op, gap=Gap.NOT_MODELLED, note=f"line {number}: {error}")
            yield Mention(node, evidence, error_at(name, number, error))


def _primitives(name: str, text: str) -> Iterator[tuple[int, Primitive, Evidence]]:
    pieces = _DRESSING.sub("", text).split("\n")
    for number, piece in enumerate(pieces, 1):
        if len(piece) > MAX_LINE:
            raise error_at(name, number, LONG_LINE)
    benchdnn, log = Benchdnn(), verbose.VerboseLog()
    for number, line in whole_lines(pieces):
        # Output from several threads, or a paste that lost its line ends, runs lines together.
        before, *messages = verbose.MARK.split(line)
        if before:
            for primitive, evidence in benchdnn.read_line(before):
                yield number, primitive, evidence
        for message in messages:
            if found := log.read_message(message):
                yield number, *found


def distinct_runs(found: list[Mention]) -> Iterator[Node]:
    """One node for each run. A layer that is told of in several ways counts by the best of them.

    A shape that cannot be read is listed with its reason, unless the text has nothing else.
    """
    if found and found[0].fault and all(mention.fault for mention in found):
        raise found[0].fault
    told = {(node, evidence.source) for node, evidence, _ in found}
    best: dict[Hashable, LogSource] = {}
    for node, source in told:
        best[_identity(node)] = min(source, best.get(_identity(node), source))
    wanted = {(node, source) for node, source in told if source is best[_identity(node)]}
    number = 0
    for node, evidence, _ in found:
        if (node, evidence.source) in wanted:
            if evidence.source is LogSource.REMARK:
                wanted.remove((node, evidence.source))  # A remark is no run, so it counts once.
            number += 1
            yield attrs.evolve(node, name=node.name or f"{node.op}_{number}", evidence=evidence)


def _identity(node: Node) -> Hashable:
    """What two mentions of one layer share, though one may leave out its settings."""
    if not isinstance(node.problem, Layer):
        return node.op, node.note
    return tuple(value for field, value in vars(node.problem).items() if field not in _SETTINGS)
