"""What is erased is in no file of DIR or the cache, and everybody else stays as they were."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.people.database import open_database
from pipeline.people.gallery import stored_faces
from pipeline.scanning.scan_file import open_scan
from tests.app.client import App
from tests.library.made_library import add_film, files, listed, names
from tests.library.test_oracle import killed_after
from tests.support import cli
from tests.synthetic import actor, person

SECRET = "Quentina Zzyzx"


def traces(top, *texts):
    paths = (path for folder in (top, Path(os.environ["SCENE_ACTORS_CACHE"])) for path in folder.rglob("*"))
    wanted = [text.lower().encode() for text in texts]
    return sorted(path.name for path in paths if path.is_file() and any(t in path.read_bytes().lower() for t in wanted))


def has_face(top, number):
    """In any scan, cast or gallery."""
    vectors = []
    for path in top.rglob("scan-*.sqlite"):
        with open_scan(path) as stored:
            vectors += [face.embedding for face in stored.faces().values()]
        vectors += [face.embedding for each in OutFolder(path.parent).inputs().cast for face in each.faces]
    with open_database(top / "library.sqlite") as database:
        vectors += [row for _, faces in stored_faces(database, "TRUE") for row in faces.directions]
    return any(person(number) @ each > 0.5 * np.linalg.norm(each) for each in map(np.array, vectors))


def by_library(top):
    api.name(top, "L2", "Slip Zzyzx")
    api.name(top, "L2", SECRET)


def in_a_film(top):
    api.name(top / "a-actors", 2, SECRET)
    App(top).tab("b").label(1, [SECRET, "Other"])


def by_photo(top):
    add_film(top, "a", [0, 1], [actor(SECRET, person(1))], ids={SECRET: {"tmdb": "Zzyzx7"}})
    add_film(top, "b", [0, 1, 2], [actor(SECRET)])
    add_film(top, "d", [3], [actor(SECRET, person(1))])


def in_a_film_that_left(top):
    add_film(top, "e", [1])
    api.name(top, "L2", SECRET)
    shutil.rmtree(top / "e-actors")


@pytest.mark.parametrize("naming", [by_library, in_a_film, by_photo, in_a_film_that_left])
def test_a_person_leaves_no_name_and_no_face(naming, top):
    api.name(top, "L1", "Ann")
    naming(top)
    others = {id_: each for id_, each in listed(top).items() if each[0] != SECRET}
    assert has_face(top, 1) and traces(top, "zzyzx")
    api.erase(top, SECRET, yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 1)) == ([], False)
    assert listed(top) == others
    assert names(top) == {"a": ["Ann"], "b": ["Ann", None], "c": ["Ann"], "d": [None]}
    add_film(top, "f", [1])
    assert names(top)["f"] == [None]


def test_without_yes_nothing_is_erased(top):
    before = [files(out) for out in sorted(top.glob("*-actors"))]
    for words in (["L2"], ["--film", "a"]):
        assert "--yes" in cli("erase", top, *words).stdout
    assert [files(out) for out in sorted(top.glob("*-actors"))] == before


@pytest.mark.parametrize("is_by_its_folder", [False, True])
def test_a_film_leaves_no_path_no_face_and_no_name_that_was_only_its_own(is_by_its_folder, top):
    out = add_film(top, "Private Zzyzx", [5, 0])
    api.name(out, 1, SECRET)
    api.name(top, "L1", "Ann")
    api.erase(out, yes=True) if is_by_its_folder else api.erase(top, film="private", yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 5), out.exists()) == ([], False, False)
    assert listed(top)["L1"] == ("Ann", "abc")


@pytest.mark.parametrize("writes", range(0, 60, 4))
def test_an_erase_that_was_killed_can_be_run_again(writes, top):
    api.name(top, "L1", "Ann")
    by_library(top)
    with killed_after(writes):
        api.erase(top, "L2", yes=True)
    if "L2" in listed(top) or traces(top, "zzyzx") or has_face(top, 1):
        api.erase(top, "L2", yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 1)) == ([], False)
    assert names(top) == {"a": ["Ann"], "b": ["Ann", None], "c": ["Ann"], "d": [None]}


def test_a_lone_film_loses_a_persons_pictures_and_keeps_the_others_corrections(out):
    api.name(out, "Actor B", "Kept")
    before = OutFolder(out).result()
    with open_scan(OutFolder(out).scan_file(OutFolder(out).inputs().scan_key)) as stored:
        theirs = stored.pictures([view for t in before.tracks if t.actor == "Actor A" for view in t.views]).values()
    api.erase(out, "Actor A", yes=True)
    after = OutFolder(out).result()
    assert [(t.actor, t.boxes) for t in after.tracks] == [
        (t.actor, t.boxes) for t in before.tracks if t.actor != "Actor A"
    ]
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert theirs and not any(jpeg[-300:] in stored for jpeg in theirs)
    assert b"Actor A" not in stored


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give one film's folder or a library's"),
        (["L1", "--film", "a"], "give one film's folder or a library's"),
        (["Nobody"], 'nobody in it is "Nobody"'),
        (["--film", "zz"], "fits none"),
    ],
)
def test_a_mistake_erases_nothing(words, message, top):
    before = listed(top)
    run = cli("erase", top, *words, "--yes")
    assert (run.returncode, message in run.stderr, listed(top)) == (1, True, before)
