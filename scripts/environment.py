"""Make the clone's .venv, with the tested versions in constraints.txt. run.py and test.py start here.

Any Python from 3.6 up can run this file, so that a wrong one is told what to install. It needs no package.
"""

import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
GPU_PACKAGES = VENV / "gpu-packages.txt"
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    PYTHONS.remove("3.14")  # ONNX Runtime stopped building for Intel Macs before it
# What each adds to the program's own, on Linux x86-64.
_DOWNLOAD_MB = {"": 270, "test": 70, "ray": 90, "ci": 50}
_PROGRESS_LINES = ("Downloading", "Using cached", "Installing collected")


def set_up(*extras: str) -> None:
    """Does nothing while the clone's place and its requirements stay the same."""
    stamp = VENV / "-".join(["installed", *extras])
    wanted = os.fsencode(ROOT) + b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    if shutil.which("python", path=str(PROGRAMS)) and stamp.exists() and stamp.read_bytes() == wanted:
        return
    try:
        _install(*extras)
    except KeyboardInterrupt:
        sys.exit("\nStopped. The same command sets up again.")
    stamp.write_bytes(wanted)


def _install(*extras: str) -> None:
    python = str(PROGRAMS / "python")
    is_new = not (_is_supported(python) and _works(python, "import pip"))
    if is_new:
        _make_venv(_supported_python())
    size_mb = sum(_DOWNLOAD_MB[extra] for extra in ("", *extras))
    _say(f"Setting up {VENV}. The first time, this downloads about {size_mb} MB.")
    if not _pip_install(python, f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)):
        if is_new:  # so that the next try can be with another Python
            shutil.rmtree(VENV)
        sys.exit("Error: the set-up failed. Check the network, the free space, and the systems in docs/install.md.")
    if GPU_PACKAGES.exists():  # the project's own requirements have just brought the CPU's runtime back
        install_gpu_runtime()
    if sys.platform == "linux" and not _works(python, "import cv2"):
        system_packages("libgl1", "libglib2.0-0")


def install_gpu_runtime() -> None:
    """The two runtimes share one folder, so both go before the GPU's comes."""
    pip = [str(PROGRAMS / "python"), "-m", "pip"]
    subprocess.call([*pip, "uninstall", "--quiet", "--yes", "onnxruntime", "onnxruntime-gpu"])
    if subprocess.call([*pip, "install", "--only-binary=:all:", *GPU_PACKAGES.read_text().split()]):
        GPU_PACKAGES.unlink()
        subprocess.call([*pip, "install", "--quiet", "--constraint", str(ROOT / "constraints.txt"), "onnxruntime"])
        sys.exit("Error: the GPU runtime could not be installed, so the CPU's was put back. See docs/models.md.")


def _supported_python() -> str:
    for python in [sys.executable, *(f"python{version}" for version in reversed(PYTHONS))]:
        if _is_supported(python):
            return python
    sys.exit(
        f"Error: scene-actors needs a 64-bit Python {PYTHONS[0]} to {PYTHONS[-1]}, "
        f"and this is {platform.python_version()}, {platform.architecture()[0]}. "
        f"Install Python {PYTHONS[-1]} from your package manager or https://www.python.org/downloads/, and "
        + (f"start this again with: py -{PYTHONS[-1]}" if sys.platform == "win32" else "run this again.")
    )


def system_packages(*names: str) -> None:
    """Install Debian packages where that needs no password. Elsewhere, say what is missing."""
    if not shutil.which("apt-get"):
        _say(f"Install these with your package manager: {' '.join(names)}")
    elif os.geteuid() != 0:
        _say(f"Run: sudo apt-get install {' '.join(names)}")
    else:
        _say(f"Installing Debian's {' '.join(names)}")
        quietly = dict(os.environ, DEBIAN_FRONTEND="noninteractive")
        for action in (["update"], ["install", "--yes", "--no-install-recommends", *names]):
            subprocess.call(["apt-get", "-qq", *action], env=quietly, stdout=subprocess.DEVNULL)


def hand_over(program: str, *arguments: str) -> None:
    """Run one of the environment's programs in place of this one."""
    words = [str(PROGRAMS / program), *arguments]
    if sys.platform != "win32":
        os.execv(words[0], words)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec, and sends Ctrl-C to the child as well
    sys.exit(subprocess.call(words))


def _make_venv(python: str) -> None:
    if not _works(python, "import ensurepip"):
        system_packages("python3-venv")
    making = subprocess.run(
        [python, "-m", "venv", "--clear", str(VENV)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if making.returncode:
        sys.exit(f"Error: {VENV} could not be made.\n{making.stdout.decode(errors='replace')}")


def _pip_install(python: str, project: str) -> bool:
    """Wheels only, so that nobody needs a compiler. Of pip's hundreds of lines, show those that tell its progress."""
    words = [python, "-m", "pip", "install", "--only-binary=:all:", "--constraint", str(ROOT / "constraints.txt")]
    said = []
    with subprocess.Popen([*words, "--editable", project], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as pip:
        for line in (each.decode(errors="replace").strip() for each in pip.stdout or ()):
            said.append(line)
            if line.startswith(_PROGRESS_LINES) and ".metadata" not in line:
                _say(f"  {line.partition(':')[0]}")
    if pip.returncode:
        _say("\n".join(said[-12:]))
    return pip.returncode == 0


def _is_supported(python: str) -> bool:
    return _works(
        python, f"import sys; sys.exit(sys.maxsize < 2**32 or '%d.%d' % sys.version_info[:2] not in {PYTHONS})"
    )


def _works(python: str, code: str) -> bool:
    try:
        return subprocess.call([python, "-c", code], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    set_up(*sys.argv[1:])
