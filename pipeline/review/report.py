"""report.html: one page with its data, pictures, style and script inside, so that it works offline."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from pipeline.exports.palette import person_colour
from pipeline.records.results import Result
from pipeline.review.pages import link, render
from pipeline.store.correction_rows import FORMAT_VERSION, film_tag

_VIEWS_SHOWN = 4
_VIEW_PX = 72


def pictures_needed(result: Result) -> set[int]:
    return _shown_large(result) | {view for track in result.tracks for view in track.views[:_VIEWS_SHOWN]}


def report_html(result: Result, pictures: Mapping[int, bytes], folder: Path) -> str:
    film, large = Path(result.film.path), _shown_large(result)
    data = result.model_dump(include={"film", "people", "scenes", "tracks"})
    for track, entry in zip(result.tracks, data["tracks"], strict=True):
        entry |= {"anchor": track.anchor, "view_count": len(track.views), "views": track.views[:_VIEWS_SHOWN]}
    for person in data["people"]:
        person["colour"] = person_colour(person["id"])
    data["corrections"] = {"format_version": FORMAT_VERSION, "for_film": film_tag(result.film.sha256)}
    data["sources"] = [link(film, folder), film.as_uri()]
    data["pictures"] = {
        number: base64.b64encode(jpeg if number in large else _shrunk(jpeg)).decode()
        for number, jpeg in pictures.items()
    }
    return render("report.html", result=result, title=film.stem, data=data)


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
