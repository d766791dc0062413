"""Work out who everyone now is, and rewrite the results of just those films in which that has changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.film.folder import OutFolder
from pipeline.film.links import read_links
from pipeline.film.publishing import show_answers
from pipeline.film.subtitles import keeping_sidecar
from pipeline.people.database import IndexedFilm, PeopleIndex
from pipeline.people.home import Home, add_change, stamp_of, title_of
from pipeline.people.standing import Decisions, standings
from pipeline.records.library import Answer, Member, NameChanges, Standing
from pipeline.text.names import name_key, printable

WAIT_FOR_FILM_S = 2
OLDER_CONTENT = "older:"
_JUST_GONE = """SELECT id FROM films WHERE folder IS NULL
    AND (id IN (SELECT film FROM members WHERE film = id) OR id NOT IN (SELECT film FROM faces))"""


@dataclass(frozen=True)
class Placed:
    member: Member
    standing: Standing
    stored_standing: Standing
    stored_answer: Answer | None


def current_standings(index: PeopleIndex, decisions: Decisions) -> list[Placed]:
    """Of all whom a name or a change touches."""

    @cache
    def listing(film: int) -> list[str]:
        return [name for (name,) in index.rows("SELECT name FROM unfound WHERE film = ?", film)]

    rows = index.members_of_note(decisions.roots)
    found = standings([member for member, *_ in rows], decisions, listing)
    return [Placed(member, standing, *stored) for (member, *stored), standing in zip(rows, found, strict=True)]  # type: ignore[arg-type]


def let_go(home: Home, index: PeopleIndex, changes: NameChanges) -> None:
    """Forget the films that have left, but not the names that the user gave in them, nor those people's faces."""
    gone = {film for (film,) in index.rows(_JUST_GONE)}
    if not gone:
        return
    decisions, places = Decisions(changes.changes), defaultdict[int, dict[int, str]](dict)
    for each in current_standings(index, decisions):
        cluster, name = each.standing.cluster, each.standing.name
        if each.member.film in gone:
            places[each.member.film][each.member.link] = cluster
            if each.member.word and name and not decisions.of_cluster(cluster):
                description = f"{each.standing.person} stays {name}, though the film that said so has gone"
                action = "hide" if each.standing.is_hidden else "name"
                add_change(
                    changes,
                    action=action,
                    description=description,
                    clusters=[cluster],
                    name=name,
                    target=each.member.film_id,
                    is_automatic=True,
                )
    home.save(changes)
    decisions = Decisions(changes.changes)
    for film in gone:
        clusters = index.relabel_faces(film, places[film])
        index.remove_film(film, keep_faces=any(map(decisions.of_cluster, clusters)))
    index.commit()


def settle(home: Home, index: PeopleIndex, changes: NameChanges, progress: Progress) -> tuple[list[str], bool]:
    """The folders whose results changed, and whether every one that should did."""
    by_film = defaultdict(list)
    for each in current_standings(index, Decisions(changes.changes)):
        by_film[each.member.film].append(each)
    answers = {film: _answers(placed) for film, placed in by_film.items()}
    due = {
        film for film in by_film if any(each.stored_answer != answers[film][each.member.link] for each in by_film[film])
    }
    for warning in dict.fromkeys(filter(None, (_against_photo(each) for film in due for each in by_film[film]))):
        progress.note(warning)
    for film in by_film.keys() - due:
        _store(index, film, by_film[film], answers[film])
    index.commit()
    changed = []
    with (progress if len(due) > 1 else Progress()).stage("Naming", len(due), "films") as advance_to:
        for done, entry in enumerate((each for each in index.films() if each.id in due), 1):
            try:
                with plain_errors():
                    _show(home, index, entry, by_film[entry.id], answers[entry.id], progress)
                changed.append(entry.folder or "")
            except SceneActorsError as error:
                index.roll_back()
                title = printable(title_of(entry.folder or ""))
                progress.note(f"Warning: {title} gets the library's names at the next `people` or `batch`. {error}")
            advance_to(done)
    return changed, len(changed) == len(due)


def _against_photo(placed: Placed) -> str | None:
    """When a new photo first gives another name to someone whom the library has named or hidden."""
    member, before, now = placed.member, placed.stored_answer, placed.standing
    if before is None or before.replaces or member.word or member.name is None:
        return None
    if not before.is_hidden and name_key(before.name or "") == name_key(member.name):
        return None
    said = f"Warning: a photo says that {before.name or f'L{member.cluster}'} is {member.name}."
    if now.is_hidden:
        return f"{said} They stay hidden."
    if now.name == member.name:
        return f"{said} Films that have the photo go by it, unless you named the person there. `people` lists both."
    return f"{said} Your name for them stands; `name` can change it."


def _answers(placed: Sequence[Placed]) -> dict[int, Answer | None]:
    """By link. Where a new scan has made one person of several, a named one speaks for all."""
    leads: dict[int, Placed] = {}
    for each in sorted(placed, key=lambda each: (each.standing.name is None, each.member.link)):
        leads.setdefault(each.member.number, each)
    return {each.member.link: _answer(leads[each.member.number]) for each in placed}


def _answer(placed: Placed) -> Answer | None:
    member, standing = placed.member, placed.standing
    if standing.name == member.name and not standing.is_hidden:
        return None
    answer = Answer(
        name=standing.name,
        is_hidden=standing.is_hidden,
        probability=round(standing.probability, 4),
        listed_as=standing.listed_as,
        replaces=member.name,
        replaces_word=member.word is not None,
    )
    # A second source for the same name is no reason to rewrite a film.
    before = placed.stored_answer
    return before if before and before.model_copy(update={"probability": answer.probability}) == answer else answer


def _store(index: PeopleIndex, film: int, placed: Sequence[Placed], answers: dict[int, Answer | None]) -> None:
    moved = [
        each
        for each in placed
        if (replace(each.standing, probability=1, listed_as=None), answers[each.member.link])
        != (each.stored_standing, each.stored_answer)
    ]
    for each in moved:
        index.put_standing(each.member, each.standing, answers[each.member.link])
    if moved:
        index.number_people(film)


def _show(
    home: Home,
    index: PeopleIndex,
    film: IndexedFilm,
    placed: Sequence[Placed],
    answers: dict[int, Answer | None],
    progress: Progress,
) -> None:
    out = home.out(film.folder or "")
    changed = SceneActorsError(f"{out.path}: has changed, or cannot be read.")
    if stamp_of(out.path) != film.stamp:  # before the lock makes a folder that has gone
        raise changed
    with out.locked(WAIT_FOR_FILM_S), keeping_sidecar(out, progress):
        links = read_links(out)
        if links is None or stamp_of(out.path) != film.stamp:
            raise changed
        for link, answer in answers.items():
            links.links[link].answer = answer
        result = show_answers(out, links)
        _store(index, film.id, placed, answers)
        index.put_shown(film.id, result, stamp_after_showing(out, film.content or ""))
    index.commit()


def stamp_after_showing(out: OutFolder, content: str) -> str:
    """An older release's result has just been resolved again, so the index must not count it as read."""
    return "" if content.startswith(OLDER_CONTENT) else stamp_of(out.path)
