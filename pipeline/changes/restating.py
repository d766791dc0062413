"""Free a name that the library has taken from one of a film's people, before the user gives it to another.

The film alone still knows the first by that name, so it would take the two for one person.
"""

from collections.abc import Sequence

from pipeline.film.corrections import Entry
from pipeline.film.foreign import FilmFaces
from pipeline.film.links import on_present_clock, read_links
from pipeline.film.publishing import result_alone
from pipeline.identity.library_answers import answers_for, is_users_word, tracks_by_person
from pipeline.records.annotations import Correction
from pipeline.text.clock import clock
from pipeline.text.names import name_key


def restated(entries: Sequence[Entry], faces: FilmFaces) -> list[Entry]:
    """Rows that say what the library now calls those who had the names in `entries`."""
    given, links = {name_key(entry.correction.name) for entry in entries} - {""}, read_links(faces.out)
    if links is None or not any(name_key(link.answer.replaces or "") in given for link in links.links if link.answer):
        return []
    alone, rows = result_alone(faces.out), []
    covered, by_person = {at.track for at in faces.under(entries) if at}, tracks_by_person(alone)
    for person, answer in answers_for(
        alone, on_present_clock(links, alone.film.start, faces.out.inputs()).links
    ).items():
        name = "" if answer.is_hidden else answer.name or ""
        if name_key(answer.replaces or "") in given - {name_key(name)}:
            is_by_photo = not is_users_word(by_person[person], alone.cast)
            for track in by_person[person]:
                if track.id not in covered and (track.corrected or is_by_photo):
                    note = f"{clock(track.anchor[0])}, was {answer.replaces} until the library changed that"
                    rows.append(Entry(Correction(*track.anchor, "name" if name else "unknown", name, note)))
    return rows
