"""The tracks as the report holds them: only what it shows, and no keys, since they are most of its data."""

from collections.abc import Sequence
from operator import attrgetter

from pipeline.records.results import Track

_FACES_SHOWN = 4
_PLAIN = (
    *("id", "shot", "start", "end", "actor", "person", "probability", "library_probability", "margin"),
    *("duplicate", "corrected", "observations", "n_eff", "boxes"),
)
_CANDIDATE = ("name", "probability")
_EVIDENCE = ("name", "prior", "photos", "views", "context", "other_faces")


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
