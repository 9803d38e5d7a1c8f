"""Several types and sizes of one model, side by side."""

import pytest

from command import csv_rows, run
from kernelpick.lowering.saved_reader import read_plans

BERT = ("plan", "bert-base", "-t", "g715")
BOTH = ("--dtype", "f32,half", "--dim", "sequence_length=64,512")
NAMES = [f"{dtype} sequence_length={size}" for dtype in ("f32", "f16") for size in (64, 512)]


def test_each_alternative_has_the_rows_of_its_own_plan():
    together = csv_rows(*BERT, *BOTH)
    assert list(dict.fromkeys(row["alternative"] for row in together)) == NAMES
    last = [row for row in together if row.pop("alternative") == NAMES[-1]]
    assert last == csv_rows(*BERT, "--dtype", "f16", "--dim", "sequence_length=512")


def test_types_share_a_row_and_sizes_show_their_own_shapes():
    lines = run(*BERT, "--dtype", "f32,f16").stdout.splitlines()
    assert any(line.split()[-3:] == ["MACs", "f32", "f16"] for line in lines)
    lines = run(*BERT, "--dim", "sequence_length=64,512").stdout.splitlines()
    assert any("fc 64x768x768" in line and "fc 512x768x768" in line for line in lines)


def test_stdin_serves_every_type():
    found = csv_rows("plan", "-", "-t", "g76", "--dtype", "f32,f16", stdin="op,m,n,k\nfc,8,64,64\n")
    assert [row["dtype"] for row in found] == ["f32", "f16"]


@pytest.mark.slow
def test_a_saved_file_opens_again_and_diff_refuses_it(tmp_path):
    saved = tmp_path / "plans.json"
    assert run(*BERT, *BOTH, "-o", saved).exit_code == 0
    assert [plan.label for plan in read_plans(saved)] == [f"mali-g715 {name}" for name in NAMES]
    for args in (["bert-base", "--from", saved], [saved, "--from", "24.04"]):
        result = run("diff", *args)
        assert result.exit_code == 2
        assert "several types or sizes" in result.stderr


@pytest.mark.slow
def test_the_page_names_each_alternative(no_maps):
    page = run(*BERT, "--dim", "sequence_length=64,512", "--format", "html").stdout
    assert "mali-g715 sequence_length=64" in page
    assert "mali-g715 sequence_length=512" in page


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--dtype", "f32,"], "--dtype cannot be ''"),
        (["--dim", "sequence_length=1,024"], "Write digits only"),
        (["--dim", "batch=" + ",".join(map(str, range(1, 34)))], "33 alternatives"),
    ],
)
def test_a_bad_list_is_refused(args, message):
    result = run(*BERT, *args)
    assert result.exit_code == 2
    assert message in result.stderr
