"""Look a moment up in a guide. The mpv script does the same."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any, NamedTuple

_SLACK_S = 0.005  # stored times are rounded to milliseconds


class Row(NamedTuple):
    person: int  # a place in the guide's people, from 1; 0 for faces that belong to nobody listed
    name: str
    detail: str
    is_sure: bool
    is_in_shot: bool


def shot_at(guide: dict[str, Any], time_s: float) -> int:
    return max(0, bisect_right([shot["start"] for shot in guide["shots"]], time_s + _SLACK_S) - 1)


def rows_at(guide: dict[str, Any], time_s: float) -> list[Row]:
    """Those in view, then the rest of the shot's people, then the rest of the scene's."""
    shot, time_s = guide["shots"][shot_at(guide, time_s)], time_s + _SLACK_S

    def is_now(face: dict[str, Any], *kinds: str) -> bool:
        return any(start <= time_s <= end + 2 * _SLACK_S for kind in kinds for start, end in face.get(kind, ()))

    in_view = [face for face in shot["faces"] if is_now(face, "spans", "faceless")]
    strays = [face for face in in_view if not face["person"]]
    rows = []
    for face in in_view:
        if face["person"]:
            rows.append(_row(guide, face, True, "" if is_now(face, "spans") else "no face visible"))
        elif face is strays[0]:  # a crowd takes one row
            rows.append(_row(guide, face, True, f"{len(strays)} faces" if strays[1:] else ""))
    for face in shot["faces"]:
        if face["person"] and face not in in_view:
            first_s = (face["spans"] or face["faceless"])[0][0]
            rows.append(_row(guide, face, True, "later" if time_s < first_s else "earlier"))
    listed = {face["person"] for face in shot["faces"]}
    scene = guide["scenes"][shot["scene"] - 1]
    return rows + [_row(guide, face, False) for face in scene if face["person"] not in listed]


def entrance(guide: dict[str, Any], person: int, time_s: float, step: int) -> float | None:
    """When their face first shows in their next scene or, with a step of -1, the one before.

    Failing that, in another shot of this scene.
    """
    shots, now = guide["shots"], shot_at(guide, time_s)
    ahead = shots[now + 1 :] if step > 0 else shots[:now][::-1]
    seen = [
        (shot["scene"], span[0])
        for shot in ahead
        for f in shot["faces"]
        if f["person"] == person
        for span in f["spans"][:1]
    ]
    wanted = next((scene for scene, _ in seen if scene != shots[now]["scene"]), None)
    return min((start_s for scene, start_s in seen if scene == wanted), default=seen[0][1] if seen else None)


def _row(guide: dict[str, Any], face: dict[str, Any], is_in_shot: bool, note: str = "") -> Row:
    person = guide["people"][face["person"] - 1] if face["person"] else {"name": None, "detail": ""}
    name = f"Probably {person['name']}" if face["doubtful"] else person["name"] or "Unidentified"
    detail = " · ".join(filter(None, [note, person["detail"]]))
    return Row(face["person"], name, detail, name == person["name"], is_in_shot)
