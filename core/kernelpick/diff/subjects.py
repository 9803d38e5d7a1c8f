"""Running a comparison on each target: of a model, of a file of problems, or of a sweep."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import attrs

from kernelpick.diff.answered import answers_in
from kernelpick.diff.changes import ModelDiff, Side, SweepDiff
from kernelpick.diff.criteria import DiffCriteria
from kernelpick.diff.layers import NothingComparedError, diff_answers
from kernelpick.diff.problem_file import ProblemFile, ProblemRow
from kernelpick.diff.sides import NamedSide, Sides
from kernelpick.diff.sweep import Sweeper
from kernelpick.errors import InputError, KernelpickError, NotKnownError
from kernelpick.files.text_file import error_at
from kernelpick.lowering import Plan, plan_model
from kernelpick.models import Model
from kernelpick.progress import each_of
from kernelpick.questions.kinds import Kind
from kernelpick.questions.problems import Layer
from kernelpick.questions.releases import Release

_Diff = TypeVar("_Diff", ModelDiff, SweepDiff)


@attrs.frozen
class DiffRun:
    """``targets`` holds names, or ``None`` for the active one.

    With ``every``, they are all that there are, so one that a side does not know is no error.
    """

    sides: Sides
    targets: Sequence[str | None]
    every: bool = False

    def model(
        self, model: Model | None, release: str | None = None, via: str | None = None
    ) -> list[ModelDiff]:
        """With no model, a side that is not saved plans the other's again.

        ``release`` and ``via`` are for when neither side names one.
        """
        sides = self.sides

        def compare(target: str | None) -> ModelDiff:
            old, new = sides.pair(target, release or "", via or "", model)

            def plan(side: Side, named: NamedSide, other: NamedSide) -> Plan:
                if side.selector is None:
                    return sides.plan_of(named, side.target)
                return plan_model(model or other.plans[0].as_model(), side.selector)

            before, after = plan(old, sides.old, sides.new), plan(new, sides.new, sides.old)
            unstated = before.unstated | after.unstated
            criteria = DiffCriteria(sides.rules_of(old), sides.rules_of(new), unstated)
            if old.selector and new.selector:
                # It is one log on both sides, so what ran would agree whatever the rules do.
                before, after = before.as_predicted(), after.as_predicted()
            answers = answers_in(before, bool(after.via)), answers_in(after, bool(before.via))
            return diff_answers(after.model, *answers, old, new, criteria)

        name = model.name if model else sides.plans[0].model
        return self._each(compare, lambda side, why: ModelDiff(name, side, side, skipped=why))

    def problems(self, file: ProblemFile) -> list[ModelDiff]:
        """The run's targets serve the rows that name none."""
        groups: dict[tuple[str, str, str], list[ProblemRow]] = {}
        for row in file.rows:
            groups.setdefault((row.target, row.release, row.via), []).append(row)
        named = any(row.target for row in file.rows)
        merged: dict[tuple[str | None, str, str], list[ProblemRow]] = {}
        for (_, release, via), rows in groups.items():
            for name in (
                self._targets_of(file, rows[0]) if named or release or via else self.targets
            ):
                merged.setdefault((name, release, via), []).extend(rows)

        def compare(group: tuple[str | None, str, str]) -> ModelDiff:
            pair, rows = self.sides.pair(*group), sorted(merged[group], key=lambda row: row.line)
            selectors = [side.selector for side in pair if side.selector]
            kind = file.kind_for(selectors)
            if self.every and not all(s.target.takes(kind) for s in selectors):
                raise NotKnownError(f"{kind.name} is a question for a {kind.device.upper()}")
            before, after = (
                list(file.answers(each_of(rows, f"on {each.target}"), kind, each))
                for each in selectors
            )
            criteria = DiffCriteria(pair[0].selector, pair[1].selector)
            try:
                diff = diff_answers(file.model, before, after, *pair, criteria)
            except NothingComparedError as error:
                if not named:
                    raise
                # These are only some of the file's rows, and the others may be known.
                return ModelDiff(file.model, *pair, skipped=str(error))
            return attrs.evolve(diff, of_problems=kind.problem is not Layer)

        run = attrs.evolve(self, every=self.every and not named)
        return run._each(
            compare, lambda side, why: ModelDiff(file.model, side, side, skipped=why), list(merged)
        )

    def sweep(self, kinds: Sequence[Kind], only: dict[str, list[str]]) -> list[SweepDiff]:
        sweeper, resolve = Sweeper(kinds, only), self.sides.registry.resolve
        names = [
            name
            for name in self.targets
            if not self.every or all(resolve(name).takes(kind) for kind in kinds)
        ]
        if not names:
            raise InputError("no target takes all those kinds: sweep a GPU's and a CPU's apart")
        return self._each(
            lambda target: sweeper.diff(*self.sides.pair(target)),
            lambda side, why: SweepDiff(side, side, skipped=why),
            names,
        )

    def _targets_of(self, file: ProblemFile, row: ProblemRow) -> Iterator[str | None]:
        try:
            if row.release:
                Release(row.release)
            if row.via:
                self.sides.registry.frameworks.named(row.via)
            if not row.target:
                yield from map(self.sides.registry.one_name, self.targets)
            elif self.sides.new.target:
                raise InputError("the row names its target, so the targets given cannot apply")
            else:
                yield self.sides.registry.one_name(row.target)
        except KernelpickError as error:
            raise error_at(file.name, row.line, error) from None

    def _each(
        self,
        compare: Callable[[Any], _Diff],
        skipped: Callable[[Side, str], _Diff],
        cases: Sequence[Any] | None = None,
    ) -> list[_Diff]:
        diffs = []
        for case in each_of(self.targets if cases is None else cases, "comparing"):
            try:
                diffs.append(compare(case))
            except NotKnownError as error:
                if not self.every:
                    raise
                name = case[0] if isinstance(case, tuple) else case
                diffs.append(skipped(Side("", str(name), ""), str(error)))
        if all(diff.skipped for diff in diffs):
            raise NotKnownError(f"no target can be compared. For example, {diffs[0].skipped}")
        return diffs
