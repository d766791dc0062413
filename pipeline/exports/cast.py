"""A cast folder of each named person's best views, so that naming one episode names the next."""

from pathlib import Path

from pipeline.records.results import Result
from pipeline.text.names import folder_name

_VIEWS_EACH = 5
_MIN_PROBABILITY = 0.9
_MIN_SHARE_OF_BEST_QUALITY = 0.75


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
