"""Run one film from start to finish: claim its folder, scan it, enrol the cast and publish."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import av
import cv2

from calibration.errors import CalibrationError
from calibration.from_film import fit_from_film
from calibration.model import Calibration, EmbedderIdentity
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.faces.engine import Engine, with_settings
from pipeline.faces.models import NoBodyDetector, locate_body_detector
from pipeline.faces.runtime import RUNTIME_VERSION
from pipeline.files.config import read_calibration, shipped_calibration
from pipeline.files.reading import SteadyFile
from pipeline.files.writing import DamagedFile, write_all
from pipeline.film.carry import pieces_for
from pipeline.film.cast_photos import cast_photos_text
from pipeline.film.casting import enrol_cast
from pipeline.film.claims import claim
from pipeline.film.folder import OutFolder
from pipeline.film.foreign import check_before_run
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.film.publishing import publish
from pipeline.film.repair import remove_damaged_scans
from pipeline.film.replacing import carry_over
from pipeline.film.resolving import LoadedFilm
from pipeline.film.scan_history import ScanHistory, ScanName
from pipeline.film.shot_list import read_cuts
from pipeline.records.cast import CastEntry
from pipeline.records.options import FROM_THE_FILM, RunOptions
from pipeline.records.results import Result
from pipeline.records.scan import Film, Scan
from pipeline.records.settings import Settings
from pipeline.scanning.film import scan_film
from pipeline.scanning.scan_file import open_scan, scan_state
from pipeline.text.shell import command
from pipeline.tracking.calibration_faces import tracklet_faces
from pipeline.video.decode import probe

_OLDER_SCAN = (
    "The stored scan is from an older scanner. Add --rescan to use the current one; your corrections are kept."
)
_OTHER_BODIES = (
    "The stored scan was made without this body detector. Add --rescan to use it; your corrections are kept."
)
_DAMAGED_SCAN = "The scan has damaged stretches. If the film plays there, add --rescan to read it again."


@dataclass(frozen=True)
class Processor:
    """What stays the same from film to film."""

    options: RunOptions
    engine: Engine
    calibration: Calibration | None  # None fits one from each film
    why_no_bodies: str | None = None

    @staticmethod
    def start(options: RunOptions, progress: Progress) -> "Processor":
        settings, named, engine = options.settings, options.calibration, Engine.start(options, progress)
        if named == FROM_THE_FILM:
            return Processor(options, engine, None)
        calibration = read_calibration(Path(named)) if named else shipped_calibration(engine.embedder_model.sha256)
        remedy = "Make one from a folder of photos: " + command(
            "calibrate", "PHOTOS", "--embedder", settings.embedder, "--out", "my.json"
        )
        if calibration is None:
            raise SceneActorsError(
                f"{settings.embedder}: this embedder has no calibration. {remedy}\n"
                "Then add --calibration my.json. With no photo collection, add --calibration film."
            )
        source, fitted_for = named or "The shipped calibration", calibration.embedder
        if fitted_for.sha256 != engine.embedder_model.sha256:
            raise SceneActorsError(
                f"{source}: fitted for {fitted_for.name}, not for this {settings.embedder}. {remedy}"
            )
        if (asked := with_settings(fitted_for.preprocessing, settings)) != fitted_for.preprocessing:
            raise SceneActorsError(f"{source}: fitted for input {fitted_for.preprocessing}, not {asked}. {remedy}")
        return Processor(options, replace(engine, preprocessing=fitted_for.preprocessing), calibration)

    def with_body_detector(self, progress: Progress) -> "Processor":
        if self.options.settings.quick:  # it sees too little of a shot to say whose a body is
            return self
        try:
            model = locate_body_detector(self.options.settings.body_detector, self.options.models_folder, progress)
        except NoBodyDetector as error:
            return replace(self, why_no_bodies=str(error))
        engine = replace(self.engine, body_model=model)
        engine.body_detector  # noqa: B018  # so that a wrong file is refused before any film is touched
        return replace(self, engine=engine)

    def run(
        self,
        film: Path,
        entries: Sequence[CastEntry],
        out: OutFolder,
        photo_cache: Path,
        *,
        were_found: bool = False,
        overwrite: bool = False,
        rescan: bool = False,
        retry_damaged: bool = False,
        shots: Path | None = None,
        wait_s: float = 0,
        progress: Progress = SILENT,
        on_scanned: Callable[[float], None] = lambda _: None,
    ) -> Result:
        """`overwrite` replaces another film's results, and `rescan` a scan that is older or has damaged stretches.

        `retry_damaged` replaces only the latter. `on_scanned` is told what share of the film has been scanned.
        If `entries` only `were_found` beside the film, a cast that OUT was given stays in their place.
        """
        described, source = probe(film), SteadyFile.of(film)
        if shots:
            read_cuts(shots, described)  # before anything in OUT is touched
        with out.locked(wait_s):
            record = claim(out, film, overwrite, progress)
            if shots:
                write_all({out.shot_list_file: shots.read_bytes()})
            elif out.shot_list_file.exists():
                progress.note(f"Using the shots in {out.shot_list_file}. To have them found instead, delete it.")
            cuts_s = read_cuts(out.shot_list_file, described) if out.shot_list_file.exists() else ()
            remove_damaged_scans(out, progress)
            out.corrections()  # a mistake in these should not wait for the scan to show
            earlier = self._earlier_cast(out, entries, progress) if were_found else None
            last = None
            with suppress(DamagedFile):
                last = out.inputs()
            settings = self._settings_for(out, last, progress)
            history = ScanHistory.of(out, self.engine, described, record.scanned_as, settings, cuts_s)
            name = history.choose(progress, replace_older=rescan, retry_damaged=rescan or retry_damaged)
            self._finish_scan(source, described, out.scan_file(name.key), settings, progress, on_scanned, cuts_s)
            name = history.without_repeat(name)
            _offer_rescan(history, name, progress)
            with open_scan(out.scan_file(name.key)) as stored:
                facts = stored.facts()
                calibration = self.calibration or _calibration_from(film, stored.load(), self.engine.identity)
            if earlier:
                cast, ids, files = earlier.cast, earlier.outside_ids, {}
                warnings = [each for each in earlier.warnings if each not in earlier.calibration.warnings]
            else:
                actors, photos, warnings = enrol_cast(entries, self.engine, calibration, photo_cache, progress)
                cast, ids = list(map(StoredActor.of, actors)), {entry.name: entry.ids for entry in entries if entry.ids}
                files = {out.cast_photos_file: cast_photos_text(photos)}
            inputs = Inputs(
                film_path=record.path,
                film_sha256=record.sha256,
                film_record=record.portable(),
                scan_key=name.key,
                settings=settings,
                calibration=calibration,
                cast=cast,
                outside_ids=ids,
                cast_was_found=earlier.cast_was_found if earlier else were_found,
                warnings=warnings + calibration.warnings,
                provenance=self._provenance(calibration, settings, facts, name.scanner),
            )
            loaded = LoadedFilm(out, inputs)
            carry_over(loaded, progress)
            check_before_run(out, inputs)
            inputs.pieces = pieces_for(out, inputs)
            out.finished_file.unlink(missing_ok=True)  # so that `batch` does not take this run for its own
            files[out.inputs_file] = inputs.model_dump_json()
            result = publish(loaded, out.links(), progress, files, with_subtitles=False)[1]
            history.remove_before(name)
            if last and last.settings.quick and not settings.quick:
                out.remove_scan(last.scan_key)
            return result

    def _settings_for(self, out: OutFolder, last: Inputs | None, progress: Progress) -> Settings:
        """The quick pass never replaces a full scan."""
        asked = self.options.settings
        if asked.quick and last and not last.settings.quick:
            progress.note("This film has had a full scan, so that takes the place of the quick pass.")
            return asked.model_copy(update=last.settings.scan_values() | {"quick": False})
        if asked.quick and not out.suits_the_quick_pass():
            progress.note("This film has corrections or a list of shots, which need a full scan, so it gets one.")
            return asked.model_copy(update={"quick": False})
        return asked

    def _earlier_cast(self, out: OutFolder, found: Sequence[CastEntry], progress: Progress) -> Inputs | None:
        """The last run's inputs, if its cast is to be kept: it was given, or is no longer beside the film."""
        try:
            earlier = out.inputs()
        except DamagedFile:
            return None
        if not earlier.cast or (earlier.cast_was_found and found):
            return None
        then, now = earlier.calibration.embedder, self.engine.identity
        if (then.sha256, then.preprocessing) != (now.sha256, now.preprocessing):
            raise SceneActorsError(
                f"{out.path}: its cast was read by another embedder. Give --cast again, or --no-cast to drop it."
            )
        progress.note("Keeping the cast of the last run. To change it, give --cast or --no-cast.")
        return earlier

    def _finish_scan(
        self,
        source: SteadyFile,
        film: Film,
        scan_file: Path,
        settings: Settings,
        progress: Progress,
        on_scanned: Callable[[float], None],
        cuts_s: Sequence[float],
    ) -> None:
        state = scan_state(scan_file) if scan_file.exists() else None
        if self.why_no_bodies and not (state and state.body_detector):
            progress.note(self.why_no_bodies)
        if state and state.is_finished:
            progress.note("Using the stored scan; the film is not decoded again.")
            return
        with open_scan(scan_file, create=True) as stored:
            scan_film(source, film, stored, self.engine, settings, progress, on_scanned, cuts_s)

    def _provenance(
        self, calibration: Calibration, settings: Settings, scan_facts: dict[str, Any], scanner: int
    ) -> dict[str, Any]:
        return {
            "versions": {
                "scene-actors": version("scene-actors"),
                "onnxruntime": RUNTIME_VERSION,
                "av": av.__version__,
                "opencv": cv2.__version__,
            },
            "detector": self.engine.detector_model.identity,
            **({"body_detector": bodies} if (bodies := scan_facts.get("body_detector")) else {}),
            "embedder": self.engine.identity.model_dump(),
            "calibration": {
                "kind": calibration.kind,
                "people": calibration.people,
                "sha256": hashlib.sha256(calibration.model_dump_json().encode()).hexdigest(),
            },
            "settings": settings.model_dump(exclude=set() if settings.quick else {"quick"}),
            "device": scan_facts["device"],
            # Results of the first scanner do not name it, and people keep their numbers only while this is unchanged.
            **({"scanner": scanner} if scanner > 1 else {}),
        }


def _offer_rescan(history: ScanHistory, name: ScanName, progress: Progress) -> None:
    if history.is_outdated(name):
        progress.note(_OLDER_SCAN if name.is_older else _OTHER_BODIES)
    if scan_state(history.out.scan_file(name.key)).is_damaged:
        progress.note(_DAMAGED_SCAN)


def _calibration_from(film: Path, scan: Scan, embedder: EmbedderIdentity) -> Calibration:
    try:
        return fit_from_film(*tracklet_faces(scan), embedder)
    except CalibrationError as error:
        raise SceneActorsError(f"{film}: {error}") from error
