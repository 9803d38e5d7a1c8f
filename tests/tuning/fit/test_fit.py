"""``kernelpick fit`` on made-up timings whose best rules are known."""

import importlib.util
import json
import random

import pytest

from command import run
from csv_files import csv_text
from kernelpick import Conv, Gemm, GemmConfig, Selector, TiledGemm
from kernelpick.explain import unmet_needs
from kernelpick.questions.kinds import KINDS
from problems import random_problems

pytestmark = pytest.mark.slow

ONLY_RHS = "reshaped_only_rhs"
SIZES = (8, 12, 16, 24, 32, 256, 384, 512, 768, 1024)


@pytest.fixture
def fit(tmp_path):
    """Fits some rows, and gives the report and a selector that has the rules."""

    def fit(kind, rows, *options, target="mali-g76", form="json"):
        (tmp_path / "times.csv").write_text(csv_text(rows))
        output = tmp_path / "rules.json"
        options = ("-t", target, "-o", output, "--seeds", 1, "--format", form, *options)
        result = run("fit", kind, tmp_path / "times.csv", *options)
        assert result.exit_code == 0, result.stderr
        report = json.loads(result.stdout) if form == "json" else result.stdout
        return report, Selector(target, plugins=[output])

    return fit


def gemms(times):
    """``times`` gives each kernel's time for m rows."""
    return [
        {"m": m, "n": n, "k": 64, "kernel": kernel, "time_us": time}
        for m in SIZES
        for n in (16, 32, 64, 128)
        for kernel, time in times(m).items()
    ]


def crossing(m):
    return {"reshaped": 20 if m < 100 else 10, ONLY_RHS: 10 if m < 100 else 30}


def test_it_finds_a_threshold(fit):
    report, selector = fit("gemm", gemms(crossing))
    assert (report["rules"], report["best_us"]) == (2, 400)
    assert report["fitted"]["total"] == report["fitted"]["geometric_mean"] == 1
    assert report["single"]["answers"] == [{"kernel": "reshaped"}]
    assert report["single"]["total"] == pytest.approx(400 / 600)
    assert report["single"]["geometric_mean"] == pytest.approx(0.5**0.5)
    assert report["beats_single"] is report["beats_stock"] is True
    decisions = [selector.select_gemm_kernel(Gemm(m, 20, 64)) for m in (40, 200)]
    assert [(d.answer, d.rule) for d in decisions] == [
        (ONLY_RHS, f"f32-rhs_constant/low-m/{ONLY_RHS}"),
        ("reshaped", "f32-rhs_constant/high-m/reshaped"),
    ]
    assert selector.select_gemm_kernel(Gemm(1025, 20, 64)).plugin == "bifrost"


def test_it_minimises_time_lost_and_not_wrong_picks(fit):
    """Native wins narrowly on three problems in four, and nothing tells which."""
    rng, rows = random.Random(0), []
    for row in gemms(lambda m: {"reshaped": 100}):
        rows += [row, row | {"kernel": "native", "time_us": 99 if rng.random() < 0.75 else 900}]
    report, selector = fit("gemm", rows)
    assert report["rules"] == 1
    assert selector.select_gemm_kernel(Gemm(16, 16, 64)).answer == "reshaped"


def test_weights_count_in_the_fit_and_the_report(fit):
    def times(m):
        return {"reshaped": 100.5 if m == 8 else 100, ONLY_RHS: 100 if m == 8 else 110}

    rows = [row | {"weight": 1000 if row["m"] == 8 else 1} for row in gemms(times)]
    report, selector = fit("gemm", rows)
    assert report["best_us"] == 4 * 1009 * 100
    assert report["single"]["answers"] == [{"kernel": ONLY_RHS}]
    assert selector.select_gemm_kernel(Gemm(8, 16, 64)).answer == ONLY_RHS


def test_held_out_problems_are_not_in_the_fit(fit):
    """Each of two problems is outside the other's range, so the stock rule answers both."""
    rows = [row for row in gemms(crossing) if row["m"] in (8, 1024) and row["n"] == 16]
    report, _ = fit("gemm", rows)
    assert (report["folds"], report["fitted"]["passed"]) == (2, 2)
    assert report["fitted"]["total"] == report["stock"]["total"]
    assert report["beats_stock"] is False


def test_it_says_when_it_does_not_win(fit):
    text, _ = fit("gemm", gemms(lambda m: {"reshaped": 30, ONLY_RHS: 10}), form="table")
    assert "The fit does NOT beat the best single choice" in text
    assert "The fit does NOT beat the stock heuristic" in text


def test_a_stock_pick_with_no_time_is_no_evidence(fit):
    rows = gemms(lambda m: {"reshaped": 30, "native": 10})
    report, _ = fit("gemm", rows, target="mali-g77")
    assert (report["stock"]["untimed"], report["stock"]["time_us"]) == (40, 40 * 30)
    assert report["beats_stock"] is None
    text, _ = fit("gemm", rows, target="mali-g77", form="table")
    assert "stock heuristic - - - 40" in " ".join(text.split())


def test_an_answer_stays_where_it_runs_and_was_timed(fit):
    def layer(size, stride):
        sizes = {"in_h": size, "in_w": size, "in_c": 16, "out_c": 16, "kernel_h": 3, "kernel_w": 3}
        return sizes | {"stride_h": stride, "stride_w": stride}

    rows = [layer(s, stride) | {"method": "gemm", "time_us": 9} for s in SIZES for stride in (1, 2)]
    rows += [row | {"method": "winograd", "time_us": 1} for row in rows if row["in_h"] >= 24]
    report, selector = fit("conv", rows, "--layout", "nchw")
    assert "cannot run on that problem: 7." in " ".join(report["notes"])
    problems = [Conv(layout="nchw", **layer(*each)) for each in ((100, 1), (100, 2), (20, 1))]
    decisions = [*map(selector.select_conv_method, problems)]
    assert [decision.answer for decision in decisions] == ["winograd", "gemm", "gemm"]
    assert {decision.plugin for decision in decisions} == {"rules"}


def test_block_sizes_are_scored_as_they_run(fit):
    """With n = 16, h0 = 8 runs as h0 = 4."""
    blocks = {"kernel": ONLY_RHS, "n0": 4, "k0": 4, "h0": 8}
    rows = [row | blocks | {"m0": 2 if row["kernel"] == ONLY_RHS else 4} for row in gemms(crossing)]
    report, selector = fit("gemm-config", rows, "--set", "rhs_transpose=1")
    assert (report["fitted"]["total"], report["fitted"]["untimed"]) == (1, 0)
    decision = selector.configure_reshaped(TiledGemm(kernel=ONLY_RHS, m=300, n=16, k=64))
    assert decision.answer == GemmConfig(4, 4, 4, h0=4, rhs_transpose=True)


def test_an_exported_file_answers_as_the_rules_do(fit, tmp_path):
    _, selector = fit("gemm", gemms(crossing))
    mlgo = tmp_path / "rules.mlgo"
    options = ("-t", "g76", "--kind", "gemm", "--dtype", "f32", "--constant-rhs", "-o", mlgo)
    assert run("export", tmp_path / "rules.json", *options).exit_code == 0
    columns = {"m": list(range(1, 1200)), "n": 64, "k": 64}
    exported = Selector("g76", plugins=[mlgo]).batch("gemm", **columns)
    assert exported["kernel"].tolist() == selector.batch("gemm", **columns)["kernel"].tolist()


def test_the_same_timings_and_seed_give_the_same_file(fit, tmp_path):
    rng = random.Random(1)
    rows = gemms(lambda m: {name: rng.randint(1, 99) for name in ("reshaped", ONLY_RHS)})
    first = fit("gemm", rows, "--seed", 7)[0], (tmp_path / "rules.json").read_text()
    assert (fit("gemm", rows[::-1], "--seed", 7)[0], (tmp_path / "rules.json").read_text()) == first


def test_rules_fitted_on_a_gpu_go_by_its_bare_name(fit, tmp_path):
    rows = gemms(lambda m: {"reshaped": 1, ONLY_RHS: 9})
    _, switched = fit("gemm", rows, target="mali-g76+nodot8")
    problem = KINDS["gemm"].read_problem({"m": SIZES[0], "n": 16, "k": 64})
    for selector in (switched, Selector("g76", plugins=[tmp_path / "rules.json"])):
        assert selector.select("gemm", problem).plugin == "rules"


@pytest.mark.parametrize("name", KINDS)
def test_every_kind(fit, name):
    """The stock answers are the quick ones, so the rules must give them back."""
    kind = KINDS[name]
    target = "neoverse-v1" if kind.device == "cpu" else "mali-g77"
    stock = Selector(target)
    problems = random_problems(name, 60)
    answers = {problem: stock.select(kind, problem).answer for problem in problems}
    answers = {p: a for p, a in answers.items() if a not in ("unsupported", "unknown")}
    answers = {p: a for p, a in answers.items() if not unmet_needs(stock, kind, p, a)}
    problem, other = list(answers)[:2]
    slow = kind.answer_cells(answers[problem])
    last = {"layer": "m0", "add-mws": "mws", "backend": "kernel"}.get(name, next(iter(slow)))
    spec = kind.outputs[last]
    slow[last] = 7 if kind.record else getattr(spec, "members", ["slow_kernel"])[-1]
    rows = [kind.problem_cells(p) | kind.answer_cells(answers[p]) for p in (problem, other)]
    rows = [row | {"time_us": 1} for row in rows] + [rows[0] | slow | {"time_us": 9}]
    _, selector = fit(name, rows, target=target)
    decision = selector.select(kind, problem)
    assert (decision.plugin, decision.answer) == ("rules", answers[problem])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-o", "rules.txt"), "--output must end in .json"),
        (("--set", "dtype"), "--set takes NAME=VALUE"),
        (("--dtype", "s32"), "none of the timed answers can run on mali-g76"),
        (("-t", "neoverse-n1"), "gemm is a question for a GPU"),
        (("times.csv",), "give one CSV file"),
    ],
)
def test_bad_input_leaves_the_old_file(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "times.csv").write_text(csv_text(gemms(crossing)))
    (tmp_path / "rules.json").write_text("old")
    usual = {"-t": "g76", "-o": "rules.json"}
    others = [word for pair in usual.items() if pair[0] not in options for word in pair]
    result = run("fit", "gemm", "times.csv", *others, *options)
    assert (result.exit_code, (tmp_path / "rules.json").read_text()) == (2, "old")
    assert message in result.stderr


def test_without_scikit_learn(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "sklearn" else find(n))
    result = run("fit", "gemm", "times.csv", "-t", "g76", "-o", "rules.json")
    assert result.exit_code == 2
    assert "fit needs scikit-learn" in result.stderr
