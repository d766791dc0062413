"""Read a file's sound and pixel shape from its header."""

import os
import re
import struct
from fractions import Fraction
from pathlib import Path

from pipeline.records.media import Media, SoundStream
from pipeline.records.results import FilmInfo
from pipeline.video.container import open_film

_MAX_INDEX_BYTES = 10**8


def probe_media(path: Path, film: FilmInfo) -> Media:
    container, picture = open_film(path)
    with container:
        codecs = [stream.codec_context for stream in container.streams.audio if stream.codec_context]
        sound = tuple(SoundStream(each.layout.nb_channels, each.sample_rate) for each in codecs if each.sample_rate)
        aspect, stored_px = picture.sample_aspect_ratio, (picture.codec_context.width, picture.codec_context.height)
        created = container.metadata.get("creation_time", "")
        is_sony = bool(film.timecode and container.streams.data) and _kinds_of_track(path) == {b"rtmd"}
    if aspect and (round(stored_px[0] * aspect), stored_px[1]) == (film.width, film.height):
        return Media(stored_px, aspect, sound, created, is_sony)
    # A rotated picture goes by the size at which it is shown.
    return Media((film.width, film.height), Fraction(1), sound, created, is_sony)


def _kinds_of_track(path: Path) -> set[bytes]:
    """Which of the two that can hold a timecode an MP4 or MOV has. PyAV does not give a data stream's tag."""
    with path.open("rb") as file:
        while len(head := file.read(16)) == 16:
            size, kind, large_size = struct.unpack(">I4sQ", head)
            if kind == b"moov":
                return set(re.findall(rb"stsd.{12}(rtmd|tmcd)", file.read(min(size, _MAX_INDEX_BYTES)), re.DOTALL))
            if (size := large_size if size == 1 else size) < 8 or size > path.stat().st_size:
                break
            file.seek(size - 16, os.SEEK_CUR)
    return set()
