"""The time and disk that a film will take, from its length and picture size.

    CPU seconds = length * (a * megapixels a second + b * samples a second + c)

The default rates were fitted to eight films on two Xeon cores, where the number of faces made a film cost from 0.5 to
1.6 times its estimate. A DIR's own runs then scale them to its machine, models and footage.
The scale is kept in pace.json. That is only advice, so a bad one is made again.
"""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.machine import allowed_cores
from pipeline.base.progress import Progress
from pipeline.batch.finishing import BatchOutcome
from pipeline.batch.jobs import Job, Setup, checked_setup, lacks_body_detector, models_to_download, sharing_here
from pipeline.faces.runtime import choose_device
from pipeline.files.writing import read_versioned, write_all
from pipeline.records.options import RunOptions
from pipeline.records.scan import Film
from pipeline.records.settings import NO_BODY_DETECTOR, Settings
from pipeline.text.names import printable
from pipeline.video.decode import probe

FILE_NAME, FORMAT_VERSION = "pace.json", 1
_CPU_S_PER_MEGAPIXEL = 0.0025  # of every frame
_CPU_S_PER_S = 0.045  # of film, whatever is sampled
_CPU_S_PER_SAMPLE = 0.016
_NAMING_S, _NAMING_S_PER_S = 0.3, 0.002  # all that a film with a stored scan costs
_BYTES, _BYTES_PER_SAMPLE, _BYTES_PER_EMBEDDING = 160_000, 450, 1_800
_QUICK_SHARE = 1 / 7  # roughly, of a full scan's time
_MAX_BUSY_CORES = 8  # for each film. A guess: more than two have not been measured


class Pace(BaseModel):
    """Sums over the films that were scanned from start to end. The expected ones are at the default rates."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    films: int = 0
    expected_s: NonNegativeFloat = 0
    taken_s: NonNegativeFloat = 0
    expected_bytes: NonNegativeFloat = 0
    taken_bytes: NonNegativeFloat = 0

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(**{name: value + getattr(other, name) for name, value in self})


class _File(BaseModel):
    format_version: int = FORMAT_VERSION
    paces: dict[str, Pace]  # by a hash of the models, the scan's settings and where it ran


def read_paces(folder: Path) -> dict[str, Pace]:
    with suppress(SceneActorsError, OSError):
        return read_versioned(folder / FILE_NAME, _File, FORMAT_VERSION, "record of speed", "").paces
    return {}


def add_pace(folder: Path, key: str, pace: Pace) -> None:
    paces = read_paces(folder)
    write_all({folder / FILE_NAME: _File(paces=paces | {key: paces.get(key, Pace()) + pace}).model_dump_json()})


@dataclass(frozen=True)
class Cost:
    time_s: float
    disk_bytes: float


class Estimator:
    def __init__(self, out: Path, setup: Setup, films: int, cluster: str | None) -> None:
        options, sharing = setup.options, setup.sharing
        self._out, self._settings = out, options.settings
        cores, at_once = min(sharing.threads, allowed_cores()), 1 if cluster else min(sharing.at_once, films or 1)
        self._cores = min(cores, _MAX_BUSY_CORES * at_once)
        how = [_scanned_with(options.settings), options.device, cluster, cores]
        how += [sharing.asked] if sharing.asked else []
        self._key = hashlib.sha256(ascii(how).encode()).hexdigest()[:12]
        self.pace = read_paces(out).get(self._key, Pace())

    def cost(self, job: Job, film: Film, is_rescan: bool) -> Cost:
        if not is_rescan and self._has_scan(job):
            return Cost(_NAMING_S + _NAMING_S_PER_S * film.duration_s, 0)
        whole, pace = self._at_default_rates(film.duration_s, film.width_px * film.height_px, film.rate), self.pace
        left = 1 - min(1, job.share_done())
        return Cost(
            left * whole.time_s * (pace.taken_s / pace.expected_s if pace.expected_s else 1),
            left * whole.disk_bytes * (pace.taken_bytes / pace.expected_bytes if pace.expected_bytes else 1),
        )

    def learn(self, job: Job, taken_s: float) -> None:
        """From a film that has just been scanned from start to end."""
        with suppress(SceneActorsError, OSError):  # no run fails for want of an estimate
            film = job.out.summary().film
            expected = self._at_default_rates(film.duration, film.width * film.height, film.rate)
            pace = Pace(
                films=1,
                expected_s=expected.time_s,
                taken_s=taken_s,
                expected_bytes=expected.disk_bytes,
                taken_bytes=sum(path.stat().st_size for path in job.out.path.iterdir()),
            )
            add_pace(self._out, self._key, pace)

    def _at_default_rates(self, duration_s: float, pixels: int, rate: str) -> Cost:
        frames_per_s, settings = float(Fraction(rate)), self._settings
        samples_per_s = 1 / max(settings.sample_interval_s, 1 / frames_per_s)
        embeddings_per_s = 1 / max(settings.embed_interval_s, 1 / samples_per_s)
        decoding = _CPU_S_PER_MEGAPIXEL * frames_per_s * pixels / 1e6
        cpu_s = duration_s * (decoding + _CPU_S_PER_S + _CPU_S_PER_SAMPLE * samples_per_s)
        share = _QUICK_SHARE if settings.quick else 1
        return Cost(
            _NAMING_S + share * cpu_s / self._cores,
            _BYTES + share * duration_s * (_BYTES_PER_SAMPLE * samples_per_s + _BYTES_PER_EMBEDDING * embeddings_per_s),
        )

    def _has_scan(self, job: Job) -> bool:
        """As far as can be told without reading the film."""
        with suppress(SceneActorsError, OSError):
            inputs = job.out.inputs()
            is_unchanged = job.film.stat().st_mtime_ns <= job.out.inputs_file.stat().st_mtime_ns
            is_same_way = _scanned_with(inputs.settings) == _scanned_with(self._settings)
            return is_unchanged and is_same_way and job.out.scan_file(inputs.scan_key).exists()
        return False


class Stopwatch:
    """Times a run's films by the gaps between their ends, which sum to the run's time however many run at once."""

    def __init__(self, estimator: Estimator, jobs: list[Job]) -> None:
        self._estimator = estimator
        self._unscanned = {job.title for job in jobs if not job.out.scan_keys()}
        self._last_end = time.monotonic()

    def ended(self, job: Job, has_failed: bool) -> None:
        if job.title in self._unscanned and not has_failed:
            self._estimator.learn(job, time.monotonic() - self._last_end)
        self._last_end = time.monotonic()


def _scanned_with(settings: Settings) -> list[object]:
    return [settings.scan_values(), Path(settings.detector).name, Path(settings.embedder).name]


def dry_setup(options: RunOptions, out: Path, jobs: int | None, outcome: BatchOutcome, progress: Progress) -> Setup:
    sharing = sharing_here(options, jobs, choose_device("auto").name if options.device == "auto" else options.device)
    missing = models_to_download(options)
    if missing:
        outcome.notes.append(f"{' and '.join(missing)} would be downloaded. Until then, no film counts as finished.")
    if lacks_body_detector(options):
        outcome.notes.append("The body detector is not here. A run downloads it if it can.")
        options = options.with_settings(body_detector=NO_BODY_DETECTOR)
    if not missing:
        return replace(checked_setup(options, out, jobs, progress, "This is a dry run."), sharing=sharing)
    return Setup(options.portable(), out / ".photos", key="", sharing=sharing)


def estimate_jobs(
    due: list[Job], rescans: Collection[str], estimator: Estimator, outcome: BatchOutcome, progress: Progress
) -> None:
    if not due:
        return
    without_length = 0
    with progress.stage("Measuring", len(due), "films") as advance_to:
        for done, job in enumerate(due, 1):
            try:
                with plain_errors():
                    film = probe(job.film)
            except SceneActorsError as error:
                outcome.failed[job.title] = printable(error)
            else:
                cost = estimator.cost(job, film, job.title in rescans)
                outcome.expected_s[job.title], outcome.expected_bytes[job.title] = cost.time_s, round(cost.disk_bytes)
                without_length += not film.duration_s
            advance_to(done)
    if without_length:
        outcome.notes.append(f"The estimate leaves out the films that do not say their length: {without_length}.")
    scanned = estimator.pace.films
    outcome.notes.append(
        f"The estimate is from this folder's earlier runs with these settings (films scanned: {scanned})."
        if scanned
        else "The estimate is from default rates for one machine with no GPU, and may be out by a factor of two."
    )
