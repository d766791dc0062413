"""corrections.csv is the user's: adding to it leaves all that they wrote."""

import codecs

import pytest

from pipeline.base.errors import SceneActorsError
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.records.annotations import Correction

OLD, NEW = Correction(1, 7, 8, "name", "Zoë"), Correction(2, 9, 9, "name", "Al; Jr.")
TYPED = (
    "Reel 2 – checked;;\n\n"
    'Who checked; Name;Action;Y;X;Time (ms);;"My\nremarks"{headings}\n'
    "# first pass\n"
    'Jo; Zoë;NAME;8;7;1.000;odd;"a ""b"";\nc" {cells}\n'
    ";;;;\n"
    "# the end"
)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "c.csv").write_bytes(content)
        return CorrectionsFile.read(tmp_path / "c.csv")

    return save


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_all_that_was_typed_stays(mark, encoding, line_end, saved):
    def content(text):
        return mark + text.replace("\n", line_end).encode(encoding)

    file = saved(content(TYPED.format(headings="", cells="")))
    added = file.with_entries([Entry(NEW, change=1)]).content()
    assert added == content(
        TYPED.format(headings=";format_version;change_number", cells="") + '\n;"Al; Jr.";name;9;9;2000;;;5;1\n'
    )
    assert saved(added).in_force() == [OLD, NEW]
    undone = file.with_undone(file.entries, 1).content()
    assert undone == content(TYPED.format(headings=";format_version;undone", cells=";5;1"))
    assert saved(undone).in_force() == []


@pytest.mark.parametrize("old_name", ["Zoë", "Zoe"])
def test_a_name_that_the_code_page_cannot_hold_makes_it_utf_8(old_name, saved):
    text = f"time_ms,x,y,action,name,format_version\r\n1000,7,8,name,{old_name},1\r\n"
    file = saved(text.encode("cp1252")).with_entries([Entry(Correction(2, 9, 9, "name", "巩俐"))])
    assert file.content() == f"{text}2000,9,9,name,巩俐,5\r\n".encode("utf-8-sig")


def test_columns_of_the_users_own_come_along_and_are_never_taken_for_ours(saved):
    entries = saved(b"time_ms,x,y,action,Checked by,film,date\n5,6,7,reject,Jo,Alien,today\n").entries
    file = saved(b"checked_by\ttime_ms\tx\ty\taction\tformat_version\n").with_entries(entries)
    assert file.content() == (
        b"checked_by\ttime_ms\tx\ty\taction\tformat_version\tfilm\tdate\nJo\t5\t6\t7\treject\t5\tAlien\ttoday\n"
    )
    CorrectionsFile.read(file.path).check_film(["a" * 64])
    assert CorrectionsFile.read(file.path).in_force() == []


def test_files_of_two_versions_can_be_joined(saved):
    file = saved("time_ms,x,y,action,name\n1000,7,8,name,Zoë\n\ufeffx,y,time_ms,action\n1,2,3000,reject\n".encode())
    expected = [OLD, Correction(3, 1, 2, "reject"), NEW]
    assert saved(file.with_entries([Entry(NEW)]).content()).in_force() == expected


@pytest.mark.parametrize(("mark", "count"), [("", 1), ("0", 1), ("FALSE", 1), ("yes", 0), ("3.0", 0)])
def test_the_undone_mark_can_be_typed(mark, count, saved):
    assert len(saved(f"time_ms,x,y,action,undone\n1,2,3,reject,{mark}\n".encode()).in_force()) == count


def test_a_row_that_would_read_as_a_comment_is_not_lost_in_silence(saved):
    with pytest.raises(SceneActorsError, match="read as a comment"):
        saved(b"name,time_ms,x,y,action\n").with_entries([Entry(Correction(1, 2, 3, "name", "# 1"))])


@pytest.mark.parametrize("remark", ["#checked, so far", "#", "#9,2,3,reject", ",,,,to do"])
def test_a_remark_is_kept_and_is_no_correction(remark, saved):
    file = saved(f"time_ms,x,y,action,mine\n{remark}\n".encode()).with_entries([Entry(NEW)])
    assert (file.in_force(), remark in file.text.splitlines()) == ([NEW], True)


@pytest.mark.parametrize("time", ["#N/A", "####"])
def test_a_spreadsheets_error_is_no_remark(time, saved):
    with pytest.raises(SceneActorsError, match="line 2: time_ms"):
        saved(f"time_ms,x,y,action\n{time},2,3,reject\n".encode())
