"""The frames of some stretches of a film, at a steady rate, with none from outside them."""

from collections.abc import Iterable, Iterator, Sequence

import av

_PAST_A_TIE_S = 1e-7  # a time halfway between two frames goes to the later


def excerpts(
    frames: Iterable[tuple[float, av.VideoFrame]], spans_s: Sequence[tuple[float, float]], frame_s: float, step_s: float
) -> Iterator[tuple[int, float, av.VideoFrame]]:
    """For every `step_s` of each span: the span's place, the film's time, and the frame to show.

    A span's ends go to the nearest frames. A cut is a frame's own time, so it stays exact at a variable rate too.
    """
    place, steps, origin_s = 0, 0, 0.0
    for time_s, next_s, frame in _lasting(frames, frame_s):
        reach_s = min(frame_s, next_s - time_s) / 2  # how far an end may move to meet this frame's start or end
        while place < len(spans_s) and spans_s[place][0] + _PAST_A_TIE_S < next_s - reach_s:
            start_s, end_s = spans_s[place]
            if not steps:
                if time_s > end_s + frame_s:  # damage has taken all of it
                    place += 1
                    continue
                origin_s = time_s if start_s < time_s + reach_s else start_s
            is_last = end_s + _PAST_A_TIE_S < next_s + reach_s
            until_s = end_s if end_s < next_s - reach_s else next_s
            while not steps or origin_s + (steps + 0.5) * step_s < until_s:
                yield place, origin_s + steps * step_s, frame
                steps += 1
            if not is_last:
                break
            place, steps = place + 1, 0
        if place == len(spans_s):
            return


def _lasting(
    frames: Iterable[tuple[float, av.VideoFrame]], frame_s: float
) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Each with the time at which the next takes its place."""
    held = None
    for time_s, frame in frames:
        if held:
            yield held[0], time_s, held[1]
        held = time_s, frame
    if held:
        yield held[0], held[0] + frame_s, held[1]
