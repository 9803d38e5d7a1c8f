"""``kernelpick worksheet``."""

from pathlib import Path
from typing import Any

import click

from kernelpick.cli.model_options import model_options, open_model
from kernelpick.cli.options import Selection, selection_options, warn_of_fallback
from kernelpick.cli.output import emit, form_of, output_option, say
from kernelpick.errors import InputError
from kernelpick.lowering.named import NamedInFile
from kernelpick.lowering.planner import predict
from kernelpick.progress import stage
from kernelpick.questions.kinds import KINDS, kind_named

_KINDS = ", ".join(name for name, kind in KINDS.items() if not kind.composite)


@click.command(
    "worksheet",
    short_help="A model's problems, to time for fit.",
    epilog=f"KIND is one of: {_KINDS}.",
)
@click.argument("kind")
@click.argument("model")
@selection_options(without=["via"])
@model_options
@output_option("Write the CSV to this file, whole or not at all.")
def command(
    kind: str, model: str, selection: Selection, output: Path | None, **settings: Any
) -> None:
    """Write a CSV of MODEL's distinct problems of one KIND, with each answer that can run.

    Fill in the column time_us, and give the file to `kernelpick fit`. A row may stay empty.

    \b
    kernelpick worksheet gemm resnet50 --target mali-g76 --output times.csv
    """
    from kernelpick.tuning.fit.worksheet import worksheet

    form = form_of(output, ["csv"])
    asked = kind_named(kind)
    if asked.composite:
        raise InputError(f"{asked.name} is put together from other kinds. Choose from: {_KINDS}")
    network = open_model(model, **settings)
    named = NamedInFile(network, selection.registry, say)
    targets, release = named.targets(selection.target_names()), named.release(selection.release)
    (selector,) = selection.selectors_for(targets, release, None)
    selector.chain(asked)
    plan = predict(network, selector)
    with stage("finding the answers that can run"):
        rows = worksheet(plan, asked, selector)
    emit(form, output, [model, *selection.files], table=str, document=list, rows=lambda: rows)
    if plan.fallback:
        warn_of_fallback(selector)
