"""``kernelpick select``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from kernelpick.cli.options import Selection, selection_options, warn_of_fallback
from kernelpick.cli.output import emit, format_option, output_option, say
from kernelpick.cli.problem_options import KindCommands
from kernelpick.errors import InputError
from kernelpick.explain import Explanation, explain
from kernelpick.progress import stage
from kernelpick.questions.kinds import KINDS, Kind
from kernelpick.questions.problems import AddKernel, CpuOp
from kernelpick.questions.releases import Release
from kernelpick.questions.vocabulary import NoAnswer
from kernelpick.registry.applying import idle_notes
from kernelpick.reports import explanation as report
from kernelpick.reports.wording import spaced
from kernelpick.selector import Selector
from kernelpick.targets.device import LAST_READ, REASONS, WITHOUT_RULES, require_read


@click.command("select", short_help="One decision, with why and why not.")
@selection_options()
@click.option(
    "--want",
    metavar="ANSWER",
    help="Search for the smallest changes that get this answer: a name, mmul, or COLUMN=VALUE.",
)
@format_option()
@output_option()
def _select(
    kind: Kind,
    cells: Mapping[str, str],
    selection: Selection,
    want: str | None,
    form: str,
    output: Path | None,
) -> None:
    """Answer one question, and say why, and why not another answer.

    The options of a KIND are its input columns; see `kernelpick select KIND --help`.

    \b
    kernelpick select gemm --target mali-g76 --m 784 --n 128 --k 1152 --dtype f16
    kernelpick select matmul --target mali-g715 --m 64 --n 64 --k 130 --want mmul
    """
    if want is not None and form == "csv":
        raise InputError("a CSV row has no room for --want; use --format table or json")
    selection.require_via_decides(kind)
    framework = selection.framework
    problem = kind.read_problem(framework.completed(cells) if framework else cells)
    selector = selection.selector()
    why = explain(selector, kind, problem)
    workload = _workload(selector, why)
    advice = None
    if want is not None:
        from kernelpick.explain import advise

        with stage(f"searching for {want}"):
            advice = advise(selector, kind, problem, want)
    decision = why.decision
    answer = kind.answer_cells(decision.answer) | {"plugin": decision.plugin, "rule": decision.rule}
    where = {"target": decision.target, "release": str(decision.release)}
    if framework:
        where["via"] = selector.via
    row = where | kind.problem_cells(problem) | answer | {"fallback": int(why.fallback)}

    def table() -> str:
        sections = [report.explanation_text(each) for each in (why, workload) if each]
        if advice:
            sections.append(report.suggestions_text(advice))
        return spaced(sections)

    def document() -> dict[str, Any]:
        found: dict[str, Any] = answer | where | {"fallback": why.fallback}
        if workload:
            found |= KINDS[workload.kind].answer_cells(workload.decision.answer)
        found["explanation"] = report.explanation_json(why)
        if advice:
            found["want"] = report.suggestions_json(advice)
        return found

    notes = []
    if selection.plugins:
        traces = (selector.trace(each.kind, each.problem) for each in (why, workload) if each)
        deciders = {part.decision.plugin for whole in traces for part in whole.with_asked()}
        notes = idle_notes(selector.registry, deciders)
    emit(
        form,
        output,
        selection.files,
        table=table,
        document=document,
        rows=lambda: [row],
        notes=notes,
    )
    if why.fallback:
        warn_of_fallback(selector)


def _workload(selector: Selector, why: Explanation) -> Explanation | None:
    """The minimum workload size of an add's micro-kernel, in the releases where it is known."""
    problem, decision, kind = why.problem, why.decision, KINDS["add-mws"]
    if not isinstance(problem, CpuOp) or problem.op != "add":
        return None
    if isinstance(decision.answer, NoAnswer) or not selector.knows(kind):
        return None
    return explain(selector, kind, AddKernel(decision.answer, problem.model))


@click.command("device", short_help="The target that ACL takes an OpenCL device for.")
@click.option(
    "--device-name",
    "--device_name",
    "--device",
    "name",
    required=True,
    metavar="NAME",
    help="The driver's CL_DEVICE_NAME. Letter case matters, as it does to ACL.",
)
@selection_options(without=("target", "device", "strict", "via"))
@format_option()
@output_option()
def _device(name: str, selection: Selection, form: str, output: Path | None) -> None:
    """The target that ACL takes an OpenCL device for.

    \b
    kernelpick select device --device-name "Mali-G76 r0p0"
    """
    release = Release(selection.release or LAST_READ)
    require_read(release)
    device, plugin = selection.registry.device(name, release)
    reason = REASONS[device.rule]
    row = {"device_name": name, "target": device.target, "plugin": plugin, "rule": device.rule}
    emit(
        form,
        output,
        selection.files,
        table=lambda: f"Target: {device.target}\n  reason  {reason}\n  rule    {device.rule}\n",
        document=lambda: {**row, "release": str(release), "fallback": False, "reason": reason},
        rows=lambda: [{**row, "fallback": 0}],
    )
    if not device.recognised and (form != "table" or output):
        say(f"{reason}.")
    if device.target in WITHOUT_RULES:
        say(f"kernelpick has no rules for {device.target}.")


command = KindCommands(_select, {"device": _device}, with_examples=True)
