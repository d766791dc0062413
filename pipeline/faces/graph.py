"""Rewrite an ONNX graph so that ONNX Runtime loads it and runs it fast, with the same output.

The default models are block-quantised, list their weights as inputs and fix their input size. PReLU
also forces the CPU runtime out of its blocked memory layout at every layer, which more than doubles
an embedder's time; written with convolutions, the whole network stays in that layout.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

Weights = dict[str, np.ndarray]
_NEWEST_COMMON_IR_VERSION = 10


def prepare(source: Path, *, is_detector: bool, for_cpu: bool) -> bytes:
    """The rewritten model. A detector gets a free picture size, an embedder a free batch size."""
    model = onnx.load(source)
    weights = {w.name: numpy_helper.to_array(w) for w in model.graph.initializer}
    nodes = _fold_quantised_weights(list(model.graph.node), weights)
    if for_cpu:
        nodes = [new for node in nodes for new in _without_prelu(node, weights)]
    computed = {name for node in nodes for name in node.output} | set(weights)
    used = {name for node in nodes for name in node.input}
    inputs = [value for value in model.graph.input if value.name in used - computed]
    outputs = list(model.graph.output)
    if is_detector:
        _free_dimensions(inputs, {2: "height", 3: "width"})
        for output in outputs:
            _free_dimensions([output], {len(output.type.tensor_type.shape.dim) - 2: f"anchors_{output.name}"})
    elif not any(node.op_type == "Reshape" for node in nodes):  # a Reshape may hard-code the batch
        _free_dimensions(inputs + outputs, {0: "batch"})
    kept = [numpy_helper.from_array(value, name) for name, value in weights.items() if name in used]
    graph = helper.make_graph(nodes, "prepared", inputs, outputs, kept)
    prepared = helper.make_model(graph, opset_imports=model.opset_import, ir_version=_NEWEST_COMMON_IR_VERSION)
    return bytes(prepared.SerializeToString())


def _fold_quantised_weights(nodes: list[onnx.NodeProto], weights: Weights) -> list[onnx.NodeProto]:
    remaining = []
    for node in nodes:
        attributes = {attribute.name: attribute.i for attribute in node.attribute}
        is_constant = all(name in weights for name in node.input)
        if is_constant and node.op_type == "DequantizeLinear":
            weights[node.output[0]] = _dequantise([weights[name] for name in node.input], attributes)
        elif is_constant and node.op_type == "Reshape" and weights[node.input[1]].all():
            weights[node.output[0]] = weights[node.input[0]].reshape(weights[node.input[1]])
        else:
            remaining.append(node)
    return remaining


def _dequantise(operands: list[np.ndarray], attributes: dict[str, int]) -> np.ndarray:
    values, axis = operands[0].astype(np.float32), attributes.get("axis", 1)

    def spread(parameter: np.ndarray) -> np.ndarray:
        if parameter.size == 1:
            return parameter.reshape(())
        if block_size := attributes.get("block_size"):
            return parameter.repeat(block_size, axis).take(np.arange(values.shape[axis]), axis)
        return parameter.reshape([-1 if i == axis % values.ndim else 1 for i in range(values.ndim)])

    zero_point = spread(operands[2]) if len(operands) > 2 else 0
    return np.asarray((values - zero_point) * spread(operands[1]), np.float32)


def _without_prelu(node: onnx.NodeProto, weights: Weights) -> list[onnx.NodeProto]:
    """PReLU(x) = a*x + (1-a)*relu(x), with each product a 1x1 depthwise convolution."""
    slope = weights.get(node.input[1]) if node.op_type == "PRelu" else None
    if slope is None or slope.size == 1 or slope.shape[-3:] != (slope.size, 1, 1):
        return [node]
    x, y = node.input[0], node.output[0]
    weights[f"{y}/a"] = slope.reshape(-1, 1, 1, 1)
    weights[f"{y}/b"] = 1 - weights[f"{y}/a"]
    return [
        helper.make_node("Relu", [x], [f"{y}/relu"]),
        helper.make_node("Conv", [x, f"{y}/a"], [f"{y}/linear"], group=slope.size, kernel_shape=[1, 1]),
        helper.make_node("Conv", [f"{y}/relu", f"{y}/b"], [f"{y}/rest"], group=slope.size, kernel_shape=[1, 1]),
        helper.make_node("Add", [f"{y}/linear", f"{y}/rest"], [y]),
    ]


def _free_dimensions(values: list[onnx.ValueInfoProto], names: dict[int, str]) -> None:
    for value in values:
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if axis in names:
                dimension.dim_param = names[axis]


def smallest_model() -> bytes:
    """One ReLU: enough to learn whether a device works."""
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=_NEWEST_COMMON_IR_VERSION)
    return bytes(model.SerializeToString())
