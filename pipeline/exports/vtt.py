"""Who is in this scene, as WebVTT subtitles at the top of the picture, clear of the dialogue."""

import html

from pipeline.records.results import Summary
from pipeline.text.clock import clock

SIGNATURE = "WEBVTT - who is in this scene, by scene-actors"
_MAX_NAMES = 10


def subtitles(result: Summary) -> str:
    blocks = [SIGNATURE]
    for scene in result.scenes:
        present = [person for person in result.people if person.id in scene.people]
        # A viewer gains nothing from "Person 7" beside real names.
        names = [person.label_with_role for person in [p for p in present if p.name] or present]
        if names:
            more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
            times = " --> ".join(clock(time_s, 3).zfill(12) for time_s in (scene.start, scene.end))
            blocks.append(
                f"{scene.id}\n{times} line:0\n{html.escape(', '.join(names[:_MAX_NAMES]), quote=False)}{more}"
            )
    return "\n\n".join(blocks) + "\n"
