"""Expressions over a problem's fields and a target's facts. Operators build them.

Arithmetic follows C. Whole numbers are exact. ``/`` and Python floats are float32, and each step
rounds to float32, unless one side is a ``double``. Dividing by zero gives zero.
"""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeAlias, cast

from kernelpick.errors import InputError, quoted
from kernelpick.rules.operations import ARITHMETIC, COMPARISONS, FACTS, LABELS, round32
from kernelpick.rules.spell import spell
from kernelpick.targets.rule_names import name_in_rules

if TYPE_CHECKING:
    from kernelpick.questions.releases import Edge
    from kernelpick.rules.inputs import Question

Type: TypeAlias = Literal["int", "f32", "f64", "bool", "text"]
Operand: TypeAlias = "Expr | int | float | str"

_PLAIN = (int, float, str)
_NUMBERS = ("int", "f32", "f64")
_KEEPS_POSITIVE = frozenset({"add", "mul", "div", "min", "f32", "f64", "named"})


class Expr:
    """A node of an expression: an ``op`` on ``args``. The properties read the op's own ``data``.

    ``positive`` says that the value is above zero, given sizes that are. ``asks`` says that
    evaluating it may put a question to another hook, ``reads_facts`` that it depends on the
    target or the release, and ``is_dated`` that it may depend on the release, as any question may.
    ``uses`` counts the nodes that read it.
    """

    __slots__ = (
        "args",
        "asks",
        "data",
        "is_dated",
        "op",
        "positive",
        "reads_facts",
        "type",
        "uses",
    )

    def __init__(
        self,
        op: str,
        type: Type,
        args: tuple["Expr", ...] = (),
        data: Any = None,
        positive: bool = False,
    ) -> None:
        self.op, self.type, self.args, self.data = op, type, args, data
        self.uses = 0
        self.asks: bool = op == "ask"
        self.reads_facts: bool = op in FACTS
        self.is_dated: bool = op in ("ask", "during")
        stays_positive = op in _KEEPS_POSITIVE
        for arg in args:
            arg.uses += 1
            self.asks |= arg.asks
            self.reads_facts |= arg.reads_facts
            self.is_dated |= arg.is_dated
            stays_positive &= arg.positive
        self.positive: bool = positive or stays_positive

    @property
    def value(self) -> Any:
        """The value of a ``const``."""
        return self.data

    @property
    def members(self) -> tuple[Any, ...]:
        """The values that an ``isin`` accepts."""
        return cast("tuple[Any, ...]", self.data)

    @property
    def name(self) -> str:
        """The name of a ``field``, ``answer``, ``fact``, ``feature``, ``named`` or ``need``."""
        return cast("str", self.data[0])

    @property
    def about(self) -> str:
        """What a ``named`` value is, or what a ``need`` asks for."""
        return cast("str", self.data[1])

    @property
    def is_extreme(self) -> bool:
        """Whether a ``need`` is one that only extreme sizes miss."""
        return cast("bool", self.data[2])

    @property
    def question(self) -> "Question":
        """The question that an ``ask`` puts."""
        return cast("Question", self.data[0])

    @property
    def column(self) -> str:
        """The part of the answer that an ``ask`` reads."""
        return cast("str", self.data[1])

    @property
    def span(self) -> "tuple[Edge | None, Edge | None]":
        """The first release of a ``during``, and the first that is past it."""
        return cast("tuple[Edge | None, Edge | None]", self.data)

    def with_args(self, args: tuple["Expr", ...]) -> "Expr":
        """This operation on arguments of equal value. The copy is not counted as a use of them."""
        made = Expr(self.op, self.type, (), self.data)
        made.args, made.uses, made.positive = args, self.uses, self.positive
        made.asks = any(arg.asks for arg in args)
        made.reads_facts = any(arg.reads_facts for arg in args)
        made.is_dated = any(arg.is_dated for arg in args)
        return made

    def __repr__(self) -> str:
        return spell(self)

    def __bool__(self) -> NoReturn:
        raise InputError(
            f"the rule condition `{self!r}` has no truth value yet: join conditions with &, | "
            "and ~, each in brackets, in place of and, or, not, in and chained comparisons"
        )

    __hash__ = object.__hash__

    def __add__(self, other: Operand) -> "Expr":
        return _arithmetic("add", self, other)

    def __radd__(self, other: Operand) -> "Expr":
        return _arithmetic("add", other, self)

    def __sub__(self, other: Operand) -> "Expr":
        return _arithmetic("sub", self, other)

    def __rsub__(self, other: Operand) -> "Expr":
        return _arithmetic("sub", other, self)

    def __mul__(self, other: Operand) -> "Expr":
        return _arithmetic("mul", self, other)

    def __rmul__(self, other: Operand) -> "Expr":
        return _arithmetic("mul", other, self)

    def __truediv__(self, other: Operand) -> "Expr":
        return _arithmetic("div", self, other)

    def __rtruediv__(self, other: Operand) -> "Expr":
        return _arithmetic("div", other, self)

    def __floordiv__(self, other: Operand) -> "Expr":
        return _arithmetic("floordiv", self, other)

    def __rfloordiv__(self, other: Operand) -> "Expr":
        return _arithmetic("floordiv", other, self)

    def __mod__(self, other: Operand) -> "Expr":
        return _arithmetic("mod", self, other)

    def __rmod__(self, other: Operand) -> "Expr":
        return _arithmetic("mod", other, self)

    def __lt__(self, other: Operand) -> "Expr":
        return _compare("lt", self, other)

    def __le__(self, other: Operand) -> "Expr":
        return _compare("le", self, other)

    def __gt__(self, other: Operand) -> "Expr":
        return _compare("gt", self, other)

    def __ge__(self, other: Operand) -> "Expr":
        return _compare("ge", self, other)

    def __eq__(self, other: Operand) -> "Expr":  # type: ignore[override]
        return _compare("eq", self, other)

    def __ne__(self, other: Operand) -> "Expr":  # type: ignore[override]
        return _compare("ne", self, other)

    def __and__(self, other: "Expr | bool") -> "Expr":
        return all_of(self, other)

    def __rand__(self, other: bool) -> "Expr":
        return all_of(other, self)

    def __or__(self, other: "Expr | bool") -> "Expr":
        return any_of(self, other)

    def __ror__(self, other: bool) -> "Expr":
        return any_of(other, self)

    def __invert__(self) -> "Expr":
        return Expr("not", "bool", (condition(self),))

    def isin(self, *values: int | str) -> "Expr":
        """True when this equals one of the values."""
        if self.type not in ("int", "text") or any(lift(v).type != self.type for v in values):
            raise InputError(f"`{self!r}` cannot be one of {quoted(values)}")
        return Expr("isin", "bool", (self,), tuple(_member(self, value) for value in values))


def lift(value: Operand) -> Expr:
    """A Python value as an expression."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, _PLAIN) and (made := _constant(value)) is not None:
        return made
    raise InputError(f"a rule cannot use the value {quoted(value)}")


@functools.lru_cache(4096, typed=True)
def _constant(value: int | float | str) -> Expr | None:
    """Tables repeat a few values very often, and start-up time counts."""
    if isinstance(value, bool):
        return Expr("const", "bool", (), value)
    if isinstance(value, str):
        return Expr("const", "text", (), str(value))
    if isinstance(value, int):
        return Expr("const", "int", (), int(value), value > 0) if abs(value) < 2**63 else None
    if abs(value) < 1e38:
        return Expr("const", "f32", (), round32(value), round32(value) > 0)
    return None


def condition(value: "Expr | bool") -> Expr:
    if isinstance(value, Expr) and value.type == "bool":
        return value
    if isinstance(value, str) or callable(value):
        raise InputError(
            "a condition is not text or a function, but an expression such as k > 700, with k "
            "from kernelpick.quantities"
        )
    lifted = lift(value)
    if lifted.type != "bool":
        raise InputError(
            f"`{lifted!r}` is not a condition. Put each comparison in brackets: (m > 1) & (n > 1)"
        )
    return lifted


def double(value: Operand) -> Expr:
    """A double-precision number. Whatever meets it is computed or compared in double precision."""
    if isinstance(value, int | float) and math.isfinite(value):
        return Expr("const", "f64", (), float(value), value > 0)
    return _cast(lift(value), "f64")


def single(value: Operand) -> Expr:
    """A number rounded to float32."""
    return _cast(lift(value), "f32")


def truncate(value: Operand) -> Expr:
    """A number's whole part, which must be under 2^63."""
    return Expr("trunc", "int", (_number(lift(value)),))


def minimum(first: Operand, second: Operand) -> Expr:
    args = _alike(first, second)
    return Expr("min", args[0].type, args)


def maximum(first: Operand, second: Operand) -> Expr:
    args = _alike(first, second)
    return Expr("max", args[0].type, args, positive=args[0].positive or args[1].positive)


def ceil_div(value: Operand, divisor: Operand) -> Expr:
    """Whole-number division, rounded up."""
    top, bottom = lift(value), lift(divisor)
    extra = bottom.value - 1 if bottom.op == "const" else bottom - 1
    quotient = (top + extra) // bottom
    quotient.positive = top.positive and bottom.positive
    return quotient


def round_up(value: Operand, multiple: Operand) -> Expr:
    return ceil_div(value, multiple) * multiple


def where(test: "Expr | bool", then: Operand, otherwise: Operand) -> Expr:
    """``then`` if the test holds, else ``otherwise``."""
    yes, no = lift(then), lift(otherwise)
    if yes.type != no.type:
        yes, no = _alike(then, otherwise)
    return Expr("where", yes.type, (condition(test), yes, no), None, yes.positive and no.positive)


def all_of(*conditions: "Expr | bool") -> Expr:
    """True when all hold. Evaluation stops at the first that does not."""
    return _junction("and", conditions)


def any_of(*conditions: "Expr | bool") -> Expr:
    """True when any holds. Evaluation stops at the first that does."""
    return _junction("or", conditions)


def named(name: str, value: Operand, about: str = "") -> Expr:
    """A quantity or condition that explanations show by name. ``about`` says what it is."""
    inner = lift(value)
    return Expr("named", inner.type, (inner,), (name, about))


def need(test: "Expr | bool", why: str, *, name: str = "", extreme: bool = False) -> Expr:
    """A condition without which a kernel cannot run, as opposed to a heuristic's preference.

    ``name`` is what rules and tools know it by, so that ``why`` can be reworded. Only sizes
    far beyond a usual layer's miss an ``extreme`` need, so ``check`` only notes a rule that can.
    """
    return Expr("need", "bool", (condition(test),), (name, why, extreme))


def unlabelled(expr: Expr) -> Expr:
    """An expression without the ``named`` and ``need`` around it."""
    while expr.op in LABELS:
        expr = expr.args[0]
    return expr


def constant(expr: Expr) -> Any:
    """The value of an expression that is a constant, whatever its labels, and else ``None``."""
    inner = unlabelled(expr)
    return inner.value if inner.op == "const" else None


def conjuncts(test: Expr) -> Iterator[Expr]:
    """The conditions that must all hold, in order."""
    if test.op in ("and", "named"):
        for part in test.args:
            yield from conjuncts(part)
    else:
        yield test


def given(case: Expr, *needs: Expr) -> Expr:
    """Needs that apply only in one case. They stay a flat list, each with its own cause."""
    elsewhere = ~case
    parts = conjuncts(all_of(*needs))
    return all_of(*(Expr("need", "bool", (elsewhere | part.args[0],), part.data) for part in parts))


def subexpressions(*roots: Expr) -> Iterator[Expr]:
    """Each node under the roots, once, parents first."""
    seen: set[int] = set()
    stack = list(reversed(roots))
    while stack:
        expr = stack.pop()
        if id(expr) not in seen:
            seen.add(id(expr))
            yield expr
            stack.extend(reversed(expr.args))


def _junction(op: str, conditions: Iterable["Expr | bool"]) -> Expr:
    parts: list[Expr] = []
    for part in map(condition, conditions):
        parts.extend(part.args if part.op == op else (part,))
    if len(parts) < 2:
        return parts[0] if parts else lift(op == "and")
    return Expr(op, "bool", tuple(parts))


def _number(expr: Expr) -> Expr:
    if expr.type not in _NUMBERS:
        raise InputError(f"`{expr!r}` is not a number")
    return expr


def _cast(expr: Expr, to: Type) -> Expr:
    if _number(expr).type == to:
        return expr
    if expr.op == "const":
        return double(expr.value) if to == "f64" else lift(float(expr.value))
    return Expr(to, to, (expr,))


def _alike(first: Operand, second: Operand, least: Type = "int") -> tuple[Expr, Expr]:
    """Two numbers in the wider of their types. A Python float next to a double stays exact."""
    left, right = _number(lift(first)), _number(lift(second))
    if left.type == right.type == least:
        return left, right
    widest = max(left.type, right.type, least, key=_NUMBERS.index)
    if widest == "f64":
        return double(first), double(second)
    return _cast(left, widest), _cast(right, widest)


def _arithmetic(op: str, first: Operand, second: Operand) -> Expr:
    args = _alike(first, second, "f32" if op == "div" else "int")
    if op in ("floordiv", "mod") and args[0].type != "int":
        raise InputError(f"{ARITHMETIC[op]} takes whole numbers, not `{first!r}` and `{second!r}`")
    return Expr(op, args[0].type, args)


def _compare(op: str, left: Expr, other: Operand) -> Expr:
    right = lift(other)
    if left.type in _NUMBERS and right.type in _NUMBERS:
        if left.type == "int" and right.op == "const" and abs(right.value) < 2**24:
            # Rounding a whole number cannot carry it across a threshold this small.
            return Expr(op, "bool", (left, right))
        return Expr(op, "bool", _alike(left, other))
    if left.type != right.type or op not in ("eq", "ne"):
        raise InputError(f"`{left!r} {COMPARISONS[op]} {right!r}` compares unlike things")
    if right.op == "const":
        right = lift(_member(left, right.value))
    return Expr(op, "bool", (left, right))


def _member(expr: Expr, value: Any) -> Any:
    """``value`` checked against what a field can hold, so that a misspelt name is an error."""
    expr = unlabelled(expr)
    if expr.op in ("field", "answer") and expr.type == "text":
        name, spec = expr.data
        return str(spec.read(name, value))
    if expr.op == "fact" and expr.name == "name":
        return name_in_rules(str(value))
    if expr.op == "fact" and expr.name in ("architecture", "cpu_model"):
        return str(value).lower()
    return str(value) if isinstance(value, str) else value
