"""Eras: the runs of releases in which a table does not change."""

import bisect
import functools
from collections.abc import Hashable

from kernelpick.questions.releases import Edge, Release, Version
from kernelpick.rules.expr import Expr
from kernelpick.rules.table import Rules, Table
from kernelpick.rules.walk import expressions_in, tables_in


def era(table: Table, release: Release) -> Hashable:
    """A key that is equal for releases in which a table and its needs specialize alike."""
    if table.covers is not None and release not in table.covers:
        return -1
    positions, versions = _edges(table)
    return bisect.bisect(positions, release.position), *map(release.has_reached, versions)


@functools.lru_cache(1024)
def _edges(table: Table) -> tuple[list[tuple[int, ...]], list[Version]]:
    edges = edges_in(table)
    positions = sorted(edge.position for edge in edges if isinstance(edge, Release))
    return positions, [edge for edge in edges if isinstance(edge, Version)]


def edges_in(table: Table) -> set[Edge]:
    """The releases and versions at which a rule or a need of a table begins or ends."""
    rows = (row for each in tables_in(table) for row in each.rules)
    edges = {edge for row in rows for edge in (row.since, row.until)}
    pending = [*expressions_in(table), *(table.needs.values() if isinstance(table, Rules) else ())]
    seen: set[Expr] = set()
    while pending:
        expr = pending.pop()
        if expr.is_dated and expr not in seen:
            seen.add(expr)
            pending += expr.args
            if expr.op == "during":
                edges.update(expr.span)
    return {edge for edge in edges if edge}
