"""Every recorded decision, through every evaluator."""

import pytest

import recorded
from kernelpick.questions.releases import Release
from kernelpick.targets.device import resolve_device

FILES = [
    *("gpu/gemm", "gpu/gemm-config", "gpu/matmul", "gpu/matmul-config", "gpu/conv", "gpu/layer"),
    *("gpu-52.6/gemm", "gpu-52.6/gemm-config", "gpu-52.6/matmul", "gpu-52.6/matmul-config"),
    *("gpu-52.6/conv", "gpu-52.6/layer"),
    *("cpu/conv", "cpu/ukernel", "cpu/cpu-gemm"),
    *("cpu-releases/ukernel", "cpu-releases/cpu-op", "cpu-releases/conv"),
    *("cpu-releases/cpu-gemm", "cpu-releases/layer", "cpu-releases/layer.zero-points"),
    *("history/gemm", "history/gemm-config", "history/conv", "history/matmul"),
    *("history/matmul-config", "history/ukernel", "history/add-mws"),
]
QUICK = [name for name in FILES if name.startswith("gpu") and name not in ("gpu/conv", "gpu/layer")]
CASES = [
    pytest.param(name, how, marks=() if how == "arrays" and name in QUICK else pytest.mark.slow)
    for name in FILES
    for how in recorded.PATHS
]


@pytest.mark.parametrize(("name", "how"), CASES)
def test_every_row_matches(name, how):
    rows = recorded.rows(name)
    wrong = recorded.mismatches(name.split("/")[1].partition(".")[0], rows, how, target="cpu+neon")
    assert rows
    assert not wrong, f"{len(wrong)} of {len(rows)} rows differ, such as {wrong[:3]}"


def test_every_device_name_matches():
    rows = recorded.rows("gpu/device")
    assert [resolve_device(row["device_name"], Release("52.3.0")).target for row in rows] == [
        row["target"] for row in rows
    ]
