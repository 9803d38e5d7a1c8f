"""A set of plugins: the releases that they add, and the tables that their hooks return."""

import contextlib
import functools
import importlib
import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from kernelpick.errors import InputError, PluginError, quoted
from kernelpick.questions.kinds import BACKEND, KINDS, Kind
from kernelpick.questions.releases import NEWEST, TIMELINE, Release, unknown_release
from kernelpick.registry.frameworks import Frameworks
from kernelpick.registry.manager import IMPLIED_ROLE, STOCK, STOCK_NAMES, Plugin, installed
from kernelpick.registry.ownership import Ownership
from kernelpick.registry.spelling import misplaced_builds, require_stated
from kernelpick.registry.stand_ins import STAND_IN
from kernelpick.rules.chain import Source
from kernelpick.rules.eras import edges_in
from kernelpick.rules.patches import as_written
from kernelpick.rules.specialize import Specializer
from kernelpick.rules.table import Rules, Table
from kernelpick.targets import Target, catalogue
from kernelpick.targets.rule_names import for_hooks

if TYPE_CHECKING:
    from kernelpick.registry.patching import Patcher

PACKAGES = {architecture: f"kernelpick-{name}" for architecture, name in STOCK.items()}


class Registry(Ownership):
    """The installed plugins, those ``given``, and the default one. Selectors may share it.

    ``added`` has the plugin for each of those given, and ``warn`` takes what their author should
    know.
    """

    def __init__(
        self, given: Iterable[object] = (), warn: Callable[[str], object] = warnings.warn
    ) -> None:
        single = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
        self.given = (given,) if single else tuple(given)
        self.manager = installed().copy() if self.given else installed()
        self.added = tuple(self.manager.add(each, STOCK_NAMES) for each in self.given)
        self.default = self.manager.default
        super().__init__(self.manager.plugins, self.added)
        self._tables: dict[Hashable, Table | None] = {}
        self._warn, self._warned = warn, set[Plugin]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Registry, (tuple(map(_picklable, self.given)),)

    @property
    def overrides(self) -> tuple[Plugin, ...]:
        return tuple(plugin for plugin in self.plugins if plugin.is_override)

    @functools.cached_property
    def specializer(self) -> Specializer:
        """For the array evaluators of its selectors, which mostly read the same conditions."""
        return Specializer(labels=False, every_question=True)

    @functools.cached_property
    def frameworks(self) -> Frameworks:
        return Frameworks(self.plugins)

    def is_override_for(self, plugin: Plugin, target: Target) -> bool:
        """``ARCHITECTURES`` narrows an override to those, and to the targets that it adds."""
        if not (plugin.is_override and plugin.architectures):
            return plugin.is_override
        return plugin in self.owners_of(target)

    def release(self, name: str) -> Release:
        """A release that we list, or that a plugin states."""
        if self.frameworks.is_meant(name):
            raise InputError(f"{quoted(name)} is not a release of ACL: give it as --via, or via=")
        release = Release(name)
        if not release.is_listed and release not in self.own_releases:
            raise unknown_release(name, self.own_releases)
        return release

    @property
    def timeline(self) -> tuple[Release, ...]:
        """Every release and commit, oldest first."""
        return tuple(sorted((*TIMELINE, *self.own_releases))) if self.own_releases else TIMELINE

    @functools.cached_property
    def own_releases(self) -> tuple[Release, ...]:
        """Those that we do not list, and that a plugin has on a table, a target or as a default."""
        plugins = (plugin for plugin in self.plugins if not plugin.is_stock)
        stated = {release for plugin in plugins for release in self._releases_of(plugin)}
        return tuple(sorted(each for each in stated if each and not each.is_listed))

    def _releases_of(self, plugin: Plugin) -> Iterator[Release | None]:
        yield plugin.default_release
        yield from (framework.release for framework in plugin.frameworks)
        yield from (target.first_release for target in plugin.targets)
        for table in filter(None, self._newest_tables(plugin)):
            yield from (edge for edge in edges_in(as_written(table)) if isinstance(edge, Release))
            yield from table.covers or ()

    def _newest_tables(self, plugin: Plugin) -> Iterator[Table | None]:
        """A hook that fails is passed over, since it says so when it is asked."""
        # A framework's owner is asked only through one of them.
        newest = plugin.frameworks[-1].own_release if plugin.frameworks else NEWEST
        for kind in KINDS.values():
            takes = plugin.arguments(kind.hook)
            if kind.hook in plugin.hooks and "problem" not in takes:
                targets = [target for target in self.targets().values() if target.takes(kind)]
                for target in targets if "target" in takes else targets[:1]:
                    with contextlib.suppress(PluginError):
                        yield self.hook_table(plugin, kind, target, newest)

    def default_release(self, target: Target) -> Release:
        """The newest release that is known for a target, by the first of its owners to say."""
        stated = (plugin.default_release for plugin in (*self.owners_of(target), self.default))
        return next(filter(None, stated), NEWEST)

    def missing_plugin(self, target: Target) -> str:
        """Why every answer of the default plugin is a fallback for a target, if it is."""
        *_, root = self.lineage(target)
        declaring = [p.name for p in self.plugins if root.architecture in p.architectures]
        if root.architecture not in STOCK:
            missing = f"no plugin declares the architecture {root.architecture} of {target}"
            return "" if declaring else missing
        if STOCK[root.architecture] in declaring:
            return ""
        return (
            f"the plugin for {target} is not installed: "
            f"install {PACKAGES[root.architecture]} to get ACL's own answers"
        )

    def fallback_notice(self, target: Target) -> str:
        """Why a decision for a target is a fallback, given that it is one."""
        return self.missing_plugin(target) or STAND_IN

    def warn_if_passed_over(self, kind: Kind, target: Target) -> None:
        """A plugin that gains a target stops being an override, which its author may not expect."""
        for plugin in (each for each in self.plugins if each.has_implied_role):
            is_passed_over = kind.hook in plugin.hooks and plugin not in self.owners_of(target)
            if is_passed_over and plugin not in self._warned:
                self._warned.add(plugin)
                self._warn(f"The plugin {plugin.name} is not asked about {target}: {IMPLIED_ROLE}.")

    def hook_function(
        self, plugin: Plugin, kind: Kind, target: Target, release: Release
    ) -> Callable[..., Any]:
        """A plugin's hook, with every argument that it takes but ``problem``.

        The hook of a fitted file also takes ``others``, the plugins that say what can run.
        """
        arguments = {
            "target": for_hooks(target),
            "release": release,
            "framework": self.frameworks.seen_by(plugin, release),
        }
        if "others" in plugin.arguments(kind.hook):
            return plugin.bound(kind.hook, **arguments, others=self.without_fitted())
        return plugin.bound(kind.hook, **arguments)

    def hook_table(
        self, plugin: Plugin, kind: Kind, target: Target, release: Release
    ) -> Table | None:
        """The table that a hook returns, if it is not a plain function. Raises PluginError.

        What is worked out for a table is kept by its identity, so a hook is called only once for
        each value of the arguments that it takes.
        """
        key = plugin, kind, plugin.call_key(kind.hook, target, release)
        if key not in self._tables:
            self._tables.setdefault(key, self._call(plugin, kind, target, release))
        return self._tables[key]

    def _call(self, plugin: Plugin, kind: Kind, target: Target, release: Release) -> Table | None:
        culprit, hook = (
            Source(plugin.name, target),
            self.hook_function(plugin, kind, target, release),
        )
        try:
            table = hook()
        except (Exception, SystemExit) as error:
            raise culprit.blame_for_raising(kind, error) from error
        if table is not None and not isinstance(table, Table):
            fault = (
                "without the argument `problem` it must return Rules, a patch or None, "
                f"not {quoted(table)}"
            )
            raise culprit.blame(kind, "not-a-table", fault)
        if isinstance(table, Rules) and (fault := misplaced_builds(table, kind)):
            raise culprit.blame(kind, "bad-answer", fault)
        return table

    def require_spelt(self, source: Source, kind: Kind) -> None:
        """Raise PluginError if a source's table names a fact or a framework that nobody has."""
        targets = source.target, *self.registered.values()
        try:
            if source.table:
                require_stated(as_written(source.table), targets, self.frameworks.names)
        except InputError as error:
            raise source.blame(kind, "unknown-name", str(error)) from None

    @functools.cached_property
    def patcher(self) -> "Patcher":
        from kernelpick.registry.patching import Patcher

        return Patcher(lambda kind: filter(None, self._stock_tables(kind)))

    def _stock_tables(self, kind: Kind) -> Iterator[Table | None]:
        """The tables of the installed stock plugins, for every architecture or framework."""
        if kind is BACKEND:
            cpu = next(target for target in catalogue().values() if target.is_cpu)
            for plugin in (each for each in self.plugins if each.is_stock):
                for framework in plugin.frameworks:
                    yield self.hook_table(plugin, kind, cpu, framework.own_release)
        for target in {each.architecture: each for each in catalogue().values()}.values():
            for plugin in (*self.owners_of(target), self.default):
                if plugin.is_stock and target.takes(kind) and kind.hook in plugin.hooks:
                    yield self.hook_table(plugin, kind, target, self.default_release(target))

    def without_fitted(self) -> "Registry":
        """The plugins other than fitted files."""
        return self.only(lambda p: not any("others" in p.arguments(hook) for hook in p.hooks))

    def only(self, keep: Callable[[Plugin], bool]) -> "Registry":
        """A registry of some of these plugins, which warns of nothing."""
        other = Registry(warn=lambda _: None)
        Ownership.__init__(other, list(filter(keep, self.plugins)), self.added)
        return other


class _Import:
    """Pickles as the module of that name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


def _picklable(given: object) -> object:
    if isinstance(given, ModuleType):
        return _Import(given.__name__)
    return os.path.abspath(given) if isinstance(given, str | os.PathLike) else given
