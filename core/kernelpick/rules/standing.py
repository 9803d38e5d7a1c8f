"""The rules that can decide for a target and a release, through all the tiers of a chain.

A retired rule stands in front of its successor, and an owner's in front of the default plugin's.
What is proved to leave a rule nothing takes it out. Where no proof is found, the rule stays.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import attrs

from kernelpick.progress import each_of
from kernelpick.rules.chain import Chain, Source
from kernelpick.rules.expr import Operand, constant
from kernelpick.rules.listing import Listed, listed
from kernelpick.rules.prove.reach import Reach
from kernelpick.rules.specialize import Specializer, source_path
from kernelpick.rules.table import ALWAYS, OTHERWISE, DefectSort, Rule, Rules, Table
from kernelpick.rules.walk import Path, label, paths


class Standing(NamedTuple):
    """A source's ``rules``. A plain function has none."""

    source: Source
    rules: list[Listed]


def standing(
    chain: Chain, fields: Mapping[str, Operand] = {}, *, one_per_table: bool = False
) -> list[Standing]:
    """The sources that may decide a problem with these ``fields``, with any patches made in them.

    A rule that never fires is kept, and marked, if that is ACL's defect or a plugin's doing.
    Proofs take long, so where only the tables matter, ``one_per_table`` of their rules will do.
    """
    found = []
    for source, rows, live in _judged(chain.as_edited(), fields, one_per_table):
        names = {row.name for row in rows if row.path in live}
        kept = [
            attrs.evolve(row, dead=row.path not in live)
            for row in rows
            if row.path in live or (row.name not in names and _is_worth_showing(source, row, live))
        ]
        if kept or source.table is None:
            found.append(Standing(source, _each_once(kept)))
    return found


def _each_once(rows: list[Listed]) -> list[Listed]:
    """A table may stand twice under one name, once as verified and once as not."""
    first: dict[tuple[str, Rule], Listed] = {}
    for row in rows:
        first.setdefault((row.name, row.path[-1]), row)
    return list(first.values())


def _is_worth_showing(source: Source, row: Listed, live: set[Path]) -> bool:
    *above, last = row.path
    is_acls_defect = last.defect and last.defect.sort is DefectSort.NEVER_FIRES
    is_a_plugins = last.patched_by or not source.built_in
    return bool(is_acls_defect or is_a_plugins) and (not above or tuple(above) in live)


def hidden_by_patches(chain: Chain) -> Iterator[Path]:
    """The stock rules that can decide without a chain's patches, and are left nothing by them."""
    stock = attrs.evolve(chain, tiers=tuple(tier for tier in chain.tiers if not tier[0].as_edited))
    before = {label(path) for _, _, live in _judged(stock, {}) for path in live}
    judged = list(_judged(chain.as_edited(), {}))
    lost = before - {label(path) for _, _, live in judged for path in live}
    for _, rows, live in judged:
        for row in rows:
            is_outermost = len(row.path) == 1 or row.path[:-1] in live
            is_last_resort = constant(row.path[-1].when)
            if row.name in lost and is_outermost and not (is_last_resort or row.rule.patched_by):
                yield row.path


def _judged(
    chain: Chain, fields: Mapping[str, Operand], one_per_table: bool = False
) -> Iterator[tuple[Source, list[Listed], set[Path]]]:
    """Each source but the last, its rules here, and the written paths to those that may decide."""
    specializer, wrappers = Specializer(), {}
    sources = chain.sources[:-1]
    for source in sources:
        if source.table is not None:
            folder = specializer.given(source.target, chain.release, fields=fields)
            wrappers[source] = Rule(OTHERWISE, ALWAYS, folder.table(source.table))
    reach = Reach(chain.kind, Rules(*wrappers.values()), chain.release, {})
    for source in sources:
        if source.table is None:
            yield source, [], set()
            continue
        here, live = wrappers[source].then, set[Path]()
        assert isinstance(here, Table)
        leaves = [path for path in paths(here) if not isinstance(path[-1].then, Table)]
        for path in each_of(leaves, f"the rules of {source.plugin}"):
            written = source_path(source.table, path)
            if one_per_table and written[:-1] in live:
                continue
            if not reach.region((wrappers[source], *path)).is_impossible():
                live.update(written[: depth + 1] for depth in range(len(written)))
        yield source, list(listed(source.table, here)), live
