"""One film counts once, however many files hold it. And a series' regulars are named from episode to episode."""

import csv
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline import api
from pipeline.records.edits import is_same_cut, share_footage
from pipeline.sources.titles import series_key, version_key
from tests.library.made_library import add_film, lead, names
from tests.support import ffmpeg
from tests.synthetic import ANN, like, person


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("F (2001)/F (2001) - 1080p.mkv", "F (2001)/F (2001) - Director's Cut.mp4", True),
        ("HD/F.2001.720p.WEB-DL.x264-A.mkv", "4K/F (2001) Remux-2160p.mkv", True),
        ("F/F.mkv", "F/Plex Versions/Optimized for TV/F.mp4", True),
        ("S/Season 1/S - S01E02 - Two HDTV-720p.mkv", "S/Season 1/S - S01E02 - Two Bluray-1080p.mkv", True),
        ("S/S01E01.mkv", "S/S01E02.mkv", False),
        ("A/S01E01.mkv", "B/S01E01.mkv", False),
        ("F (2001)/F (2001) - cd1.avi", "F (2001)/F (2001) - cd2.avi", False),
        ("F (2001).mkv", "F (2019).mkv", False),
        ("Day 1/clip.mov", "Day 2/clip.mov", False),
    ],
)
def test_which_names_are_versions(one, other, is_same):
    assert (version_key(Path("/m", one)) == version_key(Path("/m", other))) == is_same


def cut(lengths_s):
    ends_s = np.cumsum(lengths_s)
    shots = [SimpleNamespace(start=end - length, end=end) for length, end in zip(lengths_s, ends_s, strict=True)]
    return SimpleNamespace(shots=shots, film=SimpleNamespace(duration=ends_s[-1]))


def test_cuts_tell_a_version_from_another_film():
    film, other = np.random.default_rng(0).lognormal(1, 0.7, (2, 1500))
    longer = np.insert(film, [200, 700, 1100], [30, 9, 41])
    assert is_same_cut(cut(film), cut(film)) and not is_same_cut(cut(film), cut(other * film.sum() / other.sum()))
    assert [share_footage(cut(film), cut(each)) for each in (longer, film * 23.976 / 25, other)] == [True, True, False]


@pytest.fixture
def library(clip, tmp_path, made_scans):
    (folder := tmp_path / "films").mkdir()
    shutil.copy(clip, folder / "F (2001) - 1080p.mp4")
    return folder


@pytest.mark.parametrize("second", ["version", "link", "hard link"])
def test_a_second_file_adds_nothing_and_counts_once_the_first_has_gone(second, library, cast, tmp_path):
    def counted():
        api.batch(library, out, cast=cast, prune=True)
        api.export(out, "table", tmp_path / "t", overwrite=True)
        rows = list(csv.DictReader((tmp_path / "t/people.csv").read_text("utf-8-sig").splitlines()))
        people = [(p.name, round(p.screen_time), len(p.films)) for p in api.people(out)]
        return people, len(api.find(out, ["Actor A"])), len(rows)

    out, [first] = tmp_path / "out", library.iterdir()
    alone, other = counted(), library / ("F (2001) - 480p.mp4" if second == "version" else "Favourite.mp4")
    {"version": lambda a, b: ffmpeg("-i", a, "-vf scale=480:270", b), "link": os.symlink, "hard link": os.link}[second](
        first, other
    )
    assert counted() == alone and api.find(out / f"{other.name}-actors", ["Actor A"])
    api.name(out, "Actor A", "Ann")
    assert set(lead(out).values()) == {"Ann"}
    api.name(out, undo=True)
    if second != "link":
        first.unlink()
        assert counted() == alone


def test_two_takes_of_one_length_with_other_people_are_two_films(tmp_path):
    for title, who in (("Wedding (2019) - Groom", 0), ("Wedding (2019) - Bride", 1)):
        add_film(tmp_path / "out", title, [who])
    assert len(api.people(tmp_path / "out")) == 2


def test_plex_s_copies_are_skipped(library, clip, tmp_path):
    (library / "Plex Versions/TV").mkdir(parents=True)
    shutil.copy(clip, library / "Plex Versions/TV/F (2001).mp4")
    assert api.batch(library, tmp_path / "out").left_out == {"Plex's optimised copies": ["Plex Versions"]}


def test_two_films_with_one_stem_get_no_subtitles(library, film, tmp_path):
    api.batch(library, tmp_path / "out", subtitles=True)
    assert list(library.glob("*.vtt"))
    ffmpeg("-i", film, "-t 7", library / "F (2001) - 1080p.mkv")
    assert any("Rename one" in note for note in api.batch(library, tmp_path / "out", subtitles=None).notes)
    assert not list(library.glob("*.vtt"))


def test_which_paths_are_one_series():
    keys = map(
        series_key,
        ["/S/Season 1/S S01E01.mkv", "/S/Season 2/S02E01/S (1994) S02E01.mkv", "/T/Season 1/01.mkv", "/F (2001).mkv"],
    )
    first, second, third, film = keys
    assert first == second != third and film is None


@pytest.mark.parametrize(("title", "expected"), [("S S01E02", "Ann"), ("T S01E02", None), ("Film", None)])
def test_a_photo_s_match_names_the_other_episodes_of_its_series(title, expected, tmp_path):
    add_film(top := tmp_path / "out", "S S01E01", [0, 1], cast=[ANN])
    add_film(top, title, [0, 1])
    api.people(top)
    assert lead(top)[title] == expected


def test_a_regular_is_known_by_a_looser_match_than_a_stranger_s_film_would_need(tmp_path):
    def named_at(likeness, title):
        add_film(top := tmp_path / f"{likeness} {title}", "S S01E01", [0, 1])
        api.name(top, api.people(top)[0].id, "Ann")
        add_film(top, title, [like(person(0), likeness, person(9)), 2])
        api.people(top)
        return names(top)[title]

    by_likeness = [(named_at(each, "S S01E02"), named_at(each, "Film")) for each in (0.2, 0.45, 0.5, 0.55, 1)]
    assert by_likeness[0] == ([None, None],) * 2 and by_likeness[-1] == (["Ann", None],) * 2
    assert (["Ann", None], [None, None]) in by_likeness
