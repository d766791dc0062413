"""Aligned crops to embeddings. Any ArcFace-style file runs through insightface's own class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from calibration.model import Preprocessing
from pipeline.base.errors import SceneActorsError
from pipeline.faces.align import traits
from pipeline.faces.cuda_sessions import EMBEDDER_BATCH
from pipeline.faces.detect import Detection
from pipeline.faces.models import SFACE, Model
from pipeline.faces.runtime import Device, open_session
from pipeline.records.scan import Face


class Embedder:
    def __init__(self, model: Model, device: Device, preprocessing: Preprocessing) -> None:
        session = open_session(model, device, is_detector=False)
        shape = session.get_inputs()[0].shape
        is_picture = len(shape) == 4 and shape[1] == 3 and all(isinstance(side, int) for side in shape[2:])
        if not is_picture or len(session.get_outputs()) != 1:
            raise SceneActorsError(
                f"{model.path}: not a face embedder. Give a model from (batch, 3, height, width) to one vector."
            )
        self._model, self._preprocessing = model, preprocessing
        # On the CPU one face at a time stays in cache, and gives the same bits whatever shares its batch.
        self._batch = EMBEDDER_BATCH if device.name == "cuda" else 1
        # Importing insightface takes longer than scanning a short film, so the default does without it.
        self._run: Callable[[list[np.ndarray]], np.ndarray] = (
            partial(_run_directly, session, preprocessing)
            if model.sha256 == SFACE.sha256
            else _arcface(model, session, preprocessing)
        )

    def faces(self, crops: list[np.ndarray], detections: list[Detection]) -> list[Face]:
        """One face for each aligned BGR crop."""
        # Both runners swap the channels on the way in.
        inputs = crops if self._preprocessing.channels == "rgb" else [crop[..., ::-1].copy() for crop in crops]
        batches = [inputs[start : start + self._batch] for start in range(0, len(inputs), self._batch)]
        vectors = [vector for batch in batches for vector in self._run(batch).reshape(len(batch), -1)]
        norms = [float(np.linalg.norm(vector)) for vector in vectors]
        if not np.isfinite(norms).all():
            raise SceneActorsError(f"{self._model.path}: its output is not finite. Check its preprocessing settings.")
        return [
            Face(
                (vector / max(norm, 1e-12)).astype(np.float32),
                traits(detection, crop, max(norm, 1e-12)),
                self._model.sha256,
            )
            for vector, norm, detection, crop in zip(vectors, norms, detections, crops, strict=True)
        ]


def _run_directly(session: Any, preprocessing: Preprocessing, crops: list[np.ndarray]) -> np.ndarray:
    planes = np.ascontiguousarray(np.stack(crops)[..., ::-1].transpose(0, 3, 1, 2), np.float32)
    scaled = (planes - preprocessing.mean) / preprocessing.std
    return np.asarray(session.run(None, {session.get_inputs()[0].name: scaled})[0])


def _arcface(model: Model, session: Any, preprocessing: Preprocessing) -> Callable[[list[np.ndarray]], np.ndarray]:
    from insightface.model_zoo.arcface_onnx import ArcFaceONNX

    arcface = ArcFaceONNX(str(model.path), session)
    arcface.input_mean, arcface.input_std = preprocessing.mean, preprocessing.std  # its own guess can be wrong
    return lambda crops: np.asarray(arcface.get_feat(crops))
