"""One of ACL's lists of GEMM kernels, as a table of rules and as the kernels' ``needs``."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import attrs

from kernelpick.quantities import sve_bits
from kernelpick.rules import (
    Cheapest,
    Expr,
    Line,
    Operand,
    Rule,
    Rules,
    all_of,
    any_of,
    conjuncts,
    constant,
    during,
    given,
    named,
    need,
    otherwise,
    refuse,
    rule,
    this_line,
    unknown,
    where,
)
from kernelpick_cpu_neon_sve.entries import NOT_RECOMMENDED
from kernelpick_cpu_neon_sve.gemm_kernel.candidates import Candidate
from kernelpick_cpu_neon_sve.gemm_kernel.estimates import estimate
from kernelpick_cpu_neon_sve.gemm_kernel.needs import (
    FIXED_FORMAT,
    OWN_FORMAT,
    fixed_format,
    only_format,
    reads_the_format,
)
from kernelpick_cpu_neon_sve.gemm_kernel.rates import Rates

_WIDTH_KNOWN = need(
    sve_bits > 0, "its estimate needs the SVE width, which the target lacks", name="sve-width"
)
_NO_WIDTH = unknown(
    "ACL's choice depends on the SVE width, which this target does not give: "
    "add a switch such as +sve128 or +sve256"
)
# The lists that ACL does not name after their files.
_ARRAYS = {"int8": "s8", "uint8": "u8"}
_NO_KERNEL = otherwise(
    refuse("ACL has no kernel for this type and format of weights on this core"), name="no-kernel"
)


@attrs.frozen(eq=False)
class KernelList:
    """The kernels, in ACL's order, for the types that it ``takes``.

    With ``fixed``, they are those for weights in a fixed format, and otherwise the rest.
    ``acl_name`` is ACL's word for the types, as in ``gemm_fp32.cpp``.
    """

    name: str
    takes: Expr
    rates: Mapping[str, Rates]
    kernels: tuple[Candidate, ...]
    acl_name: str
    fixed: bool = False
    since: str | None = None
    verified: bool = True
    line: Line | None = attrs.Factory(lambda kernels: this_line(kernels.name), takes_self=True)

    def as_rule(self, since: str | None = None, until: str | None = None) -> Rule:
        """The rule for its problems. An earlier form of a list has a span of its own."""
        return rule(
            self.name,
            self.takes & (fixed_format if self.fixed else ~fixed_format),
            self._table(),
            since=since or self.since,
            until=until,
            verified=self.verified,
            line=self.line,
        )

    def _table(self) -> Rules:
        """A recommended kernel costs 0, so those ahead of every estimate are plain rules."""
        first = list(itertools.takewhile(lambda entry: entry.formula is None, self.kernels))
        weighed = self.kernels[len(first) :]
        return Rules(
            *(entry.as_rule(*self._format_needs(entry)) for entry in first),
            rule("sve-width-unknown", (sve_bits == 0) & self._width_decides(weighed), _NO_WIDTH),
            otherwise(Cheapest(*map(self._priced, weighed))),
            source=f"ACL 53.2.0, src/core/NEON/kernels/arm_gemm/gemm_{self.acl_name}.cpp",
            function=f"gemm_{_ARRAYS.get(self.acl_name, self.acl_name)}_methods",
        )

    def _width_decides(self, entries: tuple[Candidate, ...]) -> Expr:
        """A recommendation settles the choice whatever the width is, unless a format is given."""
        on_sve = any_of(*(entry.needs for entry in entries if _reads_width(entry)))
        settled = any_of(*(e.needs & e.prefers for e in entries if e.formula is None))
        if self.fixed:
            on_sve = any_of(*(e.needs for e in entries if e.name.endswith("VL")))
            settled &= only_format == ""
        return named("width_decides", on_sve & ~settled, "SVE kernels are compared")

    def _priced(self, entry: Candidate) -> tuple[Rule, Operand]:
        """Among the costs, a kernel that ACL does not prefer can still win."""
        also = self._format_needs(entry) + ([_WIDTH_KNOWN] if _reads_width(entry) else [])
        row = entry.rule_where_able(*also)
        if entry.formula is None:
            return row, where(entry.prefers, 0, NOT_RECOMMENDED)
        return row, estimate(entry.name, entry.formula, self.rates[entry.name])

    def _format_needs(self, entry: Candidate) -> list[Expr]:
        return [reads_the_format(entry.name)] if self.fixed else []

    def needs_of(self, entry: Candidate) -> Iterator[Expr]:
        """All that a kernel needs, given a type that this list takes."""
        yield FIXED_FORMAT if self.fixed else OWN_FORMAT
        yield from (test for test in conjuncts(entry.needs) if constant(test) is not True)
        yield from self._format_needs(entry)
        if since := entry.since or self.since:
            yield need(during(since=since), f"is first recorded in ACL {since}", name=f"in-{since}")
        if until := entry.until:
            yield need(during(until=until), f"is gone from ACL {until}", name=f"before-{until}")


def _reads_width(entry: Candidate) -> bool:
    return entry.formula is not None and entry.name.endswith("VL")


def choice_among(lists: Iterable[KernelList]) -> Rules:
    """The rules of the lists, and a refusal for a problem that no kernel of theirs can run."""
    return Rules(*(each.as_rule() for each in lists), _NO_KERNEL)


def needs_in(lists: Iterable[KernelList]) -> dict[str, Expr]:
    """What each kernel needs. One that is in several lists may need more in one than in another."""
    found: dict[str, dict[KernelList, list[Expr]]] = {}
    for each in lists:
        for entry in each.kernels:
            found.setdefault(entry.name, {})[each] = list(each.needs_of(entry))
    type_needs: dict[tuple[KernelList, ...], Expr] = {}
    needs = {}
    for kernel, by_list in found.items():
        if tuple(by_list) not in type_needs:
            type_needs[tuple(by_list)] = _takes(by_list)
        needs[kernel] = all_of(type_needs[tuple(by_list)], *_merged(by_list))
    return needs


def _takes(lists: Iterable[KernelList]) -> Expr:
    types = {each.name.removesuffix("-fixed"): each.takes for each in lists}
    name = f"{'-or-'.join(types)}-data"
    return need(any_of(*types.values()), f"needs {' or '.join(types)} data", name=name)


def _merged(by_list: Mapping[KernelList, list[Expr]]) -> Iterator[Expr]:
    first, *others = by_list.values()
    shared = set(first).intersection(*others)
    yield from (test for test in first if test in shared)
    for each, tests in by_list.items():
        yield from (given(each.takes, test) for test in tests if test not in shared)
