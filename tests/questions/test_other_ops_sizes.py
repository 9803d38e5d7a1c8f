"""A layer refuses a size that only another op reads, however it is given."""

import json

import pytest

from command import run
from csv_files import csv_text
from kernelpick import InputError, Layer, Selector
from kernelpick.lowering.saved_reader import read_plans

PRODUCT = {"m": 8, "n": 16, "k": 32}
CONV = {"in_h": 8, "in_w": 8, "in_c": 4, "out_c": 4, "kernel_h": 1, "kernel_w": 1}
SIZES = {"fc": PRODUCT, "matmul": PRODUCT, "conv": CONV, "depthwise": CONV}
FOREIGN = [
    *(
        (op, field)
        for op in ("fc", "matmul")
        for field in ("batch", "stride_w", "dilation_h", "pad_left", "in_c")
    ),
    *((op, field) for op in ("conv", "depthwise") for field in ("b", "m")),
    ("fc", "b"),
]


@pytest.mark.parametrize(("op", "field"), FOREIGN)
def test_every_way_in_refuses_it(op, field):
    cells = {"op": op, **SIZES[op], field: 2}
    named = rf"op {op} .*\b{field}\b.*2"
    with pytest.raises(InputError, match=named):
        Layer(**cells)
    with pytest.raises(InputError, match=named):
        Selector("g76").batch("layer", **cells | {field: [2, 2]})
    options = [f"--{name}={value}" for name, value in cells.items()]
    assert run("select", "layer", "-t", "g76", *options).exit_code == 2
    for command in (("plan",), ("batch", "layer")):
        result = run(*command, "-", "-t", "g76", stdin=csv_text([cells]))
        assert result.exit_code == 2
        assert f"line 2: op {op} " in result.stderr


def test_a_convolution_has_no_transposed_side():
    with pytest.raises(InputError, match="only a matrix product has transposed sides"):
        Layer(op="conv", **CONV, adj_rhs=True)


@pytest.mark.parametrize("op", SIZES)
def test_defaults_and_settings_are_accepted(op):
    settings = {"threads": 4, "fast_math": 1, "layout": "nchw", "input_zero_point": 3}
    cells = {"op": op, **SIZES[op], "batch": 1, "b": 1, "stride_h": 1, "pad_top": 0, **settings}
    assert run("plan", "-", "-t", "g76", stdin=csv_text([cells])).exit_code == 0


def test_a_saved_plan_that_holds_one_still_opens(tmp_path):
    cells = {"op": "fc", **PRODUCT}
    saved = json.loads(
        run("plan", "-", "-t", "g76", "--format", "json", stdin=csv_text([cells])).stdout
    )
    saved["plans"][0]["nodes"][0]["problem"] |= {"batch": 64, "stride_h": 2}
    (tmp_path / "plan.json").write_text(json.dumps(saved))
    (plan,) = read_plans(tmp_path / "plan.json")
    assert plan.nodes[0].node.problem == Layer(**cells)
