"""The shares and warnings of a plan, which the terminal and the page must both show."""

import html
import re

import pytest

from kernelpick import Layer, Selector
from kernelpick.lowering import plan_model
from kernelpick.models import Gap, Model, Node
from kernelpick.reports.html import plan_html
from kernelpick.reports.plan.details import DetailedPlan
from kernelpick.reports.plan.table import plan_table

FC = Node("dense", "Gemm", Layer(op="fc", m=10, n=100, k=100), note="a thing taken for granted")
HYBRID = Node("mixed", "Conv", gap=Gap.CANNOT_RUN, note="a hybrid layer", work=300_000)
TRANSPOSED = Node("up", "ConvTranspose", gap=Gap.NOT_MODELLED, note="transposed", work=600_000)
MYSTERY = Node("odd", "Mystery", gap=Gap.NOT_MODELLED, note="never heard of")


def terminal(plan, selector):
    return plan_table([DetailedPlan(plan, selector)])


def page(plan, selector):
    body = plan_html([plan], [selector]).partition("<body")[2].partition("<script")[0]
    return html.unescape(re.sub("<[^>]*>", " ", body))


@pytest.fixture(params=[terminal, page])
def report(request, no_maps):
    def words(*nodes, target="g76"):
        selector = Selector(target)
        return " ".join(request.param(plan_model(Model("net", nodes), selector), selector).split())

    return words


def test_shares_are_of_all_the_work_planned_or_not(report):
    text = report(FC, HYBRID, TRANSPOSED, Node("view", "Reshape"))
    assert "not modelled 1 node 60.0% cannot run 1 node 30.0% fc 1 node 10.0%" in text
    assert "fc 10x100x100 10.0%" in text
    assert "could not be counted" not in text


def test_work_that_cannot_be_counted_is_said_first_and_leaves_no_percentage(report):
    text = report(FC, HYBRID, MYSTERY)
    assert text.index("The work of 1 node (Mystery) could not be counted") < text.index("mixed")
    assert "cannot run 1 node 300.0k fc 1 node 100.0k" in text
    assert "%" not in text


def test_no_warning_is_dropped(report):
    near = Node("near", "Gemm", Layer(op="fc", m=99, n=99, k=584))
    refused = Node("wide", "Gemm", Layer(op="fc", dtype="s32", m=8, n=8, k=8))
    text = report(FC, HYBRID, TRANSPOSED, near, refused)
    for warning in (
        "dense: a thing taken for granted",
        "mixed (Conv): a hybrid layer",
        "up (ConvTranspose): transposed",
        "near: at k=589",
        "wide (Gemm): ",
    ):
        assert warning in text


def test_layers_that_differ_only_in_zero_points_share_a_row():
    sizes = {"op": "fc", "dtype": "qasymm8", "m": 8, "n": 64, "k": 64}
    nodes = (Node(f"fc{i}", "Gemm", Layer(**sizes, input_zero_point=i)) for i in (3, 4))
    selector = Selector("g76")
    table = terminal(plan_model(Model("net", tuple(nodes)), selector), selector)
    assert "fc3 2 fc 8x64x64 100.0%" in " ".join(table.split())
