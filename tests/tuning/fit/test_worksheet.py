"""``kernelpick worksheet``: a model's problems, and the answers that can run."""

import pytest

from command import rows_of, run

LAYERS = "op,m,n,k\nfc,64,64,64\nfc,64,64,64\nfc,64,64,63\n"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "layers.csv").write_text(LAYERS)
    return "layers.csv"


def sheet(*args):
    return rows_of(run("worksheet", *args))


def test_each_distinct_problem_has_its_weight_and_todays_answer_first(model):
    rows = sheet("gemm", model, "-t", "g76")
    assert [(row["k"], row["kernel"], row["weight"]) for row in rows] == [
        (depth, kernel, weight)
        for depth, weight in (("64", "2"), ("63", "1"))
        for kernel in ("reshaped_only_rhs", "native", "reshaped")
    ]
    assert {(row["target"], row["time_us"]) for row in rows} == {("mali-g76", "")}


def test_an_answer_is_listed_only_where_it_can_run(model, tmp_path):
    (tmp_path / "big.csv").write_text("op,m,n,k\nfc,784,128,1152\nfc,784,128,1151\n")
    mmul = [row["k"] for row in sheet("gemm", "big.csv", "-t", "g715") if "mmul" in row["kernel"]]
    assert mmul == ["1152"]
    rows = sheet("conv", "resnet50", "-t", "g76")
    winograd = {(row["kernel_h"], row["stride_h"]) for row in rows if row["method"] == "winograd"}
    assert winograd == {("3", "1")}
    kernels = {row["kernel"] for row in sheet("cpu-gemm", model, "-t", "cortex-a76")}
    assert "a64_sgemm_8x12" in kernels and not any("sve" in name for name in kernels)


def test_block_sizes_are_those_of_the_targets_tables_as_written(model):
    rows = [row for row in sheet("gemm-config", model, "-t", "g76") if row["k"] == "64"]
    sizes = [tuple(int(row[name]) for name in ("m0", "n0", "k0", "h0")) for row in rows]
    assert sizes[0] == (2, 4, 8, 16) and (4, 4, 4, 16) in sizes
    assert len({tuple(row.values()) for row in rows}) == len(rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name", "target"),
    [
        ("conv", "resnet50", "g77"),
        ("gemm-config", "resnet50", "g76"),
        ("depthwise-config", "mobilenet-v2", "g77"),
        ("cpu-gemm", "resnet50", "neoverse-v1"),
    ],
)
def test_fit_takes_it_once_the_times_are_filled_in(kind, name, target, model, tmp_path):
    assert run("worksheet", kind, name, "-t", target, "-o", "times.csv").exit_code == 0
    header, *rows = (tmp_path / "times.csv").read_text().splitlines()
    filled = (f"{row}{100 + place % 7}" for place, row in enumerate(rows))
    (tmp_path / "times.csv").write_text("\n".join([header, *filled]))
    result = run("fit", kind, "times.csv", "-t", target, "--seeds", 1, "--folds", 2, "-o", "f.json")
    assert result.exit_code == 0, result.stderr
    assert "cannot run" not in result.stdout and "ignored" not in result.stdout


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("layer layers.csv -t g76", "Choose from: gemm"),
        ("conv layers.csv -t g76", "The kinds that it raises are: gemm, gemm-config"),
        ("gemm layers.csv -t cortex-a76", "is a question for a GPU"),
        ("gemm layers.csv -t g76 -o layers.csv", "layers.csv"),
    ],
)
def test_bad_input(model, args, words, tmp_path):
    result = run("worksheet", *args.split())
    assert (result.exit_code, words in result.stderr) == (2, True)
    assert (tmp_path / model).read_text() == LAYERS


def test_a_target_cell_is_used_or_warned_of(model, tmp_path):
    (tmp_path / model).write_text("target,op,m,n,k\ng77,fc,64,64,64\n")
    assert {row["target"] for row in sheet("gemm", model)} == {"mali-g77"}
    assert "mali-g77 is not used" in run("worksheet", "gemm", model, "-t", "g76").stderr
