"""Know a video of ours of which there is no record: by our encoder's settings, and by its labels or its comment."""

from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL import ImageColor

from pipeline.base.errors import SceneActorsError
from pipeline.exports.video import box_scales, font_px
from pipeline.outputs.palette import person_colour
from pipeline.records.results import Result, Track
from pipeline.video.container import open_film

SUPERCUT_COMMENT = "A supercut by scene-actors"
_X264_SETTINGS = (b" subme=2 ", b" crf=20.0 ")  # x264 writes its settings into the first frame
_TRACKS_LOOKED_AT = 5
_COLOUR_TOLERANCE = 32  # of 255, for what compression does to a small patch
_MIN_LABEL_AREA = 0.25  # in squares of the font's size


def is_annotated_copy(path: Path, result: Result) -> bool:
    tracks = sorted((t for t in result.tracks if t.person), key=lambda t: t.start - t.end)[:_TRACKS_LOOKED_AT]
    return _is_our_encoding(path, lambda copy: 2 * sum(_has_label(copy, t, result) for t in tracks) > len(tracks))


def is_supercut(path: Path) -> bool:
    return _is_our_encoding(path, lambda video: SUPERCUT_COMMENT in video.metadata.values())


def _is_our_encoding(path: Path, has_our_marks: Callable[[InputContainer], bool]) -> bool:
    try:
        with open_film(path)[0] as video:
            first_frame = bytes(next(video.demux(video=0)))
            return all(setting in first_frame for setting in _X264_SETTINGS) and has_our_marks(video)
    except (SceneActorsError, av.FFmpegError, IndexError, StopIteration):
        return False


def _has_label(copy: InputContainer, track: Track, result: Result) -> bool:
    time_s = track.anchor[0]
    copy.seek(round(time_s * av.time_base))
    frame = next(frame for frame in copy.decode(video=0) if (frame.time or 0) >= time_s)
    picture = frame.to_ndarray(format="rgb24").astype(int)
    left, top, _, _ = (track.boxes_at(np.array([time_s]))[0] * box_scales(result.film, picture)).astype(int).clip(0)
    side = font_px(len(picture))
    patch = picture[max(0, top - 2 * side) : max(top, 2 * side), max(0, left - side) : left + 4 * side]
    is_ours = np.abs(patch - ImageColor.getrgb(person_colour(track.person or 0))).max(axis=2) <= _COLOUR_TOLERANCE
    return bool(is_ours.sum() >= _MIN_LABEL_AREA * side**2)
