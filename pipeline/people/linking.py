"""Read one film into the index: find its known people again, and give each new one a cluster."""

import hashlib
import os
import uuid
from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.base.progress import Progress
from pipeline.files.writing import write_all
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.film.links import on_present_clock, read_links
from pipeline.film.publishing import is_from_older_release, result_alone, show_answers
from pipeline.identity.anchors import TrackFinder, anchors_of
from pipeline.identity.faces import Galleries
from pipeline.identity.library_answers import answers_for, is_users_word, tracks_by_person, with_answers
from pipeline.identity.registry import TrackRegistry
from pipeline.people.database import IndexedFilm, PeopleIndex
from pipeline.people.gallery import LibraryGallery
from pipeline.people.home import Home, add_change, stamp_of
from pipeline.people.settling import OLDER_CONTENT, current_standings, stamp_after_showing
from pipeline.people.standing import Decisions, root_of
from pipeline.people.words import heard_at, last_said, rows_of, word_for
from pipeline.records.library import Answer, FilmLinks, Link, NameChanges
from pipeline.records.parameters import Parameters
from pipeline.records.results import Result, Track
from pipeline.records.scan import face_arrays
from pipeline.scanning.scan_file import open_scan
from pipeline.text.names import name_key

_MAX_POOLED_TRACKS = 200  # more would not move a person's pooled face


class Linker:
    """For one update of one library, under its lock."""

    def __init__(self, home: Home, index: PeopleIndex, changes: NameChanges, progress: Progress) -> None:
        self._home, self._index, self._changes, self._progress = home, index, changes, progress
        self._galleries: dict[str, LibraryGallery] = {}
        self._names: dict[str, str] = {}  # name keys by cluster
        self._former_names: set[tuple[str, str]] = set()

    def read(self, folder: str) -> None:
        """Under the OUT's lock."""
        out = self._home.out(folder)
        inputs, alone = out.inputs(), result_alone(out)
        stored = read_links(out)
        is_ours = stored is not None and stored.library == self._changes.library
        content, space = _content(alone), _space(inputs)
        film, film_id, content_before = self._row(folder, out, stored.film if stored and is_ours else None, content)
        blank = FilmLinks(library=self._changes.library, film=film_id, start_ms=0, links=[])
        earlier = on_present_clock(stored or blank, alone.film.start, inputs)
        links, brought = (earlier.links, {}) if is_ours else ([], answers_for(alone, earlier.links))
        finder, tracks = TrackFinder(alone.tracks), tracks_by_person(alone)
        by_person = {person.id: tracks[person.id] for person in alone.people}  # the longest seen get the lowest keys
        numbers = [finder.person_at(link.anchors) for link in links]

        if content != content_before or set(by_person) - set(numbers):
            people = _pooled(out, inputs, by_person)
            self._link_new(inputs, by_person, people, links, numbers, brought)
            firsts = [(place := numbers.index(number), links[place].cluster) for number in by_person]
            self._index.put_faces(film, content, space, firsts, people.sums)
            if space in self._galleries:
                self._galleries[space].add([cluster for _, cluster in firsts], people)

        found = [(place, links[place], number) for place, number in enumerate(numbers) if number is not None]
        rows, changes = rows_of(out), self._changes.changes
        heard = heard_at(rows, earlier.heard if is_ours else None, changes)
        said = last_said(rows, heard, inputs, finder)
        for _, link, number in found:
            own = by_person[number]
            is_said = is_users_word(own, alone.cast)
            link.word = word_for(link, own[0].actor, said.get(number), len(changes)) if is_said else None
        now = earlier.model_copy(update={"library": blank.library, "film": film_id, "links": links, "heard": heard})
        if now != stored:
            write_all({out.library_file: now.model_dump_json()})
        summary, stamp = out.summary(), stamp_of(out.path)
        if summary.people != with_answers(alone, answers_for(alone, links), inputs.settings.min_probability).people:
            summary = show_answers(out, now)  # as after library.json was lost, or came back
            stamp = stamp_after_showing(out, content)
        self._index.put_members(film, film_id, alone, found)
        self._index.put_shown(film, summary, stamp)
        for change in changes:
            if change.is_automatic and change.target == film_id and not change.is_undone:
                change.is_undone = True  # the film is back to speak for itself
                self._home.save(self._changes)

    def _row(self, folder: str, out: OutFolder, stored_id: str | None, content: str) -> tuple[int, str, str | None]:
        """The film's row, its id, and the content whose faces that row has."""
        index, here = self._index, self._index.film_in(folder)
        film_id = stored_id or (here.film_id if here and here.content == content else None)  # library.json was lost
        holder = index.film_with_id(film_id) if film_id else None
        if holder and holder.folder not in (None, folder) and self._holds(holder):
            film_id = None  # this folder is a copy of that one
        film_id = film_id or hashlib.sha256(os.fsencode(folder) + out.film_ids()[0].encode()).hexdigest()[:8]
        known = index.film_with_id(film_id)
        if known and known.folder not in (None, folder) and self._holds(known):  # it was here once, and has moved
            film_id, known = uuid.uuid4().hex[:8], None
        if here and here != known:
            index.move_film(here.id, None)
        if known is None:
            return index.new_film(folder), film_id, None
        index.move_film(known.id, folder)
        return known.id, film_id, known.content

    def _holds(self, film: IndexedFilm) -> bool:
        """Whether the film is still in the folder that the index has for it. Two may have changed places."""
        links = read_links(self._home.out(film.folder or ""))
        return links is not None and links.film == film.film_id

    def _link_new(
        self,
        inputs: Inputs,
        by_person: Mapping[int, Sequence[Track]],
        people: Galleries,
        links: list[Link],
        numbers: list[int | None],
        brought: Mapping[int, Answer],
    ) -> None:
        """Add to `links` and `numbers`. `brought` has the names that the film had in another library."""
        new = {row: number for row, number in enumerate(by_person) if number not in numbers}
        if not new:
            return
        gallery, names = self._gallery(_space(inputs)), {}
        for row, number in new.items():
            name = by_person[number][0].actor or (brought[number].name if number in brought else None)
            names[row] = name_key(name) if name else None
        taken = {link.cluster for link, number in zip(links, numbers, strict=True) if number is not None}
        matches = gallery.matches(people, names, taken, self._names, inputs.calibration.same_person, self._former_names)
        for row, number in new.items():
            match, anchors = matches.get(row), anchors_of(by_person[number])
            if match and match.joins:
                link = Link(cluster=match.cluster, probability=round(match.probability, 4), anchors=anchors)
            else:
                resembles = match.cluster if match else None
                link = Link(
                    cluster=str(self._changes.next_cluster), probability=1, anchors=anchors, resembles=resembles
                )
                self._changes.next_cluster += 1
            if number in brought and link.cluster not in self._names:
                self._take_up(brought[number], link.cluster)
            if name := names[row]:
                self._names.setdefault(link.cluster, name)
                self._former_names.add((link.cluster, name))
            links.append(link)
            numbers.append(number)
        self._home.save(self._changes)  # before any film holds the new keys

    def _take_up(self, answer: Answer, cluster: str) -> None:
        what = "hidden" if answer.is_hidden else answer.name or "unnamed"
        description = f"{answer.replaces or f'L{cluster}'} is {what}, as in the library that the film came from"
        add_change(
            self._changes,
            action="hide" if answer.is_hidden else "name" if answer.name else "unname",
            description=description,
            clusters=[] if answer.replaces else [cluster],
            old_name=answer.replaces,
            roots=[root_of(cluster)] if answer.replaces else [],
            name=answer.name,
            is_automatic=True,
        )
        self._progress.note(f"{description}.")

    def _gallery(self, space: str) -> LibraryGallery:
        """Loaded only when someone is new, and then kept up."""
        if space not in self._galleries:
            decisions = Decisions(self._changes.changes)
            found = current_standings(self._index, decisions)
            places = {(each.member.film, each.member.link): each.standing.cluster for each in found}
            self._names |= {each.standing.cluster: name_key(each.standing.name) for each in found if each.standing.name}
            self._names |= decisions.names()
            self._former_names |= {(each.standing.cluster, name_key(each.member.name or "")) for each in found}
            gallery = self._galleries[space] = LibraryGallery()
            for film in self._index.faces(space):
                clusters = [
                    places.get((film.film, link)) or decisions.place(cluster, film.film_id)
                    for link, cluster in film.links
                ]
                gallery.add(clusters, Galleries(film.sums))
        return self._galleries[space]


def highest_cluster(links: FilmLinks) -> int:
    return max((int(root_of(link.cluster)) for link in links.links), default=0)


def _content(alone: Result) -> str:
    """Changes when any person's views do."""
    views = [(track.person, track.views, track.n_eff, track.quality) for track in alone.tracks]
    digest = hashlib.sha256(repr([alone.provenance.get("calibration"), views]).encode()).hexdigest()
    return OLDER_CONTENT + digest if is_from_older_release(alone) else digest


def _space(inputs: Inputs) -> str:
    """Equal for films whose faces can be compared. A calibration from one film says nothing of any other."""
    calibration = inputs.calibration
    source = calibration if calibration.kind == "film" else calibration.embedder.preprocessing
    return hashlib.sha256((calibration.embedder.sha256 + source.model_dump_json()).encode()).hexdigest()[:16]


def _pooled(out: OutFolder, inputs: Inputs, by_person: Mapping[int, Sequence[Track]]) -> Galleries:
    """Each person's gallery: the views that the discounter stored, weighed by the registry."""
    if not by_person:
        return Galleries(np.zeros((0, 0)))
    with open_scan(out.scan_file(inputs.scan_key)) as stored:
        faces = stored.faces()
    parameters = Parameters.of(inputs.settings)
    registry = TrackRegistry(inputs.calibration, (), parameters)
    chosen = [tracks[:: 1 + len(tracks) // _MAX_POOLED_TRACKS] for tracks in by_person.values()]
    views = [(track.id, view) for tracks in chosen for track in tracks for view in track.views]
    signatures = inputs.calibration.signature.signatures(*face_arrays([faces[view] for _, view in views]))
    for (track, _), signature in zip(views, signatures, strict=True):
        registry.observe_signature(track, signature)
    strengths = parameters.evidence_scale * np.array([track.n_eff for tracks in chosen for track in tracks])
    owners = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
    return Galleries.of_tracks(registry.signatures(), strengths).summed(owners)
