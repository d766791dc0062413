"""onnxruntime-gpu as it behaves, with real CPU sessions underneath."""

import onnx
import pytest

from pipeline.faces import runtime

CUDA = "CUDAExecutionProvider"
NO_CUDNN = (
    "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : Non-zero status code returned while running Conv node. Status Message: "
    "cuDNN is unavailable or disabled for CUDA Execution Provider: dlopen failed for libcudnn.so"
)


def cuda_failure(words):
    return (
        "/onnxruntime_src/onnxruntime/core/providers/cuda/cuda_call.cc:129 std::conditional_t<THRW, void, Status> "
        f"onnxruntime::CudaCall(ERRTYPE, const char*, const char*, SUCCTYPE) [with ERRTYPE = cudaError] {words} ; "
        "GPU=0 ; hostname=box ; file=cuda_execution_provider.cc ; line=282 ; expr=cudaSetDevice(info_.device_id);\n\n"
    )


class FakeCuda:
    def __init__(self):
        self.sessions = []
        self.falls_back = False
        self.open_error = None
        self.conv_error = None  # raised by the run of a graph that has a convolution, and no sooner
        self.distort = lambda output: output


@pytest.fixture
def cuda(monkeypatch):
    fake, real_session = FakeCuda(), runtime.onnxruntime.InferenceSession

    class Session:
        def __init__(self, graph, options):
            if fake.open_error:
                raise RuntimeError(fake.open_error)
            self._real = real_session(graph, options, providers=["CPUExecutionProvider"])
            self._has_conv = any(node.op_type == "Conv" for node in onnx.load_from_string(graph).graph.node)
            self.shapes, self.frees, self.is_running = [], 0, False
            fake.sessions.append(self)

        def __getattr__(self, name):
            return getattr(self._real, name)

        @property
        def plans(self):
            return sum(shape != before for before, shape in zip([None, *self.shapes], self.shapes, strict=False))

        def get_providers(self):
            return ([] if fake.falls_back else [CUDA]) + self._real.get_providers()

        def run(self, outputs, feed, options=None):
            if fake.conv_error and self._has_conv:
                raise RuntimeError(fake.conv_error)
            assert not self.is_running, "two threads in one session"
            self.is_running = True
            self.shapes.append(next(iter(feed.values())).shape)
            self.frees += options is not None
            found = self._real.run(outputs, feed)
            self.is_running = False
            return [fake.distort(output) for output in found]

    def either(graph, options, providers, **more):
        return Session(graph, options) if providers[0][0] == CUDA else real_session(graph, options, providers, **more)

    monkeypatch.setattr(runtime, "_installed_runtimes", lambda: ["onnxruntime-gpu"])
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: [CUDA, "CPUExecutionProvider"])
    monkeypatch.setattr(runtime.onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(runtime.onnxruntime, "InferenceSession", either)
    return fake
