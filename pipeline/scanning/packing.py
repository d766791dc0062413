"""Small tables of numbers as few bytes.

Measurements are rounded to whole steps. Their bytes are then dealt into planes, the lowest of each first, since
deflate can do nothing with the noisy low bytes and much with the rest.
"""

import zlib
from dataclasses import dataclass

import numpy as np

_RAW = -15  # deflate with no header or checksum of its own
_WORTH_A_CODE = 200  # bytes in a plane, from which a Huffman code of its own pays for itself


def _deflated(*planes: bytes) -> bytes:
    packer, parts = zlib.compressobj(wbits=_RAW), []
    for plane in planes:
        parts += [packer.compress(plane), packer.flush(zlib.Z_BLOCK) if len(plane) >= _WORTH_A_CODE else b""]
    return b"".join([*parts, packer.flush()])


def _inflated(blob: bytes) -> bytes:
    return blob and zlib.decompress(blob, _RAW)  # an older scan lacks some arrays


@dataclass(frozen=True)
class Exact:
    kind: str

    def pack(self, values: np.ndarray) -> bytes:
        return _deflated(values.astype(self.kind).tobytes())

    def unpack(self, blob: bytes) -> np.ndarray:
        return np.frombuffer(_inflated(blob), self.kind)


@dataclass(frozen=True)
class UnitVectors:
    steps: int  # in 1

    def pack(self, values: np.ndarray) -> bytes:
        return _deflated(*_planes(np.rint(values * self.steps).astype("<i2")))

    def unpack(self, blob: bytes) -> np.ndarray:
        return _from_planes(_inflated(blob), "<i2") / np.float32(self.steps)


class Table:
    """Rows of numbers. A column is kept exactly, or in whole steps as its change since the row before."""

    def __init__(self, *steps: float | None) -> None:
        """How many steps there are in 1, for each column. None keeps it exactly."""
        self._is_exact = np.array([each is None for each in steps])
        self._steps = np.array([each for each in steps if each is not None], float)[:, None]

    def pack(self, values: np.ndarray) -> bytes:
        columns = values.reshape(-1, len(self._is_exact)).T
        changes = np.diff(np.rint(columns[~self._is_exact] * self._steps), prepend=0).astype("<i4")
        zigzag = (changes << 1) ^ (changes >> 31)  # so that a small fall has zeros for its high bytes too
        return _deflated(columns[self._is_exact].astype("<f8").tobytes(), *_planes(zigzag))

    def unpack(self, blob: bytes) -> np.ndarray:
        content, stepped = _inflated(blob), len(self._steps)
        exact = len(self._is_exact) - stepped
        count = len(content) // (8 * exact + 4 * stepped)
        zigzag = _from_planes(content[8 * exact * count :], "<i4").reshape(stepped, count)
        columns = np.empty((exact + stepped, count))
        columns[self._is_exact] = np.frombuffer(content, "<f8", exact * count).reshape(exact, count)
        columns[~self._is_exact] = ((zigzag >> 1) ^ -(zigzag & 1)).cumsum(axis=1) / self._steps
        return columns.T.ravel()


class Series:
    """Rows of signed bytes that change slowly, kept exactly."""

    def pack(self, values: np.ndarray) -> bytes:
        rows = np.atleast_2d(values).astype("i1")
        return _deflated(len(rows).to_bytes(2, "little") + rows[0].tobytes(), np.diff(rows, axis=0).tobytes())

    def unpack(self, blob: bytes) -> np.ndarray:
        content = _inflated(blob)
        changes = np.frombuffer(content, "i1", offset=2).reshape(int.from_bytes(content[:2], "little"), -1)
        return changes.cumsum(axis=0, dtype="i1").ravel()  # a change that wrapped round wraps back


def _planes(numbers: np.ndarray) -> list[bytes]:
    return [plane.tobytes() for plane in numbers.ravel().view("u1").reshape(-1, numbers.itemsize).T]


def _from_planes(content: bytes, kind: str) -> np.ndarray:
    return np.frombuffer(content, "u1").reshape(np.dtype(kind).itemsize, -1).T.ravel().view(kind)
