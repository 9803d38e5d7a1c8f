"""A selector in a user's program: its target, threads, processes and types."""

import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from kernelpick import (
    Gemm,
    InputError,
    Matmul,
    Selector,
)
from plugin_files import EXPERIMENT, write_plugin
from problems import random_problems
from processes import python


def test_the_active_target(monkeypatch):
    assert Selector("G76").target.name == "mali-g76"
    with pytest.raises(InputError, match="Did you mean mali-g76"):
        Selector("mail-g76")
    monkeypatch.setenv("KERNELPICK_TARGET", "g77")
    assert [Selector(name).target.name for name in (None, "g71")] == ["mali-g77", "mali-g71"]


def _decide_all(selector):
    problems = random_problems("layer", 150)
    columns = selector.batch("gemm", m=range(1, 5000), n=128, k=1152)
    return [*map(selector.select_layer_kernel, problems)], list(columns["kernel"])


@pytest.mark.slow
def test_threads_may_share_a_selector():
    expected, shared = _decide_all(Selector("g715")), Selector("g715")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(_decide_all, [shared] * 8)) == [expected] * 8


def test_a_selector_goes_to_a_process_pool_with_its_plugins(tmp_path):
    experiment = write_plugin(tmp_path / "experiment.py", EXPERIMENT)
    problems = [Gemm(m=rows, n=128, k=1152) for rows in (32, 784)]
    selector = Selector("g76", release="23.05", plugins=[experiment])
    expected = [selector.select_gemm_kernel(problem) for problem in problems]
    assert pickle.loads(pickle.dumps(selector)).release == "23.05"
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert list(pool.map(selector.select_gemm_kernel, problems)) == expected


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


def test_a_hook_refuses_another_hooks_problem():
    with pytest.raises(InputError, match="select_gemm_kernel takes a Gemm"):
        Selector("g76").select_gemm_kernel(Matmul(1, 1, 1))
