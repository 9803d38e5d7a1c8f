"""Releases that only a plugin knows."""

import pickle

import pytest

from command import run
from kernelpick import UNKNOWN, Gemm, InputError, Selector
from kernelpick.check import check_plugins
from plugin_files import hook, write_plugin

LATER = """
@hookimpl
def select_gemm_kernel():
    return Rules(
        rule("old", is_float & (m < 8), use("native"), until="60.2.0"),
        rule("new", is_float & (m < 64), use("native"), since="60.2.0"),
        rule("newer", is_float & (m < 99), use("reshaped"), since="60.10.0"),
    )
"""


OWNER = "OVERRIDES = False\n" + hook("register_targets()", "[Target('acme-x1', like='mali-g77')]")
SMALL = Gemm(32, 128, 1152)
SELECT = "select", "gemm", "--m=32", "--n=128", "--k=1152"


def test_a_plugins_table_states_a_release(tmp_path):
    file = write_plugin(tmp_path / "trial.py", OWNER, LATER)
    selector = pickle.loads(pickle.dumps(Selector("acme-x1", "v60.2.0", [file])))
    decision = selector.select_gemm_kernel(SMALL)
    assert (decision.rule, decision.release) == ("new", "60.2.0")
    assert selector.select_gemm_kernel(Gemm(80, 8, 8)).answer is UNKNOWN
    assert Selector("acme-x1", plugins=[file]).select_gemm_kernel(SMALL).plugin == "valhall"
    given = "-t", "acme-x1", "--plugin", file
    assert "new, of plugin trial" in run(*SELECT, *given, "--release", "60.10.0").stdout
    rows = run("history", *SELECT[1:], *given, "--format", "csv").stdout.splitlines()
    assert ["60.2.0" in rows[-2], "60.10.0" in rows[-1], "native" in rows[-1]] == [True] * 3
    assert "newer: " in run("rules", "gemm", *given, "--release", "60.10.0").stdout
    for narrowed in ({}, {"release": "60.2.0"}):
        found = check_plugins([file], **narrowed).findings
        assert [each.check for each in found if each.check != "passes-on"] == []


@pytest.mark.parametrize("command", [SELECT, ("rules", "gemm"), ("plan", "resnet50")])
def test_a_release_that_nobody_states_is_still_an_error(tmp_path, command):
    file = write_plugin(tmp_path / "trial.py", LATER)
    result = run(*command, "-t", "g76", "--plugin", file, "--release", "60.3.0")
    assert result.exit_code == 2
    assert "unknown release '60.3.0'" in result.stderr and "60.2.0, 60.10.0" in result.stderr
    with pytest.raises(InputError, match="unknown release"):
        Selector("g76", "60.2.0")
