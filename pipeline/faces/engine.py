"""The models for one run. Sessions open on first use, so a run served from stored work opens none."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calibration.model import EmbedderIdentity, Preprocessing
from pipeline.base.machine import allowed_cores
from pipeline.base.progress import Progress
from pipeline.faces.align import aligned_crop
from pipeline.faces.bodies import BodyDetector
from pipeline.faces.detect import Detector, head, load_detector
from pipeline.faces.embed import Embedder
from pipeline.faces.models import Model, locate_pair
from pipeline.faces.photos import read_photo, upright_faces
from pipeline.faces.pictures import jpeg
from pipeline.faces.runtime import Device, choose_device
from pipeline.records.options import RunOptions
from pipeline.records.scan import Face
from pipeline.records.settings import Settings

ARCFACE_PREPROCESSING = Preprocessing(mean=127.5, std=127.5)
_MAX_FACES_IN_A_PHOTO = 30  # the largest; beyond these it is a crowd, not a cast photo
_PICTURE_PX = 192
_MAX_AUTOMATIC_THREADS = 32  # one decoder cannot feed more, and each holds a segment in memory


@dataclass(frozen=True)
class Engine:
    detector_model: Model
    embedder_model: Model
    device: Device
    preprocessing: Preprocessing
    threads: int
    body_model: Model | None = None

    @staticmethod
    def start(options: RunOptions, progress: Progress) -> "Engine":
        settings, device = options.settings, choose_device(options.device)
        detector, embedder = locate_pair(settings.detector, settings.embedder, options.models_folder, progress)
        preprocessing = with_settings(embedder.known_preprocessing or ARCFACE_PREPROCESSING, settings)
        return Engine(
            detector, embedder, device, preprocessing, settings.threads or min(allowed_cores(), _MAX_AUTOMATIC_THREADS)
        )

    @cached_property
    def detector(self) -> Detector:
        return load_detector(self.detector_model, self.device)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.embedder_model, self.device, self.preprocessing)

    @cached_property
    def body_detector(self) -> BodyDetector | None:
        return BodyDetector(self.body_model, self.device) if self.body_model else None

    @property
    def body_sha256(self) -> str | None:
        return self.body_model.sha256 if self.body_model else None

    @property
    def identity(self) -> EmbedderIdentity:
        model = self.embedder_model
        return EmbedderIdentity(name=model.name, sha256=model.sha256, preprocessing=self.preprocessing)

    def key(self, *also: object) -> str:
        """Changes whenever the models' output, or anything in `also`, would."""
        parts = [self.detector_model.sha256, self.embedder_model.sha256, self.preprocessing.model_dump(), *also]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]

    def faces_in(self, path: Path) -> list[tuple[Face, bytes]]:
        """Each with a JPEG of it."""
        photo, found = upright_faces(self.detector, read_photo(path))
        found = found[:_MAX_FACES_IN_A_PHOTO]
        faces = self.embedder.faces([aligned_crop(photo, face.landmarks) for face in found], found)
        return list(zip(faces, (jpeg(head(photo, each), _PICTURE_PX) for each in found), strict=True))


def with_settings(preprocessing: Preprocessing, settings: Settings) -> Preprocessing:
    given = {"mean": settings.embedder_mean, "std": settings.embedder_std, "channels": settings.embedder_channels}
    return preprocessing.model_copy(update={key: value for key, value in given.items() if value is not None})
