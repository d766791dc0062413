"""The quick pass: decode only keyframes and the pictures just after them, and find the other cuts by packet size.

A cut's own packet is mostly new picture, and it is tempting to decode it without those before it. But its few borrowed
blocks spread their errors, and can give a face another's moustache. So every picture here is decoded from its keyframe.
Each stands for the time until the next cut, where that is known. The rest is unseen shots, with nobody in them.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import av

from pipeline.video.decode import Decoder
from pipeline.video.glance import SAME_PICTURE, Glance
from pipeline.video.render import Renderer, quarter_turns
from pipeline.video.shots import Bookmark, Sample, SampledSegment
from pipeline.video.window import windows

# VP9 and AV1 hide later pictures in earlier packets, so their sizes do not say when a cut comes.
_SIZES_SHOW_CUTS = ("h264", "hevc", "mpeg2video", "mpeg4", "vc1")
# A cut's packet is large beside the third largest of those around it, and beside the last keyframe.
_NEIGHBOURS, _OF_NEIGHBOURS, _OF_KEYFRAME = 12, 1.5, 0.4
_RUN_ON_S = 1  # the most that is decoded for the sake of one more picture
_REGULAR_GAP_S = 2  # between the keyframes that are taken, where they come by the clock and not at cuts
_REACH_S = 0.3  # of a picture where the next cut is not known for sure. Sizes miss one in six
_LEAST_UNSEEN_S = 0.09


class _Cut(NamedTuple):
    """It lies between these times, since the pictures just before a large one may be stored after it."""

    first_s: float
    last_s: float
    is_keyframe: bool


class _Packet(NamedTuple):
    time_s: float  # only its place in the stream, for `windows`
    packet: av.Packet


class _Plan:
    """Which packets to decode. It runs ahead of the pictures, and leaves its findings in `wanted_s` and `cuts`."""

    def __init__(self, decoder: Decoder) -> None:
        self._clock, self._sizes_show_cuts = decoder.clock, decoder.stream.codec_context.name in _SIZES_SHOW_CUTS
        self.wanted_s, self.cuts = deque[float](), deque[_Cut]()

    def packets(self) -> Iterator[av.Packet | None]:
        """None ends a run."""
        taken_s = -math.inf
        held: list[av.Packet] | None = None  # since the last picture that was taken, while another may be
        for packet, time_s, is_cut in self._with_cuts():
            if packet.is_keyframe:
                held = [] if is_cut or time_s - taken_s >= _REGULAR_GAP_S else None
            if held is None:
                continue
            held.append(packet)
            is_last = time_s - taken_s >= _RUN_ON_S and not packet.is_keyframe
            if packet.is_keyframe or (is_cut and time_s > taken_s) or (is_last and not self._sizes_show_cuts):
                self.wanted_s.append(taken_s := time_s)
                yield from [None, *held] if packet.is_keyframe else held
                held = []
            if is_last and not is_cut:
                held = None

    def _with_cuts(self) -> Iterator[tuple[av.Packet, float, bool]]:
        latest_s, keyframe_s, gap_s, longest_gap_s, slack_s = 0.0, 0.0, 0.0, 0.0, 1.5 * self._clock.frame_s
        keyframe_bytes = 0
        for window in windows(map(_Packet, count(), self._clock), 0, _NEIGHBOURS):
            packet = window.now.packet
            time_s = (packet.pts or 0) * self._clock.tick_s
            if packet.is_keyframe:  # an encoder puts one early only for a cut
                before_s, gap_s, keyframe_s = gap_s, time_s - keyframe_s, time_s
                is_cut = gap_s < longest_gap_s - slack_s and abs(gap_s - before_s) > slack_s
                longest_gap_s, keyframe_bytes = max(longest_gap_s, gap_s), packet.size
            elif is_cut := self._sizes_show_cuts and packet.size > _OF_KEYFRAME * keyframe_bytes:
                near = window.items[max(0, window.index - _NEIGHBOURS) : window.index + _NEIGHBOURS + 1]
                sizes = sorted(each.packet.size for each in near if not each.packet.is_keyframe)
                is_cut = packet.size > _OF_NEIGHBOURS * sizes[-3:][0]
            if is_cut:
                self.cuts.append(_Cut(min(time_s, latest_s + self._clock.frame_s), time_s, packet.is_keyframe))
            latest_s = max(latest_s, time_s)
            yield packet, time_s, is_cut


def skimmed(decoder: Decoder, renderer: Renderer) -> Iterator[tuple[SampledSegment, Bookmark | None]]:
    """As `shots.segments`, with one picture in each."""
    current = None
    for following in _segments(decoder, renderer):
        if current:
            current.end_s = following.start_s
            yield current, Bookmark(following.start_s, following.start_s)
        current = following
    if current:
        yield current, None


def _segments(decoder: Decoder, renderer: Renderer) -> Iterator[SampledSegment]:
    plan, before = _Plan(decoder), None
    for sample in _samples(decoder, plan, renderer):
        cuts = []
        while plan.cuts and plan.cuts[0].last_s <= sample.time_s + 1e-3:
            cuts.append(plan.cuts.popleft())
        if before is None:
            yield SampledSegment(sample.time_s, opens_shot=True, samples=[sample])
        elif not cuts and _are_alike(before, sample):
            yield SampledSegment((before.time_s + sample.time_s) / 2, opens_shot=False, samples=[sample])
        else:
            if sample.time_s - (end_s := _end_s(before, cuts)) >= _LEAST_UNSEEN_S:
                yield _unseen(before, end_s)
            yield SampledSegment(sample.time_s, opens_shot=True, samples=[sample])
        before = sample
    if before and (end_s := _end_s(before, plan.cuts)) < decoder.clock.end_s - _LEAST_UNSEEN_S:
        yield _unseen(before, end_s)


def _end_s(sample: Sample, cuts: Sequence[_Cut]) -> float:
    """An encoder that gives the next cut a keyframe would have given one to any before it."""
    reach_s = math.inf if cuts and cuts[0].is_keyframe else _REACH_S
    return max(sample.time_s + 0.01, min(sample.time_s + reach_s, cuts[0].first_s if cuts else math.inf))


def _samples(decoder: Decoder, plan: _Plan, renderer: Renderer) -> Iterator[Sample]:
    for time_s, frame in decoder.frames_of(plan.packets()):
        is_wanted = False
        while plan.wanted_s and plan.wanted_s[0] <= time_s + 1e-3:
            is_wanted = bool(plan.wanted_s.popleft() > time_s - 4 * decoder.clock.frame_s)
        if is_wanted and not frame.is_corrupt:
            yield Sample(time_s, renderer.shrunk(frame), quarter_turns(frame), renderer.thumbnail(frame))


def _are_alike(before: Sample, after: Sample) -> bool:
    return Glance(before.time_s, before.thumbnail).match(Glance(after.time_s, after.thumbnail)) > SAME_PICTURE


def _unseen(before: Sample, start_s: float) -> SampledSegment:
    """It borrows the last picture to stand for it in lists, and is not searched."""
    sample = Sample(start_s, before.frame, before.quarter_turns, before.thumbnail)
    return SampledSegment(start_s, opens_shot=True, samples=[sample], is_unseen=True)
