"""report.html: one page with its data, pictures, style and script inside, so that it works offline."""

import base64
import io
import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from PIL import Image

from pipeline.files import batch_options
from pipeline.outputs.pages import link, render
from pipeline.outputs.palette import COLOURS
from pipeline.records.results import BodyTrack, Result, Track
from pipeline.records.scan import eye_grid
from pipeline.records.settings import MODEL_ROLES
from pipeline.scanning.scan_file import ScanFile
from pipeline.text.names import as_path, printable

_LANDMARKS = 5
_VIEW_PX = 64
_VIEWS_BLOCK = b'<script type="application/json" id="faces">'
_FACES_SHOWN = 4
_PLAIN = (
    *("id", "shot", "start", "end", "actor", "person", "probability", "library_probability", "margin"),
    *("duplicate", "corrected", "observations", "n_eff", "boxes", "joined_to"),
)
_CANDIDATE = ("name", "probability")
_EVIDENCE = ("name", "prior", "photos", "views", "context", "other_faces")


def views_in(report: Path) -> dict[int, str]:
    """The small pictures of an earlier page for the same scan. Making them is most of a page's cost."""
    with suppress(OSError, ValueError, AttributeError):
        block = report.read_bytes().partition(_VIEWS_BLOCK)[2].partition(b"</script>")[0]
        return {int(number): text for number, text in json.loads(block).items()}
    return {}


def report_html(result: Result, scan: ScanFile, folder: Path, views: Mapping[int, str]) -> str:
    """`views` holds small pictures that are made already."""
    film, large = as_path(result.film.path), _shown_large(result)
    small = sorted(_shown_small(result) - large)
    pictures = scan.pictures(large | {number for number in small if number not in views})
    extras = {
        "sources": [link(film, folder), film.absolute().as_uri()],  # another system's path is not absolute here
        "landmarks": _landmarks(result, scan),
        "pictures": {number: base64.b64encode(pictures.get(number, b"")).decode() for number in sorted(large)},
    }
    shrunk = {
        number: views[number] if number in views else base64.b64encode(_shrunk(pictures.get(number, b""))).decode()
        for number in small
    }
    library = next((each for each in folder.resolve().parents if (each / batch_options.FILE_NAME).is_file()), None)
    index = link(library / "index.html", folder) if library else None
    title = printable(film.stem)
    data = film_data(result) | {"tracks": as_rows(result.tracks), "body_tracks": _known_bodies(result)}
    return render("report.html", title=title, index=index, data=data, extras=extras, faces=shrunk)


def film_data(result: Result) -> dict[str, object]:
    """What the components of both the report and the app are given."""
    across, down = eye_grid(result.film.stereo.layout if result.film.stereo else None)
    models = [result.provenance[role]["name"] for role in MODEL_ROLES if role in result.provenance]
    parts = {
        name: getattr(result, name)
        for name in ("film", "warnings", "people", "cast", "scenes", "shots", "tracks", "body_tracks")
    }
    return {
        **parts,
        "colours": COLOURS,
        "eyes": [across, down],
        "is_estimate": result.times_are_estimates,
        "models": models,
    }


def _landmarks(result: Result, scan: ScanFile) -> list[tuple[int, float]]:
    """Keyframes and their times, by which the page can tell whether a file that it is given is this film."""
    spread = result.scenes[:: 1 + len(result.scenes) // _LANDMARKS]
    with suppress(sqlite3.DatabaseError):  # a damaged segment is no reason to lose the report
        return list(scan.keyframe_times([scene.keyframe for scene in spread]).items())
    return []


def _shown_small(result: Result) -> set[int]:
    bodies = {body.picture for body in _known_bodies(result) if body.picture}
    return bodies | {view for track in result.tracks for view in faces_of(track)}


def _known_bodies(result: Result) -> list[BodyTrack]:
    """The rest are only worth showing where they can be named."""
    return [body for body in result.body_tracks if body.person or body.actor]


def _shown_large(result: Result) -> set[int]:
    return {person.picture for person in result.people} | {scene.keyframe for scene in result.scenes}


def _shrunk(jpeg: bytes) -> bytes:
    """Thousands of views make up most of a feature film's page. At this size, WebP takes a third of JPEG's room."""
    buffer = io.BytesIO()
    try:
        with Image.open(io.BytesIO(jpeg)) as image:
            image.draft("RGB", (_VIEW_PX, _VIEW_PX))
            image.thumbnail((_VIEW_PX, _VIEW_PX))
            image.save(buffer, "WEBP", quality=50, method=2)
    except OSError:  # a damaged thumbnail is no reason to lose the report
        return b""
    return buffer.getvalue()


def faces_of(track: Track) -> list[int]:
    """The ids of the pictures that are shown, the sharpest first, as in `facesOf`."""
    return list(dict.fromkeys([track.portrait or track.views[0], *track.views[1:_FACES_SHOWN]]))


def as_rows(tracks: Sequence[Track]) -> dict[str, object]:
    """For `tracksFrom` in report.js."""
    plain, candidate, evidence = (attrgetter(*fields) for fields in (_PLAIN, _CANDIDATE, _EVIDENCE))
    rows = [
        (
            faces_of(track),
            [*map(candidate, track.candidates)],
            track.runner_up and candidate(track.runner_up),
            track.evidence and evidence(track.evidence),
            *plain(track),
        )
        for track in tracks
    ]
    return {"fields": {"plain": _PLAIN, "candidate": _CANDIDATE, "evidence": _EVIDENCE}, "rows": rows}
