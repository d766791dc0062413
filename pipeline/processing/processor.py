"""Run one film from start to finish: claim its folder, scan it, enrol the cast and publish."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import av
import cv2

from calibration.errors import CalibrationError
from calibration.model import Calibration, EmbedderIdentity
from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.evaluation.film_faces import tracklet_faces
from pipeline.faces.engine import Engine, with_settings
from pipeline.faces.runtime import RUNTIME_VERSION
from pipeline.processing.casting import enrol_cast
from pipeline.processing.publish import publish
from pipeline.records.cast import CastEntry
from pipeline.records.options import FROM_THE_FILM, RunOptions
from pipeline.records.results import Result
from pipeline.records.scan import Scan
from pipeline.scanning.film import scan_film
from pipeline.store.config import read_calibration, shipped_calibration
from pipeline.store.inputs import Inputs, StoredActor
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan
from pipeline.text.names import printable
from pipeline.video.decode import probe


@dataclass(frozen=True)
class Processor:
    """What stays the same from film to film."""

    options: RunOptions
    engine: Engine
    calibration: Calibration | None  # None fits one from each film

    @staticmethod
    def start(options: RunOptions, progress: Progress) -> "Processor":
        settings, named, engine = options.settings, options.calibration, Engine.start(options, progress)
        if named == FROM_THE_FILM:
            return Processor(options, engine, None)
        calibration = read_calibration(Path(named)) if named else shipped_calibration(engine.embedder_model.sha256)
        remedy = f"Make one: scene-actors calibrate PHOTOS --embedder {shlex.quote(settings.embedder)} --out my.json"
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

    def run(
        self,
        film: Path,
        entries: Sequence[CastEntry],
        out: OutFolder,
        photo_cache: Path,
        *,
        overwrite: bool = False,
        wait_s: float = 0,
        progress: Progress = SILENT,
        on_scanned: Callable[[float], None] = lambda _: None,
    ) -> Result:
        """`on_scanned` is told what share of the film has been scanned, as that grows."""
        described, settings = probe(film), self.options.settings
        with out.locked(wait_s):
            sha256 = out.claim(film, overwrite)
            out.corrections()  # a mistake in these should not wait for the scan to show
            key = self.engine.key(sha256, settings.scan_values())
            with open_scan(out.scan_file(key), create=True) as stored:
                scan_film(film, described, stored, self.engine, settings, progress, on_scanned)
                scan_device = stored.facts()["device"]
                calibration = self.calibration or _calibration_from(film, stored.load(), self.engine.identity)
            cast, warnings = enrol_cast(entries, self.engine, calibration, photo_cache, progress)
            inputs = Inputs(
                film_path=printable(film.absolute()),
                film_sha256=sha256,
                scan_key=key,
                settings=settings,
                calibration=calibration,
                cast=[StoredActor.of(actor) for actor in cast],
                warnings=warnings + calibration.warnings,
                provenance=self._provenance(calibration, scan_device),
            )
            return publish(out, inputs, out.corrections(), {out.inputs_file: inputs.model_dump_json()})

    def _provenance(self, calibration: Calibration, scan_device: str) -> dict[str, Any]:
        detector = self.engine.detector_model
        return {
            "versions": {
                "scene-actors": version("scene-actors"),
                "onnxruntime": RUNTIME_VERSION,
                "av": av.__version__,
                "opencv": cv2.__version__,
            },
            "detector": {"name": detector.name, "sha256": detector.sha256},
            "embedder": self.engine.identity.model_dump(),
            "calibration": {
                "kind": calibration.kind,
                "people": calibration.people,
                "sha256": hashlib.sha256(calibration.model_dump_json().encode()).hexdigest(),
            },
            "settings": self.options.settings.model_dump(),
            "device": scan_device,
        }


def _calibration_from(film: Path, scan: Scan, embedder: EmbedderIdentity) -> Calibration:
    from calibration.from_film import fit_from_film  # scikit-learn is slow to import

    try:
        return fit_from_film(*tracklet_faces(scan), embedder)
    except CalibrationError as error:
        raise SceneActorsError(f"{film}: {error}") from error
