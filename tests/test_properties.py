"""Seeded properties of every kind of question, on every target."""

import pytest

from kernelpick import Selector
from kernelpick.questions.kinds import KINDS
from kernelpick.targets import catalogue
from problems import random_rows
from recorded import answers

pytestmark = pytest.mark.slow

TARGETS = [*catalogue(), "cpu+neon", "cpu+neon+fp16+dot+sve+sve2+sme+sme2"]
STOCK = "midgard,bifrost,valhall,cpu-neon-sve"


def assert_paths_agree(selector, seed):
    for kind in KINDS.values():
        if selector.target.takes(kind):
            rows = random_rows(kind.name, 60, seed)
            answers(selector, kind.name, rows)  # It asserts that the evaluators agree.


@pytest.mark.parametrize("target", TARGETS)
def test_no_valid_problem_crashes_and_the_paths_agree(target):
    assert_paths_agree(Selector(target), seed=TARGETS.index(target))


@pytest.mark.parametrize("target", ["t800", "g76", "g715", "g720", "cpu+neon+sve"])
def test_every_hook_answers_with_no_plugin_installed(target, monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", STOCK)
    assert_paths_agree(Selector(target), seed=1)


@pytest.mark.parametrize("release", ["20.05", "g76-f16-fix", "21.05", "22.08", "23.11"])
def test_layers_of_old_releases_agree_too(release):
    selector, rows = Selector("g77", release), random_rows("layer", 200, seed=2)
    assert {answer["cl_kernel"] for answer in answers(selector, "layer", rows)} == {"", "unknown"}
