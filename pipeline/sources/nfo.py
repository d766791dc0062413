"""The cast list in a Kodi or Jellyfin NFO file."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from bs4.dammit import EncodingDetector
from lxml import etree

from pipeline.base.limits import MAX_CAST_SIZE, MAX_TEXT_FILE_BYTES
from pipeline.files.typed import decode
from pipeline.records.cast import CastEntry
from pipeline.sources.loose_markup import events
from pipeline.text.names import joined_roles, name_key, tidy

_DATABASES = ("tmdb", "imdb", "tvdb")
_FIELDS = ("name", "role", "type", "profile", "thumb", *(f"{database}id" for database in _DATABASES))
_TITLES = ("title", "originaltitle")
_HEADING = (*_TITLES, "year", "premiered")
_PROFILES = {"tmdb": r"themoviedb\.org/person/(\d+)", "imdb": r"imdb\.com/name/(nm\d+)"}
_ON_SCREEN = {"", "actor", "gueststar"}  # Jellyfin lists the crew the same way, with another <type>
# Encodings whose bytes may pass for UTF-8, each with the larger one that Windows writes under its name.
_EAST_ASIAN = {
    **dict.fromkeys(("gb2312", "gbk", "gb18030"), "gb18030"),
    **dict.fromkeys(("shift_jis", "cp932"), "cp932"),
    **dict.fromkeys(("euc_kr", "cp949"), "cp949"),
    **dict.fromkeys(("big5", "cp950"), "cp950"),
    **{name: name for name in ("euc_jp", "iso2022_jp", "big5hkscs")},
}
_UTF_16_WITH_NO_MARK = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_OFTEN_WRONG = {"iso-8859-1", "utf-16"}  # templates declare these above whatever is then written
_PAIRED_TAGS = ("movie", "tvshow", "season", "episodedetails", "musicvideo", "actor", "name", "role")
_LAST_WHOLE_FIELD = re.compile(r".*</(actor|name|role|title)\s*>", re.IGNORECASE | re.DOTALL)
_END_OF_DOS_TEXT, _MAX_TRAILER_BYTES = "\x1a", 128  # a release note may end in a binary record of who drew it
_TOO_MANY = f"lists more than {MAX_CAST_SIZE} people"
_LOCAL_NAME = etree.XPath("local-name()")  # an element's `tag` copies its namespace, which may be of any length

Fields = defaultdict[str, list[str]]  # an actor's, by tag
LooseField = tuple[int, str, list[str]]  # its depth, its tag, and its text in pieces


@dataclass(frozen=True)
class Nfo:
    cast: list[CastEntry] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    fault: str | None = None  # with one, `cast` is what could be saved
    year: str = ""


def load_nfo(path: Path) -> Nfo:
    """Never raises. A bare link or a release note lists nobody, and that is no fault."""
    try:
        if not path.is_file():
            return Nfo(fault="is a broken link, or not a file")
        if path.stat().st_size > MAX_TEXT_FILE_BYTES:
            return Nfo(fault=f"is past the limit of {MAX_TEXT_FILE_BYTES // 10**6} MB")
        content = path.read_bytes()
    except OSError as error:
        return Nfo(fault=f"cannot be read ({error.strerror or error})")
    text = _text(content)
    try:
        return _from_xml(text)
    except etree.XMLSyntaxError:
        return _from_loose_markup(text)


def _text(content: bytes) -> str:
    """A scraper may cut a plot in the middle of a letter, and that must not garble every name."""
    if EncodingDetector.strip_byte_order_mark(content)[1] not in (None, "utf-8"):
        return decode(content).unicode_markup or ""
    if encoding := _UTF_16_WITH_NO_MARK.get(content[:2]):
        return content.decode(encoding, "replace")
    declared = EncodingDetector.find_declared_encoding(content) or "utf-8"  # not found after a byte-order mark
    declared = re.sub("^(x-)?windows-", "cp", declared.replace("31j", "932")).removeprefix("x-")  # Python's names
    east_asian = None
    with suppress(LookupError, ValueError):
        if east_asian := _EAST_ASIAN.get(codecs.lookup(declared).name):
            return content.decode(east_asian)
    text = content.decode("utf-8-sig", "replace")
    bad = text.count("\N{REPLACEMENT CHARACTER}")
    if bad <= len(text) - len(text.encode("ascii", "ignore")) - bad:
        return text
    if east_asian:
        return content.decode(east_asian, "replace")
    return decode(content, None if declared in _OFTEN_WRONG else declared).unicode_markup or ""


def _from_xml(text: str) -> Nfo:
    parser = etree.XMLParser(resolve_entities=False, encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode(errors="replace"), parser)
    heading: dict[str, str] = {}
    for element in root.iterchildren(etree.Element):
        if (tag := _LOCAL_NAME(element).lower()) in _HEADING:
            heading.setdefault(tag, element.text or "")
    return _nfo(_actors_in(root, None), heading)


def _actors_in(element: etree._Element, actor: Fields | None) -> list[Fields]:
    """A field belongs to the nearest `actor` around it. The parser's limit on depth bounds the recursion."""
    tag, found = _LOCAL_NAME(element).lower(), list[Fields]()
    if actor is not None and tag in _FIELDS:
        actor[tag].append("".join(element.itertext()))
        return []
    if tag == "actor":
        actor = defaultdict(list)
        found.append(actor)
    for child in element.iterchildren(etree.Element):
        found += filter(None, _actors_in(child, actor))
    return found


def _from_loose_markup(text: str) -> Nfo:
    """Kodi also takes a link after the XML, several episodes in a row and stray ampersands."""
    opened = {tag: len(re.findall(rf"<{tag}(\s[^<>]*)?(?<!/)>", text, re.IGNORECASE)) for tag in _PAIRED_TAGS}
    if not any(opened.values()):
        is_binary = "\0" in text.partition(_END_OF_DOS_TEXT)[0] or text.count("\0") > _MAX_TRAILER_BYTES
        return Nfo(fault="is not a text file" if is_binary else None)
    if opened["actor"] > MAX_CAST_SIZE:
        return Nfo(fault=_TOO_MANY)
    unpaired = {tag for tag, count in opened.items() if count != len(re.findall(rf"</{tag}\s*>", text, re.IGNORECASE))}
    if unpaired:  # half a name is somebody else's
        text = found[0] if (found := _LAST_WHOLE_FIELD.match(text)) else ""
    try:
        actors, heading = _loose_fields(text, actors_are_closed="actor" not in unpaired)
    except ValueError:  # a character reference of thousands of digits
        return Nfo(fault="is damaged")
    return _nfo(actors, heading, "is cut short or damaged" if unpaired else None)


def _loose_fields(text: str, *, actors_are_closed: bool) -> tuple[list[Fields], dict[str, str]]:
    """The actors and the heading.

    A tag that is never closed seems to hold all that follows it, so only a field's own text counts. If an actor may be
    such a tag, only its own children are its fields.
    """
    actors: list[list[LooseField]] = []
    heading: dict[str, list[str]] = {}
    # For each open tag: where the fields inside it go, and where its own text goes.
    fields_of: list[list[LooseField] | None] = [None]
    pieces_of: list[list[str]] = [[]]
    for kind, value in events(text):
        if kind == "open":
            pieces_of.append(pieces := list[str]())
            if value in _HEADING:
                heading.setdefault(value, pieces)
            if value in _FIELDS and fields_of[-1] is not None:
                fields_of[-1].append((len(fields_of), value, pieces))
            if value == "actor":
                actors.append([])
            fields_of.append(actors[-1] if value == "actor" else fields_of[-1] if actors_are_closed else None)
        elif kind == "close":
            del fields_of[-1], pieces_of[-1]
        else:
            pieces_of[-1].append(value)
    return [_by_tag(each) for each in actors if each], {tag: "".join(pieces) for tag, pieces in heading.items()}


def _by_tag(found: Iterable[LooseField]) -> Fields:
    """The actor's own children come before anything inside them."""
    fields: Fields = defaultdict(list)
    for _, tag, pieces in sorted(found, key=lambda each: each[0]):
        fields[tag].append("".join(pieces))
    return fields


def _nfo(actors: list[Fields], heading: dict[str, str], fault: str | None = None) -> Nfo:
    listed = (
        CastEntry(name, joined_roles(*map(tidy, actor["role"])), ids=_ids(actor), thumb=_thumb(actor))
        for actor in actors
        if (name := _first(actor, "name")) and _acts(actor)
    )
    cast = list(islice(listed, MAX_CAST_SIZE + 1))
    if len(cast) > MAX_CAST_SIZE:
        return Nfo(fault=_TOO_MANY)
    names = Counter(pair for pair, _ in {(pair, name_key(entry.name)) for entry in cast for pair in entry.ids.items()})
    for entry in cast:  # an id that one list gives to several names is a scraper's filler, and would join strangers
        entry.ids = {database: value for database, value in entry.ids.items() if names[database, value] == 1}
    year = re.match(r"\s*(\d{4})", heading.get("year") or heading.get("premiered") or "")
    return Nfo(cast, [*filter(None, map(heading.get, _TITLES))], fault, year[1] if year else "")


def _acts(actor: Fields) -> bool:
    """Jellyfin writes Unknown for a <type> that it could not read, which a role gives away."""
    kind = _first(actor, "type").casefold().replace(" ", "")
    return kind in _ON_SCREEN or (kind == "unknown" and bool(_first(actor, "role")))


def _ids(actor: Fields) -> dict[str, str]:
    profile = _first(actor, "profile")
    linked = {database: found[1] for database, link in _PROFILES.items() if (found := re.search(link, profile))}
    given = {database: _first(actor, f"{database}id").lower() for database in _DATABASES}
    return linked | {database: value for database, value in given.items() if value not in ("", "0", "-1")}


def _thumb(actor: Fields) -> str:
    """Not tidied, since a path may have any spaces in it."""
    return next(filter(None, map(str.strip, actor["thumb"])), "")


def _first(actor: Fields, tag: str) -> str:
    return tidy(actor[tag][0]) if actor[tag] else ""
