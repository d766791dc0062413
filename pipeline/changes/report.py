"""Say what a change did: which tracks went from whom to whom."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.records.results import BodyTrack, Result, Track
from pipeline.text.lists import counted

UNLISTED, REJECTED = "unnamed", "not a face"
_MAX_TRACKS_LISTED = 8


@dataclass(frozen=True)
class Move:
    """Tracks that went together. With `was` equal to `now`, a correction that agreed was added or taken away."""

    was: str  # a person's label, "unnamed" for a face that is not listed as a person, or "not a face"
    now: str
    tracks: tuple[int, ...]
    seconds: float
    is_direct: bool  # the user changed these tracks; otherwise they followed from the correction of others
    is_corrected: bool  # now


def what_changed(before: Result, after: Result) -> list[Move]:
    """The direct moves come first, and then the longest."""
    old, new = ({track.id: track for track in result.all_tracks()} for result in (before, after))
    old_labels, new_labels = _labels(before, old), _labels(after, new)
    # Bodies come and go with any correction. If the results differ by none, one was rejected or restored.
    has_same_faces, is_about_rejecting = before.tracks == after.tracks, _answered(before) == _answered(after)
    moved: dict[tuple[str, str, bool, bool], list[Track | BodyTrack]] = defaultdict(list)
    for number, track in sorted((old | new).items()):
        can_be_rejected = isinstance(track, Track) or (track.corrected and has_same_faces) or is_about_rejecting
        was, now = (each.get(number, REJECTED if can_be_rejected else UNLISTED) for each in (old_labels, new_labels))
        was_corrected, is_corrected = (t[number].corrected if number in t else can_be_rejected for t in (old, new))
        if (was, was_corrected) != (now, is_corrected):
            moved[was, now, was_corrected or is_corrected, is_corrected].append(track)
    # A name for a whole person corrects no face, but it takes most of their tracks from one label to another.
    had, has = Counter(old_labels.values()), Counter(new_labels.values())

    def is_whole(was: str, now: str, count: int) -> bool:
        corrected = (track for each in (False, True) for track in moved.get((was, now, True, each), ()))
        is_by_track = any(isinstance(track, Track) for track in corrected)
        is_most = (not has[was] and 2 * count > had[was]) or (not had[now] and 2 * count > has[now])
        return is_most and not is_by_track and UNLISTED not in (was, now)

    moves = [
        Move(
            was,
            now,
            tuple(track.id for track in tracks),
            round(sum(track.end - track.start for track in tracks), 3),
            is_direct or is_whole(was, now, len(tracks)),
            is_corrected,
        )
        for (was, now, is_direct, is_corrected), tracks in moved.items()
    ]
    return sorted(moves, key=lambda move: (not move.is_direct, -move.seconds))


def _answered(result: Result) -> list[Track | BodyTrack]:
    return [*result.tracks, *(body for body in result.body_tracks if body.corrected)]


def _labels(result: Result, tracks: Mapping[int, Track | BodyTrack]) -> dict[int, str]:
    """By track."""
    of_people, pictures = result.labels(), {track.id: "a picture" for track in result.picture_tracks}
    return {t.id: of_people.get(t.person or 0) or t.actor or UNLISTED for t in tracks.values()} | pictures


def moves_text(moves: Sequence[Move], *, with_numbers: bool = True) -> str:
    """The tracks' numbers are for giving to `name`."""
    lines = [_sentence(move, with_numbers) for move in moves if move.is_direct]
    if others := [f"  {_sentence(move, with_numbers)}" for move in moves if not move.is_direct]:
        return "\n".join([*lines, "Other tracks changed as a consequence:", *others])
    return "\n".join([*lines, "No other track changed."]) if lines else "No track changed."


def _sentence(move: Move, with_numbers: bool) -> str:
    if move.was == move.now:
        what = f"{move.now} is {'confirmed' if move.is_corrected else 'no longer confirmed'}"
    elif move.was == REJECTED:
        what = f"{move.now} is no longer rejected"
    else:
        what = f"{move.was} was rejected" if move.now == REJECTED else f"{move.was} became {move.now}"
    listed = ", ".join(f"track:{track}" for track in move.tracks[:_MAX_TRACKS_LISTED])
    more = " and others" if move.tracks[_MAX_TRACKS_LISTED:] else ""
    numbers = f" ({listed}{more})" if with_numbers else ""
    return f"{what}: {counted(len(move.tracks), 'track')}, {move.seconds:.1f} s{numbers}."
