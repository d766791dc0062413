from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.identity.questions import questions
from pipeline.records.cast import Actor
from pipeline.records.results import Candidate
from pipeline.sources.cast_lists import CastLists
from pipeline.sources.shown_titles import shown_title
from pipeline.text.search import closeness, folded
from tests.app.client import App
from tests.library.made_library import add_film
from tests.support import needs_linux
from tests.synthetic import ANN, BOB, face, person

ZOE, BO, SOREN = "Zoë O’Neil", "Bo De Vries", "Søren 송강호"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    top = tmp_path_factory.mktemp("library") / "out"
    add_film(top, "Amélie.2001.1080p.mkv", [0, 1], cast=[Actor(BO, (face(person(1)),), "The Baker")], together=True)
    add_film(top, "Part 10.mkv", [0, 2], cast=[Actor("No Photo", role="Cook")])
    add_film(top, "Part 9.mkv", [3])
    ids = {(len(each.films), Path(each.films[0]).name): each.id for each in api.people(top)}
    api.name(top, api.people(top)[0].id, ZOE)
    api.name(top, ids[1, "Part 9.mkv"], SOREN)
    return App(top)


def found(app, text):
    return app.request("search", query_string={"q": text}).json


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, ZOE) for text in ("zoe", "ZOË O'NEIL", "oneil", "o neil", "neil zoe", " zoeoneil ", "zoe\u0308")),
        *((text, BO) for text in ("devries", "de  vries", "baker")),
        *((text, SOREN) for text in ("soren", "송강호")),
    ],
)
def test_search_forgives_the_spelling(text, name, app):
    result = found(app, text)
    assert ([each["name"] for each in result["people"]], result["together"]) == ([name], None)


@pytest.mark.parametrize("text", ["zoe bo", "zoe o neil bo de vries", "Baker, O'Neil", "zoe and bo", "bo + zoe"])
def test_search_takes_two_names(text, app):
    together = found(app, text)["together"]
    assert sorted(each["name"] for each in together["people"]) == [BO, ZOE]
    [film] = together["films"]
    assert (film["title"], len(film["scenes"])) == ("Amélie (2001)", 1)


def test_search_finds_titles_and_says_when_two_never_meet(app):
    assert [film["title"] for film in found(app, "AMELIE")["films"]] == ["Amélie (2001)"]
    assert [film["title"] for film in found(app, "cook")["listed_in"]] == ["Part 10"]
    assert found(app, "soren, bo")["together"]["films"] == []
    assert [found(app, text) for text in ("%", "' XOR 7")] == 2 * [
        {"people": [], "films": [], "listed_in": [], "together": None, "asked": None}
    ]


@given(st.text(st.characters(categories=["Lu", "Ll"], max_codepoint=0x17E), min_size=1).filter(folded))
def test_a_name_is_found_in_any_case_and_spacing(name):
    assert closeness(folded(" ".join(name.lower())), name) == 4


def test_films_are_in_order_and_a_person_has_every_appearance(app):
    assert [film["title"] for film in app.ask("films")["items"]] == ["Amélie (2001)", "Part 9", "Part 10"]
    zoe = app.ask("person/" + app.ask("people/named")["items"][0]["id"])
    seen = [app.ask(f"films/{film['id']}/appearances?person={film['numbers'][0]}") for film in zoe["seen_in"]]
    assert (len(seen), sum(end - start for each in seen for start, end, _ in each)) == (2, zoe["screen_time"])


def nfo(kind, title, more=""):
    return f"<{kind}><title>{title}</title>{more}</{kind}>"


@pytest.mark.parametrize(
    ("film", "beside", "title"),
    [
        ("A/a.mkv", {"A/movie.nfo": nfo("movie", "Léon &amp; Co", "<year>1994</year>")}, "Léon & Co (1994)"),
        ("x.mkv", {"x.nfo": nfo("movie", "X"), "y.mkv": "", "y.nfo": nfo("movie", "Y")}, "X"),
        (
            "S/Season 1/s.s01e02.mkv",
            {"S/tvshow.nfo": nfo("tvshow", "The Show"), "S/Season 1/s.s01e02.nfo": nfo("episodedetails", "Pilot")},
            "The Show · S01E02 Pilot",
        ),
        ("The Show/Season 1/S01E02.mkv", {}, "The Show · S01E02"),
        ("The.Film.1999.1080p.BluRay.x264-GRP.mkv", {}, "The Film (1999)"),
        ("The Film (1999) [imdbid-tt01] - 2160p.mkv", {}, "The Film (1999)"),
        ("Mr. Nobody 2049.mkv", {}, "Mr. Nobody 2049"),
        ("A001_C002.mov", {}, "A001 C002"),
        pytest.param("caf\udce9.mkv", {}, "caf\\xe9", marks=needs_linux),
    ],
)
def test_a_film_has_its_real_title(film, beside, title, tmp_path):
    for name, text in {film: "", **beside}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert shown_title(tmp_path / film, CastLists()) == title


def test_the_most_useful_question_comes_first_and_none_is_asked_twice(tmp_path):
    out = add_film(tmp_path, "a", [2, 0, 1], cast=[ANN, BOB])
    result = OutFolder(out).result()

    def doubted(track, actor, probability):
        candidates = [Candidate(name="Ann", probability=probability), Candidate(name=None, probability=1 - probability)]
        update = {"actor": actor, "person": actor and track.person, "probability": probability}
        return track.model_copy(update={**update, "candidates": candidates})

    tracks = list(result.tracks)
    tracks[5:8] = doubted(tracks[5], "Ann", 0.97), doubted(tracks[6], None, 0.5), doubted(tracks[7], "Ann", 0.7)
    asked = questions(result.model_copy(update={"tracks": tracks}))
    assert [(each.tracks, each.choices) for each in asked] == [
        ([1, 2, 3, 4, 5], []),  # the lead has no name
        ([8], ["Ann"]),  # a name that may be wrong comes before one that may be missing
        ([7], ["Ann"]),  # and one that is nearly sure is not worth a question
    ]
    assert not [each for each in questions(api.name(out, asked[0].person, unknown=True)) if each.person]
