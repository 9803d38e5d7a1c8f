"""Reading a JSON file within limits, and checking its fields. An error says where the fault is."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from kernelpick.errors import InputError, did_you_mean, quoted
from kernelpick.files.text_file import MAX_TEXT, FilePath, display_name, read_text
from kernelpick.progress import stage

MAX_DEPTH = 200

_T = TypeVar("_T")
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
# The json module has no limit on depth but the interpreter's, and does not say where a NaN is.
_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.)*+"?|(?P<open>[\[{])|(?P<close>[\]}])'
    r"|(?P<odd>NaN|Infinity|(?<![0-9])[0-9]{400})"
)


def read_json(path: FilePath, limit: int = MAX_TEXT, *, depth: int = MAX_DEPTH) -> Any:
    """The value in a file of at most ``limit`` characters, nested at most ``depth`` deep."""
    name, text = display_name(path), read_text(path, limit)
    if not text.strip():
        raise InputError(f"{name} is empty, but should hold JSON")
    try:
        with stage(f"reading {name}"):
            _check_limits(text, depth)
            return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON: {error.msg.removesuffix(' at')}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _check_limits(text: str, depth: int) -> None:
    level = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "open":
            level += 1
        elif token.lastgroup == "close":
            level -= 1
        if level > depth:
            raise json.JSONDecodeError(f"nested more than {depth} deep", text, token.start())
        if token.lastgroup == "odd":
            raise json.JSONDecodeError("a number is not finite, or too long", text, token.start())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise InputError(f"one object gives {quoted(key)} twice")
        members[key] = value
    return members


class JsonField:
    """A value in a JSON ``file``, and its ``place`` there, such as ``plans[0].nodes[2]``."""

    def __init__(self, value: Any, file: str, place: str = "") -> None:
        self.value, self.file, self.place = value, file, place

    def error(self, fault: object) -> InputError:
        where = f"{self.file}, field {self.place}" if self.place else self.file
        return InputError(f"{where}: {fault}")

    def of_type(self, wanted: type[_T]) -> _T:
        """The value, if it has just that type."""
        if type(self.value) is not wanted:
            raise self.error(f"it must be {_TYPE_NAMES[wanted]}, not {quoted(self.value)}")
        return self.value

    def read(self, reader: Callable[[Any], _T], wanted: type | None = None) -> _T:
        """What ``reader`` makes of the value. A fault that it finds is blamed on this field."""
        if wanted is not None:
            self.of_type(wanted)
        try:
            return reader(self.value)
        except InputError as error:
            raise self.error(error) from None

    def has(self, key: str) -> bool:
        return key in self.of_type(dict)

    def member(self, key: str, default: object = None) -> "JsonField":
        """A member of an object. It must be there, unless it has a ``default``."""
        place = f"{self.place}.{key}" if self.place else key
        found = JsonField(self.of_type(dict).get(key, default), self.file, place)
        if default is None and not self.has(key):
            raise found.error("it is missing")
        return found

    def items(self, least: int = 0, most: int | None = None) -> list["JsonField"]:
        """The items of a list. With ``most``, it must have from ``least`` to that many."""
        values = self.of_type(list)
        if most is not None and not least <= len(values) <= most:
            raise self.error(f"it must be a list of {least} to {most} items, not {quoted(values)}")
        return [JsonField(value, self.file, f"{self.place}[{n}]") for n, value in enumerate(values)]

    def require_keys(self, required: Collection[str], optional: Collection[str] = ()) -> None:
        self.read(lambda members: require_keys(members, required, optional), dict)


def require_keys(
    members: Mapping[str, Any], required: Collection[str], optional: Collection[str] = ()
) -> None:
    """Refuse an object that has an unknown key, or lacks a needed one."""
    known = [*required, *optional]
    for key in members:
        if key not in known:
            raise InputError(
                f"unknown key {quoted(key)}.{did_you_mean(key, known)} "
                f"The keys are: {', '.join(known)}"
            )
    if missing := [key for key in required if key not in members]:
        raise InputError(f"{', '.join(missing)} must be given")
