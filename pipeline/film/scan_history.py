"""Choose among an OUT's scans of one film with one set of models and settings.

A finished scan's segments are never written to. A rescan goes into a file of its own, and the earlier ones are
removed only when its result is published, so that a stop at any moment leaves a whole result and something to resume.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.faces.engine import Engine
from pipeline.film.checksums import scan_in_use
from pipeline.film.folder import OutFolder
from pipeline.records.scan import Film
from pipeline.records.settings import Settings
from pipeline.scanning.film import SCANNER_VERSION
from pipeline.scanning.scan_file import ScanState, open_scan, scan_state


@dataclass(frozen=True, order=True)
class ScanName:
    scanner: int
    attempt: int  # rises when lost stretches are tried again
    stem: str

    @property
    def key(self) -> str:
        return self.stem if self.attempt == 1 else f"{self.stem}-{self.attempt}"

    @property
    def is_older(self) -> bool:
        return self.scanner < SCANNER_VERSION


@dataclass(frozen=True)
class ScanHistory:
    out: OutFolder
    stems: dict[int, str]  # of the key, by scanner version
    body_detector: str | None  # the hash of the one that a new scan would use

    @staticmethod
    def of(
        out: OutFolder, engine: Engine, film: Film, film_sha256: str, settings: Settings, cuts_s: Sequence[float] = ()
    ) -> "ScanHistory":
        scanned = (film_sha256, settings.scan_values(), *cuts_s)
        later = {scanner: engine.key(*scanned, scanner, *film.key_parts) for scanner in range(2, SCANNER_VERSION + 1)}
        stems = {1: engine.key(*scanned), **later}  # the first scanner's key did not name it
        return ScanHistory(out, stems, engine.body_sha256)

    def choose(self, progress: Progress, *, replace_older: bool, retry_damaged: bool) -> ScanName:
        """The newest finished scan if it will do, or else the one to start or carry on."""
        stored = self._stored()
        usable = [name for name in stored if not (replace_older and self.is_outdated(name))]
        finished = next((name for name in reversed(usable) if self._state(name).is_finished), None)
        if finished and not (retry_damaged and self._state(finished).is_damaged):
            return finished
        if stored and stored[-1] != finished and self._can_carry_on(stored[-1]):
            return stored[-1]
        if finished:
            progress.note("The stored scan has damaged stretches, so the film is read again.")
        elif stored:
            which = "an older scanner" if stored[-1].is_older else "another body detector, or none"
            progress.note(f"The {'unfinished' if usable else 'stored'} scan had {which}, so the scan starts again.")
        attempts = [name.attempt for name in stored if not name.is_older]
        return ScanName(SCANNER_VERSION, max(attempts, default=0) + 1, self.stems[SCANNER_VERSION])

    def is_outdated(self, name: ScanName) -> bool:
        return name.is_older or self.body_detector not in (None, self._state(name).body_detector)

    def _can_carry_on(self, name: ScanName) -> bool:
        """All of a scan is made with one body detector, or with none."""
        return not name.is_older and self._state(name).body_detector == self.body_detector

    def without_repeat(self, name: ScanName) -> ScanName:
        """Drop an attempt that found just what the one before it did, so that the results stay as they are."""
        before = ScanName(name.scanner, name.attempt - 1, name.stem)
        if before in self._stored() and self._digest(before) == self._digest(name):
            self.out.remove_scan(name.key)
            return before
        return name

    def remove_before(self, published: ScanName) -> None:
        for name in self._stored():
            if name < published:
                self.out.remove_scan(name.key)

    def _stored(self) -> list[ScanName]:
        """Oldest first."""
        keys = [key.partition("-") for key in self.out.scan_keys()]
        return sorted(
            ScanName(scanner, int(attempt or 1), stem)
            for scanner, own_stem in self.stems.items()
            for stem, _, attempt in keys
            if stem == own_stem and (attempt.isdecimal() or not attempt)
        )

    def _state(self, name: ScanName) -> ScanState:
        return scan_state(self.out.scan_file(name.key))

    def _digest(self, name: ScanName) -> str:
        with open_scan(self.out.scan_file(name.key)) as stored:
            return stored.digest()


@dataclass(frozen=True)
class RescanReasons:
    """What a rescan could mend in an OUT's published result."""

    is_outdated: bool = False  # made by an older scanner, or without the body detector that there is now
    is_damaged: bool = False

    def __bool__(self) -> bool:
        return self.is_outdated or self.is_damaged

    @staticmethod
    def of(out: OutFolder, body_detector: str | None) -> "RescanReasons":
        with suppress(SceneActorsError, OSError):  # a result can be read without its inputs
            scan = scan_in_use(out)
            lacks_bodies = body_detector not in (None, scan.body_detector)
            return RescanReasons(scan.scanner < SCANNER_VERSION or lacks_bodies, scan.has_lost_stretches)
        return RescanReasons()
