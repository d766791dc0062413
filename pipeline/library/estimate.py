"""The time and disk that a film will take, from its length and picture size.

    CPU seconds = length * (a * megapixels a second + b * samples a second + c)

The default rates were fitted to eight films on two Xeon cores, where the number of faces made a film cost from 0.5 to
1.6 times its estimate. A DIR's own runs then scale them to its machine, models and footage.
"""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.machine import allowed_cores
from pipeline.library.jobs import Job, Setup
from pipeline.records.scan import Film
from pipeline.records.settings import Settings
from pipeline.store.pace import Pace, add_pace, read_paces

_CPU_S_PER_MEGAPIXEL = 0.0025  # of every frame
_CPU_S_PER_S = 0.045  # of film, whatever is sampled
_CPU_S_PER_SAMPLE = 0.016
_NAMING_S, _NAMING_S_PER_S = 0.3, 0.002  # all that a film with a stored scan costs
_BYTES, _BYTES_PER_SAMPLE, _BYTES_PER_EMBEDDING = 160_000, 450, 1_800
_MAX_BUSY_CORES = 8  # for each film. A guess: more than two have not been measured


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
        return Cost(
            _NAMING_S + cpu_s / self._cores,
            _BYTES + duration_s * (_BYTES_PER_SAMPLE * samples_per_s + _BYTES_PER_EMBEDDING * embeddings_per_s),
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
