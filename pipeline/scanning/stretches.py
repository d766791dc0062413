"""Stretches of a film in which a scan may have missed faces, and the warnings that give their times."""

from collections.abc import Iterable, Sequence

from pipeline.base.limits import MAX_FACES_IN_FRAME
from pipeline.text.clock import clock
from pipeline.video.packets import DamageLog

Stretch = tuple[float, float]  # start_s, end_s
_MAX_WARNINGS = 20  # of each kind


def merged(*lists: Iterable[Sequence[float]]) -> list[Stretch]:
    """In order, with neighbours joined."""
    log = DamageLog()
    for start_s, end_s in sorted((start_s, end_s) for stretches in lists for start_s, end_s in stretches):
        log.add(start_s, end_s)
    return log.stretches


def damage_warnings(stretches: list[Stretch]) -> list[str]:
    return _warnings(stretches, "The film is damaged or missing {times}; faces there may be lost.", "are damaged")


def crowd_warnings(stretches: list[Stretch]) -> list[str]:
    crowd = f"more than {MAX_FACES_IN_FRAME} faces in a frame, the limit"
    return _warnings(stretches, f"The film has {crowd}, {{times}}; that stretch was skipped.", f"have {crowd}")


def _warnings(stretches: list[Stretch], of_each: str, of_the_rest: str) -> list[str]:
    warnings = [
        of_each.format(times=f"from {clock(max(0, start_s), 2)} to {clock(max(0, end_s), 2)}")
        for start_s, end_s in stretches[:_MAX_WARNINGS]
    ]
    if rest := stretches[_MAX_WARNINGS:]:
        between = f"between {clock(rest[0][0])} and {clock(rest[-1][1])}"
        warnings.append(f"{len(rest)} more stretches {of_the_rest}, {between}.")
    return warnings
