"""The cast list in a Kodi or Jellyfin NFO file."""

from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from lxml import etree

from pipeline.records.cast import CastEntry
from pipeline.store.typed import decode, read_bytes
from pipeline.text.names import tidy

_FIELDS = ("name", "role", "type")
_ON_SCREEN = {"", "actor", "gueststar"}  # Jellyfin lists the crew the same way, with another <type>
_OFTEN_WRONG = {"iso-8859-1", "windows-1252", "utf-16"}  # templates declare these above whatever is then written


def read_nfo(path: Path) -> list[CastEntry]:
    """Empty for an NFO that is a bare link or a release note."""
    content = read_bytes(path)
    declared = EncodingDetector.find_declared_encoding(content)
    try:
        actors = list(_actors_in_loose_markup(content) if declared in _OFTEN_WRONG else _actors_in_xml(content))
    except etree.XMLSyntaxError:
        actors = list(_actors_in_loose_markup(content, declared))
    return [
        CastEntry(name, tidy(actor.get("role", "")) or None)
        for actor in actors
        if (name := tidy(actor.get("name", ""))) and tidy(actor.get("type", "")).casefold() in _ON_SCREEN
    ]


def _actors_in_xml(content: bytes) -> Iterator[dict[str, str]]:
    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2].lower()
    for actor in root.iter("actor"):
        yield {tag: "".join(found.itertext()) for tag in _FIELDS if (found := actor.find(f".//{tag}")) is not None}


def _actors_in_loose_markup(content: bytes, declared: str | None = None) -> Iterator[dict[str, str]]:
    """Kodi also takes a link after the XML, several episodes in a row and stray ampersands.

    An XML parser that recovers from these drops the later episodes and the ampersands; an HTML parser keeps them.
    """
    text = decode(content, declared).unicode_markup
    document = BeautifulSoup(f"<html>{text}</html>", "html.parser")  # unwrapped, it warns that this looks like XML
    for actor in document.find_all("actor"):
        yield {tag: found.get_text() for tag in _FIELDS if (found := actor.find(tag))}
