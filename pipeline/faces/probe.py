"""The trial that a GPU must pass. It is a convolution, because the runtime loads cuDNN only for the first of those."""

from typing import Any

import numpy as np

_SHAPE = [1, 3, 8, 8]


def probe_model() -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, _SHAPE)
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 4, 6, 6])
    kernel = numpy_helper.from_array(np.ones((4, 3, 3, 3), np.float32), "kernel")
    nodes = [helper.make_node("Conv", ["x", "kernel"], ["sums"]), helper.make_node("Relu", ["sums"], ["y"])]
    graph = helper.make_graph(nodes, "probe", [x], [y], [kernel])  # the ReLU needs kernels built for this card
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )


def run_probe(session: Any) -> None:
    (sums,) = session.run(None, {"x": np.ones(_SHAPE, np.float32)})
    if not np.allclose(sums, 3 * 3 * 3, rtol=1e-3):
        raise RuntimeError("a trial convolution gave the wrong answer")
