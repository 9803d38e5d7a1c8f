"""The releases in which a rule decides a problem.

A rule's own span is not enough, since a retired rule may stand before it. So other releases are
asked: one for each era of the tables that the decision reads.
"""

import contextlib
from typing import Any

from kernelpick.errors import KernelpickError
from kernelpick.questions.frameworks import Framework
from kernelpick.questions.kinds import BACKEND
from kernelpick.questions.releases import Release
from kernelpick.rules.eras import era
from kernelpick.rules.evaluate.traced import Trace, Undated
from kernelpick.rules.evaluate.traced import trace as traced
from kernelpick.selector import Selector
from kernelpick.targets import as_seen_in


def releases_of(selector: Selector, trace: Trace) -> tuple[str, ...]:
    """Empty for a fallback, a plain function, and a layer that is credited to an override."""
    if trace.decision.fallback or not trace.path or trace.decision.plugin != trace.source.plugin:
        return ()
    if selector.framework and trace.chain.kind is BACKEND:
        return _versions_of(selector, selector.framework, trace)
    candidates = [
        release
        for release in trace.chain.known_releases
        if release == selector.release or not release.is_commit
        if all(row.holds_in(release) for row in trace.path)
    ]
    alike = dict.fromkeys(_same_era(selector, trace, candidates), True)
    undated: Undated = {}
    for release in candidates:
        if release not in alike:
            try:
                then = Selector(selector.target, release, selector.registry)
                other = traced(then.chain(trace.chain.kind), trace.problem, undated)
            except KernelpickError:
                # That release has no answer to this problem, so it does not have this one.
                continue
            unsettled = [each for each in candidates if each not in alike]
            is_alike = _identity(other) == _identity(trace)
            alike |= dict.fromkeys(_same_era(then, other, unsettled), is_alike)
    return tuple(str(release) for release in candidates if alike.get(release))


def _versions_of(selector: Selector, framework: Framework, trace: Trace) -> tuple[str, ...]:
    """Those in which the same rule decides, whichever kernel their ACL then picks."""
    found = []
    for version in selector.registry.frameworks.versions(framework.name):
        if all(row.holds_in(version.own_release) for row in trace.path):
            with contextlib.suppress(KernelpickError):
                other = selector.through(version).trace(BACKEND, trace.problem)
                if other.path == trace.path:
                    found.append(str(version))
    return tuple(found)


def _identity(trace: Trace) -> tuple[Any, ...]:
    rows = [(row.name, row.since, row.until) for row in trace.path]
    return trace.source.plugin, rows, trace.decision.answer


def _same_era(selector: Selector, trace: Trace, releases: list[Release]) -> list[Release]:
    """Those of the releases that are sure to give the same trace."""
    own, plugins = selector.release, selector.registry.plugins
    if any("release" in plugin.arguments(hook) for plugin in plugins for hook in plugin.hooks):
        return [own]
    if releases == [own]:
        return releases
    sources = (source for part in trace.with_asked() for source in part.chain.sources)
    for table in dict.fromkeys(source.table for source in sources if source.table):
        now = era(table, own)
        releases = [release for release in releases if era(table, release) == now]
    target = selector.target
    return [release for release in releases if as_seen_in(target, release) == target]
