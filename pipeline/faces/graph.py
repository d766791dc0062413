"""Rewrite an ONNX graph so that ONNX Runtime loads it and runs it fast, with the same output.

The default models are block-quantised, list their weights as inputs and fix their input size. PReLU
also forces the CPU runtime out of its blocked memory layout at every layer, which more than doubles
an embedder's time; written with convolutions, the whole network stays in that layout. YuNet's twelve small
heads each leave that layout too, and joined they are three.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

Weights = dict[str, np.ndarray]
_NEWEST_COMMON_IR_VERSION = 10
_NEARLY_ZERO = 2.0**-24  # lost beside 1 in single precision, yet safe to divide by
_SPLIT_SIZES_ARE_AN_INPUT = 13  # from this operator set on


def prepare(source: Path, *, is_detector: bool, for_cpu: bool) -> bytes:
    """The rewritten model. A detector gets a free picture size, an embedder a free batch size."""
    model = onnx.load(source)
    weights = {w.name: numpy_helper.to_array(w) for w in model.graph.initializer}
    nodes = _fold_quantised_weights(list(model.graph.node), weights)
    if is_detector:
        nodes = _with_heads_joined(nodes, weights, next(each.version for each in model.opset_import if not each.domain))
    if for_cpu:
        nodes = _without_prelu(nodes, weights, {output.name for output in model.graph.output})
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


def _without_prelu(nodes: list[onnx.NodeProto], weights: Weights, outputs: set[str]) -> list[onnx.NodeProto]:
    """PReLU(x) = (1-a) * (relu(x) + x*a/(1-a)). Each product is a 1x1 depthwise convolution, or goes into the next."""
    readers, rewritten = _readers(nodes), []
    for node in nodes:
        slope = weights.get(node.input[1]) if node.op_type == "PRelu" else None
        if slope is None or slope.dtype != np.float32 or slope.size == 1 or slope.shape[-3:] != (slope.size, 1, 1):
            rewritten.append(node)
            continue
        x, y, slope = node.input[0], node.output[0], slope.reshape(-1, 1, 1, 1)
        weights[f"{y}/gain"] = gain = np.where(slope == 1, _NEARLY_ZERO, 1 - slope)
        weights[f"{y}/leak"] = slope / gain
        rewritten += [
            helper.make_node("Relu", [x], [f"{y}/relu"]),
            helper.make_node("Conv", [x, f"{y}/leak"], [f"{y}/linear"], group=len(gain), kernel_shape=[1, 1]),
            helper.make_node("Add", [f"{y}/linear", f"{y}/relu"], [f"{y}/sum"]),
        ]
        if y in outputs or not all(each.op_type == "Conv" and each.input[1] in weights for each in readers[y]):
            rewritten.append(helper.make_node("Conv", [f"{y}/sum", f"{y}/gain"], [y], group=len(gain)))
            continue
        for reader in readers[y]:
            kernel, name = weights[reader.input[1]], f"{reader.output[0]}/with_gain"
            by_group = gain.reshape(-1, kernel.shape[1], 1, 1)
            weights[name] = kernel * by_group.repeat(len(kernel) // len(by_group), axis=0)
            reader.input[:2] = [f"{y}/sum", name]
    return rewritten


def _readers(nodes: list[onnx.NodeProto]) -> dict[str, list[onnx.NodeProto]]:
    readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
    for node in nodes:
        for name in node.input:
            readers[name].append(node)
    return readers


def _with_heads_joined(nodes: list[onnx.NodeProto], weights: Weights, opset: int) -> list[onnx.NodeProto]:
    """Where several heads read one feature map, each as a pointwise and a depthwise convolution, run them as one."""
    readers = _readers(nodes)

    def is_convolution(node: onnx.NodeProto, kernel: tuple[int, ...]) -> bool:
        """With a bias and no stride, and padded to keep the size."""
        if node.op_type != "Conv" or len(node.input) != 3 or not set(node.input[1:]) <= weights.keys():
            return False
        given = {attribute.name: list(attribute.ints) for attribute in node.attribute}
        is_dense = {*given.get("strides", ()), *given.get("dilations", ())} <= {1}
        is_padded = given.get("pads", [0] * 4) == [kernel[-1] // 2] * 4
        return is_dense and is_padded and weights[node.input[1]].shape[-len(kernel) :] == kernel

    def is_head(first: onnx.NodeProto, *following: onnx.NodeProto) -> bool:
        if len(following) != 1 or not is_convolution(first, (1, 1)) or not is_convolution(following[0], (1, 3, 3)):
            return False
        is_grouped = any(attribute.name == "group" and attribute.i > 1 for attribute in first.attribute)
        return not is_grouped and len(weights[first.input[1]]) == len(weights[following[0].input[1]])

    for x, siblings in list(readers.items()):
        heads = [(node, *readers[node.output[0]]) for node in siblings if is_head(node, *readers[node.output[0]])]
        if len(heads) < 2:
            continue
        layers = [[f"{x}/{layer}/{part}" for part in ("weight", "bias")] for layer in ("pointwise", "depthwise")]
        for names, members in zip(layers, zip(*heads, strict=True), strict=True):
            for place, name in enumerate(names, 1):
                weights[name] = np.concatenate([weights[member.input[place]] for member in members])
        sizes, outputs = [len(weights[head[0].input[1]]) for head in heads], [head[1].output[0] for head in heads]
        weights[f"{x}/sizes"] = np.array(sizes, np.int64)
        joined = [
            helper.make_node("Conv", [x, *layers[0]], [f"{x}/mixed"]),
            helper.make_node("Conv", [f"{x}/mixed", *layers[1]], [f"{x}/heads"], group=sum(sizes), pads=[1] * 4),
            helper.make_node("Split", [f"{x}/heads", f"{x}/sizes"], outputs, axis=1)
            if opset >= _SPLIT_SIZES_ARE_AN_INPUT
            else helper.make_node("Split", [f"{x}/heads"], outputs, axis=1, split=sizes),
        ]
        replaced = {id(node): joined if node is heads[0][0] else [] for head in heads for node in head}
        nodes = [new for node in nodes for new in replaced.get(id(node), [node])]
    return nodes


def _free_dimensions(values: list[onnx.ValueInfoProto], names: dict[int, str]) -> None:
    for value in values:
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if axis in names:
                dimension.dim_param = names[axis]
