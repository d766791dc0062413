"""The edit suites' formats, read back by OpenTimelineIO's adapters, against frames that were counted by hand."""

import os
import shutil
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlparse

import pytest
from lxml import etree

from pipeline import api
from tests.exports.rushes import Notes, numbered_film, result_for, rotated
from tests.support import needs_linux, read_timeline

FILES = {"fcpxml": "a.fcpxml", "premiere": "a.xml", "ale": "a.ale", "otio": "a.otio"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def exported(source, format, folder, **options):
    return api.export(source, format, folder / FILES[format], **options)


def appearances(path):
    """Each one's label, first frame as a timecode's count, and number of frames."""
    found = read_timeline(path)
    if path.suffix == ".fcpxml":  # the adapter takes 23.976 for 23, so it is asked only for the names
        tree = etree.parse(path)
        frame = Fraction(tree.find(".//format").get("frameDuration")[:-1])
        keywords, in_timeline = (
            [dict(each.attrib) for each in tree.iterfind(f"library/event/{within}asset-clip/keyword")]
            for within in ("", "project/sequence/spine/")
        )
        assert keywords == in_timeline
        names = [marker.name for clip in found.find_clips() for marker in clip.markers]
        assert [name.replace(",", "\N{SINGLE LOW-9 QUOTATION MARK}") for name in names] == [
            k["value"] for k in keywords
        ]
        return [(k["value"], *(Fraction(k[key][:-1]) / frame for key in ("start", "duration"))) for k in keywords]
    if path.suffix == ".ale":
        ranges = [(clip.metadata["ALE"]["Person"], clip.source_range) for clip in found]
    elif path.suffix == ".xml":
        timelines = [found] if found.schema_name() == "Timeline" else found
        ranges = [(each.name, clip.source_range) for each in timelines for clip in each.video_tracks()[0]]
    else:
        ranges = [(marker.name, marker.marked_range) for clip in found.find_clips() for marker in clip.markers]
    return [(label, round(each.start_time.value, 6), round(each.duration.value, 6)) for label, each in ranges]


@pytest.mark.parametrize(
    ("rate", "timecode", "count", "at_frame_40"),
    [
        ("24000/1001", "10:00:00:00", 864_000, "10:00:01:16"),
        ("2997/125", "01:00:00:00", 86_400, "01:00:01:16"),
        ("30000/1001", "01:00:59;00", 107_892 + 1770, "01:01:00;12"),
        ("30000/1001", "01:00:59:00", 108_000 + 1770, "01:01:00:10"),
        ("60000/1001", "00:10:59;30", 35_964 + 3570, "00:11:00;14"),
        ("25", None, 0, "00:00:01:15"),
    ],
)
def test_right_to_the_frame(rate, timecode, count, at_frame_40, tmp_path):
    film = numbered_film(tmp_path / "a.mov", rate, 3, f"-timecode {timecode}" if timecode else "")
    out = result_for(film, tmp_path / "out", {"Ann": [(0, 7), (40, 69)]})
    for format in FILES:
        assert appearances(exported(out, format, tmp_path)) == [("Ann", count, 7), ("Ann", count + 40, 29)], format
    assert f"\t{at_frame_40}\t" in (tmp_path / "a.ale").read_text()
    numbering = "DF" if ";" in at_frame_40 else "NDF"
    assert etree.parse(tmp_path / "a.fcpxml").find("library/event/asset-clip").get("tcFormat") == numbering
    marked = etree.parse(tmp_path / "a.xml").findall(".//bin/children/clip")
    assert [(clip.findtext("in"), clip.findtext("out")) for clip in marked] == [("0", "7"), ("40", "69")]
    assert marked[0].getparent().findtext(".//file/timecode/displayformat") == numbering
    assert marked[0].findtext("rate/ntsc") == ("FALSE" if rate == "25" else "TRUE")


def test_24_frames_that_are_flagged_as_drop_frame_keep_their_timecode(tmp_path):
    """As Final Cut Camera writes them."""
    content = bytearray((film := numbered_film(tmp_path / "a.mov", 24, 1, "-timecode 10:20:30:12")).read_bytes())
    content[content.rindex(b"tmcd") + 19] |= 1
    film.write_bytes(content)
    out = result_for(film, tmp_path / "out", {"Ann": [(2, 7)]})
    assert "\t10:20:30:14\t" in exported(out, "ale", tmp_path).read_text()


def test_a_timecode_that_final_cut_cannot_read_is_warned_of_or_left_out(tmp_path):
    film = numbered_film(tmp_path / "a.mp4", 25, 1, "-timecode 01:00:00:00 -write_tmcd 1")
    out = result_for(film, tmp_path / "out", {"Ann": [(2, 7)]})
    film.write_bytes(film.read_bytes().replace(b"tmcd", b"rtmd"))
    assert appearances(exported(out, "fcpxml", tmp_path, progress=(notes := Notes()))) == [("Ann", 90_002, 5)]
    assert "--final-cut" in notes.text
    assert appearances(exported(out, "fcpxml", tmp_path, final_cut=True)) == [("Ann", 2, 5)]


def test_clips_with_timecodes_come_in_shooting_order(tmp_path):
    for second, name in enumerate(names := ["GX010007.mp4", "GX020007.mp4", "GX010008.mp4"]):
        film = numbered_film(tmp_path / name, 25, 1, f"-timecode 10:00:0{second}:00")
        result_for(film, tmp_path / "found" / f"{name}-actors", {"Ann": [(2, 7)]})
    tree = etree.parse(exported(tmp_path / "found", "fcpxml", tmp_path))
    assert tree.xpath("//spine/asset-clip/@name") == names


def test_one_films_otio_keeps_an_odd_rate(tmp_path):
    out = result_for(numbered_film(tmp_path / "a.mov", 12.5, 4), tmp_path / "out", {"Ann": [(30, 49)]})
    path = exported(out, "otio", tmp_path, progress=(notes := Notes()))
    assert appearances(path) == [("Ann", 30, 19)]
    assert (read_timeline(path).global_start_time.rate, notes.text) == (12.5, "")
    exported(out, "ale", tmp_path, progress=notes)
    assert "counted at the nearest" in notes.text


def test_a_picture_that_starts_after_its_sound(tmp_path):
    film = numbered_film(tmp_path / "a.mp4", 25, 2, "-fps_mode passthrough", before="-itsoffset 1")
    out = result_for(film, tmp_path / "out", {"Ann": [(0, 7)]})
    assert [appearances(exported(out, format, tmp_path)) for format in FILES] == [[("Ann", 25, 7)]] * len(FILES)


@pytest.fixture(scope="module")
def rushes(tmp_path_factory):
    top = tmp_path_factory.mktemp("rushes")
    dvd = numbered_film(top / "dvd.mov", 25, 1, "-aspect 16:9", "44100:5.1", "720x576")
    films = {
        "day 1/A001.mov": (numbered_film(top / "day 1/A001.mov", 25, 1), {"Ann": [(1, 5)], 2: [(5, 9)]}),
        "day 2/A001.mov": (numbered_film(top / "day 2/A001.mov", 25, 1, sound=""), {"ANN": [(2, 4)], 2: [(9, 12)]}),
        "dvd.mov": (dvd, {"Bob": [(0, 3)]}),
        "phone.mov": (rotated(numbered_film(top / "p.mov", 30, 1), top / "phone.mov"), {"Ann": [(3, 6)]}),
    }
    for title, (film, people) in films.items():
        result_for(film, top / "out" / f"{title}-actors", people)
    return top / "out"


CLIPS = ["day 1/A001.mov", "day 2/A001.mov", "dvd.mov", "phone.mov"]
PEOPLE = ["Ann", "Bob", "Person 2 (day 1/A001.mov)", "Person 2 (day 2/A001.mov)"]


def test_a_folder_as_fcpxml(rushes, tmp_path):
    tree = etree.parse(exported(rushes, "fcpxml", tmp_path))
    assets, formats = tree.findall(".//asset"), {each.get("id"): each for each in tree.iterfind(".//format")}
    assert [asset.get("name") for asset in assets] == CLIPS
    sound = [(asset.get("audioChannels"), asset.get("audioRate")) for asset in assets]
    assert sound == [("2", "48000"), (None, None), ("6", "44100"), ("2", "48000")]
    shapes = [[formats[asset.get("format")].get(key) for key in ("width", "height", "paspH")] for asset in assets[2:]]
    assert shapes == [["720", "576", "64"], ["54", "96", None]]
    assert sorted({keyword.get("value") for keyword in tree.iterfind(".//keyword")}) == PEOPLE
    projects = read_timeline(tmp_path / "a.fcpxml")  # an iterator does not keep its collection alive
    assert [project.name for project in projects] == ["out, 25 fps", "out, 30 fps"]


def test_a_folder_for_premiere(rushes, tmp_path):
    tree = etree.parse(exported(rushes, "premiere", tmp_path))
    assert tree.xpath("//bin/name/text()") == PEOPLE
    assert tree.xpath("//bin[name='Ann']/children/clip/name/text()") == [*CLIPS[:2], CLIPS[3]]
    assert tree.xpath("//file[name='dvd.mov']//pixelaspectratio/text()") == ["PAL-601"]
    for item in tree.iterfind(".//sequence//clipitem"):
        for link in item.iterfind("link"):
            media = next(item.iterancestors("media"))
            [other] = media.xpath("{1}/track[{2}]/clipitem[{3}]".format(*(part.text for part in link)))
            assert (other.get("id"), other.findtext("start")) == (link.findtext("linkclipref"), item.findtext("start"))
    sequences = read_timeline(tmp_path / "a.xml")
    tracks = {each.name: [len(track) for track in each.tracks] for each in sequences}
    assert (tracks["Ann, 25 fps"], tracks["Bob"]) == ([2, 1, 1], [1] * 7)


def test_an_ale_for_each_rate(rushes, tmp_path):
    rows = read_timeline(exported(rushes, "ale", tmp_path, progress=(notes := Notes())))
    assert [row.metadata["ALE"]["Tracks"] for row in rows] == ["VA1A2", "VA1A2", "V", "V", "VA1A2A3A4A5A6"]
    assert len({row.name for row in rows}) == 5
    [other] = read_timeline(tmp_path / "a-30fps.ale")
    assert (other.media_reference.target_url, other.source_range.start_time.rate) == ("phone.mov", 30)
    assert "a-30fps.ale" in notes.text
    assert "share a file name and timecodes: day 1/A001.mov, day 2/A001.mov." in notes.text


def test_namesakes_with_their_own_timecodes_relink(tmp_path):
    for second in "01":
        film = numbered_film(tmp_path / second / "a.mov", 25, 1, f"-timecode 10:00:0{second}:00")
        result_for(film, tmp_path / "out" / second, {"Ann": [(1, 5)]})
    exported(tmp_path / "out", "ale", tmp_path, progress=(notes := Notes()))
    assert notes.text == ""


def test_a_folder_as_otio(rushes, tmp_path):
    picture, sound = read_timeline(exported(rushes, "otio", tmp_path)).tracks
    assert list(dict.fromkeys(clip.name for clip in picture)) == CLIPS
    assert {clip.name for clip in sound.find_clips()} == set(CLIPS) - {CLIPS[1]}
    assert (sound.kind, sound.duration().to_seconds(), picture.duration().to_seconds()) == ("Audio", 4, 4)
    assert dict(picture[1].metadata["scene_actors"]) == {"scene": 1, "shot": 2}
    assert dict(picture[1].markers[0].metadata["scene_actors"]) == {"person": 1} | dict.fromkeys(
        ["role", "scale", "head_count"]
    )


@pytest.mark.parametrize("format", FILES)
def test_one_person(format, rushes, tmp_path):
    assert appearances(path := exported(rushes, format, tmp_path, person=PEOPLE[3])) == [(PEOPLE[3], 9, 3)]
    assert next(iter(read_timeline(path).find_clips())).name.startswith(CLIPS[1])  # its name with or without --person


def test_past_midnight(tmp_path):
    film = numbered_film(tmp_path / "a.mov", 25, 3, "-timecode 23:59:59:00")
    out, day = result_for(film, tmp_path / "out", {"Ann": [(20, 30), (50, 60)]}), 24 * 3600 * 25
    for format in ("fcpxml", "premiere", "otio"):
        assert appearances(exported(out, format, tmp_path)) == [("Ann", day - 5, 10), ("Ann", day + 25, 10)]
    rows = appearances(exported(out, "ale", tmp_path, progress=(notes := Notes())))
    assert rows == [("Ann", day - 5, 4), ("Ann", 0, 5), ("Ann", 25, 10)]
    assert "midnight" in notes.text


@needs_linux
@pytest.mark.parametrize("format", FILES)
def test_names_stay_text_and_a_missing_film_is_mentioned(format, tmp_path):
    name, film = '=Ann <b>&"]]>, Jr', tmp_path / os.fsdecode(b"caf\xe9 <&>#\t\x01.mov")
    out = result_for(numbered_film(film, 25, 1), tmp_path / "out", {(name, "a\tb\nc\x02\uffff"): [(1, 2)]})
    [(label, *_)] = appearances(path := exported(out, format, tmp_path))
    assert label == (name.replace(",", "\N{SINGLE LOW-9 QUOTATION MARK}") if format == "fcpxml" else name)
    if format != "ale":
        url = next(iter(read_timeline(path).find_clips())).media_reference.target_url
        assert unquote_to_bytes(urlparse(url).path) == bytes(film)
    film.unlink()
    assert len(appearances(exported(out, format, tmp_path, progress=(notes := Notes())))) == 1
    assert "cannot be opened, so no sound" in notes.text


@pytest.mark.parametrize(("format", "name"), [*FILES.items(), ("supercut", "a.mkv"), ("supercut", "a.otio")])
def test_only_our_own_file_is_replaced(format, name, rushes, tmp_path, cache):
    earlier = api.export(rushes, format, tmp_path / name, person="Bob").read_bytes()
    shutil.rmtree(cache)
    assert api.export(rushes, format, tmp_path / name, person="Ann").read_bytes() != earlier
    shutil.rmtree(cache)
    (tmp_path / name).write_text('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n<xmeml/>')
    with pytest.raises(api.SceneActorsError, match="not known as an export of ours"):
        api.export(rushes, format, tmp_path / name, person="Ann")


def test_an_earlier_versions_timeline_is_still_ours(rushes, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "0.2.3/exports/shots.otio", tmp_path / "a.otio")
    assert len(read_timeline(exported(rushes, "otio", tmp_path)).tracks) == 2
