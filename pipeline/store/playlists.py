"""A Blu-ray's playlist (.mpls): which clips it plays, and for how long. The layout is as libbluray reads it."""

import struct
from dataclasses import dataclass
from pathlib import Path

_TICKS_PER_S = 45_000
_MAX_BYTES = 4_000_000  # a playlist has at most 999 items
_ITEM = struct.Struct(">5s5xBxII12x")  # clip, flags, in and out
_HAS_ANGLES = 0x10
_ANGLE_BYTES = 10
_STREAM_TABLE_HEADER_BYTES = 16


@dataclass(frozen=True)
class PlayItem:
    clip: str  # five digits
    duration_s: float
    video_format: bytes  # the codec, picture size and frame rate; empty if they are not given


def read_playlist(path: Path) -> list[PlayItem]:
    """Empty for a damaged one."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    items = []
    try:
        signature, at = struct.unpack_from(">4s4xI", data)
        [count] = struct.unpack_from(">6xH", data, at)
        at += 10
        for _ in range(count if signature == b"MPLS" else 0):
            [length] = struct.unpack_from(">H", data, at)
            items.append(_item(data[at + 2 : at + 2 + length].ljust(_ITEM.size, b"\0")))
            at += 2 + length
    except struct.error:
        return []
    return items if at <= len(data) else []


def _item(data: bytes) -> PlayItem:
    clip, flags, start, end = _ITEM.unpack_from(data)
    rest = data[_ITEM.size :]
    if flags & _HAS_ANGLES and rest:  # the first angle is the item's own clip
        rest = rest[2 + _ANGLE_BYTES * max(rest[0] - 1, 0) :]
    streams = rest[_STREAM_TABLE_HEADER_BYTES:]  # the picture's comes first: where it is, then what it is
    attributes = streams[1 + streams[0] :] if streams else b""
    return PlayItem(clip.decode("latin-1"), max(end - start, 0) / _TICKS_PER_S, attributes[1:3])
