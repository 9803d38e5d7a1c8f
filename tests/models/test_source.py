"""Every command takes a file for the same thing, however it is named."""

import gzip
import json

import pytest

from command import rows_of, run

NAMES = ["net.csv", "net.tsv", "net.tsv.gz", "net.TSV", "net.TSV.GZ", "net.txt", "net.log", "-"]
DIFF = ("--target", "g76", "--from", "20.08", "--to", "20.11", "--format", "json")
BLOCKS = "kernel\tm\tn\tk\tdtype\nreshaped\t784\t128\t1152\tf16\n"
LAYERS = "op\tm\tn\tk\tdtype\nfc\t784\t128\t1152\tf16\n"
PASTE = "It is slow for any m, n, k\n--conv --dt=f16 mb1_ic64oc64_ih56kh3ph1\n"


@pytest.fixture
def run_on(tmp_path):
    def run_on(command, name, text, *options):
        if name == "-":
            return run(command, name, *options, stdin=text)
        packed = name.lower().endswith(".gz")
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if packed else text.encode())
        return run(command, tmp_path / name, *options)

    return run_on


@pytest.mark.parametrize("kind", [(), ("--kind", "gemm-config")], ids=["by-header", "by-option"])
@pytest.mark.parametrize("name", NAMES)
def test_diff_reads_a_table_of_problems(run_on, name, kind):
    found = json.loads(run_on("diff", name, BLOCKS, *DIFF, *kind).stdout)
    (layer,) = found["diffs"][0]["layers"]
    assert (layer["kind"], layer["problem"]["m"]) == ("gemm-config", 784)
    assert found["model"] == ("standard input" if name == "-" else "net")


@pytest.mark.parametrize("name", NAMES)
def test_plan_and_diff_read_a_table_of_layers(run_on, name):
    planned = run_on("plan", name, LAYERS, "--target", "g76", "--format", "csv")
    assert [row["m"] for row in rows_of(planned)] == ["784"]
    assert json.loads(run_on("diff", name, LAYERS, *DIFF).stdout)["diffs"][0]["total"] == 1


@pytest.mark.parametrize("name", ["report.txt", "report.csv.log", "-"])
def test_prose_in_a_paste_is_no_header(run_on, name):
    assert "Planned 1 of 1 node" in run_on("plan", name, PASTE, "--target", "g76").stdout
    assert json.loads(run_on("diff", name, PASTE, *DIFF).stdout)["diffs"][0]["total"] == 1


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("command", "options"), [("plan", DIFF[:2]), ("diff", DIFF)])
def test_a_slip_in_a_header_is_named(run_on, name, command, options):
    result = run_on(command, name, LAYERS.replace("dtype", "dtyp"), *options)
    assert result.exit_code == 2
    assert "line 1: unknown column 'dtyp'. Did you mean dtype?" in result.stderr
