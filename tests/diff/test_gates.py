"""A gate fails when it should, and only then: ``diff``, a pin in pytest, and ``plan --fail-on``."""

import json
from pathlib import Path

import pytest

from command import diff_rows, run
from kernelpick import Layer, Selector, hookimpl
from kernelpick.lowering import plan_model
from kernelpick.lowering.saved import plans_as_json, plans_text
from kernelpick.lowering.saved_reader import read_plans
from kernelpick.models import Gap, Model, Node
from kernelpick.testing import assert_plan_pinned
from onnx_files import OnnxGraph
from plugin_files import hook, write_plugin

FC = Layer(op="fc", m=784, n=128, k=1152)
BASE = Node("base", "Gemm", Layer(op="fc", m=8, n=8, k=8))
NODES = {
    "planned": Node("x", "Op", FC),
    "rejected": Node("x", "Op", Layer(op="fc", m=784, n=128, k=1152, dtype="s32")),
    "cannot run": Node("x", "Op", gap=Gap.CANNOT_RUN, note="no such op"),
    "not modelled": Node("x", "Op", gap=Gap.NOT_MODELLED, note="too hard"),
    "not planned": Node("x", "Op"),
}


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("net.csv").write_text("name,op,m,n,k\nwide,fc,784,128,1152\n")


def plugin(name, answer='"unknown"'):
    return "--plugin", write_plugin("trial.py", hook(f"{name}(problem)", answer))


def save(name, *nodes, target="g76", release=None):
    plan = plan_model(Model("net", nodes), Selector(target, release))
    Path(name).write_text(plans_text(plans_as_json([plan])))
    return name


def fails(before, after, target="g76"):
    """Whether the gates fail on going from some nodes to others. They must agree."""
    pin, other = save("pin.json", *before, target=target), save("new.json", *after, target=target)
    statuses = {run("diff", pin, other, "--format", f).exit_code for f in ("table", "csv", "json")}
    try:
        assert_plan_pinned(Model("net", tuple(after)), pin)
    except AssertionError:
        assert statuses == {1}
        return True
    assert statuses == {0}
    return False


@pytest.mark.parametrize("target", ["g76", "graviton3"])
@pytest.mark.parametrize("status", NODES)
def test_a_node_that_does_work_is_added_or_removed(status, target):
    does_work = status != "not planned"
    assert fails([BASE], [BASE, NODES[status]], target) == does_work
    assert fails([BASE, NODES[status]], [BASE], target) == does_work
    assert fails([BASE, NODES[status]], [BASE, *[NODES[status]] * 2], target) == does_work


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("planned", "cannot run", True),
        ("planned", "not modelled", True),
        ("planned", "not planned", True),
        ("planned", "rejected", True),
        ("cannot run", "planned", True),
        ("cannot run", "not modelled", True),
        ("not planned", "cannot run", True),
        ("not planned", "not modelled", True),
        ("not modelled", "planned", False),
        ("not planned", "planned", False),
        ("not modelled", "not modelled", False),
        ("cannot run", "cannot run", False),
        ("cannot run", "rejected", False),
        ("rejected", "cannot run", False),
    ],
)
def test_a_node_changes_its_status(old, new, differs):
    assert fails([BASE, NODES[old]], [BASE, NODES[new]]) == differs


def test_a_node_with_no_problem_is_known_by_its_op_and_work():
    def node(name="x", op="Op", note="", work=100):
        return Node(name, op, gap=Gap.NOT_MODELLED, note=note, work=work)

    assert not fails([BASE, node()], [node("renamed", note="reworded"), BASE])
    assert not fails([BASE, node(work=None)], [BASE, node()])
    assert fails([BASE, node()], [BASE, node(op="Other")])
    assert fails([BASE, node()], [BASE, node(work=200)])


@pytest.mark.parametrize(
    ("op", "attributes", "status"),
    [("Conv", {"group": 2}, "cannot run"), ("ConvTranspose", {}, "not modelled")],
)
def test_a_model_gains_a_node_that_has_no_plan(tmp_path, op, attributes, status):
    graph = OnnxGraph()
    y = graph.node("Conv", graph.input([1, 8, 9, 9]), graph.weights(8, 8, 3, 3))
    run("plan", graph.save(tmp_path), "-t", "g76", "-o", "pin.json")
    graph.node(op, y, graph.weights(8, 4, 3, 3), **attributes)
    args = "diff", graph.save(tmp_path), "--from", "pin.json"
    assert f"status: {status}: " in run(*args).stdout
    (row,) = diff_rows(*args[1:])
    assert (row["change"], row["old_status"], row["new_status"]) == ("added", "", status)
    assert run(*args, "-o", "diff.html").exit_code == 1
    assert f"<p>{status}: " in Path("diff.html").read_text()
    with pytest.raises(AssertionError, match=f"{op}  added"):
        assert_plan_pinned("net.onnx", "pin.json")


@pytest.mark.parametrize(
    ("target", "name", "answer"),
    [
        ("graviton3", "select_cpu_gemm_kernel", '"unknown"'),
        ("g76", "select_gemm_kernel", '"unknown"'),
        ("g76", "configure_reshaped", '"unknown"'),
        ("g76", "select_layer_kernel", '"unknown"'),
        ("g76", "select_layer_kernel", 'LayerKernel("fc", "unknown")'),
    ],
)
def test_losing_an_answer_is_a_difference_and_gaining_one_is_not(target, name, answer):
    Path("net.csv").write_text("op,m,n,k\nfc,784,128,1152\nmatmul,8,8,8\n")
    loses = plugin(name, f"{answer} if problem.m > 8 else None")
    assert run("diff", "net.csv", "-t", target, *loses).exit_code == 1
    run("plan", "net.csv", "-t", target, "-o", "known.json")
    run("plan", "net.csv", "-t", target, *loses, "-o", "unknown.json")
    assert run("diff", "known.json", "unknown.json").exit_code == 1
    assert run("diff", "unknown.json", "known.json").exit_code == 0
    assert run("diff", "unknown.json").exit_code == 0
    assert run("plan", "net.csv", "-t", target, *loses, "--fail-on", "unknown").exit_code == 1


@pytest.mark.slow
def test_a_sweep_and_a_file_of_problems_see_lost_answers():
    loses = "-t", "g76", *plugin("select_gemm_kernel")
    assert run("diff", "-", *loses, stdin="m,n,k\n8,8,8").exit_code == 1
    swept = run("diff", *loses, "--kind", "gemm", "--dtype", "f16")
    assert (swept.exit_code, "-> unknown" in swept.stdout) == (1, True)


def test_where_built_kernels_were_never_recorded_the_hooks_speak():
    assert run("diff", "net.csv", "-t", "g76", "--from", "52.3.0", "--to", "22.02").exit_code == 0
    args = "plan", "net.csv", "-t", "g76", "--release", "22.02", "--fail-on"
    assert (run(*args, "unknown").exit_code, run(*args, "unverified").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("target", "dtype", "setting", "differs"),
    [
        ("g76", "f32", {"threads": 4}, False),
        ("g76", "f32", {"fast_math": True}, False),
        ("g76", "qasymm8", {"weights_zero_point": 3, "left_shift": True}, False),
        ("graviton3", "f32", {"threads": 4}, True),
        ("graviton3", "f32", {"weights_zero_point": 3}, False),
        ("g76", "f32", {"m": 785}, True),
        ("g76", "f32", {"m": 128, "n": 784}, True),
    ],
)
def test_only_what_the_target_reads_reshapes_a_layer(target, dtype, setting, differs):
    old = {"op": "fc", "dtype": dtype, "m": 784, "n": 128, "k": 1152, "weights_zero_point": 0}
    before, after = Node("x", "Gemm", Layer(**old)), Node("y", "Gemm", Layer(**old | setting))
    assert fails([before], [after], target) == differs


def test_threads_mean_nothing_on_a_gpu_unless_a_rule_reads_them():
    run("plan", "resnet50", "-t", "g76", "-o", "pin.json")
    assert run("diff", "pin.json", "--threads", 4).exit_code == 0
    reads_all = plugin("select_layer_kernel", "None")
    assert "54 reshaped" in run("diff", "pin.json", "--threads", 4, *reads_all).stdout


def test_a_pin_that_is_older_than_an_input(update_pin):
    class Reader:
        """It makes every input count, and lets one of them change the answer."""

        @hookimpl
        def select_layer_kernel(self, problem):
            return "unsupported" if problem.input_zero_point == 9 else None

    def model(**newer):
        return Model("net", (Node("x", "Gemm", Layer(op="fc", m=8, n=8, k=8, **newer)),))

    save("pin.json", *model().nodes)
    saved = json.loads(Path("pin.json").read_text())
    for name in ("left_shift", "weights_constant"):
        del saved["plans"][0]["nodes"][0]["problem"][name]
    Path("pin.json").write_text(json.dumps(saved))
    update_pin(model(), "pin.json", "g77")  # This writes the older plan again.
    check = {"target": "g76", "plugins": [Reader()]}
    assert_plan_pinned(model(input_zero_point=3, left_shift=True), "pin.json", **check)
    with pytest.raises(AssertionError, match="-> unsupported"):
        assert_plan_pinned(model(input_zero_point=9), "pin.json", **check)


def test_a_new_default_release_fails_a_pin_only_if_an_answer_changed():
    today = Selector("g71").release
    save("same.json", Node("x", "Gemm", FC), target="g71", release="25.04")
    assert_plan_pinned("net.csv", "same.json")
    save("moved.json", Node("x", "Gemm", FC), target="g71", release="20.05")
    with pytest.raises(AssertionError, match=f'default is {today}. .* release="20.05"'):
        assert_plan_pinned("net.csv", "moved.json")
    assert_plan_pinned("net.csv", "moved.json", release="20.05")


def test_a_pin_has_a_line_for_each_node(update_pin):
    run("plan", "resnet50", "-t", "g76", "-o", "old.json")
    update_pin("resnet50", "pin.json", "g76")
    (plan,) = read_plans("pin.json")
    assert read_plans("old.json") == (plan,)
    old = Path("pin.json").read_text().splitlines()
    assert len(plan.nodes) < len(old) < len(plan.nodes) + 20
    assert len(Path("old.json").read_text().splitlines()) < len(plan.nodes) + 40
    plugin("select_gemm_kernel", '"native" if problem.n == 1000 else None')
    update_pin("resnet50", "pin.json", "g76", plugins=["trial.py"])
    (line,) = (x for x in Path("pin.json").read_text().splitlines() if x not in old and "node" in x)
    assert line.lstrip().startswith('{"node": "n174", "op": "Gemm", "status": "planned", "answer"')


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        ("op,m,n,k\nfc,8,8,8", "rejected,unknown,unverified", 0),
        ("op,dtype,m,n,k\nfc,s32,8,8,8", "rejected", 1),
        ("op,dtype,m,n,k\nfc,s32,8,8,8", "unknown", 0),
        ("g2mb1_ic8oc8_ih9kh3ph1", "Unknown, REJECTED", 1),
        ("mb1_ic8oc8_id9ih9iw9_kd3kh3kw3", "unknown", 1),
        ("mb1_ic8oc8_id9ih9iw9_kd3kh3kw3", "rejected", 0),
    ],
)
def test_fail_on(text, words, status):
    result = run("plan", "-", "-t", "g76", "--fail-on", words, "-o", "plan.json", stdin=text)
    assert result.exit_code == status
    assert "On mali-g76, " in result.stderr or not status
    assert read_plans("plan.json")


def test_fail_on_heeds_every_target_and_every_list():
    args = "plan", "net.csv", "-t", "graviton3,g76", *plugin("select_gemm_kernel", '"native"')
    assert run(*args, "--fail-on", "rejected").exit_code == 0
    assert run(*args, "--fail-on", "unverified", "--fail-on", "rejected").exit_code == 1


@pytest.mark.parametrize("words", ["", "rejectd", "rejected,"])
def test_fail_on_refuses_other_words(words):
    result = run("plan", "net.csv", "-t", "g76", "--fail-on", words)
    assert (result.exit_code, result.stdout) == (2, "")


def test_block_sizes_that_a_release_never_recorded_are_not_lost():
    Path("net.csv").write_text(
        "op,in_h,in_w,in_c,out_c,kernel_h,kernel_w\nconv,8,8,8,8,1,1\ndepthwise,8,8,8,8,3,3\n"
    )
    args = "diff", "net.csv", "-t", "g76", "--from", "52.3.0", "--to"
    older = run(*args, "52.2.0")
    assert (older.exit_code, "1 layer could not be compared" in older.stdout) == (0, True)
    assert run(*args, "52.2.0", *plugin("configure_reshaped")).exit_code == 1
    assert run(*args, "52.6.0", *plugin("configure_depthwise_conv")).exit_code == 1


@pytest.mark.parametrize("files", [("one.json", "two.json"), ("two.json", "one.json")])
def test_a_target_that_only_one_saved_plan_has_is_an_error(files):
    run("plan", "net.csv", "-t", "g76", "-o", "one.json")
    run("plan", "net.csv", "-t", "g76,g77", "-o", "two.json")
    result = run("diff", *files)
    assert (result.exit_code, "one.json has no plan for mali-g77" in result.stderr) == (2, True)
    assert run("diff", *files, "-t", "g76").exit_code == 0


GROUPED_LOG = (
    "onednn_verbose,v1,primitive,exec,cpu,convolution,{},forward_inference,"
    "src:f32::blocked:acdb::f0 wei:f32::blocked:abcde::f0 dst:f32::blocked:acdb::f0,,"
    "alg:convolution_direct,g2mb1_ic8oc8_ih9oh9kh3sh1dh0ph1_iw9ow9kw3sw1dw0pw1,9.0\n"
)


def test_a_log_speaks_for_a_node_that_is_not_modelled():
    Path("own.log").write_text(GROUPED_LOG.format("jit:sve_256"))
    Path("ref.log").write_text(GROUPED_LOG.format("gemm:ref"))
    run("plan", "own.log", "-t", "graviton3", "-o", "pin.json")
    assert run("diff", "own.log", "--from", "pin.json").exit_code == 0
    result = run("diff", "ref.log", "--from", "pin.json")
    assert result.exit_code == 1
    assert "ran as jit:sve_256, and then as gemm:ref" in " ".join(result.stdout.split())
    plan = run("plan", "ref.log", "-t", "graviton3", "--format", "json")
    (finding,) = json.loads(plan.stdout)["plans"][0]["findings"]
    assert (finding["sort"], finding["time_share"]) == ("outside", 1)
    assert finding["text"].endswith("oneDNN ran its own gemm:ref.")
