"""``kernelpick diff``: what it takes for its sides and its subject, and what it prints."""

import gzip
import json
from pathlib import Path

import pytest

from command import diff_rows, run
from csv_files import csv_text
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.slow

G76 = ("--target", "mali-g76")
G71_GEMM_FIX = ("--from", "before-g71-gemm-fix", "--to", "g71-gemm-fix")
LAYERS = "name,op,m,n,k\nsmall,fc,32,64,64\nlarge,fc,784,128,1152\n"
FUNCTION = """
from kernelpick import hookimpl

@hookimpl
def select_gemm_kernel(target, problem):
    if target.name == "mali-g76" and 40 > problem.m > 20 and problem.dtype == "f32":
        return "native"
"""


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("net.csv").write_text(LAYERS)
    Path("trial.py").write_text(FUNCTION)


def plugin(name, returned):
    return "--plugin", write_plugin("rules.py", hook(f"{name}()", returned))


def test_stock_against_a_plugin():
    result = run("diff", "net.csv", *G76, "--plugin", "trial.py")
    assert "net on mali-g76: from stock to with trial" in result.stdout
    assert "new rule: select_gemm_kernel (trial, not verified)" in result.stdout
    assert "1 of 2 layers differs, with 0.1% of the multiply-accumulates" in result.stdout
    assert result.exit_code == 1


def test_a_new_rejection_shows_with_its_cause():
    bad = plugin("configure_reshaped", "Rules(rule('tall', m > 99, use(GemmConfig(9, 4, 4))))")
    result = run("diff", "net.csv", *G76, *bad)
    assert "-> unsupported" in result.stdout
    assert "m0 must be from" in " ".join(result.stdout.split())


def test_a_plugins_own_target_is_held_against_the_one_it_is_like():
    own = plugin("register_targets", "[Target('acme-x1', like='mali-g76')]")
    result = run("diff", "net.csv", "--target", "acme-x1", *own)
    assert "from mali-g76 to acme-x1 with rules" in result.stdout
    assert result.exit_code == 0


@pytest.mark.parametrize(
    "sides",
    [
        "--target g76 --target g77",
        "--target mali-g76,mali-g77",
        "--from g76 --target g77",
    ],
)
def test_ways_to_name_two_targets(sides):
    expected = diff_rows("net.csv", "--from", "mali-g76", "--to", "mali-g77")
    assert {(row["old_target"], row["target"]) for row in expected} == {("mali-g76", "mali-g77")}
    assert diff_rows("net.csv", *sides.split()) == expected


def test_cpu_ops_are_compared():
    found = diff_rows("resnet50", "--from", "neoverse-n1", "--to", "neoverse-v1")
    assert ("neon_fp32_add", "sve_fp32_add") in {(r["old_answer"], r["new_answer"]) for r in found}


def test_an_unknown_is_no_difference_but_is_counted():
    result = run("diff", "resnet50", *G76, *G71_GEMM_FIX)
    assert "53 layers could not be compared" in result.stdout
    assert result.exit_code == 0
    assert "53 layers" in run("diff", "resnet50", *G76, *G71_GEMM_FIX, "--format", "csv").stderr


@pytest.mark.parametrize("target", ["g76", "all"])
@pytest.mark.parametrize("form", ["table", "csv", "json", "html"])
def test_with_nothing_to_compare_no_gate_is_passed(target, form):
    sides = "--from", "20.05", "--to", "20.08", "--format", form
    result = run("diff", "-", "-t", target, *sides, stdin="op,m,n,k\nmatmul,64,64,64")
    assert "It is known for 23.11 to 52.6.0" in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


def test_an_unknown_row_does_not_stop_the_others():
    result = run("diff", "-", "-t", "graviton3", "--from", "22.02", stdin="op\nsub\nadd")
    assert "No differences in 1 problem. 1 problem could not be compared." in result.stdout
    assert result.exit_code == 0


def test_nor_do_all_the_rows_of_one_target():
    text = "target,op\ngraviton2,sub\ngraviton3,add"
    result = run("diff", "-", "--from", "22.02", stdin=text)
    assert "not compared: neoverse-n1" in result.stdout
    assert result.exit_code == 0
    assert run("diff", "-", "--from", "22.02", stdin=text.replace("add", "sub")).exit_code == 2


def test_several_targets_against_one_are_told_apart():
    result = run("diff", "net.csv", "-t", "g71,g72", "--from", "52.3.0", "--to", "g76")
    assert "mali-g72 -> mali-g76" in result.stdout


def test_a_sweep_of_layers_sees_block_sizes_where_the_built_kernel_is_unknown():
    span = "--from", "before-g76-f16-fix", "--to", "g76-f16-fix"
    found = diff_rows(*G76, *span, "--kind", "layer", "--dtype", "f16")
    assert "gemm-config" in {row["kind"] for row in found}


@pytest.mark.parametrize("form", ["table", "csv", "json", "html"])
def test_a_sweep_says_what_it_could_not_compare(form):
    result = run("diff", "-t", "graviton3", "--from", "23.05", "--format", form)
    assert "only the op add is recorded" in result.stdout + result.stderr
    assert "cpu-gemm" in result.stdout + result.stderr
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("sides", "heading"),
    [
        ("-t g76 --from 52.3.0", "net on mali-g76: from 52.3.0 to 52.6.0"),
        ("-t g76,g77 --release 20.08", "net: from mali-g76 to mali-g77, at 20.08"),
    ],
)
def test_the_heading_names_the_releases(sides, heading):
    assert run("diff", "net.csv", *sides.split()).stdout.splitlines()[0] == heading


def test_the_built_kernel_of_the_newest_release_is_no_difference():
    assert run("diff", "resnet50", *G76, "--from", "v52.2.0").exit_code == 0


@pytest.mark.parametrize(
    ("text", "target", "kind"),
    [
        ("m,n,k,b,dtype\n64,64,64,1,f32", "g76,g77", "gemm"),
        ("My shapes\n\nM;N;K\n64;64;64", "g76,g77", "gemm"),
        ("m,n,k\n64,64,64", "graviton2,graviton3", "cpu-gemm"),
        ("kernel,m,n,k\nreshaped,64,64,64", "g76,g77", "gemm-config"),
        ("m,n,k,adj_lhs\n64,64,64,0", "g76,g715", "matmul"),
        ("op,dtype\nadd,f32", "graviton2,graviton3", "ukernel"),
        ("op,m,n,k\nfc,64,64,64", "g76,g77", "layer"),
    ],
)
def test_the_header_says_the_kind(text, target, kind):
    result = run("diff", "-", "--target", target, "--format", "json", stdin=text)
    assert [layer["kind"] for layer in json.loads(result.stdout)["diffs"][0]["layers"]] == [kind]


def test_a_gemm_has_its_block_sizes_compared_unless_the_kind_is_named():
    text = "m,n,k\n49,2048,512\n"
    span = *G76, "--dtype", "f16", "--from", "before-g76-f16-fix", "--to", "g76-f16-fix"
    assert [row["kind"] for row in diff_rows("-", *span, stdin=text)] == ["gemm-config"]
    assert diff_rows("-", *span, "--kind", "gemm", stdin=text) == []


@pytest.mark.parametrize("more", [{}, {"op": "fc"}], ids=["problems", "layers"])
def test_a_target_column_is_honoured(more):
    rows = [{"target": name, "m": 784, "n": 128, "k": 1152} | more for name in ("G71", "g76", "")]
    found = diff_rows("-", "--target", "g72", *G71_GEMM_FIX, stdin=csv_text(rows))
    assert {row["target"] for row in found} == {"mali-g71", "mali-g72"}


def test_a_packed_file_of_problems_reads_the_same():
    text = "kernel,m,n,k\nreshaped,64,64,64\n"
    Path("rows.csv.gz").write_bytes(gzip.compress(text.encode()))
    found = diff_rows("rows.csv.gz", "-t", "g76,g77")
    assert [row["kind"] for row in found] == ["gemm-config"]
    Path("rows.csv").write_text(text)
    assert found == diff_rows("rows.csv", "-t", "g76,g77")


def test_a_pasted_descriptor_is_a_model():
    assert diff_rows("-", "--target", "g76,g77", stdin="mb1_ic64oc64_ih56kh3ph1\n")


def test_names_stay_text():
    Path("net.csv").write_text(f"name,op,m,n,k\n=1+1\x1b[2J<b>{'x' * 150},fc,32,64,64\n")
    args = "net.csv", *G76, "--plugin", "trial.py"
    shown = run("diff", *args).stdout
    assert "\x1b" not in shown
    assert max(map(len, shown.splitlines())) <= 100
    assert diff_rows(*args)[0]["node"].startswith("'=1+1\\x1b")
    assert run("diff", *args, "--format", "html", "--output", "diff.html").exit_code == 1
    assert "[2J&lt;b&gt;" in Path("diff.html").read_text()


def test_a_sweep_gives_the_smallest_example_of_a_plain_function():
    found = diff_rows("--plugin", "trial.py", "--kind", "gemm", "--target", "g76,g77")
    assert {(row["target"], row["dtype"], row["new_answer"]) for row in found} == {
        ("mali-g76", "f32", "native")
    }
    assert "m=21 n=1 k=1 dtype=f32" in [row["example"] for row in found]


def test_a_renamed_rule_is_no_difference():
    same = plugin(
        "select_gemm_kernel", "Rules(rule('any', is_f32 & rhs_constant, use('reshaped_only_rhs')))"
    )
    assert diff_rows("--kind", "gemm", "--target", "g77", *same) == []


def test_a_sweep_takes_the_active_target_and_a_type():
    found = diff_rows("--from", "20.08", "--to", "20.11", "--kind", "gemm", "--dtype", "f16",
                  env={"KERNELPICK_TARGET": "g52"})  # fmt: skip
    assert {(row["target"], row["dtype"]) for row in found} == {("mali-g52", "f16")}


@pytest.mark.parametrize("subject", [["net.csv"], []], ids=["model", "sweep"])
def test_a_fallback_is_an_error(subject):
    result = run("diff", *subject, *G76, "--from", "52.2.0", env={"KERNELPICK_DISABLE": "bifrost"})
    assert "kernelpick-bifrost" in result.stderr
    assert result.exit_code == 2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("resnet50 -t g76", "nothing to compare"),
        ("resnet50 -t g76 --to 20.11", "nothing to compare"),
        ("resnet50 -t g76 --from 19.11", "unknown release '19.11'"),
        ("resnet50 -t g76 --from mali-g67", "is not a release, a target, a framework or a saved"),
        ("resnet50 -t g715 --from 20.05", "the first release that does is 22.08"),
        ("resnet50 -t graviton3 --from 23.02", "It is known for 23.05.1 to"),
        ("resnet50 -t g71 --from g76 --to g77", "--target cannot apply"),
        ("resnet50 -t g76 --from gone.json", "cannot read gone.json"),
        ("resnet50 -t g76 --from 20.05 --kind gemm", "--kind is for"),
        ("net.csv -t g76 --from 20.05 --kind gemm", "net.csv, line 1: unknown column 'op'"),
        ("net.csv -t g76 --from 20.05 -o net.csv", "is also an input"),
        ("-t g76 --from 20.05 --kind matmul", "It is known for 23.11 to 52.6.0"),
        ("--from 20.05 --threads 4", "--threads needs a MODEL"),
        ("resnet50 -t all,g67 --from 20.05", "unknown target 'g67'"),
    ],
)
def test_bad_input(args, message):
    result = run("diff", *args.split())
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,n,k\n1,1,1\n1,x,1", "line 3: n must be"),
        ("target,m,n,k\ng99,1,1,1", "line 2: unknown target"),
        ("m,n,k", "no problems"),
        ("m,n,function\n1,1,relu", "Name it with --kind"),
    ],
)
def test_bad_files(text, message):
    result = run("diff", "-", *G76, "--from", "20.05", stdin=text)
    assert message in result.stderr
    assert result.exit_code == 2


def test_a_row_with_no_target_at_all_is_named():
    text = "target,m,n,k\ng76,1,1,1\n,1,1,1\n"
    assert "line 3: no target" in run("diff", "-", "--from", "20.05", stdin=text).stderr


def test_a_sweep_of_whole_ops_credits_the_override():
    own = plugin("select_cpu_ukernel", "Rules(rule('mine', is_f32, use('my_kernel')))")
    found = diff_rows("--kind", "cpu-op", "--dtype", "f32", "--target", "graviton2", *own)
    assert ("my_kernel", "rules") in {(row["new_answer"], row["new_plugin"]) for row in found}


def test_all_that_enters_one_refusal_is_one_region():
    refusal = "Rules(rule('deep', k > 300, refuse('too deep')))"
    write_plugin("limit.py", hook("select_gemm_kernel()", refusal))
    args = "-t", "g76", "--kind", "gemm", "--dtype", "f32", "--plugin", "limit.py"
    (region,) = diff_rows(*args)
    assert "k=301" in " ".join(region.values())
