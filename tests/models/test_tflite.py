"""TFLite models. Expected values follow from the TFLite op definitions."""

import numpy as np
import pytest

from conv_cases import spelt_out
from kernelpick.errors import InputError
from kernelpick.models import Gap, read_model
from kernelpick.questions.problems import Layer
from tflite_files import VALID, TfliteGraph

RELU6 = 3


def last(graph, folder, **options):
    return read_model(graph.save(folder), **options).nodes[-1]


def conv(op="conv", **fields):
    return Layer(op=op, **spelt_out(size=(10, 13), channels=(4, 8), kernel=(3, 2), **fields))


CONVOLUTIONS = {
    "valid": ((8, 3, 2, 4), {"Padding": VALID}, conv()),
    "same": ((8, 3, 2, 4), {}, conv(pad_top=1, pad_bottom=1, pad_right=1)),
    "same-strided": (
        (8, 3, 2, 4),
        {"StrideH": 2, "StrideW": 3},
        conv(stride_h=2, stride_w=3, pad_bottom=1, pad_right=1),
    ),
    "same-dilated": (
        (8, 3, 2, 4),
        {"DilationHFactor": 2, "DilationWFactor": 3},
        conv(dilation_h=2, dilation_w=3, pad_top=2, pad_bottom=2, pad_left=1, pad_right=2),
    ),
    "fused": (
        (8, 3, 2, 4),
        {"Padding": VALID, "FusedActivationFunction": RELU6},
        conv(activation=True),
    ),
    "depthwise": (
        (1, 3, 2, 8),
        {"Padding": VALID, "kind": "DEPTHWISE_CONV_2D"},
        conv(op="depthwise"),
    ),
    "a-group-for-each-channel": ((8, 3, 2, 1), {"Padding": VALID}, conv(op="depthwise")),
}


@pytest.mark.parametrize(("weights", "options", "layer"), CONVOLUTIONS.values(), ids=CONVOLUTIONS)
def test_convolution(tmp_path, weights, options, layer):
    graph = TfliteGraph()
    graph.conv(graph.input((1, 10, 13, 4)), graph.weights(*weights), (), **options)
    node = last(graph, tmp_path)
    assert (node.problem, node.note) == (layer, "")


@pytest.mark.parametrize(
    ("stored", "scales", "dtype"), [("i1", [1] * 8, "qasymm8_signed"), ("u1", [1], "qasymm8")]
)
def test_quantized(tmp_path, stored, scales, dtype):
    graph = TfliteGraph()
    x = graph.input((1, 10, 13, 4), dtype=stored, scales=[1])
    graph.conv(x, graph.weights(8, 3, 2, 4, dtype=stored, scales=scales), (), Padding=VALID)
    expected = conv(
        dtype=dtype, per_channel=len(scales) > 1, input_zero_point=0, weights_zero_point=0
    )
    assert last(graph, tmp_path).problem == expected


def test_hybrid_layers_cannot_run_until_given_a_type(tmp_path):
    graph = TfliteGraph()
    weights = graph.weights(8, 3, 2, 4, dtype="i1", scales=[1])
    graph.conv(graph.input((1, 10, 13, 4)), weights, (), Padding=VALID)
    node = last(graph, tmp_path)
    assert (node.problem, node.gap) == (None, Gap.CANNOT_RUN)
    assert "hybrid" in node.note
    assert last(graph, tmp_path, dtype="f32").problem == conv()


def test_half_weights_behind_dequantize_are_f32(tmp_path):
    graph = TfliteGraph()
    weights = graph.op("DEQUANTIZE", graph.weights(3, 7, dtype="f2"), out=(3, 7))
    graph.op("FULLY_CONNECTED", graph.input((2, 5, 7)), weights, out=(10, 3))
    assert last(graph, tmp_path).problem == Layer(op="fc", m=10, n=3, k=7)


def test_a_file_stripped_of_its_weights(tmp_path):
    graph = TfliteGraph()
    graph.op("FULLY_CONNECTED", graph.input((5, 7)), graph.tensor((3, 7)), out=(5, 3))
    assert last(graph, tmp_path).problem == Layer(op="fc", m=5, n=3, k=7)


def test_batch_matmul(tmp_path):
    graph = TfliteGraph()
    x, y = graph.input((2, 4, 7, 5)), graph.input((2, 4, 3, 7), name="y")
    x = graph.op("BATCH_MATMUL", x, y, out=(), options="BatchMatMul", AdjX=True, AdjY=True)
    graph.op("BATCH_MATMUL", x, graph.weights(3, 9), out=())
    assert [node.problem for node in read_model(graph.save(tmp_path)).nodes] == [
        Layer(op="matmul", m=5, n=3, k=7, b=8, adj_lhs=True, adj_rhs=True),
        Layer(op="matmul", m=5, n=9, k=3, b=8),  # Constant, and yet no fc: Arm NN keeps it.
    ]


@pytest.mark.parametrize(
    ("kind", "gap", "words"),
    [
        ("CONV_2D", Gap.CANNOT_RUN, "2 groups"),
        ("AcmeMagic", Gap.NOT_MODELLED, "custom"),
        ("TRANSPOSE_CONV", Gap.NOT_MODELLED, "transposed"),
        ("CONV_3D", Gap.NOT_MODELLED, "3-D"),
        ("UNIDIRECTIONAL_SEQUENCE_LSTM", Gap.NOT_MODELLED, "recurrent"),
        ("STABLEHLO_DOT_GENERAL", Gap.NOT_MODELLED, "StableHLO"),
    ],
)
def test_what_is_not_planned_says_why(tmp_path, kind, gap, words):
    graph = TfliteGraph()
    graph.conv(graph.input((1, 9, 9, 4)), graph.weights(8, 3, 3, 2), (), kind)
    node = last(graph, tmp_path)
    assert (node.op, node.problem, node.gap) == (kind, None, gap)
    assert words in node.note


def test_every_subgraph_is_listed(tmp_path):
    main, body, other = TfliteGraph(), TfliteGraph("body"), TfliteGraph("encode")
    main.op("WHILE", main.input((5, 7)), out=(5, 7), options="While", BodySubgraphIndex=1)
    for graph, rows in ((body, 5), (body, -1), (other, -1)):
        graph.op("FULLY_CONNECTED", graph.input((rows, 7)), graph.weights(3, 7), out=(rows, 3))
    loop, fixed, growing, entry = read_model(
        main.save(tmp_path, body, other), dims={"batch": 4}
    ).nodes
    assert (loop.gap, loop.note) == (Gap.NOT_MODELLED, "control flow is not modelled")
    assert (fixed.name, fixed.problem.m) == ("body/t2", 5)
    assert "another op calls its subgraph" in fixed.note
    assert (growing.problem, growing.gap) == (None, Gap.NOT_MODELLED)
    assert (entry.name, entry.problem.m) == ("encode/t2", 4)


def test_only_a_batch_has_a_saved_size(tmp_path):
    graph = TfliteGraph()
    x = graph.input((-1, -1, -1, 4), name="image")
    x = graph.conv(x, graph.weights(4, 3, 3, 4), (-1, -1, -1, 4), StrideH=2, StrideW=2)
    graph.conv(x, graph.weights(8, 3, 2, 4), (-1, -1, -1, 8), Padding=VALID)
    with pytest.raises(InputError, match=r"Add --dim image\.1=SIZE --dim image\.2=SIZE$"):
        last(graph, tmp_path)
    sizes = {"image.1": 20, "image.2": 25}
    node = last(graph, tmp_path, dims=sizes)
    assert node.problem == conv()
    assert "saved batch size, 1" in node.note
    node = last(graph, tmp_path, dims=sizes | {"batch": 3})
    assert (node.problem, node.note) == (conv(batch=3), "")


def test_saved_shapes_are_not_believed_after_a_resize(tmp_path):
    graph = TfliteGraph()
    x = graph.op("AcmeMagic", graph.input((-1, 7)), out=(1, 7))
    graph.op("FULLY_CONNECTED", x, graph.weights(3, 7), out=(1, 3))
    assert last(graph, tmp_path).problem.m == 1
    node = last(graph, tmp_path, dims={"batch": 2})
    assert (node.problem, node.gap) == (None, Gap.NOT_MODELLED)
    assert "'AcmeMagic' node 't1'" in node.note


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [("FILL", ([2], -1)), ("TILE", ([[2**31 - 1]], [[2**31 - 1] * 2] * 2)), ("SPLIT", ([5], [1]))],
    ids=["missing-input", "nested-counts", "no-such-axis"],
)
def test_nonsense_inputs_leave_the_next_layer_unplanned(tmp_path, kind, inputs):
    graph = TfliteGraph()
    x = graph.op(kind, *inputs, out=graph.tensor((-1,), "i4"))
    graph.op("BATCH_MATMUL", x, graph.input((2, 2)), out=())
    node = last(graph, tmp_path)
    assert node.problem is None
    assert node.note


OPEN = (-1, -1, -1, -1)


def flattened_by_shape(g, x):
    shape = g.op("SHAPE", x, out=g.tensor((4,), "i4"))
    first = g.tensor((), "i4")
    g.op("STRIDED_SLICE", shape, [0], [1], [1], out=first, options="StridedSlice", ShrinkAxisMask=1)
    doubled = g.op("MUL", first, np.array(2), out=g.tensor((), "i4"))
    sizes = g.op("PACK", doubled, np.array(-1), np.array(5), np.array(8), out=g.tensor((4,), "i4"))
    return g.op("RESHAPE", x, sizes, out=OPEN)


def split(kind, *inputs):
    return lambda g, x: g.op(
        kind, *(x if each is ... else each for each in inputs), out=[g.tensor(OPEN), g.tensor(OPEN)]
    )[1]


def op(kind, *inputs, **options):
    return lambda g, x: g.op(kind, x, *inputs, out=OPEN, **options)


POOL = {"options": "Pool2D", "FilterHeight": 3, "FilterWidth": 2, "StrideH": 2, "StrideW": 3}
# The input is [3, 10, 12, 8].
SHAPES = {
    "pool-same": (op("MAX_POOL_2D", **POOL), (3, 5, 4, 8)),
    "pool-valid": (op("AVERAGE_POOL_2D", Padding=VALID, **POOL), (3, 4, 4, 8)),
    "pad": (op("PAD", [[0, 0], [1, 2], [3, 4], [0, 1]]), (3, 13, 19, 9)),
    "resize": (op("RESIZE_BILINEAR", [20, 30]), (3, 20, 30, 8)),
    "mean": (op("MEAN", [1, -2], options="Reducer", KeepDims=True), (3, 1, 1, 8)),
    "transpose": (op("TRANSPOSE", [0, 3, 1, 2]), (3, 8, 10, 12)),
    "slice": (op("SLICE", [0, 2, 3, 0], [-1, 4, -1, 8]), (3, 4, 9, 8)),
    "strided-slice": (
        op("STRIDED_SLICE", [0, 1], [0, -1], [1, 2], options="StridedSlice", EndMask=1),
        (3, 4, 12, 8),
    ),
    "gather": (op("GATHER", [0, 1], options="Gather", Axis=2), (3, 10, 2, 8)),
    "tile": (op("TILE", [1, 2, 1, 3]), (3, 20, 12, 24)),
    "depth-to-space": (op("DEPTH_TO_SPACE", options="DepthToSpace", BlockSize=2), (3, 20, 24, 2)),
    "space-to-depth": (op("SPACE_TO_DEPTH", options="SpaceToDepth", BlockSize=2), (3, 5, 6, 32)),
    "space-to-batch": (op("SPACE_TO_BATCH_ND", [2, 3], [[1, 1], [0, 0]]), (18, 6, 4, 8)),
    "batch-to-space": (op("BATCH_TO_SPACE_ND", [1, 3], [[0, 0], [1, 2]]), (1, 10, 33, 8)),
    "split": (split("SPLIT", np.array(3), ...), (3, 10, 12, 4)),
    "split-v": (split("SPLIT_V", ..., [3, -1], np.array(1)), (3, 7, 12, 8)),
    "concatenation": (
        lambda g, x: g.op("CONCATENATION", x, x, out=OPEN, options="Concatenation", Axis=-1),
        (3, 10, 12, 16),
    ),
    "broadcast": (lambda g, x: g.op("ADD", g.weights(8), x, out=OPEN), (3, 10, 12, 8)),
    "computed-reshape": (flattened_by_shape, (6, 12, 5, 8)),
}


@pytest.mark.parametrize(("make", "shape"), SHAPES.values(), ids=SHAPES)
def test_shapes_follow_the_sizes_given(tmp_path, make, shape):
    graph = TfliteGraph()
    x = make(graph, graph.input((-1, -1, 12, 8)))
    graph.conv(x, graph.weights(1, 1, 1, shape[3]), OPEN)
    layer = last(graph, tmp_path, dims={"batch": 3, "x.1": 10}).problem
    assert (layer.batch, layer.in_h, layer.in_w, layer.in_c) == shape
