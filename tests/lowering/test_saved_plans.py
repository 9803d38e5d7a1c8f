"""Saved plans: reading them, and comparing with them."""

import json
from pathlib import Path

import pytest

from command import run
from kernelpick import InputError, Layer, LayerKernel, Selector
from kernelpick.lowering import Status, plan_model, with_settings
from kernelpick.lowering.saved import plans_as_json
from kernelpick.lowering.saved_reader import read_plans
from kernelpick.models import Gap, Model, Node, read_model

pytestmark = pytest.mark.usefixtures("own_folder")

# Never write this file again: it stands for the plans that users have saved.
VERSION_1 = Path(__file__).with_name("plan-version-1.json")
A, B, C = "fc,32,64,64", "fc,784,128,1152", "fc,1,1000,2048"


def net(*rows):
    Path("net.csv").write_text("\n".join(["name,op,m,n,k", *rows]))
    return "net.csv"


def save(name, *args):
    assert run("plan", *args, "--format", "json", "--output", name).exit_code == 0
    return name


def without_newer_inputs(members):
    """Flags that are newer than the file must be read at their defaults."""
    usual = {("left_shift", "0"), ("fixed_format", "0"), ("accumulate_f32", "0")}
    usual.add(("weights_constant", "1"))
    return {name: value for name, value in members.items() if (name, str(value)) not in usual}


def test_version_1_opens_whole():
    gpu, cpu = plans = read_plans(VERSION_1)
    saved_again = json.loads(json.dumps(plans_as_json(plans)), object_hook=without_newer_inputs)
    assert saved_again == json.loads(VERSION_1.read_text())
    assert (gpu.target, gpu.release, cpu.target) == ("mali-g715", "52.3.0", "neoverse-v1")
    assert [node.status for node in gpu.nodes] == [
        *(Status.PLANNED, Status.NOT_PLANNED, Status.REJECTED),
        *(Status.NOT_PLANNED, Status.NOT_MODELLED),
    ]
    assert gpu.nodes[2].node.problem == Layer(op="fc", dtype="f16", m=32, n=4096, k=4096)
    assert cpu.nodes[1].kernel == LayerKernel("ukernel", "sve_fp32_add")
    assert run("diff", VERSION_1, VERSION_1).exit_code == 0


@pytest.mark.parametrize(
    ("target", "release"), [("mali-g76", None), ("mali-g71", "20.05"), ("neoverse-v1", None)]
)
def test_a_plan_reads_back_as_it_was(target, release):
    deep = Layer(op="conv", in_h=3, in_w=3, in_c=2**30, out_c=1, kernel_h=3, kernel_w=3)
    model = Model("net", (*read_model("mobilenet-v2").nodes, Node("deep", "Conv", deep)))
    plan = plan_model(model, Selector(target, release))
    Path("plan.json").write_text(json.dumps(plans_as_json([plan])))
    assert read_plans("plan.json") == (plan,)


def test_a_plan_keeps_the_work_of_nodes_that_it_cannot_plan():
    works = {"counted": 7000, "free": 0, "uncounted": None}
    nodes = [Node(name, "Op", gap=Gap.NOT_MODELLED, work=work) for name, work in works.items()]
    plan = plan_model(Model("net", (*nodes, Node("view", "Reshape"))), Selector("g76"))
    Path("plan.json").write_text(json.dumps(plans_as_json([plan])))
    assert read_plans("plan.json") == (plan,)
    assert (plan.macs, [each.node.name for each in plan.uncounted]) == (7000, ["uncounted"])


FIRST_GROUPED_NOTE = (
    "a convolution with 2 groups: ACL runs those only on GPUs in NCHW, where they are not modelled"
)


@pytest.mark.parametrize(
    ("members", "status"),
    [
        pytest.param({"note": FIRST_GROUPED_NOTE}, Status.NOT_MODELLED, id="as-first-saved"),
        pytest.param({"note": "other words", "grouped": True}, Status.NOT_MODELLED, id="reworded"),
        pytest.param({"note": "a custom op"}, Status.CANNOT_RUN, id="not-grouped"),
    ],
)
def test_a_saved_grouped_convolution_follows_a_new_layout(members, status):
    saved = json.loads(VERSION_1.read_text())
    saved["plans"][0]["nodes"] = [{"node": "c", "op": "Conv", "status": "cannot run", **members}]
    Path("plan.json").write_text(json.dumps(saved))
    model = with_settings(read_plans("plan.json")[0].as_model(), layout="nchw")
    assert plan_model(model, Selector("g76")).nodes[0].status is status


def test_a_plan_marks_its_grouped_convolutions():
    Path("net.txt").write_text("g2mb1_ic8oc8_ih9kh3ph1")
    saved = json.loads(Path(save("plan.json", "net.txt", "--target", "g76")).read_text())
    assert saved["plans"][0]["nodes"][0]["grouped"] is True


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "format_version 2, which is newer"),
        ('"format_version": 1', '"format_version": "1"', "format_version: it must be a whole"),
        ('"kernelpick-plan"', '"other"', "is not a saved plan"),
        ('"release"', '"version"', r"field plans\[0\].release: it is missing"),
        ('"status": "planned"', '"status": "done"', r"nodes\[0\].status: it cannot be 'done'"),
        ('"m": 32', '"m": -1', r"nodes\[2\].problem: m must be"),
        ('"v0": 1,', "", r"steps\[\d\].answer: a gemm-config answer has"),
        ('"kind": "gemm"', '"kind": "gem"', r"steps\[\d\].kind: .* Did you mean gemm"),
        ('"neoverse-v1"', '"mali-g715"', "no two for one target"),
        ('"plans": [', f'"plans": {"[" * 99}', "nested more than"),
    ],
)
def test_a_fault_is_named(old, new, message):
    Path("plan.json").write_text(VERSION_1.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"^plan.json.*{message}"):
        read_plans("plan.json")


@pytest.mark.parametrize(
    "args",
    [
        "old.json",
        "--from old.json",
        "--against old.json",
        "net.csv --from old.json",
        "net.csv --against old.json --target g71",
        "old.json new.json",
        "new.json --against old.json",
        "--from old.json --to new.json",
        "new.json --from 20.05",
    ],
)
def test_ways_to_name_a_saved_plan(args):
    save("old.json", net(f"b,{B}"), "--target", "g71", "--release", "20.05")
    save("new.json", "net.csv", "--target", "g71")
    result = run("diff", *args.split())
    assert "gemm: native_v1 -> reshaped_only_rhs" in result.stdout
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param([f"x,{A}", f"x,{B}", f"y,{C}"], [], id="same"),
        pytest.param([f"x,{B}", f"y,{C}", f"x,{A}"], [], id="reordered"),
        pytest.param([f"y,{A}", f"z,{B}", f"x,{C}"], [], id="renamed"),
        pytest.param([f"x,{B}", f"y,{C}"], [("x", "removed", 32)], id="removed"),
        pytest.param([f"x,{A}", f"x,{A}", f"x,{B}", f"y,{C}"], [("x", "added", 32)], id="added"),
        pytest.param(["x,fc,33,64,64", f"x,{B}", f"y,{C}"], [("x", "reshaped", 33)], id="reshaped"),
    ],
)
def test_a_model_that_has_changed(rows, expected):
    save("old.json", net(f"x,{A}", f"x,{B}", f"y,{C}"), "--target", "g76")
    args = "diff", net(*rows), "--from", "old.json"
    layers = json.loads(run(*args, "--format", "json").stdout)["diffs"][0]["layers"]
    assert [(each["node"], each["change"], each["problem"]["m"]) for each in layers] == expected
    result = run(*args)
    assert all(fate in result.stdout for _, fate, _ in expected)
    assert result.exit_code == bool(expected)


def test_a_plan_of_fallback_answers_is_refused(monkeypatch):
    with monkeypatch.context() as without:
        without.setenv("KERNELPICK_DISABLE", "bifrost")
        save("old.json", net(f"b,{B}"), "--target", "g76")
    result = run("diff", "old.json")
    assert "old.json holds fallback answers" in result.stderr
    assert result.exit_code == 2
