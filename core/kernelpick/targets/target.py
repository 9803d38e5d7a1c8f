"""The facts about one GPU or CPU."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from kernelpick.errors import InputError, quoted
from kernelpick.questions.fields import Choice, Whole
from kernelpick.questions.kinds import Kind
from kernelpick.questions.releases import Release
from kernelpick.questions.vocabulary import CpuModel
from kernelpick.targets.device import WITHOUT_RULES, resolve_device

CPU = "cpu"
FEATURES = (
    *("neon", "fp16", "fhm", "dot", "bf16", "i8mm"),
    *("sve", "svebf16", "svei8mm", "svef32mm", "sve2", "sme", "sme2"),
)
USUAL_SME_BITS = 512
SME_WIDTHS = (128, 256, 512, 1024, 2048)
# The facts that every target has, and their types.
STOCK_FACTS: Mapping[str, type] = {
    **dict.fromkeys(("name", "architecture", "core", "cpu_model"), str),
    **dict.fromkeys(("fp16", "dot8", "matrix_multiply", "fp16acc", "images"), bool),
    **dict.fromkeys(("sve_bits", "sme_bits"), int),
}
# Each switch of a GPU, and the fact that it states.
GPU_SWITCHES = {
    "fp16": "fp16",
    "dot8": "dot8",
    "images": "images",
    "mmul": "matrix_multiply",
    "fp16acc": "fp16acc",
}
_FEATURE, _MODEL = Choice(FEATURES), Choice(CpuModel)


def _name(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9.+_-]{0,199}", name.lower()):
        raise InputError(f"a target's name takes letters, digits and . + _ -, not {quoted(name)}")
    return name.lower()


def _architecture(name: str) -> str:
    return name and _name(name)


def _features(features: Iterable[str] | None) -> frozenset[str] | None:
    if features is None:
        return None
    return frozenset(_FEATURE.read("a CPU feature", feature) for feature in features)


def _model(model: str | None) -> str | None:
    return None if model is None else _MODEL.read("cpu_model", model)


def _sve_bits(bits: int | None) -> int | None:
    if bits is not None and Whole(0, 2048).read("sve_bits", bits) % 128:
        raise InputError(f"sve_bits must be a multiple of 128, not {bits}")
    return bits if bits is None else int(bits)


def _sme_bits(bits: int | None) -> int | None:
    if bits is not None and Whole(0, 2048).read("sme_bits", bits) not in (0, *SME_WIDTHS):
        raise InputError(f"sme_bits must be a power of two from 128 to 2048, not {bits}")
    return bits if bits is None else int(bits)


def _release(name: str | None) -> Release | None:
    return None if name is None else Release(name)


def own_word(what: str, name: object) -> str:
    """The name of a plugin's own fact, feature or CPU model, checked."""
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise InputError(f"{what} takes lower-case letters, digits and _, not {quoted(name)}")
    return name


def _new_switch(what: str, name: object) -> str:
    word = own_word(what, name)
    taken = (*STOCK_FACTS, *GPU_SWITCHES, *FEATURES)
    if word in taken or word.removeprefix("no") in taken or re.fullmatch("s[vm]e[0-9]{3,}", word):
        raise InputError(f"{what} cannot be called {word}, which has a meaning already")
    return word


def _own_facts(facts: Mapping[str, bool | int | str]) -> dict[str, bool | int | str]:
    if not isinstance(facts, Mapping):
        raise InputError(f"facts must map names to values, not {quoted(facts)}")
    for name, value in facts.items():
        _new_switch("a target's own fact", name)
        if type(value) is int:
            Whole(0).read(f"the fact {name}", value)
        elif type(value) not in (bool, str):
            raise InputError(f"the fact {name} must be a bool, int or str, not {quoted(value)}")
    return dict(facts)


def _own_features(features: Iterable[str] | Mapping[str, bool]) -> dict[str, bool]:
    if not isinstance(features, Mapping):
        features = dict.fromkeys(_texts(features), True)
    return {_new_switch("a CPU's own feature", name): bool(has) for name, has in features.items()}


def _own_model(model: str) -> str:
    if model in list(CpuModel):
        raise InputError(f"{model} is one of ACL's models, so give it as cpu_model")
    return model and own_word("own_model", model)


def _texts(given: Iterable[str]) -> tuple[str, ...]:
    texts = (given,) if isinstance(given, str) else tuple(given)
    for text in texts:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"expected a name, not {quoted(text)}")
    return texts


def _parts(parts: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    checked = []
    for pair in parts:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"parts holds pairs of implementer and part, not {quoted(pair)}")
        implementer = Whole(0, 0xFF).read("a CPU's implementer", pair[0])
        checked.append((implementer, Whole(0, 0xFFF).read("a CPU's part", pair[1])))
    return tuple(checked)


@attrs.frozen
class Target:
    """A GPU or CPU. A plugin's target may be ``like`` another, which supplies the facts left out.

    A GPU has ``fp16``, ``dot8`` (8-bit dot products), ``matrix_multiply``, ``fp16acc`` (f16 matrix
    multiply with f16 accumulators) and ``images`` (2D images from buffers). A CPU has the
    architecture ``cpu``, ISA ``features``, ACL's ``cpu_model``, an SVE width, which is ``None``
    where it is not known, and an SME width, which is 512 bits unless it is stated.

    A plugin's target may have ``facts`` of its own and, if it is a CPU, ``own_features`` and an
    ``own_model``, which rules other than ACL's read as ``cpu_model``. It claims the OpenCL device
    names that hold one of its ``devices``, and the cores whose implementer and part number are
    among its ``parts``.
    """

    name: str = attrs.field(converter=_name)
    architecture: str = attrs.field(default="", converter=_architecture)
    like: str | None = attrs.field(default=None, kw_only=True)
    fp16: bool | None = attrs.field(default=None, kw_only=True)
    dot8: bool | None = attrs.field(default=None, kw_only=True)
    matrix_multiply: bool | None = attrs.field(default=None, kw_only=True)
    fp16acc: bool | None = attrs.field(default=None, kw_only=True)
    images: bool | None = attrs.field(default=None, kw_only=True)
    features: frozenset[str] | None = attrs.field(default=None, kw_only=True, converter=_features)
    cpu_model: str | None = attrs.field(default=None, kw_only=True, converter=_model)
    sve_bits: int | None = attrs.field(default=None, kw_only=True, converter=_sve_bits)
    sme_bits: int | None = attrs.field(default=None, kw_only=True, converter=_sme_bits)
    first_release: Release | None = attrs.field(default=None, kw_only=True, converter=_release)
    facts: Mapping[str, bool | int | str] = attrs.field(
        factory=dict, kw_only=True, converter=_own_facts, hash=False
    )
    own_features: Mapping[str, bool] = attrs.field(
        factory=dict, kw_only=True, converter=_own_features, hash=False
    )
    own_model: str = attrs.field(default="", kw_only=True, converter=_own_model)
    devices: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_texts)
    parts: tuple[tuple[int, int], ...] = attrs.field(default=(), kw_only=True, converter=_parts)

    # The rest is filled in when a name is resolved.
    # The target that it is like, then that one's, and so on.
    ancestors: tuple[str, ...] = attrs.field(default=(), kw_only=True, repr=False)
    # The name that rules go by, where that is not ``name``.
    taken_for: str = attrs.field(default="", kw_only=True, repr=False)
    # The OpenCL device that it stands for, which another release may take for another target.
    device: str = attrs.field(default="", kw_only=True, repr=False)
    # The facts that we do not know, and those that we only assume. Each holds its usual value.
    unknown: frozenset[str] = attrs.field(default=frozenset(), kw_only=True, repr=False)
    assumed: frozenset[str] = attrs.field(default=frozenset(), kw_only=True, repr=False, eq=False)
    # What the user called it, where that is another name.
    alias: str = attrs.field(default="", kw_only=True, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        if not self.architecture and not self.like:
            raise InputError(f"target {self.name} needs an architecture, or a target it is like")
        if self.architecture:
            self._require_one_sort()
        if self.features is not None:
            has_sme = self.has("sme") or self.has("sme2")
            bits = self.sme_bits or USUAL_SME_BITS
            object.__setattr__(self, "sme_bits", bits if has_sme else 0)
        if self.matrix_multiply is False:
            object.__setattr__(self, "fp16acc", False)

    def _require_one_sort(self) -> None:
        others = ("devices",) if self.is_cpu else ("own_features", "own_model", "parts")
        for name in others:
            if getattr(self, name):
                sort = "CPU" if self.is_cpu else "GPU"
                raise InputError(f"target {self.name} is a {sort}, so it cannot have {name}")

    def __str__(self) -> str:
        return self.name

    @property
    def is_cpu(self) -> bool:
        return self.architecture == CPU

    @property
    def bare_name(self) -> str:
        """The name that rules go by. Only a catalogue CPU's switches are part of it."""
        return self.taken_for or self.name

    @property
    def core(self) -> str:
        """The name that rules go by, without any switches."""
        return self.bare_name.partition("+")[0]

    @property
    def own_switches(self) -> tuple[str, ...]:
        """Its own features, and those of its own facts that are true or false."""
        flags = (name for name, value in self.facts.items() if isinstance(value, bool))
        return (*self.own_features, *flags)

    def bare(self) -> "Target":
        """This target as rules see it: the same facts, under its bare name."""
        return attrs.evolve(self, name=self.taken_for, taken_for="") if self.taken_for else self

    def has(self, feature: str) -> bool:
        """Whether a CPU has an ISA feature."""
        return feature in (self.features or ()) or self.own_features.get(feature, False)

    def fact(self, name: str) -> Any:
        """A stock fact or one of its own, as rules read it. ``None`` if it states no such fact."""
        if name == "cpu_model" and self.own_model:
            return self.own_model
        return getattr(self, name) if name in STOCK_FACTS else self.facts.get(name)

    def with_facts(self, stated: Mapping[str, Any]) -> "Target":
        """This target, under the same name, with some facts or own features now known."""
        if not stated:
            return self
        return attrs.evolve(
            self,
            **{name: value for name, value in stated.items() if name in STOCK_FACTS},
            facts={name: stated.get(name, value) for name, value in self.facts.items()},
            own_features={name: stated.get(name, has) for name, has in self.own_features.items()},
            unknown=self.unknown.difference(stated),
            assumed=self.assumed.difference(stated),
        )

    def takes(self, kind: Kind) -> bool:
        """Whether a kind of question is for this sort of device."""
        return kind.device in ("any", "cpu" if self.is_cpu else "gpu")

    def is_known_in(self, release: Release) -> bool:
        """Whether ACL knows the target. A commit knows those of the release that follows it."""
        if self.device:
            return resolve_device(self.device, release).target not in WITHOUT_RULES
        return self.first_release is None or release.released_in >= self.first_release

    def completed_from(self, base: "Target") -> "Target":
        """This target, with the facts that it leaves out taken from ``base``."""
        inherited = (*STOCK_FACTS, "features", "own_model", "first_release")
        missing = [name for name in inherited if getattr(self, name) in (None, "")]
        taken = {name: getattr(base, name) for name in missing}
        if self.fp16acc and self.matrix_multiply is None:
            taken["matrix_multiply"] = True
        return attrs.evolve(
            self,
            **taken,
            facts={**base.facts, **self.facts},
            own_features={**base.own_features, **self.own_features},
            assumed=base.assumed.intersection(missing),
            like=base.name,
            ancestors=(base.bare_name, *base.ancestors),
        )
