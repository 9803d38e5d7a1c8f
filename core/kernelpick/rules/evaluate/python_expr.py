"""Specialized expressions as Python source, in which no value is computed twice."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from kernelpick.errors import InputError
from kernelpick.questions.fields import trusted
from kernelpick.questions.kinds import Kind
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.rules.chain import Chain, Source
from kernelpick.rules.evaluate.function_text import FunctionText
from kernelpick.rules.evaluate.guards import FEW_NEEDS, factored, regrouped
from kernelpick.rules.expr import Expr, constant
from kernelpick.rules.inputs import BUILT_IN, EMPTY, STATUS, Question, type_of
from kernelpick.rules.operations import ARITHMETIC, COMPARISONS

# Multiplying by 2^29 + 1 splits a double at the float32 boundary (Veltkamp), ties to even.
_ROUND32 = "((t := (u := {}) * 536870913.0) - (t - u))"
_EXACT_IN_FLOAT32 = 2**24
# A float32 step errs by at most 2^-24, so this covers the steps of any rough value.
_MOST_ROUGH_STEPS = 60
SLACK = 2.0**-18
# The variable that holds the decisions asked for so far that are not verified.
UNVERIFIED = "unverified"

# Either input rules out most of a table, and few of their values are met in one run.
_SPLITTING = ("op", "dtype")

_OPPOSITE = {"True": "False", "False": "True"}

# The variable that is certain to hold each value, or else its truth, by expression or question.
Assigned = dict[object, str]


def splitting_inputs(kind: Kind) -> list[str]:
    """The inputs for each of whose values a kind gets a function of its own."""
    return [name for name in _SPLITTING if name in kind.inputs]


def parameter(name: str) -> str:
    return f"p_{name}"


def call_text(functions: str, splitting: Iterable[str], inputs: Iterable[str]) -> str:
    """A call of that one of a chain's ``functions`` which the ``splitting`` values choose."""
    return f"{functions}[({', '.join(splitting)})]({', '.join(inputs)})"


class Test(NamedTuple):
    """A condition, and what is assigned once it has held, and once it has failed."""

    text: str
    if_true: Assigned
    if_false: Assigned


class ExprWriter:
    """Writes one source's expressions. They have no labels, and equal ones are one object."""

    def __init__(self, chain: Chain, source: Source, function: "FunctionText") -> None:
        self.chain, self.source, self.function = chain, source, function
        self._questions: dict[Question, str] = {}

    @property
    def has_asked(self) -> bool:
        """Whether the code so far may have asked a question."""
        return bool(self._questions)

    def text(self, expr: Expr, assigned: Assigned) -> str:
        if expr.op == "const":
            return self.function.literal(expr.value)
        if expr.op in ("and", "or", "not"):
            return self.test(expr, assigned).text
        if expr.op in COMPARISONS and [arg.op for arg in expr.args] == ["field", "const"]:
            # To compare again is quicker than to keep the result.
            return assigned.get(expr) or self._write(expr, assigned)
        return self._once(expr, assigned, lambda: self._write(expr, assigned))

    def test(self, expr: Expr, assigned: Assigned) -> Test:
        """``assigned`` gains only what is evaluated either way."""
        if expr in assigned:
            test = Test(self.function.reuse(assigned[expr]), dict(assigned), dict(assigned))
        elif expr.op == "not":
            inner = self.test(expr.args[0], assigned)
            text = _OPPOSITE.get(inner.text, f"(not {inner.text})")
            test = Test(text, inner.if_false, inner.if_true)
        elif expr.op in ("and", "or"):
            test = self._junction(expr, assigned)
        else:
            test = Test(self.text(expr, assigned), dict(assigned), dict(assigned))
        test.if_true[expr], test.if_false[expr] = "True", "False"
        return test

    def rough(self, expr: Expr, assigned: Assigned) -> str:
        """A float32 value without its roundings: within ``SLACK`` of it, if ``is_rough``."""
        key = "rough", id(expr)
        if expr.op == "f32" and expr.args[0].op == "mul" and expr.args[0].type == "int":
            # Python is quickest on two floats, and a count is often divided by several rates.
            return self._once(key, assigned, lambda: f"({self.text(expr.args[0], assigned)} * 1.0)")
        if expr.op == "f32" and expr.args[0].type != "f64":
            return self.rough(expr.args[0], assigned)
        if expr.type != "f32" or not _roughable(expr):
            return self.text(expr, assigned)

        def write() -> str:
            if expr.op == "where":
                return self._where(expr, assigned, self.rough)
            left, right = (self.rough(arg, assigned) for arg in expr.args)
            if expr.op == "div" and (divisor := constant(expr.args[1])):
                return f"({left} * {1 / divisor!r})"
            return self._operation(expr, [left, right], rounded=False)

        return self._once(key, assigned, write)

    def rough_cost(self, cost: Expr, assigned: Assigned) -> str:
        """A whole-number cost, to within ``SLACK`` of it plus one."""
        if cost.op == "trunc" and is_rough(cost.args[0]):
            return self.rough(cost.args[0], assigned)
        if cost.op == "const":
            return self.function.literal(float(cost.value))
        return self.text(cost, assigned)

    def question(self, question: Question, assigned: Assigned) -> str:
        """The decision of a question, which is asked at most once.

        One that is not verified joins ``UNVERIFIED``, since the answer will rest on it.
        """
        if question in assigned:
            return assigned[question]
        is_first = question not in self._questions
        if is_first:
            self._questions[question] = self.function.lazy_variable()
        name = self._questions[question]
        call = self._call(question, assigned if is_first else dict(assigned))
        assigned[question] = name
        noted = f"({UNVERIFIED} := {UNVERIFIED} + ({name},))[-1]"
        asked = f"({name} if ({name} := {call}).verified else {noted})"
        return asked if is_first else f"({name} or {asked})"

    def _call(self, question: Question, assigned: Assigned) -> str:
        kind, given = question.kind, dict(zip(question.names, question.args, strict=True))
        # The inputs that choose the function are evaluated first, and then read again.
        first = [self._input(kind, name, given[name], assigned) for name in splitting_inputs(kind)]
        inputs = [self._input(kind, name, given[name], assigned) for name in kind.inputs]
        chain = self.chain.asked(self.source, kind, question.under)
        return call_text(self.function.functions_of(chain), first, inputs)

    def _input(self, kind: Kind, name: str, value: Expr, assigned: Assigned) -> str:
        """A question's input. A name is read as its problem would read it."""
        if value.type != "text" or value.op == "field":
            return self.text(value, assigned)
        read = functools.partial(kind.inputs[name].read, name)
        if value.op == "const":
            with contextlib.suppress(InputError):  # It is a fault only if the question is put.
                return self.function.constant(read(value.value))
        return f"{self.function.constant(functools.cache(read))}({self.text(value, assigned)})"

    def _once(self, key: object, assigned: Assigned, write: Callable[[], str]) -> str:
        if key in assigned:
            return self.function.reuse(assigned[key])
        code = write()
        if code.isidentifier():
            return code
        assigned[key] = self.function.variable()
        return f"({assigned[key]} := {code})"

    def _write(self, expr: Expr, assigned: Assigned) -> str:
        match expr.op:
            case "field" | "answer":
                self.function.inputs_read[self.chain.field_name(self.source, expr)] = None
                return parameter(expr.name)
            case "where":
                return self._where(expr, assigned, self.text)
            case "ask":
                return self._column(expr, assigned)
        if expr.op in ("lt", "le", "gt", "ge") and (quick := self._threshold(expr, assigned)):
            return quick
        if expr.op == "eq" and (lacking := _no_answer_in(expr)):
            answer = f"{self.question(expr.args[0].question, assigned)}.answer"
            return f"({answer} is {self.function.constant(lacking)})"
        operands = expr.args
        if expr.op in ARITHMETIC and operands[1].op == "f64":
            operands = operands[0], operands[1].args[0]  # Python widens it, as the left is a float.
        args = [self.text(arg, assigned) for arg in operands]
        return self._operation(expr, args, rounded=expr.type == "f32")

    def _operation(self, expr: Expr, args: list[str], rounded: bool) -> str:
        if expr.op in ("mul", "floordiv") and constant(expr.args[1]) == 1:
            return args[0]
        match expr.op:
            case "isin":
                return f"({args[0]} in {self.function.constant(frozenset(expr.members))})"
            case "min" | "max":
                (left, first), (right, second) = map(self._kept, args)
                return (
                    f"({first} if {left} {'<' if expr.op == 'min' else '>'} {right} else {second})"
                )
            case "trunc":
                return f"int({args[0]})"
            case "f64":
                return f"float({args[0]})"
            case "f32" if expr.args[0].type == "int" and expr.positive:
                return f"(u if (u := {args[0]}) < {_EXACT_IN_FLOAT32} else round32(u))"
            case "f32":
                return _ROUND32.format(args[0])
        text = f"({args[0]} {(ARITHMETIC | COMPARISONS)[expr.op]} {args[1]})"
        return _ROUND32.format(text) if rounded else text

    def _kept(self, text: str) -> tuple[str, str]:
        """The text for a value's first use, and that for its later ones."""
        if text.isidentifier() or text.strip("()").isdigit():
            return text, text
        name = self.function.reuse_new()
        return f"({name} := {text})", name

    def _threshold(self, expr: Expr, assigned: Assigned) -> str | None:
        """A float32 value against a constant. Rounding matters only right next to the constant."""
        value, limit = expr.args
        if value.op == "f64":
            value = value.args[0]
        if limit.op != "const" or value.type != "f32" or not is_rough(value):
            return None
        rough = self.rough(value, assigned)
        margin = abs(limit.value) * SLACK
        low, high = limit.value - margin, limit.value + margin
        exact = f"{self.text(value, dict(assigned))} {COMPARISONS[expr.op]} {limit.value!r}"
        if expr.op in ("lt", "le"):
            return f"((t := {rough}) < {low!r} or t <= {high!r} and {exact})"
        return f"((t := {rough}) > {high!r} or t >= {low!r} and {exact})"

    def _junction(self, expr: Expr, assigned: Assigned) -> Test:
        """Only the first part is sure to run. All have run, if none decides."""
        args, deciding = expr.args, expr.op == "or"
        # Where no question is left to put, any order serves.
        if any(constant(arg) is deciding for arg in args) and _is_asked(expr, assigned):
            return Test(str(deciding), dict(assigned), dict(assigned))
        if expr.op == "and" and len(args) > FEW_NEEDS and _is_asked(expr, assigned):
            args = regrouped(args)
        if expr.op == "and":
            args = factored(args)
        parts, undecided = [], assigned
        for arg in args:
            part = self.test(arg, undecided)
            undecided = part.if_false if deciding else part.if_true
            if part.text != str(not deciding):
                parts.append(part.text)
            if part.text == str(deciding):
                break
        joined = f"({f' {expr.op} '.join(parts)})" if len(parts) > 1 else "".join(parts)
        text = self._once(expr, assigned, lambda: joined or str(not deciding))
        if deciding:
            return Test(text, dict(assigned), undecided)
        return Test(text, undecided, dict(assigned))

    def _where(self, expr: Expr, assigned: Assigned, write: Callable[[Expr, Assigned], str]) -> str:
        test = self.test(expr.args[0], assigned)
        if test.text in _OPPOSITE:
            return write(expr.args[1 if test.text == "True" else 2], assigned)
        then, otherwise = write(expr.args[1], test.if_true), write(expr.args[2], test.if_false)
        return f"({then} if {test.text} else {otherwise})"

    def _column(self, expr: Expr, assigned: Assigned) -> str:
        question = expr.question
        if expr.column == BUILT_IN:
            chain = self.chain.asked(self.source, question.kind, question.under)
            call = self._call(question, assigned)
            return f"({call}.plugin in {self.function.constant(chain.built_in)})"
        if expr.column == STATUS:
            answer = f"{self.question(question, assigned)}.answer"
            return f"(u if type(u := {answer}) is NoAnswer else '')"
        if question.kind.record is None:
            return f"{self.question(question, assigned)}.answer"
        record = self._once(
            (question, "record"), assigned, lambda: self._record(question, assigned)
        )
        return f"{record}.{expr.column}"

    def _record(self, question: Question, assigned: Assigned) -> str:
        """A question's answer, or an empty record where there is none."""
        kind, answer = question.kind, f"{self.question(question, assigned)}.answer"
        assert kind.record
        empty = {name: EMPTY[type_of(spec)] for name, spec in kind.outputs.items()}
        blank = self.function.constant(trusted(kind.record, empty))
        return f"({blank} if type(u := {answer}) is NoAnswer else u)"


def is_ruled_out(test: Expr, assigned: Assigned) -> bool:
    """Whether a test is "not all of these", and each of them is known to hold."""
    if test.op != "not" or test.args[0].op != "and":
        return False
    return all(assigned.get(part) == "True" for part in test.args[0].args)


def _no_answer_in(test: Expr) -> NoAnswer | None:
    """What a test holds a question's status against, if that is what it does."""
    asked, value = test.args
    is_status = asked.op == "ask" and asked.column == STATUS
    return NoAnswer(value.value) if is_status and constant(value) in tuple(NoAnswer) else None


def _is_asked(expr: Expr, assigned: Assigned) -> bool:
    """Whether each question that an expression may put is sure to have been put."""
    if expr.op == "ask":
        return expr.question in assigned
    return all(_is_asked(arg, assigned) for arg in expr.args if arg.asks)


def _roughable(expr: Expr) -> bool:
    """Whether an operation keeps relative errors small. A sum of mixed signs does not."""
    return expr.op in ("mul", "div", "where", "min", "max") or (expr.op == "add" and expr.positive)


def _steps(expr: Expr) -> int:
    if expr.type != "f32" or not (expr.op == "f32" or _roughable(expr)):
        return 0
    below = [_steps(arg) for arg in expr.args]
    if expr.op in ("mul", "div"):
        return 1 + sum(below)
    return max(below) + (expr.op in ("add", "f32"))


def is_rough(expr: Expr) -> bool:
    """Whether ``ExprWriter.rough`` saves rounding steps and stays within ``SLACK``."""
    return 0 < _steps(expr) <= _MOST_ROUGH_STEPS
