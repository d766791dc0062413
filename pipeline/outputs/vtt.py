"""Who is in this shot, as WebVTT subtitles. They ask for the top of the picture, which only some players grant."""

import html

from pipeline.outputs.captions import captions, marked
from pipeline.records.results import Result, Summary
from pipeline.text.clock import clock
from pipeline.text.lists import some

SIGNATURE = "WEBVTT - who is in this scene, by scene-actors"
_AT_THE_TOP = "line:0%"  # Kodi heeds a percentage, and not a line's number
_MAX_NAMES_IN_A_SCENE = 10


def subtitles(result: Result) -> str:
    return marked(SIGNATURE, "".join(_cue(*caption, _AT_THE_TOP) for caption in captions(result)), result)


def by_scene(summary: Summary) -> str:
    """The unmarked form with a cue for each scene, by which such a file is known to be unedited."""
    blocks = []
    for scene in summary.scenes:
        present = [person for person in summary.people if person.id in scene.people]
        if names := [person.label_with_role for person in [p for p in present if p.name] or present]:
            blocks.append(_cue(scene.id, scene.start, scene.end, some(names, _MAX_NAMES_IN_A_SCENE), "line:0"))
    return f"{SIGNATURE}\n{''.join(blocks)}"


def _cue(number: int, start_s: float, end_s: float, text: str, place: str) -> str:
    times = " --> ".join(clock(time_s, 3).zfill(12) for time_s in (start_s, end_s))
    return f"\n{number}\n{times} {place}\n{html.escape(text, quote=False)}\n"
