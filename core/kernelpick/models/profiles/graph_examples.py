"""The output of ACL's graph examples, built as benchmarks and run with a timer for each kernel.

Facts from ACL v52.3.0, tests/framework: SchedulerTimer.cpp, OpenCLTimer.cpp and PrettyPrinter.cpp.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelpick.errors import InputError, quoted
from kernelpick.files.text_file import LONG_LINE, MAX_LINE, error_at
from kernelpick.models.evidence import Evidence, KernelRun, RunHeader, kernel_run
from kernelpick.models.profiles.profile import MICROSECONDS, Profile, ProfileEntry
from kernelpick.questions.vocabulary import LayerOp

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_TIMER = re.compile(
    r"(?:Iteration-(?P<iteration>[0-9]{1,9})\s++)?(?P<timer>Scheduler|OpenCL)Timer/"
)
_TIME = rf"(?P<time>[0-9]{{1,15}}(?:\.[0-9]{{1,20}})?) (?P<unit>{'|'.join(MICROSECONDS)})\b"
_MEASURED = re.compile(rf"(?P<path>.+) #(?P<number>[0-9]{{1,9}}):\s++AVG={_TIME}")
_MEDIAN = re.compile(f"MEDIAN={_TIME}")
_WRAPPER = re.compile(r"(?:Cpu|NE|CPP)\w*(?:Kernel|Dispatch)")
_ENGINES = {"OpenCL": "gpu", "Scheduler": "cpu"}


class _Timed(NamedTuple):
    engine: str
    number: int
    node: str
    kernel: KernelRun


def graph_profile(name: str, text: str) -> Profile:
    """A GPU's kernels and a CPU's are numbered apart, so in a run on both the GPU's come first."""
    text = _COLOUR.sub("", text)
    header, timed = _header(text), _timed_kernels(name, text)
    entries, missing = [], 0
    for engine in _ENGINES.values():
        own = sorted((each for each in timed if each.engine == engine), key=lambda t: t.number)
        entries += [_entry(kernels, header) for kernels in _by_node(own)]
        missing += own[-1].number + 1 - len(own) if own else 0
    return Profile(name, tuple(entries), missing)


def _header(text: str) -> RunHeader:
    def after(label: str, value: str = r"\w{1,40}") -> str:
        found = re.search(rf"{label}({value})", text)
        return found[1] if found else ""

    threads, iterations = (after(label, "[0-9]{1,9}") for label in ("Threads : ", "Iterations = "))
    device = after("CL_DEVICE_VERSION = ", "[ -~]{1,200}").strip()
    return RunHeader(
        tool="acl-graph",
        # A build from a branch calls itself v0.0-unreleased.
        version=after("arm_compute_version=v", r"[1-9][0-9]{1,3}(?:\.[0-9]{1,3}){1,2}"),
        commit=after("(?:Git hash=(?:b')?|Version = )", "[0-9a-f]{40}"),
        threads=int(threads or 0) or None,
        device="" if device == "Unavailable" else device,
        iterations=int(iterations or 0) or None,
        dtype=after("Data type : ").lower(),
        layout=after("Data layout : ").lower(),
        fast_math={"true": True, "false": False}.get(after(r"Fast math enabled\? : ")),
    )


def _timed_kernels(name: str, text: str) -> list[_Timed]:
    """Those of all iterations together or, where each is printed by itself, those of the last."""
    by_iteration: dict[float, dict[tuple[str, int], _Timed]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (timer := _TIMER.search(line)):
            continue
        try:
            if len(line) > MAX_LINE:
                raise InputError(LONG_LINE)
            timed = _timed(_ENGINES[timer["timer"]], line[timer.end() :])
            found = by_iteration.setdefault(float(timer["iteration"] or "inf"), {})
            if found.setdefault((timed.engine, timed.number), timed) is not timed:
                raise InputError(
                    f"kernel #{timed.number} is here twice. Give the output of one run"
                )
        except InputError as error:
            raise error_at(name, number, error) from None
    return list(by_iteration[max(by_iteration)].values()) if by_iteration else []


def _timed(engine: str, rest: str) -> _Timed:
    measured = _MEASURED.match(rest)
    if not measured:
        raise InputError(
            f"cannot read {quoted(rest.strip())}. A kernel's line is not wrapped, and ends like "
            "'#7: AVG=1.8460 ms', as with --log-format=pretty"
        )
    time = _MEDIAN.search(rest, measured.end()) or measured
    # A node's name holds slashes too.
    parts = measured["path"].split("/")
    own = 2 if len(parts) > 1 and _WRAPPER.fullmatch(parts[-2]) else 1
    kernel = kernel_run("/".join(parts[-own:]), float(time["time"]) * MICROSECONDS[time["unit"]])
    return _Timed(engine, int(measured["number"]), "/".join(parts[:-own]), kernel)


def _by_node(kernels: list[_Timed]) -> Iterator[list[_Timed]]:
    """Runs of kernels with one node's name. With no names, a layer ends at its products."""
    node: list[_Timed] = []
    for timed in kernels:
        if node and (
            timed.node != node[-1].node or (not timed.node and node[-1].kernel.multiplies)
        ):
            yield node
            node = []
        node.append(timed)
    if node:
        yield node


def _entry(timed: list[_Timed], header: RunHeader) -> ProfileEntry:
    kernels = tuple(each.kernel for each in timed)
    evidence = Evidence(
        header=header,
        engine=timed[0].engine,
        by_acl=True,
        kernels=kernels,
        # Without profiling in its queue, a GPU reports 0 for everything.
        time_us=sum(kernel.time_us or 0 for kernel in kernels) or None,
    )
    main = evidence.main_kernel
    layer_ops: tuple[LayerOp, ...] = ()
    if main and re.search("(?i)depthwise|^dwc_", main.wrapper or main.name):
        layer_ops = (LayerOp.DEPTHWISE,)
    elif main:
        layer_ops = (LayerOp.CONV, LayerOp.FC)
    return ProfileEntry(name=timed[0].node, layer_ops=layer_ops, evidence=evidence)
