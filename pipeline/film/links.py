"""library.json: which person of the library each of a film's people is, and what the library calls them.

It lives in the film's OUT, so ids and names go wherever the folder goes, and the library's index can be made again.
"""

from contextlib import suppress

from pipeline.files.writing import DamagedFile, read_versioned
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.records.library import LINKS_VERSION, FilmLinks


def read_links(out: OutFolder) -> FilmLinks | None:
    """None if it is missing or damaged: the library's index has the faces from which to make it again."""
    with suppress(DamagedFile):
        return read_versioned(out.library_file, FilmLinks, LINKS_VERSION, "list of library people", "")
    return None


def on_present_clock(links: FilmLinks, start_s: float, inputs: Inputs) -> FilmLinks:
    """With the anchors moved as far as remuxing has moved the pictures. `start_s` is the first picture's time."""
    record, start_ms = inputs.film_record, round(1000 * start_s)
    hidden_ms = record.hidden_ms if record and record.pictures else None
    shift_ms = start_ms - links.start_ms
    if hidden_ms is not None and links.hidden_ms is not None:
        shift_ms -= hidden_ms - links.hidden_ms
    moved = [
        link.model_copy(update={"anchors": [(time_ms + shift_ms, x, y) for time_ms, x, y in link.anchors]})
        for link in links.links
    ]
    return links.model_copy(update={"start_ms": start_ms, "hidden_ms": hidden_ms, "links": moved})
