"""Place a film's own corrections among the library's changes, so that the later of the two can hold."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.film.record import point_of
from pipeline.identity.anchors import TrackFinder
from pipeline.records.library import Link, Moment, NameChange, Word
from pipeline.text.names import name_key


def rows_of(out: OutFolder) -> list[Entry]:
    """Not the undone ones, but those that later rows overrule: an undo can put them in force again."""
    if not out.corrections():  # which refuses another film's
        return []
    return [entry for entry in CorrectionsFile.read(out.corrections_file).entries if not entry.undone]


def heard_at(
    rows: Sequence[Entry], earlier: Mapping[str, Moment] | None, changes: Sequence[NameChange]
) -> dict[str, Moment]:
    """When the library first read each row. With no record of that, the rows' own dates say."""
    now = len(changes), time.time_ns()
    if earlier is not None:
        return {key: earlier.get(key, now) for key in map(_key, rows)}
    dates = {_key(row): row.date for row in rows}
    return {key: _moment_of(date, changes) or now for key, date in dates.items()}


def _key(row: Entry) -> str:
    return f"{row.change or row.correction.spot} {row.correction.action} {row.correction.name}"


def _moment_of(date: str, changes: Sequence[NameChange]) -> Moment | None:
    with suppress(ValueError, OverflowError):  # a typed row has none, and a spreadsheet may have rewritten it
        made_s = datetime.fromisoformat(date).timestamp()
        return sum(datetime.fromisoformat(each.date).timestamp() <= made_s for each in changes), int(made_s * 1e9)
    return None


def last_said(
    rows: Sequence[Entry], heard: Mapping[str, Moment], inputs: Inputs, finder: TrackFinder
) -> dict[int | None, Moment]:
    """By person: the latest row that says what the film now calls them."""
    moments = defaultdict(list)
    for row in rows:
        track = finder.track_at(inputs.on_player_clock(point_of(row.correction)))
        if track and name_key(row.correction.name) == name_key(track.actor or ""):
            moments[track.person].append(heard[_key(row)])
    return {person: max(each) for person, each in moments.items()}


def word_for(link: Link, name: str | None, moment: Moment | None, changes_so_far: int) -> Word:
    before, shown = link.word, link.answer
    if before and before.name == name and moment in (None, (before.after_change, before.made_ns)):
        return before
    if shown and shown.name and shown.replaces is None:
        disputes = name_key(shown.name) != name_key(name or "")
    else:
        disputes = bool(before and before.disputes)
    after_change, made_ns = moment or (changes_so_far, time.time_ns())
    return Word(name=name, after_change=after_change, made_ns=made_ns, disputes=disputes)
