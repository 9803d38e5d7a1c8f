"""The kernel types that take no block sizes get one answer, however it is asked for."""

import json

import pytest

from command import csv_rows, rows_of, run
from kernelpick import GemmConfig, Selector, TiledGemm, hookimpl
from kernelpick.maps import Blank, decision_map, make_slice
from kernelpick.questions.vocabulary import NoAnswer

pytestmark = pytest.mark.parametrize("kernel", ["native_v1", "reshaped_v1"])
RULE = "takes-no-block-sizes"


class Override:
    @hookimpl
    def configure_reshaped(self, problem):
        return GemmConfig(2, 2, 2)


@pytest.mark.parametrize("plugins", [[], [Override()]], ids=["stock", "override"])
def test_in_python(kernel, plugins):
    selector, problem = Selector("g71", "20.05", plugins), TiledGemm(kernel=kernel, m=8, n=8, k=8)
    decision = selector.select("gemm-config", problem)
    assert decision.answer is NoAnswer.NOT_APPLICABLE
    assert (decision.plugin, decision.rule, decision.fallback) == ("default", RULE, False)
    assert selector.trace("gemm-config", problem).decision == decision
    columns = selector.batch("gemm-config", kernel=[kernel, "reshaped"], m=8, n=8, k=8)
    assert columns.answered.tolist() == [False, True]
    assert (columns["m0"][0], columns["n0"][0]) == (NoAnswer.NOT_APPLICABLE, None)
    assert columns["rule"][0] == RULE


def test_select_and_batch_leave_the_block_sizes_empty(kernel):
    batch = run("batch", "gemm-config", "-", "-t", "g71", stdin=f"kernel,m,n,k\n{kernel},8,8,8\n")
    assert batch.stdout.splitlines()[1] == f"{kernel},8,8,8,,,,,,,,,,,default,{RULE},0"
    select = f"select gemm-config -t g71 --kernel {kernel} --m 8 --n 8 --k 8".split()
    (row,) = csv_rows(*select)
    assert rows_of(batch)[0].items() <= row.items()
    assert json.loads(run(*select, "--format", "json").stdout)["m0"] == ""
    assert "take no block sizes" in run(*select).stdout


def test_a_map_has_nothing_to_show(kernel):
    where = make_slice("gemm-config", {"kernel": kernel}, x_range="1:4", y_range="1:4")
    assert decision_map(Selector("g71"), where).labels == (Blank.NOT_ASKED,)
