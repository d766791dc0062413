"""Claim an OUT for a film that is known by its pictures."""

from pathlib import Path

from pipeline.base.progress import Progress
from pipeline.processing.recognise import looks_like_the_scan
from pipeline.records.pictures import Reading
from pipeline.store.claims import claim
from pipeline.store.film_record import FilmRecord
from pipeline.store.hashing import file_stamp
from pipeline.store.out import OutFolder
from pipeline.video.identify import read_film


def claim_by_pictures(
    out: OutFolder,
    film: Path,
    overwrite: bool,
    progress: Progress,
    *,
    known: Reading | None = None,
    is_recognised: bool | None = None,
) -> FilmRecord:
    """Under the lock. `known` and `is_recognised` save reading or decoding the film again, if it is unchanged."""
    is_fresh = known is not None and known.pictures is not None and known.stamp[:3] == file_stamp(film)[:3]

    def read(path: Path) -> Reading:
        return known if known and is_fresh else read_film(path)

    def looks_the_same(reading: Reading) -> bool:
        return is_recognised if is_fresh and is_recognised is not None else looks_like_the_scan(out, film, reading)

    return claim(out, film, overwrite, progress, read, looks_the_same)
