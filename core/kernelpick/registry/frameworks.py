"""The frameworks that plugins add: finding one by its name, and who owns it."""

from collections.abc import Sequence

import attrs

from kernelpick.errors import (
    InputError,
    KernelpickError,
    MissingPluginError,
    NotKnownError,
    PluginError,
    did_you_mean,
    quoted,
)
from kernelpick.questions.frameworks import Framework, framework_of
from kernelpick.questions.releases import Release, Version
from kernelpick.registry.manager import STOCK_FRAMEWORKS, Plugin
from kernelpick.registry.ownership import load_failure


def package_for(name: str) -> str:
    """The package that has a framework, such as ``onednn``. It is empty if we know of none."""
    plugin = STOCK_FRAMEWORKS.get(name)
    return f"kernelpick-{plugin}" if plugin else ""


class Frameworks:
    """``all`` has every version of every framework: by name, and then oldest first.

    Each bundles what its bundles do, too. Only a stock one counts as recorded. ``names`` has those
    whose versions a rule may hold in, even a stock one whose plugin is not installed.
    """

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self._plugins = plugins
        added = {self._completed(each, plugin) for plugin in plugins for each in plugin.frameworks}
        self.all = tuple(sorted(added, key=lambda each: (each.name, each.full_name.position)))
        versions = (version for each in self.all for version in (each.full_name, *each.bundles))
        self.names = frozenset((*STOCK_FRAMEWORKS, *(version.framework for version in versions)))

    def _completed(self, framework: Framework, owner: Plugin) -> Framework:
        bundles = list(framework.bundles)
        for version in bundles:
            for _, inner in self._defining(version):
                bundles += (each for each in inner.bundles if each not in bundles)
        recorded_on = framework.recorded_on if owner.is_stock else ()
        return attrs.evolve(framework, bundles=bundles, recorded_on=recorded_on)

    def _defining(self, version: Version) -> list[tuple[Plugin, Framework]]:
        pairs = ((plugin, each) for plugin in self._plugins for each in plugin.frameworks)
        return [(plugin, each) for plugin, each in pairs if each.full_name.is_same(version)]

    def versions(self, name: str) -> tuple[Framework, ...]:
        """The versions of one framework, oldest first."""
        return tuple(each for each in self.all if each.name == name)

    def is_meant(self, text: str) -> bool:
        """Whether some text names a framework, even one whose version or plugin is lacking."""
        name = _plain(text).partition("-")[0]
        return name in STOCK_FRAMEWORKS or bool(self.versions(name))

    def find(self, name: str, version: str, commit: str = "") -> Framework | None:
        """The framework that a log's header names. 3.12.0 is 3.12; another commit is another."""
        full = f"{name}-{version}".lower()
        if not Version.is_spelt(full):
            return None
        same = (each for each in self.all if each.full_name.is_same(Version(full)))
        return next((each for each in same if each.is_built_from(commit)), None)

    def resolve(self, given: str | Framework) -> Framework:
        """A name or a record, as it is registered.

        A stock framework that is recorded nowhere stays as it is. It stands in for the version in
        a log, where that one is not known or its plugin is not installed.
        """
        match given:
            case Framework(recorded_on=()) if given.name in STOCK_FRAMEWORKS:
                return given
        return self.named(str(given))

    def named(self, given: str) -> Framework:
        """A name with no version is the newest, and one with part of a version the newest such."""
        text = _plain(given)
        name, _, version = text.partition("-")
        versions = self.versions(name)
        if not versions:
            raise self._unknown(name, given)
        begun = [each for each in versions if f"{each}.".startswith(f"{text}.") or not version]
        found = self.find(name, version) or (begun[-1] if begun else None)
        if found is None:
            raise NotKnownError(
                f"{quoted(text)} is not a known version of {name}, and its choices are not "
                f"guessed from another's. The known ones are: {', '.join(map(str, versions))}"
            )
        self.owners(found)
        return found

    def owners(self, framework: Framework) -> list[Plugin]:
        """The plugin that adds it, and then any others that add what it bundles."""
        owners = []
        for version in (framework.full_name, *framework.bundles):
            adding = [plugin for plugin, _ in self._defining(version)]
            if len(adding) > 1:
                fault = f"plugins {adding[0].name} and {adding[1].name} both define {version}"
                raise PluginError(fault, code="clash", fault=fault, plugin=adding[1].name)
            owners += adding
        return list(dict.fromkeys(owners))

    def owners_at(self, release: Release) -> list[Plugin]:
        """The owners of the framework through which a release is called, if it is."""
        framework = framework_of(release)
        return self.owners(framework) if framework else []

    def seen_by(self, plugin: Plugin, release: Release) -> Framework | None:
        """The framework as a plugin's hook sees it. The owner of one within it sees that one."""
        framework = framework_of(release)
        if framework is None or not plugin.frameworks:
            return framework
        versions = framework.full_name, *framework.bundles
        own = (each for v in versions for owner, each in self._defining(v) if owner is plugin)
        return next(own, framework)

    def _unknown(self, name: str, given: str) -> KernelpickError:
        failed = [plugin for plugin in self._plugins if plugin.error]
        for plugin in failed:
            if plugin.name == STOCK_FRAMEWORKS.get(name):
                return load_failure(plugin)
        if package := package_for(name):
            return MissingPluginError(f"the plugin for {name} is not installed: install {package}")
        names = dict.fromkeys(each.name for each in self.all)
        known = f"The frameworks are: {', '.join(names)}" if names else "None is installed"
        hint = did_you_mean(name, [*names, *STOCK_FRAMEWORKS])
        failures = "".join(f". Also, {load_failure(plugin)}" for plugin in failed)
        return InputError(f"unknown framework {quoted(given)}.{hint} {known}{failures}")


def _plain(name: object) -> str:
    """A wheel's own version may end in a label, as 2.14.1+cpu does."""
    return str(name).strip().lower().partition("+")[0]
