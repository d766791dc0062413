"""An Avid Log Exchange file: a row for each appearance. One file has one rate."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from pipeline.exports.footage import NTSC, Clip, SourceClock, rate_text
from pipeline.text.names import printable
from pipeline.text.timecode import timecode_to_frames

PROJECT_RATES = {*map(Fraction, (24, 25, 30, 48, 50, 60)), *(whole * NTSC for whole in (24, 30, 48, 60))}
_COLUMNS = ("Name", "Tracks", "Start", "End", "Source File", "Source Path", "Person", "Role", "Shot Number")
_OF_THE_SHOT = ("Shot Scale", "Head Count")
_VIDEO_FORMATS = {(1920, 1080): "1080", (1440, 1080): "1080", (1280, 720): "720", (960, 720): "720"}
_VIDEO_FORMATS |= {(720, 576): "PAL", (720, 486): "NTSC", (720, 480): "NTSC"}
_AUDIO_FORMATS = {44_100: "44khz", 48_000: "48khz", 96_000: "96khz"}
_AS_SPACES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029], " ")  # the format has no quoting


def log(clips: Sequence[Clip]) -> str:
    """Of clips that share a rate. End is the frame after the last."""
    [(size_px, _)] = Counter(clip.media.stored_px for clip in clips).most_common(1)
    sound_rates = Counter(stream.rate_hz for clip in clips for stream in clip.media.sound).most_common(1)
    lines = [
        ("Heading",),
        ("FIELD_DELIM", "TABS"),
        ("VIDEO_FORMAT", _VIDEO_FORMATS.get(size_px, "CUSTOM")),
        *(("AUDIO_FORMAT", _AUDIO_FORMATS[rate_hz]) for rate_hz, _ in sound_rates if rate_hz in _AUDIO_FORMATS),
        ("FPS", rate_text(clips[0].clock.rate)),
        (),
        ("Column",),
        (*_COLUMNS, *_OF_THE_SHOT),
        (),
        ("Data",),
        *(row for clip in clips for row in _rows(clip)),
    ]
    return "".join("\t".join(cell.translate(_AS_SPACES) for cell in line) + "\n" for line in lines)


def is_ours(old: str, _: str) -> bool:
    """Avid adds columns of its own to a log that it writes."""
    headings = ("\t".join(columns) for columns in (_COLUMNS, (*_COLUMNS, *_OF_THE_SHOT)))
    return old.startswith("Heading\n") and any(f"\nColumn\n{each}\n" in old for each in headings)


def is_split_at_midnight(clip: Clip) -> bool:
    midnight = _midnight(clip.clock)
    return any(midnight - 1 in clip.clock.frames(seen.start_s, seen.end_s) for seen in clip.appearances)


def easily_confused(clips: Sequence[Clip]) -> list[Clip]:
    """Avid relinks by file name and timecode, and not by folder."""
    namesakes = defaultdict(list)
    for clip in clips:
        namesakes[clip.file_name.casefold(), clip.clock.rate].append(clip)
    return [
        clip
        for group in namesakes.values()
        for clip in group
        if any(other is not clip and _share_timecodes(clip.clock, other.clock) for other in group)
    ]


def _share_timecodes(one: SourceClock, other: SourceClock) -> bool:
    return one.start < other.start + other.length and other.start < one.start + one.length


def _rows(clip: Clip) -> Iterator[tuple[str, ...]]:
    clock, counts, midnight = clip.clock, Counter[str](), _midnight(clip.clock)
    tracks = "V" + "".join(f"A{channel + 1}" for channel in range(clip.media.channels))
    for seen in clip.appearances:
        frames = clock.frames(seen.start_s, seen.end_s)
        # A row that ends before it starts is no clip, and the day's last frame has no End that is after it.
        parts = (
            [range(frames.start, midnight - 1), range(midnight, frames.stop)] if midnight - 1 in frames else [frames]
        )
        for part in filter(None, parts):
            counts[seen.label] += 1
            name = f"{clip.name} - {seen.label} - {counts[seen.label]}"
            source = clip.file_name, printable(clip.plain_path)
            times = clock.timecode(part.start), clock.timecode(part.stop)
            shot = str(seen.shot), (seen.scale or "").capitalize(), str(seen.head_count or "")
            yield name, tracks, *times, *source, seen.label, seen.role or "", *shot


def _midnight(clock: SourceClock) -> int:
    """The clip's frame at which its timecode starts again."""
    last = f"23:59:59{';' if clock.drop_frame else ':'}{round(clock.rate) - 1:02}"
    day = timecode_to_frames(last, clock.rate) + 1
    return day - clock.start % day
