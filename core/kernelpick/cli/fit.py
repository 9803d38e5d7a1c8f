"""``kernelpick fit``: measured times in, a rule file and a report out."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelpick.cli.options import Selection, selection_options, warn_of_fallback
from kernelpick.cli.output import emit, format_option, output_option
from kernelpick.errors import InputError, KernelpickError, quoted
from kernelpick.files.writing import writing
from kernelpick.progress import stage
from kernelpick.questions.kinds import KINDS, Kind, kind_named
from kernelpick.selector import Selector

if TYPE_CHECKING:
    from kernelpick.tuning.fit.timings import Timings

_Pairs = list[tuple[str, str]]


def _pairs(_: click.Context, option: click.Parameter, texts: Sequence[str]) -> _Pairs:
    parts = [text.partition("=") for text in texts]
    for text, (name, _equals, value) in zip(texts, parts, strict=True):
        if not name.strip() or not value.strip():
            raise InputError(f"{option.opts[0]} takes {option.metavar}, not {quoted(text)}")
    return [(name, value) for name, _equals, value in parts]


@click.command("fit", epilog=f"KIND is one of: {', '.join(KINDS)}.")
@click.argument("kind")
@click.argument("timings", nargs=-1, required=True, type=click.Path(path_type=Path))
@selection_options(without=["via"])
@output_option("The rule file to write. Its name ends in .json.", required=True)
@click.option("--dtype", metavar="NAME", help="The data type, where the file gives none.")
@click.option("--layout", metavar="NAME", help="nhwc or nchw, where the file gives none.")
@click.option("--fast-math", is_flag=True, help="The times were measured with fast math.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_pairs,
    help="The value of any column that the file lacks. May be repeated.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="OURS=THEIRS",
    callback=_pairs,
    help="Read our column from the file's, as in time_us=latency. May be repeated.",
)
@click.option(
    "--folds", type=click.IntRange(2, 100), default=5, show_default=True, help="Folds to hold out."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, help="The first seed."
)
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    default=3,
    show_default=True,
    help="How many seeds, each a new shuffle, to cross-validate with.",
)
@format_option(("table", "json"), "The report as a table for people, or as JSON for programs.")
def command(
    kind: str,
    timings: tuple[Path, ...],
    selection: Selection,
    output: Path,
    dtype: str | None,
    layout: str | None,
    fast_math: bool,
    settings: _Pairs,
    columns: _Pairs,
    folds: int,
    seed: int,
    seeds: int,
    form: str,
) -> None:
    """Learn rules from measured times.

    TIMINGS is a CSV file (- for stdin) of KIND's input and answer columns, and time_us. For gemm
    and gemm-config it may be .mlgo_benchmark files from ACL's gemm_tuner, or folders of them.
    The report says how such rules do on problems held out of the fit. --plugin loads the result.

    \b
    Example:
      kernelpick fit conv times.csv --target mali-g76 --layout nchw --output rules.json
    """
    if importlib.util.find_spec("sklearn") is None:
        raise KernelpickError(
            "fit needs scikit-learn, which is in the extra `fit`: pip install scikit-learn"
        )
    if output.suffix.lower() != ".json":
        raise InputError(f"--output must end in .json, for --plugin to load it, not {output}")
    asked = kind_named(kind)
    stock = selection.selector()
    stock.chain(asked)  # A kind that does not suit the target is not to be blamed on the file.
    named = {"dtype": dtype, "layout": layout, "fast_math": "1" if fast_math else None}
    settings += [(name, value) for name, value in named.items() if value is not None]
    with stage("reading the timings"):
        measured = _read(timings, asked, stock, settings, columns)

    with writing(output, *timings, *selection.files) as out, stage("fitting"):
        from kernelpick.reports.fit import fit_json, fit_text
        from kernelpick.tuning.fit.fitting import fit

        result = fit(measured, stock, folds, range(seed, seed + seeds))
        out.write(result.file.text())
    if stock.registry.missing_plugin(stock.target):
        warn_of_fallback(stock)
    emit(
        form,
        table=lambda: fit_text(result, str(output)),
        document=lambda: fit_json(result, str(output)),
    )


def _read(
    paths: Sequence[Path], kind: Kind, stock: Selector, settings: _Pairs, columns: _Pairs
) -> "Timings":
    from kernelpick.tuning.fit.csv_timings import read_csv_timings
    from kernelpick.tuning.fit.tuner_timings import is_tuner_output, read_tuner_timings

    def is_ours(name: str) -> bool:
        return stock.registry.resolve(name).name == stock.target.name

    if all(map(is_tuner_output, paths)):
        if settings or columns:
            raise InputError(
                "gemm_tuner's files state each whole problem, so they take no --dtype, --layout, "
                "--fast-math, --set or --column"
            )
        return read_tuner_timings(paths, kind)
    if len(paths) > 1:
        raise InputError("give one CSV file, or any number of gemm_tuner's files and folders")
    return read_csv_timings(paths[0], kind, is_ours, settings, columns)
