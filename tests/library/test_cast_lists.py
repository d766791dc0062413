"""Each film finds its own NFO and photos, and no other film's."""

import os

import pytest

from pipeline.sources.casts import CastFinder
from pipeline.text.names import as_path, paths_spelt, printable, roles_in
from tests.library.test_cast_folders import described, make, nfo
from tests.support import needs_linux

GOOD = "<movie><actor><name>Ann</name></actor><actor><name>Bo</name></actor></movie>"


def write(root, files):
    make(root, *files)
    for path, text in files.items():
        (root / path).write_text(text)


def names(film):
    return [entry.name for entry in CastFinder().cast_of(film)]


def legacy(name, code_page="cp1251"):
    return os.fsdecode(name.encode(code_page))


@pytest.mark.parametrize(
    ("listing", "films"),
    [
        ("x/Film.nfo", ["x/Film-cd1.avi", "x/Film-CD2.avi", "x/Filmcd3.avi"]),
        ("x/Film.nfo", ["x/Film part 1.mkv", "x/Film part 2.mkv", "x/Film [disc b].mkv"]),
        ("x/Film.nfo", ["x/Filmpart1.avi", "x/Filmpart2.avi", "x/FilmDisc3.avi"]),
        ("x/Film (1999)/movie.nfo", ["x/Film (1999)/Film (1999)_German.mkv", "x/Film (1999)/Film (1999).Noir.mkv"]),
        ("x/Film.cd1.xvid.nfo", ["x/Film.cd1.xvid.avi", "x/Film.cd2.xvid.avi"]),
        ("x/Film.nfo", ["x/Film.mkv", "x/Film.3D.HSBS.mkv", "x/Film - Director's Cut.mkv", "x/Film.3D.TAB.mkv"]),
        ("x/Film (1999).nfo", ["x/Film (1999) - 1080p.mkv", "x/Film (1999) - Workprint.mkv"]),
        ("x/Film (1999).nfo", ["x/Film (1999) {edition-Noir}.mkv", "x/Film.1999.720p.BluRay.DD5.1-GRP.mkv"]),
        ("x/Film/movie.nfo", ["x/Film/Film - Colour.mkv", "x/Film/Film - [Black and white].mkv"]),
        ("x/Film/movie.nfo", ["x/Film/a-cd1.avi", "x/Film/a-cd2.avi"]),
        ("x/Film/movie.nfo", ["x/Film/CD1/a.avi", "x/Film/Film - Disc 2/b.avi", "x/Film/Part 3/VIDEO_TS/VTS_01_1.VOB"]),
        ("x/Film/Film.nfo", ["x/Film/cd1/a.avi", "x/Film/cd2/Film.avi"]),
        ("x/Film/Film.nfo", ["x/Film/grp-flm.mkv"]),
        ("x/Film/anything.nfo", ["x/Film/Film.mkv"]),
        ("x/Film/movie.nfo", ["x/Film/BDMV/STREAM/00001.m2ts", "x/Film/BDMV/PLAYLIST/00800.mpls"]),
        ("x/Film/VIDEO_TS/VIDEO_TS.nfo", ["x/Film/VIDEO_TS/VTS_01_0.IFO"]),
        ("x/Film/BDMV/index.nfo", ["x/Film/BDMV/STREAM/00001.m2ts"]),
        ("x/Film/Film.nfo", ["x/Film/VTS_01_1.VOB", "x/Film/VTS_02_1.VOB"]),
        ("x/Show/tvshow.nfo", ["x/Show/Season 1/Pilot/a.mkv", "x/Show/One/Disc 1/Show S01E02/a.mkv", "x/Show/3/a.mkv"]),
        ("x/Show/One/season.nfo", ["x/Show/One/Pilot/a.mkv", "x/Show/One/b.mkv"]),
    ],
)
def test_a_shared_nfo(listing, films, tmp_path):
    write(tmp_path, {listing: GOOD})
    others = ["x/Other.mkv", "x/Film 2.mkv", "x/Film (2019).mkv", "x/Film - The Return.mkv", "x/Sequel Part 2/a.mkv"]
    make(tmp_path, *films, *others, "x/Film/Making of-featurette.mkv")
    assert [film for film in films + others if names(tmp_path / film) == ["Ann", "Bo"]] == films


def test_a_sequel_is_not_a_part_and_a_film_prefers_its_own_nfo(tmp_path):
    write(tmp_path, {"Film.nfo": GOOD, "Film - 4K.nfo": nfo(("Cy", "")), "a b.nfo": GOOD, "a_b.nfo": nfo(("Di", ""))})
    expected = {"Film.mkv": ["Ann", "Bo"], "Film Part 2.mkv": [], "Film - 4K.mkv": ["Cy"], "a b.mkv": ["Ann", "Bo"]}
    make(tmp_path, *expected)
    assert {film: names(tmp_path / film) for film in expected} == expected


def test_sequels_share_no_nfo_when_the_first_film_is_not_there(tmp_path):
    write(tmp_path, {"Film Part 3.nfo": GOOD})
    make(tmp_path, "Film Part 2.mkv", "Film Part 3.mkv")
    assert [names(tmp_path / f"Film Part {number}.mkv") for number in (2, 3)] == [[], ["Ann", "Bo"]]


def test_movie_nfo_in_a_mixed_folder_is_for_the_film_that_it_names_or_for_none(tmp_path):
    make(tmp_path, "A (1999).mkv", "B.mkv")
    write(tmp_path, {"movie.nfo": GOOD})
    finder = CastFinder()
    assert [finder.cast_of(tmp_path / film) for film in ("A (1999).mkv", "B.mkv")] == [[], []]
    assert ["folder of several films" in warning for warning in finder.warnings()] == [True]
    write(tmp_path, {"movie.nfo": GOOD.replace("<movie>", "<movie><title>A</title>")})
    make(tmp_path, ".actors/Ann.jpg", ".actors/Cy.jpg")
    assert [names(tmp_path / film) for film in ("A (1999).mkv", "B.mkv")] == [["Ann", "Bo"], ["Cy"]]


def test_an_ignored_video_does_not_make_a_folder_mixed(tmp_path):
    write(tmp_path, {".ignore": "advert.*", "x/movie.nfo": GOOD, "x/a.mkv": "", "x/advert.mp4": ""})
    assert names(tmp_path / "x/a.mkv") == ["Ann", "Bo"]


def test_an_episode_in_its_own_folder_has_every_list_and_role(tmp_path):
    film = tmp_path / "Show/Season 1/Pilot/e.mkv"
    make(tmp_path, film, "Show/.actors/Ann.jpg")
    lists = {"Show/tvshow.nfo": nfo(("Ann", "King / Beggar")), "Show/Season 1/season.nfo": nfo(("Bo", "Cook"))}
    write(tmp_path, lists | {"Show/Season 1/Pilot/e.nfo": nfo(("Ann", "Ghost"), ("Ann", "king"))})
    assert described(CastFinder().cast_of(film)) == [("Ann", "Ghost / king / Beggar", 1), ("Bo", "Cook", 0)]
    assert roles_in("King / Beggar/Cook") == ["King / Beggar/Cook", "King", "Beggar", "Cook"]
    assert (roles_in("King"), roles_in("")) == (["King"], [])


def too_large(path):
    with path.open("wb") as file:
        file.truncate(30_000_000)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda path: path.write_bytes(b"\xdb\xb2 <<<-- Gr\x81\xe1e <![ \x9d\x1aSAUCE00\0\0"), None),
        (lambda path: path.write_text("<movie><title>Film</title></movie>"), None),
        (lambda path: path.touch(), None),
        (lambda path: path.write_bytes(bytes(range(256)) * 9), "not a text file"),
        (lambda path: path.write_text("<movie><actor><name>Cy</name></actor><actor><name>D"), "cut short"),
        (lambda path: path.write_text("<movie>" + "<actor>" * 5000), "more than 2000"),
        (lambda path: path.write_text("<movie>" + "<actor><name>A</name></actor>" * 2001 + "</movie>"), "than 2000"),
        (lambda path: path.write_text(f"<movie>&#{'9' * 5000};</movie>"), "damaged"),
        pytest.param(lambda path: path.symlink_to("nowhere"), "broken link", marks=needs_linux),
        (lambda path: path.mkdir(), "not a file"),
        pytest.param(lambda path: os.mkfifo(path), "not a file", marks=needs_linux),
        (too_large, "past the limit"),
    ],
)
def test_no_nfo_fails_a_film_or_hides_a_good_one(spoil, fault, tmp_path):
    write(tmp_path, {"movie.nfo": GOOD})
    spoil(tmp_path / "Film.nfo")
    finder = CastFinder()
    for _ in range(2):
        assert [entry.name for entry in finder.cast_of(tmp_path / "Film.mkv")] == ["Ann", "Bo"]
    assert ["Film.nfo" in warning and fault in warning for warning in finder.warnings()] == [True] * bool(fault)


def test_an_nfo_cut_short_gives_its_whole_names_as_a_last_resort(tmp_path):
    write(tmp_path, {"Film.nfo": "<movie><actor><name>Ann</name></actor><actor><name>Bo Exa"})
    assert names(tmp_path / "Film.mkv") == ["Ann"]


@pytest.mark.parametrize("plot", [b"", b"\xd0"], ids=["whole", "cut in a letter"])
@pytest.mark.parametrize(
    ("declared", "written", "name"),
    [
        ("gb2312", "gbk", "陶喆"),
        ("gbk", "gbk", "陆毅"),
        ("windows-874", "cp874", "สมชาย"),
        ("Windows-31J", "cp932", "髙橋"),
        ("euc-kr", "cp949", "김똠"),
        ("Shift_JIS", "cp932", "髙橋"),
        ("windows-1251", "utf-8", "Анна"),
        ("utf-8", "utf-8", "Анна"),
        ("utf-8", "utf-8", "Zoë"),
        ("gbk", "utf-8-sig", "陆毅"),
        ("utf-16", "utf-16-le", "Анна"),
    ],
)
def test_an_encoding_that_is_not_quite_as_declared(declared, written, name, plot, tmp_path):
    text = f'<?xml version="1.0" encoding="{declared}"?><movie><actor><name>{name}</name></actor>'
    (tmp_path / "a.nfo").write_bytes(text.encode(written) + plot + " </movie>".encode(written.removesuffix("-sig")))
    assert names(tmp_path / "a.mkv") == [name]


def test_an_actor_of_an_unknown_type_is_known_by_a_role(tmp_path):
    kinds = {"Ann": "<type>Guest Star</type>", "Bo": "<type>Unknown</type><role>B</role>", "Cy": "<type>Unknown</type>"}
    actors = "".join(f"<actor><name>{name}</name>{kind}</actor>" for name, kind in kinds.items())
    write(tmp_path, {"a.nfo": f"<movie>{actors}</movie>"})
    assert names(tmp_path / "a.mkv") == ["Ann", "Bo"]


@needs_linux
def test_names_in_a_legacy_code_page_stay_apart(tmp_path):
    casts = {"Брат": "Анна Ким", "Жара": "Олег Ли", "Игла": None}
    for title, actor in casts.items():
        make(tmp_path, legacy(f"{title}.mkv"))
        if actor:
            write(tmp_path, {legacy(f"{title}.NFO"): nfo((actor, ""))})
            make(tmp_path, legacy(f".actors/{actor.replace(' ', '_')}.jpg"))
    first, second, third = (CastFinder().cast_of(tmp_path / legacy(f"{title}.mkv")) for title in casts)
    assert (described(first), described(second)) == ([("Анна Ким", None, 1)], [("Олег Ли", None, 1)])
    assert first[0].photos[0].name == legacy("Анна_Ким.jpg")
    assert [entry.is_listed for entry in third] == [False, False]


@needs_linux
def test_a_stored_path_leads_back_to_its_file(tmp_path):
    paths = [tmp_path / name for name in (legacy("Брат/Брат.mkv"), legacy("Брат/Жара.mkv"), "Брат?.mkv", r"\xe9.mkv")]
    make(tmp_path, *paths)
    assert [as_path(printable(path).encode().decode()) for path in paths] == paths
    assert printable(paths[2]) == str(paths[2])
    released = f"{tmp_path}/????/????.mkv"
    assert (paths_spelt(released), str(as_path(released))) == (paths[:2], released)
    paths[0].unlink()
    assert (as_path(released), as_path(printable(paths[0]))) == (paths[1], paths[0])
