"""One film of a library as a job: the same function runs in a local process and in a Ray task."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.machine import allowed_cores, free_gpu_memory_bytes, free_memory_bytes
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.threads import Sharing
from pipeline.faces.models import DEFAULTS, PACKS, YOLOX_FILE, Role
from pipeline.files.reading import file_stamp, reading
from pipeline.files.writing import cache_folder, write_all
from pipeline.film.claims import claim
from pipeline.film.folder import PHOTO_CACHE, OutFolder
from pipeline.film.processor import Processor
from pipeline.film.repair import damaged_files, repair
from pipeline.film.scan_history import RescanReasons
from pipeline.records.cast import CastEntry
from pipeline.records.options import RunOptions
from pipeline.records.settings import NO_BODY_DETECTOR
from pipeline.text.names import printable
from pipeline.video.decode import probe

_WAIT_FOR_LOCK_S = 30  # a retry may start before the first attempt has quite died


@dataclass(frozen=True)
class Setup:
    """What all of a library's jobs share. Paths are absolute, since a worker has another working folder."""

    options: RunOptions
    photo_cache: Path
    key: str  # changes when the models, calibration, settings or version do
    sharing: Sharing
    body_detector: str | None = None  # its hash


@dataclass(frozen=True)
class Job:
    title: str  # the film's path within the library
    film: Path
    cast: list[CastEntry]
    out: OutFolder
    setup: Setup
    rescan: bool = False

    def is_finished(self) -> bool:
        """Whether the results are there and whole, and nothing that they depend on has changed."""
        if self.out.is_quick and not self.setup.options.settings.quick:
            return False
        with suppress(OSError, SceneActorsError):  # `run` will say what is wrong
            return self.out.finished_file.read_bytes() == self.fingerprint() and not damaged_files(self.out)
        return False

    def as_quick_pass(self) -> "Job":
        return replace(self, setup=replace(self.setup, options=self.setup.options.with_settings(quick=True)))

    def rescan_reasons(self) -> RescanReasons:
        return RescanReasons.of(self.out, self.setup.body_detector)

    def take_notes(self) -> list[str]:
        """What runs have had to tell the user since this was last asked, such as a repair."""
        notes = []
        with suppress(OSError):
            notes = self.out.notes_file.read_text(encoding="utf-8", errors="replace").splitlines()
            self.out.notes_file.unlink()
        return notes

    def finished_at_ns(self) -> int:
        """When a run last ended well; 0 if a rescan has been begun since."""
        with suppress(OSError):
            return self.out.finished_file.stat().st_mtime_ns
        return 0

    def size_mb(self) -> float:
        with suppress(OSError):  # `run` will say what is wrong
            return file_stamp(self.film)[0] / 1e6
        return 0.0

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float(self.out.progress_file.read_text())
        return 0.0

    def run(self, threads: int = 0, device: str = "") -> str | None:
        """None on success, or why this film failed. The arguments are this job's share of its machine."""
        try:
            with plain_errors():
                processor = _processor(self.setup, threads, device)
                self._take_folder()
                fingerprint = self.fingerprint()
                if self.rescan:  # the fingerprint stays the same, so it cannot show that this run did not end
                    self.out.finished_file.unlink(missing_ok=True)
                processor.run(
                    self.film,
                    self.cast,
                    self.out,
                    self.setup.photo_cache,
                    rescan=self.rescan,
                    wait_s=_WAIT_FOR_LOCK_S,
                    progress=_OnlyOutcomes(_Notes(self.out.notes_file)),
                    on_scanned=self._record_share,
                )
                write_all({self.out.finished_file: fingerprint})
                self.out.progress_file.unlink(missing_ok=True)
        except SceneActorsError as error:
            return printable(error)
        except Exception as error:  # not even a bug may stop the other films
            return printable(f"{self.film}: unexpected {type(error).__name__}: {error}")
        return None

    def _take_folder(self) -> None:
        """It is named for this file, so other pictures mean that the film was replaced."""
        probe(self.film)  # a file that is no film gets no folder, and clears none
        with self.out.locked(_WAIT_FOR_LOCK_S):
            notes = _Notes(self.out.notes_file)
            repair(self.out, notes)
            claim(self.out, self.film, True, notes)

    def _record_share(self, share: float) -> None:
        """Through OUT, the one channel that every kind of worker shares with the driver."""
        self.out.progress_file.write_text(str(share))

    def fingerprint(self) -> bytes:
        files = [self.film, self.out.corrections_file, self.out.shot_list_file]
        files += [photo for entry in self.cast for photo in entry.photos]
        stamps = []
        for path in files:
            with reading(path):
                stamps += [(path, file_stamp(path)[:3])] if path.exists() else []  # inodes differ between machines
        people = [(entry.name, entry.role, entry.ids) for entry in self.cast]
        return hashlib.sha256(ascii([self.setup.key, people, stamps]).encode()).hexdigest().encode()


@dataclass
class _Notes(Progress):
    """Through OUT too, where they wait for the next run if the driver is stopped first."""

    path: Path

    def note(self, message: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            print(printable(message), file=file)


@dataclass
class _OnlyOutcomes(Progress):
    """Of a scan's notes, only what became of the user's work is worth a line in a library's run."""

    notes: Progress

    def outcome(self, message: str) -> None:
        self.notes.note(message)


@lru_cache(maxsize=1)
def _processor(setup: Setup, threads: int, device: str) -> Processor:
    processor = Processor.start(replace(setup.options, device=device or setup.options.device), SILENT)
    processor = processor.with_body_detector(SILENT)
    return replace(processor, engine=replace(processor.engine, threads=threads)) if threads else processor


def checked_setup(
    options: RunOptions, out: Path, jobs: int | None, progress: Progress, device_note: str | None = None
) -> Setup:
    """`device_note` is for when the models will not run here, and is said in place of the device."""
    processor = Processor.start(replace(options, device="cpu") if device_note else options, progress)
    processor = processor.with_body_detector(progress)
    engine = processor.engine
    progress.note(device_note or f"Device: {engine.device}.")
    if processor.why_no_bodies:
        progress.note(processor.why_no_bodies)
        options = options.with_settings(body_detector=NO_BODY_DETECTOR)  # so that no worker tries the download again
    calibration = processor.calibration.model_dump() if processor.calibration else None
    settings = options.settings.model_dump(exclude={"threads", "body_detector", "quick"})
    key = engine.key(settings, calibration, version("scene-actors"))
    sharing = sharing_here(options, jobs, engine.device.name)
    return Setup(options.portable(), out / PHOTO_CACHE, key, sharing, engine.body_sha256)


def sharing_here(options: RunOptions, jobs: int | None, device: str) -> Sharing:
    card_bytes = free_gpu_memory_bytes() if device == "cuda" else None
    return Sharing.choose(jobs, options.settings.threads, card_bytes, allowed_cores(), free_memory_bytes())


def lacks_body_detector(options: RunOptions) -> bool:
    folder = options.models_folder or cache_folder() / "models"
    is_wanted = options.settings.body_detector.lower() == "yolox" and not options.settings.quick
    return is_wanted and not (folder / YOLOX_FILE).exists()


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
