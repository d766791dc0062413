"""Open a local media file, and only that, and say what its picture is like."""

from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.stream import VideoStream

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_FRAME_PIXELS
from pipeline.files.discs import parts_of
from pipeline.records.scan import Film
from pipeline.text.names import printable
from pipeline.text.timecode import frames_to_timecode
from pipeline.video.film_file import FilmFile

_PACKETS_BEFORE_A_TIMECODE = 200
# Self-contained formats. Playlists and concat scripts are left out: they name other files, and can block for ever.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,mxf,asf,flv,ogg,nut,rm,dv,wtv,ivf,obu,gif,yuv4mpegpipe,h264,hevc,m4v,vc1"
)
_FALLBACK_RATE = Fraction(25)
# PyAV 18, the last for Python 3.11, refuses a tag that is not UTF-8 unless told to read it as later versions do.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


class NoPicture(SceneActorsError):
    """The file opens, and has only sound or a cover."""


def open_film(
    path: Path, hardware: HWAccel | None = None, file: FilmFile | None = None
) -> tuple[InputContainer, VideoStream]:
    parts = parts_of(path)
    if not all(part.is_file() for part in parts):
        raise SceneActorsError(f"{path}: no such file. Give the path of a video file on this machine.")
    if file is None and parts != [path]:
        file = FilmFile(path)
    try:
        container = av.open(
            file or str(path.absolute()),  # a relative name with a colon would be read as a protocol
            mode="r",
            container_options={"protocol_whitelist": "file", "format_whitelist": _FORMATS},
            hwaccel=hardware,
            **_ANY_TAGS,
        )
    except av.FFmpegError as error:
        reason = error.strerror if isinstance(error, PermissionError) else "not a video file, or too damaged to open"
        raise SceneActorsError(f"{path}: {reason}. Give the film itself, not a playlist or a link.") from error
    try:
        return container, _picture_stream(container, path)
    except SceneActorsError:
        container.close()
        raise


def _picture_stream(container: InputContainer, path: Path) -> VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    if not moving:
        raise NoPicture(f"{path}: has no video stream. Give a file with a moving picture.")
    best = container.streams.best("video")
    stream = next((s for s in moving if s is best), moving[0])
    if stream.codec_context is None:
        raise SceneActorsError(f"{path}: its video codec cannot be decoded. Convert it to H.264 first.")
    check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
    return stream


def check_frame_size(path: Path, width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_FRAME_PIXELS:
        raise SceneActorsError(
            f"{path}: frames of {width_px}x{height_px} are past the limit of "
            f"{MAX_FRAME_PIXELS / 1e6:.0f} megapixels. Scale the film down first."
        )


def frame_rate(stream: VideoStream) -> Fraction:
    """The nominal rate. A guess far above the average is a time base in disguise."""
    guessed, average = stream.guessed_rate, stream.average_rate
    rate = guessed if guessed and (guessed <= 120 or not average) else average or _FALLBACK_RATE
    return Fraction(rate.numerator, rate.denominator)  # from PyAV 19 it is a type of its own, which cannot be rounded


def declared_end_s(container: InputContainer, stream: VideoStream) -> float:
    """Where the file says that its picture ends; 0 when it does not say."""
    origin_s = (container.start_time or 0) / av.time_base
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # the header's count survives truncation
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin_s
    end_s = (container.duration or 0) / av.time_base
    return end_s - origin_s if "matroska" in container.format.name else end_s


def describe(container: InputContainer, stream: VideoStream, first: av.VideoFrame, start_s: float) -> Film:
    """The film as a player shows it: pixels made square, then rotated. Decoding cannot go on afterwards."""
    aspect = stream.sample_aspect_ratio or 1
    width_px, height_px = round(first.width * aspect), first.height
    if round(first.rotation / 90) % 2:
        width_px, height_px = height_px, width_px
    tags = [stream.metadata, container.metadata, *(other.metadata for other in container.streams)]
    timecode = next((printable(value) for tag in tags for key, value in tag.items() if key.lower() == "timecode"), None)
    rate = frame_rate(stream)
    timecode = timecode or _counted_timecode(container, rate)
    return Film(declared_end_s(container, stream), width_px, height_px, str(rate), start_s, timecode)


def _counted_timecode(container: InputContainer, rate: Fraction) -> str | None:
    """Final Cut Camera flags 24 fps as drop-frame, so FFmpeg gives no tag. The track still has the frame's number."""
    if "mov" not in container.format.name or not container.streams.data:
        return None
    container.seek(0)
    for packet in islice(container.demux(), _PACKETS_BEFORE_A_TIMECODE):
        if packet.size == 4 and "timecode" in packet.stream.metadata.get("handler_name", "").lower().replace(" ", ""):
            return frames_to_timecode(int.from_bytes(bytes(packet)), rate, drop_frame=False)
    return None
