"""A file of OpenCL device names becomes the targets that ACL takes them for."""

import contextlib
import functools
from collections.abc import Callable, Iterator

from kernelpick.cli.batch.cells import csv_text
from kernelpick.cli.options import Selection
from kernelpick.errors import KernelpickError, quoted
from kernelpick.files.csv_file import CsvFile, open_csv
from kernelpick.files.text_file import FilePath
from kernelpick.questions.releases import Release
from kernelpick.rules.evaluate.columns import ORIGIN_COLUMNS
from kernelpick.targets.device import LAST_READ, WITHOUT_RULES, Device, require_read

DEVICE = "device"
_COLUMNS = ("device_name", "target", *ORIGIN_COLUMNS)


def open_devices(path: FilePath) -> contextlib.AbstractContextManager[CsvFile]:
    return open_csv(path, ("release", *_COLUMNS), ["device_name"])


def device_lines(file: CsvFile, selection: Selection, warn: Callable[[str], None]) -> Iterator[str]:
    """The output, in pieces of whole lines. ``warn`` hears of the names that ACL does not know."""
    registry, default = selection.registry, Release(selection.release or LAST_READ)
    require_read(default)
    is_dated = "release" in file.columns

    @functools.lru_cache(1024)
    def answer(name: str, cell: str) -> tuple[str, Device]:
        release = registry.release(cell or default)
        require_read(release)
        device, plugin = registry.device(name, release)
        cells = [name, device.target, plugin, device.rule, 0]
        return csv_text([release, *cells] if is_dated else cells) + "\n", device

    text = [csv_text(("release", *_COLUMNS) if is_dated else _COLUMNS) + "\n"]
    first, strangers, total, found = "", 0, 0, set()
    for lines, cells in file.chunks():
        releases = cells["release"] if is_dated else [""] * len(lines)
        for line, name, release in zip(lines, cells["device_name"], releases, strict=True):
            try:
                row, device = answer(name.strip(), release.strip())
            except KernelpickError as error:
                raise file.error(line, error) from None
            text.append(row)
            found.add(device.target)
            if not device.recognised:
                strangers += 1
                first = first or f"{quoted(device.name)}, line {line}"
        total += len(lines)
        yield "".join(text)
        text = []
    yield "".join(text)
    if strangers:
        warn(
            f"ACL does not recognise {strangers} of {total} devices, and guesses their targets. "
            f"The first is {first}."
        )
    if lacking := sorted(found.intersection(WITHOUT_RULES)):
        warn(f"kernelpick has no rules for {' or '.join(lacking)}.")
