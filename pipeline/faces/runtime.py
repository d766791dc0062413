"""Choose the device and make ONNX Runtime sessions that really run on it.

onnxruntime-gpu lists CUDA with no GPU present and then runs on the CPU, so the only proof is a session.
"""

import os
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from pipeline.base.errors import SceneActorsError
from pipeline.faces.models import Model, cache_folder
from pipeline.store.files import write_all

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime

RUNTIME_VERSION: str = onnxruntime.__version__
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_GRAPH_REWRITE_VERSION = 1
_ONLY_FATAL_MESSAGES = 4
_ONE_RUNTIME = "pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"


@dataclass(frozen=True)
class Device:
    name: str  # "cpu" or "cuda"
    reason: str

    def __str__(self) -> str:
        return f"Device: {self.name} ({self.reason})."


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def choose_device(requested: str) -> Device:
    if requested not in ("auto", "cpu", "cuda"):
        raise SceneActorsError(f'No device is called "{requested}". Choose auto, cpu or cuda.')
    if requested == "cpu":
        return Device("cpu", "as asked")
    obstacle = _cuda_obstacle()
    if obstacle is None:
        return Device("cuda", "a CUDA session started")
    if requested == "cuda":
        raise SceneActorsError(f"Cannot use CUDA: {obstacle}. Or use --device cpu. A clean install: {_ONE_RUNTIME}")
    return Device("cpu", obstacle)


def _installed_runtimes() -> list[str]:
    return [name for name in ("onnxruntime", "onnxruntime-gpu") if any(metadata.distributions(name=name))]


def _cuda_obstacle() -> str | None:
    has_provider = _CUDA in onnxruntime.get_available_providers()
    if len(_installed_runtimes()) > 1:
        return "onnxruntime and onnxruntime-gpu are both installed and overwrite each other; keep one"
    if not has_provider:
        return "onnxruntime-gpu is not installed"
    from pipeline.faces.graph import smallest_model

    onnxruntime.set_default_logger_severity(_ONLY_FATAL_MESSAGES)
    with redirect_stdout(sys.stderr):  # it prints what it cannot load, and standard output is for results
        onnxruntime.preload_dlls()
    try:
        _session(smallest_model(), "cuda")
    except Exception:  # the runtime's errors share no narrower base
        return "no CUDA session would start; check the GPU, its driver and the CUDA and cuDNN libraries"
    return None


def open_session(model: Model, device: Device, *, is_detector: bool) -> Any:
    """A one-thread session. It may be run from many threads at once, which gives a session a core."""
    try:
        return _session(_prepared(model, device, is_detector), device.name, sizes_vary=is_detector)
    except Exception as error:  # protobuf's, onnx's and the runtime's errors share no narrower base
        detail = str(error).splitlines()[0][:160] if str(error) else type(error).__name__
        raise SceneActorsError(f"{model.path}: cannot be run on {device.name} ({detail}). Check the file.") from error


def _session(graph: bytes, device_name: str, sizes_vary: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    options.enable_mem_pattern = not sizes_vary  # a plan for each size would pile up
    # Searching exhaustively for each new picture size would take longer than it saves.
    providers = [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})] if device_name == "cuda" else [_CPU]
    session = onnxruntime.InferenceSession(graph, options, providers=providers, enable_fallback=False)
    if device_name == "cuda" and session.get_providers()[0] != _CUDA:
        raise RuntimeError("the session fell back to the CPU")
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
