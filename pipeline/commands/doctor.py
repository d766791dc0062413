"""Try everything that `process` needs, and say what to mend.

Compiled libraries are imported inside the checks, so that one which will not load is a finding and not a traceback.
"""

import importlib
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from calibration.errors import CalibrationError
from calibration.model import Preprocessing
from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.faces.models import Model, Role, locate
from pipeline.files.config import load_options
from pipeline.files.writing import cache_folder, check_writable
from pipeline.film.folder import OutFolder
from pipeline.records.checkup import Check, Checkup, Status
from pipeline.records.options import RunOptions
from pipeline.text.shell import pip

if TYPE_CHECKING:
    from pipeline.faces.runtime import Device
    from pipeline.faces.trial import Trial

_CHECKS = ("libraries", "settings", "cache", "device", "decoding", "detector", "embedder", "calibration", "scan")
_LIBRARIES = {"av": "av", "opencv-python": "cv2", "onnx": "onnx", "onnxruntime": "pipeline.faces.runtime"}
_ALSO_LISTED = ("onnxruntime-gpu", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13", "insightface", "numpy")
_TRIAL_FILM_WIDTH_PX, _TRIAL_FILM_FRAMES = 640, 48


def doctor(
    *,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    body_detector: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: Progress = SILENT,
) -> Checkup:
    """Check that `process` would work with these arguments. Problems are returned, not raised.

    Models that are missing are downloaded, as by `process`.
    """
    exam, options = _Examination(progress), None
    has_libraries = exam.check_libraries()
    exam.check_cache()
    with exam.checking("settings"):
        options = load_options(
            models=models,
            detector=detector,
            embedder=embedder,
            body_detector=body_detector,
            calibration=calibration,
            config=config,
            settings=settings,
        )
        exam.note("settings", "ok", str(config or "default"))
    if has_libraries:
        chosen = exam.check_device(device)
        exam.check_decoding(chosen, try_hardware=device != "cpu")
        if options:
            exam.check_detector(options, chosen)
            exam.check_embedder(options, chosen)
            if exam.finished().ok:
                exam.check_scan(replace(options, device=chosen.name))
    return exam.finished()


class _Examination:
    def __init__(self, progress: Progress) -> None:
        self._progress, self._checkup = progress, Checkup()
        self._checks = {name: Check(name, "skipped", "Mend what failed first.") for name in _CHECKS}

    def note(self, name: str, status: Status, message: str) -> None:
        self._checks[name] = Check(name, status, message)

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """An error in the block fails this check alone."""
        try:
            with plain_errors():
                yield
        except SceneActorsError as error:
            self.note(name, "failed", str(error))
        except Exception as error:  # a foreign model or a broken install can raise anything
            self.note(
                name, "failed", f"{_first_line(error)}. Check any file that you named, or reinstall scene-actors."
            )

    def finished(self) -> Checkup:
        return replace(self._checkup, checks=list(self._checks.values()))

    def check_libraries(self) -> bool:
        self._checkup.versions = {"python": platform.python_version()} | {
            package: found.version
            for package in ("scene-actors", *_LIBRARIES, *_ALSO_LISTED)
            for found in metadata.distributions(name=package)
        }
        faults = [fault for package, module in _LIBRARIES.items() if (fault := _import_fault(package, module))]
        self.note("libraries", "failed" if faults else "ok", "\n".join(faults) or "all load")
        return not faults

    def check_cache(self) -> None:
        try:
            check_writable(cache_folder() / "prepared" / "trial")
            self.note("cache", "ok", f"{cache_folder()} is writable")
        except SceneActorsError:
            self.note(
                "cache",
                "warning",
                f"{cache_folder()} cannot be written, so every run prepares the models again. "
                "Set SCENE_ACTORS_CACHE to a writable folder.",
            )

    def check_device(self, requested: str) -> "Device":
        """The CPU if this fails, so that the models are still tried."""
        from pipeline.base.machine import allowed_cores
        from pipeline.faces.runtime import choose_device

        device = choose_device("cpu")
        with self.checking("device"):
            device = choose_device(requested)
            found = f"{device}; usable cores: {allowed_cores()}"
            self.note("device", *(("warning", f"{found}\n{device.remedy}") if device.remedy else ("ok", found)))
        self._checkup.device = device.name
        return device

    def check_decoding(self, device: "Device", try_hardware: bool) -> None:
        with self.checking("decoding"), _trial_film() as film:
            from pipeline.video.decode import probe

            probe(film)
            opens = self._checkup.hardware_decoding = _decodes_in_hardware(film) if try_hardware else None
            if device.name != "cuda":
                self.note(
                    "decoding", "ok", "in software" + ("; NVDEC opens, but is used only with CUDA" if opens else "")
                )
            elif opens:
                self.note("decoding", "ok", "in hardware: NVDEC decoded H.264")
            else:
                self.note(
                    "decoding",
                    "warning",
                    "in software, since NVDEC does not open. Install the driver's decoding library, libnvcuvid. "
                    "In a container, add video to NVIDIA_DRIVER_CAPABILITIES.",
                )

    def check_detector(self, options: RunOptions, device: "Device") -> None:
        with self.checking("detector"):
            from pipeline.faces.trial import try_detector

            model, width_px = self._located("detector", options), options.settings.detect_width_px
            trial = _checked_trial(partial(try_detector, model, width_px=width_px), model, device)
            self._checkup.detector_ms = round(trial.ms, 2)
            found = f"{model.name} on {device.name}: {trial.ms:.1f} ms a frame {width_px} px wide, on one thread"
            if len(trial.output):
                self.note("detector", "ok", found)
            else:
                self.note("detector", "warning", f"{found}\nIt found none of six faces. Try another --detector.")

    def check_embedder(self, options: RunOptions, device: "Device") -> None:
        with self.checking("embedder"):
            from pipeline.faces.engine import ARCFACE_PREPROCESSING
            from pipeline.faces.trial import try_embedder

            model = self._located("embedder", options)
            preprocessing = self._check_calibration(options, model) or model.known_preprocessing
            run = partial(try_embedder, model, preprocessing=preprocessing or ARCFACE_PREPROCESSING)
            trial = _checked_trial(run, model, device)
            self._checkup.embedder_ms = round(trial.ms, 2)
            self.note("embedder", "ok", f"{model.name} on {device.name}: {trial.ms:.1f} ms a face, on one thread")

    def check_scan(self, options: RunOptions) -> None:
        with self.checking("scan"), _trial_film() as film:
            from pipeline.film.processor import Processor

            processor = Processor.start(options, SILENT).with_body_detector(self._progress)
            try:
                processor.run(film, [], OutFolder(film.with_name("out")), film.with_name("photos"))
            except SceneActorsError as error:
                if not isinstance(error.__cause__, CalibrationError):  # it is too short for --calibration film
                    raise
            self.note(
                "scan", "ok", f"a short made film was opened and scanned\n{processor.why_no_bodies or ''}".strip()
            )

    def _check_calibration(self, options: RunOptions, embedder: Model) -> Preprocessing | None:
        """How `process` would scale the embedder's input, if it would start."""
        with self.checking("calibration"):
            from pipeline.film.processor import Processor

            # Starting opens no model, so any file can stand in for a detector that may be missing.
            settings = options.settings.model_copy(update={"detector": str(embedder.path)})
            processor = Processor.start(replace(options, settings=settings, device="cpu"), SILENT)
            if (calibration := processor.calibration) is None:
                self.note("calibration", "ok", "a rough one will be fitted from each film")
            else:
                found = [f"{options.calibration or 'the shipped one'} fits {embedder.name}", *calibration.warnings]
                self.note("calibration", "warning" if calibration.warnings else "ok", "\n".join(found))
            return processor.engine.preprocessing
        return None

    def _located(self, role: Role, options: RunOptions) -> Model:
        return locate({role: getattr(options.settings, role)}, options.models_folder, self._progress)[role]


def _checked_trial(run: Callable[["Device"], "Trial"], model: Model, device: "Device") -> "Trial":
    from pipeline.faces.runtime import choose_device

    trial = run(device)
    if device.name != "cpu" and not trial.agrees_with(run(choose_device("cpu"))):
        raise SceneActorsError(f"{model.name} gives other answers on {device.name} than on the CPU. Use --device cpu.")
    return trial


def _import_fault(package: str, module: str) -> str | None:
    try:
        importlib.import_module(module)
    except Exception as error:  # a half-removed package imports, and then lacks its names
        if "libGL" in str(error) or "libglib" in str(error) or "libgthread" in str(error):
            remedy = "On Debian or Ubuntu: sudo apt install libgl1 libglib2.0-0"
        else:
            remedy = f"Install it again: {pip('install', '--force-reinstall', package)}"
        return f"{package} will not load ({_first_line(error)}). {remedy}"
    return None


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200].rstrip(". ")


@contextmanager
def _trial_film() -> Iterator[Path]:
    """Two seconds of six faces, alone in a temporary folder."""
    from pipeline.commands.demo import write_film
    from pipeline.faces.trial import group_frame

    with TemporaryDirectory() as folder:
        write_film(film := Path(folder, "trial.mp4"), [group_frame(_TRIAL_FILM_WIDTH_PX)] * _TRIAL_FILM_FRAMES)
        yield film


def _decodes_in_hardware(film: Path) -> bool:
    import av
    from av.codec.hwaccel import HWAccel

    from pipeline.video.container import open_film

    try:
        container, stream = open_film(film, HWAccel("cuda", allow_software_fallback=False))
        with container:
            return bool(list(container.decode(stream)))
    except (SceneActorsError, av.FFmpegError, RuntimeError, ValueError):
        return False
