"""Changes in words, for the terminal and for notes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pipeline.identity.moves import REJECTED, Move
from pipeline.records.annotations import Change

_MAX_TRACKS_LISTED = 8
_MAX_ANSWERS_LISTED = 4
_FLAGS = {"unknown": "--unknown", "reject": "--reject"}


def moves_text(moves: Sequence[Move], *, with_numbers: bool = True) -> str:
    """The tracks' numbers are for giving to `name`."""
    lines = [_sentence(move, with_numbers) for move in moves if move.is_direct]
    if others := [f"  {_sentence(move, with_numbers)}" for move in moves if not move.is_direct]:
        return "\n".join([*lines, "Other tracks changed as a consequence:", *others])
    return "\n".join([*lines, "No other track changed."]) if lines else "No track changed."


def change_title(change: Change) -> str:
    return f"{f'change {change.number}' if change.number else 'a change with no number'} ({answers_text(change)})"


def answers_text(change: Change, words: Mapping[str, str] = _FLAGS) -> str:
    """`words` stand for the actions that give no name."""
    answers = Counter(each.name or words[each.action] for each in change.corrections)
    listed = [f"{answer}, {_tracks(count)}" for answer, count in answers.most_common(_MAX_ANSWERS_LISTED)]
    more = len(answers) - len(listed)
    return "; ".join([*listed, f"{more} more"] if more else listed)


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
    return f"{what}: {_tracks(len(move.tracks))}, {move.seconds:.1f} s{numbers}."


def _tracks(count: int) -> str:
    return f"{count} track{'' if count == 1 else 's'}"
