"""FCPXML for Final Cut Pro and Resolve: an event of clips, with a keyword range for each appearance.

This is version 1.8, since later ones move a file's address to where older readers do not look.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from lxml import etree

from pipeline.exports.editors_xml import Element, add, document
from pipeline.exports.footage import Clip, Seen
from pipeline.exports.selects import Select, Timeline, timelines_by_rate

_CONFORMABLE_RATES = ("23.98", "24", "25", "29.97", "30", "47.95", "48", "50", "59.94", "60")


def event_xml(name: str, clips: Sequence[Clip]) -> str:
    """With a project of the whole clips, because Resolve imports a timeline and not an event."""
    whole = [Select(clip, 0, clip.clock.film.duration, tuple(clip.appearances)) for clip in clips]
    return _document(name, clips, timelines_by_rate(name, whole))


def timeline_xml(timeline: Timeline) -> str:
    return _document(timeline.name, list(dict.fromkeys(select.clip for select in timeline.selects)), [timeline])


def _document(name: str, clips: Sequence[Clip], timelines: Sequence[Timeline]) -> str:
    root = etree.Element("fcpxml", version="1.8")
    resources = _Resources(add(root, "resources"))
    event = add(add(root, "library"), "event", name=name)  # Resolve refuses a file that has no library
    for clip in clips:
        element = resources.add_clip(event, clip, 0, _time(clip.clock.length, clip.clock.rate))
        for seen in clip.appearances:
            _add_range(element, "keyword", clip, seen, _keyword(seen.label))
        _add_shot_keywords(element, clip, clip.appearances)
    for label in sorted({word for clip in clips for seen in clip.appearances for word in (seen.label, *seen.keywords)}):
        add(event, "keyword-collection", name=_keyword(label))
    for timeline in timelines:
        _add_project(event, timeline, resources)
    return document(root)


def _add_project(event: Element, timeline: Timeline, resources: "_Resources") -> None:
    rate = timeline.rate
    sequence = add(
        add(event, "project", name=timeline.name),
        "sequence",
        format=resources.format(rate, timeline.size_px, Fraction(1)),
        duration=_time(timeline.length, rate),
        tcStart=_time(timeline.start, rate),
        tcFormat="DF" if timeline.drop_frame else "NDF",
        audioLayout="stereo",
        audioRate="48k",
    )
    spine = add(sequence, "spine")
    for select, place in timeline.placed():
        own_rate = select.clip.clock.rate
        element = resources.add_clip(spine, select.clip, select.frames.start, _time(len(place), rate))
        element.set("offset", _time(timeline.start + place.start, rate))
        if own_rate != rate and (spelt := f"{float(own_rate):.4g}") in _CONFORMABLE_RATES:
            add(element, "conform-rate", scaleEnabled=0, srcFrameRate=spelt)  # or Final Cut changes its speed
        for seen in select.appearances:  # for readers that take only the timeline, some of which know no keywords
            _add_range(element, "keyword", select.clip, seen, _keyword(seen.label))
            _add_range(element, "marker", select.clip, seen, seen.label)
        _add_shot_keywords(element, select.clip, select.appearances)


def _add_shot_keywords(parent: Element, clip: Clip, appearances: Sequence[Seen]) -> None:
    """Once for a shot, across all its appearances."""
    for _, in_shot in groupby(appearances, lambda seen: seen.shot):
        first, *others = in_shot
        whole = replace(first, end_s=max(seen.end_s for seen in (first, *others)), role=None)
        for word in first.keywords:
            _add_range(parent, "keyword", clip, whole, word)


def _add_range(parent: Element, tag: str, clip: Clip, seen: Seen, text: str) -> None:
    clock = clip.clock
    frames = clock.frames(seen.start_s, seen.end_s)
    start, duration = _time(clock.start + frames.start, clock.rate), _time(len(frames), clock.rate)
    add(parent, tag, start=start, duration=duration, value=text, note=seen.role)


class _Resources:
    """Each format and asset is declared once, when it is first needed."""

    def __init__(self, element: Element) -> None:
        self._element = element
        self._ids: dict[object, str] = {}

    def format(self, rate: Fraction, size_px: tuple[int, int], aspect: Fraction) -> str:
        if (key := (rate, size_px, aspect)) not in self._ids:
            shape = {"paspH": aspect.numerator, "paspV": aspect.denominator} if aspect != 1 else {}
            self._declare(key, "format", frameDuration=_time(1, rate), width=size_px[0], height=size_px[1], **shape)
        return self._ids[key]

    def add_clip(self, parent: Element, clip: Clip, first_frame: int, duration: str) -> Element:
        clock, media = clip.clock, clip.media
        format = self.format(clock.rate, media.stored_px, media.pixel_aspect)
        if clip not in self._ids:
            self._declare_asset(clip, format)
        return add(
            parent,
            "asset-clip",
            name=clip.name,
            ref=self._ids[clip],
            format=format,
            start=_time(clock.start + first_frame, clock.rate),
            duration=duration,
            tcFormat="DF" if clock.drop_frame else "NDF",
            audioRole="dialogue" if media.sound else None,
        )

    def _declare_asset(self, clip: Clip, format: str) -> None:
        clock, sound = clip.clock, clip.media.sound
        self._declare(
            clip,
            "asset",
            name=clip.name,
            src=clip.url,
            start=_time(clock.start, clock.rate),
            duration=_time(clock.length, clock.rate),
            hasVideo=1,
            format=format,
            hasAudio=1 if sound else None,
            audioSources=len(sound) or None,
            audioChannels=clip.media.channels or None,
            audioRate=sound[0].rate_hz if sound else None,
        )

    def _declare(self, key: object, tag: str, **attributes: object) -> None:
        self._ids[key] = f"r{len(self._ids) + 1}"
        add(self._element, tag, id=self._ids[key], **attributes)


def _time(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"


def _keyword(label: str) -> str:
    """A comma starts another keyword, and the format has no escape for it."""
    return label.replace(",", "\N{SINGLE LOW-9 QUOTATION MARK}")
