"""What a plan says to look at, and that each change gets what it promises."""

import json
import re

import attrs
import pytest

from command import run
from conv_cases import spelt_out
from kernelpick import Layer, Selector
from kernelpick.findings import findings_in
from kernelpick.lowering import plan_model
from kernelpick.lowering.measured import Measured, MeasuredRun
from kernelpick.models import Model, Node
from kernelpick.models.evidence import Evidence, RunHeader
from kernelpick.models.model import Gap
from kernelpick.quantities import k
from kernelpick.questions.kinds import KINDS
from kernelpick.reports.plan.details import DetailedPlan
from kernelpick.reports.plan.table import plan_table
from kernelpick.rules import Rules, rule, use
from plugin_objects import plugin
from stock_selectors import stock
from tflite_files import TfliteGraph

HEADER = RunHeader(tool="armnn")


def conv(size=3, pad=1, op="conv", **fields):
    return Layer(op=op, **spelt_out(size=28, channels=32, kernel=size, pad=pad, **fields))


def planned(selector, *layers):
    nodes = (
        each if isinstance(each, Node) else Node(f"n{number}", "Op", each)
        for number, each in enumerate(layers)
    )
    return plan_model(Model("net", tuple(nodes)), selector)


def ending(plan, selector):
    text = plan_table([DetailedPlan(plan, selector)])
    return " ".join(text.rpartition("\n\n")[2].split())


def said(target, *layers, **options):
    selector = Selector(target, **options)
    return ending(planned(selector, *layers), selector)


def saved(*args):
    return json.loads(run("plan", *args, "--format", "json").stdout)["plans"]


@pytest.mark.slow
def test_resnet_in_f16_is_told_of_fast_math_within_its_last_ten_lines():
    text = run("plan", "resnet50", "-t", "g610", "--dtype", "f16").stdout
    end = "\n".join(text.splitlines()[-10:])
    assert "36.8%  Fast math would give 13 layers Winograd (changes numerics" in end
    with_it = run("plan", "resnet50", "-t", "g610", "--dtype", "f16", "--fast-math").stdout
    assert "winograd  13 nodes" in with_it
    assert with_it.endswith("\n\nNothing to look at.\n")


@pytest.mark.slow
@pytest.mark.parametrize("workload", ["resnet50", "mobilenet-v2", "bert-base"])
def test_every_suggestion_gets_the_promised_answer(workload):
    targets = "g76,g610,g715,mali-5thgen,mali-5thgen+nommul,raspberry-pi-5,graviton3,apple-m4"
    replayed = 0
    for plan in saved(workload, "-t", targets, "--dtype", "f32,f16,int8"):
        work = [finding["macs"] for finding in plan["findings"]]
        assert work == sorted(work, reverse=True)
        for finding in plan["findings"]:
            assert "faster" not in finding["text"]
            assert finding["changes_numerics"] == ("changes numerics" in finding["text"])
            places = [(case, place) for case in finding["cases"] for place in case["nodes"]]
            assert len(places) == finding["layers"]
            for case, place in places:
                node = plan["nodes"][place]
                kind = KINDS[node["kind"]]
                for remedy in case["remedies"]:
                    selector = stock(plan["target"], remedy["release"])
                    problem = kind.read_problem(node["problem"] | remedy["change"])
                    cells = kind.answer_cells(selector.select(kind, problem).answer)
                    assert {n: c for n, c in cells.items() if c != ""} == remedy["answer"]
                    assert remedy["answer"] != node["answer"] or finding["path"] == "image"
                    replayed += 1
    assert replayed > 50


@pytest.mark.parametrize(
    ("target", "layer", "words"),
    [
        ("g715", Layer(op="matmul", m=64, n=64, k=130), "Padding k from 130 to 132 would give 1 "),
        ("g715", Layer(op="fc", m=64, n=768, k=768), "Padding m from 64 to 65 would give 1 layer"),
        (
            "g715",
            Layer(op="matmul", m=64, n=64, k=128, activation=True),
            "as a separate op would give 1 layer an MMUL kernel. Why not now: MMUL cannot have",
        ),
        ("g76", conv(in_c=7), "Padding in_c from 7 to 8 would give 1 layer Winograd."),
        ("graviton3", conv(in_c=15), "Padding in_c from 15 to 16 would give 1 layer Winograd."),
        ("graviton3", Layer(op="fc", m=128, n=768, k=768), "Fast math would give 1 layer a bf16"),
        ("g610", conv(5, 2, "depthwise", in_c=30, out_c=30), "give 1 layer weights in an image"),
        (
            "graviton3",
            conv(op="depthwise", layout="nchw"),
            "need the NHWC layout. The layout NHWC would give it a specialised one.",
        ),
        ("graviton3", conv(7, 3, "depthwise"), "this window and stride. No small change that we"),
        (
            "g76",
            Layer(op="fc", m=8, n=64, k=64, dtype="int8", per_channel=True),
            "One scale for all channels would let it run (changes numerics",
        ),
        ("g76", conv(1, 1), "That is a defect: ACL skips the step that would add the padding"),
        ("g76", conv(1, 1), "We found no release without the defect."),
        ("mali-5thgen+nommul", conv(1, 0, dtype="f16"), "ACL 52.4.0 would let it run"),
        (
            "g715",
            Layer(op="fc", m=128, n=768, k=768, dtype="f16"),
            "passes f32 only. ACL 24.11.1 would give it an MMUL kernel (not verified).",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_finding_has_its_cause_and_a_change(target, layer, words):
    assert words in said(target, layer)


@pytest.mark.parametrize(
    ("target", "layer"),
    [
        ("g76", conv()),
        ("g76", Layer(op="matmul", m=64, n=64, k=130)),  # It has no MMUL.
        ("raspberry-pi-5", Layer(op="fc", m=128, n=768, k=768)),  # It has no bf16.
        ("g715", Layer(op="fc", m=40, n=768, k=768)),  # 65 rows is no small padding.
        ("g715", Layer(op="fc", m=8, n=768, k=768, dtype="f16")),  # Too few rows for the defect.
        ("g76", Layer(op="fc", m=128, n=3072, k=768, dtype="f16")),  # Only tuning is near.
    ],
)
def test_what_is_out_of_reach_is_no_finding(target, layer):
    assert said(target, layer) == "Nothing to look at."


def test_paddings_of_one_size_are_one_finding():
    layers = [Layer(op="matmul", m=64, n=64, k=depth) for depth in (130, 130, 258)]
    text = said("g715", *layers)
    assert "100.0% Padding k, as from 130 to 132, would give 3 layers an MMUL kernel." in text


def test_there_is_no_percentage_of_a_whole_that_is_not_known():
    custom = Node("custom", "Mine", gap=Gap.NOT_MODELLED)
    text = said("g76", conv(dtype="f16"), custom)
    assert "7.2M Fast math would" in text
    assert "%" not in text
    assert said("g76", conv(), custom) == "Nothing to look at in the nodes whose answers we know."


def test_measured_time_ranks_before_work():
    selector = Selector("g715")
    plan = planned(selector, conv(dtype="f16", in_h=8, in_w=8), Layer(op="matmul", m=8, n=8, k=6))
    assert [each.nodes for each in findings_in(plan, selector)] == [[0], [1]]
    timed = tuple(
        attrs.evolve(node, measured=Measured(Evidence(header=HEADER, time_us=time)))
        for node, time in zip(plan.nodes, (10.0, 30.0), strict=True)
    )
    plan = attrs.evolve(
        plan, nodes=timed, run=MeasuredRun(name="run", header=HEADER, total_us=50.0)
    )
    assert "by share of the measured time: 60.0% Padding k" in ending(plan, selector)


def test_a_plugins_own_table_gets_findings():
    table = Rules(
        rule("odd", k % 4 != 0, use("native"), "the tiles need whole vectors", generic=True)
    )
    text = said("g76", Layer(op="fc", m=8, n=64, k=66), plugins=[plugin(select_gemm_kernel=table)])
    assert "Cause: the tiles need whole vectors. Padding k from 66 to 68 would give it a" in text


def test_a_hybrid_layer_is_read_again_in_float(tmp_path):
    graph = TfliteGraph()
    weights = graph.weights(64, 64, dtype="i1")
    graph.op("FULLY_CONNECTED", graph.input((8, 64)), weights, out=(8, 64))
    ((finding,),) = (plan["findings"] for plan in saved(graph.save(tmp_path), "-t", "g76"))
    (remedy,) = finding["cases"][0]["remedies"]
    assert (finding["sort"], remedy["change"]) == ("rejected", {"dtype": "f32"})
    (in_float,) = saved(graph.save(tmp_path), "-t", "g76", "--dtype", "f32")
    assert remedy["answer"] == in_float["nodes"][-1]["answer"]


def test_the_table_has_three_and_the_page_has_all(tmp_path, no_maps):
    rows = ["matmul,f32,64,64,130,0", "matmul,f32,64,64,128,1", "fc,f32,64,64,64,0"]
    path = tmp_path / "net.csv"
    path.write_text("\n".join(["op,dtype,m,n,k,activation", *rows, "fc,f16,128,64,64,0"]))
    assert "and 1 more: --all" in run("plan", path, "-t", "g715").stdout
    for options in (["--all"], ["--format", "html"]):
        assert (
            len(re.findall(r"would\s+give", run("plan", path, "-t", "g715", *options).stdout)) == 4
        )


def test_a_saved_plan_with_findings_is_still_a_pin(tmp_path):
    pin, args = tmp_path / "pin.json", ("resnet50", "-t", "g610", "--dtype", "f16")
    run("plan", *args, "-o", pin)
    assert sum('"sort"' in line for line in pin.read_text().splitlines()) == 1
    assert run("diff", *args, "--from", pin).exit_code == 0


def test_want_tells_layers_that_need_the_same_change_once():
    text = run("plan", "resnet50", "-t", "g610", "--dtype", "f16", "--want", "winograd").stdout
    lines = text[text.index("To get winograd") :].splitlines()
    assert lines[1].startswith("  13 layers, such as")
    assert sum("turn fast math on" in line for line in lines) == 1
    assert len(lines) < 25


@pytest.mark.slow
def test_a_layer_that_leaves_acl_is_told_what_would_take_it_there():
    args = ("resnet50", "-t", "graviton3", "--via", "pytorch-2.14.1", "--threads", "4")
    ((first, *_),) = (plan["findings"] for plan in saved(*args))
    assert (first["sort"], first["layers"], first["changes_numerics"]) == ("outside", 17, False)
    (in_nhwc,) = saved(*args, "--layout", "nhwc")
    for case in first["cases"]:
        (remedy,) = case["remedies"]
        assert (remedy["change"], remedy["answer"]["backend"]) == ({"layout": "nhwc"}, "acl")
        assert all(in_nhwc["nodes"][place]["answer"] == remedy["answer"] for place in case["nodes"])


def test_a_frameworks_own_defect_comes_with_a_version_without_it():
    layer = Layer(op="matmul", m=64, n=64, k=64, b=12, threads=4)
    text = said("cortex-a53", layer, via="pytorch-2.14.1")
    assert "A known defect of the framework's affects 1 layer. Cause: the wheel's BLAS" in text
    # The wheel of 2.10.0 does not run on this core at all.
    assert "Going to pytorch-2.9.1 would avoid it" in text
    assert "defect" not in said("cortex-a53", layer, via="pytorch-2.9.1")
