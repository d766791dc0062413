"""The cast's photos as evidence.

Several photos combine as the mean of their ratios, since the maximum would favour whoever has most.
Their pooled face joins them as one more. A photo may also be decades off or out of costume, which the
calibration's photos are not, so each ratio allows for a weaker likeness than its quality promises.
"""

from collections.abc import Sequence

import numpy as np

from calibration.curves import compare_all
from calibration.profile import Profile
from calibration.signatures import from_pool, to_pool
from pipeline.records import Actor, face_arrays

LIKENESSES = (1.0, 0.7)  # shares of the promised likeness, equally likely


class Portraits:
    def __init__(self, actors: Sequence[Actor], profile: Profile) -> None:
        self._curve = profile.same_person
        self._signatures: list[np.ndarray | None] = []
        for actor in actors:
            each = profile.signature.signatures(*face_arrays(actor.faces)) if actor.faces else None
            if each is not None and len(each) > 1:
                each = np.vstack([each, from_pool(to_pool(each).sum(axis=0))])
            self._signatures.append(each)
        self.has_photo = np.array([each is not None for each in self._signatures], bool)

    def log_ratios(self, signatures: np.ndarray) -> np.ndarray:
        """(n, d) to (n, actors). An actor with no photo gets 0: no evidence either way."""
        ratios = np.zeros((len(signatures), len(self._signatures)), np.float32)
        for actor in np.flatnonzero(self.has_photo).tolist():
            ratios[:, actor] = self.log_ratios_for(actor, signatures)
        return ratios

    def log_ratios_for(self, actor: int, signatures: np.ndarray) -> np.ndarray:
        photos = self._signatures[actor]
        if photos is None:
            return np.zeros(len(signatures))
        cosine, quality = compare_all(signatures, photos)
        each = np.hstack([self._curve.log_ratio(cosine, likeness * quality) for likeness in LIKENESSES])
        return np.asarray(np.logaddexp.reduce(each, axis=1) - np.log(each.shape[1]))
