"""Tell whether a film is the one that an OUT from before 0.2.2 was made from, once its bytes have changed.

Such an OUT holds no hash of the pictures, but its scan holds a keyframe of every few seconds, and from version 3 the
gist of every sample. So the film is decoded, with no model, and all of those are compared until one differs.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import av
import cv2
import numpy as np

from pipeline.files.reading import steadily
from pipeline.files.writing import DamagedFile
from pipeline.film.folder import OutFolder
from pipeline.records.pictures import Reading, is_same_size
from pipeline.records.scan import MINIATURE_SHAPE, Scan
from pipeline.scanning.scan_file import open_scan
from pipeline.video.decode import DecodeOptions, Decoder
from pipeline.video.glance import Glance
from pipeline.video.render import Renderer, quarter_turns

_SAME_TIME_S = 0.003  # containers round to the millisecond
_SAME_LENGTH_S = 0.1
_ROUGHLY_S = 10  # a declared length may be that of the sound
_MAX_KEYFRAME_LEVELS = 24  # in any cell of a miniature, which JPEG's own errors stay under
_MAX_GIST_DISTANCE = 0.1  # gists have unit length, and are stored in eight bits


def could_be_scanned(out: OutFolder, frame_px: tuple[int, int], length_s: float) -> bool:
    """By shape and a rough length alone."""
    with suppress(DamagedFile):
        film = out.summary().film
        is_as_long = abs(film.duration - film.start - length_s) < _ROUGHLY_S
        return is_as_long and is_same_size((film.width, film.height), frame_px)
    return True


def looks_like_the_scan(out: OutFolder, film: Path, reading: Reading) -> bool:
    if (pictures := reading.pictures) is None or reading.start_ms is None:
        return False
    if not could_be_scanned(out, (pictures.width_px, pictures.height_px), pictures.times_ms[-1] / 1000):
        return False
    with suppress(DamagedFile), open_scan(out.scan_file(out.inputs().scan_key)) as stored:
        scan = stored.load()
        keyframes = stored.pictures(segment.picture_id for segment in scan.segments)
        with steadily(film), closing(Decoder(film, DecodeOptions())) as decoder:
            return _shows(decoder, reading.start_ms / 1000 - scan.film.start_s, scan, keyframes)
    return False


def _shows(decoder: Decoder, shift_s: float, scan: Scan, keyframes: dict[int, bytes]) -> bool:
    frames, renderer = decoder.frames(), Renderer(scan.film)
    for segment in scan.segments:
        for index, time_s in enumerate(segment.sample_times_s):
            if (frame := _frame_at(frames, time_s + shift_s)) is None:
                return False
            if segment.gists is not None:
                gist = Glance(time_s, renderer.thumbnail(frame)).gist()
                if np.linalg.norm(gist - segment.gists[index]) > _MAX_GIST_DISTANCE:
                    return False
            is_keyframe = index == len(segment.sample_times_s) // 2
            if is_keyframe and not _is_like(renderer, frame, keyframes.get(segment.picture_id)):
                return False
    _frame_at(frames, np.inf)
    return abs(decoder.clock.end_s - shift_s - scan.segments[-1].end_s) < _SAME_LENGTH_S


def _frame_at(frames: Iterator[tuple[float, av.VideoFrame]], wanted_s: float) -> av.VideoFrame | None:
    for time_s, frame in frames:
        if time_s > wanted_s - _SAME_TIME_S:
            return frame if time_s < wanted_s + _SAME_TIME_S else None
    return None


def _is_like(renderer: Renderer, frame: av.VideoFrame, keyframe: bytes | None) -> bool:
    stored = cv2.imdecode(np.frombuffer(keyframe, np.uint8), cv2.IMREAD_COLOR) if keyframe else None
    if stored is None:
        return False
    now = renderer.pixels(renderer.shrunk(frame), quarter_turns(frame))
    one, other = (cv2.resize(each, MINIATURE_SHAPE[1::-1], interpolation=cv2.INTER_AREA) for each in (now, stored))
    return bool(cv2.absdiff(one, other).max() <= _MAX_KEYFRAME_LEVELS)
