"""``kernelpick rules``."""

import importlib.util
import json
from pathlib import Path

import pytest

from command import csv_rows, run
from kernelpick import Gemm, Selector
from kernelpick.explain import explain
from kernelpick.questions.kinds import KINDS
from kernelpick.rules.walk import label
from kernelpick.sweep import generate
from plugin_files import hook, write_plugin


def listed(*args):
    return csv_rows("rules", *args)


def by_name(*args):
    return {row["rule"]: row for row in listed(*args)}


def text_at(line):
    file, number = line.split(":")
    package, _, rest = file.partition("/")
    folder = Path(importlib.util.find_spec(package).origin).parent
    return (folder / rest).read_text().splitlines()[int(number) - 1]


@pytest.fixture
def write(tmp_path):
    def write(returned, arguments=""):
        source = hook(f"select_gemm_kernel({arguments})", returned)
        return "--plugin", write_plugin(tmp_path / "trial.py", source)

    return write


def test_a_rule_has_its_condition_answer_reason_and_places():
    row = by_name("gemm", "-t", "g76")["g76-f32/deep"]
    assert (row["plugin"], row["condition"], row["answer"]) == ("bifrost", "k > 588", "reshaped")
    assert row["reason"] == "tuned threshold"
    assert 'rule("deep", k > 588' in text_at(row["line"])
    assert row["source"].endswith("CLGEMMDefaultTypeBifrost.cpp") and row["function"] == "g76_f32"
    text = " ".join(run("rules", "gemm", "-t", "g76").stdout.split())
    assert f"g76-f32/deep: k > 588 -> reshaped tuned threshold ({row['line']})" in text
    why = explain(Selector("g76"), "gemm", Gemm(64, 64, 600))
    assert (why.line, why.source, why.function) == (row["line"], row["source"], row["function"])
    assert row["line"] in run("select", "gemm", "-t", "g76", "--m=8", "--n=8", "--k=600").stdout


def test_only_the_targets_and_the_types_rules_are_shown():
    tops = [name for name in by_name("gemm", "-t", "g76", "--dtype", "F16") if "/" not in name]
    assert tops == ["changing-rhs", "one-row", "g76-f16"]
    row = by_name("gemm", "-t", "g76")["g76-f16"]
    assert row["condition"] == "dtype == f16"
    assert row["written_as"] == "target == mali-g76 and dtype == f16"


def test_it_goes_on_through_the_tiers():
    rows = by_name("gemm-config", "-t", "g71", "--dtype", "f32")
    assert rows["native/g71-float/many-rows"]["plugin"] == "bifrost"
    assert rows["reshaped/f32/narrow"]["plugin"] == "default"
    assert rows["reshaped/f32/otherwise"]["answer"].startswith("m0=5 n0=4 k0=4 v0=2 h0=16 ")


def test_in_an_old_release_todays_rule_behind_a_retired_one_is_left_out():
    rows = listed("gemm", "-t", "g76", "--release", "20.08", "--dtype", "f32")
    names = [row["rule"].removeprefix("g76-f32/") for row in rows]
    assert names == ["changing-rhs", "g76-f32", "narrow", "large", "otherwise", "one-row"]
    assert (rows[0]["answer"], rows[0]["notes"]) == ("native_v1", "until 21.11")


def test_a_rule_of_acls_that_never_fires_says_so():
    assert "never decides" in by_name("gemm", "-t", "g52")["g52-f32/flat/thin"]["notes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "target", "release"),
    [
        ("gemm", "g52", "before-g76-f16-fix"),
        ("gemm", "g77", "21.02"),
        ("gemm-config", "g76", "20.08"),
        ("gemm-config", "g52", "g76-f16-fix"),
        ("matmul", "g715", "52.3.0"),
    ],
)
def test_the_rules_shown_are_those_that_a_sweep_reaches(kind, target, release):
    selector = Selector(target, release)
    origins = generate(KINDS[kind], [selector]).decide(selector).decided.origins.all
    reached = {(each.decision.plugin, label(each.path)) for each in origins}
    rows = listed(kind, "-t", target, "--release", release)
    deciding = (row for row in rows if row["answer"] and "never decides" not in row["notes"])
    assert {(row["plugin"], row["rule"]) for row in deciding} == reached


def test_a_patch_shows_where_its_rule_stands(write):
    given = write('patch("g76-f32/deep", when=k > 700)')
    stock, rows = listed("gemm", "-t", "g76"), listed("gemm", "-t", "g76", *given)
    ((old, new),) = ((a, b) for a, b in zip(stock, rows, strict=True) if a != b)
    assert (new["plugin"], new["condition"], new["line"]) == ("trial", "k > 700", "trial.py:8")
    assert (new["rule"], new["source"]) == (old["rule"], old["source"])


def test_an_overrides_rules_come_first_and_stay_text(write):
    rules = 'rule("few\\x1b[2J", m < 9, use("native"), "=1+1"), rule("one", m == 1, use("native"))'
    given = write(f"Rules({rules})")
    few, one, *stock = listed("gemm", "-t", "g76", *given)
    assert (few["reason"], one["notes"]) == ("'=1+1", "it never decides here")
    assert "one-row" not in [row["rule"] for row in stock]
    assert "few\\x1b[2J: m < 9 -> native" in run("rules", "gemm", "-t", "g76", *given).stdout


def test_a_plain_function_is_named(write):
    given = write("None", "problem")
    assert (
        "Override trial\n  answered by a plain" in run("rules", "gemm", "-t", "g76", *given).stdout
    )


def test_with_no_target_it_lists_the_tables_and_who_shares_each():
    rows = json.loads(run("rules", "gemm-config", "--format", "json").stdout)
    targets = {(row["plugin"], row["table"]): row["targets"].split() for row in rows}
    assert targets["bifrost", "reshaped/g76-f16"] == ["mali-g76"]
    shared = targets["valhall", "only-rhs/g78-f16 only-rhs/5thgen-f16"]
    assert {"mali-g78", "mali-g715", "mali-g720"} <= set(shared) and "mali-g77" not in shared
    assert "mali-t800" in targets["default", ""]
    assert "    g76-f32 (kernelpick_bifrost/gemm_kernel.py:" in run("rules", "gemm").stdout


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("gem -t g76", "Did you mean gemm?"),
        ("gemm -t cortex-a76", "is a question for a GPU"),
        ("gemm -t g76 --dtype f33", "--dtype cannot be 'f33'"),
        ("add-mws -t cortex-a76 --dtype f32", "takes no --dtype"),
        ("matmul -t g76 --release 20.05", "is not recorded for ACL 20.05"),
        ("matmul --release 20.05", "no table of matmul is recorded"),
    ],
)
def test_bad_input(args, words):
    result = run("rules", *args.split())
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_a_broken_or_missing_plugin_does_not_pass_for_a_table(write, monkeypatch):
    given = write('patch("g76-f32/dep", drop=True)')
    result = run("rules", "gemm", "-t", "g76", *given)
    assert (result.exit_code, "g76-f32/deep" in result.stderr) == (2, True)
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    assert "install kernelpick-bifrost" in run("rules", "gemm", "-t", "g76").stderr
    assert run("rules", "gemm", "-t", "g76", "--strict").exit_code == 2


def test_a_nearest_shape_has_the_line_of_its_row():
    shape = by_name("gemm-config", "-t", "g77")["only-rhs/f16/batched/near-4096x48x32x36"]
    assert "(4096, 48, 32, 36):" in text_at(shape["line"])


def test_a_source_is_not_repeated_after_a_table_within_it():
    lines = run("rules", "gemm-config", "-t", "g76").stdout.splitlines()
    assert sum(line.endswith("NativeBifrost.cpp: configure") for line in lines) == 1
