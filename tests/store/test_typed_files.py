"""Labels, corrections and configs, as people type them and spreadsheets save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.base.errors import SceneActorsError
from pipeline.files.config import config_text, load_settings
from pipeline.measure.labels import read_labels
from pipeline.records.annotations import Correction, Label
from pipeline.records.results import FilmInfo
from pipeline.records.settings import Settings
from pipeline.text.names import tidy
from tests.outs import corrections_text, read_corrections

FILM = FilmInfo(path="/f.mp4", sha256="", duration=99, start=0, width=9, height=9, fps=24, rate="24", timecode=None)
CAST = ["Zoë Ng", "Al", "Bo, Jr."]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "typed").write_bytes(text.encode(encoding))
        return tmp_path / "typed"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'start,end,actors,optional\n1.5,62.25,Zoë Ng; Al,"Bo, Jr."\n',
        'Shot list;;;\r\n\r\nSTART;End;Actors;Optional\r\n1,5;62,25;"zoë_ng; AL";Bo, Jr.\r\n;;;\r\n',
        "notes\tactors\toptional\tStart (s)\tend\nx\tAl, Zoë Ng\tbo, jr\t0:01.5\t00:01:02,250\n",
        'start, end, actors, optional\r00:00:01:12, 00:01:02:06, Al;Zoë Ng;, "Bo, Jr."',
        "start;end;actors;optional\n1.5E+00;6,225e1;al, Zoë Ng;Bo, Jr.\n",
        "in|out|names|optional\n01:00:01:12|01:01:02:06|Al;Zoë Ng|Bo, Jr.\n",
        "Start, s;End, s;notes, if any, here, there;Actors;Optional\n1,5;62,25;a, b;Al, Zoë Ng;Bo, Jr.\n",
        'start,\tend,\tactors,notes; more,optional\n1.5,\t62.25,\tAl;Zoë Ng,"two\nlines","Bo, Jr." \n',
        'sep=;\n"Start\ntime";"End\ntime";"actors";"optional"\n1.5;62.25;Al, Zoë Ng;Bo, Jr.',
        'start,end,actors,optional\n1.5 s,1m 2.25s,Al;Zoë Ng,"Bo, Jr."\n',
    ],
)
def test_label_spellings_mean_the_same(text, encoding, saved):
    assert read_labels(saved(text, encoding), FILM, CAST) == ([Label(1.5, 62.25, {"Zoë Ng", "Al"}, {"Bo, Jr."})], [])


def test_an_unknown_name_gets_its_nearest_match(saved):
    [warning] = read_labels(saved("start,end,actors\n0,1,Zoe Ng\n"), FILM, CAST)[1]
    assert 'line 2: "Zoe Ng" is not in the cast. Did you mean "Zoë Ng"?' in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("start,end,actors\n", "no rows"),
        ("start,end,actors\n1,5,2,5,Al\n", "line 2: more cells"),
        ("start,end,actors\n0,soon,Al\n", 'line 2: end is "soon"'),
        ("start,end,actors\n# a remark\n#N/A,2,Al\n", 'line 3: start is "#N/A"'),
        ("start,end,actors\n5,2,Al\n", "no later than it starts"),
        ("start,end,actors\n0,00:00:01:30,Al\n", "no such frame"),
        ('start,end,actors\n0,1,"Al\n1,2,Al\n', "line 2: a quotation mark"),
        ('start,end,actors\n0,1,Al\n1,2,"Al', "line 3: a quotation mark"),
        ('start,end,actors,notes\n0,1,Al,"blurred\n1,2,Al,\n', "line 2: a quotation mark"),
        ('actors,start,end\n"Al,0,1\n"Al",1,2\n', "line 2: a quotation mark"),
        ('start,end,actors\n0,1,"Al\n1,2,Al"\n', "line 2: a quotation mark"),
        pytest.param('start,end,actors\n0,1,"Al\n' + "1,2,Al\n" * 30_000, "line 2: a quotation mark", id="long"),
        ("start,end,actors,optional\n0,1,Al,Zoë Ng,\n", "line 2: more cells"),
        ("start;end;actors;optional\n0;1;Al;\n1;2;Al;Zoë Ng;\n", "line 3: more cells"),
        ('start,end,actors,notes\n0,1,Al,"\n1,2,Al,"\n2,3,Al,\n', "line 2: a quotation mark"),
        ("start,end,actors,notes\n0,1,Al,Zoë Ng,\n", 'line 2: more cells.*"Zoë Ng"'),
        ("PK\3\4\0\0,\0", "Save it as CSV"),
    ],
)
def test_bad_labels_name_the_cause(text, message, saved):
    with pytest.raises(SceneActorsError, match=f"typed.*{message}"):
        read_labels(saved(text), FILM, CAST)


@pytest.mark.parametrize(
    "text",
    [
        "start,end,actors,notes\n0,1,Al,wide,\n",
        "actors,start,end\nAl,0,1,\n",
        "# columns: start, end, actors\nstart\tend\tactors\n0\t1\tAl\n",
        "Labels: start, end, actors, optional\nstart;end;actors\n0;1;Al\n",
        "\tstart\tend\tactors\n1\t0\t1\tAl\n",
        'start;end;actors;notes\n0;1;Al;"fade, in, out, to, cast\n2 takes"\n',
    ],
)
def test_titles_and_notes_do_not_upset_the_columns(text, saved):
    assert read_labels(saved(text), FILM, CAST) == ([Label(0, 1, {"Al"})], [])


def test_another_encoding_is_refused_and_not_guessed(saved):
    with pytest.raises(SceneActorsError, match=r"typed.*Save it as UTF-8"):
        read_labels(saved("start,end,actors\n0,1,俳優　甲\n", "shift_jis"), FILM, CAST)


def test_a_separator_after_every_row_is_no_extra_cell(saved):
    labels = read_labels(saved("start,end,actors,optional\n0,1,Al,,\n1,2,Al,Zoë Ng,\n"), FILM, CAST)[0]
    assert labels == [Label(0, 1, {"Al"}), Label(1, 2, {"Al"}, {"Zoë Ng"})]


@given(st.text(max_size=12).map(tidy).filter(bool) | st.sampled_from(["=1+1", "'=x", "-", "a;b", 'q"q']))
def test_any_name_survives_the_corrections_file(tmp_path_factory, name):
    path, corrections = tmp_path_factory.getbasetemp() / "c.csv", [Correction(12.345, 7, 8, "name", name)]
    path.write_text(corrections_text(corrections), "utf-8")
    assert read_corrections(path) == corrections


@pytest.mark.parametrize("time_ms", ["1234567", "1.234.567", "1,234,567.00", "1 234 567", "1234567,0", "1.234567E+06"])
def test_corrections_after_a_spreadsheet(time_ms, saved):
    text = f"Time_ms;X;Y;Action;Name\r\n{time_ms};7;8;NAME;'=Al\r\n;;;;\r\n"
    assert read_corrections(saved(text)) == [Correction(1234.567, 7, 8, "name", "=Al")]


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (",", ("15801", "390.125", "228.5"), (15.801, 390.125, 228.5)),
        (";", ("15801", "390.125", "28,125"), (15.801, 390.125, 28.125)),
        (",", ('"15,801"', '"1,438"', "7"), (15.801, 1438, 7)),
        (";", ("15.801", "1.438", "7"), (15.801, 1438, 7)),
        (",", ("15801.125", "0.125", "7.0"), (15.801125, 0.125, 7)),
    ],
)
def test_decimals_and_thousands_are_told_apart(separator, cells, expected, saved):
    rows = [("time_ms", "x", "y", "action"), (*cells, "reject")]
    assert read_corrections(saved("\n".join(map(separator.join, rows)))) == [Correction(*expected, "reject")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_ms,x,y,action\n390.125,7,8,reject", "could be 390125 or 390.125"),
        ("time_ms;x;y;action\n390,125;7;8;reject", "could be 390125 or 390.125"),
        ("time_ms,x,y,action\n1.2E+06,7,8,reject", "whole number"),
        ('time_ms,x,y,action,name\n1,7,8,name,"Al', "quotation mark"),
    ],
)
def test_doubtful_corrections_are_not_guessed(text, message, saved):
    with pytest.raises(SceneActorsError, match=f"typed, line 2.*{message}"):
        read_corrections(saved(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rho_max = false", "rho_max = false: input should be a valid number"),
        ("max_views = true", "max_views = true: input should be a valid number"),
        ("embedder_std = true", "embedder_std = true"),
        ("rho_mx = 0.4", 'Did you mean "rho_max"'),
        ("rho_max = 1", "less than 1"),
        ("rho_max = nan", "rho_max"),
        ("rho_max = 0,4", "not TOML"),
        ("format_version = 99", "newer"),
    ],
)
def test_bad_configs_name_the_cause(text, message, saved):
    with pytest.raises(SceneActorsError, match=f"typed.*{message}"):
        load_settings(saved(text))


def test_configs_and_presets(saved):
    assert load_settings(saved("[discounter]\r\nRho-Max = 0.25\r\n", "utf-8-sig")).rho_max == 0.25
    assert load_settings(saved("skip_loop_filter = false\rmax_views = 3\r")).max_views == 3
    custom = Settings(embedder='C:\\a "b"\N{LINE SEPARATOR}\x7f.onnx', joint_naming=False, rho_max=0.3)
    assert load_settings(saved(config_text(custom, "A comment."))) == custom
    assert load_settings("default") == Settings()
    assert load_settings("thorough").sample_interval_s == 0
