import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from pipeline.faces.graph import prepare
from pipeline.faces.runtime import onnxruntime

SLOPES = np.array([0, 1, 0.25, -0.8, 1.5, 1 - 1e-7, 1 + 1e-7, 30], np.float32)


@pytest.mark.parametrize(
    ("groups", "also"),
    [(1, None), (2, None), (8, None), (1, "a second convolution"), (1, "a shortcut"), (1, "an output")],
)
def test_prelu_is_rewritten_to_the_same_output_whatever_reads_it(groups, also, tmp_path):
    random = np.random.default_rng(0)
    weights = {"slope": SLOPES.reshape(-1, 1, 1), "kernel": random.normal(size=(8, 8 // groups, 3, 3)).astype("f")}
    nodes = [
        helper.make_node("PRelu", ["x", "slope"], ["bent"]),
        helper.make_node("Conv", ["bent", "kernel"], ["y"], group=groups, pads=[1] * 4),
    ]
    if also == "a second convolution":  # with the same weights, which must be scaled only once
        nodes.append(helper.make_node("Conv", ["bent", "kernel"], ["z"], pads=[1] * 4))
    if also == "a shortcut":
        nodes.append(helper.make_node("Add", ["bent", "y"], ["z"]))
    outputs = ["y", "bent"] if also == "an output" else ["y", "z"] if also else ["y"]
    values = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 8, 5, 5]) for name in ["x", *outputs]]
    tensors = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "test", values[:1], values[1:], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=10)
    onnx.save(model, tmp_path / "model.onnx")

    rewritten = prepare(tmp_path / "model.onnx", is_detector=False, for_cpu=True)

    assert "PRelu" not in {node.op_type for node in onnx.load_from_string(rewritten).graph.node}
    feed = {"x": random.normal(size=(1, 8, 5, 5)).astype("f")}
    expected, found = (
        onnxruntime.InferenceSession(each).run(None, feed) for each in (model.SerializeToString(), rewritten)
    )
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-4)


def test_half_precision_keeps_its_prelu_since_a_slope_of_one_would_overflow(tmp_path):
    values = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT16, [1, 8, 5, 5]) for name in "xy"]
    slope = numpy_helper.from_array(SLOPES.reshape(-1, 1, 1).astype(np.float16), "slope")
    nodes = [helper.make_node("PRelu", ["x", "slope"], ["y"])]
    onnx.save(helper.make_model(helper.make_graph(nodes, "test", values[:1], values[1:], [slope])), tmp_path / "m.onnx")
    rewritten = onnx.load_from_string(prepare(tmp_path / "m.onnx", is_detector=False, for_cpu=True))
    assert [node.op_type for node in rewritten.graph.node] == ["PRelu"]
