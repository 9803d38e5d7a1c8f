"""Reading a saved plan. Members that are not asked for are passed over."""

from typing import Any

import attrs

from kernelpick.errors import InputError, quoted
from kernelpick.files.json_file import JsonField, read_json
from kernelpick.files.text_file import FilePath, display_name
from kernelpick.lowering.plan import Plan, PlannedNode, Status, Step, kind_of
from kernelpick.lowering.saved import FORMAT, FORMAT_VERSION
from kernelpick.models.model import Gap, Node
from kernelpick.progress import each_of
from kernelpick.questions.answers import Decision, Route
from kernelpick.questions.fields import Choice, Whole, trusted
from kernelpick.questions.kinds import KINDS, OPTIONS, Kind
from kernelpick.questions.problems import Layer, Problem, TiledGemm
from kernelpick.questions.problems.layer import unused_fields
from kernelpick.questions.releases import Version
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.registry.manager import STOCK_FRAMEWORKS

MOST_CHARACTERS = 256 * 2**20
MOST_NESTING = 16

_STATUSES, _KINDS = Choice(Status), Choice(KINDS)
_WHOLES = Choice(name for name, kind in KINDS.items() if kind.composite)
# A size that a rule works out, such as a GEMM's k, can pass the limit on a user's own.
_DERIVED_SIZE = Whole(0, 2**63)
# The first plans of version 1 have no member "grouped", and say it only by this end of a note.
# It is part of the format, whatever the readers of models say today.
_GROUPED_NOTE = "ACL runs those only on GPUs in NCHW, where they are not modelled"


def read_plans(path: FilePath) -> tuple[Plan, ...]:
    """The plans that ``plan --format json`` saved, one for each target and alternative."""
    name, value = display_name(path), read_json(path, MOST_CHARACTERS, depth=MOST_NESTING)
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise InputError(
            f'{name} is not a saved plan, which has "format": "{FORMAT}". '
            "Write one with: kernelpick plan MODEL --format json"
        )
    top = JsonField(value, name)
    version = top.member("format_version").of_type(int)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format_version {quoted(version)}, which is newer than the "
            f"{FORMAT_VERSION} that this kernelpick reads. Upgrade it, or save the plan again"
        )
    if version < 1:
        raise top.member("format_version").error(f"there is no version {quoted(version)}")
    model = _text(top, "model")
    plans = tuple(_plan(model, each) for each in top.member("plans").items())
    if not plans or len({plan.label for plan in plans}) < len(plans):
        raise top.member("plans").error(
            "there must be at least one plan, and no two for one target and alternative"
        )
    return plans


def _text(saved: JsonField, key: str, default: str | None = None) -> str:
    return saved.member(key, default).of_type(str)


def _choice(saved: JsonField, key: str, choices: Choice) -> str:
    return saved.member(key).read(lambda text: choices.read("it", text), str)


def _plan(model: str, saved: JsonField) -> Plan:
    where = _text(saved, "target"), _text(saved, "release")
    via = saved.member("via").read(_framework, str) if saved.has("via") else ""
    items = saved.member("nodes").items()
    nodes = tuple(_node(node, where, via) for node in each_of(items, f"reading {saved.file}"))
    overrides = tuple(name.of_type(str) for name in saved.member("overrides").items())
    unstated = set(KINDS["layer"].inputs)
    for planned, node in zip(nodes, items, strict=True):
        if isinstance(planned.node.problem, Layer):
            unstated.difference_update(node.member("problem").of_type(dict))
    alternative = _text(saved, "alternative", "")
    return Plan(model, *where, nodes, overrides, frozenset(unstated), alternative, via=via)


def _node(saved: JsonField, where: tuple[str, str], via: str) -> PlannedNode:
    name, op, note = _text(saved, "node"), _text(saved, "op"), _text(saved, "note", "")
    status = _choice(saved, "status", _STATUSES)
    logged = saved.member("logged").read(_route, dict) if via and saved.has("logged") else None
    is_gap = status in tuple(Gap)
    if is_gap and not saved.has("problem"):
        grouped = saved.member("grouped", note.endswith(_GROUPED_NOTE)).of_type(bool)
        work = saved.member("macs").read(_work, int) if saved.has("macs") else None
        return PlannedNode(
            Node(name, op, None, Gap(status), note, grouped, work), via=via, logged=logged
        )
    kind = KINDS[_choice(saved, "kind", _WHOLES)]
    problem: Any = saved.member("problem").read(lambda cells: _node_problem(kind, cells), dict)
    if kind.name != kind_of(problem, via):
        raise saved.member("kind").error(f"in this plan it must be {kind_of(problem, via)}")
    if is_gap and kind.problem is not Layer:
        return PlannedNode(Node(name, op, problem, Gap(status), note), via=via)
    # A framework's defaults are in the saved layers already.
    stated = frozenset(kind.inputs if via else ())
    assumes = saved.member("assumes_quantization", False).of_type(bool)
    node = Node(name, op, problem, note=note, stated=stated, assumes_quantization=assumes)

    def answered(part: JsonField) -> PlannedNode:
        steps = tuple(_step(step, where) for step in part.member("steps").items())
        return PlannedNode(node, _decision(part, kind, where), steps, via=via)

    planned = attrs.evolve(answered(saved), logged=logged)
    if via and saved.has("predicted"):
        planned = attrs.evolve(planned, predicted=answered(saved.member("predicted")))
    return planned


def _route(cells: dict[str, Any]) -> Route:
    route = _answer(KINDS["backend"], cells)
    if not isinstance(route, Route):
        raise InputError(f"what a log says ran cannot be {route}")
    return route


def _framework(name: str) -> str:
    """Without its plugin, a framework is saved with no version."""
    return name if name in STOCK_FRAMEWORKS else str(Version(name))


def _node_problem(kind: Kind, cells: dict[str, Any]) -> Problem:
    if kind.problem is Layer:
        # Version 1 may hold a size of another op, which played no part in the saved answer.
        unused = unused_fields(str(kind.inputs["op"].read("op", cells.get("op"))))
        cells = {name: value for name, value in cells.items() if name not in unused}
    return kind.read_problem(cells)


def _work(macs: int) -> int:
    return _DERIVED_SIZE.read("it", macs)


def _step(saved: JsonField, where: tuple[str, str]) -> Step:
    kind = KINDS[_choice(saved, "kind", _KINDS)]
    problem = saved.member("problem").read(lambda cells: _asked_problem(kind, cells), dict)
    return Step(kind.name, problem, _decision(saved, kind, where))


def _asked_problem(kind: Kind, cells: dict[str, Any]) -> Problem:
    kind.require_columns(cells)
    values = {**kind.defaults, **kind.unpack_options(cells.get(OPTIONS, ""))}
    for name, spec in kind.inputs.items():
        if name in cells:
            is_size = isinstance(spec, Whole) and spec.low >= 0
            reader = _DERIVED_SIZE if is_size else spec
            values[name] = reader.read(name, cells[name])
    return trusted(kind.problem, {name: values[name] for name in kind.inputs})


def _decision(saved: JsonField, kind: Kind, where: tuple[str, str]) -> Decision[Any]:
    answer = saved.member("answer").read(lambda cells: _answer(kind, cells), dict)
    plugin, rule, reason = (_text(saved, key) for key in ("plugin", "rule", "reason"))
    marks = saved.member("fallback").of_type(bool), saved.member("verified").of_type(bool)
    return Decision(answer, plugin, rule, reason, *where, *marks)


def _answer(kind: Kind, cells: dict[str, Any]) -> Any:
    if not cells and kind.problem is TiledGemm:
        return NoAnswer.NOT_APPLICABLE
    first = next(iter(kind.outputs))
    # Only a cell that would be empty is left out, so a default must not stand in for another.
    needed = {name for name, spec in kind.outputs.items() if not getattr(spec, "blank", False)}
    is_record = kind.record is not None and cells.get(first) not in tuple(NoAnswer)
    if not is_record:
        needed = {first}
    if not needed <= cells.keys() <= kind.outputs.keys():
        raise InputError(f"a {kind.name} answer has {', '.join(kind.outputs)}, not {quoted(cells)}")
    if kind.record and is_record:
        return kind.record(**cells)
    return kind.read_answer(cells[first])
