"""Reading the JSON of a fitted file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from kernelpick.errors import InputError, did_you_mean, quoted
from kernelpick.files.json_file import JsonField, read_json, require_keys
from kernelpick.questions.fields import Whole, defaults
from kernelpick.questions.kinds import Kind, kind_named
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.tuning.fit.rule_file.contents import (
    FORMAT,
    VERSION,
    FeatureBound,
    FittedRule,
    Group,
    RuleFile,
)
from kernelpick.tuning.fit.rule_file.features import features, sizes

MAX_SIZE = 8 * 2**20
MAX_DEPTH = 16
MAX_GROUPS = 100
MAX_RULES = 2500
MAX_CHOICES = 8
_MAX_ITEMS = 64

_BOUND = re.compile(r"\s*(\w+)\s*(<=|>)\s*([0-9]{1,18}(\.[0-9]{1,20})?(e[+-]?[01]?[0-9])?)\s*")


def open_rule_file(path: Path) -> RuleFile:
    return read_rule_file(read_json(path, MAX_SIZE, depth=MAX_DEPTH), str(path))


def read_rule_file(data: Any, file: str = "the fitted rules") -> RuleFile:
    """``file`` is what an error calls the source of ``data``."""
    top = JsonField(data, file)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise top.error(f'it is not a file from `kernelpick fit`, which has "format": "{FORMAT}"')
    version = top.member("version").read(lambda value: Whole(1).read("version", value))
    if version > VERSION:
        raise top.error(
            f"it has format version {version}, but this kernelpick reads up to version {VERSION}. "
            "Upgrade kernelpick, or fit the timings again"
        )
    top.require_keys(("format", "version", "kind", "target", "groups"), optional=("about",))
    kind = top.member("kind").read(kind_named, str)
    groups = tuple(_group(kind, each) for each in top.member("groups").items(1, MAX_GROUPS))
    _require_distinct(top, "groups", groups)
    if sum(len(group.rules) for group in groups) > MAX_RULES:
        raise top.error(f"it has more rules than the limit, {MAX_RULES:,}")
    target, about = _name(top.member("target")), _line(top.member("about", ""))
    return RuleFile(kind, target.lower(), groups, about)


def _line(field: JsonField) -> str:
    text = field.of_type(str)
    if not text.isprintable() or len(text) > 1000:
        raise field.error(f"it must be one line of at most 1,000 characters, not {quoted(text)}")
    return text


def _name(field: JsonField) -> str:
    name = field.of_type(str)
    if not re.fullmatch(r"\w[\w.+-]{0,199}", name, re.ASCII):
        raise field.error(f"a name takes letters, digits and . + _ -, not {quoted(name)}")
    return name


def _require_distinct(parent: JsonField, key: str, items: Collection[Group | FittedRule]) -> None:
    seen = set()
    for item in items:
        if item.name in seen:
            raise parent.error(f"two {key} have the name {item.name}")
        seen.add(item.name)


def _group(kind: Kind, group: JsonField) -> Group:
    group.require_keys(("name", "range", "limits", "rules"))
    measured = _range(kind, group.member("range"))
    rules = tuple(_rule(kind, each) for each in group.member("rules").items(1, MAX_RULES))
    _require_distinct(group, "rules", rules)
    limits = [_limit(kind, each) for each in group.member("limits").items(0, MAX_RULES)]
    if len(dict(limits)) < len(limits):
        raise group.error("limits lists an answer twice")
    return Group(_name(group.member("name")), measured, rules, dict(limits))


def _range(kind: Kind, ranges: JsonField) -> dict[str, tuple[Any, ...]]:
    ranges.require_keys(kind.required, optional=kind.defaults)
    return {name: _values(kind, ranges, name) for name in kind.inputs}


def _limit(kind: Kind, limit: JsonField) -> tuple[Any, dict[str, Any]]:
    limit.require_keys(("answer",), optional=sizes(kind))
    narrower = {name: _values(kind, limit, name) for name in limit.value if name != "answer"}
    return _answer(kind, limit.member("answer")), narrower


def _values(kind: Kind, ranges: JsonField, name: str) -> tuple[Any, ...]:
    """The least and greatest of a size, or every value of any other input."""
    spec = kind.inputs[name]
    if not ranges.has(name):
        # An input that is newer than the file was measured at its default.
        default = kind.defaults[name]
        return (default, default) if isinstance(spec, Whole) else (default,)
    listed = ranges.member(name)
    values = tuple(each.read(lambda v: spec.read(name, v)) for each in listed.items(1, _MAX_ITEMS))
    if isinstance(spec, Whole) and (len(values) != 2 or int(values[0]) > int(values[1])):
        raise ranges.error(f"{name} must be [least, greatest], not {quoted(listed.value)}")
    return values


def _rule(kind: Kind, rule: JsonField) -> FittedRule:
    rule.require_keys(("name", "when", "use", "why"))
    conditions = rule.member("when").items(0, _MAX_ITEMS)
    when = tuple(each.read(lambda text: _bound(kind, text)) for each in conditions)
    use = tuple(_answer(kind, each) for each in rule.member("use").items(1, MAX_CHOICES))
    if len(set(use)) < len(use):
        raise rule.error("use lists an answer twice")
    return FittedRule(_name(rule.member("name")), when, use, _line(rule.member("why")))


def _answer(kind: Kind, answer: JsonField) -> Any:
    wanted = dict if kind.record else None
    return answer.read(lambda value: read_measured_answer(kind, value), wanted)


def _bound(kind: Kind, text: Any) -> FeatureBound:
    found = _BOUND.fullmatch(text) if isinstance(text, str) else None
    if not found:
        raise InputError(f'a condition reads like "m <= 64" or "m > 64", not {quoted(text)}')
    name, sign, number = found[1], found[2], found[3]
    if name not in features(kind):
        raise InputError(
            f"{kind.name} has no feature {quoted(name)}.{did_you_mean(name, features(kind))} "
            f"Its features are: {', '.join(features(kind))}"
        )
    return FeatureBound(name, sign == ">", int(number) if number.isdigit() else float(number))


def read_measured_answer(kind: Kind, value: Any) -> Any:
    """An answer that can have a time: a name, or a record from a mapping of its fields."""
    if kind.record is not None:
        optional = defaults(kind.record)
        require_keys(value, [name for name in kind.outputs if name not in optional], optional)
        return kind.record(**value)
    answer = kind.read_answer(value)
    if isinstance(answer, NoAnswer):
        raise InputError(f"{answer} is not something that runs")
    return answer
