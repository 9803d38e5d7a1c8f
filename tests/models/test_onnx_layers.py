"""Convolutions and products in ONNX. Expected values follow from the ONNX operator spec."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from conv_cases import spelt_out
from kernelpick.models import Gap, read_model
from kernelpick.questions.problems import Layer
from onnx_files import OnnxGraph

ONE = np.float32(1)
AT_ZERO = {"input_zero_point": 0, "weights_zero_point": 0}
# The scales in these tests make a multiplier of 1.
SCALED = AT_ZERO | {"left_shift": True}


def last(graph, folder, **options):
    return read_model(graph.save(folder), **options).nodes[-1]


def only_layer(graph, folder, **options):
    nodes = read_model(graph.save(folder), **options).nodes
    (found,) = (node for node in nodes if node.op.endswith(("Conv", "Gemm", "MatMul", "Integer")))
    return found


def conv(op="conv", **fields):
    return Layer(op=op, **spelt_out(size=(10, 13), channels=(4, 8), kernel=(3, 2), **fields))


CONVOLUTIONS = {
    "plain": ((8, 4, 3, 2), {}, conv()),
    "pads-are-starts-then-ends": (
        (8, 4, 3, 2),
        {"pads": [1, 2, 3, 4]},
        conv(pad_top=1, pad_left=2, pad_bottom=3, pad_right=4),
    ),
    "strides-and-dilations": (
        (8, 4, 3, 2),
        {"strides": [2, 3], "dilations": [4, 5]},
        conv(stride_h=2, stride_w=3, dilation_h=4, dilation_w=5),
    ),
    "same-upper": (
        (8, 4, 3, 2),
        {"auto_pad": "SAME_UPPER", "strides": [2, 1]},
        conv(stride_h=2, pad_bottom=1, pad_right=1),
    ),
    "same-lower": (
        (8, 4, 3, 2),
        {"auto_pad": "SAME_LOWER", "strides": [2, 1]},
        conv(stride_h=2, pad_top=1, pad_left=1),
    ),
    "same-dilated": (
        (8, 4, 3, 2),
        {"auto_pad": "SAME_UPPER", "dilations": [2, 3]},
        conv(dilation_h=2, dilation_w=3, pad_top=2, pad_bottom=2, pad_left=1, pad_right=2),
    ),
    "valid": ((8, 4, 3, 2), {"auto_pad": "VALID"}, conv()),
    "valid-wins-over-pads": ((8, 4, 3, 2), {"auto_pad": "VALID", "pads": [1] * 4}, conv()),
    "depthwise": ((4, 1, 3, 2), {"group": 4}, conv(op="depthwise", out_c=4)),
    "depth-multiplier": ((8, 1, 3, 2), {"group": 4}, conv(op="depthwise")),
}


@pytest.mark.parametrize(
    ("auto_pad", "pad", "in_h"), [("SAME_UPPER", 0, 10), ("VALID", 1, 8), ("NOTSET", 2, 12)]
)
def test_auto_pad_wins_over_pads_in_the_next_layers_shape(tmp_path, auto_pad, pad, in_h):
    graph = OnnxGraph()
    window = {"kernel_shape": [3, 3], "auto_pad": auto_pad, "pads": [pad] * 4}
    pooled = graph.node("MaxPool", graph.input([1, 4, 10, 13]), **window)
    graph.node("Conv", pooled, graph.weights(8, 4, 3, 2))
    assert last(graph, tmp_path).problem == conv(in_h=in_h, in_w=in_h + 3)


@pytest.mark.parametrize(
    ("weights", "attributes", "layer"), CONVOLUTIONS.values(), ids=CONVOLUTIONS
)
def test_convolution(tmp_path, weights, attributes, layer):
    graph = OnnxGraph()
    graph.node("Conv", graph.input([1, 4, 10, 13]), graph.weights(*weights), **attributes)
    node = last(graph, tmp_path)
    assert (node.problem, node.note) == (layer, "")


def test_one_channel_is_not_depthwise(tmp_path):
    graph = OnnxGraph()
    graph.node("Conv", graph.input([5, 1, 10, 13]), graph.weights(8, 1, 3, 2))
    assert last(graph, tmp_path).problem == conv(in_c=1, batch=5)


def test_1d_convolution_is_an_image_of_one_row(tmp_path):
    graph = OnnxGraph()
    graph.node("Conv", graph.input([1, 4, 13]), graph.weights(8, 4, 2), pads=[1, 2], strides=[3])
    expected = conv(in_h=1, kernel_h=1, pad_left=1, pad_right=2, stride_w=3)
    assert last(graph, tmp_path).problem == expected


def test_convolution_weights_that_are_not_stored(tmp_path):
    graph = OnnxGraph()
    x, weights = graph.input([1, 4, 10, 13]), graph.input([8, 4, 3, 2], name="w")
    graph.node("Conv", x, weights)
    graph.node("Conv", x, graph.node("Relu", weights))
    given, _, computed = read_model(graph.save(tmp_path)).nodes
    assert given.problem == conv()
    assert "taken as constant" in given.note
    assert (computed.problem, computed.note) == (conv(weights_constant=False), "")


PRODUCTS = {
    "fc": ([5, 7], [7, 3], True, Layer(op="fc", m=5, n=3, k=7)),
    "fc-batch-joins-m": ([2, 5, 7], [7, 3], True, Layer(op="fc", m=10, n=3, k=7)),
    "fc-leading-one": ([2, 5, 7], [1, 7, 3], True, Layer(op="fc", m=10, n=3, k=7)),
    "fc-vectors": ([7], [7], True, Layer(op="fc", m=1, n=1, k=7)),
    "constant-batches": ([2, 5, 7], [2, 7, 3], True, Layer(op="matmul", m=5, n=3, k=7, b=2)),
    "heads": ([2, 4, 5, 7], [2, 4, 7, 3], False, Layer(op="matmul", m=5, n=3, k=7, b=8)),
    "broadcast": ([2, 1, 5, 7], [4, 7, 3], False, Layer(op="matmul", m=5, n=3, k=7, b=8)),
}


@pytest.mark.parametrize("case", PRODUCTS)
def test_matmul(tmp_path, case):
    lhs, rhs, constant, layer = PRODUCTS[case]
    graph = OnnxGraph()
    right = graph.weights(*rhs) if constant else graph.input(rhs, name="y")
    graph.node("MatMul", graph.input(lhs), right)
    node = last(graph, tmp_path)
    assert node.problem == layer
    assert ("broadcast" in node.note) == (case == "broadcast")


def test_gemm(tmp_path):
    graph = OnnxGraph()
    x = graph.input([7, 5])
    graph.node("Gemm", x, graph.weights(3, 7), transA=1, transB=1)
    graph.node("Gemm", x, graph.input([3, 5], name="y"), transB=1)
    assert [node.problem for node in read_model(graph.save(tmp_path)).nodes] == [
        Layer(op="fc", m=5, n=3, k=7),
        Layer(op="matmul", m=7, n=3, k=5, adj_rhs=True),
    ]


def test_weights_stay_constant_through_other_nodes(tmp_path):
    graph = OnnxGraph()
    stored = helper.make_tensor("", TensorProto.FLOAT16, [30, 70], [0] * 2100)
    weights = graph.node("Cast", graph.node("Constant", value=stored), to=TensorProto.FLOAT)
    graph.node("MatMul", graph.input([5, 70]), graph.node("Transpose", weights))
    assert last(graph, tmp_path).problem == Layer(op="fc", m=5, n=30, k=70)


@pytest.mark.parametrize(
    ("stored", "per_channel", "dtype"), [("i1", True, "qasymm8_signed"), ("u1", False, "qasymm8")]
)
def test_qdq(tmp_path, stored, per_channel, dtype):
    graph = OnnxGraph()
    x = graph.requantized(graph.input([1, 4, 10, 13]), stored)
    weights = graph.quantized_weights(8, 4, 3, 2, dtype=stored, per_channel=per_channel)
    graph.requantized(graph.node("Conv", x, weights), stored)
    expected = conv(dtype=dtype, per_channel=per_channel, **SCALED)
    assert only_layer(graph, tmp_path).problem == expected
    assert only_layer(graph, tmp_path, dtype="f16").problem == conv(dtype="f16")


def test_qdq_fuses_a_relu_that_comes_before_the_quantizer(tmp_path):
    graph = OnnxGraph()
    x = graph.requantized(graph.input([1, 4, 10, 13]))
    graph.requantized(
        graph.node("Relu", graph.node("Conv", x, graph.quantized_weights(8, 4, 3, 2)))
    )
    nodes = {node.op: node for node in read_model(graph.save(tmp_path)).nodes}
    assert nodes["Conv"].problem == conv(dtype="qasymm8_signed", activation=True, **SCALED)
    assert (nodes["Relu"].problem, nodes["Relu"].note) == (None, "fused into the layer before it")


def test_quantized_weights_alone_leave_a_float_layer(tmp_path):
    graph = OnnxGraph()
    graph.node("MatMul", graph.input([5, 7]), graph.quantized_weights(7, 3, per_channel=True))
    node = last(graph, tmp_path)
    assert node.problem == Layer(op="fc", m=5, n=3, k=7)
    assert "only its weights are quantized" in node.note


@pytest.mark.parametrize("op", ["QLinearConv", "ConvInteger", "QLinearMatMul", "MatMulInteger"])
def test_integer_ops(tmp_path, op):
    graph = OnnxGraph()
    x, zero = graph.input([1, 4, 10, 13], TensorProto.UINT8), np.uint8(0)
    weights = graph.weights(*((8, 4, 3, 2) if "Conv" in op else (13, 3)), dtype="u1")
    scaled = (x, ONE, zero, weights, ONE, zero, ONE, zero)
    graph.node(op, *(scaled if op.startswith("QLinear") else (x, weights)))
    fields = {"dtype": "qasymm8"} | (SCALED if op.startswith("QLinear") else AT_ZERO)
    product = Layer(op="fc", m=40, n=3, k=13, **fields)
    assert last(graph, tmp_path).problem == (conv(**fields) if "Conv" in op else product)


def test_shapes_and_types_pass_through_onnx_runtimes_quantized_ops(tmp_path):
    graph = OnnxGraph()
    x, q = graph.input([1, 4, 10, 13], TensorProto.INT8), (ONE, np.int8(0))
    extra = {"domain": "com.microsoft"}
    x = graph.node("QLinearAdd", x, *q, x, *q, *q, **extra)
    x = graph.node("QLinearConcat", *q, x, *q, x, *q, axis=1, **extra)
    x = graph.node("Flatten", graph.node("QLinearGlobalAveragePool", x, *q, *q, **extra))
    weights = graph.weights(3, 8, dtype="i1"), np.ones(3, "f4"), np.zeros(3, "i1")
    graph.node("QGemm", x, *q, *weights, "", *q, transB=1, **extra)
    expected = Layer(op="fc", m=1, n=3, k=8, dtype="qasymm8_signed", per_channel=True, **SCALED)
    node = last(graph, tmp_path)
    assert (node.problem, node.note) == (expected, "")


def test_each_layer_has_its_own_type(tmp_path):
    graph = OnnxGraph()
    x = graph.node("MatMul", graph.input([5, 7]), graph.weights(7, 7))
    x = graph.node("Cast", x, to=TensorProto.FLOAT16)
    graph.node("MatMul", x, graph.weights(7, 7, dtype="f2"))
    first, _, second = read_model(graph.save(tmp_path)).nodes
    assert (first.problem.dtype, second.problem.dtype) == ("f32", "f16")


GAPS = {
    "grouped": ("Conv", [1, 4, 9, 9], (8, 2, 3, 3), {"group": 2}, Gap.CANNOT_RUN, "2 groups"),
    "3d": ("Conv", [1, 4, 9, 9, 9], (8, 4, 3, 3, 3), {}, Gap.NOT_MODELLED, "3-D"),
    "transposed": ("ConvTranspose", [1, 4, 9, 9], (4, 8, 3, 3), {}, Gap.NOT_MODELLED, "transposed"),
    "einsum": ("Einsum", [2, 3], (3, 4), {"equation": "ij,jk"}, Gap.NOT_MODELLED, "einsum"),
    "recurrent": ("LSTM", [2, 1, 3], (1, 8, 3), {}, Gap.NOT_MODELLED, "recurrent"),
    "attention": ("Attention", [1], (1,), {"domain": "com.microsoft"}, Gap.NOT_MODELLED, "form"),
    "custom": ("Conv", [1, 4, 9, 9], (8, 4, 3, 3), {"domain": "acme"}, Gap.NOT_MODELLED, "custom"),
    "empty": ("MatMul", [0, 3], (3, 5), {}, Gap.NO_CHOICE, "empty"),
    "wrong-channels": ("Conv", [1, 5, 9, 9], (8, 4, 3, 3), {}, Gap.CANNOT_RUN, "not valid"),
    "kernel-too-large": ("Conv", [1, 4, 2, 2], (8, 4, 3, 3), {}, Gap.CANNOT_RUN, "not valid"),
    "no-stride": ("Conv", [1, 4, 9], (8, 4, 3), {"strides": [0]}, Gap.CANNOT_RUN, "not valid"),
    "wrong-depth": ("MatMul", [2, 3], (4, 5), {}, Gap.CANNOT_RUN, "not valid"),
}


@pytest.mark.parametrize("case", GAPS)
def test_what_is_not_planned_says_why(tmp_path, case):
    op, data, weights, attributes, gap, words = GAPS[case]
    graph = OnnxGraph()
    graph.node(op, graph.input(data), graph.weights(*weights), **attributes)
    node = last(graph, tmp_path)
    assert (node.op, node.problem, node.gap) == (op, None, gap)
    assert words in node.note


def test_every_node_is_listed_and_unnamed_ones_go_by_their_output(tmp_path):
    graph = OnnxGraph()
    graph.node("Flatten", graph.node("Relu", graph.input([1, 4]), name="first"))
    model = read_model(graph.save(tmp_path))
    assert model.name == "net"
    assert [(node.name, node.op) for node in model.nodes] == [("first", "Relu"), ("t1", "Flatten")]
