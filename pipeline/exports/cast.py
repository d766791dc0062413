"""A cast folder of each named person's best views, so that naming one episode names the next."""

import io
from pathlib import Path

from PIL import Image

from pipeline.records.results import Result
from pipeline.text.names import folder_name

_VIEWS_EACH = 5
_MIN_PROBABILITY = 0.9
_MIN_SHARE_OF_BEST_QUALITY = 0.75
_MAX_VIEW_PX = 192  # in the scans of the releases that kept no record of their exports


def best_views(result: Result) -> dict[Path, int]:
    """Picture ids by file. Names carry the film's hash, so several films can add to one folder."""
    files = {}
    for person in (person for person in result.people if person.name):
        own = [track for track in result.tracks if track.person == person.id]
        sure = [track for track in own if track.probability >= _MIN_PROBABILITY] or [
            max(own, key=lambda t: t.probability)
        ]
        clearest = sorted(sure, key=lambda track: -track.quality)[:_VIEWS_EACH]
        for number, track in enumerate(clearest, 1):
            if track.quality >= _MIN_SHARE_OF_BEST_QUALITY * clearest[0].quality:
                path = Path(folder_name(person.label), f"{result.film.sha256[:8]}-{number}.jpg")
                files[path] = track.portrait or track.views[0]
    return files


def is_ours(path: Path, new: bytes) -> bool:
    """Its name already carries this film's hash. It must also be small, and encoded just as the scan's views are."""
    try:
        with Image.open(path, formats=["JPEG"]) as old, Image.open(io.BytesIO(new)) as ours:
            is_encoded_alike = all(getattr(old, part) == getattr(ours, part) for part in ("applist", "quantization"))
            return is_encoded_alike and max(old.size) <= _MAX_VIEW_PX
    except (OSError, Image.DecompressionBombError):
        return False
