"""Choose the device and make ONNX Runtime sessions that really run on it.

onnxruntime-gpu lists CUDA with no GPU present and then runs on the CPU, so the only proof is a run.
"""

import io
import os
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.faces import cuda_faults
from pipeline.faces.cuda_faults import Fault, FellBack
from pipeline.faces.cuda_sessions import CudaSession, FixedBatch, SessionPerShape
from pipeline.faces.models import Model
from pipeline.files.writing import cache_folder, write_all

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import numpy as np
import onnxruntime

RUNTIME_VERSION: str = onnxruntime.__version__
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_GRAPH_REWRITE_VERSION = 2
_ONLY_FATAL_MESSAGES = 4
_CUDA_OPTIONS = {
    "cudnn_conv_algo_search": "HEURISTIC",  # trying every algorithm on each shape takes longer than it saves
    "use_tf32": "0",  # TF32 keeps ten bits of each number, and calibrations are shared with the CPU
    "arena_extend_strategy": "kSameAsRequested",  # the default doubles, and there are many sessions
}
_PROBE_SHAPE = [1, 3, 8, 8]


@dataclass(frozen=True)
class Device:
    name: str  # "cpu" or "cuda"
    reason: str = ""  # a CPU needs none, unless a GPU was expected
    remedy: str | None = None  # for a CPU that stands in for a GPU which was installed for, and failed

    def __str__(self) -> str:
        return f"{self.name} ({self.reason})" if self.reason else self.name


def check_device_name(requested: str) -> None:
    if requested not in ("auto", "cpu", "cuda"):
        raise SceneActorsError(f'No device is called "{requested}". Choose auto, cpu or cuda.')


def choose_device(requested: str) -> Device:
    check_device_name(requested)
    if requested == "cpu":
        return Device("cpu")
    obstacle = _cuda_obstacle()
    if obstacle is None:
        return Device("cuda", "a trial convolution ran on the GPU")
    if requested == "cuda":
        raise SceneActorsError(f"Cannot use CUDA: {obstacle.cause}. {obstacle.remedy}\nOr use --device cpu.")
    return Device("cpu") if obstacle is cuda_faults.NOT_INSTALLED else Device("cpu", obstacle.cause, obstacle.remedy)


def _installed_runtimes() -> list[str]:
    return [name for name in ("onnxruntime", "onnxruntime-gpu") if any(metadata.distributions(name=name))]


def _cuda_obstacle() -> Fault | None:
    if len(_installed_runtimes()) > 1:
        return cuda_faults.TWO_RUNTIMES
    if _CUDA not in onnxruntime.get_available_providers():
        return cuda_faults.NOT_INSTALLED
    onnxruntime.set_default_logger_severity(_ONLY_FATAL_MESSAGES)
    loader_said = io.StringIO()
    try:
        with redirect_stdout(loader_said):
            onnxruntime.preload_dlls()
        run_probe(_cuda_session(probe_model()))
    except Exception as error:  # the runtime's errors share no narrower base
        return cuda_faults.fault_at_start(error, loader_said.getvalue())
    return None


def open_session(model: Model, device: Device, *, is_detector: bool) -> Any:
    """A session that may be run from many threads at once. On the CPU each run takes one core."""
    try:
        graph = _prepared(model, device, is_detector)
        if device.name == "cpu":
            return _session(graph, "cpu", sizes_vary=is_detector)
        if is_detector:
            return SessionPerShape(partial(_cuda_session, graph, sizes_vary=True))
        return FixedBatch(_cuda_session(graph))
    except Exception as error:  # protobuf's, onnx's and the runtime's errors share no narrower base
        fault = cuda_faults.known_fault(error) if device.name == "cuda" else None
        fault = fault or Fault(cuda_faults.detail(error), "Check the file.")
        raise SceneActorsError(
            f"{model.path}: cannot be run on {device.name} ({fault.cause}). {fault.remedy}"
        ) from error


def _cuda_session(graph: bytes, sizes_vary: bool = False) -> CudaSession:
    freeing = onnxruntime.RunOptions()
    freeing.add_run_config_entry("memory.enable_memory_arena_shrinkage", "gpu:0")
    return CudaSession(partial(_session, graph, "cuda", sizes_vary), freeing)


def _session(graph: bytes, device_name: str, sizes_vary: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    options.enable_mem_pattern = not sizes_vary  # a plan for each size would pile up
    providers = [(_CUDA, _CUDA_OPTIONS)] if device_name == "cuda" else [_CPU]
    session = onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)
    if device_name == "cuda" and session.get_providers()[0] != _CUDA:
        raise FellBack("the session fell back to the CPU")
    session.disable_fallback()
    return session


def _prepared(model: Model, device: Device, is_detector: bool) -> bytes:
    role = "detector" if is_detector else "embedder"
    cached = cache_folder() / "prepared" / f"{model.sha256}-{role}-{device.name}-{_GRAPH_REWRITE_VERSION}.onnx"
    with suppress(OSError):
        return cached.read_bytes()
    from pipeline.faces.graph import prepare

    graph = prepare(model.path, is_detector=is_detector, for_cpu=device.name == "cpu")
    with suppress(SceneActorsError):  # an unwritable cache only costs time
        write_all({cached: graph})
    return graph


def probe_model() -> bytes:
    """The trial that a GPU must pass. It is a convolution, since only that makes the runtime load cuDNN."""
    from onnx import TensorProto, helper, numpy_helper

    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, _PROBE_SHAPE)
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 4, 6, 6])
    kernel = numpy_helper.from_array(np.ones((4, 3, 3, 3), np.float32), "kernel")
    nodes = [helper.make_node("Conv", ["x", "kernel"], ["sums"]), helper.make_node("Relu", ["sums"], ["y"])]
    graph = helper.make_graph(nodes, "probe", [x], [y], [kernel])  # the ReLU needs kernels built for this card
    return bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    )


def run_probe(session: Any) -> None:
    (sums,) = session.run(None, {"x": np.ones(_PROBE_SHAPE, np.float32)})
    if not np.allclose(sums, 3 * 3 * 3, rtol=1e-3):
        raise RuntimeError("a trial convolution gave the wrong answer")
