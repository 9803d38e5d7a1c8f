"""Assertions for a team's own test suite: a model's pinned plan, and a plugin's health."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from kernelpick.diff import ModelDiff
from kernelpick.diff.sides import NamedSide, Sides
from kernelpick.diff.subjects import DiffRun
from kernelpick.errors import NotKnownError
from kernelpick.files.text_file import FilePath
from kernelpick.files.writing import writing
from kernelpick.lowering import plan_model, with_settings
from kernelpick.lowering.named import NamedInFile
from kernelpick.lowering.saved import plans_as_json, plans_text
from kernelpick.models import Model, read_model
from kernelpick.registry import Registry
from kernelpick.registry.applying import require_applying
from kernelpick.reports.diff.table import diff_table
from kernelpick.selector import Selector

UPDATE = "KERNELPICK_UPDATE_PINS"


def assert_plan_pinned(
    model: FilePath | Model,
    pinned_path: FilePath,
    target: str | Sequence[str] | None = None,
    *,
    release: str | None = None,
    via: str | None = None,
    plugins: Iterable[object] = (),
    dtype: str | None = None,
    dims: Mapping[str, int] = {},
    fast_math: bool | None = None,
    layout: str | None = None,
    threads: int | None = None,
) -> None:
    """Fail, with the diff, unless the model's plan is the one saved at ``pinned_path``.

    ``target`` may be several, and defaults to those of the pin, as ``via`` does to its framework.
    The other arguments are the options of ``kernelpick plan``. A missing pin fails. With
    ``KERNELPICK_UPDATE_PINS=1`` in the environment, the pin is written instead of checked. A plugin
    that cannot apply to any of the targets raises PluginError.
    """
    __tracebackhide__ = True
    if isinstance(model, Model) and (dtype or dims):
        raise TypeError("dtype and dims are for a model that is not yet read")
    network = model if isinstance(model, Model) else read_model(model, dims=dims, dtype=dtype)
    network = with_settings(network, fast_math=fast_math, layout=layout, threads=threads)
    path, registry = Path(pinned_path), Registry(plugins)
    updating = os.environ.get(UPDATE) == "1"
    if not updating and not path.exists():
        raise AssertionError(f"there is no pinned plan at {path}. To write it, set {UPDATE}=1.")
    given = target.split(",") if isinstance(target, str) else target or ()
    # An old pin is read even when updating, so that no other file is ever replaced.
    pin = NamedSide.saved(str(path)) if path.exists() else NamedSide()
    pinned = [plan.target for plan in pin.plans]
    named = NamedInFile(network, registry, warnings.warn)
    wanted: Sequence[str | None] = named.targets(given or pinned) or [None]
    names = list(dict.fromkeys(registry.resolve(name).name for name in wanted))
    release, via = named.release(release), named.via(via)
    if updating:
        plans = {plan.target: plan for plan in pin.plans}
        kept = {plan.target: plan.via or None for plan in pin.plans}
        selectors = [Selector(n, release, registry, True, via or kept.get(n)) for n in names]
        require_applying(registry, ((each.target, each.release) for each in selectors))
        plans |= {each.target.name: plan_model(network, each) for each in selectors}
        path.parent.mkdir(parents=True, exist_ok=True)
        with writing(path) as file:
            file.write(plans_text(plans_as_json(list(plans.values()))))
        return
    if missing := [name for name in names if name not in pinned]:
        raise AssertionError(f"{path} pins no plan for {missing[0]}. To add it, set {UPDATE}=1.")
    sides = Sides(pin, NamedSide(), registry, release, via)
    try:
        diffs = DiffRun(sides, names).model(network)
    except NotKnownError as error:
        raise AssertionError(f"{path} cannot be checked: {error}") from None
    sides.require_applying(diff.new for diff in diffs)
    if any(diff.differs for diff in diffs):
        raise AssertionError(
            f"the plan of {network.name} is not the pinned one.\n\n{diff_table(diffs)}\n"
            f"{_moved_default(diffs, release)}To accept it, run again with {UPDATE}=1."
        )


def _moved_default(diffs: Sequence[ModelDiff], release: str | None) -> str:
    """Advice for a test that names no release, if a plan that differs was pinned at another."""
    for diff in diffs:
        if diff.differs and diff.old.via and diff.old.via != diff.new.via:
            return f'The pin is via {diff.old.via}. To stay with it, pass via="{diff.old.via}".\n'
        if release is None and diff.differs and diff.old.release != diff.new.release:
            return (
                f"The pin is of ACL {diff.old.release}, and the default is {diff.new.release}. "
                f'To stay with the former, pass release="{diff.old.release}".\n'
            )
    return ""


def assert_plugin_ok(
    plugin: object, *, target: str | None = None, release: str | None = None
) -> None:
    """Fail with the findings, if there are any.

    ``plugin`` is an installed plugin's name, a file, or a module or object with hooks.
    """
    from kernelpick.check import check_plugins
    from kernelpick.reports.check import findings_text

    __tracebackhide__ = True
    report = check_plugins([plugin], target=target, release=release)
    if not report.passed:
        raise AssertionError(findings_text(report))
