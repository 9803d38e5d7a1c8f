"""Seeded properties of every kind of question, on every target."""

import pytest

import recorded
from kernelpick import NotKnownError, Selector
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


@pytest.mark.parametrize(
    ("target", "release", "kind", "message"),
    [
        ("g715", "22.05", "gemm", "the first release that does is 22.08"),
        ("cpu+neon", "21.11", "ukernel", "known for 22.02 to 53.2.0"),
        ("g76", "23.08", "matmul", "known for 23.11 to 52.6.0"),
        ("g76", "g71-gemm-fix", "conv", "known for 20.05 to 52.6.0, and for before-g76-f16-fix"),
        ("neoverse-v1", "23.02", "cpu-gemm", "known for 23.05.1 to"),
    ],
)
def test_what_is_not_known_is_an_error_that_says_what_is(target, release, kind, message):
    with pytest.raises(NotKnownError, match=message):
        Selector(target, release).chain(kind)


def test_targets_begin_in_the_recorded_release():
    firsts = {row["target"]: row["first_release"] for row in recorded.rows("history/targets")}
    firsts["mali-g1"] = "52.5.0"  # The recorded list ends at 52.3.0.
    assert {name: t.first_release for name, t in catalogue().items() if not t.is_cpu} == firsts
