from types import SimpleNamespace

import pytest

from pipeline.sources import loose_markup
from pipeline.sources.nfo import load_nfo


@pytest.fixture
def cast_in(tmp_path):
    def read(content):
        (tmp_path / "movie.nfo").write_bytes(content)
        return [(entry.name, entry.role) for entry in load_nfo(tmp_path / "movie.nfo").cast]

    return read


@pytest.mark.parametrize("after", ["", "\nhttps://example.org/title?a=1&b=2"], ids=["XML", "and a link"])
@pytest.mark.parametrize(
    ("declared", "written", "name"),
    [
        ("windows-1251", "cp1251", "Актёр А"),
        ("GBK", "gbk", "演员甲"),
        ("ISO-8859-2", "iso8859-2", "Herec Ř"),
        ("UTF-16", "utf-16", "Актёр А"),
        ("UTF-8", "utf-8-sig", "Актёр А"),
        ("UTF-8", "utf-16", "Actor Ñ"),
        ("UTF-8", "cp1252", "Actor Ñ"),
        ("ISO-8859-1", "utf-8", "Actor Ñ"),
        ("ISO-8859-1", "cp1252", "O’Actor Š"),
        ("utf-16", "cp1252", "Actor Ñ"),
        ("utf-16", "utf-8", "Actor Ñ"),
        ("no-such-encoding", "utf-8", "Actor Ñ"),
        (None, "cp1252", "Actor Ñ"),
        (None, "utf-8", "演员甲"),
    ],
)
def test_encodings_declared_or_not(declared, written, name, after, cast_in):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    text = f"{declaration}<movie><actor><name>{name}</name></actor></movie>{after}"
    assert cast_in(text.encode(written)) == [(name, None)]


@pytest.mark.parametrize(
    "text",
    [
        "<movie><actor><name>Zoë</name><role>R &amp; D</role></actor></movie>",
        "<movie><actor><name>Zo&euml;</name><role>R & D</role></actor></movie>",
        "<Movie xmlns='urn:x'><Actor><!-- a --><Name> Zoë </Name><Role><![CDATA[R & D]]></Role></Actor></Movie>",
        "<episodedetails/><episodedetails><actor><name>Zoë</name><role>R &amp; D</role></actor></episodedetails>",
        "<movie><actor><name>Zoë</name><role>R &amp; D</role></actor>"
        "<actor><name>Di</name><type>Director</type></actor></movie>",
    ],
)
def test_markup_as_it_is_found(text, cast_in):
    assert cast_in(text.encode()) == [("Zoë", "R & D")]


@pytest.mark.parametrize("content", [b"", b"https://example.org/title", b"\xdb\xb2\xb1 Gr\x81\xe1e \x9d\r\n" * 6])
def test_a_link_or_a_release_note_lists_nobody(content, cast_in):
    assert cast_in(content) == []


def test_an_nfo_cannot_pull_in_another_file(cast_in, tmp_path):
    (tmp_path / "other").write_text("Private")
    declaration = f'<!DOCTYPE movie [<!ENTITY who SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    assert cast_in(f"{declaration}<movie><actor><name>&who;</name></actor></movie>".encode()) == [("&who;", None)]


@pytest.mark.parametrize(
    ("role", "read"),
    [
        ("Tom&regina &amp AT&T", "Tom&regina & AT&T"),
        ("D&#146;Arcy &#x41;", "D’Arcy A"),
        ("a < b", "a < b"),
        ("King<br> of <!-- <b> -->Spain", "King of Spain"),
        ("Self <voice>", "Self"),
        ("<![CDATA[Hero", "Hero"),
    ],
)
def test_untidy_roles(role, read, cast_in):
    text = f"<movie><actor><thumb a='>'/><name>Ann</name><role>{role}</role></actor></movie>&"
    assert cast_in(text.encode()) == [("Ann", read)]


@pytest.mark.parametrize("left_open", ['<thumb url="a.jpg>', "<thumb>a.jpg", "<order>1", "<type>Actor"])
def test_a_tag_left_open_in_an_actor_hides_nobody(left_open, cast_in):
    first, second = (f"<name>Actor {letter}</name><role>{letter}</role></actor>" for letter in "AB")
    text = f"<movie><actor>{left_open}{first}<set><name>A Series</name></set><actor>{second}</movie>"
    assert cast_in(text.encode()) == [("Actor A", "A"), ("Actor B", "B")]


def test_two_slips_in_one_file_hide_nobody(cast_in):
    text = "<movie><actor><name>Actor A</name><role>A</actor><actor><thumb>b.jpg<name>Actor B</name></actor></movie>"
    assert cast_in(text.encode()) == [("Actor A", "A"), ("Actor B", None)]


@pytest.mark.parametrize("plot", ["", "this & that"])
def test_an_actors_own_name_comes_before_one_in_the_role(plot, cast_in):
    text = f"<movie><plot>{plot}</plot><actor><role><name>Queen</name></role><name>Actor A</name></actor></movie>"
    assert [name for name, _ in cast_in(text.encode())] == ["Actor A"]


@pytest.mark.parametrize("title", ["<title>Bow</title>", "<title>Bow</title><plot>this & that</plot>", "<title>Bow"])
def test_the_title_and_the_year_outlast_a_slip(title, tmp_path):
    (path := tmp_path / "movie.nfo").write_text(f"<movie>{title}<year>1997</year><actor><name>A</name></actor></movie>")
    assert (load_nfo(path).titles, load_nfo(path).year) == (["Bow"], "1997")


def test_an_actor_who_is_never_closed_takes_nothing_from_the_next(cast_in):
    text = b"<movie><actor><name>Ann</name><actor><name>Bob</name><role>King</role></actor></movie>"
    assert cast_in(text) == [("Ann", None), ("Bob", "King")]


@pytest.mark.parametrize(
    "junk", ["<a>", "<a ", '<a b="', "<name>", "<title>x", "</a>", "<!--", "<![CDATA[", "<?", "&#"]
)
def test_what_is_never_closed_is_read_once(junk, cast_in, monkeypatch):
    searched = []

    def counting(pattern):
        def search(text, position):
            found = pattern.search(text, position)
            searched.append((found.end() if found else len(text)) - position)
            return found

        return SimpleNamespace(search=search)

    monkeypatch.setattr(loose_markup, "_MARKUP", counting(loose_markup._MARKUP))
    monkeypatch.setattr(loose_markup, "_SECTION_ENDS", {k: counting(v) for k, v in loose_markup._SECTION_ENDS.items()})
    text = f"<movie>{junk * 3000} <actor><name>Ann</name></actor></movie>"
    assert cast_in(text.encode()) == [("Ann", None)]
    assert len(text) / 2 < sum(searched) <= 2 * len(text)


def test_nested_actors_do_not_multiply_their_text(cast_in):
    text = f"<movie>{'<actor>' * 100}{'<name>' * 100}Ann{'</name>' * 100}{'</actor>' * 100}</movie>"
    assert cast_in(text.encode()) == [("Ann", None)]
