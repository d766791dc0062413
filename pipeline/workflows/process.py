"""The main job: a film, and perhaps a cast, to actor tracks."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import av
import cv2

from calibration.profile import Profile
from pipeline.errors import SceneActorsError, plain_errors
from pipeline.names import printable
from pipeline.progress import SILENT, Progress
from pipeline.results import Result
from pipeline.settings import Settings
from pipeline.store.cast_folder import CastEntry
from pipeline.store.config import load_profile, load_settings, shipped_profile
from pipeline.store.inputs import Inputs, StoredActor
from pipeline.store.library import cast_for_one_film
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan
from pipeline.vision.decode import probe
from pipeline.vision.runtime import RUNTIME_VERSION
from pipeline.workflows.casting import enrol_cast
from pipeline.workflows.engine import Engine, with_settings
from pipeline.workflows.publish import publish
from pipeline.workflows.scanning import scan_film

FROM_THE_FILM = "film"  # as a calibration


@plain_errors()
def process(
    film: str | Path,
    cast: str | Path | None = None,
    out: str | Path | None = None,
    *,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Result:
    """Say who is on screen in `film`, write the answer to `out`, and return it.

    The arguments are those of `scene-actors process`. `settings` overrides single keys of the config.
    """
    film = Path(film)
    chosen = load_settings(config, settings, detector=detector, embedder=embedder)
    entries = cast_for_one_film(film, Path(cast) if cast else None)
    if cast and not entries:
        raise SceneActorsError(
            f"{cast}: no cast was found in it. It should hold Name.jpg files or Name/ folders "
            "(Jellyfin's People folder also needs the film's NFO). Leave --cast out to run without one."
        )
    probe(film)  # refuse a bad film before any model is fetched
    processor = Processor.start(chosen, models, calibration, device, progress)
    progress.note(str(processor.engine.device))
    folder = OutFolder(default_out(film) if out is None else Path(out))
    return processor.run(film, entries, folder, folder.path / ".photos", overwrite=overwrite, progress=progress)


def default_out(film: Path) -> Path:
    return Path(f"{film.stem}-actors")


@dataclass(frozen=True)
class Processor:
    """What stays the same from film to film."""

    settings: Settings
    engine: Engine
    profile: Profile | None  # None fits one from each film

    @staticmethod
    def start(
        settings: Settings, models: str | Path | None, calibration: str | Path | None, device: str, progress: Progress
    ) -> "Processor":
        engine = Engine.start(settings, models, device, progress)
        if calibration == FROM_THE_FILM:
            return Processor(settings, engine, None)
        profile = load_profile(Path(calibration)) if calibration else shipped_profile(engine.embedder_model.sha256)
        remedy = f"Make one: scene-actors calibrate PHOTOS --embedder {shlex.quote(settings.embedder)} --out my.json"
        if profile is None:
            raise SceneActorsError(
                f"{settings.embedder}: this embedder has no calibration. {remedy}\n"
                "Then add --calibration my.json. With no photo collection, add --calibration film."
            )
        source, fitted_for = calibration or "The shipped calibration", profile.embedder
        if fitted_for.sha256 != engine.embedder_model.sha256:
            raise SceneActorsError(
                f"{source}: fitted for {fitted_for.name}, not for this {settings.embedder}. {remedy}"
            )
        if (asked := with_settings(fitted_for.preprocessing, settings)) != fitted_for.preprocessing:
            raise SceneActorsError(f"{source}: fitted for input {fitted_for.preprocessing}, not {asked}. {remedy}")
        return Processor(settings, replace(engine, preprocessing=fitted_for.preprocessing), profile)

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
    ) -> Result:
        described = probe(film)
        with out.locked(wait_s):
            sha256 = out.claim(film, overwrite)
            out.corrections()  # a mistake in these should not wait for the scan to show
            key = self.engine.key(sha256, self.settings.scan_values())
            with open_scan(out.scan_file(key), create=True) as stored:
                scan_film(film, described, stored, self.engine, self.settings, progress)
                scan_device = stored.facts()["device"]
                if (profile := self.profile) is None:
                    from pipeline.workflows.calibrate import profile_from_film  # scikit-learn is slow to import

                    profile = profile_from_film(film, stored.load(), self.engine.identity)
            cast, warnings = enrol_cast(entries, self.engine, profile, photo_cache, progress)
            inputs = Inputs(
                film_path=printable(film.absolute()),
                film_sha256=sha256,
                scan_key=key,
                settings=self.settings,
                calibration=profile,
                cast=[StoredActor.of(actor) for actor in cast],
                warnings=warnings + profile.warnings,
                provenance=self._provenance(profile, scan_device),
            )
            return publish(out, inputs, out.corrections(), {out.inputs_file: inputs.model_dump_json()})

    def _provenance(self, profile: Profile, scan_device: str) -> dict[str, Any]:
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
                "kind": profile.kind,
                "people": profile.people,
                "sha256": hashlib.sha256(profile.model_dump_json().encode()).hexdigest(),
            },
            "settings": self.settings.model_dump(),
            "device": scan_device,
        }
