"""OpenTimelineIO timelines: films cut into their shots, or selects, with sound and a marker for each appearance.

The JSON is written here because OpenTimelineIO's own package has no wheel for Python 3.14 or Intel Macs. The tests
read it back with that package.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from pipeline.exports.footage import Clip, FrameClock, Seen
from pipeline.exports.selects import Select, Timeline
from pipeline.records.results import Shot

Json = dict[str, Any]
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
    picture = [_gap(lead_in, rate)] if lead_in else []
    sound, has_sound = list(picture), False
    for select, about in pieces:
        picture.append(_clip(select, about, [_marker(select.clip, seen) for seen in select.appearances]))
        silence = _gap(len(select.frames), select.clip.clock.rate)
        sound.append(_clip(select, about, []) if select.clip.media.sound else silence)
        has_sound |= bool(select.clip.media.sound)
    tracks = [_item("Track.1", track_name, children=picture, kind="Video")]
    if has_sound:
        tracks.append(_item("Track.1", _SOUND, children=sound, kind="Audio"))
    stack = _item("Stack.1", "tracks", children=tracks)
    return json.dumps(_named("Timeline.1", name, global_start_time=_time(start, rate), tracks=stack), indent=4)


def _clip(select: Select, about: dict[str, int], markers: list[Json]) -> Json:
    clip = select.clip
    whole = _in_media(clip, range(clip.clock.length))
    media = _named("ExternalReference.1", "", available_range=whole, available_image_bounds=None, target_url=clip.url)
    return _item(
        "Clip.2",
        clip.name,
        metadata={_OURS: about},
        source_range=_in_media(clip, select.frames),
        markers=markers,
        media_references={"DEFAULT_MEDIA": media},
        active_media_reference_key="DEFAULT_MEDIA",
    )


def _marker(clip: Clip, seen: Seen) -> Json:
    who = {_OURS: {"person": seen.number, "role": seen.role, "scale": seen.scale, "head_count": seen.head_count}}
    marked = _in_media(clip, clip.clock.frames(seen.start_s, seen.end_s))
    return _named(
        "Marker.2", seen.label, metadata=who, color="RED", marked_range=marked, comment=", ".join(seen.keywords)
    )


def _gap(frames: int, rate: Fraction) -> Json:
    return _item("Gap.1", "", source_range=_range(0, frames, rate))


def _item(schema: str, name: str, **fields: Any) -> Json:
    usual: Json = {"source_range": None, "effects": [], "markers": [], "enabled": True, "color": None}
    return _named(schema, name, **usual | fields)


def _named(schema: str, name: str, **fields: Any) -> Json:
    return {"OTIO_SCHEMA": schema, "metadata": {}, "name": name} | fields


def _in_media(clip: Clip, frames: range) -> Json:
    """Ranges in the media count from the file's own timecode, wherever the timeline starts."""
    return _range(clip.clock.start + frames.start, len(frames), clip.clock.rate)


def _range(start: int, length: int, rate: Fraction) -> Json:
    return {"OTIO_SCHEMA": "TimeRange.1", "duration": _time(length, rate), "start_time": _time(start, rate)}


def _time(frames: int, rate: Fraction) -> Json:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(rate), "value": float(frames)}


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
