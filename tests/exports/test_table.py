import io
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline import api
from pipeline.records.cast import Actor
from pipeline.text.spreadsheet import data_lines
from tests.exports.made_outs import AWKWARD_NAMES, Notes, four_shots
from tests.library.made_library import add_film
from tests.synthetic import ANN, BOB


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return four_shots(tmp_path / "film")


def tables(source, **options):
    folder = api.export(source, "table", source.parent / "table", **options)
    return [pd.read_csv(folder / f"{name}.csv") for name in ("people", "appearances", "films")]


def test_not_seen_is_zero_and_not_measured_is_missing(out):
    people = tables(out)[0].set_index("name")
    assert people.status.to_dict() == {
        **dict.fromkeys(["Ann", "Bob", "Person 3"], "seen"),
        "Cy": "not seen",
        "Di": "not measured",
    }
    amounts = ["screen_time_s", "screen_time_low_s", "share_of_running_time", "shots"]
    assert people.screen_time_high_s.isna().tolist() == [False] * 4 + [True]
    assert people.loc["Di", amounts].isna().all() and (people.loc["Cy", amounts] == 0).all()
    assert people.loc["Ann", ["screen_time_s", "share_of_running_time", "shots"]].tolist() == [8, 0.5, 2]
    measured = people.drop("Di")
    assert measured.screen_time_s.between(measured.screen_time_low_s, measured.screen_time_high_s).all()
    assert (people.is_named.dtype, people.role["Di"]) == (bool, "Queen")


def test_the_tables_agree(out):
    people, appearances, films = tables(out)
    seen = people[people.status == "seen"].set_index("name").screen_time_s
    assert appearances.groupby("name").duration_s.sum().to_dict() == seen.to_dict()
    totals = ["file", "running_time_s", "face_time_s", "unattributed_face_time_s", "unlisted_face_time_s"]
    assert films[totals].values.tolist() == [["/films/film.mp4", 16, 12, 4, 0]]
    assert people[totals].drop_duplicates().equals(films[totals])


def test_timecodes_count_from_the_films_own(out):
    result = out / "actors.json"
    text = re.sub(r'"timecode": ?null', '"timecode":"00:00:58;00"', result.read_text())
    result.write_text(re.sub(r'"rate": ?"24"', '"rate":"30000/1001"', text))
    _, appearances, films = tables(out)
    assert appearances.loc[2, ["start_timecode", "end_timecode"]].tolist() == ["00:01:02;02", "00:01:06;02"]
    assert films.has_own_timecode.all()


def test_corrections_are_declared_even_where_they_leave_no_track(out):
    assert not tables(out)[2].has_corrections.any()
    api.name(out, 3, reject=True)
    assert tables(out)[0].has_corrections.all()
    api.name(out, f"track:{next(t.id for t in api.name(out).tracks if t.person == 2)}", "Di")
    row = tables(out)[0].set_index("name").loc["Di"]
    assert row[["status", "screen_time_low_s", "corrected_tracks"]].tolist() == ["seen", 4, 1]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_stays_text(name, out):
    api.name(out, 3, name)
    people, appearances, _ = tables(out, person=name)
    assert [each.removeprefix("'") for each in (*people.name, *appearances.name)] == [name, name]
    assert not people.name[0].startswith("=")


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0'"), min_size=1, max_size=6)
    | st.text("01.eE+- ", min_size=1, max_size=5)
    | st.sampled_from(["null", "N/A", "<NA>", "nan", "True", "inf", "#N/A", "1.#IND", "a\rb"])
)
def test_pandas_takes_no_text_for_anything_else(text):
    [read] = pd.read_csv(io.StringIO(data_lines([["text", "n"], [text, 1]]), newline="")).text
    assert read in (text, f"'{text}")


def test_a_library_is_joined_by_its_ids(out, tmp_path):
    top = tmp_path / "library"
    add_film(top, "a", [0, 7], (ANN, BOB))
    add_film(top, "b", [7, 1], (Actor("Ann"), BOB))
    add_film(top, "empty", [])
    ids = {person.name: person.id for person in api.people(top)}
    api.name(top, ids[None], "Eve")
    people, appearances, films = tables(top)
    assert films.film.tolist() == ["a", "b", "empty"]
    assert films.has_library_names.tolist() == [True, True, False]
    expected = {(person.name, person.id) for person in api.people(top)}
    assert set(zip(people.name, people.library_id, strict=True)) == expected
    assert set(zip(appearances.name, appearances.library_id, strict=True)) == expected
    people = tables(top, person="ann")[0]
    assert people[["film", "name", "status"]].values.tolist() == [["a", "Ann", "seen"], ["b", "Ann", "not measured"]]


def test_a_csv_name_gets_the_others_beside_it_and_the_codebook_has_every_column(out, tmp_path):
    api.export(out, "table", tmp_path / "study" / "times.csv", progress=(notes := Notes()))
    names = [f"times-{table}.csv" for table in ("appearances", "films", "pairs", "scenes", "shots")]
    names += [f"times-{figure}.{kind}" for figure in ("network", "shares", "timeline") for kind in ("png", "svg")]
    names = sorted([*names, "times-codebook.md", "times.csv"])
    assert sorted(path.name for path in (tmp_path / "study").iterdir()) == names
    assert all(name in notes.said[0] for name in names)
    codebook = (tmp_path / "study" / "times-codebook.md").read_text()
    for path in (tmp_path / "study").glob("*.csv"):
        assert all(f"| `{column}` |" in codebook for column in pd.read_csv(path))


def test_it_replaces_only_its_own_tables(out, tmp_path):
    tables(out)
    (tmp_path / "table" / "films.csv").write_text("mine")
    with pytest.raises(api.SceneActorsError, match=r"films\.csv: has changed"):
        tables(out)
    with pytest.raises(api.SceneActorsError, match="holds a result"):
        api.export(out, "table", out)
    with pytest.raises(api.SceneActorsError, match=r"ends in \.csv"):
        api.export(out, "table", tmp_path / "times.xlsx")
