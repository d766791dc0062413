"""The quick pass: decode only keyframes and the pictures just after them, and find the other cuts by packet size.

A cut's own packet is mostly new picture, and it is tempting to decode it without those before it. But its few borrowed
blocks spread their errors, and can give a face another's moustache. So every picture here is decoded from its keyframe.
Each stands for the time until a packet that could hold a cut. The rest is unseen shots, with nobody in them.
"""

import math
from collections import deque
from collections.abc import Iterator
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
# A packet this large beside the last keyframe may be a cut. It is low, since a name held past a cut is a wrong name.
_MAY_BE_A_CUT = 0.2
_LEAST_SEEN_S, _LEAST_UNSEEN_S = 0.11, 0.09


class _Packet(NamedTuple):
    time_s: float  # only its place in the stream, for `windows`
    packet: av.Packet


class _Plan:
    """Which packets to decode. It runs ahead of the pictures, and leaves its findings in `wanted_s` and `doubts`."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder, self._sizes_show_cuts = decoder, decoder.stream.codec_context.name in _SIZES_SHOW_CUTS
        self.wanted_s = deque[float]()
        self.doubts = deque[tuple[float, float]]()  # a cut may lie between the two times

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
            if (is_last and not is_cut) or self._decoder.needs_every_packet:
                held = None

    def _with_cuts(self) -> Iterator[tuple[av.Packet, float, bool]]:
        frame_s = self._decoder.clock.frame_s
        latest_s, keyframe_s, gap_s, longest_gap_s, keyframe_bytes = 0.0, 0.0, 0.0, 0.0, 0
        for window in windows(map(_Packet, count(), self._decoder.clock), 0, _NEIGHBOURS):
            packet = window.now.packet
            time_s = self._decoder.stamp_of(packet) * self._decoder.clock.tick_s
            if packet.is_keyframe:  # an encoder puts one early only for a cut
                before_s, gap_s, keyframe_s = gap_s, time_s - keyframe_s, time_s
                is_cut = min(longest_gap_s - gap_s, abs(gap_s - before_s)) > 1.5 * frame_s
                longest_gap_s, keyframe_bytes = max(longest_gap_s, gap_s), packet.size
            elif is_cut := self._sizes_show_cuts and packet.size > _OF_KEYFRAME * keyframe_bytes:
                near = window.items[max(0, window.index - _NEIGHBOURS) : window.index + _NEIGHBOURS + 1]
                sizes = sorted(each.packet.size for each in near if not each.packet.is_keyframe)
                is_cut = packet.size > _OF_NEIGHBOURS * sizes[-3:][0]
            if packet.size > _MAY_BE_A_CUT * keyframe_bytes or not self._sizes_show_cuts:
                # The pictures just before this one may be stored after it.
                self.doubts.append((min(time_s, latest_s + frame_s), time_s))
            latest_s = max(latest_s, time_s)
            yield packet, time_s, is_cut

    def sure_until_s(self, time_s: float) -> float:
        """How long the shot at this time surely lasts. Times must be asked in order, once the plan has passed them."""
        while self.doubts and self.doubts[0][1] <= time_s + 1e-3:
            self.doubts.popleft()
        return max(time_s + _LEAST_SEEN_S, self.doubts[0][0] if self.doubts else math.inf)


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
        goes_on = False
        if before and (end_s := plan.sure_until_s(before.time_s)) <= sample.time_s - _LEAST_UNSEEN_S:
            yield _unseen(before, end_s)
        elif before:
            goes_on = _are_alike(before, sample)
        yield SampledSegment(sample.time_s, opens_shot=not goes_on, samples=[sample])
        before = sample
    if before and (end_s := plan.sure_until_s(before.time_s)) <= decoder.clock.end_s - _LEAST_UNSEEN_S:
        yield _unseen(before, end_s)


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
