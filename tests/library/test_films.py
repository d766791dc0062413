"""Which of a library's videos are films, and why the rest are not."""

import os
from pathlib import Path

import pytest

from pipeline.sources.films import find_films
from tests.library.test_cast_folders import make
from tests.support import ffmpeg, needs_linux


def surveyed(library, **options):
    survey = find_films(library, **options)
    films = sorted(path.relative_to(library).as_posix() for path in survey.films)
    return films, {each.path.relative_to(library).as_posix(): each.reason for each in survey.skipped}


@pytest.mark.parametrize(
    "films",
    [
        ["Show/S01E02.mkv", "Show/S01E03-The-Interview.mkv", "Show/S01E04 - The Trailer.mkv"],
        ["Show 1x01.mkv", "Show 1x02-clip.mkv", "Other 1x02.mkv"],
        ["Show/Season 1/03-The-Interview.mkv", "Show/Season 2/03.mkv", "Show/Season 2/2020-01-05-interview.mkv"],
        [
            "Show/Show.E03-short.mkv",
            "Show/Show Episode 4-other.mkv",
            "Show/Show.103.mkv",
            "Show/Show.S01E05.sample.mkv",
        ],
        ["Show/01 - Pilot.mkv", "Show/02 - The Trailer.mkv", "Show/03-The-Interview.mkv", "Show/4 Free Sample.mkv"],
        ["[G] Show 2 - 1000.mkv", "[G] Show 2 - 1001-other.mkv", "Folge 6.mkv", "Folge 7 - Der Trailer.mkv"],
        ["Show/Season 1/Show.05.The-Interview.mkv"],
        ["News/News 2020-01-04.mkv", "News/News_2020.01.05-interview.mkv"],
        ["Show/Season 1/Episode 3/The-Interview.mkv", "Show/S01E04/the-trailer.mkv"],
        ["TV/Extras/Extras S01E01.mkv", "TV/Lost/Lost S01E01.mkv"],
        ["TV/Extras/Season 1/Ross.mkv", "TV/Scenes/Staffel 2/1.mkv"],
        ["Films/The-Interview (2014)/The-Interview.mkv", "Films/Trailer/Trailer.mkv", "Films/Sample (2019)/Sample.mkv"],
        ["Films/A.mkv", "Films/B.mkv", "Films/Proof/Proof (2005).mkv", "Films/Shorts/Shorts.mkv"],
        ["...And Justice for All/...And Justice for All.mkv", ".hack/Season 1/.hack Sign 01.mkv", ".45.mkv"],
        [". . . And Justice.mkv", ".REC (2007)/.REC (2007).mkv"],
        [".com for Murder (2002).avi", "Trash/Trash.mkv", "Snapshot/Snapshot.mkv", "Sample People.mk3d"],
        ["card/PRIVATE/AVCHD/BDMV/STREAM/00000.MTS", "card/PRIVATE/AVCHD/BDMV/STREAM/00001.MTS"],
    ],
)
def test_films_that_look_like_something_else(films, tmp_path):
    make(tmp_path, *films)
    assert surveyed(tmp_path) == (sorted(films), {})


def test_extras_are_listed_and_can_be_had(tmp_path):
    films = ["A/A.mkv", "Show/Season 1/Show S01E01 Pilot.mkv", "The-Big-Short.mkv"]
    named = ["A/x-interview.mov", "A/sample.mkv", "A/300-trailer.mkv", "Show/Season 1/Show S01E01-clip.mkv"]
    in_folders = ["A/Interviews/b.mov", "A/Sample/sample.mkv", "A/Extras/Day 1/c.mov", "A/Trailer/Trailer.mkv"]
    in_folders += ["Show/Extras/S01E01 bloopers.mkv", "Show/Extras/Season 1/bloopers.mkv"]
    make(tmp_path, *films, *named, *in_folders, "The-Big-Short.nfo", "A/.actors/B.jpg", "A/notes.txt")
    reasons = dict.fromkeys(named, "named as an extra") | dict.fromkeys(in_folders, "in a folder of extras")
    assert surveyed(tmp_path) == (films, reasons)
    assert surveyed(tmp_path, extras=True) == (sorted(films + named + in_folders), {})


def test_a_number_alone_makes_no_episode(tmp_path):
    films = ["21/21.mkv", "Rocky 2.mkv", "Rocky 3.mkv", "Show.S01E05-G/Show.S01E05-G.mkv", "Show/Season 1/S01E01.mkv"]
    extras = ["21/01-deleted.mkv", "21/02-deleted.mkv", "Rocky 2 Teaser-trailer.mkv", "Rocky trailer 4.mkv"]
    extras += ["Show.S01E05-G/Sample/g-shw.s01e05-sample.mkv", "Show/Extras/Inside S01E01.mkv", "S01E06/sample.mkv"]
    make(tmp_path, *films, *extras)
    found, skipped = surveyed(tmp_path)
    assert (found, skipped.keys()) == (films, set(extras))


@needs_linux
@pytest.mark.parametrize("extras", [False, True])
def test_all_that_is_left_out_has_a_reason(extras, tmp_path):
    folders = {
        **dict.fromkeys(["#recycle", "@Recycle", "$RECYCLE.BIN", ".Trash-1000", "Network Trash Folder"], "recycle bin"),
        "Recycle Bin": "recycle bin",
        **dict.fromkeys(["#snapshot", "@Recently-Snapshot", ".zfs", "~snapshot", ".snapshot"], "snapshots"),
        **dict.fromkeys(["@eaDir", "lost+found", ".AppleDouble"], "system folder"),
        **dict.fromkeys([".private", ".Alien (1979)"], "hidden folder"),
    }
    files = {
        **dict.fromkeys(["._A.mkv", ".b.mkv", "._...And Justice for All.mkv"], "hidden file"),
        "C.ISO": "disc image",
        "D.strm": "link to a stream",
        "metadata/library/theme.mp4": "in a media server's own folder",
    }
    make(tmp_path, "A.mkv", *files, *(f"{folder}/A.mkv" for folder in folders), "Z/Z.mkv")
    links = {"loop": ".", "above": "..", "gone.mkv": "nowhere", "other disk": "nowhere", "z again": "Z", "A.srt": "no"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe.mkv")
    odd = {"loop": "link that loops", "above": "link that loops", "z again": "second path to a folder"}
    odd |= {"gone.mkv": "broken link", "other disk": "broken link", "pipe.mkv": "not a regular file"}
    assert surveyed(tmp_path, extras=extras) == (["A.mkv", "Z/Z.mkv"], folders | files | odd)


def test_a_folder_that_cannot_be_read_is_listed(tmp_path, monkeypatch):
    make(tmp_path, "A/A.mkv", "B/B.mkv")
    iterdir = Path.iterdir

    def refusing(folder):
        if folder.name == "A":
            raise PermissionError
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", refusing)
    assert surveyed(tmp_path) == (["B/B.mkv"], {"A": "cannot be read"})


@pytest.mark.parametrize(("name", "content"), [(".nomedia", "x"), (".ignore", ""), (".ignore", "\ufeff \r\n")])
def test_a_marker_leaves_out_its_folder(name, content, tmp_path):
    make(tmp_path, "A.mkv", "B/B.mkv", "B/C/C.mkv")
    (tmp_path / "B" / name).write_text(content)
    assert surveyed(tmp_path) == (["A.mkv"], {"B": f"marked with {name}"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_patterns_in_the_nearest_ignore_file(encoding, tmp_path):
    films = ["A/keep.avi", "A/top.mkv", "Own/a.avi", "b.mkv"]
    make(tmp_path, *films, "A/a.AVI", "A/Privé/p.mkv", "top.mkv", "Own/b.mkv")
    (tmp_path / ".ignore").write_text("*.avi\r\n# b.mkv\r\n!keep.avi\r\nprivé/ \r\n/top.mkv\r\n!\r\n", encoding)
    (tmp_path / "Own" / ".ignore").write_text("b.*")
    assert surveyed(tmp_path) == (
        films,
        dict.fromkeys(["A/a.AVI", "A/Privé", "top.mkv", "Own/b.mkv"], "listed in .ignore"),
    )


def test_patterns_hold_from_above_the_library_unless_they_leave_out_all_of_it(tmp_path):
    make(tmp_path, "Films/a.avi", "Films/b.mkv", "Private/c.avi")
    (tmp_path / ".ignore").write_text("*.avi\nPrivate/")
    assert surveyed(tmp_path / "Films") == (["b.mkv"], {"a.avi": "listed in .ignore"})
    assert surveyed(tmp_path / "Private") == (["c.avi"], {})


def test_a_large_file_that_a_media_server_would_play_is_counted(tmp_path):
    make(tmp_path, "small.dat")
    for name in ("AVSEQ01.DAT", "poster.png"):
        (tmp_path / name).write_bytes(bytes(2_000_000))
    assert surveyed(tmp_path) == ([], {"AVSEQ01.DAT": "unusual file type"})


def test_a_take_counts_once_and_what_a_camera_leaves_beside_it_is_counted(tmp_path):
    takes = ["CLIP/C0001.MP4", "A001.mov", "GX010007.MP4", "Proxy/B002.mov", "B003_proxy.mov"]
    proxies = ["SUB/C0001S03.MP4", "Proxy/A001.mov", "A001_Proxy.mp4", "GL010007.LRV"]
    make(tmp_path, *takes, *proxies, "B002.braw", "B003.CRM")
    ffmpeg("-f lavfi -i sine=d=0.2:r=48000 -f mxf_opatom", tmp_path / "A001_A1.mxf")
    assert surveyed(tmp_path, extras=True) == (
        sorted(takes),
        dict.fromkeys(proxies, "proxy of another clip")
        | dict.fromkeys(["B002.braw", "B003.CRM"], "unread format")
        | {"A001_A1.mxf": "sound with no picture"},
    )
