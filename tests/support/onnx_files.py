"""Building small ONNX models, and finding the networks that come with the onnx package."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"


class OnnxGraph:
    """Each method returns the name of the tensor that it adds."""

    def __init__(self, opset=17, prefix="t"):
        self.opset, self.prefix = opset, prefix
        self.nodes, self.inputs, self.initializers, self.declared = [], [], [], []
        self.functions = []

    def input(self, shape, element=TensorProto.FLOAT, name="x"):
        self.inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, values, dtype=None):
        name = f"{self.prefix}_constant{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def weights(self, *shape, dtype="f4"):
        return self.constant(np.zeros(shape, dtype))

    def node(self, op, *inputs, outputs=1, **attributes):
        """An input that is not a name becomes a constant."""
        inputs = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        names = [f"{self.prefix}{len(self.nodes)}{'_' * i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names[0] if outputs == 1 else names

    def declare(self, name, shape):
        self.declared.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def function(self, name, body, inputs, outputs, **defaults):
        """Define the function local.NAME, with the nodes of the graph ``body``."""
        constants = [helper.make_node("Constant", [], [t.name], value=t) for t in body.initializers]
        opsets = [helper.make_opsetid("", self.opset)]
        function = helper.make_function(
            "local", name, inputs, outputs, constants + body.nodes, opsets
        )
        function.attribute_proto.extend(helper.make_attribute(*item) for item in defaults.items())
        self.functions.append(function)

    def requantized(self, name, dtype="i1", scale=0.5, offset=0):
        """A quantize and dequantize pair."""
        given = self.constant(scale, "f4"), self.constant(offset, dtype)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", name, *given), *given)

    def quantized_weights(self, *shape, dtype="i1", per_channel=False):
        scale = self.constant(np.ones(shape[:per_channel]), "f4")
        return self.node("DequantizeLinear", self.weights(*shape, dtype=dtype), scale, axis=0)

    def graph(self):
        outputs = [onnx.ValueInfoProto(name=node.output[0]) for node in self.nodes[-1:]]
        return helper.make_graph(
            self.nodes, "net", self.inputs, outputs, self.initializers, value_info=self.declared
        )

    def model(self):
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self.graph(), opset_imports=opsets, functions=self.functions)

    def save(self, folder):
        path = folder / "net.onnx"
        path.write_bytes(self.model().SerializeToString())
        return path
