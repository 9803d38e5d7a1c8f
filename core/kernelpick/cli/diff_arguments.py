"""Reading the arguments of ``diff``: its two sides, their targets, and what is compared."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from kernelpick.cli.model_options import open_model
from kernelpick.cli.options import Selection
from kernelpick.cli.output import say
from kernelpick.diff import ModelDiff, SweepDiff
from kernelpick.diff.problem_file import KNOWN_COLUMNS, ProblemFile
from kernelpick.diff.sides import NamedSide, Sides, is_saved_plan
from kernelpick.diff.subjects import DiffRun
from kernelpick.errors import InputError
from kernelpick.files.text_file import display_name, read_text
from kernelpick.lowering import with_settings
from kernelpick.lowering.named import NamedInFile
from kernelpick.models.limits import MOST_CHARACTERS
from kernelpick.models.source import FileType, file_type, is_table, model_in_text
from kernelpick.progress import stage
from kernelpick.questions.fields import specs
from kernelpick.questions.kinds import Kind
from kernelpick.questions.problems import Layer

_RUN_TIME = ("fast_math", "layout", "threads")

# A model's name or file, a saved plan that stands for its model, or nothing.
Subject = str | NamedSide | None


def open_runs(
    models: Sequence[str], old: str | None, new: str | None, selection: Selection
) -> list[tuple[DiffRun, Subject]]:
    """The comparisons that the arguments ask for: one for each model, or else one with none."""
    registry = selection.registry
    targets, every = selection.targets_or_all()
    if len(models) == 2 and all(map(is_saved_plan, models)) and not (old or new or registry.given):
        (old, new), models = models, []
    subjects: list[str | None] = [*dict.fromkeys(models)] or [None]
    if len(subjects) > 1 and any(NamedSide.read(w, registry).plans for w in (old, new) if w):
        raise InputError("a saved plan is of one model, so give one MODEL with it")
    return [_open_run(each, old, new, targets, every, selection) for each in subjects]


def _open_run(
    model: str | None,
    old: str | None,
    new: str | None,
    targets: list[str],
    every: bool,
    selection: Selection,
) -> tuple[DiffRun, Subject]:
    registry = selection.registry
    if model is not None and is_saved_plan(model):
        if old is None:
            model, old = None, model
        elif new is None and is_saved_plan(old) and not registry.given:
            model, new = None, model
    if old is None and not registry.given:
        if new is not None or len(targets) != 2 or every:
            raise InputError(
                "there is nothing to compare: give --from with a release, a target, a framework "
                "or a saved plan, or --plugin, or two targets"
            )
        (old, new), targets = targets, []
    sides = Sides.read(old, new, registry, selection.release, selection.via)
    subject = NamedSide.saved(model) if model and is_saved_plan(model) else model
    return DiffRun(sides, *_targets(sides, targets, every, subject)), subject


def _targets(
    sides: Sides, given: list[str], every: bool, subject: Subject
) -> tuple[Sequence[str | None], bool]:
    """The targets to compare on, and whether they are all that there are."""
    saved = sides.saved_targets
    if sides.name_both_targets and (given or every):
        raise InputError("--from and --to name the targets, so --target cannot apply")
    if given and not every:
        return given, False
    if sides.new.target and not every:
        return saved or [sides.new.target.name], False
    if isinstance(subject, NamedSide) and not every:
        saved = saved or [plan.target for plan in subject.plans]
    if saved:
        return saved, False
    sweeps_all = subject is None and not (sides.old.target or os.environ.get("KERNELPICK_TARGET"))
    if every or sweeps_all:
        targets = sides.registry.targets().items()
        names = [name for name, target in targets if target.is_cpu or not sides.frameworks]
        return list(dict.fromkeys([*names, *map(sides.registry.one_name, given)])), True
    return [None], False


def compare_all(
    runs: Sequence[tuple[DiffRun, Subject]], kinds: Sequence[Kind], settings: Mapping[str, Any]
) -> list[ModelDiff] | list[SweepDiff]:
    """Compare each subject in turn. Models that share a name go by their files' instead."""
    found = [_compare(run, subject, kinds, settings) for run, subject in runs]
    diffs = found[0]
    if len(runs) > 1:
        models = [[diff for diff in each if isinstance(diff, ModelDiff)] for each in found]
        names = Counter(each[0].model for each in models)
        diffs = [
            attrs.evolve(diff, model=_file_of(*run)) if names[diff.model] > 1 else diff
            for run, each in zip(runs, models, strict=True)
            for diff in each
        ]
    compared = (side for diff in diffs if not diff.skipped for side in (diff.old, diff.new))
    runs[0][0].sides.require_applying(compared)
    return diffs


def _file_of(run: DiffRun, subject: Subject) -> str:
    return subject if isinstance(subject, str) else (subject or run.sides.old).file


def _compare(
    run: DiffRun, subject: Subject, kinds: Sequence[Kind], settings: Mapping[str, Any]
) -> list[ModelDiff] | list[SweepDiff]:
    """Compare a model, a file of problems or saved plans, or else sweep.

    ``settings`` holds the values of the model options.
    """
    sides = run.sides
    if subject is None and not sides.plans:
        return _sweep(run, kinds, settings)
    if len(kinds) > 1:
        raise InputError("a file holds one kind of problem, so give one --kind")
    kind, model = next(iter(kinds), None), None
    if sides.old.plans and sides.new.plans:
        if subject is not None:
            raise InputError("both sides are saved plans, so MODEL cannot apply")
        _given(settings, refusal="cannot change two saved plans")
    elif not isinstance(subject, str):
        given = _given(settings, *_RUN_TIME, refusal="needs the model itself, not a saved plan")
        model = with_settings((subject or sides).plans[0].as_model(), **given)
    elif file_type(subject) is FileType.TEXT:
        name, content = display_name(subject), read_text(subject, MOST_CHARACTERS)
        given = _given(settings, "dtype", *_RUN_TIME, refusal="is for a model with open dimensions")
        if not sides.plans and (kind or is_table(name, content, KNOWN_COLUMNS)):
            with stage(f"reading {name}"):
                file = ProblemFile(name, content, kind, given)
            return _problems(run, file)
        model = model_in_text(name, content, given.pop("dtype", None))
        model = with_settings(model, **given)
    else:
        model = open_model(subject, **settings)
    if kind is not None and kind.problem is not Layer:
        raise InputError("--kind is for a sweep, or a CSV of problems with no saved plan")
    if model is None:
        return run.model(None)
    named = NamedInFile(model, sides.registry, say)
    if targets := list(filter(None, run.targets)):
        named.targets(targets)
    via = named.via(*sides.frameworks) or (
        subject.plans[0].via if isinstance(subject, NamedSide) else ""
    )
    return run.model(model, named.release(*sides.releases), via)


def _problems(run: DiffRun, file: ProblemFile) -> list[ModelDiff]:
    diffs = run.problems(file)
    dated = next((row for row in file.rows if row.release), None)
    if dated and (run.sides.old.release or run.sides.new.release):
        say(
            f"{file.name}, line {dated.line}: the column release is not used, "
            "since --from or --to names a release."
        )
    routed = next((row for row in file.rows if row.via), None)
    if routed and run.sides.frameworks:
        say(f"{file.name}, line {routed.line}: the column via is not used, since one is given.")
    return diffs


def _sweep(run: DiffRun, kinds: Sequence[Kind], settings: Mapping[str, Any]) -> list[SweepDiff]:
    given = _given(settings, "dtype", refusal="needs a MODEL: a sweep tries all its values")
    return run.sweep(kinds, {name: [value] for name, value in given.items()})


def _given(settings: Mapping[str, Any], *allowed: str, refusal: str) -> dict[str, Any]:
    """The model options that were given, checked. ``refusal`` says why the others cannot be."""
    given = {name: value for name, value in settings.items() if value not in (None, ())}
    for name in given:
        if name not in allowed:
            option = "dim" if name == "dims" else name.replace("_", "-")
            raise InputError(f"--{option} {refusal}")
    return {name: specs(Layer)[name].read(name, value) for name, value in given.items()}
