"""The words of the who-is-here subtitles, in any format: a line for each shot that has a face."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.outputs.on_screen import OnScreen, cues, real_name
from pipeline.records.results import Result, Summary
from pipeline.text.lists import some
from pipeline.text.names import tidy

_MAX_NAMES = 8
_HASH_LETTERS = 8


class Caption(NamedTuple):
    shot: int
    start: float
    end: float
    text: str


def captions(result: Result) -> Iterator[Caption]:
    # A viewer gains nothing from "Person 7" beside real names. In a film with none, it at least tells people apart.
    with_numbers = not any(map(real_name, result.people))
    for cue in cues(result, with_bodies=False):
        if cue.faces:
            yield Caption(cue.shot, cue.start, cue.end, some(_words(cue.faces, with_numbers), _MAX_NAMES))


def marked(signature: str, body: str, summary: Summary) -> str:
    """The signature is followed by a hash of the rest and one of the result's people, so a change to either shows."""
    people = [
        (person.label_with_role, person.confidence, [(seen.start, seen.end) for seen in person.appearances])
        for person in summary.people
    ]
    return f"{signature} {_hash(body)}{_hash(people)}\n{body}"


def is_made_from(signature: str, text: str, summary: Summary) -> bool:
    return text == marked(signature, text.removeprefix(signature).partition("\n")[2], summary)


def is_unedited(signature: str, text: str) -> bool:
    """Whatever result it was made from."""
    mark, _, body = text.removeprefix(signature).partition("\n")
    return text.startswith(signature) and mark[:-_HASH_LETTERS] == f" {_hash(body)}"


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:_HASH_LETTERS]


def _words(faces: Sequence[OnScreen], with_numbers: bool) -> list[str]:
    """The unidentified are counted together, in the place of the most prominent of them."""
    words, nameless, place = [], list[OnScreen](), 0
    for face in faces:
        if face.person and face.name:
            words.append(tidy(f"{'probably ' if face.is_doubtful else ''}{face.person.label_with_role}"))
        elif face.person and with_numbers:
            words.append(f"{tidy(face.person.label)} (unidentified)")
        else:
            place = place if nameless else len(words)
            nameless.append(face)
    if nameless:
        # A face that is lost and found again is two tracks, so those of nobody count only when they show together.
        strays = [face for face in nameless if not face.person]
        together = max((sum(other.shows_at(face.spans[0][0]) for other in strays) for face in strays), default=0)
        count = len(nameless) - len(strays) + together
        words.insert(place, "someone unidentified" if count == 1 else f"{count} unidentified people")
    return words
