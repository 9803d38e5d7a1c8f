"""``kernelpick history``."""

import json
from pathlib import Path

import pytest

from command import csv_rows, run
from kernelpick.questions.releases import TIMELINE
from plugin_files import hook, write_plugin

GEMM = "history gemm --target mali-g71 --m 784 --n 128 --k 1152"
CONV = "--target mali-g71 --in-h 8 --in-w 8 --in-c 122 --out-c 3 --kernel 1 --fast-math"


def table(args):
    return {row["release"]: row for row in csv_rows(*args.split())}


def changes(found, column):
    return {release: row[column] for release, row in found.items() if row["changed"] == "1"}


def test_every_release_has_a_row_and_an_unknown_is_no_change():
    found = table(GEMM)
    assert list(found) == list(TIMELINE)
    assert changes(found, "kernel") == {"g71-gemm-fix": "native_v1", "21.11": "reshaped_only_rhs"}
    assert found["ukernel-tables"]["kernel"] == "unknown"
    releases = json.loads(run(*GEMM.split(), "--format", "json").stdout)["releases"]
    assert [each["kernel"] for each in releases] == [row["kernel"] for row in found.values()]


def test_the_table_has_spans():
    lines = [" ".join(line.split()) for line in run(*GEMM.split()).stdout.splitlines()]
    assert "* g71-gemm-fix to 21.08 native_v1 by f32 (bifrost)" in lines
    assert "Unknown at before-ukernel-tables to ukernel-tables, 52.7.0 to 53.2.0." in lines


def test_a_regression_and_its_fix():
    expected = {"before-g71-conv-fix": "direct", "g71-conv-fix": "gemm"}
    assert changes(table(f"history conv {CONV}"), "method") == expected
    layer = changes(table(f"history layer --op conv {CONV}"), "method")
    assert expected.items() <= layer.items()
    assert "52.3.0" not in layer


@pytest.mark.parametrize(
    ("args", "first"),
    [
        ("gemm --target mali-g715 --m 1 --n 1 --k 1", "22.08"),
        ("matmul --target mali-g76 --m 1 --n 1 --k 1", "23.11"),
        ("ukernel --target graviton2 --op add", "ukernel-tables"),
        ("ukernel --target graviton2 --op sub", "23.05.1"),
    ],
)
def test_what_is_not_known_says_why(args, first):
    found = table(f"history {args}")
    assert next(release for release, row in found.items() if row["rule"]) == first
    assert all(row["note"] for row in found.values() if not row["rule"])


def test_a_plugin_is_asked_at_each_release(tmp_path):
    late = hook("select_gemm_kernel(release, problem)", "'native' if release >= '24.01' else None")
    write_plugin(tmp_path / "late.py", late)
    assert changes(table(f"{GEMM} --plugin {tmp_path}/late.py"), "plugin")["24.01"] == "late"


def test_a_fallback_is_an_error():
    result = run(*GEMM.split(), env={"KERNELPICK_DISABLE": "bifrost"})
    assert "kernelpick-bifrost" in result.stderr
    assert result.exit_code == 2


def test_an_unknown_step_does_not_split_a_span():
    layer = "-t g76 --op matmul --m 64 --n 64 --k 64"
    result = run("history", "layer", *layer.split())
    assert "23.05 to 23.08" in result.stdout


@pytest.fixture
def tables(own_folder):
    Path("wide.csv").write_text("name,op,m,n,k\nWide,fc,784,128,1152\n")
    Path("twice.csv").write_text("name,op,m,n,k\nx,fc,1,1,1\nx,fc,2,2,2\n")


@pytest.mark.parametrize(
    "args", ["wide.csv --node Wide -t g71", "-t g71 --node=Wide wide.csv", "- --node Wide -t g71"]
)
def test_the_history_of_a_node(tables, args):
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
def test_a_node_that_has_no_history(tables, args, message):
    result = run("history", *args.split())
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")
