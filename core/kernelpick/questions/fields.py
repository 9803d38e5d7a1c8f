"""What a field of a problem or answer may hold. An annotation states it once, for every reader.

After the spec may come a sentence, which is the field's help, and its ``Usual`` values:
``Annotated[Size, "Number of groups.", Usual((1, 1, 2, 32))]``. A ``Setting`` there lets advice
change the field.
"""

import functools
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias, TypeVar, get_args

import attrs

from kernelpick.errors import InputError, did_you_mean, quoted
from kernelpick.questions.vocabulary import TYPE_WORDS, DataType, Layout

LARGEST = 2**31 - 1
# What a zero point that is not given holds: one less than any real one.
NO_ZERO_POINT = -129

_T = TypeVar("_T")


class Whole:
    """A whole number in a range. With ``blank``, the least means "none", and is an empty cell."""

    def __init__(self, low: int, high: int = LARGEST, *, blank: bool = False) -> None:
        self.low, self.high, self.blank = low, high, blank

    def read(self, name: str, value: Any) -> int:
        number = value if type(value) is int else _whole(value)
        if number is not None and self.low <= number <= self.high:
            return number
        fault = f"{name} must be a whole number from {self.low} to {self.high}, not {quoted(value)}"
        if isinstance(value, str) and re.search(r"[0-9][., '][0-9]{3}\b", value):
            fault += ". Write digits only: a point or comma may mark decimals or thousands"
        raise InputError(fault)


class Offset(Whole):
    """The zero point of 8-bit data. It is not a size: 0 and negative values are real."""

    def __init__(self) -> None:
        super().__init__(NO_ZERO_POINT, 255, blank=True)
        self._real = Whole(NO_ZERO_POINT + 1, self.high)

    def read(self, name: str, value: Any) -> int:
        if not isinstance(value, str) and _whole(value) == NO_ZERO_POINT:
            return NO_ZERO_POINT
        return self._real.read(name, value)


def _whole(value: Any) -> int | None:
    if isinstance(value, str):
        # 64.0 is how a spreadsheet writes 64, but 1.000 and 1,000 mean different things by locale.
        found = re.fullmatch(r"\s*([+-]?[0-9]{1,20})(?:[.,]0{1,2})?\s*", value)
        return int(found[1]) if found else None
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


_TRUTHS = {"1": True, "true": True, "yes": True, "1.0": True}
_TRUTHS |= {"0": False, "false": False, "no": False, "0.0": False}


class Switch:
    """True or false, written 1 or 0."""

    def read(self, name: str, value: Any) -> bool:
        if value is True or value is False:
            return value
        truth = _TRUTHS.get(str(value).strip().lower())
        if truth is None:
            raise InputError(f"{name} must be 0 or 1, not {quoted(value)}")
        return truth


def is_own_name(name: object) -> bool:
    """Whether a name is a plugin's own, such as ``acme.tiled``. None of ACL's has a dot."""
    return isinstance(name, str) and bool(
        re.fullmatch(r"[a-z][a-z0-9_]{0,39}\.[a-z][a-z0-9_]{0,79}", name)
    )


class Choice:
    """One of a closed set of names, in any letter case. With ``blank``, it may be empty.

    The names in ``also`` are read too, but are never offered or generated. So are the usual
    words for a data type, such as ``half``, which give ACL's name for it. With ``own``, so is
    any name that a plugin could have made.
    """

    def __init__(
        self,
        members: Iterable[str],
        *,
        blank: bool = False,
        also: Iterable[str] = (),
        own: bool = False,
    ) -> None:
        self.members, self.also, self.own = tuple(members), tuple(also), own
        self._by_name = {str(member): member for member in (*self.members, *self.also)}
        for word, dtype in TYPE_WORDS.items():
            if dtype in self._by_name:
                self._by_name[word] = self._by_name[dtype]
        if blank:
            self._by_name[""] = ""

    def read(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            member = self._by_name.get(value)
            if member is None:
                member = self._by_name.get(value.strip().lower())
            if member is not None:
                return member
            if self.own and is_own_name(value.strip().lower()):
                return value.strip().lower()
        others = ". A plugin's own has a dot, as in acme.tiled" if self.own else ""
        raise InputError(
            f"{name} cannot be {quoted(value)}.{did_you_mean(str(value), self.members)} "
            f"Choose from: {', '.join(self.members)}{others}"
        )


class Name:
    """A kernel's name, from an open set. With ``blank``, it may be empty."""

    def __init__(self, *, blank: bool = False) -> None:
        self.blank = blank

    def read(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            text = value.strip()
            if re.fullmatch(r"\w[\w.:+()\[\] -]{0,199}", text, re.ASCII) or (
                self.blank and not text
            ):
                return text
        raise InputError(f"{name} must be a name such as neon_fp32_add, not {quoted(value)}")


Spec: TypeAlias = Whole | Switch | Choice | Name


class Usual:
    """The values that a field has in real networks, for whatever makes problems up.

    ``common`` lists them, the commoner ones several times. With none, a size is mostly its default.
    Its usual range, which a map's axis shows, ends at ``high``, and random sizes go up to
    ``largest``. A map holds the field at ``typical``, or else at its default.
    """

    def __init__(
        self, common: Sequence[Any] = (), *, high: int = 16, largest: int = 9, typical: Any = None
    ) -> None:
        self.common, self.high, self.largest, self.typical = common, high, largest, typical


class Setting:
    """Marks a field that can change while a layer still does the same job.

    ``values`` are those worth trying, each with the words that ask for it, if plain ones will not
    do. ``numerics`` says how a change alters the numbers that come out. ``offered`` has the values
    that a plan may suggest for a layer that runs well enough, each with its name in a sentence.
    """

    def __init__(
        self,
        values: Mapping[Any, str] | Iterable[Any],
        *,
        numerics: str = "",
        offered: Mapping[Any, str] = {},
    ) -> None:
        self.values = values if isinstance(values, Mapping) else dict.fromkeys(values, "")
        self.numerics, self.offered = numerics, offered


def type_setting(types: Iterable[str]) -> Setting:
    return Setting(types, numerics="precision and range differ")


_TYPES = Usual(("f32", "f32", "f32", "f16", "f16", "f16", "qasymm8", "qasymm8_signed"))

Size = Annotated[int, Whole(1)]
Count = Annotated[int, Whole(0)]
OptionalSize = Annotated[int, Whole(0, blank=True)]
ZeroPoint = Annotated[int, Offset()]
Flag = Annotated[bool, Switch()]
_TYPE_HELP = "fp16, half and the like serve too. int8 is qasymm8_signed, and uint8 is qasymm8."
_LAYER_TYPES = type_setting(("f32", "f16", "qasymm8_signed", "qasymm8"))
Dtype = Annotated[DataType | str, Choice(DataType), _TYPE_HELP, _TYPES, _LAYER_TYPES]
DataLayout = Annotated[
    Layout | str, Choice(Layout), Setting(Layout, offered={Layout.NHWC: "the layout NHWC"})
]
FastMath = Annotated[
    Flag,
    "Allow methods that round differently.",
    Setting(
        {False: "turn fast math off", True: "turn fast math on"},
        numerics="results round differently",
        offered={True: "fast math"},
    ),
]


class Record:
    """A problem or answer. Its fields are read as their annotations say, and make its identity.

    attrs would write and compile all of this for each class, and start-up time counts.
    """

    def __attrs_post_init__(self) -> None:
        record: type = type(self)
        values = vars(self)
        for name, spec in specs(record).items():
            values[name] = spec.read(name, values[name])

    def __eq__(self, other: object) -> bool:
        if other.__class__ is not self.__class__:
            return NotImplemented
        return vars(self) == vars(other)

    def __hash__(self) -> int:
        record: type = type(self)
        return hash(tuple(map(vars(self).get, specs(record))))

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"


@functools.cache
def specs(record: type) -> Mapping[str, Spec]:
    """The fields of a problem or answer class, in order."""
    return {field.name: get_args(field.type)[1] for field in attrs.fields(record)}


def field_help(record: type, name: str) -> str:
    """What a field's annotation says that it is. It is empty where the name says enough."""
    notes = get_args(attrs.fields_dict(record)[name].type)
    return " ".join(note for note in notes if isinstance(note, str))


@functools.cache
def usual_values(record: type, name: str) -> Usual:
    """What a field's annotation says is usual, if it says anything."""
    notes = get_args(attrs.fields_dict(record)[name].type)
    return next((note for note in notes if isinstance(note, Usual)), Usual())


@functools.cache
def settings(record: type) -> Mapping[str, Setting]:
    """The fields that are settings. Of two marks on one field, the later holds."""
    notes = ((field.name, note) for field in attrs.fields(record) for note in get_args(field.type))
    return {name: note for name, note in notes if isinstance(note, Setting)}


@functools.cache
def defaults(record: type) -> Mapping[str, Any]:
    """The default of each field that has one."""
    fields = attrs.fields(record)
    return {field.name: field.default for field in fields if field.default is not attrs.NOTHING}


def trusted(record: type[_T], values: dict[str, Any]) -> _T:
    """A record of values that are already checked, and complete. It takes over ``values``."""
    made = object.__new__(record)
    object.__setattr__(made, "__dict__", values)
    return made


def assignments(cells: Mapping[str, object]) -> str:
    """Such as ``m=64 dtype=f16``. Empty cells are left out."""
    return " ".join(f"{name}={value}" for name, value in cells.items() if value != "")


def cell(spec: Spec, value: Any) -> int | str:
    """A value as CSV and JSON show it."""
    if isinstance(spec, Whole):
        return "" if spec.blank and value == spec.low else int(value)
    return int(value) if isinstance(spec, Switch) else str(value)
