"""An OpenTimelineIO timeline: the film cut into its shots, with a marker for each appearance."""

import json
import re
from collections import defaultdict

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from pipeline.exports.frames import FrameClock
from pipeline.records.results import Result
from pipeline.text.names import as_path, printable


def timeline_json(result: Result, start_timecode: str | None) -> str:
    clock, film = FrameClock.of(result.film, start_timecode), as_path(result.film.path)
    rate = float(clock.rate)
    # Ranges in the media count from the file's own timecode, wherever the timeline starts.
    media = FrameClock.of(result.film, None if result.film.timecode else "00:00:00:00")

    def frames(start_s: float, end_s: float) -> TimeRange:
        first = media.frame(start_s)
        return TimeRange(RationalTime(first, rate), RationalTime(media.frame(end_s) - first, rate))

    markers = defaultdict(list)
    for person in result.people:
        for seen in person.appearances:
            about = {"scene_actors": {"person": person.id, "role": person.role}}
            markers[seen.shot].append(otio.schema.Marker(person.label, frames(seen.start, seen.end), metadata=about))
    track = otio.schema.Track("Shots")
    if lead_in := clock.frame(result.shots[0].start) - clock.first_frame:
        track.append(otio.schema.Gap(duration=RationalTime(lead_in, rate)))
    for shot in result.shots:
        source = otio.schema.ExternalReference(film.as_uri(), frames(media.origin_s, result.film.duration))
        clip = otio.schema.Clip(f"Scene {shot.scene}, shot {shot.id}", source, frames(shot.start, shot.end))
        clip.markers.extend(markers[shot.id])
        track.append(clip)
    timeline = otio.schema.Timeline(
        printable(film.stem), [track], global_start_time=RationalTime(clock.first_frame, rate)
    )
    return str(otio.core.serialize_json_to_string(timeline))


def is_ours(old: str, _: str) -> bool:
    """One track of shots, with only our markers. An editor that saves it again adds tracks or metadata of its own."""
    try:
        timeline = json.loads(old)
        [track] = timeline["tracks"]["children"]
        clips = [item for item in track["children"] if not item["OTIO_SCHEMA"].startswith("Gap.")]
        return (
            (track["name"], timeline["metadata"], track["markers"], timeline["tracks"]["markers"])
            == ("Shots", {}, [], [])
            and bool(clips)
            and all(re.fullmatch(r"Scene \d+, shot \d+", clip["name"]) for clip in clips)
            and all("scene_actors" in marker["metadata"] for clip in clips for marker in clip["markers"])
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
