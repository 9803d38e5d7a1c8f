"""The built-in workloads, and the networks that come with the onnx package."""

import functools
from collections import Counter

import onnx
import pytest

from kernelpick.errors import InputError
from kernelpick.models import Gap, read_model
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.problems import Layer
from onnx_files import LIGHT
from origins import decisions
from recorded import rows
from stock_selectors import stock


def layers(model):
    return [node.problem for node in model.nodes if isinstance(node.problem, Layer)]


def test_resnet50_equals_the_onnx_packages():
    nodes = read_model(LIGHT / "light_resnet50.onnx").nodes
    exported = [
        (node.name, node.op, node.problem) for node in nodes if node.op != "ConstantOfShape"
    ]
    assert [(node.name, node.op, node.problem) for node in read_model("resnet50").nodes] == exported


@pytest.mark.slow
@pytest.mark.parametrize("name", ["models/resnet50", "models/squeezenet", "gpu-52.6/resnet50"])
def test_layers_get_their_recorded_kernels(name):
    @functools.cache
    def problems(dtype):
        model = read_model(LIGHT / f"light_{name.partition('/')[2]}.onnx", dtype=dtype)
        return {node.name: node.problem for node in model.nodes}

    assert rows(name)
    for row in rows(name):
        selector, layer = (
            stock(row["target"], row.get("release")),
            problems(row["dtype"])[row["node"]],
        )
        (decision,) = decisions(selector, "layer", [layer])
        cells = KINDS["layer"].answer_cells(decision.answer)
        assert row | {column: str(cells[column]) for column in row if column in cells} == row


def test_mobilenet_v2_has_its_papers_300_million_multiply_adds():
    found = layers(read_model("mobilenet-v2"))
    assert Counter(layer.op for layer in found) == {"conv": 35, "depthwise": 17, "fc": 1}
    assert sum(layer.macs for layer in found) // 10**6 == 300


def test_bert_base_follows_its_dimensions():
    found = layers(read_model("BERT-Base", dims={"batch": 2, "sequence_length": 50}, dtype="f16"))
    assert {layer.dtype for layer in found} == {"f16"}
    assert Counter((layer.op, layer.m, layer.n, layer.k, layer.b) for layer in found) == {
        ("fc", 100, 768, 768, 1): 48,
        ("fc", 100, 3072, 768, 1): 12,
        ("fc", 100, 768, 3072, 1): 12,
        ("matmul", 50, 50, 64, 24): 12,
        ("matmul", 50, 64, 50, 24): 12,
        ("fc", 2, 768, 768, 1): 1,
    }


def test_a_quantized_workload_has_no_scales():
    nodes = read_model("resnet50", dtype="qasymm8").nodes
    found = {
        (node.op, node.problem.scales_unknown) for node in nodes if node.op in ("Sum", "Softmax")
    }
    assert found == {("Sum", True), ("Softmax", True)}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("resnet-50", {}, "Did you mean resnet50"),
        ("model.pt", {}, r"ends in \.onnx, \.tflite"),
        ("resnet50", {"dims": {"height": 8}}, "no dimension 'height'.*--dim batch=SIZE"),
        ("resnet50", {"dtype": "f23"}, "dtype cannot be 'f23'"),
        ("layers.csv", {"dims": {"batch": 8}}, "no dimension 'batch'"),
    ],
)
def test_mistakes(source, options, message):
    with pytest.raises(InputError, match=message):
        read_model(source, **options)


@pytest.mark.parametrize(
    "name",
    [
        *("bvlc_alexnet", "densenet121", "inception_v1", "inception_v2", "resnet50"),
        *("shufflenet", "squeezenet", "vgg19", "zfnet512"),
    ],
)
def test_every_layer_of_a_light_network_is_read(name):
    path = LIGHT / f"light_{name}.onnx"
    nodes = read_model(path).nodes
    assert [node.op for node in nodes] == [node.op_type for node in onnx.load(path).graph.node]
    for node in nodes:
        if node.op in ("Conv", "Gemm"):
            assert node.problem or "groups" in node.note
        else:
            assert node.gap == Gap.NO_CHOICE
