import os
from pathlib import Path

import pytest

from pipeline.records.cast import CastEntry
from pipeline.sources.credits import MAX_LENT_PHOTOS, lend_photos
from pipeline.sources.nfo import load_nfo


@pytest.fixture
def photo(tmp_path):
    """Each is newer than the last."""

    def made(name, content=None):
        (tmp_path / name).write_text(content or name)
        os.utime(tmp_path / name, (0, len(os.listdir(tmp_path))))  # noqa: PTH208
        return tmp_path / name

    return made


def lent(*entries):
    lend_photos({Path(str(number)): [entry] for number, entry in enumerate(entries)})
    return [[path.name for path in entry.photos] for entry in entries]


def test_only_a_listed_actor_with_no_photo_borrows(photo):
    owners = [CastEntry("Ann Ray", photos=[photo("a")], is_listed=False), CastEntry("Ann Ray", photos=[photo("b")])]
    others = [CastEntry("ann_ray"), CastEntry("Ann Ray", is_listed=False), CastEntry("Bo")]
    assert lent(*owners, *others) == [["a"], ["b"], ["a", "b"], [], []]


def test_copies_count_once_and_new_films_change_nothing(photo, tmp_path):
    photos = [photo("z", "same"), photo("y", "same"), tmp_path / "gone", *map(photo, "xwvutsr")]
    expected = list("zxwvutsr")[:MAX_LENT_PHOTOS]
    for count in (len(photos) - 2, len(photos)):
        owners = [CastEntry("Ann Ray", photos=[path]) for path in reversed(photos[:count])]
        assert lent(*owners, CastEntry("Ann Ray"))[-1] == expected


@pytest.mark.parametrize("name", ["Narrator", "Unknown", "Himself", "Guard 2", "Person 1", "???"])
def test_a_name_that_is_nobodys_is_not_lent(name, photo):
    assert lent(CastEntry(name, photos=[photo("a")]), CastEntry(name))[1] == []


def test_namesakes_are_told_apart_by_their_ids(photo):
    owner = CastEntry("Al", photos=[photo("a")], ids={"tmdb": "1", "imdb": "nm1"})
    assert lent(owner, CastEntry("Al"))[1] == ["a"]
    borrowers = [CastEntry("Al", ids=ids) for ids in ({"imdb": "nm1"}, {"tmdb": "2"}, {})]
    assert lent(owner, *borrowers)[1:] == [["a"], [], []]


@pytest.mark.parametrize("after", ["", "\nhttps://example.org"])
def test_ids_are_read_from_an_nfo(after, tmp_path):
    fields = "<profile>https://www.themoviedb.org/person/31</profile><imdbid>nm7</imdbid><tvdbid>0</tvdbid>"
    (tmp_path / "a.nfo").write_text(f"<movie><tmdbid>9</tmdbid><actor><name>Al</name>{fields}</actor></movie>{after}")
    assert load_nfo(tmp_path / "a.nfo").cast[0].ids == {"tmdb": "31", "imdb": "nm7"}
