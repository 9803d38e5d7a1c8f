"""The tables that decide a kind of question, and the targets that share each."""

from collections.abc import Iterable, Iterator, Mapping

import attrs

from kernelpick.questions.kinds import Kind
from kernelpick.rules.expr import Operand
from kernelpick.rules.specialize import Specialized, Specializer
from kernelpick.rules.standing import Standing, standing
from kernelpick.rules.table import Fail, Table
from kernelpick.rules.walk import path_source
from kernelpick.selector import Selector


@attrs.define(eq=False)
class SharedTable:
    """A plugin's table, under the rules of these ``names``. Its outermost one has none."""

    kind: Kind
    plugin: str
    line: str = ""
    source: tuple[str, str] = ("", "")
    outer: "SharedTable | None" = None
    names: dict[str, None] = attrs.Factory(dict)
    targets: dict[str, None] = attrs.Factory(dict)


def standing_for(
    selector: Selector, kind: Kind, fields: Mapping[str, Operand], *, one_per_table: bool = False
) -> list[Standing]:
    """The rules that can decide. A broken plugin raises, as does a refused fallback."""
    found = standing(selector.chain(kind), fields, one_per_table=one_per_table)
    for source, _ in found:
        first = source.table.rules[0] if source.table else None
        if source.built_in and first and isinstance(first.then, Fail) and first.line is None:
            first.then.throw()
    return found


def shared_tables(
    selectors: Iterable[Selector], kind: Kind, fields: Mapping[str, Operand]
) -> list[SharedTable]:
    """Each plugin's outermost table, and those within it that other targets or functions have."""
    specializer = Specializer()
    alike: dict[Specialized, list[Standing]] = {}
    tables: dict[object, SharedTable] = {}
    for selector in selectors:
        key = specializer.chain(selector.chain(kind).as_edited())
        if key not in alike:
            alike[key] = standing_for(selector, kind, fields, one_per_table=True)
        for each in alike[key]:
            for table in _tables_of(each, kind, tables):
                table.targets[selector.target.name] = None
    plugins = list(dict.fromkeys(table.plugin for table in tables.values()))
    told_apart = (
        table
        for table in tables.values()
        if table.outer is None
        or (table.targets, table.source) != (table.outer.targets, table.outer.source)
    )
    return sorted(told_apart, key=lambda table: plugins.index(table.plugin))


def _tables_of(
    found: Standing, kind: Kind, tables: dict[object, SharedTable]
) -> Iterator[SharedTable]:
    plugin, rows = found.source.plugin, [row for row in found.rules if not row.dead]
    whole = found.source.table
    source = (whole.source, whole.function) if whole else ("", "")
    file = rows[-1].line.partition(":")[0] if rows else ""
    around = [tables.setdefault((plugin, source), SharedTable(kind, plugin, file, source))]
    yield around[0]
    for row in rows:
        within = row.path[-1].then
        if isinstance(within, Table):
            first = within.rules[0]
            source = path_source(row.table, (*row.path, attrs.evolve(first, function="")))
            made = SharedTable(kind, plugin, str(first.line or ""), source, around[row.depth])
            table = tables.setdefault((plugin, within), made)
            table.names[row.name] = None
            around[row.depth + 1 :] = [table]
            yield table
