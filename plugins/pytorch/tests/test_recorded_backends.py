"""What PyTorch's wheels ran, and what oneDNN did with the calls that reached it."""

import pytest

import origins
import recorded
from command import rows_of, run
from csv_files import csv_text
from kernelpick import Selector
from kernelpick.questions.kinds import KINDS
from recorded import answers_by

BACKEND = KINDS["backend"]
ANSWER = tuple(BACKEND.outputs)
ROWS = "pytorch/backend"


def inputs_of(row):
    return {name: cell for name, cell in row.items() if name not in ("via", "target", *ANSWER)}


def answer_of(row):
    return tuple(row[column] for column in ANSWER)


def rows_for(via, target):
    return [row for row in recorded.rows(ROWS) if (row["via"], row["target"]) == (via, target)]


@pytest.mark.slow
def test_batch_backend_gives_each_recorded_answer():
    rows = recorded.rows(ROWS)
    questions = csv_text(rows, ["via", "target", *inputs_of(rows[0])])
    ours = rows_of(run("batch", "backend", "-", stdin=questions))
    misses = {
        line: (row, answer_of(our))
        for line, (row, our) in enumerate(zip(rows, ours, strict=True), 2)
        if answer_of(row) != answer_of(our)
    }
    assert len(rows) == 26172
    assert not misses, list(misses.items())[:5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("via", "target"), sorted({(row["via"], row["target"]) for row in recorded.rows(ROWS)})
)
def test_the_three_evaluators_give_the_same_recorded_decisions(via, target):
    rows = rows_for(via, target)
    problems = [BACKEND.read_problem(inputs_of(row)) for row in rows]
    decisions = origins.decisions(Selector(target, via=via, strict=True), "backend", problems)
    ours = [BACKEND.answer_cells(decision.answer) for decision in decisions]
    assert list(map(answer_of, ours)) == list(map(answer_of, rows))
    assert all(each.verified or each.rule.endswith("/multiplier") for each in decisions)


@pytest.mark.parametrize(
    ("wheel", "via", "target"),
    [
        ("pytorch-2.10.0", "onednn-3.7", "neoverse-v1"),
        ("pytorch-2.11.0", "onednn-3.10", "neoverse-n2"),
        ("pytorch-2.12.1", "onednn-3.11", "neoverse-v2"),
        ("pytorch-2.14.1", "onednn-3.12", "neoverse-v1"),
    ],
)
def test_onednn_alone_answers_as_it_did_under_pytorch(wheel, via, target):
    rows = [
        row
        for row in rows_for(wheel, target)
        if row["op"] in ("conv", "depthwise") and row["backend"] in ("acl", "onednn")
    ]
    selector = Selector(target, via=via, strict=True)
    ours = answers_by("arrays", selector, "backend", list(map(inputs_of, rows)))
    assert len(rows) > 100
    assert list(map(answer_of, ours)) == list(map(answer_of, rows))
