"""Whatever is done to a library, and wherever a command is killed, it agrees with a simple model."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pipeline import api
from pipeline.base.progress import SILENT
from pipeline.changes import in_film
from pipeline.film.folder import OutFolder
from pipeline.film.labels import ShotLabel, ShotLabels
from pipeline.film.resolving import LoadedFilm
from pipeline.people.database import open_database
from tests import synthetic
from tests.library.model_library import Change, Model, State

SHARED_FACES, SHOTS_EACH = 4, 2
PICK, KILL = st.integers(0, 999), st.none() | st.none() | st.integers(0, 30)


class Killed(BaseException):
    pass


@contextmanager
def killed_after(writes):
    """Once that many files or transactions are written, nothing more is, not even to clean up."""
    done = count()

    def guarded(write, *arguments, **options):
        is_lock = str(arguments[0]).endswith(".lock")  # which the system would free
        if writes is not None and not is_lock and next(done) >= writes:
            raise Killed
        return write(*arguments, **options)

    class Connection(sqlite3.Connection):
        def commit(self):
            return guarded(sqlite3.Connection.commit, self) if self.in_transaction else None

    with ExitStack() as stack:
        for name in ("replace", "rename", "unlink", "rmdir"):
            stack.enter_context(patch(f"os.{name}", partial(guarded, getattr(os, name))))
        stack.enter_context(patch("sqlite3.connect", partial(sqlite3.connect, factory=Connection)))
        stack.enter_context(suppress(Killed))
        yield


def write_film(path, number, faces):
    """Blank, and told from the others by its shade."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("ffv1", 1)
        stream.codec_context.width = stream.codec_context.height = 64
        for _ in range(round(len(faces) * SHOTS_EACH * synthetic.SHOT_S)):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), 3 * number, np.uint8), "bgr24")))
        output.mux(stream.encode(None))


class Library(RuleBasedStateMachine):
    """Films are known by their number. Film 0 has every shared face and stays, and each other has a face of its own."""

    def __init__(self):
        super().__init__()
        self.work = Path(tempfile.mkdtemp()).resolve()
        self.films, self.top = self.work / "now" / "films", self.work / "now" / "out"
        self.films.mkdir(parents=True)
        self.model, self.paths, self.numbers, self.backup, self.faces_by_id = Model(), {}, count(), None, {}

    def teardown(self):
        shutil.rmtree(self.work)

    def out(self, film):
        return OutFolder(self.top / f"{self.paths[film].name}-actors")

    def film(self, pick, but_the_first=False):
        films = sorted(self.model.films)[but_the_first:]
        return films[pick % len(films)]

    def batch(self, kill=None, **options):
        def store_scan(source, film, stored, *_):
            faces = self.model.films[next(number for number, path in self.paths.items() if path == source.path)]
            shots = synthetic.close_ups(synthetic.person(face) for face in faces for _ in range(SHOTS_EACH))
            facts = {"complete": True, "film": asdict(film), "damage": [], "warnings": [], "device": "cpu"}
            for segment in synthetic.scan(*shots).segments:
                stored.append(segment, b"", dict.fromkeys(segment.tracklets[0].observations, b""), facts)

        with patch("pipeline.film.processor.scan_film", store_scan):
            if kill is not None:
                with killed_after(kill):
                    api.batch(self.films, self.top, device="cpu", **options)
            assert not api.batch(self.films, self.top, device="cpu", **options).failed

    def shown(self):
        """The model's people who are in some film, each with the films and faces that are theirs."""
        state, people = State(self.model), {}
        for film, faces in self.model.films.items():
            for face in faces:
                people.setdefault(state.person(state.group(face, film)), []).append((film, face))
        return people

    def id_of(self, film, face):
        at_ms = 1000 * synthetic.SHOT_S * SHOTS_EACH * self.model.films[film].index(face)
        with open_database(self.top / "library.sqlite") as database:
            query = """SELECT person FROM links
                WHERE film = ? AND number AND json_extract(anchors, '$[0][0]') BETWEEN ? AND ?"""
            return database.value(query, database.film_in(self.out(film).path.name).id, at_ms, at_ms + 4000)

    def someone(self, pick, is_hidden=False):
        """A person with a shared face, their id, and the change that is about all of them."""
        people = [(p, own) for p, own in self.shown().items() if own[0][1] < SHARED_FACES and p.is_hidden <= is_hidden]
        if not people:
            return None, None, None
        person, own = people[pick % len(people)]
        return person, self.id_of(*own[0]), Change("name", groups=tuple(person.groups), was=person.name)

    def do(self, command, in_model, kill):
        """After a kill, the change is either whole or not there at all."""
        before, has_ended = self.history(), False
        with killed_after(kill):
            command()
            has_ended = True
        if has_ended or self.history() != before:
            in_model()
        if has_ended:  # with no other command to finish its work
            self.files_agree()

    def history(self):
        in_films = {film: [each.is_undone for each in api.history(self.out(film).path)] for film in self.model.films}
        return [each.is_undone for each in api.history(self.top)], in_films

    def say(self, change, kill, *arguments, **options):
        self.do(partial(api.name, self.top, *arguments, **options), partial(self.model.changes.append, change), kill)

    @initialize()
    def start(self):
        for faces in (range(SHARED_FACES), (0, 1)):
            self.write(list(faces))
        self.batch()

    def write(self, faces):
        number = next(self.numbers)
        self.model.films[number] = faces + [SHARED_FACES + number] * bool(number)
        self.paths[number] = self.films / f"{number}.mkv"
        write_film(self.paths[number], number, self.model.films[number])

    @precondition(lambda self: len(self.model.films) < 4)
    @rule(faces=st.sets(st.integers(0, SHARED_FACES - 1), max_size=2), kill=KILL)
    def add(self, faces, kill):
        # Which side of a split or a merge a new face joins is for the calibration to say.
        moved = {group for source, _, to in State(self.model).moves for group in (source, to)}
        self.write(sorted(faces - moved))
        self.batch(kill)

    @rule(pick=PICK, kill=KILL)
    def move(self, pick, kill):
        film = self.film(pick)
        self.paths[film] = self.paths[film].rename(self.films / f"moved {next(self.numbers)}.mkv")
        self.batch(kill)

    @precondition(lambda self: len(self.model.films) < 4)
    @rule(pick=PICK)
    def copy_a_film(self, pick):
        film, copy = self.film(pick), next(self.numbers)
        if sum(faces == self.model.films[film] for faces in self.model.films.values()) == 1:
            self.paths[copy] = Path(shutil.copy(self.paths[film], self.films / f"{copy}.mkv"))
            self.model.films[copy] = self.model.films[film]
            self.model.changes += [replace(each, film=copy, is_listed=False) for each in self.model.made_in(film)]
            self.batch()

    @rule(pick=PICK)
    def copy_an_out(self, pick):
        out = self.out(self.film(pick)).path
        shutil.copytree(out, self.top / "copy", dirs_exist_ok=True)
        self.people_agree()
        shutil.rmtree(self.top / "copy")

    @precondition(lambda self: len(self.model.films) > 2)
    @rule(pick=PICK, kill=KILL)
    def prune(self, pick, kill):
        film = self.film(pick, but_the_first=True)
        if sum(faces == self.model.films[film] for faces in self.model.films.values()) == 1:
            self.paths.pop(film).unlink()
            del self.model.films[film]
            self.batch(kill, prune=True)

    @rule()
    def back_up_or_restore(self):
        now, kept = self.work / "now", self.work / "backup"
        if self.backup is None:
            shutil.copytree(now, kept)
            self.backup = deepcopy((self.model, self.paths))
        else:
            shutil.rmtree(now)
            kept.rename(now)
            (self.model, self.paths), self.backup = self.backup, None

    @precondition(lambda self: self.backup)
    @rule()
    def put_an_old_names_file_back(self):
        shutil.copy(self.work / "backup" / "out" / "library-names.json", self.top)

    @rule(kill=KILL)
    def lose_the_database(self, kill):
        api.name(self.top)  # which writes the backup again, if an old one was put back
        (self.top / "library.sqlite").unlink()
        with killed_after(kill):
            api.people(self.top)

    @rule(pick=PICK, name=st.sampled_from(["Ann", "Bo", "Cy"]), kill=KILL)
    def name(self, pick, name, kill):
        person, who, change = self.someone(pick)
        others = [each for each in State(self.model).people.values() if each.name == name and each.groups]
        if person and person.name != name and not any(each.is_hidden for each in others):
            self.say(replace(change, name=name), kill, who, name)

    @rule(pick=PICK, kill=KILL)
    def take_a_name_away_or_show_again(self, pick, kill):
        person, who, change = self.someone(pick, is_hidden=True)
        if person.name or person.is_hidden:
            self.say(replace(change, name=person.name if person.is_hidden else None), kill, who, unknown=True)

    @rule(pick=PICK, kill=KILL)
    def hide(self, pick, kill):
        person, who, change = self.someone(pick)
        if person:
            self.say(replace(change, action="hide", name=person.name), kill, who, reject=True)

    @rule(pick=PICK, other_pick=PICK, kill=KILL)
    def merge(self, pick, other_pick, kill):
        (person, who, change), (other, into, _) = self.someone(pick), self.someone(other_pick)
        if who != into and not (person.name or other.name):
            self.say(replace(change, action="merge", name=other.groups[0]), kill, who, into)

    @rule(pick=PICK, film_pick=PICK, kill=KILL)
    def split(self, pick, film_pick, kill):
        person, who, _ = self.someone(pick)
        own, state = self.shown().get(person, []), State(self.model)
        if len(films := sorted({film for film, _ in own})) > 1:
            film = films[film_pick % len(films)]
            groups = {state.group(face, film) for each, face in own if each == film}
            self.say(Change("split", film, tuple(groups)), kill, who, split=self.out(film).path)

    @rule(pick=PICK, face_pick=PICK, kill=KILL)
    def name_in_a_film(self, pick, face_pick, kill):
        faces, state, name = self.model.films[film := self.film(pick)], State(self.model), f"Name {next(self.numbers)}a"
        people = [state.person(state.group(face, film)) for face in faces]
        person, face = people[place := face_pick % len(faces)], faces[place]
        if people.count(person) == 1 and not person.is_hidden and face < SHARED_FACES:
            track = next(each for each in self.out(film).result().tracks if each.id == 1 + SHOTS_EACH * place)
            in_model = partial(self.model.changes.append, Change("correct", film, (face,), name))
            self.do(partial(api.name, self.out(film).path, track.person, name), in_model, kill)

    @rule(pick=PICK, shot=st.integers(1, SHOTS_EACH), name=st.sampled_from(["Xi", "Yu", None]), kill=KILL)
    def label(self, pick, shot, name, kill):
        out = self.out(film := self.film(pick))
        result = out.result()
        new, old = name and ShotLabel([name], [], False), ShotLabels(out, result).by_shot().get(shot)
        command = partial(in_film.label, LoadedFilm(out), result, result.shots[shot - 1], new, old, SILENT)
        self.do(command, partial(self.model.changes.append, Change("label", film, name=name, shot=shot)), kill)

    @precondition(lambda self: self.model.changes)
    @rule(is_redo=st.booleans(), film_pick=st.none() | PICK, number_pick=st.none() | PICK, kill=KILL)
    def undo_or_redo(self, is_redo, film_pick, number_pick, kill):
        film = None if film_pick is None else self.film(film_pick)
        folder = self.top if film is None else self.out(film).path
        changes = self.model.listed() if film is None else self.model.made_in(film)
        place = number_pick % len(changes) if changes and number_pick is not None else None
        number = None if place is None else api.history(folder)[place].number
        command = partial(api.name, folder, undo=not is_redo, redo=is_redo, change=number)
        if any(bool(each.undone) == is_redo for each in (changes if place is None else [changes[place]])):
            self.do(command, partial(self.model.undo, changes, is_redo, place), kill)
        else:
            with pytest.raises(api.SceneActorsError, match="there is no change"):
                command()

    @invariant()
    def all_agree(self):
        self.people_agree()
        self.files_agree()
        in_films = {film: [each.undone > 0 for each in self.model.made_in(film)] for film in self.model.films}
        assert self.history() == ([each.undone > 0 for each in self.model.listed()], in_films)

    def people_agree(self):
        listed, expected = {each.id: (each.name, set(each.films)) for each in api.people(self.top)}, {}
        for person, own in self.shown().items():
            [who] = {self.id_of(*each) for each in own}
            if not person.is_hidden:
                assert who not in expected
                expected[who] = person.name, {str(self.paths[film]) for film, _ in own}
                assert {scene.film for scene in api.find(self.top, [who])} == expected[who][1]
            if own[0][1] >= SHARED_FACES:
                assert self.faces_by_id.setdefault(who, own[0][1]) == own[0][1], "an id was given twice"
        assert listed == expected

    def files_agree(self):
        state = State(self.model)
        for film, faces in self.model.films.items():
            people, result = [state.person(state.group(face, film)) for face in faces], self.out(film).result()
            assert [t.actor for t in result.tracks] == [
                p.name for p in people if not p.is_hidden for _ in range(SHOTS_EACH)
            ]
            table = self.out(film).appearances_file.read_text()
            assert all(person.label in table for person in result.people)
            labels = {shot: label.actors[0] for shot, label in ShotLabels(self.out(film), result).by_shot().items()}
            assert labels == {shot: name for shot, name in self.model.labels(film).items() if name}


@pytest.mark.parametrize("examples", [8, pytest.param(60, marks=pytest.mark.slow)])
def test_a_library_agrees_with_the_model(examples):
    chosen = settings(
        max_examples=examples, stateful_step_count=25, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    run_state_machine_as_test(Library, settings=chosen)
