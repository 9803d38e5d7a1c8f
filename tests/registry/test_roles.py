"""Whether a plugin overrides or owns."""

import functools
import warnings

import pytest

from command import run
from kernelpick import Gemm, PluginError, Selector
from kernelpick.check import check_plugins
from plugin_files import write_plugin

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
    result = run("select", "gemm", "--m=32", "--n=128", "--k=1152", "-t", "g76")
    assert "trial is not asked about mali-g76" in result.stderr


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
