"""Turn what the CUDA runtime says, which runs to paragraphs of C++, into a cause and a remedy."""

import ctypes
import re
import sys
from dataclasses import dataclass

from pipeline.text.shell import pip

_INSTALL = pip("install", "onnxruntime-gpu[cuda,cudnn]")
_ONE_RUNTIME = f"Install it alone:\n{pip('uninstall', '-y', 'onnxruntime', 'onnxruntime-gpu')}\n{_INSTALL}"
_WHAT_FITS = "docs/models.md says which onnxruntime-gpu fits which card and driver."
_DETAIL_LETTERS = 160


@dataclass(frozen=True)
class Fault:
    cause: str
    remedy: str


NOT_INSTALLED = Fault("onnxruntime-gpu is not installed", _ONE_RUNTIME)
TWO_RUNTIMES = Fault(
    "onnxruntime and onnxruntime-gpu are both installed and overwrite each other; keep one", _ONE_RUNTIME
)
_NO_DRIVER = Fault("no NVIDIA driver was found", "Install the driver. In a container, pass the GPU through.")
_BY_PATTERN = {
    r"out of memory|failed to allocate memory|smaller than requested bytes|ALLOC(ATION)?_FAILED": Fault(
        "the GPU is out of memory", "Close whatever else nvidia-smi shows on it, and run the command again."
    ),
    r"cudnn is unavailable|libcudnn|cudnn\w*\.dll|CUDNN_STATUS_SUBLIBRARY": Fault(
        "cuDNN 9 is missing, or will not load", f"Install it: {_INSTALL}"
    ),
    r"driver version is insufficient|unsupported toolchain": Fault(
        "the NVIDIA driver is missing, or too old for this onnxruntime-gpu", f"Update the driver. {_WHAT_FITS}"
    ),
    r"no kernel image|ARCH_MISMATCH": Fault("this onnxruntime-gpu was not built for this card", _WHAT_FITS),
    r"no CUDA-capable device": Fault("the driver sees no GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES."),
}


class FellBack(Exception):
    """The runtime opened a CPU session in place of a CUDA one. It gives the reason only to its log."""


def known_fault(error: Exception) -> Fault | None:
    return next((fault for pattern, fault in _BY_PATTERN.items() if re.search(pattern, str(error), re.I)), None)


def fault_of(error: Exception) -> Fault:
    return known_fault(error) or Fault(detail(error), "Check the GPU with nvidia-smi, and run the command again.")


def fault_at_start(error: Exception, loader_said: str) -> Fault:
    """`loader_said` is what `preload_dlls` printed."""
    if not isinstance(error, FellBack):
        return fault_of(error)
    if not _has_driver():
        return _NO_DRIVER
    if library := re.search(r"Failed to load (\S+?):\s", loader_said):
        return Fault(f"{library[1]} is missing, or will not load", f"Install CUDA's libraries: {_INSTALL}")
    return Fault("no CUDA session would start", f"Check the GPU with nvidia-smi. {_WHAT_FITS}")


def detail(error: Exception) -> str:
    """One line of an error, without the places in the runtime's source that come before CUDA's own words."""
    failure = re.search(r"CU[A-Z]+ failure [^;\n]+", str(error))
    return (failure[0] if failure else str(error).strip().partition("\n")[0])[:_DETAIL_LETTERS].strip() or repr(error)


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
