"""Know a film by its pictures: hash every coded one, in the same pass that hashes the file.

Sampling would be cheaper, but would take a film that differs only between the samples for this one.
"""

import hashlib
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from av.video.stream import VideoStream

from pipeline.base.errors import SceneActorsError
from pipeline.files.reading import steadily
from pipeline.records.pictures import Pictures, Reading
from pipeline.records.scan import Film
from pipeline.video.coded import picture_cutter
from pipeline.video.container import describe, open_film
from pipeline.video.decode import DecodeOptions, Decoder
from pipeline.video.film_file import FilmFile
from pipeline.video.packets import DamageLog, PacketClock
from pipeline.video.render import quarter_turns

_OPENING_BYTES = 256 * 1024
_TIMES_KEPT = 16
_CHUNK_BYTES = 1024 * 1024


def read_film(path: Path) -> Reading:
    with steadily(path) as stamp, closing(_HashedFile(path)) as file:
        film, turns = _first_picture(path)
        with _packets(path, file) as (stream, clock):
            file.may_read_ahead = True
            whole, opening, times_s, first_shown_s = hashlib.sha256(), bytearray(), [], math.inf
            cut = picture_cutter(stream.codec_context.codec.canonical_name, stream.codec_context.extradata or b"")
            for packet in clock:
                for coded in cut(bytes(packet)):
                    whole.update(coded)
                    opening += coded[: _OPENING_BYTES - len(opening)]
                times_s.append((packet.pts or 0) * clock.tick_s)
                first_shown_s = first_shown_s if packet.is_discard else min(first_shown_s, times_s[-1])
            sha256 = file.watched(file.sha256)
    pictures = Pictures(
        sha256=whole.hexdigest(),
        opening=hashlib.sha256(opening).hexdigest(),
        quarter_turns=turns,
        width_px=film.width_px,
        height_px=film.height_px,
        hidden_ms=round(1000 * (first_shown_s - min(times_s))) if first_shown_s < math.inf else 0,
        times_ms=_spaced_ms(times_s),
    )
    return Reading(sha256, stamp, pictures, round(1000 * film.start_s), film.timecode)


def read_opening(path: Path) -> str:
    """`Pictures.opening`, from the start of the file alone."""
    opening = bytearray()
    with steadily(path), closing(FilmFile(path)) as file, _packets(path, file) as (stream, clock):
        cut = picture_cutter(stream.codec_context.codec.canonical_name, stream.codec_context.extradata or b"")
        for packet in clock:
            opening += b"".join(cut(bytes(packet)))
            if len(opening) >= _OPENING_BYTES:
                break
    return hashlib.sha256(opening[:_OPENING_BYTES]).hexdigest()


@contextmanager
def _packets(path: Path, file: FilmFile) -> Iterator[tuple[VideoStream, PacketClock]]:
    container, stream = file.watched(partial(open_film, path, None, file))
    with container, closing(file):
        yield stream, PacketClock(container, stream, DamageLog(), file)


def _first_picture(path: Path) -> tuple[Film, int]:
    """The whole frame, whatever the file's name says of 3D, and its rotation."""
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        for time_s, frame in decoder.frames():
            return describe(decoder.container, decoder.stream, frame, time_s), quarter_turns(frame)
    raise SceneActorsError(f"{path}: no picture in it can be decoded. Check that the file plays.")


def _spaced_ms(times_s: list[float]) -> tuple[int, ...]:
    in_order_s = np.sort(times_s or [0.0])
    chosen = np.linspace(0, len(in_order_s) - 1, _TIMES_KEPT + 1)[1:].round().astype(int)
    return tuple(round(1000 * each) for each in (in_order_s[chosen] - in_order_s[0]).tolist())


class _HashedFile(FilmFile):
    """Hashes the file from what the demuxer reads, so that a film on a share crosses the network once."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.may_read_ahead = False  # opening a file looks at its end, which is no reason to read all before it
        self._digest, self._hashed_bytes = hashlib.sha256(), 0

    def read(self, size: int) -> bytes:
        position = self.tell()
        if self.may_read_ahead and position > self._hashed_bytes:
            self._hash_up_to(position)
            self.seek(position)
        data = super().read(size)
        if position <= self._hashed_bytes < position + len(data):
            self._digest.update(memoryview(data)[self._hashed_bytes - position :])
            self._hashed_bytes = position + len(data)
        return data

    def sha256(self) -> str:
        self._hash_up_to(2**63)
        return self._digest.hexdigest()

    def _hash_up_to(self, position: int) -> None:
        self.seek(self._hashed_bytes)
        while self._hashed_bytes < position and self.read(min(_CHUNK_BYTES, position - self._hashed_bytes)):
            pass
