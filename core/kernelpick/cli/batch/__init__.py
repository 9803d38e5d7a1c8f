"""``kernelpick batch``: a CSV of problems in, a CSV of decisions out."""

from collections.abc import Iterable
from pathlib import Path

import click

from kernelpick.cli.options import Selection, selection_options
from kernelpick.cli.output import form_of, output_option, say
from kernelpick.errors import InputError
from kernelpick.files.csv_file import CsvFile
from kernelpick.files.writing import writing
from kernelpick.progress import stage
from kernelpick.questions.kinds import KINDS, kind_named


@click.command("batch", epilog=f"KIND is one of: {', '.join(KINDS)}, device.")
@click.argument("kind")
@click.argument("file")
@selection_options()
@click.option("--threads", metavar="N", help="Threads, for the rows that give none.")
@output_option("Write the CSV to this file, whole or not at all.")
def command(
    kind: str,
    file: str,
    selection: Selection,
    threads: str | None,
    output: Path | None,
) -> None:
    """Decide every row of a CSV file.

    FILE (- for stdin) has a column for each input of KIND that has no default. It may also have
    `target`, `release` and, for backend, `via`; the options serve the rows that give none. The
    output has the same rows in order: the input columns, the answer, and then plugin, rule and
    fallback.

    \b
    Example:
      printf 'm,n,k\\n784,128,1152\\n' | kernelpick batch gemm - --target mali-g76
    """
    from kernelpick.cli.batch import devices, problems
    from kernelpick.cli.batch.selectors import Selectors

    form_of(output, ["csv"])
    inputs = (file, *selection.files)
    if kind.strip().lower() == devices.DEVICE:
        if selection.target or selection.device:
            raise InputError(
                "batch device finds each row's target, so it takes no --target or --device"
            )
        if selection.via or threads:
            raise InputError("batch device is about GPUs, so it takes no --via or --threads")
        with devices.open_devices(file) as table:
            _write(devices.device_lines(table, selection, say), table, output, inputs)
        return
    settings = {} if threads is None else {"threads": threads}
    selectors = Selectors(kind_named(kind, also=[devices.DEVICE]), selection, settings)
    with problems.open_problems(file, selectors.kind) as table:
        _write(problems.answer_lines(table, selectors), table, output, inputs)
    for note in selectors.idle_notes():
        say(note)


def _write(
    pieces: Iterable[str], table: CsvFile, output: Path | None, inputs: Iterable[str]
) -> None:
    with writing(output, *inputs) as out:
        if out.isatty():
            # Rows that scroll past are progress enough, and a bar would garble them.
            out.writelines(pieces)
            return
        with stage("deciding") as deciding:
            for piece in pieces:
                out.write(piece)
                deciding.share = table.share_read()
