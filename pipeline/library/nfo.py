"""The cast list in a Kodi or Jellyfin NFO file."""

from pathlib import Path

from bs4 import BeautifulSoup, Tag

from pipeline.records.cast import CastEntry
from pipeline.store.files import read_text
from pipeline.text.names import tidy

_ON_SCREEN = {"", "actor", "gueststar"}  # Jellyfin lists the crew the same way, with another <type>


def read_nfo(path: Path) -> list[CastEntry]:
    """Empty for an NFO that is a bare link or a release note."""
    # Real NFOs have stray ampersands, a link after the XML, or several episodes in a row. An HTML parser takes
    # all of these and expands no entities; the wrapper stops it from remarking that this looks like XML.
    document = BeautifulSoup(f"<html>{read_text(path)}</html>", "html.parser")
    entries = []
    for actor in document.find_all("actor"):
        name, role, kind = (_text(actor, tag) for tag in ("name", "role", "type"))
        if name and kind.casefold() in _ON_SCREEN:
            entries.append(CastEntry(name, role or None))
    return entries


def _text(actor: Tag, tag: str) -> str:
    element = actor.find(tag)
    return tidy(element.get_text()) if element else ""
