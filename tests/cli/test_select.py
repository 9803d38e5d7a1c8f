"""``kernelpick select``."""

import csv
import json
import shlex
import sys

import pytest

from command import run
from kernelpick.questions.kinds import KINDS
from plugin_files import hook, write_plugin
from problems import random_rows
from processes import call

GEMM = "gemm --target mali-g76 --m 784 --n 128 --k 1152"
CONV = "conv -t g76 --in-h 56 --in-w 56 --in-c 64 --out-c 64 --kernel 3 --pad 1 --dtype f16"
HEAVY = {"numpy", "rich", "onnx", "tflite", "jinja2", "matplotlib", "sklearn"}


def select(line, *more, **options):
    return run("select", *shlex.split(line), *more, **options)


def as_json(line, *more, **options):
    result = select(line, *more, "--format", "json", **options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_answer_comes_first():
    result = select(GEMM)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("Kernel type: reshaped\n")
    assert "k = 1152 > 588" in result.stdout


def test_json_has_the_decision_on_top_and_the_explanation_beneath():
    document = as_json(GEMM)
    assert document.pop("explanation")["steps"][-1]["facts"][0]["text"] == "k = 1152 > 588"
    assert document == {
        "kernel": "reshaped",
        "plugin": "bifrost",
        "rule": "g76-f32/deep",
        "target": "mali-g76",
        "release": "52.6.0",
        "fallback": False,
    }


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_row_that_batch_gives(kind):
    (row,) = random_rows(kind, 1)
    target = "neoverse-v1" if KINDS[kind].device == "cpu" else "mali-g77"
    options = [f"--{name}={value}" for name, value in row.items()]
    result = run("select", kind, "--target", target, *options, "--format", "csv")
    header, cells = csv.reader(result.stdout.splitlines())
    inputs = len(header) - len(KINDS[kind].outputs) - 3
    asked = "".join(",".join(line[:inputs]) + "\n" for line in (header, cells))
    assert run("batch", kind, "-", stdin=asked).stdout == result.stdout


@pytest.mark.parametrize(
    "line",
    [
        "--target g76 gemm --m 784 --n 128 --k 1152",
        "GEMM -t G76 --m 784 --n 128 --k 1152 --dtype F32",
        "gemm --device 'Mali-G76 r0p0' --m 784 --n 128 --k 1152",
        f"{GEMM} --rhs_constant 1 --strict",
        f"{GEMM} --rhs-constant --b 1",
    ],
)
def test_other_spellings_ask_the_same(line):
    assert as_json(line) == as_json(GEMM)


def test_one_side_overrules_a_shorthand():
    problem = as_json(f"{CONV} --pad-left 0")["explanation"]["problem"]
    assert (problem["pad_left"], problem["pad_right"], problem["kernel_w"]) == (0, 1, 3)


def test_a_release_gets_that_releases_answer():
    assert as_json(f"{GEMM} --rhs-constant 0 --release 20.11")["kernel"] == "native_v1"


def test_want_suggests_fast_math():
    assert "turn fast math on" in select(f"{CONV} --want winograd").stdout
    first = as_json(f"{CONV} --want winograd")["want"]["suggestions"][0]
    assert first["changes"] == [{"field": "fast_math", "before": False, "after": True}]
    assert first["changes_numerics"]
    assert as_json(f"{CONV} --fast-math")["method"] == "winograd"


def test_an_add_also_reports_its_minimum_workload():
    line = "ukernel --target neoverse-n1 --op add"
    assert "Minimum workload size: 24536" in select(line).stdout
    assert as_json(line)["mws"] == 24536
    assert as_json(f"{line} --options model=v1")["mws"] == 40510
    assert "mws" not in as_json("ukernel --target neoverse-n1 --op sub")


@pytest.mark.parametrize(
    ("name", "target", "known"),
    [("Mali-G76 r0p0", "mali-g76", True), ("Adreno 640", "mali-5thgen", False)],
)
def test_a_device_name(name, target, known):
    text = select("device --device-name", name).stdout
    assert text.startswith(f"Target: {target}\n")
    assert ("does not recognise" not in text) == known
    assert as_json("device --device-name", name)["target"] == target
    row = select("device --format csv --device-name", name).stdout
    assert row == run("batch", "device", "-", stdin=f"device_name\n{name}\n").stdout


def test_an_override_is_named(tmp_path):
    file = write_plugin(tmp_path / "experiment.py", hook("select_gemm_kernel(problem)", "'native'"))
    document = as_json(GEMM, "--plugin", file)
    assert (document["kernel"], document["plugin"]) == ("native", "experiment")


def test_a_fallback_gets_one_line_and_is_an_error_when_strict():
    env = {"KERNELPICK_DISABLE": "bifrost"}
    result = select(GEMM, env=env)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 0 and "kernelpick-bifrost" in line
    assert as_json(GEMM, env=env)["fallback"] is True
    assert select(f"{GEMM} --strict", env=env).exit_code == 2


def test_what_acl_refuses_is_an_answer():
    assert as_json(f"{GEMM} --dtype s32")["kernel"] == "unsupported"


def test_output_goes_to_a_file_and_an_error_leaves_it_alone(tmp_path):
    path = tmp_path / "why.txt"
    assert select(GEMM, "--output", path).stdout == ""
    assert select(f"{GEMM} --want nothing", "--output", path).exit_code == 2
    assert path.read_text() == select(GEMM).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gem -t g76", "Did you mean gemm?"),
        ("gemm -t g76 --m 8", "needs n, k"),
        ("gemm -t g76 --m 0 --n 1 --k 1", "m must be a whole number"),
        (f"{GEMM} --dtype f17", "dtype cannot be 'f17'"),
        (f"{GEMM} --device Mali-G76", "not both"),
        ("gemm -t neoverse-v1 --m 1 --n 1 --k 1", "a question for a GPU"),
        (f"{GEMM} --want reshape", "Did you mean reshaped?"),
        (f"{GEMM} --want reshaped --format csv", "--format table or json"),
        ("device", "--device-name"),
    ],
)
def test_bad_input(line, message):
    result = select(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("kind", [*KINDS, "device"])
def test_the_example_in_each_help_runs(kind):
    example = run("select", kind, "--help").stdout.partition("kernelpick select ")[2]
    example = example.partition("kernelpick select ")[2].partition("\n\n")[0]
    assert example.startswith(kind)
    assert select(example.replace("\\\n", " ")).exit_code == 0


def test_select_loads_nothing_heavy():
    lines = [GEMM, "layer -t g715 --op fc --m 8 --n 8 --k 8", "cpu-op -t neoverse-v1 --op add"]
    script = (
        "import sys\nfrom kernelpick.cli import main\n"
        f"for line in {lines!r}: main(['select', *line.split()], standalone_mode=False)\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = call(sys.executable, "-c", script)
    assert not set(done.stderr.split()) & {*HEAVY, "kernelpick.rules.evaluate.compiled"}


def test_a_layer_shows_its_whole_chain_in_an_earlier_release():
    layer = "layer -t g76 --release 20.08 --op fc --m 64 --n 64 --k 64"
    shown = run("select", *layer.split()).stdout
    assert "1. Kernel type: reshaped_only_rhs\n   GEMM shape  m=64 n=64 k=64\n" in shown
    assert "2. Block sizes:" in shown


def test_a_kernel_type_can_be_wanted_in_an_earlier_release():
    layer = "layer -t g76 --release 20.08 --op fc --m 64 --n 64 --k 256 --want reshaped"
    assert "pad k from 256 to 257" in run("select", *layer.split()).stdout


def test_options_with_no_kind_ask_for_one():
    result = run("select", "-t", "g76", "--m", "64")
    assert "select needs a KIND: gemm, gemm-config" in result.stderr
    assert result.exit_code == 2
