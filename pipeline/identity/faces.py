"""The film's tracks as arrays, and sets of them summed into galleries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from calibration.curves import Curve, compare_all, compare_rows
from calibration.signatures import from_pool, lengths, to_pool
from pipeline.identity.likeness import FilmLikeness
from pipeline.identity.registry import TrackRegistry
from pipeline.records.parameters import Parameters


@dataclass(frozen=True)
class Sighting:
    """All that the model needs of one track."""

    first_s: float
    last_s: float
    signatures: np.ndarray  # (faces, d), best first
    clothes: np.ndarray  # (bins,); zero where unseen


@dataclass(frozen=True)
class Galleries:
    """A row for each set of tracks. A gallery is the sum of its tracks' stored views, as the registry weighs them."""

    sums: np.ndarray  # (n, d + 4): the pool, then the strengths, the qualities and the count

    def __getitem__(self, rows: np.ndarray | Sequence[int]) -> "Galleries":
        return Galleries(self.sums[rows])

    @property
    def signatures(self) -> np.ndarray:
        return from_pool(self.sums[:, :-3])

    @property
    def directions(self) -> np.ndarray:
        """The signatures at any length, without a copy."""
        return self.sums[:, :-4]

    @property
    def mass(self) -> np.ndarray:
        """How much has been seen, and how well."""
        return self.sums[:, -4]

    @property
    def sizes(self) -> np.ndarray:
        return self.sums[:, -1]

    @property
    def strengths(self) -> np.ndarray:
        """A mean track's. More tracks make a clearer pooled face, and are not counted a second time."""
        return np.asarray(self.sums[:, -3] / np.maximum(self.sizes, 1))

    @property
    def view_qualities(self) -> np.ndarray:
        return np.asarray(self.sums[:, -2] / np.maximum(self.sizes, 1))

    @staticmethod
    def of_tracks(signatures: np.ndarray, strengths: np.ndarray) -> "Galleries":
        columns = [to_pool(signatures) * strengths[:, None], strengths, lengths(signatures), np.ones(len(strengths))]
        return Galleries(np.column_stack(columns))

    def summed(self, cluster_of: np.ndarray) -> "Galleries":
        return Galleries(members_of(cluster_of) @ self.sums)


@dataclass(frozen=True)
class FilmFaces:
    """One row for each track, in order of starting."""

    likeness: FilmLikeness
    tracks: Galleries  # each alone, with the film's common look taken out
    spans_s: np.ndarray  # (n, 2): first and last samples
    cannot_link: csr_array  # (n, n): 1 for tracks that share a frame
    clothes: np.ndarray  # (n, bins)

    @staticmethod
    def of(sightings: Sequence[Sighting], registry: TrackRegistry, curve: Curve, parameters: Parameters) -> "FilmFaces":
        spans_s = np.array([(each.first_s, each.last_s) for each in sightings])
        signatures, cannot_link = registry.signatures(), sharing_a_frame(spans_s)
        pairs = np.transpose(cannot_link.nonzero())
        in_turn = np.flatnonzero(spans_s[:-1, 1] < spans_s[1:, 0])[:, None] + [0, 1]
        likeness = FilmLikeness(curve, parameters).adapted(signatures, pairs[pairs[:, 0] < pairs[:, 1]], in_turn)
        tracks = Galleries.of_tracks(likeness.centred(signatures), registry.strengths())
        return FilmFaces(likeness, tracks, spans_s, cannot_link, np.array([each.clothes for each in sightings]))

    def between(self, a: Galleries, b: Galleries) -> np.ndarray:
        """(len(a), len(b)) log ratios for being one person."""
        poorer = np.minimum(a.view_qualities[:, None], b.view_qualities)
        return self.likeness.log_ratio(*compare_all(a.signatures, b.signatures), poorer)

    def paired(self, a: Galleries, b: Galleries) -> np.ndarray:
        poorer = np.minimum(a.view_qualities, b.view_qualities)
        return self.likeness.log_ratio(*compare_rows(a.signatures, b.signatures), poorer)


def members_of(cluster_of: np.ndarray) -> csr_array:
    """(clusters, tracks): 1 where the track is in the cluster."""
    return csr_array((np.ones(len(cluster_of)), (cluster_of, np.arange(len(cluster_of)))))


def sharing_a_frame(spans_s: np.ndarray) -> csr_array:
    """For (n, 2) closed intervals in order of starting, an (n, n) matrix with 1 where two meet."""
    count = len(spans_s)
    pasts = np.searchsorted(spans_s[:, 0], spans_s[:, 1], "right")
    later = [np.arange(track + 1, past) for track, past in enumerate(pasts)]
    starts = np.cumsum([0, *map(len, later)])
    upper = csr_array((np.ones(starts[-1]), np.concatenate(later), starts), shape=(count, count))
    return upper + upper.T


def shared_frame_log_ratio(meetings: np.ndarray, sizes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Against a cluster of `sizes` tracks being the person whom it meets in a frame `meetings` times.

    A mirror lasts, so always meeting costs what meeting once does. One stray track in a large cluster costs little.
    """
    return np.asarray(parameters.shared_frame_log_ratio * np.sqrt(np.minimum(1, meetings / sizes)))
