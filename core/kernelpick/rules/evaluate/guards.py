"""Regrouping a list of needs, so that a few tests pass over nearly all of them.

Most needs hold only in some case. A layer, for one, holds its kernel to the needs of every kernel,
each as "it is another kernel, or else...".
"""

import itertools
from typing import NamedTuple

from kernelpick.rules.expr import Expr, all_of, any_of

# So few parts are as quick to test one by one.
FEW_NEEDS = 4


class _Guard(NamedTuple):
    """A part holds wherever ``subject`` is none of the ``names``."""

    subject: Expr
    names: frozenset[str]


def factored(needs: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The same conditions in the same order, where neighbours test their shared case once."""
    parts: list[Expr] = []
    for _, run in itertools.groupby(needs, key=lambda need: id(_options(need)[0])):
        alike = list(run)
        if len(alike) == 1:
            parts += alike
        else:
            rests = (any_of(*_options(need)[1:]) for need in alike)
            parts.append(_options(alike[0])[0] | all_of(*rests))
    return tuple(parts)


def _options(need: Expr) -> tuple[Expr, ...]:
    return need.args if need.op == "or" else (need,)


def regrouped(needs: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The same conditions, by the names that each concerns. Questions may come in another order."""
    parts: list[Expr] = []
    guarded: dict[Expr, dict[frozenset[str], list[Expr]]] = {}
    for part in needs:
        guard, rest = _split(part)
        if guard is None:
            parts.append(part)
        else:
            guarded.setdefault(guard.subject, {}).setdefault(guard.names, []).append(rest)
    if len(needs) - len(parts) <= FEW_NEEDS:
        return needs
    for subject, groups in guarded.items():
        parts += _by_halves(subject, list(groups.items()))
    return tuple(parts)


def _split(part: Expr) -> tuple[_Guard | None, Expr]:
    """A part's guard, if it has one, and what must hold for the names in it."""
    options = _options(part)
    for option in options:
        if option.op == "not" and (guard := _names_tested(option.args[0])):
            return guard, any_of(*(other for other in options if other is not option))
    return None, part


def _names_tested(test: Expr) -> _Guard | None:
    if test.op == "isin" and test.args[0].type == "text":
        return _Guard(test.args[0], frozenset(test.members))
    if test.op == "eq" and test.args[0].type == "text" and test.args[1].op == "const":
        return _Guard(test.args[0], frozenset({test.args[1].value}))
    return None


def _by_halves(subject: Expr, groups: list[tuple[frozenset[str], list[Expr]]]) -> list[Expr]:
    if len(groups) <= FEW_NEEDS:
        return [_only_for(subject, names, rests) for names, rests in groups]
    parts = []
    for half in (groups[: len(groups) // 2], groups[len(groups) // 2 :]):
        names = frozenset(name for names, _ in half for name in names)
        parts.append(_only_for(subject, names, _by_halves(subject, half)))
    return parts


def _only_for(subject: Expr, names: frozenset[str], tests: list[Expr]) -> Expr:
    return ~Expr("isin", "bool", (subject,), tuple(sorted(names))) | all_of(*tests)
