"""Decide whether a film is stereoscopic, and the true shape of one eye.

Either eye will do, so it is always the left or top picture. No flag says reliably whether the eyes are squeezed,
and muxers disagree on whether the aspect ratio is that of one eye or of both. But the readings differ twofold,
and nearly all films' shapes, from 4:3 to 2.4:1, lie within one such factor: so the shape tells.
"""

import math
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from pipeline.records.results import FilmInfo
from pipeline.records.scan import Film, StereoFlag, StereoLayout, eye_grid
from pipeline.video.colour import unreadable_coding
from pipeline.video.container import open_film
from pipeline.video.film_file import FilmFile
from pipeline.video.render import Renderer, quarter_turns
from pipeline.video.stereo_names import name_flags

# FFmpeg's AVStereo3DType, for Matroska's StereoMode, MP4's st3d and the frame-packing SEI alike.
# In the other types each decoded frame is one eye already.
_LAYOUTS: dict[int, StereoLayout] = {
    1: "side by side",
    2: "top and bottom",
    4: "checkerboard",
    5: "side by side",  # quincunx
    6: "alternate rows",
    7: "alternate columns",
}
_SIDEWAYS: dict[StereoLayout, StereoLayout] = {"side by side": "top and bottom", "top and bottom": "side by side"}
_USUAL_ASPECT = math.sqrt(4 / 3 * 2.4)
_UPRIGHT_ASPECT = 9 / 16
_WIDEST_ASPECT = 2.8  # Ultra Panavision is 2.76
_FRAMES_COMPARED = 7
_MAX_SHIFT_PX = 6  # 5% of a thumbnail, for parallax
_MIN_CONTRAST = 1.0  # grey levels; a blank picture says nothing
_MIN_CORRELATION = 0.45  # ten flat films gave under 0.1; with 5% of parallax added to make them 3D, 0.65 or more


def through_one_eye(whole: Film, path: Path, stream: VideoStream, first: av.VideoFrame) -> Film:
    """`whole` as it is, unless the container or the name flags it."""
    names = name_flags(path)
    flag: StereoFlag = "container"
    layout = _flagged_layout(path, first)
    if layout is None:
        flag, sure = "name", [name.layout for name in names if name.is_sure]
        hinted = (each for each in dict.fromkeys(name.layout for name in names) if _shows_twice(path, whole, each))
        layout = sure[0] if sure else next(hinted, None)
    if layout is None:
        return whole
    size = next((name.size for name in names if name.layout == layout), None)
    stored_px = (first.height, first.width) if quarter_turns(first) % 2 else (first.width, first.height)
    is_square = (stream.sample_aspect_ratio or 1) == 1
    return _with_eye(whole, layout, flag, _eye_px(whole, stored_px, layout, size if is_square else None))


def as_scanned(probed: Film, result: FilmInfo) -> Film:
    """The film read as it was for `result`, which an earlier version may have made, or another name."""
    width_px, height_px = probed.frame_px
    whole = Film(probed.duration_s, width_px, height_px, probed.rate, probed.start_s, probed.timecode)
    if (stereo := result.stereo) is None:
        return whole
    return _with_eye(whole, stereo.layout, stereo.flagged_in, (stereo.eye_width, stereo.eye_height))


def _with_eye(whole: Film, layout: StereoLayout, flag: StereoFlag, eye_px: tuple[int, int]) -> Film:
    framed = replace(whole, frame_width_px=whole.width_px, frame_height_px=whole.height_px)
    return replace(framed, width_px=eye_px[0], height_px=eye_px[1], stereo=layout, stereo_flag=flag)


def _flagged_layout(path: Path, first: av.VideoFrame) -> StereoLayout | None:
    if not first.key_frame:  # a trimmed film hides its first keyframe, and only keyframes may carry the SEI
        first = next(_keyframes(path, []), first)
    flag = first.side_data.get("STEREO3D")
    layout = None if flag is None else _LAYOUTS.get(struct.unpack_from("i", bytes(flag))[0])
    return _SIDEWAYS.get(layout, layout) if layout and quarter_turns(first) % 2 else layout


def _eye_px(whole: Film, stored_px: tuple[int, int], layout: StereoLayout, size: str | None) -> tuple[int, int]:
    across, down = eye_grid(layout)
    width_px, height_px = stored_px[0] / across, stored_px[1] / down
    squeezed = whole.width_px / whole.height_px
    # Matroska's display size is meant for one eye; where it was given for both, FFmpeg doubles the frame.
    readings = [squeezed, squeezed * down / across, width_px / height_px]
    if across == down:  # interleaved, with FFmpeg's doubling too
        readings = [squeezed] + ([stored_px[0] / stored_px[1]] if layout != "checkerboard" else [])
    aspect = min(readings, key=_oddness)
    if size and (named := readings[size == "full"]) <= _WIDEST_ASPECT:
        aspect = named
    # Stretch the short side, so that no detail is lost.
    return round(max(width_px, height_px * aspect)), round(max(height_px, width_px / aspect))


def _oddness(aspect: float) -> float:
    return 0.0 if math.isclose(aspect, _UPRIGHT_ASPECT, rel_tol=0.01) else abs(math.log(aspect / _USUAL_ASPECT))


def _shows_twice(path: Path, whole: Film, layout: StereoLayout) -> bool:
    """Whether the two halves are nearly one picture in most of a few frames from all through the film."""
    renderer, times_s = Renderer(whole), np.linspace(0, whole.duration_s, _FRAMES_COMPARED, endpoint=False)
    frames = (frame for frame in _keyframes(path, times_s[1:].tolist()) if not unreadable_coding(frame))
    found = [each for frame in frames if (each := _correlation(renderer.thumbnail(frame), layout)) is not None]
    return bool(found) and float(np.median(found)) >= _MIN_CORRELATION


def _correlation(thumbnail: np.ndarray, layout: StereoLayout) -> float | None:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY).astype(np.float32)
    halves = np.hsplit(grey, 2) if layout == "side by side" else np.vsplit(grey, 2)
    # Black bars, a horizon and a wall run through both halves of a flat picture too. Corners do not.
    one, other = (cv2.Sobel(cv2.GaussianBlur(half, (0, 0), 1), cv2.CV_32F, 1, 1) for half in halves)
    if max(one.std(), other.std()) < _MIN_CONTRAST:
        return None
    return float(cv2.matchTemplate(one, other[:, _MAX_SHIFT_PX:-_MAX_SHIFT_PX], cv2.TM_CCORR_NORMED).max())


def _keyframes(path: Path, times_s: list[float]) -> Iterator[av.VideoFrame]:
    """The first one, and one near each time. Damage is the scan's to report."""
    with closing(FilmFile(path)) as file:
        container, stream = file.watched(partial(open_film, path, None, file))
        with container:
            for time_s in [None, *times_s]:
                if frame := file.watched(partial(_keyframe_near, container, stream, time_s)):
                    yield frame


def _keyframe_near(container: InputContainer, stream: VideoStream, time_s: float | None) -> av.VideoFrame | None:
    with suppress(av.FFmpegError, StopIteration, IndexError):
        if time_s is not None:
            container.seek((container.start_time or 0) + round(time_s * av.time_base))
        packet = next(packet for packet in container.demux(stream) if packet.is_keyframe)
        copy = av.Packet(bytes(packet))  # without the mark that hides it
        return next(iter(stream.decode(copy) or stream.decode(None)))
    return None
