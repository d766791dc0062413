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
    api.erase(out, yes=True) if is_by_its_folder else api.erase(top, film="private zzyzx", yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 5), out.exists()) == ([], False, False)
    assert listed(top)["L1"] == ("Ann", "abc")


@pytest.mark.parametrize("writes", range(0, 60, 5))
@pytest.mark.parametrize("naming", [by_library, in_a_film])
def test_an_erase_that_was_killed_can_be_run_again(naming, writes, top):
    api.name(top, "L1", "Ann")
    naming(top)
    with killed_after(writes):
        api.erase(top, SECRET, yes=True)
    if "L2" in listed(top) or traces(top, "zzyzx") or has_face(top, 1):
        api.erase(top, SECRET, yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 1)) == ([], False)
    assert names(top) == {"a": ["Ann"], "b": ["Ann", None], "c": ["Ann"], "d": [None]}


@pytest.mark.parametrize("writes", range(0, 24, 3))
def test_so_can_that_of_a_film(writes, top):
    api.name(add_film(top, "Private Zzyzx", [5, 0]), 1, SECRET)
    with killed_after(writes):
        api.erase(top, film="Private Zzyzx", yes=True)
    if listed(top) and traces(top, "zzyzx"):
        api.erase(top, film="Private Zzyzx", yes=True)
    assert (traces(top, "zzyzx"), has_face(top, 5)) == ([], False)


@pytest.mark.parametrize(("erased", "kept"), [("Ann", "Bo"), ("Bo", "Ann")])
@pytest.mark.parametrize("is_named_in_a_film", [False, True])
def test_the_other_side_of_a_split_keeps_its_id_and_name(erased, kept, is_named_in_a_film, top):
    api.name(top / "a-actors", 1, "Ann") if is_named_in_a_film else api.name(top, "L1", "Ann")
    api.name(top / "c-actors", "Ann", "Bo")
    others = {id_: each for id_, each in listed(top).items() if each[0] != erased}
    api.erase(top, erased, yes=True)
    assert listed(top) == others and kept in [name for name, _ in others.values()]


@pytest.mark.parametrize("where", ["", "d-actors"])
def test_a_name_that_was_first_given_to_somebody_else_goes_too(where, top):
    api.name(top / where, 1 if where else "L4", SECRET)
    api.name(top / where, SECRET, "Di")
    api.name(top, "L2", SECRET)
    api.erase(top, SECRET, yes=True)
    assert (traces(top, "zzyzx"), names(top)["d"]) == ([], ["Di"])


def test_the_real_actor_stays_when_a_mistaken_match_is_erased(top):
    add_film(top, "e", [5], [actor("Joey", person(5))])
    add_film(top, "f", [6], [actor("Joey", person(6))])
    api.name(top / "f-actors", 1, SECRET)
    api.erase(top, SECRET, yes=True)
    assert (names(top)["e"], names(top)["f"], traces(top, "zzyzx")) == (["Joey"], [], [])


def test_erasing_a_film_changes_no_name_in_the_others(top):
    for title, face in (("e", 5), ("f", 6), ("g", 7)):
        add_film(top, title, [face, 0])
    e, f, g = (next(id_ for id_, (_, films) in listed(top).items() if films == title) for title in "efg")
    api.name(top / "f-actors", 2, "Bo")
    for who, name in ((e, f), (f, g), (g, "Ann")):
        api.name(top, who, name)
    others = {title: each for title, each in names(top).items() if title != "f"}
    api.erase(top, film="f", yes=True)
    assert names(top) == others and others["e"] == ["Ann", "Bo"]


def test_an_erased_films_photo_id_is_not_given_again(top):
    add_film(top, "e", [3], [actor("Xena", person(3))])
    [xena] = [id_ for id_, (name, _) in listed(top).items() if name == "Xena"]
    api.erase(top, film="e", yes=True)
    add_film(top, "f", [3], [actor("Yuri", person(3))])
    assert xena not in listed(top) and traces(top, "xena") == []


def test_only_the_film_that_is_meant_is_erased(top):
    for title in ("Episode 1", "Episode 10"):
        add_film(top / "show", title, [5])
    listed(top)
    backup = shutil.copytree(top / "show/Episode 1-actors", top / "backup")
    with pytest.raises(api.SceneActorsError, match="part of a library"):
        api.erase(top / "show", film="a", yes=True)
    assert "not your copy in backup" in api.erase(top, film="Episode 1", yes=True).description
    with pytest.raises(api.SceneActorsError, match="fits none"):
        api.erase(top, film="Episode 1", yes=True)
    assert {"a", "backup", "Episode 10"} <= names(top).keys() and (backup / "actors.json").exists()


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
        ([], "say what to erase"),
        (["L1", "--film", "a"], "say what to erase"),
        (["Nobody"], 'nobody in it is "Nobody"'),
        (["--film", "zz"], "fits none"),
    ],
)
def test_a_mistake_erases_nothing(words, message, top):
    before = listed(top)
    run = cli("erase", top, *words, "--yes")
    assert (run.returncode, message in run.stderr, listed(top)) == (1, True, before)


def test_an_actor_who_was_renamed_leaves_the_cast_lists_too(top):
    add_film(top, "b", [0, 1, 2], [actor(SECRET)])
    for name in (SECRET, "New Name"):
        api.name(top, "L2", name)
    api.erase(top, "L2", yes=True)
    assert traces(top, "zzyzx", "new name") == []


def test_the_others_keep_their_numbers_and_the_history_its_order(top):
    api.name(top, "L1", SECRET)
    App(top).tab("b").label(1, [SECRET, "Other"])
    api.name(top, "L3", "Zed")
    api.erase(top, SECRET, yes=True)
    assert [person.id for person in OutFolder(top / "b-actors").result().people] == [2, 3]
    assert "Zed" in api.name(top, undo=True).description
