import csv
import shutil

import pandas as pd
import pytest

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.film.labels import ShotLabels
from tests.exports.made_outs import AWKWARD_NAMES, Notes, four_shots, said


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return four_shots(tmp_path / "film")


def filled(out, *, without=(), delimiter=",", encoding="utf-8", **columns):
    """A sheet, with the first cells of some columns typed over."""
    path = api.export(out, "labels", out.parent / "sheet.csv")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    for column, cells in columns.items():
        for row, cell in zip(rows, cells, strict=False):
            row[column] = cell
    with path.open("w", encoding=encoding, newline="") as file:
        kept = [column for column in rows[0] if column not in without]
        writer = csv.DictWriter(file, kept, delimiter=delimiter, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_it_has_every_shot_and_keeps_the_answer_out_of_actors(out, tmp_path):
    sheet = pd.read_csv(api.export(out, "labels", tmp_path / "sheet.csv"), keep_default_na=False)
    assert sheet[["start", "suggested_actors", "actors"]].values.tolist() == [
        [0, "Ann; Bob", ""],
        [4, "Ann", ""],
        [8, "", ""],
        [12, "", ""],
    ]


@pytest.mark.parametrize("command", [api.evaluate, api.sweep])
@pytest.mark.parametrize("empty", ["", "NA", "?"], ids=["untouched", "saved by R", "unsure"])
def test_with_nothing_reviewed_nothing_is_scored(command, empty, out):
    with pytest.raises(api.SceneActorsError, match=r"sheet.csv: no shot has been reviewed.*ok if the suggestion"):
        command(out, filled(out, actors=[empty] * 4))


def test_only_marked_rows_are_scored_and_the_rest_are_counted(out):
    scored = api.evaluate(out, filled(out, actors=["OK", "", "nobody", "cy"]))
    assert said(scored) == {0: {"Ann", "Bob"}, 8: set(), 12: {"Cy"}}
    assert any("1 of 4 shots is unreviewed, and not scored" in warning for warning in scored.warnings)


@pytest.mark.parametrize(
    ("actors", "optional", "expected"),
    [
        ("ok; Cy", "", {"Ann", "Bob", "Cy"}),
        ("ok", "Bob", {"Ann"}),
        ("Ann", "", {"Ann"}),
        ("-", "", set()),
        ("", "Ann", set()),
    ],
)
def test_what_a_mark_means(actors, optional, expected, out):
    assert said(api.evaluate(out, filled(out, actors=[actors], optional=[optional]))) == {0: expected}


@pytest.mark.parametrize(
    "work", [{"suggested_actors": ["Ann"]}, {"notes": ["Bob is not there"]}, {"reviewed": ["yes"]}]
)
def test_work_with_no_mark_is_reported(work, out):
    scored = api.evaluate(out, filled(out, actors=["", "ok"], **work))
    assert said(scored) == {4: {"Ann"}}
    assert any("Edited, but not marked as reviewed: line 2. " in warning for warning in scored.warnings)


def test_the_suggestions_can_be_hidden_from_the_reviewer(out):
    path = filled(out, actors=["Ann"], without=["suggested_actors"])
    assert said(api.evaluate(out, path)) == {0: {"Ann"}}
    path.write_text(path.read_text().replace("Ann", "ok"))
    with pytest.raises(api.SceneActorsError, match=r"line 2.*suggested_actors column has gone"):
        api.evaluate(out, path)


@pytest.mark.parametrize("ends", [["4000", "8000"], ["4.000", "8.000"], ["4,000", "8"], ["4 000", "8,0"]])
def test_another_locale_may_take_the_point_for_thousands(ends, out):
    path = filled(out, actors=["Ann; Bob", "ok"], start=["0", ends[0]], end=ends, delimiter=";", encoding="cp1252")
    assert [(shot.label.start_s, shot.label.end_s) for shot in api.evaluate(out, path).shots] == [(0, 4), (4, 8)]


def test_a_time_that_was_edited_counts(out):
    assert api.evaluate(out, filled(out, actors=["ok"], end=["3"])).shots[0].label.end_s == 3


def test_a_time_past_the_films_end_is_refused(out):
    with pytest.raises(api.SceneActorsError, match="line 2: it ends at 3000, and the film at 16"):
        api.evaluate(out, filled(out, actors=["ok"], end=["3000"]))


def test_a_row_that_was_saved_as_one_cell_is_not_passed_over(out):
    path = filled(out, actors=["ok", "Ann; Bob"])
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:2], f'"{lines[2]}"', *lines[3:]]))
    with pytest.raises(api.SceneActorsError, match="line 3: its cells are not under their headings"):
        api.evaluate(out, path)


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_comes_back(name, out):
    api.name(out, 3, name)
    path = filled(out, actors=["", "", "", "yes"])
    assert said(api.evaluate(out, path)) == {12: {name}}
    assert ",=" not in path.read_text()


def test_a_sheet_for_another_film_or_from_a_later_release_is_refused(out, tmp_path):
    path, other = filled(out, actors=["ok"]), four_shots(tmp_path / "other", "b" * 64)
    with pytest.raises(api.SceneActorsError, match="exported for another film"):
        api.evaluate(other, path)
    path.unlink()
    assert said(api.evaluate(other, filled(out, actors=["Ann"], without=["for_film"]))) == {0: {"Ann"}}
    path.unlink()
    with pytest.raises(api.SceneActorsError, match="format version 2"):
        api.evaluate(out, filled(out, format_version=["2"]))


def test_a_sheet_that_has_lost_columns_does_not_pass_for_shots_of_nobody(out):
    path = filled(out, actors=["Ann"], without=["suggested_actors", "as_exported"])
    assert said(api.evaluate(out, path)) == {0: {"Ann"}}
    pd.read_csv(path)[["start", "end", "actors"]].to_csv(path, index=False)
    assert "3 of 4 rows have no names, and are scored as showing nobody" in api.evaluate(out, path).warnings[0]


def test_a_typed_file_still_takes_an_empty_row_for_nobody(out, tmp_path):
    (tmp_path / "typed.csv").write_text("shot,start,end,actors,suggested,for_film\n1,0,4,,Ann,film-b\n")
    assert said(api.evaluate(out, tmp_path / "typed.csv")) == {0: set()}


@pytest.mark.parametrize("format", ["labels", "eaf"])
@pytest.mark.parametrize("has_cache", [True, False])
def test_exporting_again_loses_no_work(format, has_cache, out, tmp_path):
    path = api.export(out, format, tmp_path / "mine.txt")
    api.export(out, format, path, overwrite=True)
    path.write_text(work := path.read_text().replace("Bob", "Cy"))
    if not has_cache:
        shutil.rmtree(tmp_path / "cache")
    with pytest.raises(api.SceneActorsError, match="Give another --to"):
        api.export(out, format, path)
    assert path.read_text() == work
    api.export(out, format, path, overwrite=True, progress=(notes := Notes()))
    assert [kept.read_text() for kept in tmp_path.glob("mine-earlier*")] == [work]
    assert "kept as mine-earlier.txt" in notes.said[0]


def test_it_is_never_taken_for_the_apps_own_labels(out):
    folder = OutFolder(out)
    with pytest.raises(api.SceneActorsError, match="would be lost"):
        api.export(out, "labels", folder.shot_labels_file)
    filled(out).rename(folder.shot_labels_file)
    with pytest.raises(api.SceneActorsError, match="is an exported sheet"):
        ShotLabels(folder, folder.result())
