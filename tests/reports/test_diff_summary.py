"""What a comparison's table and its page must both show."""

import html
import re

import pytest

from command import run
from plugin_files import hook, write_plugin

LAYERS = "name,op,m,n,k\na,fc,12544,64,147\nb,fc,12544,64,147\n"


@pytest.fixture(params=["table", "html"])
def diff(request, no_maps):
    def words(*options, layers=LAYERS):
        text = run("diff", "-", *options, "--format", request.param, stdin=layers).stdout
        if request.param == "html":
            text = html.unescape(re.sub("<[^>]*>", " ", text.partition("<body")[2]))
        return " ".join(text.replace("→", "->").split())

    return words


def test_each_distinct_change_has_a_total(diff):
    text = diff("-t", "g76", "--dtype", "f16", "--from", "20.08", "--to", "20.11")
    assert re.search("100.0% 2 layers gemm:? reshaped -> reshaped_only_rhs", text)
    assert "Settings: f16." in text


def test_the_boards_and_the_settings_are_named(diff):
    text = diff("--from", "rk3588:cortex-a76", "--to", "graviton3", "--fast-math", "--threads", "4")
    assert "Settings: f32, fast math, 4 threads." in text
    assert "rk3588:cortex-a76 is cortex-a76" in text
    assert "graviton3 is neoverse-v1" in text


def test_the_board_of_both_sides_is_named(diff):
    assert "graviton3 is neoverse-v1" in diff("-t", "graviton3", "--from", "52.3.0")


def test_what_the_new_side_rejects_is_said_first(diff):
    text = diff("--from", "cortex-a76", "--to", "cortex-a53", "--dtype", "f16")
    assert text.index("On cortex-a53, the new side rejects 2 of") < text.index("2 layers differ")


def test_an_override_that_decided_nothing_is_said(diff, tmp_path):
    plugin = write_plugin(tmp_path / "idle.py", hook("select_gemm_kernel(problem)", "None"))
    assert "The plugin idle decided nothing" in diff("-t", "g76", "--plugin", plugin)
