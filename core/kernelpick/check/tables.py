"""What checks ask of a table again and again: its rules, what it reads, and its forms."""

import functools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeAlias

from kernelpick.questions.frameworks import framework_of
from kernelpick.questions.kinds import Kind
from kernelpick.questions.releases import TIMELINE, Edge, Release
from kernelpick.rules.eras import era
from kernelpick.rules.expr import Expr, subexpressions
from kernelpick.rules.inputs import read_fact
from kernelpick.rules.specialize import ConstantFolder, Specializer
from kernelpick.rules.table import OTHERWISE, Nearest, Rule, Rules, Table
from kernelpick.rules.walk import Path, expressions_in, holds_in, paths, tables_in
from kernelpick.targets import Target

# Tells a rule from the others of its hook, even where each call builds the table anew.
RuleKey: TypeAlias = tuple[tuple[str, Edge | None, Edge | None, int], ...]


class TableIndex:
    """A table's paths. A rule that several paths share has one key."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.paths = list(paths(table))
        self.keys: dict[Rule, RuleKey] = {}
        repeats: Counter[Hashable] = Counter()
        for *above, row in self.paths:
            if row not in self.keys:
                parent = self.keys[above[-1]] if above else ()
                place = row.name, row.since, row.until
                repeats[parent, place] += 1
                self.keys[row] = (*parent, (*place, repeats[parent, place]))

    @functools.cached_property
    def _nodes(self) -> list[Expr]:
        return list(subexpressions(*expressions_in(self.table), *needs_in(self.table)))

    @functools.cached_property
    def facts(self) -> list[Expr]:
        """The facts about the target that it reads."""
        return facts_in(*self._nodes)

    @functools.cached_property
    def asked(self) -> list[Kind]:
        return list({node.question.kind: None for node in self._nodes if node.op == "ask"})

    @functools.cached_property
    def asking_rules(self) -> list[Rule]:
        """The rules whose conditions wait on another hook's answer."""
        return [row for row in self.keys if row.when.asks]

    @functools.cached_property
    def paths_by_distance(self) -> list[Path]:
        """The paths that go through a row of a nearest-shape table."""
        nearest = (table for table in tables_in(self.table) if isinstance(table, Nearest))
        rows = {row for table in nearest for row in table.rules}
        return [path for path in self.paths if not rows.isdisjoint(path)]

    @functools.cached_property
    def names_tested(self) -> set[str]:
        """The names that it compares the target's with."""
        found: set[str] = set()
        for node in self._nodes:
            if any(arg.op == "fact" and arg.name == "name" for arg in node.args):
                found.update(node.members if node.op == "isin" else ())
                found.update(a.value for a in node.args if a.op == "const" and a.type == "text")
        return found

    def duplicates(self, releases: Iterable[Release]) -> Iterator[Path]:
        """The rules that have an earlier sibling's name, in a release in which both hold."""
        tried = (*TIMELINE, *releases)
        earlier: dict[tuple[Path, str], list[Rule]] = {}
        for path in self.paths:
            above, row = path[:-1], path[-1]
            table = above[-1].then if above else self.table
            if row.name == OTHERWISE or row.hidden or isinstance(table, Nearest):
                continue
            namesakes = earlier.setdefault((above, row.name), [])
            if any(holds_in((row, other), r) for other in namesakes for r in tried):
                yield path
            namesakes.append(row)


def facts_in(*roots: Expr) -> list[Expr]:
    """The facts about the target that some expressions read."""
    return [node for node in subexpressions(*roots) if node.op in ("fact", "feature")]


def needs_in(table: Table | None) -> list[Expr]:
    return list(table.needs.values()) if isinstance(table, Rules) else []


def differ_in(facts: Iterable[Expr], target: Target, other: Target) -> bool:
    """Whether two targets differ in any of these facts, their names apart."""
    compared = (fact for fact in facts if fact.name != "name")
    return any(read_fact(fact, target) != read_fact(fact, other) for fact in compared)


class TableCache:
    """Forms that decide alike are equal, which spares a check most targets and releases."""

    def __init__(self) -> None:
        self.index = functools.cache(TableIndex)
        self._specializer = Specializer()
        self._folders: dict[Hashable, ConstantFolder] = {}
        self._forms: dict[Hashable, Hashable] = {}

    def given(self, target: Target | None, release: Release | None) -> ConstantFolder:
        """What works out expressions for a target and a release, or for any."""
        key = target, release, release and framework_of(release)
        if key not in self._folders:
            self._folders[key] = self._specializer.given(target, release)
        return self._folders[key]

    def form(self, table: Table, target: Target | None, release: Release) -> Hashable:
        """A table as it holds in a release: on any target, or with its needs on one."""
        facts = tuple(read_fact(f, target) for f in self.index(table).facts) if target else None
        key = table, facts, era(table, release)
        if key not in self._forms:
            folder = self.given(target, release)
            needs = needs_in(table) if target else []
            self._forms[key] = folder.table(table), *(id(folder.expr(each)) for each in needs)
        return self._forms[key]
