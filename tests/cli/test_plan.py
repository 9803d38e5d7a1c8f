"""``kernelpick plan``, against the recorded plans of real networks and on awkward input."""

import csv
import gzip
import json
from collections import defaultdict

import onnx
import pytest

import recorded
from command import csv_rows, run
from kernelpick.registry import Registry
from kernelpick.targets import catalogue
from onnx_files import LIGHT
from plugin_files import EXPERIMENT

pytestmark = pytest.mark.slow

ANSWERS = ("method", "cl_kernel", "m0", "n0", "k0", "winograd_tile")
GPUS = [name for name, target in catalogue().items() if not target.is_cpu]


def _has_known_width(cpu):
    return cpu.sve_bits or not cpu.has("sve")


CPUS = [name for name, target in catalogue().items() if target.is_cpu and _has_known_width(target)]


def planned(*args, **options):
    return csv_rows("plan", *args, **options)


@pytest.mark.parametrize("name", ["layers.tsv", "layers.csv.gz", "LAYERS.TXT.GZ"])
def test_a_table_of_layers_may_be_tabbed_or_packed(tmp_path, name):
    data = b"op\tm\tn\tk\nfc\t1\t1000\t2048\n"
    (tmp_path / name).write_bytes(data if name.endswith("tsv") else gzip.compress(data))
    (row,) = planned(tmp_path / name, "-t", "g76")
    assert [row[column] for column in ("method", *"mnk")] == ["fc", "1", "1000", "2048"]


@pytest.mark.parametrize(("layout", "status"), [("nhwc", "cannot run"), ("nchw", "not modelled")])
def test_acl_can_run_a_grouped_convolution_in_nchw_only(layout, status):
    (row,) = planned("-", "-t", "g76", "--layout", layout, stdin="g2mb1_ic8oc8_ih9kh3ph1")
    assert (row["status"], row["method"]) == (status, "")


def test_an_empty_target_gets_no_suggestion():
    result = run("plan", "resnet50", "-t", "g76,")
    assert result.exit_code == 2
    assert "unknown target ''. `kernelpick targets` lists" in result.stderr


def layers_file(tmp_path, *rows):
    path = tmp_path / "layers.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("node", "op", "dtype", "m", "n", "k"), *rows])
    return path


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("models/resnet50", LIGHT / "light_resnet50.onnx"),
        ("models/resnet50", "resnet50"),
        ("gpu-52.6/resnet50", LIGHT / "light_resnet50.onnx"),
        ("models/squeezenet", LIGHT / "light_squeezenet.onnx"),
    ],
    ids=["resnet50.onnx", "built-in resnet50", "resnet50.onnx in 52.6.0", "squeezenet.onnx"],
)
def test_real_networks_are_planned_as_recorded(name, model):
    expected = defaultdict(dict)
    for row in recorded.rows(name):
        setting = row.get("release", "52.3.0"), row["target"], row["dtype"]
        expected[setting][row["node"]] = [row[column] for column in ANSWERS]
    for (release, target, dtype), nodes in expected.items():
        rows = planned(model, "--target", target, "--dtype", dtype, "--release", release)
        assert {r["node"]: [r[c] for c in ANSWERS] for r in rows if r["method"]} == nodes


@pytest.mark.parametrize("path", sorted(LIGHT.glob("light_*.onnx")), ids=lambda path: path.stem)
def test_no_node_is_dropped(path):
    rows = planned(path, "--target", "g76")
    assert [row["op"] for row in rows] == [node.op_type for node in onnx.load(path).graph.node]
    assert all(row["method"] or row["note"] for row in rows if row["op"] in ("Conv", "Gemm"))


@pytest.mark.parametrize("model", ["resnet50", "bert-base"])
@pytest.mark.parametrize("targets", [GPUS, CPUS], ids=["GPUs", "CPUs"])
def test_every_target_names_a_kernel_for_every_layer(model, targets):
    rows = [row for row in planned(model, "--target", ",".join(targets)) if row["macs"]]
    assert {row["target"] for row in rows} == set(targets)
    assert all(row["cl_kernel"] not in ("", "unknown") for row in rows)


@pytest.mark.parametrize(
    "args",
    [
        "resnet50 --target g76",
        "resnet50 --target g76 --all --release 20.11",
        "mobilenet-v2 --target g76,g715,t800,g720,g52 --dtype qasymm8",
        "bert-base --target graviton3 --threads 8",
        "mobilenet-v2 --target graviton2 --target g77 --explain",
    ],
)
def test_the_table_fits_100_columns(args):
    result = run("plan", *args.split())
    assert "multiply-accumulates" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100


def test_repeated_layers_are_folded():
    table = run("plan", "resnet50", "--target", "g76").stdout
    assert "n93 5 14x14 256>256 k3 14.1% winograd 4x4" in " ".join(table.split())
    assert "Planned 54 of 176 nodes" in table
    assert "Relu(49)" in table


def test_an_override_changes_the_matching_layers_and_is_named(tmp_path):
    (tmp_path / "experiment.py").write_text(EXPERIMENT)
    args = ("resnet50", "--target", "g76", "--plugin", tmp_path / "experiment.py")
    for before, after in zip(planned(*args[:3]), planned(*args), strict=True):
        if before["m"] and int(before["m"]) < 64:
            assert after["cl_kernel"] == "gemm_mm_native"
            assert "experiment" in after["plugin"]
        else:
            assert [after[column] for column in ANSWERS] == [before[column] for column in ANSWERS]
    assert "decided by the override experiment" in run("plan", *args).stdout


def test_a_layer_that_acl_rejects_comes_first_with_its_cause(tmp_path):
    path = layers_file(tmp_path, ("ok", "fc", "f16", 8, 8, 8), ("big", "fc", "f16", 32, 4096, 4096))
    lines = run("plan", path, "--target", "g715").stdout.splitlines()
    assert lines[2] == "ACL REJECTS 1 node:"
    assert lines[3].startswith("  big") and "image" in lines[3]
    as_csv = run("plan", path, "--target", "g715", "--format", "csv")
    assert "big,fc,unsupported" in as_csv.stdout
    assert "ACL cannot run 1 of the nodes" in as_csv.stderr


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_fallback_shows_in_every_format(form):
    env = {"KERNELPICK_DISABLE": "bifrost"}
    result = run("plan", "resnet50", "--target", "g76", "--format", form, env=env)
    assert result.stderr.count("\n") == 1 and "kernelpick-bifrost" in result.stderr
    assert {"table": "a fallback", "csv": ",1,0,", "json": '"fallback": true'}[
        form
    ] in result.stdout
    assert run("plan", "resnet50", "--target", "g76", "--strict", env=env).exit_code == 2


def test_an_old_release_shows_the_hooks_and_marks_the_rest_unknown():
    rows = [row for row in planned("resnet50", "-t", "g76", "--release", "v21.05") if row["method"]]
    assert {(row["cl_kernel"], row["m0"]) for row in rows} == {("unknown", "")}
    assert all(row["gemm_kernel"] and row["chosen_blocks"] for row in rows)


def test_a_layer_near_a_threshold_is_marked(tmp_path):
    # G76 f32 reshapes both sides from k = 589.
    path = layers_file(
        tmp_path, ("near", "fc", "f32", 99, 99, 584), ("far", "fc", "f32", 99, 99, 64)
    )
    near, far = planned(path, "--target", "g76")
    assert "k=589" in near["cliffs"] and "k=" not in far["cliffs"]
    assert "near: at k=589" in run("plan", path, "--target", "g76").stdout


def test_explanations_and_advice_come_as_text_and_as_data():
    args = ("plan", "resnet50", "-t", "g76", "--dtype", "f16", "--explain", "--want", "winograd")
    assert "turn fast math on" in run(*args).stdout
    nodes = json.loads(run(*args, "--format", "json").stdout)["plans"][0]["nodes"]
    assert all(("explanation" in node) == ("answer" in node) for node in nodes)


def test_node_names_stay_text(tmp_path):
    names = ("=1+1", "\x1b[31mred", "[bold]x[/bold]")
    path = layers_file(tmp_path, *((name, "fc", "f32", 8, 8, 8) for name in names))
    assert [row["node"] for row in planned(path, "-t", "g76")] == [
        "'=1+1",
        r"\x1b[31mred",
        names[2],
    ]
    table = run("plan", path, "-t", "g76", "--all", "--explain").stdout
    assert "\x1b" not in table and names[2] in table


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("resnet50 --target mali-g67", "unknown target 'mali-g67'"),
        ("resnet50 --target g76 --dtype f23", "--dtype cannot be 'f23'"),
        ("resnet50 --target g76 --release 19.05", "unknown release '19.05'"),
        ("resnet50 --target g76 --threads 0", "threads must be"),
        ("resnet50 --target g76 --dim batch", "NAME=SIZE"),
        ("resnet50 --target g76 --dim batch=0", "--dim batch must be"),
        ("resnet50 --target g76 --device Mali-G76", "not both"),
        ("resnet50 --target graviton3 --release 23.02", "known for 23.05.1 to"),
        ("resnet5 --target g76", "resnet50"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_output_alone(tmp_path, args, message):
    (tmp_path / "plan.txt").write_text("before")
    result = run("plan", *args.split(), "--output", tmp_path / "plan.txt")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("plan.txt", "before")
    ]


def test_a_fault_while_writing_leaves_no_half_file(tmp_path):
    result = run("plan", "resnet50", "-t", "g76", "--want", "wingrad", "-o", tmp_path / "plan.txt")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])


def test_the_output_cannot_replace_the_model(tmp_path):
    path = layers_file(tmp_path, ("a", "fc", "f32", 8, 8, 8))
    assert run("plan", path, "-t", "g76", "-o", path).exit_code == 2
    assert path.read_text().startswith("node,op")


def test_an_unknown_device_is_taken_as_acl_takes_it():
    result = run("plan", "resnet50", "--device", "Mali-G925 r0p0")
    assert result.stdout.startswith("resnet50 on mali-5thgen")
    assert "does not recognise" in result.stderr


def test_a_plan_for_all_targets(tmp_path):
    path = layers_file(tmp_path, ("tiny", "fc", "f32", 1, 8, 8))
    found = planned(path, "-t", "ALL,graviton3+nosve")
    assert [row["target"] for row in found] == [*Registry().targets(), "neoverse-v1+nosve"]
    result = run("plan", path, "-t", "all", "--release", "20.05")
    assert result.exit_code == 0
    assert ("mali-g71" in result.stdout, "mali-g715" in result.stdout) == (True, False)
    assert "mali-g715" in result.stderr
