"""report.html: one page with its data, pictures, style and script inside, so that it works offline."""

import base64
import io
import json
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from PIL import Image

from pipeline.exports.palette import person_colour
from pipeline.records.results import Result
from pipeline.review.pages import link, render
from pipeline.store.correction_rows import FORMAT_VERSION, film_tag
from pipeline.text.names import as_path, printable

_VIEWS_SHOWN = 4
_VIEW_PX = 72
_VIEWS_BLOCK = b'<script type="application/json" id="views">'


def pictures_needed(result: Result, views: Container[int] = ()) -> set[int]:
    return _shown_large(result) | {view for view in _shown_small(result) if view not in views}


def views_in(report: Path) -> dict[int, str]:
    """The small pictures of an earlier page for the same scan. Making them is most of a page's cost."""
    with suppress(OSError, ValueError, AttributeError):
        block = report.read_bytes().partition(_VIEWS_BLOCK)[2].partition(b"</script>")[0]
        return {int(number): text for number, text in json.loads(block).items()}
    return {}


def report_html(
    result: Result, pictures: Mapping[int, bytes], folder: Path, views: Mapping[int, str] | None = None
) -> str:
    film, large, views = as_path(result.film.path), _shown_large(result), views or {}
    data = result.model_dump(include={"film", "people", "scenes", "tracks"})
    for track, entry in zip(result.tracks, data["tracks"], strict=True):
        entry |= {"anchor": track.anchor, "view_count": len(track.views), "views": track.views[:_VIEWS_SHOWN]}
    for person in data["people"]:
        person["colour"] = person_colour(person["id"])
    data["corrections"] = {"format_version": FORMAT_VERSION, "for_film": film_tag(result.film.sha256)}
    data["sources"] = [link(film, folder), film.as_uri()]
    data["pictures"] = {number: base64.b64encode(pictures.get(number, b"")).decode() for number in sorted(large)}
    small = {
        number: views[number] if number in views else base64.b64encode(_shrunk(pictures.get(number, b""))).decode()
        for number in sorted(_shown_small(result) - large)
    }
    return render("report.html", result=result, title=printable(film.stem), data=data, views=small)


def _shown_small(result: Result) -> set[int]:
    return {view for track in result.tracks for view in track.views[:_VIEWS_SHOWN]}


def _shown_large(result: Result) -> set[int]:
    return {person.picture for person in result.people} | {scene.keyframe for scene in result.scenes}


def _shrunk(jpeg: bytes) -> bytes:
    """Thousands of views make up most of a feature film's page."""
    buffer = io.BytesIO()
    try:
        with Image.open(io.BytesIO(jpeg)) as image:
            image.thumbnail((_VIEW_PX, _VIEW_PX))
            image.save(buffer, "JPEG", quality=75, optimize=True)
    except OSError:  # a damaged thumbnail is no reason to lose the report
        return b""
    return buffer.getvalue()
