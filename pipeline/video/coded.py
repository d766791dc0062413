"""The bytes of a packet that code its picture, without those that a remux adds, drops or spells another way."""

from collections.abc import Callable, Iterator

Cutter = Callable[[bytes], Iterator[memoryview]]

_START_CODE = b"\0\0\1"
_H264_KEPT = range(1, 7)  # slices, and SEI, which can say how to show them
_HEVC_SLICES = range(32)  # its SEI may lie in the container's header, and is then copied in at each keyframe
_AV1_FRAME_UNITS = (3, 4, 6)  # frame header, tile group, frame
_PICTURE_START_CODES = {"mpeg1video": b"\0\0\1\0", "mpeg2video": b"\0\0\1\0", "mpeg4": b"\0\0\1\xb6"}
_SEQUENCE_END = b"\0\0\1\xb7"


def picture_cutter(codec: str, extradata: bytes) -> Cutter:
    """For one stream's packets. In the codecs that are not named here, a remux leaves packets as they are."""
    if codec == "h264":
        return _nal_cutter(_length_bytes(extradata, 4), lambda header: header & 0x1F in _H264_KEPT)
    if codec == "hevc":
        return _nal_cutter(_length_bytes(extradata, 21), lambda header: header >> 1 & 0x3F in _HEVC_SLICES)
    if codec == "av1":
        return _av1_frames
    if codec in _PICTURE_START_CODES:
        return lambda packet: _after_headers(packet, _PICTURE_START_CODES[codec])
    return lambda packet: iter([memoryview(packet)])


def _length_bytes(extradata: bytes, at: int) -> int:
    """Of each NAL unit's prefix, from an avcC or hvcC record; 0 for Annex B's start codes."""
    is_record = len(extradata) > at and not extradata.startswith((_START_CODE, b"\0" + _START_CODE))
    return (extradata[at] & 3) + 1 if is_record else 0


def _nal_cutter(length_bytes: int, is_kept: Callable[[int], bool]) -> Cutter:
    def cut(packet: bytes) -> Iterator[memoryview]:
        spans = (_prefixed_spans(packet, length_bytes) if length_bytes else []) or _annex_b_spans(packet)
        for start, end in spans or [(0, len(packet))]:
            if start < end and (not spans or is_kept(packet[start])):
                yield _unpadded(packet, start, end)

    return cut


def _prefixed_spans(packet: bytes, length_bytes: int) -> list[tuple[int, int]]:
    """Empty unless the lengths add up: some muxers put Annex B under a record that promises prefixes."""
    spans, end = [], 0
    while end + length_bytes <= len(packet):
        start = end + length_bytes
        end = start + int.from_bytes(packet[end:start])
        spans.append((start, end))
    return spans if end <= len(packet) else []


def _annex_b_spans(packet: bytes) -> list[tuple[int, int]]:
    spans, at = [], packet.find(_START_CODE)
    while at >= 0:
        start = at + len(_START_CODE)
        at = packet.find(_START_CODE, start)
        spans.append((start, len(packet) if at < 0 else at))
    return spans


def _after_headers(packet: bytes, picture_start_code: bytes) -> Iterator[memoryview]:
    packet = packet.removesuffix(_SEQUENCE_END)
    if (start := packet.find(picture_start_code)) >= 0:
        yield _unpadded(packet, start, len(packet))


def _unpadded(packet: bytes, start: int, end: int) -> memoryview:
    if not packet[end - 1]:
        end = start + len(packet[start:end].rstrip(b"\0"))
    return memoryview(packet)[start:end]


def _av1_frames(packet: bytes) -> Iterator[memoryview]:
    at = 0
    while at < len(packet):
        kind, has_extension, has_size = packet[at] >> 3 & 0xF, packet[at] >> 2 & 1, packet[at] >> 1 & 1
        at += 1 + has_extension
        size, at = _leb128(packet, at) if has_size else (len(packet), at)
        if kind in _AV1_FRAME_UNITS:
            yield memoryview(packet)[at : at + size]
        at += size


def _leb128(packet: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for index, byte in enumerate(packet[at : at + 8]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    return 0, len(packet)
