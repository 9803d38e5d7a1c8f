"""From what the user names, such as a release or a saved plan, to the two sides of a diff."""

import os
from collections.abc import Iterable, Sequence

import attrs

from kernelpick.diff.changes import Side
from kernelpick.errors import InputError, KernelpickError, MissingPluginError, NotKnownError, quoted
from kernelpick.files.text_file import display_name
from kernelpick.lowering import Plan
from kernelpick.lowering.runs.implied import selector_for
from kernelpick.lowering.saved_reader import read_plans
from kernelpick.models import Model
from kernelpick.models.source import FileType, file_type
from kernelpick.questions.frameworks import Framework
from kernelpick.questions.releases import TIMELINE, Release, Version
from kernelpick.registry import Registry
from kernelpick.registry.applying import require_applying
from kernelpick.selector import Selector
from kernelpick.targets import Target, find_target


@attrs.frozen
class NamedSide:
    """What was named for one side: at most one release, target, framework or file of ``plans``."""

    release: Release | None = None
    target: Target | None = None
    file: str = ""
    plans: tuple[Plan, ...] = ()
    framework: Framework | None = None

    @classmethod
    def saved(cls, path: str) -> "NamedSide":
        file, plans = display_name(path), read_plans(path)
        if len({plan.alternative for plan in plans}) > 1:
            raise InputError(
                f"{file} holds a model in several types or sizes, and a comparison takes one. "
                "Save a plan for each, with one value for --dtype and for each --dim"
            )
        return cls(file=file, plans=plans)

    @classmethod
    def read(cls, word: str, registry: Registry) -> "NamedSide":
        if is_saved_plan(word) or word == "-":
            return cls.saved(word)
        if word.strip().lower().removeprefix("v") in TIMELINE:
            return cls(release=Release(word))
        if target := find_target(word, registry.registered):
            return cls(target=target)
        if registry.frameworks.is_meant(word) and not os.path.isfile(word):
            return cls(framework=registry.frameworks.named(word))
        if os.path.exists(word):
            return cls.saved(word)
        try:
            is_version = word.strip().lower().removeprefix("v")[:1].isdigit() or "-fix" in word
            return cls(release=Release(word)) if is_version else cls(target=registry.resolve(word))
        except InputError as error:
            raise InputError(
                f"{quoted(word)} is not a release, a target, a framework or a saved plan: {error}"
            ) from None


def is_saved_plan(word: str) -> bool:
    return file_type(word) is FileType.SAVED_PLAN


class Sides:
    """Pairs of sides, one for each target. What a side does not name, it shares with the other.

    The ``registry`` serves the new side. The old one is stock, unless only a plugin has its target
    or its framework. ``via`` is the framework of a side that names none. Without it, a side that
    names a release calls ACL directly.
    """

    def __init__(
        self,
        old: NamedSide,
        new: NamedSide,
        registry: Registry,
        release: str | None,
        via: str | None = None,
    ) -> None:
        self.old, self.new, self.registry = old, new, registry
        self.via = None if via is None else str(registry.frameworks.named(via))
        self._stock = Registry() if registry.given else registry
        self._release = None if release is None else Release(release)

    @classmethod
    def read(
        cls,
        old: str | None,
        new: str | None,
        registry: Registry,
        release: str | None,
        via: str | None = None,
    ) -> "Sides":
        """The sides that ``--from``, ``--to``, ``--release`` and ``--via`` name."""
        named = [
            NamedSide() if word is None else NamedSide.read(word, registry) for word in (old, new)
        ]
        if release is not None and all(side.release or side.plans for side in named):
            raise InputError("both sides have their own release, so --release cannot apply")
        if via is not None and all(side.framework or side.plans for side in named):
            raise InputError("both sides have their own framework, or none, so --via cannot apply")
        if registry.given and named[1].plans:
            raise InputError(
                f"--plugin joins the new side, but that is the saved plan {named[1].file}"
            )
        return cls(named[0], named[1], registry, release, via)

    @property
    def plans(self) -> tuple[Plan, ...]:
        """Those of a side that is saved; of two, the new one's."""
        return self.new.plans or self.old.plans

    @property
    def saved_targets(self) -> list[str]:
        """Those of the saved plans. One that only one of two files has must not pass unseen."""
        old, new = ([plan.target for plan in side.plans] for side in (self.old, self.new))
        return new if new and self._old_plan_stands_in else list(dict.fromkeys([*new, *old]))

    @property
    def _old_plan_stands_in(self) -> bool:
        """A file's only plan is held against any target, unless the other file has its own."""
        old, new = self.old.plans, self.new.plans
        return len(old) == 1 and all(plan.target != old[0].target for plan in new)

    @property
    def name_both_targets(self) -> bool:
        return bool(self.new.target and (self.old.target or self.old.plans))

    @property
    def releases(self) -> list[Release]:
        """Those that the user named."""
        return list(filter(None, (self.new.release, self.old.release, self._release)))

    @property
    def frameworks(self) -> list[str]:
        """Those that the user named."""
        return [str(each) for each in (self.new.framework, self.old.framework, self.via) if each]

    def require_applying(self, sides: Iterable[Side]) -> None:
        """Refuse a plugin that applies to none of the sides that have it."""
        ours = (s.selector for s in sides if s.selector and s.selector.registry is self.registry)
        require_applying(self.registry, ((each.target, each.release) for each in ours))

    def pair(
        self, target: str | None, release: str = "", via: str = "", model: Model | None = None
    ) -> tuple[Side, Side]:
        """The sides on a target. ``release`` and ``via`` are for when neither side names one.

        Failing those, the ``model`` may imply a framework.
        """
        old, new = self.old, self.new
        shared = self._release
        if release and not (old.release or new.release):
            shared = Release(release)
        made = [
            self._side(old, target, shared, self._via(old, new, target, via), True),
            self._side(new, target, shared, self._via(new, old, target, via), False),
        ]
        return _labelled([_as_implied(side, model) for side in made], [old, new])

    def _via(
        self, named: NamedSide, other: NamedSide, target: str | None, in_file: str
    ) -> str | None:
        """A side's framework. After an old version alone comes the newest, as with releases."""
        if named.framework:
            return str(named.framework)
        if self.via:
            return self.via
        if other.plans:
            saved = self.plan_of(other, target).via
            # A log's plan that was saved without the framework's plugin names no version.
            return saved if Version.is_spelt(saved) else None
        if other.framework is None:
            return in_file or None
        if named.release:
            return None
        is_alone = named is self.new and not (named.target or self.registry.given)
        return other.framework.name if is_alone else str(other.framework)

    def plan_of(self, named: NamedSide, target: str | None) -> Plan:
        """A file's plan for a target."""
        plans = {plan.target: plan for plan in named.plans}
        if named is self.old and self._old_plan_stands_in:
            return named.plans[0]
        name = target if target in plans else self.registry.resolve(target).name
        if name not in plans:
            raise NotKnownError(
                f"{named.file} has no plan for {name}, only {', '.join(plans)}. "
                "Name the targets to compare with --target"
            )
        return plans[name]

    def rules_of(self, side: Side) -> Selector | None:
        """A side's selector. For a saved plan, it is today's for its target and release."""
        try:
            return side.selector or Selector(
                side.target, side.release, self.registry, via=side.via or None
            )
        except KernelpickError:
            return None

    def _side(
        self,
        named: NamedSide,
        target: str | None,
        release: Release | None,
        via: str | None,
        is_old: bool,
    ) -> Side:
        if named.plans:
            plan = self.plan_of(named, target)
            if plan.fallback:
                raise MissingPluginError(
                    f"{named.file} holds fallback answers for {plan.target}, which would pass for "
                    "ACL's. Install that target's plugin, and save the plan again"
                )
            return Side(_with(plan.overrides), plan.target, plan.release, via=plan.via)
        found, registry = named.target or self.registry.resolve(target), self.registry
        if is_old and (via is None or via in map(str, self._stock.frameworks.all)):
            lineage = (view.name for view in registry.lineage(found))
            stock = next(
                (name for name in lineage if find_target(name, self._stock.registered)), ""
            )
            if stock == found.bare_name:
                registry = self._stock
            elif stock and named == self.new:
                found, registry = self._stock.resolve(stock), self._stock
            elif named == self.new:
                raise NotKnownError(
                    f"{found} is not like any target that is known without --plugin"
                )
        selector = Selector(found, named.release or release, registry, strict=True, via=via)
        extras = [p.name for p in registry.plugins if p.is_override or p in registry.added]
        return Side(
            _with(extras), selector.target.name, str(selector.release), selector, via=selector.via
        )


def _as_implied(side: Side, model: Model | None) -> Side:
    if model is None or side.selector is None:
        return side
    selector = selector_for(model, side.selector)
    return attrs.evolve(side, selector=selector, release=str(selector.release), via=selector.via)


def _with(plugins: Sequence[str]) -> str:
    return f"with {', '.join(plugins)}" if plugins else ""


def _labelled(sides: list[Side], names: list[NamedSide]) -> tuple[Side, Side]:
    """The sides, whose labels so far name their plugins, each labelled by what sets it apart."""
    old, new = sides
    dated = (old.release, old.via) != (new.release, new.via) or any(
        named.plans or named.release for named in names
    )

    def labelled(side: Side, named: NamedSide) -> Side:
        words = [side.target] if old.target != new.target else []
        if old.via != new.via:
            words.append(f"{side.via or 'no framework'} (ACL {side.release})")
        elif dated:
            words.append(side.release)
        label = " ".join(filter(None, (*words, side.label)))
        if named.plans:
            label = f"{named.file} ({label})"
        return attrs.evolve(
            side, label=label or ("stock" if new.label else side.target), dated=dated
        )

    return labelled(old, names[0]), labelled(new, names[1])
