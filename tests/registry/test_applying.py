"""A plugin that cannot apply is an error in every command. One that could have is not."""

import json
from pathlib import Path

import pytest

from command import run
from kernelpick import PluginError
from kernelpick.testing import assert_plan_pinned, assert_plugin_ok
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.slow

FEW = """
def few(when=True, answer="reshaped", **marks):
    return rule("few", is_f32 & rhs_constant & (m < 64) & when, use(answer), "on trial", **marks)
"""
GEMM = "--m 8 --n 64 --k 64"
FITTED = {
    "format": "kernelpick-rules", "version": 1, "kind": "gemm", "target": "mali-g76", "about": "",
    "groups": [{
        "name": "f32", "limits": [],
        "range": {"m": [8, 99], "n": [64, 64], "k": [64, 64], "b": [1, 1], "dtype": ["f32"],
                  "rhs_constant": [True]},
        "rules": [{"name": "all", "when": [], "use": ["reshaped"], "why": "timed"}],
    }],
}  # fmt: skip
COMMANDS = {
    "plan": "plan net.csv -o out.csv",
    "select": f"select gemm {GEMM} -o out.csv",
    "batch": "batch gemm rows.csv -o out.csv",
    "diff": "diff net.csv -o out.csv",
    "diff-rows": "diff rows.csv -o out.csv",
    "sweep": "diff --kind gemm --dtype f32 -o out.csv",
    "map": "map gemm -o out.svg",
    "map-diff": "map gemm --diff -o out.svg",
    "export": "export -o out.mlgo",
    "fit": "fit gemm rows.csv -o out.json",
    "check": "check",
    "rules": "rules gemm -o out.csv",
}


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("net.csv").write_text("op,m,n,k\nfc,8,64,64\n")
    Path("rows.csv").write_text("m,n,k\n8,64,64\n")
    Path("fitted.json").write_text(json.dumps(FITTED))


def plugin(*hooks, name="trial.py", more=""):
    """Each hook is its signature and what it returns."""
    return write_plugin(name, FEW, more, *(hook(*each) for each in hooks))


def for_g76():
    return plugin(("select_gemm_kernel()", 'Rules(few(target_name == "mali-g76"))'))


def mlgo():
    args = "export", for_g76(), "-t", "g76", "--kind", "gemm", "--dtype", "f32", "--constant-rhs"
    assert run(*args, "-o", "g76.mlgo").exit_code == 0
    return "g76.mlgo"


def refused(*args, stdin=None):
    result = run(*args, stdin=stdin)
    assert (result.exit_code, result.stdout, list(Path().glob("out*"))) == (2, "", [])
    return result.stderr


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize("file", [for_g76, lambda: "fitted.json"], ids=["table", "fitted"])
def test_rules_for_another_target(command, file):
    said = refused(*command.split(), "-t", "g77", "--plugin", file())
    assert "cannot apply: it has nothing for mali-g77, only for mali-g76" in said


@pytest.mark.parametrize(
    ("make", "where", "cause"),
    [
        (mlgo, "-t g77", "nothing for mali-g77, only for mali-g76"),
        (mlgo, "-t g76 --release 20.11", "holds for mali-g76 in ACL 21.02 to "),
        (
            lambda: plugin(("select_gemm_kernel()", 'Rules(few(since="24.01"))')),
            "-t g76 --release 23.11",
            "not in 23.11",
        ),
        (
            lambda: plugin(
                ("select_gemm_kernel()", 'Rules(few(), covers=releases("22.02", "22.11"))')
            ),
            "-t g76 --release 23.02",
            "in ACL 22.02 to 22.11",
        ),
        (
            lambda: plugin(("select_gemm_kernel(target)", "None if target.fp16 else Rules(few())")),
            "-t g76",
            "nothing for mali-g76",
        ),
        (
            lambda: plugin(("select_cpu_gemm_kernel(problem)", '"unknown"')),
            "-t g76",
            "its hooks are for CPUs, not for mali-g76",
        ),
        (for_g76, "-t graviton3", "its hooks are for GPUs, not for neoverse-v1"),
        (
            lambda: plugin(("register_targets()", '[Target("acme-x1", like="mali-g76")]')),
            "-t g76",
            "only for acme-x1",
        ),
        (
            lambda: plugin(
                ("select_gemm_kernel()", "Rules(few())"), more='ARCHITECTURES = ["midgard"]'
            ),
            "-t g76",
            "only for mali-",
        ),
    ],
)
def test_each_way_not_to_apply(make, where, cause):
    file = make()
    for command in ("plan", "diff"):
        assert cause in refused(command, "net.csv", *where.split(), "--plugin", file)
    refused("check", file, *where.split())


def test_each_plugin_must_apply_to_some_target():
    other = plugin(("select_cpu_gemm_kernel(problem)", "None"), name="other.py")
    both = "--plugin", for_g76(), "--plugin", other
    assert "other.py cannot apply" in refused("plan", "net.csv", "-t", "g76,g77", *both)
    assert run("plan", "net.csv", "-t", "g77,g76,graviton3", *both).exit_code == 0
    assert run("diff", "net.csv", "-t", "all", *both).exit_code == 1


def test_the_rows_of_a_file_are_what_is_asked():
    rows = "target,m,n,k\ng77,8,8,8\n"
    for command in ("batch gemm -", "diff -"):
        args = *command.split(), "-t", "g76", "--plugin", for_g76()
        assert "nothing for mali-g77" in refused(*args, stdin=rows)
        assert run(*args, stdin=rows + "g76,99,8,8").exit_code == 0


def test_in_a_diff_it_is_the_side_that_has_the_plugin():
    assert refused("diff", "net.csv", "--from", "g76", "--to", "g77", "--plugin", for_g76())
    assert refused("diff", "net.csv", "-t", "g76", "--from", "21.02", "--to", "20.11",
                   "--plugin", mlgo())  # fmt: skip
    own = plugin(("register_targets()", '[Target("acme-x1", like="mali-g76")]'))
    assert (
        run("diff", "net.csv", "--from", "acme-x1", "--to", "g76", "--plugin", own).exit_code == 0
    )


def test_a_history_asks_every_release():
    args = "history", "gemm", *GEMM.split(), "--plugin", mlgo()
    assert run(*args, "-t", "g76").exit_code == 0
    assert "nothing for mali-g77" in refused(*args, "-t", "g77")


def test_the_assertions_of_a_test_suite(monkeypatch):
    run("plan", "net.csv", "-t", "g77", "-o", "pin.json")
    before = Path("pin.json").read_text()
    for updating in ("0", "1"):
        monkeypatch.setenv("KERNELPICK_UPDATE_PINS", updating)
        with pytest.raises(PluginError, match="nothing for mali-g77"):
            assert_plan_pinned("net.csv", "pin.json", plugins=["fitted.json"])
    assert Path("pin.json").read_text() == before
    with pytest.raises(PluginError, match="nothing for mali-g77"):
        assert_plugin_ok(for_g76(), target="g77")


@pytest.mark.parametrize(
    "command",
    [
        "plan net.csv",
        "plan net.csv --format json",
        "diff net.csv",
        "diff net.csv --format csv",
        f"select gemm {GEMM}",
        "select conv --in-h 8 --in-w 8 --in-c 8 --out-c 8 --kernel 1",
        "batch gemm rows.csv",
        "batch layer net.csv",
        f"history gemm {GEMM}",
        "map gemm -o out.svg",
    ],
)
def test_a_function_that_decided_nothing_is_no_error(command):
    body = '"native" if target.name == "mali-g76" else None'
    args = *command.split(), "--plugin", plugin(("select_gemm_kernel(target, problem)", body))
    result = run(*args, "-t", "g77")
    is_table = command.split()[0] not in ("batch", "map") and "--format" not in command
    assert "plugin trial decided nothing" in (result.stdout if is_table else result.stderr)
    assert result.exit_code == 0
    assert ("decided nothing" in run(*args, "-t", "g76").output) == ("conv" in command)


def test_two_plugins_may_each_have_a_hand_in_a_layer():
    blocks = plugin(("configure_reshaped(problem)", '"unknown"'), name="blocks.py")
    result = run(
        "batch", "layer", "net.csv", "-t", "g76", "--plugin", for_g76(), "--plugin", blocks
    )
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_patch_applies_where_its_rule_stands():
    file = plugin(("select_gemm_kernel()", 'patch("g76-f32/deep", when=k > 700)'))
    assert run("diff", "net.csv", "-t", "g76", "--plugin", file).exit_code == 0
    assert "only for mali-g76" in refused("diff", "net.csv", "-t", "g77", "--plugin", file)


def test_a_hook_that_fails_has_its_own_error():
    broken = plugin(("select_gemm_kernel()", "1 / 0"))
    assert "ZeroDivisionError" in refused("plan", "net.csv", "-t", "g76", "--plugin", broken)


MATMUL = "select_matmul_variant()", 'Rules(rule("small", m < 256, use("native_fp")))'
F16_TYPE = "select_gemm_kernel()", 'Rules(rule("few", is_f16 & rhs_constant, use("reshaped")))'


@pytest.mark.parametrize(
    ("hooks", "options", "cause"),
    [
        ([MATMUL], "", "hook select_matmul_variant of plugin trial"),
        ([MATMUL, F16_TYPE], "--dtype f16", "hook select_matmul_variant of plugin trial"),
        ([("select_conv_method(problem)", "None")], "", "hook select_conv_method"),
        ([MATMUL], "--kind gemm", "plugin trial has no rule for"),
        ([F16_TYPE], "--dtype f32 --kind gemm", "plugin trial has no rule for"),
    ],
)
def test_what_an_mlgo_file_cannot_hold(hooks, options, cause):
    args = "export", plugin(*hooks), "-t", "g76", "--constant-rhs", *options.split()
    assert cause in refused(*args, "-o", "out.mlgo")


def test_export_leaves_out_what_its_kind_does_and_says_so():
    args = "export", plugin(MATMUL, F16_TYPE), "-t", "g76", "--kind", "gemm", "--dtype", "f16"
    result = run(*args, "--constant-rhs")
    assert result.exit_code == 0
    assert "Left out hook select_matmul_variant" in result.stderr


def test_export_of_an_installed_plugin_for_another_gpu():
    assert "nothing for mali-g76" in refused("export", "valhall", "-t", "g76")


@pytest.mark.parametrize(
    "args",
    ["valhall --release 53.2.0", "trial.py --release 53.2.0", "-t cortex-a76 --release 20.05"],
)
def test_a_check_of_a_release_that_nothing_covers(args):
    for_g76()
    assert "nothing can be checked" in refused("check", *args.split())


def test_a_check_of_rules_for_no_known_target():
    Path("fitted.json").write_text(json.dumps(FITTED | {"target": "acme-x1"}))
    assert "nor for any other known target" in refused("check", "fitted.json")
