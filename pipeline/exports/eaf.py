"""An ELAN 3.0 file: a tier for each person, one for the shots, and one on which to mark them as reviewed.

`measure/eaf_labels.py` reads it back.
"""

import mimetypes
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote

from lxml import etree

from pipeline.film.record import film_tag
from pipeline.measure.eaf import Annotation, Tier
from pipeline.measure.eaf_labels import EXPORTED_KEY, FILM_KEY, FORMAT_VERSION, VERSION_KEY, shot_fingerprints
from pipeline.measure.eaf_tiers import AUTOMATIC, PERSON_TYPE, REVIEW_TYPE, SHOT_TYPE
from pipeline.records.results import Result, Span
from pipeline.text.names import as_path, tidy

_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_SCHEMA = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
_NOT_XML = re.compile("[\ufffe\uffff]")  # what `tidy` lets through
_NOT_IN_ADDRESS = re.compile(r"[%#\[\]\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def document(result: Result, to: Path, made: datetime) -> str:
    shots, *others = tiers = _tiers(result)
    spans = [span for tier in tiers for span in tier.annotations]
    root = etree.Element("ANNOTATION_DOCUMENT", nsmap={"xsi": _XSI})
    root.attrib.update({"AUTHOR": "scene-actors", "DATE": made.isoformat(timespec="seconds")})
    root.attrib.update({"FORMAT": "3.0", "VERSION": "3.0", f"{{{_XSI}}}noNamespaceSchemaLocation": _SCHEMA})

    header = etree.SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    etree.SubElement(header, "MEDIA_DESCRIPTOR", _link(as_path(result.film.path), to))
    editable = [(tier.name, span) for tier in others for span in tier.annotations]
    properties = {
        "lastUsedAnnotationId": str(len(spans)),
        VERSION_KEY: str(FORMAT_VERSION),
        FILM_KEY: film_tag(result.film.sha256),
        EXPORTED_KEY: " ".join(shot_fingerprints(shots.annotations, editable)),
    }
    for name, value in properties.items():
        etree.SubElement(header, "PROPERTY", NAME=name).text = value

    slots, numbers = _add_time_slots(root, spans), count(1)
    for tier in tiers:
        element = etree.SubElement(root, "TIER", LINGUISTIC_TYPE_REF=tier.kind, TIER_ID=tier.name)
        if tier.participant:
            element.set("PARTICIPANT", tier.participant)
        for span in tier.annotations:
            number = next(numbers)
            ends = {f"TIME_SLOT_REF{end}": slots[number, end] for end in (1, 2)}
            holder = etree.SubElement(element, "ANNOTATION")
            annotation = etree.SubElement(holder, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{number}", **ends)
            etree.SubElement(annotation, "ANNOTATION_VALUE").text = span.value
    for kind in (SHOT_TYPE, REVIEW_TYPE, PERSON_TYPE):
        etree.SubElement(
            root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="true"
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(root, encoding="unicode", pretty_print=True)}'


def _tiers(result: Result) -> list[Tier]:
    """A cast member who was not found has an empty one, to annotate on."""
    seen = {person.label: person.appearances for person in result.people}
    people: dict[str, Tier] = {}
    for label in dict.fromkeys([*seen, *(member.name for member in result.cast)]):
        name = _free(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", tidy(label)), people)
        people[name] = Tier(name, PERSON_TYPE, _annotations([(each, AUTOMATIC) for each in seen.get(label, ())]), name)
    return [
        Tier(_free("shots", people), SHOT_TYPE, _annotations([(shot, f"shot {shot.id}") for shot in result.shots])),
        Tier(_free("reviewed", people), REVIEW_TYPE, _annotations([(shot, "") for shot in result.shots])),
        *people.values(),
    ]


def _free(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else next(each for n in count(2) if (each := f"{name} ({n})") not in taken)


def _annotations(spans: Sequence[tuple[Span, str]]) -> list[Annotation]:
    """ELAN allows no time below zero, no empty span, and no overlap on a tier."""
    found, reached_ms = [], 0
    for span, value in spans:
        start_ms, end_ms = max(reached_ms, round(1000 * span.start)), round(1000 * span.end)
        if start_ms < end_ms:
            found.append(Annotation(start_ms, end_ms, value))
            reached_ms = end_ms
    return found


def _add_time_slots(root: etree._Element, spans: Sequence[Annotation]) -> dict[tuple[int, int], str]:
    """Ids by annotation number and end. No slot is shared, or dragging one edge would move another tier's."""
    ends = [(span.start_ms, number, 1) for number, span in enumerate(spans, 1)]
    ends += [(span.end_ms, number, 2) for number, span in enumerate(spans, 1)]
    order, slots = etree.SubElement(root, "TIME_ORDER"), {}
    for place, (time_ms, number, end) in enumerate(sorted(ends), 1):
        slots[number, end] = f"ts{place}"
        etree.SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{place}", TIME_VALUE=str(time_ms))
    return slots


def _link(film: Path, to: Path) -> dict[str, str]:
    """The relative address finds the film when both are moved together."""
    kind = mimetypes.guess_type(f"film{film.suffix}")[0] or ""
    whole = Path(os.path.abspath(film)).as_posix()  # noqa: PTH100 (resolve would follow links)
    address = f"file:{whole}" if whole.startswith("//") else f"file:///{whole.lstrip('/')}"
    link = {"MEDIA_URL": _escaped(address), "MIME_TYPE": kind if kind.startswith("video/") else "video/*"}
    with suppress(ValueError):  # on another drive
        relative = _escaped(Path(os.path.relpath(film, to.absolute().parent)).as_posix())
        link["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
    return link


def _escaped(address: str) -> str:
    """ELAN does not undo percent-encoding, so spaces and accents are left. Only what the schema forbids is encoded."""
    return _NOT_IN_ADDRESS.sub(lambda found: quote(os.fsencode(found[0])), address)
