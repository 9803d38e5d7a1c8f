"""Arm NN's profile: one JSON object among log lines, with an event for each workload.

The format is that of Arm NN's Profiling.cpp and JsonPrinter.cpp. Old releases repeat their keys,
and put an event's time in the event itself.
"""

import json
import re
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

from kernelpick.errors import InputError, quoted
from kernelpick.files.text_file import error_at
from kernelpick.models.evidence import Evidence, KernelRun, RunHeader, kernel_run
from kernelpick.models.limits import MOST_NESTING
from kernelpick.models.profiles.profile import MICROSECONDS, Profile, ProfileEntry
from kernelpick.questions.vocabulary import LayerOp

_INFERENCE = re.compile(r'"inference_measurements(?:_#[0-9]+)?"\s*:\s*(?=\{)')
_QUOTATION = re.compile(r"^(?:> ?)+", re.MULTILINE)
_VERSION = re.compile(r"ArmNN v([0-9]{1,10}(?:\.[0-9]{1,10}){0,2})")
_KERNEL = re.compile(r"(?P<timer>Neon|OpenCl)KernelTimer/[0-9]+: (?P<label>.*)", re.DOTALL)
_WORKLOAD = re.compile(
    r"(?:(?P<name>.*)_)?(?P<workload>(?P<backend>Cl|Neon|Ref)(?P<op>[A-Z][A-Za-z0-9]*?)"
    r"(?:Float(?:16|32)?|Uint8)?Workload)_\w*"
)
_LONGEST_LABEL = 5000
_CONTAINERS = ("Execute", "layer_measurements")
_LAYER_OPS = {
    "Convolution2d": (LayerOp.CONV,),
    "DepthwiseConvolution": (LayerOp.DEPTHWISE,),
    "DepthwiseConvolution2d": (LayerOp.DEPTHWISE,),
    "FullyConnected": (LayerOp.FC,),
    "BatchMatMul": (LayerOp.MATMUL,),
}


class _Event(NamedTuple):
    """A JSON object: a timed event, or one measurement of its parent."""

    label: str
    times: list[float]
    parts: list["_Event"]

    @property
    def wall_times(self) -> list[float]:
        walls = (part.times for part in self.parts if part.label == "Wall clock time")
        return next(walls, self.times)


def armnn_profile(name: str, text: str) -> Profile:
    text = _QUOTATION.sub("", text)
    starts = [found.end() for found in _INFERENCE.finditer(text)]
    if len(starts) != 1:
        raise InputError(
            f'{name} has {len(starts)} "inference_measurements", but a profile has one. '
            "Give the whole output of one network"
        )
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_int=float, strict=False)
    try:
        inference = _event("inference_measurements", decoder.raw_decode(text, starts[0])[0], 0)
    except json.JSONDecodeError as error:
        fault = f"the profile is cut short, or is not valid JSON: {error.msg.removesuffix(' at')}"
        raise error_at(name, error.lineno, fault) from None
    except RecursionError:
        raise InputError(f"{name}: the profile is nested too deeply") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    version = _VERSION.search(text)
    header = RunHeader(
        tool="armnn",
        version=version[1] if version else "",
        iterations=len(inference.wall_times) or None,
    )
    uses_gpu = "OpenClKernelTimer/" in text
    return Profile(name, tuple(_entry(step, header, uses_gpu) for step in _steps(inference)))


def _event(key: str, pairs: tuple[tuple[str, Any], ...], depth: int) -> _Event:
    if depth > MOST_NESTING or len(key) > _LONGEST_LABEL:
        raise InputError(f"the event {quoted(key)} is nested too deeply, or its name is too long")
    label, members = re.sub(r"_#[0-9]+$", "", key), dict(pairs)
    times = []
    # The clock's readings at the start and stop are no durations, and may be negative.
    if "raw" in members and not label.startswith("Wall clock time ("):
        raw, unit = members["raw"], members.get("unit")
        are_times = isinstance(raw, list) and all(type(t) is float and 0 <= t < 1e15 for t in raw)
        if not are_times or not isinstance(unit, str) or unit not in MICROSECONDS:
            raise InputError(
                f'{quoted(key)} needs "raw", a list of times, and a "unit" from: '
                f"{', '.join(MICROSECONDS)}"
            )
        times = [time * MICROSECONDS[unit] for time in raw]
    parts = [_event(key, value, depth + 1) for key, value in pairs if isinstance(value, tuple)]
    return _Event(label, times, parts)


def _steps(event: _Event) -> Iterator[_Event]:
    for part in event.parts:
        if part.label in _CONTAINERS:
            yield from _steps(part)
        elif not part.label.startswith("Wall clock time"):
            yield part


def _usual(times: list[float]) -> float | None:
    """The median, without the first of several runs, which also prepares the weights."""
    return statistics.median(times[1:] or times) if times else None


def _kernels(event: _Event) -> list[tuple[str, KernelRun]]:
    """Each kernel, with its timer's name. An event inside another may list the same ones again."""
    own = []
    for part in event.parts:
        if found := _KERNEL.fullmatch(part.label):
            # Without profiling in its queue, a GPU reports 0 for everything.
            time_us = _usual(part.times) if any(part.times) else None
            own.append((found["timer"], kernel_run(found["label"], time_us)))
    return own or [kernel for part in event.parts for kernel in _kernels(part)]


def _entry(event: _Event, header: RunHeader, uses_gpu: bool) -> ProfileEntry:
    timed, workload = _kernels(event), _WORKLOAD.fullmatch(event.label)
    kernels = tuple(kernel for _, kernel in timed)
    backend = workload["backend"] if workload else ""
    on_gpu = backend == "Cl" or any(timer == "OpenCl" for timer, _ in timed)
    if on_gpu:
        # The wall clock shows only how long it took to queue the kernels.
        times = [kernel.time_us for kernel in kernels if kernel.time_us is not None]
        time_us = sum(times) if times else None
    else:
        time_us = _host_time(event, uses_gpu)
    op = workload["op"] if workload else event.label.removesuffix("_Execute")
    evidence = Evidence(
        header=header,
        engine="gpu" if on_gpu else "cpu",
        implementation=workload["workload"] if workload else "",
        by_acl=bool(kernels) or backend in ("Cl", "Neon"),
        kernels=kernels,
        time_us=time_us,
    )
    name = (workload["name"] or "") if workload else ""
    return ProfileEntry(name=name, op=op, layer_ops=_LAYER_OPS.get(op, ()), evidence=evidence)


def _host_time(event: _Event, uses_gpu: bool) -> float | None:
    """An event's time, less any wait for the GPU, whose kernels count that time already."""
    time_us = _usual(event.wall_times)
    if time_us is None or not uses_gpu:
        return time_us
    if "SyncMem" in event.label:
        return None
    waits = (part for part in event.parts if part.label == "Synchronize buffers")
    return max(time_us - sum(_usual(wait.wall_times) or 0 for wait in waits), 0.0)
