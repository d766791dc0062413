"""Labelled faces, and the pairs drawn from them. The number of pairs grows with the faces, not their square."""

from dataclasses import dataclass, fields, replace

import numpy as np

from calibration.curves import compare_rows
from calibration.signatures import from_pool, to_pool

_IDS = ("person", "source", "view")
_SAME_DRAWS, _DIFFERENT_DRAWS = 8, 24
_MIN_DIFFERENT_DRAWS_IN_ALL = 40_000  # enough to read a false-accept rate of one in a thousand


@dataclass(frozen=True)
class Faces:
    """One row for each face. Rows of one `source` are the same picture; rows of one `view` also share conditions."""

    embeddings: np.ndarray  # (n, d), unit length
    traits: np.ndarray  # (n, 5)
    person: np.ndarray  # (n,) integers, as are the next two
    source: np.ndarray
    view: np.ndarray
    is_clean: np.ndarray  # (n,) booleans: not degraded on purpose

    def __len__(self) -> int:
        return len(self.person)

    def __add__(self, other: "Faces") -> "Faces":
        """Both sets, with the other's people, sources and views kept apart from these."""
        shifted = replace(
            other, **{name: getattr(other, name) + getattr(self, name).max(initial=0) + 1 for name in _IDS}
        )
        return Faces(*(np.concatenate([getattr(self, f.name), getattr(shifted, f.name)]) for f in fields(self)))

    def __getitem__(self, rows: np.ndarray) -> "Faces":
        return Faces(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Pairs:
    cosine: np.ndarray
    quality: np.ndarray
    is_same: np.ndarray


def partners(groups: np.ndarray, draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each row, `draws` random rows of its own group."""
    order = np.argsort(groups, kind="stable")
    rows = np.repeat(np.arange(len(groups)), draws)
    first, past = (np.searchsorted(groups[order], groups[rows], side) for side in ("left", "right"))
    return rows, order[rng.integers(first, past)]


def same_person_rows(faces: Faces, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    a, b = partners(faces.person, _SAME_DRAWS, rng)
    distinct = faces.source[a] != faces.source[b]
    return a[distinct], b[distinct]


def person_pairs(faces: Faces, signatures: np.ndarray, rng: np.random.Generator) -> tuple[Pairs, np.ndarray]:
    """Different pictures of one person, against different people; and (n, 2), whose each pair's sides are.

    Which pairs are drawn does not depend on the embeddings, so two embedders can be given the same ones.
    """
    a, b = same_person_rows(faces, rng)
    c, d = rng.integers(len(faces), size=(2, max(_DIFFERENT_DRAWS * len(faces), _MIN_DIFFERENT_DRAWS_IN_ALL)))
    differ = faces.person[c] != faces.person[d]
    left, right = np.concatenate([a, c[differ]]), np.concatenate([b, d[differ]])
    # The product compares sums of faces, so a third of the pairs have a second face added to one side.
    extra = partners(faces.person, 1, rng)[1][left]
    is_pooled = (rng.random(len(left)) < 1 / 3) & (faces.source[extra] != faces.source[right])
    pools = to_pool(signatures)
    blocks = np.array_split(np.arange(len(left)), 1 + len(left) // 20_000)
    compared = [
        compare_rows(from_pool(pools[left[i]] + is_pooled[i, None] * pools[extra[i]]), signatures[right[i]])
        for i in blocks
    ]
    cosine, quality = np.concatenate(compared, axis=1)
    return Pairs(cosine, quality, np.arange(len(left)) < len(a)), faces.person[np.column_stack([left, right])]


def view_pairs(faces: Faces, signatures: np.ndarray, rng: np.random.Generator) -> Pairs:
    """Two frames of one held pose, against two different pictures of one person."""
    a, b = partners(faces.view, _SAME_DRAWS, rng)
    a, b = a[a != b], b[a != b]
    c, d = same_person_rows(faces, rng)
    alike = ~faces.is_clean[c] & ~faces.is_clean[d]  # as the held poses are, so that quality gives nothing away
    left, right = np.concatenate([a, c[alike]]), np.concatenate([b, d[alike]])
    return Pairs(*compare_rows(signatures[left], signatures[right]), np.arange(len(left)) < len(a))
