"""Several models or all targets at once, one layer's history, and a file's target cells."""

import json
from pathlib import Path

import pytest

from command import csv_rows, diff_rows, run
from kernelpick.registry import Registry
from kernelpick.testing import assert_plan_pinned

G71_FIX = "-t", "g71", "--from", "before-g71-gemm-fix", "--to", "g71-gemm-fix"


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("wide.csv").write_text("name,op,m,n,k\nWide,fc,784,128,1152\n")
    Path("tiny.csv").write_text("name,op,m,n,k\ntiny,fc,1,8,8\n")


@pytest.mark.parametrize("models", [("tiny.csv", "wide.csv"), ("wide.csv", "tiny.csv")])
def test_several_models_differ_if_any_does(models):
    assert run("diff", "tiny.csv", *G71_FIX).exit_code == 0
    result = run("diff", *models, *G71_FIX)
    assert result.exit_code == 1
    assert all(f"{name} on mali-g71" in result.stdout for name in ("tiny", "wide"))
    assert diff_rows(*models, *G71_FIX) == diff_rows("wide.csv", *G71_FIX)
    found = json.loads(run("diff", *models, *G71_FIX, "--format", "json").stdout)["diffs"]
    assert {each["model"]: len(each["layers"]) for each in found} == {"tiny": 0, "wide": 1}


@pytest.mark.slow
def test_several_models_on_one_page():
    assert run("diff", "tiny.csv", "wide.csv", *G71_FIX, "-o", "diff.html").exit_code == 1
    assert '<td class="model">wide</td>' in Path("diff.html").read_text()


def test_models_that_share_a_name_go_by_their_files():
    Path("old").mkdir()
    Path("old/wide.csv").write_text(Path("wide.csv").read_text())
    found = diff_rows("wide.csv", "old/wide.csv", *G71_FIX)
    assert {row["model"] for row in found} == {"wide.csv", "old/wide.csv"}


def test_several_pins_are_each_held_against_today():
    for name, release in (("a", "20.05"), ("b", "25.04"), ("c", "25.04")):
        run("plan", "wide.csv", "-t", "g71", "--release", release, "-o", f"{name}.json")
    assert {row["model"] for row in diff_rows("a.json", "b.json", "c.json")} == {"a.json"}
    assert {row["model"] for row in diff_rows("b.json", "a.json", "--to", "25.04")} == {"a.json"}
    result = run("diff", "wide.csv", "tiny.csv", "--from", "a.json")
    assert (result.exit_code, "is of one model" in result.stderr) == (2, True)


def test_one_bad_model_spoils_the_run():
    result = run("diff", "wide.csv", "gone.onnx", *G71_FIX)
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.slow
def test_a_plan_for_all_targets():
    found = csv_rows("plan", "tiny.csv", "-t", "ALL,graviton3+nosve")
    assert [row["target"] for row in found] == [*Registry().targets(), "neoverse-v1+nosve"]
    result = run("plan", "tiny.csv", "-t", "all", "--release", "20.05")
    assert result.exit_code == 0
    assert ("mali-g71" in result.stdout, "mali-g715" in result.stdout) == (True, False)
    assert "mali-g715" in result.stderr


@pytest.mark.parametrize(
    "args", ["wide.csv --node Wide -t g71", "-t g71 --node=Wide wide.csv", "- --node Wide -t g71"]
)
def test_the_history_of_a_node(args):
    stdin = Path("wide.csv").read_text()
    layer = "--op", "fc", "--m", 784, "--n", 128, "--k", 1152, "--threads", 2
    expected = csv_rows("history", "layer", "-t", "g71", *layer)
    assert any(row["changed"] == "1" for row in expected)
    assert csv_rows("history", *args.split(), "--threads", 2, stdin=stdin) == expected
    half = csv_rows("history", *args.split(), "--dtype", "f16", stdin=stdin)
    assert half == csv_rows("history", "layer", "-t", "g71", *layer, "--dtype", "f16") != expected


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("resnet50 -t g76", "--node"),
        ("resnet50 -t g76 --node n1488", "Did you mean n148?"),
        ("resnet50 -t g76 --node n1", "'not planned' in every release"),
        ("resnet50 -t g76 --node n2", "'n2' is not planned on mali-g76"),
        ("resnet50 -t graviton3 --via pytorch --threads 4 --node n2", "not planned via pytorch"),
        ("twice.csv -t g76 --node x", "2 nodes named 'x'"),
        ("wide.csv -t g76 --node Wide -o wide.csv", "is also an input"),
    ],
)
def test_a_node_that_has_no_history(args, message):
    Path("twice.csv").write_text("name,op,m,n,k\nx,fc,1,1,1\nx,fc,2,2,2\n")
    result = run("history", *args.split())
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


def named(*cells):
    lines = (f"{each},fc{number},fc,784,128,1152\n" for number, each in enumerate(cells))
    Path("net.csv").write_text("".join(["target,release,name,op,m,n,k\n", *lines]))
    return "net.csv"


def test_a_plan_takes_the_target_and_release_of_its_file():
    args = "plan", named("G71,20.05", "mali-g71,v20.05"), "--threads", 2
    found = csv_rows(*args, env={"KERNELPICK_TARGET": "g77"})
    assert {(row["target"], row["release"]) for row in found} == {("mali-g71", "20.05")}
    assert run(*args, "-t", "g71,g76", "--release", "20.05").stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        "plan net.csv -t g76 --release 25.04",
        "diff net.csv --from pin.json --release 25.04",
        pytest.param("map -t g76 --release 25.04 --model net.csv -o m.svg", marks=pytest.mark.slow),
        pytest.param("map -t g76 --from 25.04 --model net.csv -o m.svg", marks=pytest.mark.slow),
    ],
)
def test_cells_that_options_overrule_are_named(command):
    named("g76,", "g71,20.05")
    run("plan", "net.csv", "-t", "g76", "--release", "25.04", "-o", "pin.json")
    result = run(*command.split())
    assert "net.csv, line 3: the target mali-g71 is not used" in result.stderr
    assert "net.csv, line 3: the release 20.05 is not used" in result.stderr
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("g71,", "g76,"), "line 3: the target is mali-g76, but a row above has mali-g71"),
        (("g71,20.05", "g71,20.08"), "line 3: the release is 20.08"),
        (("g71,", "g99,"), "line 3: unknown target"),
    ],
)
def test_cells_that_cannot_serve_a_plan(cells, message):
    result = run("plan", named(*cells))
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


def test_other_readers_of_the_cells(update_pin):
    file = named("g71,20.05")
    assert "layer on mali-g71" in run("history", file, "--node", "fc0").stdout
    assert "release is not used" in run("diff", file, "--from", "25.04").stderr
    update_pin(file, "pin.json")
    assert_plan_pinned(file, "pin.json")
    assert "from pin.json (20.05) to 20.05" in run("diff", file, "--from", "pin.json").stdout
    with pytest.warns(UserWarning, match="the target mali-g72 is not used"):
        assert_plan_pinned(named("g72,20.05"), "pin.json")
