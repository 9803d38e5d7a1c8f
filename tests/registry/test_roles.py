"""Whether a plugin overrides or owns, and releases that only a plugin knows."""

import functools
import pickle
import warnings

import pytest

from command import run
from kernelpick import UNKNOWN, Gemm, InputError, PluginError, Release, Selector
from kernelpick.check import check_plugins
from kernelpick.rules import releases
from plugin_files import write_plugin
from processes import python

SMALL = Gemm(32, 128, 1152)
FEW_ROWS = """
@hookimpl
def select_gemm_kernel():
    return Rules(rule("few-rows", is_float & (m < 64), use("native")))
"""
ADDS = """
@hookimpl
def register_targets():
    return [Target("acme-x1", like="mali-g77")]
"""
LATER = """
@hookimpl
def select_gemm_kernel():
    return Rules(
        rule("old", is_float & (m < 8), use("native"), until="60.2.0"),
        rule("new", is_float & (m < 64), use("native"), since="60.2.0"),
        rule("newer", is_float & (m < 99), use("reshaped"), since="60.10.0"),
    )
"""
SELECT = "select", "gemm", "--m=32", "--n=128", "--k=1152"


@pytest.fixture
def write(tmp_path):
    return functools.partial(write_plugin, tmp_path / "trial.py")


def deciders(file, *targets):
    return [Selector(t, plugins=[file]).select_gemm_kernel(SMALL).plugin for t in targets]


def test_an_override_that_says_so_may_add_a_target(write):
    file = write("OVERRIDES = True", FEW_ROWS, ADDS)
    assert deciders(file, "acme-x1", "g76", "g77") == ["trial"] * 3
    assert not [each for each in check_plugins([file]).findings if each.level == "finding"]


def test_one_that_adds_a_target_and_does_not_say_is_an_owner_and_is_told(write):
    file = write(FEW_ROWS, ADDS)
    with pytest.warns(UserWarning, match="trial is not asked about mali-g76.*OVERRIDES = True"):
        assert deciders(file, "acme-x1", "g76") == ["trial", "bifrost"]
    result = run("plan", "resnet50", "-t", "acme-x1,g76,g77", "--plugin", file)
    assert (result.exit_code, result.stderr.count("OVERRIDES = True")) == (0, 1)
    assert "no-override" in [each.check for each in check_plugins([file]).findings]


def test_an_installed_one_is_told_too(install):
    install("trial", FEW_ROWS + ADDS, distribution="trial")
    assert "trial is not asked about mali-g76" in run(*SELECT, "-t", "g76").stderr


def test_an_owner_that_says_so_or_is_asked_about_its_own_hears_nothing(write):
    with warnings.catch_warnings(action="error"):
        assert deciders(write(FEW_ROWS, ADDS), "acme-x1") == ["trial"]
        assert deciders(write("OVERRIDES = False", FEW_ROWS, ADDS), "g76") == ["bifrost"]


@pytest.mark.parametrize(
    ("parts", "targets", "expected"),
    [
        ((), ("g76", "g71", "g77"), ["trial", "trial", "valhall"]),
        (("OVERRIDES = False",), ("g76", "g77"), ["trial", "valhall"]),
        (("OVERRIDES = True", ADDS), ("g76", "acme-x1", "g77"), ["trial", "trial", "valhall"]),
    ],
)
def test_architectures_narrow_it_with_no_clash(write, parts, targets, expected):
    file = write('ARCHITECTURES = ("bifrost",)', FEW_ROWS, *parts)
    assert deciders(file, *targets) == expected
    assert Selector("g76", plugins=[file]).select_gemm_kernel(Gemm(99, 9, 9)).plugin == "bifrost"
    assert not [each for each in check_plugins([file]).findings if each.level == "finding"]


def test_a_narrowed_override_is_still_marked_in_a_plan(write):
    file = write('ARCHITECTURES = ("bifrost",)', FEW_ROWS)
    assert "by the override trial" in run("plan", "resnet50", "-t", "g76", "--plugin", file).stdout


@pytest.mark.parametrize(
    ("stated", "words"), [("'yes'", "must be True or False"), ("False", "owns no target")]
)
def test_a_role_that_makes_no_sense(write, stated, words):
    with pytest.raises(PluginError, match=words):
        Selector("g76", plugins=[write(f"OVERRIDES = {stated}", FEW_ROWS)])


def test_releases_that_we_do_not_list_compare_by_date():
    names = ["25.04", "52.3.0", "52.3.1", "52.4.0", "53.2.0", "60.2.0", "60.10.0", "100.0.0"]
    assert sorted(map(Release, reversed(names))) == names
    assert releases("53.2.0", "60.2.0") >= {"53.2.0", "60.2.0"}
    assert releases("52.3.1", "52.4.0") == {"52.3.1", "52.4.0"}


@pytest.mark.parametrize("name", ["26.01", "60.2", "23.5.1", "60.02.0", "60.2.0-acme"])
def test_a_name_with_no_certain_date_is_refused(name):
    with pytest.raises(InputError, match="unknown release"):
        Release(name)


def test_a_plugins_table_states_a_release(write):
    file = write("OVERRIDES = False", ADDS, LATER)
    selector = pickle.loads(pickle.dumps(Selector("acme-x1", "v60.2.0", [file])))
    decision = selector.select_gemm_kernel(SMALL)
    assert (decision.rule, decision.release) == ("new", "60.2.0")
    assert selector.select_gemm_kernel(Gemm(80, 8, 8)).answer is UNKNOWN
    assert deciders(file, "acme-x1") == ["valhall"]
    given = "-t", "acme-x1", "--plugin", file
    assert "new, of plugin trial" in run(*SELECT, *given, "--release", "60.10.0").stdout
    rows = run("history", *SELECT[1:], *given, "--format", "csv").stdout.splitlines()
    assert ["60.2.0" in rows[-2], "60.10.0" in rows[-1], "native" in rows[-1]] == [True] * 3
    assert "newer: " in run("rules", "gemm", *given, "--release", "60.10.0").stdout
    for narrowed in ({}, {"release": "60.2.0"}):
        found = check_plugins([file], **narrowed).findings
        assert [each.check for each in found if each.check != "passes-on"] == []


@pytest.mark.parametrize("command", [SELECT, ("rules", "gemm"), ("plan", "resnet50")])
def test_a_release_that_nobody_states_is_still_an_error(write, command):
    result = run(*command, "-t", "g76", "--plugin", write(LATER), "--release", "60.3.0")
    assert result.exit_code == 2
    assert "unknown release '60.3.0'" in result.stderr and "60.2.0, 60.10.0" in result.stderr
    with pytest.raises(InputError, match="unknown release"):
        Selector("g76", "60.2.0")


@pytest.mark.slow
def test_the_two_non_answers_narrow_an_answers_type(tmp_path):
    (tmp_path / "user.py").write_text(
        "from typing import assert_type\n"
        "from kernelpick import UNKNOWN, UNSUPPORTED, Blocks, Matmul, Selector\n"
        "decision = Selector('g76').configure_matmul(Matmul(8, 8, 8))\n"
        "if not (decision.answer is UNSUPPORTED or decision.answer is UNKNOWN):\n"
        "    assert_type(decision.answer, Blocks)\n"
        "if decision.answer is not UNKNOWN:\n"
        "    print(decision.answer.m0)  # type: ignore[union-attr]\n"
    )
    said = python("-m", "mypy", "--strict", "--follow-imports=silent", "user.py", cwd=tmp_path)
    assert said.startswith("Success")
