"""A plugin's patch as a source, which stands just above the stock tables that it changes."""

import difflib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from kernelpick.errors import InputError, PluginError, quoted
from kernelpick.questions.kinds import KINDS, Kind
from kernelpick.questions.releases import Release
from kernelpick.registry.stand_ins import failing
from kernelpick.rules.chain import Source, Tier
from kernelpick.rules.editing import anchor_of, edited, rules_by_name
from kernelpick.rules.eras import era
from kernelpick.rules.expr import lift
from kernelpick.rules.overlay import Way, Ways, overlay
from kernelpick.rules.patches import Edit, Patch
from kernelpick.rules.prove import Region, Translator
from kernelpick.rules.specialize import specialize
from kernelpick.rules.table import ALWAYS, OTHERWISE, Fail, Rule, Rules, Table
from kernelpick.targets import Target

_NO_RULES = Rules()
_folded = functools.lru_cache(256)(specialize)


class _Lower(NamedTuple):
    """What a patch needs to know of a source below it."""

    table: Table
    is_stock: bool
    fallback: bool


class _Patched(NamedTuple):
    """The ``tables`` below a patch once it is made, and the ``gates`` that lead to them.

    It was made for ``release``, and serves any other in which the tables are the same.
    """

    tables: tuple[Table, ...]
    gates: Table
    release: Release


class Patcher:
    """Makes patches, each once for the releases and targets that have the same tables.

    ``stock_tables`` gives a kind's tables on every target, for the names that this one lacks.
    """

    def __init__(self, stock_tables: Callable[[Kind], Iterable[Table]]) -> None:
        self._stock_tables = stock_tables
        self._names = functools.cache(self._find_names)
        self._made: dict[object, _Patched | Fail] = {}

    def tiers(self, tiers: list[Tier], kind: Kind, seen_as: Target, release: Release) -> list[Tier]:
        """Tiers in which each patch has left its own, for one just above the stock tables."""
        above, stock = _around_patches(tiers)
        try:
            made = list(self.sources(tiers, kind, seen_as, release))
        except PluginError as error:
            made = [failing(seen_as, error)]
        return [*above, *((source,) for source in reversed(made)), *stock]

    def sources(
        self, tiers: list[Tier], kind: Kind, seen_as: Target, release: Release
    ) -> Iterator[Source]:
        """A source for each patch, lowest first. Each is made in what those below it have left."""
        below = tuple(source for tier in _around_patches(tiers)[1] for source in tier)
        for each in reversed([s for tier in tiers for s in tier if isinstance(s.table, Patch)]):
            source = self._source(each, below, kind, seen_as, release)
            below = source.as_edited
            yield source

    def _source(
        self, source: Source, below: Sequence[Source], kind: Kind, seen_as: Target, release: Release
    ) -> Source:
        """What stands for a source whose table is a patch.

        The stock tables know a target as ``seen_as``: by the name of the one that it is like.
        """
        patch = source.table
        assert isinstance(patch, Patch)
        lowers = tuple(_lower(each, seen_as) for each in below)
        dated = (*(lower.table for lower in lowers), patch.brought)
        key = patch, source.plugin, lowers, tuple(era(table, release) for table in dated)
        if key not in self._made:
            rivals = {each.plugin for each in below if each.override and source.override}
            try:
                self._made[key] = self._patched(source, patch, lowers, rivals, kind, release)
            except PluginError as error:
                self._made[key] = Fail(error)
        made = self._made[key]
        if isinstance(made, Fail):
            made.throw()
        tables, gates = made.tables, _on_target(made.gates, kind, seen_as, made.release)
        if seen_as != source.target:
            gates = _folded(gates, seen_as, None)
        own = attrs.evolve(source, table=_in_front(patch, _NO_RULES))
        after = (
            attrs.evolve(each, table=changed) if each.built_in else each
            for each, changed in zip(below, tables, strict=True)
        )
        return attrs.evolve(source, table=_in_front(patch, gates), as_edited=(own, *after))

    def _patched(
        self,
        source: Source,
        patch: Patch,
        lowers: Sequence[_Lower],
        rivals: Collection[str],
        kind: Kind,
        release: Release,
    ) -> _Patched:
        finder, ways, is_matched = Ways(kind, release), list[Way](), False
        for edit in patch.edits:
            stock = [lower.table for lower in lowers if lower.is_stock]
            _require_unpatched(source, edit, stock, rivals, kind)
            try:
                for name in (edit.name, anchor_of(edit)) if edit.before else (edit.name,):
                    self._require_named(name, stock, kind)
                done = {each: edited(each, edit, kind, release, source.plugin) for each in stock}
            except InputError as error:
                raise _blame(source, edit, kind, "bad-patch", str(error)) from None
            old = {row for each in done.values() for row in each.old}
            new = {row for each in done.values() for row in each.new}
            if old or new:
                is_matched = True
                ways += finder.to(old, _in_turn(lowers))
                lowers = [
                    lower._replace(table=done[lower.table].table) if lower.is_stock else lower
                    for lower in lowers
                ]
                ways += finder.to(new, _in_turn(lowers))
        name = " + ".join(dict.fromkeys(edit.name for edit in patch.edits))
        # What the patched tables pass on must not go on to the rules as they were.
        gap = source.blame(
            kind, "bad-patch", f"with the patch of {name}, no rule answers a problem"
        )
        whole = _in_turn(lowers) + Rules(Rule(OTHERWISE, ALWAYS, Fail(gap)))
        gates = Rules(*overlay(name, ways, whole)) if is_matched else _NO_RULES
        return _Patched(tuple(lower.table for lower in lowers), gates, release)

    def _require_named(self, name: str, here: list[Table], kind: Kind) -> None:
        """A rule that only other targets or releases have is no fault."""
        if any(name in rules_by_name(table) for table in here) or name in self._names(kind):
            return
        fault = f"no stock rule of {kind.name} is named {quoted(name)}."
        if hooks := [other.hook for other in KINDS.values() if name in self._names(other)]:
            fault += f" Return this patch from {' or '.join(hooks)}, which has such a rule."
        if near := _nearest(name, self._names(kind)):
            fault += f" The nearest names are: {', '.join(near)}."
        raise InputError(f"{fault} `kernelpick rules {kind.name} --target NAME` lists the rules")

    def _find_names(self, kind: Kind) -> dict[str, None]:
        return {name: None for table in self._stock_tables(kind) for name in rules_by_name(table)}


def _around_patches(tiers: list[Tier]) -> tuple[list[Tier], list[Tier]]:
    """The tiers without their patches: those above the last run of stock tables, and that run."""
    kept = (tuple(each for each in tier if not isinstance(each.table, Patch)) for tier in tiers)
    above, stock = list(filter(None, kept)), list[Tier]()
    while above and all(source.built_in and source.table for source in above[-1]):
        stock.insert(0, above.pop())
    return above, stock


@functools.lru_cache(1024)
def _on_target(gates: Table, kind: Kind, target: Target, release: Release) -> Table:
    """The gates, shut if earlier rules leave them nothing on this target, so that this shows."""
    translator = Translator(kind, release)
    rows = _folded(gates, target, release).rules
    if rows and all(Region().given(translator.formula(row.when)).is_impossible() for row in rows):
        return _shut(gates)
    return gates


@functools.lru_cache(256)
def _shut(gates: Table) -> Table:
    return gates.with_rules(attrs.evolve(row, when=lift(False)) for row in gates.rules)


def _nearest(name: str, known: Iterable[str]) -> list[str]:
    """Those that lack only the rules above, then those that are spelt most alike."""
    names, typed = list(known), name[:200].lower()
    longer = sorted((each for each in names if each.lower().endswith(f"/{typed}")), key=len)
    return list(dict.fromkeys([*longer, *difflib.get_close_matches(typed, names, 5, 0.4)]))[:5]


def _require_unpatched(
    source: Source, edit: Edit, stock: list[Table], rivals: Collection[str], kind: Kind
) -> None:
    for table in [] if edit.new else stock:
        for *_, row in rules_by_name(table).get(edit.name, ()):
            if row.patched_by in rivals:
                cause = f"plugin {row.patched_by} patches it too, and neither takes precedence"
                raise _blame(source, edit, kind, "clash", cause)


def _blame(source: Source, edit: Edit, kind: Kind, code: str, cause: str) -> PluginError:
    place = f"{edit.line.file}, line {edit.line.number}" if edit.line else ""
    what = f"the patch of {edit.name} ({place})" if place else f"the patch of {edit.name}"
    return source.blame(kind, code, f"{what}: {cause}", place=place)


def _lower(source: Source, seen_as: Target) -> _Lower:
    table = source.table
    assert table is not None
    if not source.built_in and source.target != seen_as:
        table = _folded(table, source.target, None)
    return _Lower(table, source.built_in, source.fallback)


def _in_turn(lowers: Iterable[_Lower]) -> Rules:
    """One table that decides as some tiers do."""
    rows = (Rule(OTHERWISE, ALWAYS, each.table, fallback=each.fallback) for each in lowers)
    return Rules(*rows)


@functools.lru_cache(256)
def _in_front(patch: Patch, gates: Table) -> Rules:
    """A patch's own rules, then the gates. It covers the releases that the patch does."""
    table = Rules.__add__(patch, Rules(*gates.rules))
    table.covers = patch.covers
    return table
