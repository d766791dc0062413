"""Whom an export's --person means. Unlike a search, it does not take everyone whom a part of a name fits."""

import re
from collections.abc import Mapping
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import Progress
from pipeline.people.answering import Answering, answering
from pipeline.people.database import PeopleIndex
from pipeline.text.names import name_key

_NUMBER = re.compile(r"(?:person|p|)[ :#-]*(\d{1,9})(?: \((.+)\))?")


class NotChosen(SceneActorsError):
    """--person means nobody, or several people."""


def choose(index: PeopleIndex, titles: Mapping[int, str], text: str, source: Path, progress: Progress) -> Answering:
    """`titles` has the films that count, by row."""
    try:
        answer = _by_number(index, titles, text) or answering(index, titles, text, source)
    except SceneActorsError as error:
        raise NotChosen(str(error)) from error
    if answer.is_partial and len(answer.names) > 1:
        raise NotChosen(f'{source}: "{text}" could be {answer.listed}. Give more of the name.')
    if answer.is_partial or len(answer.names) > 1:
        progress.note(answer.in_words(text))
    return answer


def _by_number(index: PeopleIndex, titles: Mapping[int, str], text: str) -> Answering | None:
    """For Person 3 of the only film, or Person 3 (a title) among several."""
    found = _NUMBER.fullmatch(name_key(text))
    if not found or index.rows("SELECT 1 FROM terms WHERE key = ?", name_key(text)):
        return None
    rows = [row for row, title in titles.items() if found[2] in (None, name_key(title))]
    if len(rows) == 1 and index.rows("SELECT 1 FROM people WHERE film = ? AND number = ?", rows[0], int(found[1])):
        return Answering({rows[0]: {int(found[1])}}, [text], frozenset(), is_partial=False)
    return None
