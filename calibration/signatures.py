"""A signature is an embedding whose direction says who and whose length says how well the face showed.

Poor faces all drift towards one embedding, so the mean expected for a face's traits is removed first.
The length is scaled so that the product of two lengths is the cosine expected if they are one person.
Carrying quality inside the vector lets every curve, and every sum of faces, take account of it.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

MIN_QUALITY, MAX_QUALITY = 0.05, 0.95
TRAIT_COUNT = 5  # height in pixels, turn, sharpness, contrast, norm of the raw embedding
FEATURE_COUNT = 1 + 2 * TRAIT_COUNT
_MAX_DEVIATIONS = 3.0


class Fitted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SignatureModel(Fitted):
    trait_means: list[float]
    trait_deviations: list[float]
    drift: list[list[float]]  # (features, d)
    quality: list[float]  # (features,)

    @model_validator(mode="after")
    def _shapes_agree(self) -> "SignatureModel":
        sizes = [len(self.trait_means), len(self.trait_deviations), len(self.drift), len(self.quality)]
        if sizes != [TRAIT_COUNT] * 2 + [FEATURE_COUNT] * 2 or len({len(row) for row in self.drift}) != 1:
            raise ValueError("its coefficients have the wrong sizes")
        return self

    def signatures(self, embeddings: np.ndarray, traits: np.ndarray) -> np.ndarray:
        """(n, d) unit embeddings and (n, 5) traits to (n, d) signatures."""
        terms = features(traits, np.array(self.trait_means), np.array(self.trait_deviations))
        quality = (terms @ self.quality).clip(MIN_QUALITY, MAX_QUALITY)
        return (unit(embeddings - terms @ np.array(self.drift)) * quality[:, None]).astype(np.float32)


def linearised(traits: np.ndarray) -> np.ndarray:
    """Every trait but the turn is a scale, so it acts through its logarithm."""
    values = np.log(np.maximum(traits, 1e-9))
    values[:, 1] = traits[:, 1]
    return np.asarray(values)


def features(traits: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    scores = ((linearised(traits) - means) / np.maximum(deviations, 1e-3)).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return np.hstack([np.ones((len(scores), 1)), scores, scores**2])


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(lengths(vectors), 1e-9)[..., None])


def to_pool(signatures: np.ndarray) -> np.ndarray:
    """(..., d) to (..., d + 1): a form that can be added up, weighted and taken away again."""
    return np.concatenate([signatures, lengths(signatures)[..., None] ** 2], axis=-1)


def from_pool(pools: np.ndarray) -> np.ndarray:
    """The signature of a sum of faces.

    Identity adds up in full while noise partly cancels, so quality rises only as far as the faces
    differ: a thousand copies of one face have that face's quality.
    """
    total = np.maximum(lengths(pools[..., :-1]), 1e-6)
    return np.asarray(pools[..., :-1] * ((pools[..., -1] / total).clip(0, MAX_QUALITY) / total)[..., None])
