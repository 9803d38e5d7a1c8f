"""``kernelpick diff`` on several models or pins at once."""

import json
from pathlib import Path

import pytest

from command import diff_rows, run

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
