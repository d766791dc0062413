"""A cast folder of each named person's best views, so that naming one episode names the next."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pipeline.records.results import Result
from pipeline.text.names import folder_name, is_placeholder

_VIEWS_EACH = 5
_MIN_PROBABILITY = 0.9
_MIN_SHARE_OF_BEST_QUALITY = 0.75
_MAX_VIEW_PX = 192  # in the scans of the releases that kept no record of their exports


def best_views(result: Result) -> dict[Path, int]:
    """Picture ids by file. Names carry the film's hash, so several films can add to one folder."""
    files = {}
    for person in (person for person in result.people if person.name and not is_placeholder(person.name)):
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
    """Its name already carries this film's hash. It must also be small, and encoded as a scan's views are or were."""
    earlier = cv2.imencode(".jpg", np.zeros((1, 1, 3), np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    try:
        with Image.open(path, formats=["JPEG"]) as old:
            return max(old.size) <= _MAX_VIEW_PX and any(_is_encoded_like(old, each) for each in (new, earlier))
    except (OSError, Image.DecompressionBombError):
        return False


def _is_encoded_like(picture: Image.Image, jpeg: bytes) -> bool:
    with Image.open(io.BytesIO(jpeg)) as other:
        return all(getattr(picture, part) == getattr(other, part) for part in ("applist", "quantization"))
