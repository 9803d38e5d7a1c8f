"""What ACL does with a file that it has loaded: which trees it consults, which leaves it takes."""

import functools
from collections.abc import Mapping

import attrs

from kernelpick.default.gemm_needs import (
    CONFIG_UNDER_TEST,
    QUANTIZED_RHS_TRANSPOSED,
    config_needs,
    may_pick_mmul,
)
from kernelpick.quantities import k, kernel, m, n
from kernelpick.questions.answers import GemmConfig
from kernelpick.questions.fields import Switch, specs
from kernelpick.questions.releases import Release
from kernelpick.rules import Expr, Operand, Rules, all_of, during
from kernelpick.rules.eras import era
from kernelpick.rules.expr import constant
from kernelpick.rules.specialize import Specializer
from kernelpick.targets import Target
from kernelpick.targets.mali import MALI
from kernelpick.tuning.mlgo.trees import LEAF_FIELDS, Subject, Value

FIRST_RELEASE = "21.02"
# From this release, a float GEMM whose right side can change does not consult the type tree.
SKIPS_CHANGING_RHS = "21.08"
# From this release, the float native kernel takes its block sizes from the only-rhs tree.
NATIVE_BORROWS = "21.11"
# From this release, h0 = 0 takes every block of a row. Before, it takes one.
ZERO_IS_WHOLE_ROW = "23.05"

# Leaves that ACL rejects, so that its built-in rules answer. The only-rhs one also leaves the
# float native kernel its usual 1, 1, 1.
_REJECTED_BLOCKS = {
    Subject.NATIVE: (9, 1, 1),
    Subject.RESHAPED: (1, 1, 1, 1, 1, 0, 0, 1, 0),
    Subject.ONLY_RHS: (1, 1, 1, 1, 0, 1, 0),
}

_FLAGS = [name for name, spec in specs(GemmConfig).items() if isinstance(spec, Switch)]
_NEEDS = config_needs(kernel, CONFIG_UNDER_TEST, m=m, n=n, k=k, rhs_batches=1).args
# ACL does not check this need. It takes the leaf, and the kernel then fails to build.
_UNCHECKED = QUANTIZED_RHS_TRANSPOSED

# All that tells releases apart in taking a tree's leaves, as a table whose eras can be found.
_BY_RELEASE = Rules(
    needs={
        GemmConfig: all_of(
            *_NEEDS, during(since=SKIPS_CHANGING_RHS), during(since=ZERO_IS_WHOLE_ROW)
        )
    }
)


def leaf_era(release: Release) -> object:
    """Equal for releases that take the same leaves from a tree, in the same way."""
    return era(_BY_RELEASE, release)


def gpu_name(target: Target, release: Release) -> str | None:
    """The name under which ACL looks up a target's trees, if a file can spell it."""
    name = target.bare_name.removeprefix("mali-")
    if target.bare_name not in MALI or (name == "g31" and release < "22.08"):
        return None
    if name == "5thgen":
        # It became "5th Gen", which the parser splits after the digit.
        return "fifthgen" if release < "25.01" else None
    return name


def served_dtypes(subject: Subject, dtype: str) -> tuple[str, ...]:
    """The data types that consult a tree. ACL asks for all 8-bit block sizes as qasymm8."""
    if dtype == "qasymm8" and subject is not Subject.TYPE:
        return ("qasymm8", "qasymm8_signed", "qsymm8_per_channel")
    return (dtype,)


def why_unread(subject: Subject, dtype: str) -> str:
    """Why ACL never consults such a tree; empty if it does."""
    if subject is Subject.NATIVE and dtype != "qasymm8":
        return "float GEMM never consults a native tree"
    if subject is Subject.RESHAPED and dtype == "qasymm8":
        return "quantized GEMM has no reshaped kernel"
    return ""


def hand_back(subject: Subject, dtype: str) -> Value:
    """A leaf that leaves the answer to ACL's built-in rules."""
    if subject is Subject.TYPE:
        return "reshaped" if dtype == "qasymm8" else "native"
    return _REJECTED_BLOCKS[subject]


def leaf_fields(subject: Subject, value: tuple[int, ...]) -> dict[str, int]:
    """Every field of the configuration that ACL makes of a leaf, before v0 and h0 shrink."""
    fields = dict.fromkeys(specs(GemmConfig), 0) | {"v0": 1, "h0": 1}
    fields |= zip(LEAF_FIELDS[subject], value, strict=True)
    if subject is not Subject.NATIVE:
        fields["lhs_transpose"] = int(not fields["rhs_transpose"])
    return fields


@attrs.frozen
class AclBehaviour:
    """One tree's place in ACL: its subject and data type, on a target at a release."""

    subject: Subject
    dtype: str
    target: Target
    release: Release

    @property
    def skips_changing_rhs(self) -> bool:
        """Whether a GEMM whose right side can change passes this tree by."""
        is_float = self.dtype != "qasymm8"
        return self.subject is Subject.TYPE and is_float and self.release >= SKIPS_CHANGING_RHS

    @property
    def lends_to_native(self) -> bool:
        """Whether the float native kernel takes this tree's leaves too, with no fallback."""
        is_float = self.dtype != "qasymm8"
        return self.subject is Subject.ONLY_RHS and is_float and self.release >= NATIVE_BORROWS

    @property
    def meets_mmul(self) -> bool:
        """Whether ACL's own rules may pick MMUL for some of this tree's problems."""
        return may_pick_mmul(self.target) and self.dtype != "qasymm8"

    def why_ignored(self, value: Value) -> str:
        """Why ACL passes over a leaf, whatever the shape; empty if it does not."""
        if not isinstance(value, str):
            return _why_invalid(self, _as_checked(self.subject, leaf_fields(self.subject, value)))
        if value != hand_back(self.subject, self.dtype):
            return ""
        gemm = "quantized" if self.dtype == "qasymm8" else "float"
        return f"{gemm} GEMM does not take the kernel type {value} from a file"


def _as_checked(subject: Subject, fields: Mapping[str, int]) -> GemmConfig:
    """A configuration that passes ACL's checks just when the leaf does. There are few of them."""
    m0, n0, k0 = fields["m0"], fields["n0"], fields["k0"]
    if subject is Subject.NATIVE and n0.bit_count() == 1:
        # The native kernel's check lets any power of two through.
        n0 = min(n0, 16)
    flags = {name: bool(fields[name]) for name in _FLAGS}
    return GemmConfig(min(m0, 9), min(n0, 17), min(k0, 17), **flags)


@functools.lru_cache(2**16)
def _why_invalid(behaviour: AclBehaviour, config: GemmConfig) -> str:
    folder = Specializer().given(answer=vars(config))
    needs = _checked_needs(behaviour)
    return next((need.about for need in needs if not constant(folder.expr(need))), "")


@functools.lru_cache(1024)
def _checked_needs(behaviour: AclBehaviour) -> list[Expr]:
    """What ACL asks of a leaf at the smallest shape. These needs read only the block sizes."""
    smallest: dict[str, Operand] = {
        "kernel": behaviour.subject.kernel,
        "dtype": behaviour.dtype,
        "n": 1,
        "k": 1,
    }
    folder = Specializer().given(behaviour.target, behaviour.release, fields=smallest)
    needs = (folder.expr(need) for need in _NEEDS if need.name != _UNCHECKED)
    return [need for need in needs if constant(need) is not True]
