"""An entry of a kernel table: a name and what it needs. The rule and its ``needs`` both follow."""

from collections.abc import Iterator
from typing import Any

import attrs

from kernelpick.quantities import dtype, op
from kernelpick.rules import (
    Defect,
    Expr,
    Line,
    Rule,
    Rules,
    Use,
    all_of,
    during,
    field,
    has_feature,
    need,
    otherwise,
    refuse,
    rejected,
    rule,
    this_line,
    use,
)
from kernelpick_cpu_neon_sve.options import pool_h, pool_w


def takes(*types: str) -> Expr:
    return need(dtype.isin(*types), f"the kernel takes {' or '.join(types)}", name="data-type")


def window(size: int) -> Expr:
    return need(
        (pool_h == size) & (pool_w == size),
        f"the kernel needs a {size}x{size} window",
        name="window-size",
    )


def cpu_has(feature: str) -> Expr:
    return need(has_feature(feature), f"the kernel needs a CPU with {feature}", name=feature)


def built_with(part: str) -> Expr:
    return need(
        ~field(f"without_{part}"), f"the build leaves out {part} kernels", name=f"built-with-{part}"
    )


FP16_CPU, FP16_BUILD = cpu_has("fp16"), built_with("fp16")
FP16 = FP16_CPU & FP16_BUILD
SVE = cpu_has("sve") & built_with("sve")
# ACL builds its SVE2 kernels only along with the SVE ones.
SVE2 = cpu_has("sve2") & built_with("sve") & built_with("sve2")
SME2 = cpu_has("sme2") & built_with("sme2")

# What ACL's assembly kernels for SME need. Unlike the op tables, they are recorded from whole
# operators, so in the released builds and with ACL's own reading of the CPU.
_SME_RELEASED = need(
    during(since="25.02"), "the recorded builds before ACL 25.02 hold no SME kernel", name="release"
)
_TAKEN_FOR_SME2 = has_feature("sme2") | (has_feature("sme") & during(until="52.7.0"))
ASSEMBLY_SME = cpu_has("sme") & _SME_RELEASED
ASSEMBLY_SME2 = (
    need(_TAKEN_FOR_SME2, "the kernel needs a CPU with sme2", name="sme2") & _SME_RELEASED
)

F32 = takes("f32")
F16 = takes("f16") & FP16
QU8, QS8, QS16 = takes("qasymm8"), takes("qasymm8_signed"), takes("qsymm16")
Q8 = takes("qasymm8", "qasymm8_signed")
U8, U16, U32 = takes("u8"), takes("u16"), takes("u32")
S8, S16, S32 = takes("s8"), takes("s16"), takes("s32")

# The cost of a kernel that ACL advises against, where it weighs kernels by their estimates.
NOT_RECOMMENDED = 2**63 - 1
NO_KERNEL = "no kernel in the op's table suits this type, CPU and build"


@attrs.frozen(eq=False)
class Entry:
    """A kernel in one of ACL's lists. It is chosen where its ``needs`` hold and ACL ``prefers`` it.

    The marks from ``since`` to ``generic`` are those of its rule. With ``forgets_fp16``, ACL also
    names it on a CPU that lacks fp16: up to the release given, or always if that is ``True``.
    """

    name: str
    needs: Expr
    why: str = ""
    prefers: Expr | bool = True
    since: str | None = None
    until: str | None = None
    defect: Defect | None = None
    verified: bool = True
    generic: bool = False
    forgets_fp16: str | bool = False
    line: Line | None = attrs.Factory(lambda entry: this_line(entry.name), takes_self=True)

    @property
    def all_needs(self) -> Expr:
        needs = [self.needs]
        if self.since:
            came = f"the kernel came with ACL {self.since}"
            needs.append(need(during(since=self.since), came, name="release"))
        if self.until:
            went = f"ACL {self.until} removed the kernel"
            needs.append(need(during(until=self.until), went, name="not-removed"))
        return all_of(*needs)

    def as_rule(self, *also: Expr, answer: Use | None = None) -> Rule:
        """Its rule, which may ``also`` test more. The ``answer`` is by default its name."""
        preferred = () if self.prefers is True else (self.prefers,)
        return self.rule_where_able(*also, *preferred, answer=answer)

    def rule_where_able(self, *also: Expr, answer: Use | None = None) -> Rule:
        """The same, but it holds whether or not ACL prefers the kernel."""
        return rule(
            self.name,
            all_of(self.needs, *also),
            answer or use(self.name),
            self.why,
            since=self.since,
            until=self.until,
            defect=self.defect,
            verified=self.verified,
            generic=self.generic,
            line=self.line,
        )

    def without_fp16(self) -> "Entry":
        """The entry that stands for ``forgets_fp16``."""
        return attrs.evolve(
            self,
            name=f"{self.name}-without-fp16",
            needs=all_of(*(part for part in self.needs.args if part is not FP16_CPU)),
            why="the table does not ask whether the CPU has fp16",
            until=self.forgets_fp16 if isinstance(self.forgets_fp16, str) else self.until,
            defect=rejected("entry-forgets-fp16", "the operator refuses f16 on a CPU without fp16"),
        )


def neon(name: str, *needs: Expr, why: str = "", **marks: Any) -> Entry:
    return Entry(name, all_of(*needs), why or "the Neon kernel for the type", **marks)


def sve(name: str, *needs: Expr, why: str = "", **marks: Any) -> Entry:
    return Entry(name, all_of(*needs, SVE), why or "SVE comes before Neon", **marks)


def sve2(name: str, *needs: Expr, why: str = "", **marks: Any) -> Entry:
    return Entry(name, all_of(*needs, SVE2), why or "SVE2 comes before Neon", **marks)


def sme2(name: str, *needs: Expr, why: str = "", **marks: Any) -> Entry:
    return Entry(name, all_of(*needs, SME2), why or "SME2 comes first", **marks)


def rules_of(*entries: Entry) -> Iterator[Rule]:
    for entry in entries:
        yield entry.as_rule()
        if entry.forgets_fp16:
            yield entry.without_fp16().as_rule(answer=use(entry.name))


def needs_of(ops: tuple[str, ...], *entries: Entry) -> dict[str, Expr]:
    """What each kernel of these ops needs."""
    of_op = need(op.isin(*ops), f"the kernel is for the op {' or '.join(ops)}", name="op")
    return {entry.name: of_op & entry.all_needs for entry in entries}


def op_table(
    name: str,
    *entries: Entry,
    ops: tuple[str, ...] = (),
    source: str,
    function: str = "available_kernels",
    release: str = "52.3.0",
    no_entry: str = NO_KERNEL,
) -> Rules:
    """The table of the op ``name``, or of several ``ops``. ``source`` is a file of ``release``."""
    ops = ops or (name,)
    table = Rules(
        *rules_of(*entries),
        otherwise(refuse(no_entry), name="no-entry"),
        source=f"ACL {release}, src/cpu/kernels/{source}",
        function=function,
    )
    return Rules(rule(name, op.isin(*ops), table), needs=needs_of(ops, *entries))
