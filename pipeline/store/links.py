"""library.json: which person of the library each of a film's people is, and what the library calls them.

It lives in the film's OUT, so ids and names go wherever the folder goes, and the library's index can be made again.
"""

from contextlib import suppress

from pipeline.records.library import LINKS_VERSION, FilmLinks
from pipeline.store.files import DamagedFile, read_versioned
from pipeline.store.out import OutFolder


def read_links(out: OutFolder, start_s: float | None = None) -> FilmLinks | None:
    """With anchors on the clock whose first picture is at `start_s`, if given. A lost file can be made again."""
    with suppress(DamagedFile):
        links = read_versioned(out.library_file, FilmLinks, LINKS_VERSION, "list of library people", "")
        if start_s is not None and (shift_ms := round(1000 * start_s) - links.start_ms):
            links.start_ms += shift_ms
            for link in links.links:
                link.anchors = [(time_ms + shift_ms, x, y) for time_ms, x, y in link.anchors]
        return links
    return None
