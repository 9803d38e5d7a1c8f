"""Long node names keep the part that tells them apart."""

import pytest

from fused_names import fused_conv, fused_depthwise
from kernelpick.reports.names import short_names

FUSED = [name(block) for block in range(1, 13) for name in (fused_depthwise, fused_conv)]
PATHS = [
    f"/encoder/layer.{layer}/attention/self/{part}/{op}"
    for layer in range(12)
    for part in ("query", "key", "value")
    for op in ("MatMul", "Add")
]
DOTTED = [
    f"model.decoder.layers.{i}.self_attn.{part}_proj.linear" for i in range(12) for part in "qkv"
]
JOINED = [f"{head}{'x' * 200}" for head in ("first", "second")]
MIDDLE = [f"{'x' * 200}{middle}{'y' * 200}" for middle in ("first", "second")]


@pytest.mark.parametrize("width", [24, 32, 48])
@pytest.mark.parametrize("names", [FUSED, PATHS, DOTTED, JOINED, MIDDLE], ids=lambda n: n[0][:9])
def test_names_fit_and_stay_distinct(names, width):
    short = short_names(names, width).values()
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= width


@pytest.mark.parametrize(
    ("names", "name", "width", "short"),
    [
        (FUSED, fused_conv(3), 24, "model/conv2d_3/Conv2D1"),
        (FUSED, fused_depthwise(3), 20, "…depthwise_conv2d_3…"),
        (FUSED, fused_depthwise(3), 40, "model/depthwise_conv2d_3/BiasAdd"),
        (PATHS, PATHS[0], 24, "…layer.0…query/MatMul"),
        (["a/Relu;a/Conv;z/Conv", "b/Relu;b/Conv;z/Conv"], "a/Relu;a/Conv;z/Conv", 12, "a/Conv"),
        (["a/Relu;a/Conv", *FUSED], "a/Relu;a/Conv", 24, "a/Relu;a/Conv"),
        (["", ";" * 30], "", 12, ""),
        (["a\x1b[0m"], "a\x1b[0m", 12, "a\\x1b[0m"),
    ],
    ids=["fused", "own-step", "op-not-variable", "path", "shared", "fits", "empty", "control"],
)
def test_the_part_that_is_kept(names, name, width, short):
    assert short_names(names, width)[name] == short


def test_a_part_of_a_node_that_is_not_shown_is_still_not_ones_own():
    name = "a/Relu;a/Conv;z/Conv"
    assert short_names([name], 12, others=["z/Relu;z/Conv"]) == {name: "a/Conv"}


def test_names_that_cannot_all_be_told_apart_keep_their_rarest_steps():
    assert short_names(PATHS, 14)[PATHS[0]] == "…layer.0…self…"


def test_a_number_keeps_some_of_the_word_before_it():
    short = short_names(["convolution_1", "convolution_2"], 12)
    assert list(short.values()) == ["…nvolution_1", "…nvolution_2"]
