"""One planted fault of each sort, and near misses that must not be reported."""

import json
import shlex

import pytest

from command import rows_of, run
from kernelpick import hookimpl
from kernelpick.testing import assert_plugin_ok
from plugin_files import hook, write_plugin

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_folder")]


def table(rules, name="select_gemm_kernel"):
    return hook(f"{name}()", f"Rules({rules})")


def function(body, name="select_gemm_kernel"):
    return hook(f"{name}(target, problem)", body)


def adds(facts):
    return hook("register_targets()", f"[Target('acme-x1', {facts})]")


OWN = 'ARCHITECTURES = ("acme",)\n' + adds("'acme', fp16=True")
RHS = "rule('r', (kernel == 'reshaped_only_rhs') & is_f32 & (m < 9), {})"


def write(source, name="plant.py"):
    return write_plugin(name, 'NATIVE, RESHAPED = use("native"), use("reshaped")', source)


def check(*args):
    """The rows at each level."""
    result = run("check", *args, "--format", "json")
    rows = json.loads(result.stdout)
    levels = {key: [r for r in rows if r["level"] == key] for key in ("finding", "known", "note")}
    assert result.exit_code == bool(levels["finding"])
    return levels


def paste(finding):
    return run(*shlex.split(finding["example"])[1:])


# The source; then the finding's check, rule and message; then what its example prints.
PLANTED = {
    "shadowed": (
        table("rule('a', m < 64, NATIVE), rule('b', is_f32 & (m < 8), RESHAPED)"),
        ("never-fires", "b", "the rule a takes this one"),
        "native",
    ),
    "after-otherwise": (
        table("otherwise(NATIVE), rule('b', m > 8, NATIVE)"),
        ("never-fires", "b", "earlier rules take"),
        "native",
    ),
    "dead-otherwise": (
        table(
            "rule('t', is_f32, Rules(rule('a', m < 9, NATIVE), rule('b', m > 8, RESHAPED), "
            "otherwise(NATIVE)))"
        ),
        ("never-fires", "t/otherwise", "leave it nothing"),
        "t/",
    ),
    "contradiction": (
        table("rule('a', (r_mn < 2) & (r_mnk > 3), NATIVE)"),
        ("never-fires", "a", "no problem meets"),
        None,
    ),
    "misspelt-target": (
        table("rule('a', target_name == 'mali-g766', NATIVE)"),
        ("never-fires", "a", "on any target"),
        None,
    ),
    "fact-of-own-target": (
        adds("like='g76'") + table("rule('a', has_matrix_multiply, NATIVE)"),
        ("never-fires", "a", "on any target"),
        None,
    ),
    "no-release": (
        table("rule('a', m < 9, NATIVE, since='23.05', until='22.02')"),
        ("never-fires", "a", "holds in no release"),
        None,
    ),
    "hook-for-cpus": (
        adds("like='g76'") + function("'neon_fp32_add'", "select_cpu_ukernel"),
        ("never-fires", "", "asked about CPUs"),
        None,
    ),
    "misspelt-architecture": (
        "ARCHITECTURES = ['bifrst']\n" + table("otherwise(NATIVE)"),
        ("never-fires", "", "Did you mean bifrost?"),
        None,
    ),
    "gap": (
        OWN + table("rule('a', m < 777, NATIVE), rule('b', m > 777, NATIVE)"),
        ("not-covered", "", "no rule covers"),
        "default",
    ),
    "gap-in-function": (
        OWN + function("None if problem.k == 1234 else 'native'"),
        ("not-covered", "", "no rule covers"),
        "default",
    ),
    "gap-without-architecture": (
        adds("'acme', fp16=True") + table("rule('a', is_f32, NATIVE)"),
        ("not-covered", "", "no rule covers"),
        "default",
    ),
    "gap-for-a-target": (
        OWN + hook("select_gemm_kernel(target)", "None"),
        ("not-covered", "", "no rule covers"),
        "default",
    ),
    "block-size": (
        table(RHS.format("blocks(4, 5, 4)"), "configure_reshaped"),
        ("cannot-run", "r", "n0 = 5"),
        "n0",
    ),
    "block-size-in-function": (
        adds("like='g76'") + function("Blocks(9, 4, 4)", "configure_direct_conv"),
        ("cannot-run", "", "m0 must be at most 8"),
        "m0",
    ),
    "image": (
        adds("like='g76', images=False")
        + table(RHS.format("blocks(4, 4, 4, image=True)"), "configure_reshaped"),
        ("cannot-run", "r", "must make images"),
        "export_to_cl_image",
    ),
    "inherited-image": (
        adds("like='g78', images=False"),
        ("cannot-run", "", "of valhall chooses in its place: the GPU must make images"),
        "valhall",
    ),
    "mmul": (
        table("rule('a', is_f32 & (k % 4 == 0), use('reshaped_only_rhs_mmul'))"),
        ("cannot-run", "a", "needs a GPU with matrix multiply"),
        "mmul",
    ),
    "matmul-mmul": (
        function("'native_mmul_fp' if problem.m == 7 else None", "select_matmul_variant"),
        ("cannot-run", "", "needs a GPU with matrix multiply"),
        "mmul",
    ),
    "isa-feature": (
        table("rule('a', (op == 'add') & is_f32, use('sve_fp32_add'))", "select_cpu_ukernel"),
        ("cannot-run", "a", "needs a CPU with sve"),
        "sve_fp32_add",
    ),
    "isa-feature-where-acl-refuses": (
        adds("like='cortex-a53'")
        + table("rule('a', (op == 'add') & is_f16, use('neon_fp16_add'))", "select_cpu_ukernel"),
        ("cannot-run", "a", "needs a CPU with fp16"),
        "neon_fp16_add",
    ),
    "winograd": (
        adds("like='g76'")
        + table("rule('a', kernel_h == 3, use('winograd'))", "select_conv_method"),
        ("cannot-run", "a", "stride"),
        "winograd",
    ),
    "old-release": (
        table("rule('a', is_f32, NATIVE, until='21.02')"),
        ("cannot-run", "a", "before 21.11"),
        "native",
    ),
    "target-taken": (
        hook("register_targets()", "[Target('mali-g76', like='g52')]"),
        ("clash", "", "both define mali-g76"),
        None,
    ),
    "duplicate-name": (
        table("rule('a', m == 1, NATIVE), rule('a', m == 2, NATIVE)"),
        ("duplicate-name", "a", "same name"),
        "native",
    ),
    "misspelt-hook": (
        function("None", "select_gemm_kernal"),
        ("fails-to-load", "", "Did you mean select_gemm_kernel?"),
        None,
    ),
    "misspelt-and-unmarked": (
        table("") + "def select_conv_methd(problem): pass",
        ("fails-to-load", "", "Did you mean select_conv_method"),
        None,
    ),
    "syntax": ("def (", ("fails-to-load", "", "SyntaxError"), None),
    "unknown-like": (adds("like='mali-g999'"), ("fails-to-load", "", "mali-g999"), None),
    "raises": (
        function("1 / (problem.m - 777) and None"),
        ("error", "", "ZeroDivisionError"),
        "ZeroDivisionError",
    ),
    "hook-raises": (hook("select_gemm_kernel()", "{}[0]"), ("error", "", "KeyError"), "KeyError"),
    "no-table": (hook("select_gemm_kernel()", "'native'"), ("error", "", "must return"), "must"),
    "bad-answer": (function("'nativ'"), ("error", "", "Did you mean native?"), "bad answer"),
    "bad-answer-in-table": (
        table("rule('a', m == 5, use('nativ'))"),
        ("error", "a", "Did you mean native?"),
        "bad answer",
    ),
    "wrong-record": (
        table("rule('a', m == 5, use(Blocks, m0=m, n0=4))", "configure_reshaped"),
        ("error", "a", "bad answer"),
        "bad answer",
    ),
    "size-out-of-range": (
        table(RHS.format("use(GemmConfig, m0=4, n0=4, k0=4, h0=n // 8)"), "configure_reshaped"),
        ("error", "r", "h0 must be"),
        "bad answer",
    ),
    "field-of-another-kind": (
        table("rule('a', in_c > 4, NATIVE)"),
        ("error", "", "reads in_c"),
        "reads in_c",
    ),
    "wrong-mark": (
        table("rule('a', m == 1, NATIVE, defect=never_fires('mistake', 'a mistake'))"),
        ("wrong-mark", "a", "but it does"),
        "native",
    ),
}


@pytest.mark.parametrize(("source", "expected", "shows"), PLANTED.values(), ids=PLANTED)
def test_a_planted_fault_is_found_and_shown(source, expected, shows):
    findings = check(write(source))["finding"]
    sort, rule, message = expected
    assert {finding["check"] for finding in findings} == {sort}
    (finding, *_) = [f for f in findings if f["rule"] == rule and message in f["message"]]
    if shows:
        assert shows in paste(finding).output
    else:
        assert finding["example"] == ""


CLEAN = {
    "five-line-experiment": function(
        "'native' if target.name == 'mali-g76' and problem.m < 64 else None"
    ),
    "override-passes-on": table("rule('a', m < 64, NATIVE)"),
    "like-passes-on": adds("like='g76'") + table("rule('a', m < 64, NATIVE)"),
    "like-without-images": adds("like='g76', images=False"),
    "like-without-fp16": adds("like='g76', fp16=False"),
    "cpu-without-features": adds("like='neoverse-v1', features={'neon'}, sve_bits=0"),
    "own-architecture": OWN + table("rule('a', is_float | is_quantized8, NATIVE)"),
    "guarded-mmul": table(
        "rule('a', has_matrix_multiply & is_f32 & (k % 4 == 0), use('reshaped_only_rhs_mmul'))"
    ),
    "for-a-future-target": table("rule('a', has_matrix_multiply & ~has_dot8, NATIVE)"),
    "for-a-switched-cpu": table(
        "rule('a', target_name == 'cortex-a76+nofp16', use('mine'))", "select_cpu_ukernel"
    ),
    "live-in-an-old-release": table(
        "rule('a', is_f32, RESHAPED, since='23.05'), rule('a', is_f32, RESHAPED, until='23.05')"
    ),
    "shared-table": "T = Rules(rule('a', m < 9, NATIVE), rule('b', m > 99, NATIVE))\n"
    + table("rule('small', m < 50, T), rule('large', m >= 50, T)"),
    "table-for-each-target": hook(
        "select_gemm_kernel(target)", "Rules(rule('a', target.name == 'mali-g52', NATIVE))"
    ),
    "nested-table-passes": table(
        "rule('a', m < 64, Rules(rule('x', n < 8, NATIVE))), rule('b', m < 8, NATIVE)"
    ),
}


@pytest.mark.parametrize("source", CLEAN.values(), ids=CLEAN)
def test_nothing_is_found_in_a_sound_plugin(source):
    assert check(write(source))["finding"] == []


NOTES = {
    "no-example": table("rule('a', m * m == 2 * n * n, NATIVE)"),
    "no-effect": table("rule('a', workload > 99, NATIVE), otherwise(NATIVE)"),
    "passes-on": table("rule('a', m < 64, NATIVE)"),
    "not-inspected": function("None"),
}


@pytest.mark.parametrize(("sort", "source"), NOTES.items(), ids=NOTES)
def test_a_note_does_not_fail(sort, source):
    levels = check(write(source))
    assert sort in [note["check"] for note in levels["note"]]
    assert not levels["finding"]


def test_two_overrides_clash_only_where_both_answer():
    write(table("rule('a', (m > 100) & (n == 37), NATIVE)"), "a.py")
    write(table("rule('b', (m < 102) & (k == 41), NATIVE)"), "b.py")
    write(table("rule('c', m <= 100, NATIVE)"), "c.py")
    finding = check("a.py", "--plugin", "b.py")["finding"][0]
    assert "--m 101 --n 37 --k 41" in finding["example"]
    assert "plugins a and b both answer" in paste(finding).stderr
    assert not check("a.py", "c.py", "./a.py")["finding"]


def test_an_installed_plugin_that_fails_to_load_is_a_finding(install):
    install("acme", PLANTED["misspelt-hook"][0], distribution="acme-rules")
    (finding,) = check("acme_rules")["finding"]
    assert (finding["plugin"], finding["check"]) == ("acme", "fails-to-load")
    assert "Did you mean select_gemm_kernel?" in finding["message"]
    assert not check("midgard")["finding"]


def test_a_target_narrows_the_check():
    write(PLANTED["mmul"][0])
    assert not check("plant.py", "--target", "g715")["finding"]
    assert "--target mali-g52" in check("plant.py", "--target", "g52")["finding"][0]["example"]


def test_a_narrowed_check_keeps_a_rule_that_is_for_no_target():
    write(
        table(
            "rule('a', is_f32 & need(False, 'the file is wrong'), NATIVE), rule('b', m < 1, NATIVE)"
        )
    )
    first, second = check("plant.py", "--target", "g76")["finding"]
    assert (first["message"], second["rule"]) == ("the file is wrong", "b")


def test_a_release_narrows_the_check():
    write(PLANTED["old-release"][0])
    assert "not in 23.05" in run("check", "plant.py", "--release", "23.05").stderr
    assert "--release 20.08" in check("plant.py", "--release", "20.08")["finding"][0]["example"]


def test_a_marked_defect_is_known_and_does_not_fail():
    levels = check(
        write(table("rule('a', m < 1, NATIVE, defect=never_fires('upstream', 'as upstream'))"))
    )
    assert [(row["rule"], row["message"]) for row in levels["known"]] == [("a", "as upstream")]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["missing.py"], "missing.py: No such file"),
        (["bifrst"], "Did you mean bifrost?"),
        (["midgard", "--target", "g76"], "never asked about mali-g76"),
        (["midgard", "--target", "g999"], "unknown target"),
        (["midgard", "--release", "1.0"], "unknown release"),
        (["broken.mlgo"], "broken.mlgo"),
    ],
)
def test_bad_input(args, message):
    write("", "broken.mlgo")
    result = run("check", *args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_names_stay_text():
    write(table("rule('=cmd\\x1b[2J', m < 1, NATIVE)"))
    assert "\x1b" not in run("check", "plant.py").stdout
    row, *_ = rows_of(run("check", "plant.py", "--format", "csv"), statuses=[1])
    assert row["rule"] == "'=cmd\\x1b[2J"


def test_the_one_line_for_pytest():
    class Typo:
        @hookimpl
        def select_gemm_kernel(self, problem):
            return "nativ"

    assert_plugin_ok(write(CLEAN["override-passes-on"]))
    with pytest.raises(AssertionError, match="Did you mean native"):
        assert_plugin_ok(Typo)


@pytest.mark.parametrize(
    ("answer", "rows", "noted"),
    [
        ("reshaped_only_rhs", "m <= 64", False),
        ("reshaped_only_rhs", "m <= 65", True),
        ("reshaped_only_rhs_mmul", "m >= 64", True),
        ("reshaped_only_rhs_mmul", "m >= 65", False),
    ],
)
def test_a_kernel_type_that_meets_the_other_ones_block_sizes_is_noted(answer, rows, noted):
    source = table(f"rule('a', is_f32 & (k % 4 == 0) & ({rows}), use('{answer}'))")
    levels = check(write(source), "--target", "g715")
    assert not levels["finding"]
    assert any("must suit the kernel" in note["message"] for note in levels["note"]) is noted


def test_needs_are_told_apart_by_name_and_not_by_wording():
    needs = "need(m > 1, 'too small', name='rows') & need(n > 1, 'too small', name='columns')"
    source = table(f"rule('a', is_f32, RESHAPED), needs={{'reshaped': {needs}}}")
    messages = [each["message"] for each in check(write(source), "--target", "g52")["finding"]]
    assert messages == [
        "mali-g52 cannot run reshaped: too small (m = 1)",
        "mali-g52 cannot run reshaped: too small (n = 1)",
    ]


def test_a_broken_override_does_not_hide_another_plugin():
    write(PLANTED["hook-raises"][0], "broken.py")
    write(table("rule('a', m < 64, NATIVE), rule('b', m < 8, RESHAPED)"))
    findings = check("broken.py", "plant.py")["finding"]
    assert [(each["plugin"], each["check"]) for each in findings] == [
        ("broken", "error"),
        ("plant", "never-fires"),
    ]
    assert "the rule a takes this one" in findings[1]["message"]


def test_a_whole_layer_is_held_to_the_needs_of_the_kernel_that_it_names():
    kernel = "sve_fp32_nhwc_generic_output3x3_mla_depthfirst"
    rules = f"rule('dw', op == 'depthwise', use(LayerKernel('depthwise', '{kernel}')))"
    found = check(write(table(rules, "select_layer_kernel")), "-t", "graviton2")["finding"]
    lacks_sve = f"neoverse-n1 cannot run {kernel}: the kernel needs a CPU with sve"
    assert lacks_sve in [finding["message"] for finding in found]
