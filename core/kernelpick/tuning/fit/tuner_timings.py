"""Timings from the JSON files of ACL's gemm_tuner, one run to a file.

Facts from ACL v52.3.0: examples/gemm_tuner/ and tests/framework/printers/JSONPrinter.cpp.
"""

import re
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from kernelpick.errors import InputError, quoted
from kernelpick.files.json_file import read_json
from kernelpick.models.profiles.profile import MICROSECONDS
from kernelpick.questions.answers import GemmConfig
from kernelpick.questions.kinds import Kind
from kernelpick.questions.problems import Gemm, TiledGemm
from kernelpick.tuning.fit.timings import Collector, Timings

SUFFIXES = (".mlgo_benchmark", ".gemmtuner_benchmark")

_SHAPE, _BLOCK, _IMAGE = ("m", "n", "k", "b"), ("m0", "n0", "k0"), "export_to_cl_image"
_RHS = (*_BLOCK, "h0", "rhs_interleave", "rhs_transpose")
_BOTH = (*_BLOCK, "v0", "h0", "lhs_interleave", "rhs_interleave", "rhs_transpose")
# Each program's kernel type, and the arguments that follow the shape.
_PROGRAMS = {
    "cl_gemm_native": ("native", _BLOCK),
    "cl_gemm_reshaped": ("reshaped", (*_BOTH, _IMAGE)),
    "cl_gemm_reshaped_rhs_only": ("reshaped_only_rhs", (*_RHS, _IMAGE)),
    "cl_gemmlowp_reshaped": ("reshaped", _BOTH),
    "cl_gemmlowp_reshaped_rhs_only_fused_output_stage_fixedpoint": ("reshaped_only_rhs", _RHS),
}


def is_tuner_output(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*SUFFIXES, ".json")


def read_tuner_timings(paths: Sequence[Path], kind: Kind) -> Timings:
    """For the kind ``gemm``, a kernel type's time is that of its quickest configuration."""
    if kind.name not in ("gemm", "gemm-config"):
        raise InputError(f"gemm_tuner's files time gemm and gemm-config, not {kind.name}")
    runs, failed = Collector(kind), 0
    drivers: dict[str, Path] = {}
    for path in dict.fromkeys(_files(paths)):
        data = read_json(path)
        try:
            program, test = _only_test(data)
            _require_one_driver(drivers, data.get("CL_DEVICE_VERSION"), path)
            tiled, config = _arguments(program, data["CommandLine"])
            if (time := _time(test)) is None:
                failed += 1
            elif kind.record:
                runs.add(tiled, config, time)
            else:
                gemm = Gemm(tiled.m, tiled.n, tiled.k, tiled.b, tiled.dtype)
                runs.add(gemm, (tiled.kernel, config), time)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    notes = [f"Runs left out, with an error or no time: {failed}."] if failed else []
    timings = runs.timings(", ".join(map(str, paths[:3])), notes)
    if kind.record:
        return timings
    # The slowest come first, so that each kernel type is left with its quickest.
    times = {
        problem: {run[0]: each[run] for run in sorted(each, key=each.__getitem__, reverse=True)}
        for problem, each in timings.times.items()
    }
    note = (
        "Each kernel type has the time of its quickest block sizes, so fit gemm-config too. "
        "The tuner does not time reshaping the right side, so rhs_constant=1."
    )
    return attrs.evolve(timings, times=times, notes=(*timings.notes, note))


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(each for each in path.rglob("*") if each.suffix.lower() in SUFFIXES):
            yield from found
        else:
            raise InputError(f"the folder {path} has no {' or '.join(SUFFIXES)} file")


def _only_test(data: Any) -> tuple[str, dict[str, Any]]:
    match data:
        case {"CommandLine": str(), "tests": dict(tests)} if len(tests) == 1:
            ((name, test),) = tests.items()
            if isinstance(test, dict):
                return name.rpartition("/")[2].removeprefix("benchmark_"), test
    raise InputError('a file from gemm_tuner has a "CommandLine", and one run under "tests"')


def _require_one_driver(seen: dict[str, Path], driver: object, path: Path) -> None:
    """A file does not name its GPU, so the driver is all that tells two devices apart."""
    if isinstance(driver, str):
        seen.setdefault(driver, path)
    if len(seen) > 1:
        (first, its_file), _ = seen.items()
        raise InputError(
            f"CL_DEVICE_VERSION is {quoted(driver)}, but {its_file} has {quoted(first)}: "
            "fit the runs of one device at a time"
        )


def _arguments(program: str, command_line: str) -> tuple[TiledGemm, GemmConfig]:
    if program not in _PROGRAMS:
        raise InputError(f"tests: {quoted(program)} is not one of: {', '.join(_PROGRAMS)}")
    kernel, fields = _PROGRAMS[program]
    found = re.search(r"--example_args=(\S+)", command_line)
    numbers = [word for word in found[1].split(",") if not word.startswith("--")] if found else []
    names = (*_SHAPE, *fields)
    if len(numbers) != len(names):
        raise InputError(
            f"CommandLine: --example_args of {program} must give {', '.join(names)}, "
            f"but it has {len(numbers)} values"
        )
    values: dict[str, Any] = dict(zip(names, numbers, strict=True))
    if "lowp" in program:
        dtype = "qasymm8"
    else:
        typed = re.search(r"--type=([^\s,]*)", command_line)
        dtype = typed[1] if typed else "f32"
    try:
        shape = {name: values.pop(name) for name in _SHAPE}
        config = GemmConfig(**values)
        if kernel == "reshaped":
            config = attrs.evolve(config, lhs_transpose=not config.rhs_transpose)
        return TiledGemm(kernel=kernel, dtype=dtype, **shape), config
    except InputError as error:
        raise InputError(f"CommandLine: {error}") from None


def _time(test: dict[str, Any]) -> float | None:
    """The sum over a run's OpenCL kernels of each one's median. None if the run failed."""
    measurements = test.get("measurements")
    if test.get("errors") or not measurements:
        return None
    if not isinstance(measurements, dict):
        raise InputError(f"measurements must be an object, not {quoted(measurements)}")
    timers = {name: each for name, each in measurements.items() if name.startswith("OpenCLTimer/")}
    if not timers:
        raise InputError("measurements has no OpenCLTimer: run with --instruments=OPENCL_TIMER_MS")
    return sum(_median(name, timer) for name, timer in timers.items()) or None


def _median(name: str, timer: Any) -> float:
    match timer:
        case {"raw": [_, *_] as raw, "unit": str(unit)} if unit in MICROSECONDS:
            if all(
                type(each) in (int, float) and (each == 0 or 1e-9 < each < 1e15) for each in raw
            ):
                return float(statistics.median(raw)) * MICROSECONDS[unit]
    raise InputError(
        f'measurements: {quoted(name)} needs "raw", a list of times, and a "unit" from: '
        f"{', '.join(MICROSECONDS)}"
    )
