"""Faults in the names that a plugin uses, which would else make a rule quietly never hold."""

import functools
from collections.abc import Callable, Collection, Iterator
from typing import Any

from kernelpick.errors import InputError, did_you_mean, quoted
from kernelpick.questions.fields import is_own_name
from kernelpick.questions.kinds import Kind
from kernelpick.questions.releases import Version
from kernelpick.questions.vocabulary import CpuModel
from kernelpick.rules.eras import edges_in
from kernelpick.rules.expr import Expr, lift, subexpressions, unlabelled
from kernelpick.rules.inputs import TYPES
from kernelpick.rules.table import Rules, Table
from kernelpick.rules.walk import expressions_in
from kernelpick.targets.rule_names import name_in_rules
from kernelpick.targets.target import FEATURES, STOCK_FACTS, Target


@functools.lru_cache(256)
def require_stated(table: Table, targets: tuple[Target, ...], frameworks: frozenset[str]) -> None:
    """Each fact, feature and CPU model in a table must be ACL's, or one of these targets' own.

    Each version that a rule holds since or until must be of one of these frameworks.
    """
    named = {edge.framework for edge in edges_in(table) if isinstance(edge, Version)}
    if unknown := min(named - frameworks, default=""):
        hint = did_you_mean(unknown, frameworks)
        raise InputError(f"no plugin adds the framework {quoted(unknown)}.{hint}")
    facts = [(name, type(value)) for target in targets for name, value in target.facts.items()]
    facts += STOCK_FACTS.items()
    features = [*FEATURES, *(name for target in targets for name in target.own_features)]
    models = [*CpuModel, *(target.own_model for target in targets)]
    needs = table.needs.values() if isinstance(table, Rules) else ()
    builds = table.builds.values() if isinstance(table, Rules) else ()
    built = (lift(value) for build in builds for value in build.fields.values())
    for node in subexpressions(*expressions_in(table), *needs, *built):
        if node.op == "feature":
            _require("CPU feature", node.name, features)
        elif node.op == "fact":
            _require("fact", node.name, [name for name, _ in facts])
            for name, sort in facts:
                if name == node.name and TYPES[sort] != node.type:
                    raise InputError(f"read the fact {name} as fact({name!r}, {sort.__name__})")
        for model in _models_tested(node):
            _require("CPU model", model, models)


def misplaced_builds(table: Rules, kind: Kind) -> str:
    """What is wrong with the kernel types or methods that a hook's table adds, if anything."""
    if not kind.takes_own_names:
        misplaced = "builds= is for the tables of select_gemm_kernel and select_conv_method"
        return misplaced if table.builds else ""
    for name in filter(is_own_name, table.needs):
        if name not in table.builds:
            return f"needs= has {name}, but builds= does not.{did_you_mean(name, table.builds)}"
    return ""


def _require(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"no target has the {what} {quoted(name)}.{did_you_mean(name, known)}")


def _models_tested(node: Expr) -> tuple[Any, ...]:
    if node.op not in ("isin", "eq", "ne"):
        return ()
    subject = unlabelled(node.args[0])
    if subject.op != "fact" or subject.name != "cpu_model":
        return ()
    return (
        node.members if node.op == "isin" else tuple(a.value for a in node.args if a.op == "const")
    )


def require_whole_keys(hook: Callable[..., Any]) -> None:
    """A set or dict finds ``target.name`` by its hash, so a short name in one could never match."""
    for keys in _searched_for_name(hook):
        for key in keys:
            if isinstance(key, str) and (whole := name_in_rules(key)) not in keys:
                raise InputError(
                    f"{hook.__name__} looks for target.name in a set or dict that has "
                    f"{quoted(key)}: write {quoted(whole)} there"
                )


def _searched_for_name(hook: Callable[..., Any]) -> Iterator[Collection[Any]]:
    """The constant or global X of each ``target.name in X`` and ``X.get(target.name)``."""
    import dis

    code = list(dis.get_instructions(hook))
    for at in range(2, len(code) - 2):
        if (code[at - 1].argval, code[at].argval) != ("target", "name"):
            continue
        following = [each.opname for each in code[at + 1 : at + 3]]
        is_argument = "CALL" in following[0] or (
            following[0] == "LOAD_CONST" and "CALL" in following[1]
        )
        if following[1] == "CONTAINS_OP":
            load = code[at + 1]
        elif is_argument and code[at - 2].argval == "get":
            load = code[at - 3]
        else:
            continue
        found = hook.__globals__.get(load.argval) if load.opname == "LOAD_GLOBAL" else load.argval
        if isinstance(found, set | frozenset | dict):
            yield found
