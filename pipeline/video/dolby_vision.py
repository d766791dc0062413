"""Know a Dolby Vision film whose pictures are green and purple to anything but a Dolby Vision player.

Profile 5 and its kin usually have no colour tags. They show only in the container's configuration record, in the
RPU that comes with each picture, or in the codec tag. PyAV does not give the record, so it is read here.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import av
from av.video.stream import VideoStream

from pipeline.base.errors import SceneActorsError

_CODECS = ("hevc", "h264", "av1", "vvc")
_TAGS = ("dvh1", "dvhe", "dva1", "dvav", "dav1")
_RECORDS = (b"dvcC", b"dvvC", b"dvwC")
_ALWAYS_COMPATIBLE = (0, 2, 4, 6, 7, 9)  # profiles, whose early records leave the compatibility out
_RPU_OF_OWN_COLOURS = 0  # vdr_rpu_profile; a YCbCr base layer has 1
_RPU_PROFILE_OFFSET = 4  # in AVDOVIRpuDataHeader
_MAX_SIBLINGS = 4096
_SAMPLE_ENTRY_BYTES = 78  # of a visual sample entry, before its boxes
_SEGMENT, _TRACKS, _TRACK, _MAPPING, _MAPPING_TYPE, _MAPPING_DATA = 0x18538067, 0x1654AE6B, 0xAE, 0x41E4, 0x41E7, 0x41ED

Extent = tuple[int, int]  # the first byte, and the one past the last


def refusal(where: str, profile: int = 5) -> SceneActorsError:
    return SceneActorsError(
        f"{where}: is Dolby Vision profile {profile}, with no HDR10 or SDR picture in it, and would be read in the "
        "wrong colours. Give the film's HDR10 or SDR edition, or a copy converted by a tool that applies Dolby Vision, "
        "such as FFmpeg's libplacebo filter."
    )


def check_stream(path: Path, stream: VideoStream, first: av.VideoFrame) -> None:
    if stream.codec_context.codec.canonical_name not in _CODECS:
        return
    if len(record := _record(path, stream)) >= 5:
        profile, compatibility = record[2] >> 1, record[4] >> 4
        if profile == 5 or (compatibility == 0 and profile not in _ALWAYS_COMPATIBLE):
            raise refusal(str(path), profile)
    elif stream.codec_context.codec_tag in _TAGS and _rpu_profile(first) is None:  # profile 8 may bear the tag too
        raise refusal(str(path))


def has_own_colours(frame: av.VideoFrame) -> bool:
    return _rpu_profile(frame) == _RPU_OF_OWN_COLOURS


def _rpu_profile(frame: av.VideoFrame) -> int | None:
    if (side_data := frame.side_data.get("DOVI_METADATA")) is None:
        return None
    metadata = bytes(side_data)  # FFmpeg's AVDOVIMetadata, which opens with the offset of its header
    return int(metadata[struct.unpack_from("N", metadata)[0] + _RPU_PROFILE_OFFSET])


def _record(path: Path, stream: VideoStream) -> bytes:
    """The start of the stream's configuration record, or nothing."""
    name = stream.container.format.name
    find = _in_mp4 if "mp4" in name else _in_matroska if "matroska" in name else None
    with path.open("rb") as file:
        for start, end in find(file, (0, path.stat().st_size), stream.index) if find else ():
            return _read(file, (start, min(end, start + 5)))
    return b""


def _in_mp4(file: BinaryIO, whole: Extent, track: int) -> Iterator[Extent]:
    def inside(extents: list[Extent], name: bytes) -> list[Extent]:
        return [box for extent in extents for kind, box in islice(_boxes(file, extent), _MAX_SIBLINGS) if kind == name]

    movie = list(islice((box for kind, box in islice(_boxes(file, whole), _MAX_SIBLINGS) if kind == b"moov"), 1))
    extents = inside(movie, b"trak")[track : track + 1]
    for name in (b"mdia", b"minf", b"stbl", b"stsd"):
        extents = inside(extents, name)
    entries = [entry for start, end in extents for _, entry in islice(_boxes(file, (start + 8, end)), 1)]
    for name in _RECORDS:
        yield from inside([(start + _SAMPLE_ENTRY_BYTES, end) for start, end in entries], name)


def _boxes(file: BinaryIO, extent: Extent) -> Iterator[tuple[bytes, Extent]]:
    start, end = extent
    while len(head := _read(file, (start, min(end, start + 16)))) >= 8:
        size, head_size = int.from_bytes(head[:4]) or end - start, 8
        if size == 1:
            size, head_size = int.from_bytes(head[8:]), 16
        if size < head_size:
            return
        yield head[4:8], (start + head_size, min(end, start + size))
        start += size


def _in_matroska(file: BinaryIO, whole: Extent, track: int) -> Iterator[Extent]:
    def inside(extents: Iterator[Extent], wanted: int) -> Iterator[Extent]:
        for extent in extents:
            yield from (child for kind, child in islice(_elements(file, extent), _MAX_SIBLINGS) if kind == wanted)

    tracks = islice(inside(inside(iter([whole]), _SEGMENT), _TRACKS), 1)
    for mapping in inside(islice(inside(tracks, _TRACK), track, track + 1), _MAPPING):
        if any(
            _read(file, (max(start, end - 4), end)) in _RECORDS for start, end in inside(iter([mapping]), _MAPPING_TYPE)
        ):
            yield from inside(iter([mapping]), _MAPPING_DATA)


def _elements(file: BinaryIO, extent: Extent) -> Iterator[tuple[int, Extent]]:
    """EBML: an id and a size, each as many bytes long as its leading zeros and one."""
    start, end = extent
    while head := _read(file, (start, min(end, start + 12))):
        id_bytes = 9 - head[0].bit_length()
        if id_bytes > 4 or len(head) <= id_bytes or not head[id_bytes]:
            return
        size_bytes = 9 - head[id_bytes].bit_length()
        mask = 2 ** (7 * size_bytes) - 1
        size, start = int.from_bytes(head[id_bytes : id_bytes + size_bytes]) & mask, start + id_bytes + size_bytes
        past = end if size == mask else min(end, start + size)  # all ones is "unknown"
        yield int.from_bytes(head[:id_bytes]), (start, past)
        start = past


def _read(file: BinaryIO, extent: Extent) -> bytes:
    start, end = extent
    if end <= start:
        return b""
    file.seek(start)
    return file.read(end - start)
