import pytest

from pipeline.library.nfo import read_nfo


@pytest.fixture
def cast_in(tmp_path):
    def read(content):
        (tmp_path / "movie.nfo").write_bytes(content)
        return [(entry.name, entry.role) for entry in read_nfo(tmp_path / "movie.nfo")]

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
