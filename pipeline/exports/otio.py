"""OpenTimelineIO timelines: films cut into their shots, or selects, with sound and a marker for each appearance."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from pipeline.exports.footage import Clip
from pipeline.exports.frames import FrameClock
from pipeline.exports.selects import Select, Timeline
from pipeline.records.results import Shot

_OURS = "scene_actors"
_SHOTS, _SELECTS, _SOUND = "Shots", "Selects", "Sound"


def shots_json(name: str, shots: Mapping[Clip, Sequence[Shot]], start_timecode: str | None, is_one_film: bool) -> str:
    """Films lie end to end. One by itself keeps its own timecode, and its lead-in."""
    pieces = []
    for clip, clip_shots in shots.items():
        by_shot = defaultdict(list)
        for seen in clip.appearances:
            by_shot[seen.shot].append(seen)
        pieces += [
            (Select(clip, shot.start, shot.end, tuple(by_shot[shot.id])), {"scene": shot.scene, "shot": shot.id})
            for shot in clip_shots
        ]
    if is_one_film:
        first = pieces[0][0]
        clock, rate = FrameClock.of(first.clip.clock.film, start_timecode), first.clip.clock.rate
        return _json(name, _SHOTS, pieces, rate, clock.first_frame, clock.frame(first.start_s) - clock.first_frame)
    timeline = Timeline(name, [select for select, _ in pieces], start_timecode)
    return _json(name, _SHOTS, pieces, timeline.rate, timeline.start)


def selects_json(timeline: Timeline) -> str:
    return _json(timeline.name, _SELECTS, ((each, {}) for each in timeline.selects), timeline.rate, timeline.start)


def _json(
    name: str,
    track_name: str,
    pieces: Iterable[tuple[Select, dict[str, int]]],
    rate: Fraction,
    start: int,
    lead_in: int = 0,
) -> str:
    picture, sound = otio.schema.Track(track_name), otio.schema.Track(_SOUND, kind=otio.schema.TrackKind.Audio)
    for track in (picture, sound) if lead_in else ():
        track.append(otio.schema.Gap(duration=RationalTime(lead_in, float(rate))))
    has_sound = False
    for select, about in pieces:
        clip, item = select.clip, _item(select, about)
        for seen in select.appearances:
            marked = _range(clip, clip.clock.frames(seen.start_s, seen.end_s))
            who = {_OURS: {"person": seen.number, "role": seen.role}}
            item.markers.append(otio.schema.Marker(seen.label, marked, metadata=who))
        picture.append(item)
        sound.append(_item(select, about) if clip.media.sound else otio.schema.Gap(duration=item.duration()))
        has_sound |= bool(clip.media.sound)
    tracks = [picture, sound] if has_sound else [picture]
    timeline = otio.schema.Timeline(name, tracks, global_start_time=RationalTime(start, float(rate)))
    return str(otio.core.serialize_json_to_string(timeline))


def _item(select: Select, about: dict[str, int]) -> Any:
    clip = select.clip
    source = otio.schema.ExternalReference(clip.url, _range(clip, range(clip.clock.length)))
    return otio.schema.Clip(clip.name, source, _range(clip, select.frames), metadata={_OURS: about})


def _range(clip: Clip, frames: range) -> TimeRange:
    """Ranges in the media count from the file's own timecode, wherever the timeline starts."""
    rate = float(clip.clock.rate)
    return TimeRange(RationalTime(clip.clock.start + frames.start, rate), RationalTime(len(frames), rate))


def is_ours(old: str, _: str) -> bool:
    """Our tracks, with only our markers. An editor that saves it again adds tracks or metadata of its own."""
    try:
        timeline = json.loads(old)
        tracks = timeline["tracks"]["children"]
        clips = [item for track in tracks for item in track["children"] if not item["OTIO_SCHEMA"].startswith("Gap.")]
        return (
            tracks[0]["name"] in (_SHOTS, _SELECTS)
            and [track["name"] for track in tracks[1:]] in ([], [_SOUND])
            and not (timeline["metadata"] or any(each["markers"] for each in (timeline["tracks"], *tracks)))
            and bool(clips)
            # Earlier versions named a clip for its shot, and gave it no metadata.
            and all(list(c["metadata"]) == [_OURS] or re.fullmatch(r"Scene \d+, shot \d+", c["name"]) for c in clips)
            and all(_OURS in marker["metadata"] for clip in clips for marker in clip["markers"])
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
