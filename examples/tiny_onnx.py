"""Writes model.onnx: `relu(x @ w)` for any number of rows of three."""

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper

weights = numpy.array([[1, -1], [2, -2], [3, 3]], "float32")
graph = helper.make_graph(
    [helper.make_node("MatMul", ["x", "w"], ["h"]), helper.make_node("Relu", ["h"], ["y"])],
    "score",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", 3])],
    [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["rows", 2])],
    [numpy_helper.from_array(weights, "w")],
)
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "model.onnx")
