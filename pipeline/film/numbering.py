"""Give people back their numbers after an undo, since users have those in their notes and scripts.

A number depends on the whole run of corrections that led to it, and not only on those in force. So the numbers of
recent results are kept in a cache in OUT. Without it, people are numbered as after any other correction.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter

from pipeline.film.folder import OutFolder
from pipeline.records.results import Result

_MAX_RESULTS_KEPT = 500
_BY_STATE = TypeAdapter(dict[str, list[int]])


@dataclass(frozen=True)
class Numberings:
    by_state: Mapping[str, list[int]]  # people's numbers, in the order of their first tracks; the oldest state first

    @staticmethod
    def read(out: OutFolder) -> "Numberings":
        with suppress(OSError, ValueError):
            return Numberings(_BY_STATE.validate_json(out.numbers_file.read_bytes()))
        return Numberings({})

    def with_result(self, result: Result) -> "Numberings":
        state = _state(result)
        others = [each for each in self.by_state.items() if each[0] != state][-_MAX_RESULTS_KEPT:]
        return Numberings(dict([*others, (state, _numbers(result))]))

    def text(self) -> str:
        return _BY_STATE.dump_json(dict(self.by_state)).decode()

    def restored(self, result: Result) -> Result:
        """`result` with the numbers that these same people last had."""
        now = _numbers(result)
        then = self.by_state.get(_state(result), now)
        if then == now or not len(set(then)) == len(then) == len(now):
            return result
        return _renumbered(result, dict(zip(now, then, strict=True)))


def _numbers(result: Result) -> list[int]:
    return list(dict.fromkeys(track.person for track in result.tracks if track.person))


def _state(result: Result) -> str:
    """Equal for results that have the same people, however those are numbered."""
    order = {person: place for place, person in enumerate(_numbers(result))}
    tracks = [(track.id, track.actor, order.get(track.person or 0)) for track in result.tracks]
    return hashlib.sha256(ascii(tracks).encode()).hexdigest()[:16]


def _renumbered(result: Result, numbers: Mapping[int, int]) -> Result:
    content = result.model_dump(exclude={"tracks", "body_tracks"})
    for person in content["people"]:
        person["id"] = numbers[person["id"]]
        person["label"] = person["name"] or f"Person {person['id']}"
    content["tracks"] = [track.model_copy(update={"person": numbers.get(track.person or 0)}) for track in result.tracks]
    content["body_tracks"] = [body.renumbered(numbers) for body in result.body_tracks]
    content["people"].sort(key=lambda person: (-person["screen_time"], person["id"]))
    names = {person["id"]: person["name"] for person in content["people"]}
    for span in (*content["shots"], *content["scenes"]):
        span["people"] = sorted(numbers[person] for person in span["people"])
        span["actors"] = [names[person] for person in span["people"] if names[person]]
    return Result.model_validate(content)
