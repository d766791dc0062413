"""ELAN's annotation format (EAF), read as tiers of timed text."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from lxml import etree

from pipeline.base.errors import SceneActorsError
from pipeline.files.typed import read_bytes

_SNIFFED_BYTES = 2000
_MAX_TIME_MS = 2**32  # the schema's


@dataclass(frozen=True, order=True)
class Annotation:
    start_ms: int
    end_ms: int
    value: str = ""


@dataclass(frozen=True)
class Tier:
    name: str
    kind: str  # its linguistic type
    annotations: list[Annotation]
    participant: str = ""
    is_dependent: bool = False
    untimed: int = 0  # annotations that are left out for having no times of their own


@dataclass(frozen=True)
class Document:
    tiers: list[Tier]
    properties: dict[str, str]
    media: list[tuple[PurePosixPath, int]]  # each linked file, and its time in milliseconds at the annotations' zero


def is_eaf(path: Path) -> bool:
    return path.suffix.casefold() == ".eaf" or b"<ANNOTATION_DOCUMENT" in read_bytes(path)[:_SNIFFED_BYTES]


def read_eaf(path: Path) -> Document:
    try:
        root = etree.fromstring(read_bytes(path), etree.XMLParser(resolve_entities=False))
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError("it has no ANNOTATION_DOCUMENT")
        if root.xpath("HEADER[@TIME_UNITS != 'milliseconds']"):
            raise ValueError("its times are not in milliseconds")
        return _document(root)
    except (etree.XMLSyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, etree.XMLSyntaxError) else error
        raise SceneActorsError(f"{path}: damaged, or not an ELAN file ({cause}). Save it again from ELAN.") from error


def _document(root: etree._Element) -> Document:
    times_ms = {
        slot.get("TIME_SLOT_ID"): _time_ms(slot.get("TIME_VALUE"))
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    spans_ms: dict[str, tuple[int, int]] = {}
    for each in root.iter("ALIGNABLE_ANNOTATION"):
        start_ms, end_ms = (times_ms.get(each.get(slot)) for slot in ("TIME_SLOT_REF1", "TIME_SLOT_REF2"))
        if start_ms is not None and end_ms is not None and start_ms < end_ms:
            spans_ms[each.get("ANNOTATION_ID")] = start_ms, end_ms

    def tier(element: etree._Element) -> Tier:
        found = [
            (spans_ms.get(each.get("ANNOTATION_REF") or each.get("ANNOTATION_ID")), each.findtext("ANNOTATION_VALUE"))
            for each in element.iterfind("ANNOTATION/*")
        ]
        timed = sorted(Annotation(*span_ms, (value or "").strip()) for span_ms, value in found if span_ms)
        name, kind, participant = (element.get(key, "") for key in ("TIER_ID", "LINGUISTIC_TYPE_REF", "PARTICIPANT"))
        return Tier(name, kind, timed, participant, "PARENT_REF" in element.attrib, len(found) - len(timed))

    media = [
        (PurePosixPath(unquote(each.get("MEDIA_URL", "")).replace("\\", "/")), _time_ms(each.get("TIME_ORIGIN")))
        for each in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
    ]
    properties = {each.get("NAME", ""): (each.text or "").strip() for each in root.iterfind("HEADER/PROPERTY")}
    return Document(list(map(tier, root.iterfind("TIER"))), properties, media)


def _time_ms(text: str | None) -> int:
    if abs(time_ms := int(text or 0)) >= _MAX_TIME_MS:
        raise ValueError("a time is out of range")
    return time_ms
