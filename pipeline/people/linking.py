"""Read one film into the database: find its known people again, and give each new one a cluster."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.base.progress import Progress
from pipeline.film.carry import on_present_clock
from pipeline.film.folder import OutFolder
from pipeline.film.history import FilmChange, film_changes
from pipeline.film.publishing import answers_in
from pipeline.identity.anchors import TrackFinder, anchors_of
from pipeline.identity.faces import Galleries
from pipeline.identity.library_answers import is_dismissed, tracks_by_person
from pipeline.identity.registry import TrackRegistry
from pipeline.people.casts import put_cast
from pipeline.people.database import Database, Film
from pipeline.people.film_changes import add_to_history, first_naming, said_by_user
from pipeline.people.gallery import MAX_PEOPLE, matches, put_faces
from pipeline.people.ids import new_clusters, note_clusters
from pipeline.people.outlines import put_outline
from pipeline.people.series import regulars_among
from pipeline.people.settling import faces_of, settle
from pipeline.records.library import Answer, FilmLinks, Link, NameChange, Naming
from pipeline.records.parameters import Parameters
from pipeline.records.results import Result
from pipeline.records.scan import face_arrays
from pipeline.scanning.scan_file import open_scan
from pipeline.text.clock import now
from pipeline.text.names import is_placeholder, name_key

_MAX_POOLED_TRACKS = 200  # more would not move a person's pooled face
_LINKS = """links (
    film, link, face, probability, resembles, anchors, face_row, number, own_name, is_dismissed, photo, photo_since
)"""


class Linker:
    """For one reading of one film, under its OUT's lock. People go by their numbers in the film's own result."""

    def __init__(self, database: Database, film: Film, out: OutFolder, own: Result, progress: Progress) -> None:
        self._database, self._film, self._out, self._own, self._progress = database, film, out, own, progress
        self._inputs, self._tracks = out.inputs(), tracks_by_person(own)
        self._people = {person.id: person for person in own.people}  # the longest seen first
        self._links: list[Link] = []  # with those of people whom the film no longer shows
        self._linked: dict[int, list[Link]] = defaultdict(list)  # a merge or a new scan gives a person several
        self._actors: dict[str, str] = {}  # keys by name

    def read(self, backup: FilmLinks | None) -> None:
        database, film, own = self._database, self._film, self._own
        faces_before, people_before = faces_of(database, film.id), database.people_in(film.id)
        brought = self._find_known(backup)
        known = set(self._linked)
        self._actors = put_cast(database, film, self._inputs, {person.name for person in own.people})
        changes = film_changes(self._out, own)
        said, merged_by = said_by_user(changes, own, self._inputs), self._merges(changes)
        for number, links in self._linked.items():
            if number not in said:  # a photo's match, which the user has given another cluster's faces as well
                links.sort(key=lambda link: link.cluster in merged_by)
        face_rows = self._link_new(brought)
        photos = {
            number: self._photo(number, self._actors[person.name], number in known)
            for number, person in self._people.items()
            if person.name and person.name in self._actors and number not in said
        }
        self._put_links(face_rows, photos)
        put_outline(database, film.id, own, own)
        add_to_history(database, film, changes, self._namings(said, merged_by))
        settle(database, faces_before | faces_of(database, film.id))
        self._keep_brought_names(brought)
        self._warn_of_late_photos(photos)
        database.recount(people_before)

    def _find_known(self, backup: FilmLinks | None) -> dict[int, Answer]:
        """Returns the names that the film had in another library, if it has come from one."""
        known, finder = self._database.links(self._film), TrackFinder(self._own.tracks)
        is_ours = backup is not None and backup.library == known.library
        # Links are only added, so the longer list is the later. In another encode, the backup's points have moved too.
        least = len(known.links) + (1 if self._film.sha256 == self._own.film.sha256 else 0)
        if backup and is_ours and len(backup.links) >= least:
            known = backup
            note_clusters(self._database, [link.cluster for link in known.links])
        known = on_present_clock(known, self._own.film.start, self._inputs)
        about = self._own.film.path, self._own.film.sha256, known.start_ms, known.hidden_ms, self._film.id
        self._database.rows("UPDATE films SET path = ?, sha256 = ?, start_ms = ?, hidden_ms = ? WHERE id = ?", *about)
        self._links = list(known.links)
        for link in sorted(self._links, key=lambda link: link.answer is None):  # one that has a name leads
            if (number := finder.person_at(link.anchors)) is not None:
                self._linked[number].append(link)
        return {} if is_ours else answers_in(self._own, backup, self._inputs)

    def _merges(self, changes: Sequence[FilmChange]) -> dict[str, str]:
        """By cluster, the change that made it part of a person who has other clusters too."""
        links = (link for own in self._linked.values() if own[1:] for link in own)
        keys = {link.cluster: first_naming(changes, link, self._own, self._inputs) for link in links}
        return {cluster: key for cluster, key in keys.items() if key}

    def _namings(self, said: Mapping[int, Mapping[str, str]], merged_by: Mapping[str, str]) -> dict[str, list[Naming]]:
        """By change. None speaks of a cluster that was merged into its person only later."""
        namings: dict[str, list[Naming]] = defaultdict(list)
        for number, links in self._linked.items():
            keys = {link.cluster: merged_by[link.cluster] for link in links if link.cluster in merged_by}
            names = said.get(number) or dict.fromkeys(keys.values(), self._people[number].name or "")
            order = {key: place for place, key in enumerate(names)}
            theirs = [link for link in links if number in said or link.cluster in keys]
            for key, name in names.items():
                pieces = [
                    f"L{each.cluster}" for each in theirs if order.get(keys.get(each.cluster, ""), 0) <= order[key]
                ]
                real, probability = None if is_placeholder(name) else name or None, links[0].probability
                naming = Naming(pieces=pieces, name=real, actor=self._actors.get(name), probability=probability)
                namings[key] += [naming] if pieces else []
        return namings

    def _link_new(self, brought: Mapping[int, Answer]) -> dict[str, int]:
        """Also stores the faces, and returns each cluster's row among them."""
        database, film, content, space = self._database, self._film.id, self._content(), self._space()
        new = [number for number in self._people if number not in self._linked]
        if not new and database.value("SELECT content FROM faces WHERE film = ?", film) == content:
            return dict(database.rows("SELECT substr(face, 2), face_row FROM links WHERE film = ?", film))
        named = {number for number, own in self._linked.items() if own[0].answer} | brought.keys()
        chosen = set(sorted(self._people, key=lambda n: not (n in named or self._people[n].name))[:MAX_PEOPLE])
        compared = [number for number in self._people if number in chosen]
        people = self._pooled(compared)
        wanted = {row: self._keys(number, brought.get(number)) for row, number in enumerate(compared) if number in new}
        taken = {f"L{link.cluster}" for own in self._linked.values() for link in own}
        taken |= {
            to for face, to in database.rows("SELECT face, moved_to FROM links WHERE film = ?", film) if face in taken
        }
        curve, found = self._inputs.calibration.same_person, {}
        if wanted:
            regulars = regulars_among(database, film, space, people, curve)
            found = matches(database, space, people, wanted, taken, curve, regulars)
        by_number = {compared[row]: match for row, match in found.items()}
        fresh = iter(new_clusters(database, len(new) - sum(match.joins for match in found.values())))
        for number in new:
            match, anchors = by_number.get(number), anchors_of(self._tracks[number])
            if match and match.joins:
                link = Link(cluster=match.face[1:], probability=round(match.probability, 4), anchors=anchors)
            else:
                link = Link(
                    cluster=str(next(fresh)),
                    probability=1,
                    anchors=anchors,
                    resembles=match.face[1:] if match else None,
                )
            self._links.append(link)
            self._linked[number].append(link)
        put_faces(database, film, content, space, people)
        return {self._linked[number][0].cluster: row for row, number in enumerate(compared)}

    def _keys(self, number: int, brought: Answer | None) -> set[str]:
        """Of the names that this person already has, and of their actor."""
        names = [name for name in (self._people[number].name, brought and brought.name) if name]
        return {
            key for name in names if not is_placeholder(name) for key in (name_key(name), self._actors.get(name)) if key
        }

    def _photo(self, number: int, actor: str, was_known: bool) -> tuple[str, int]:
        """The piece that the actor's photo puts this person in, and since when."""
        database, link = self._database, self._linked[number][0]
        face = f"L{link.cluster}"
        pieces = database.rows("SELECT piece, since FROM photos WHERE face = ? AND actor = ?", face, actor)
        if not pieces:
            choices = [*filter(None, [link.photo]), (f"A{link.cluster}", 0), (f"A{link.cluster}-{self._film.key}", 0)]
            free = (each for each in choices if not database.value("SELECT 1 FROM photos WHERE piece = ?", each[0]))
            piece, since = next(free, None) or (f"A{new_clusters(database, 1)[0]}", 0)
            pieces = [(piece, since or database.tick())]
            probability = (self._people[number].confidence or 1) * link.probability
            database.insert("photos", [(piece, face, actor, pieces[0][1], probability)])
        [(piece, since)] = pieces
        if link.photo and link.photo[0] == piece:
            database.set_fact("tick", max(link.photo[1], database.fact("tick") or 0))  # it may be from a backup
            return link.photo
        return piece, database.tick() if was_known else since

    def _put_links(self, face_rows: Mapping[str, int], photos: Mapping[int, tuple[str, int]]) -> None:
        numbers, rows = {id(own[0]): number for number, own in self._linked.items()}, []
        for place, link in enumerate(self._links):
            number, anchors = numbers.get(id(link)), json.dumps(link.anchors, separators=(",", ":"))
            joined = f"L{link.cluster}", link.probability, link.resembles and f"L{link.resembles}"
            own = (number, self._people[number].name, is_dismissed(self._tracks[number])) if number else (None,) * 3
            photo = photos.get(number or 0, (None, 0))
            rows.append((self._film.id, place, *joined, anchors, face_rows.get(link.cluster), *own, *photo))
        self._database.rows("DELETE FROM links WHERE film = ?", self._film.id)
        self._database.insert(_LINKS, rows)

    def _keep_brought_names(self, brought: Mapping[int, Answer]) -> None:
        database, changes = self._database, []
        query = "SELECT number, piece, name, is_hidden FROM links WHERE film = ? AND number IS NOT NULL"
        for number, piece, name, is_hidden in database.rows(query, self._film.id) if brought else ():
            answer = brought.get(number)
            if answer and name == answer.replaces and (name, is_hidden) != (answer.name, answer.is_hidden):
                what = "hidden" if answer.is_hidden else answer.name or "unnamed"
                change = NameChange(
                    number=database.next_number(),
                    tick=database.tick(),
                    date=now(),
                    action="hide" if answer.is_hidden else "name" if answer.name else "unname",
                    description=f"{name or piece} is {what}, as in the library that the film came from",
                    is_automatic=True,
                    name=answer.name,
                    pieces=[piece],
                )
                self._progress.note(f"{change.description}.")
                changes.append(change)
        if changes:
            database.put_changes(changes)
            settle(database)

    def _warn_of_late_photos(self, photos: Mapping[int, tuple[str, int]]) -> None:
        query = "SELECT number, own_name, person, name, is_hidden FROM links WHERE film = ? AND piece != photo"
        spelling = "SELECT 1 FROM credits WHERE actor = ? AND key = ? AND text = name"
        for number, own_name, person, name, is_hidden in self._database.rows(query, self._film.id):
            agrees = not is_hidden and self._database.value(spelling, self._actors[own_name], name_key(name or ""))
            if self._linked[number][0].photo != photos[number] and not agrees:
                outcome = "They stay hidden." if is_hidden else "Your name for them stands; `name` can change it."
                self._progress.note(f"Warning: a photo says that {name or person} is {own_name}. {outcome}")

    def _content(self) -> str:
        """Changes when any person's views do."""
        views = [(track.person, track.views, track.n_eff, track.quality) for track in self._own.tracks]
        return hashlib.sha256(repr([self._own.provenance.get("calibration"), views]).encode()).hexdigest()

    def _space(self) -> str:
        """Equal for films whose faces can be compared. A calibration from one film says nothing of any other."""
        calibration = self._inputs.calibration
        source = calibration if calibration.kind == "film" else calibration.embedder.preprocessing
        return hashlib.sha256((calibration.embedder.sha256 + source.model_dump_json()).encode()).hexdigest()[:16]

    def _pooled(self, numbers: Sequence[int]) -> Galleries:
        """Each person's gallery: the views that the discounter stored, weighed by the registry."""
        if not numbers:
            return Galleries(np.zeros((0, 0)))
        with open_scan(self._out.scan_file(self._inputs.scan_key)) as stored:
            faces = stored.faces()
        calibration, parameters = self._inputs.calibration, Parameters.of(self._inputs.settings)
        registry = TrackRegistry(calibration, (), parameters)
        chosen = [tracks[:: 1 + len(tracks) // _MAX_POOLED_TRACKS] for tracks in map(self._tracks.__getitem__, numbers)]
        views = [(track.id, view) for tracks in chosen for track in tracks for view in track.views]
        signatures = calibration.signature.signatures(*face_arrays([faces[view] for _, view in views]))
        for (track, _), signature in zip(views, signatures, strict=True):
            registry.observe_signature(track, signature)
        strengths = parameters.evidence_scale * np.array([track.n_eff for tracks in chosen for track in tracks])
        owners = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
        return Galleries.of_tracks(registry.signatures(), strengths).summed(owners)
