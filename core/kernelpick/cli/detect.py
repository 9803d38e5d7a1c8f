"""``kernelpick detect``."""

from collections.abc import Sequence

import attrs
import click

from kernelpick.cli.options import Selection, selection_options
from kernelpick.cli.output import emit, format_option, listing
from kernelpick.files.text_file import display_name, read_text
from kernelpick.questions.releases import NEWEST, Release
from kernelpick.reports.wording import Row, as_text, printable, spaced
from kernelpick.targets.detection import Detected, detected_in
from kernelpick.targets.dumps import read_dump
from kernelpick.targets.host import read_host

# Linux lists at most 4,096 processors, in about 600 characters each.
MAX_DUMP = 4 * 2**20


@click.command("detect", short_help="Name the targets of this machine, or of a dump.")
@click.argument("file", required=False)
@selection_options(without=("target", "device", "strict", "via"))
@format_option()
def command(file: str | None, selection: Selection, form: str) -> None:
    """Name each kind of CPU core and each GPU, as targets to paste into --target.

    FILE holds the output of `cat /proc/cpuinfo`, `lscpu` or `clinfo`; - is standard input.
    With no FILE, this machine is read. The features and extensions are those in the dump, and
    notes say what ACL assumes about hardware that it does not know.

    \b
    Example:
      adb shell cat /proc/cpuinfo | kernelpick detect -
    """
    dump = read_host() if file is None else read_dump(read_text(file, MAX_DUMP), display_name(file))
    found = detected_in(dump, selection.registry.registered, Release(selection.release or NEWEST))
    rows = [_row(each) for each in found]
    emit(form, table=lambda: _table(found), document=lambda: rows, rows=lambda: rows)


def _table(found: Sequence[Detected]) -> str:
    parts = [_row(each) for each in found if each.target or each.features]
    table = listing(parts, hidden=("kind", "known_to_acl", "notes")) if parts else ""
    notes = (printable(f"{each.name}: {note}.") for each in found for note in each.notes)
    return spaced([table, as_text(notes)])


def _row(finding: Detected) -> Row:
    known, notes = int(finding.known_to_acl), ". ".join(finding.notes)
    return {**attrs.asdict(finding), "known_to_acl": known, "notes": notes}
