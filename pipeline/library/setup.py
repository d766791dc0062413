"""Check models and calibration once for a library, so that a mistake is one message and not one for each film."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pipeline.base.machine import allowed_cores, free_memory_bytes
from pipeline.base.progress import Progress
from pipeline.faces.models import DEFAULTS, PACKS, Role, cache_folder
from pipeline.library.jobs import Setup
from pipeline.library.sharing import Sharing
from pipeline.processing.processor import Processor
from pipeline.records.options import RunOptions


def checked_setup(
    options: RunOptions, out: Path, jobs: int | None, progress: Progress, device_note: str | None = None
) -> Setup:
    """`device_note` is for when the models will not run here, and is said in place of the device."""
    processor = Processor.start(replace(options, device="cpu") if device_note else options, progress)
    progress.note(device_note or f"Device: {processor.engine.device}.")
    calibration = processor.calibration.model_dump() if processor.calibration else None
    key = processor.engine.key(options.settings.model_dump(exclude={"threads"}), calibration, version("scene-actors"))
    return Setup(options.portable(), out / ".photos", key, sharing_here(options, jobs, processor.engine.device.name))


def sharing_here(options: RunOptions, jobs: int | None, device: str) -> Sharing:
    return Sharing.choose(jobs, options.settings.threads, device, allowed_cores(), free_memory_bytes())


def models_to_download(options: RunOptions) -> list[str]:
    folder = options.models_folder or cache_folder() / "models"
    wanted: dict[Role, str] = {"detector": options.settings.detector, "embedder": options.settings.embedder}
    files = {}
    for role, name in wanted.items():
        if hub_file := DEFAULTS[role].get(name.lower()):
            files[folder / hub_file.file_name] = name
        elif pack := PACKS.get(name.lower()):
            files[folder / name.lower() / getattr(pack, role)] = name
    return sorted({name for path, name in files.items() if not path.exists()})
