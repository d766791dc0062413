"""Results from before libraries had people."""

from pipeline.records.results import Result


def lacks_person_probabilities(result: Result) -> bool:
    """A library's name needs them, so such a result is resolved again when a library first reads it."""
    return any(track.person and track.person_probability is None for track in result.tracks)
