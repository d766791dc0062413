"""Final Cut Pro 7's XML, which Premiere imports: a bin for each person, with a clip for each appearance.

A clip is the whole file with its in and out marked, which leaves the editor room to trim. The format's other way, a
subclip's offsets, is counted differently by different programs.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, count

from lxml import etree

from pipeline.exports.editors_xml import Element, add, document
from pipeline.exports.footage import Clip
from pipeline.exports.selects import Select, Timeline, timelines_by_rate
from pipeline.text.timecode import frames_to_timecode

_SEQUENCE_SOUND_HZ = 48_000
_WIDER_THAN_4_BY_3 = 1.5
_PIXEL_SHAPES = {  # by the stored size
    (720, 480): "NTSC-601",
    (720, 486): "NTSC-601",
    (720, 576): "PAL-601",
    (960, 720): "HD-(960x720)",
    (1280, 1080): "HD-(1280x1080)",
    (1440, 1080): "HD-(1440x1080)",
}


def bins_xml(name: str, clips: Sequence[Clip]) -> str:
    """Each bin also has its clips end to end, as a sequence."""
    by_person = defaultdict(list)
    for clip in clips:
        for seen in clip.appearances:
            by_person[seen.label].append(Select.of(clip, seen))
    root, writer = etree.Element("xmeml", version="4"), _Writer(chain(*by_person.values()))
    bins = _add_folder(root, "project", name)
    for label, selects in sorted(by_person.items()):
        children = _add_folder(bins, "bin", label)
        for timeline in timelines_by_rate(label, selects):  # first, for readers that look for files only here
            writer.add_sequence(children, timeline)
        for select in selects:
            writer.add_clip(children, select)
    return document(root)


def timeline_xml(timeline: Timeline) -> str:
    root = etree.Element("xmeml", version="4")
    _Writer().add_sequence(root, timeline)
    return document(root)


class _Writer:
    """A file is described where it is first used, and is an id from then on."""

    def __init__(self, in_bins: Iterable[Select] = ()) -> None:
        self._numbers = count(1)
        self._file_ids: dict[Clip, str] = {}
        self._master_ids = {select: f"masterclip-{number}" for number, select in enumerate(in_bins, 1)}

    def add_clip(self, parent: Element, select: Select) -> None:
        clip, [seen], frames = select.clip, select.appearances, select.frames
        master_id = self._master_ids[select]
        element = add(parent, "clip", id=master_id)
        _add_all(element, {"masterclipid": master_id, "ismasterclip": "TRUE", "name": clip.name})
        add(element, "duration", clip.clock.length)
        _add_rate(element, clip.clock.rate)
        _add_all(element, {"in": frames.start, "out": frames.stop})
        media = add(element, "media")
        tracks = [add(add(media, "video"), "track")]
        if clip.media.sound:
            audio = add(media, "audio")
            tracks += [add(audio, "track") for _ in range(clip.media.channels)]
        self._add_items(tracks, [0] * len(tracks), select, clip.clock.rate, None)
        notes = {"description": seen.label + (f" ({seen.role})" if seen.role else ""), "shottake": seen.shot}
        _add_all(add(element, "logginginfo"), notes | {"lognote": clip.clock.timecode(frames.start)})
        _add_all(add(element, "comments"), {f"mastercomment{n}": word for n, word in enumerate(seen.keywords, 1)})

    def add_sequence(self, parent: Element, timeline: Timeline) -> None:
        sequence, rate = add(parent, "sequence", id=f"sequence-{next(self._numbers)}"), timeline.rate
        _add_all(sequence, {"name": timeline.name, "duration": timeline.length})
        _add_rate(sequence, rate)
        _add_timecode(sequence, timeline.start, rate, timeline.drop_frame)
        media = add(sequence, "media")
        video = add(media, "video")
        add(_add_picture(add(video, "format"), rate, timeline.size_px), "pixelaspectratio", "square")
        tracks = [add(video, "track")]
        if channels := max(select.clip.media.channels for select in timeline.selects):
            audio = add(media, "audio")
            add(add(add(audio, "format"), "samplecharacteristics"), "samplerate", _SEQUENCE_SOUND_HZ)
            tracks += [add(audio, "track") for _ in range(channels)]
        counts = [0] * len(tracks)
        for select, place in timeline.placed():
            self._add_items(tracks, counts, select, rate, place)

    def _add_items(
        self, tracks: Sequence[Element], counts: list[int], select: Select, rate: Fraction, place: range | None
    ) -> None:
        """The picture and each channel of sound, linked. `counts` is the items on each track so far.

        In a sequence, in and out are read at the sequence's rate, whatever the item says.
        """
        clip, frames = select.clip, select.frames_at(rate)
        sources = [("video", 1), *(("audio", channel + 1) for channel in range(clip.media.channels))]
        ids = [f"clipitem-{next(self._numbers)}" for _ in sources]
        counts[: len(sources)] = [items + 1 for items in counts[: len(sources)]]
        is_stereo = [stream.channels for stream in clip.media.sound] == [2]
        for track, item_id, (kind, index) in zip(tracks, ids, sources, strict=False):
            item = add(track, "clipitem", id=item_id)
            if select in self._master_ids:
                add(item, "masterclipid", self._master_ids[select])
            length = max(frames.stop, int(clip.clock.length * rate / clip.clock.rate))
            _add_all(item, {"name": clip.name, "duration": length})
            _add_rate(item, rate)
            _add_all(item, {"start": place.start, "end": place.stop} if place else {})
            _add_all(item, {"in": frames.start, "out": frames.stop})
            self._add_file(item, clip)
            _add_all(add(item, "sourcetrack"), {"mediatype": kind, "trackindex": index})
            for other, (other_kind, other_index), items in zip(ids, sources, counts, strict=False) if ids[1:] else ():
                link = {"linkclipref": other, "mediatype": other_kind, "trackindex": other_index, "clipindex": items}
                _add_all(add(item, "link"), link | ({"groupindex": 1} if is_stereo and other_kind == "audio" else {}))

    def _add_file(self, item: Element, clip: Clip) -> None:
        is_known = clip in self._file_ids
        file = add(item, "file", id=self._file_ids.setdefault(clip, f"file-{len(self._file_ids) + 1}"))
        if is_known:
            return
        clock, stored_px = clip.clock, clip.media.stored_px
        _add_all(file, {"name": clip.file_name, "pathurl": clip.url.replace("file:///", "file://localhost/", 1)})
        _add_rate(file, clock.rate)
        add(file, "duration", clock.length)
        _add_timecode(file, clock.start, clock.rate, clock.drop_frame)
        media = add(file, "media")
        picture = _add_picture(add(media, "video"), clock.rate, stored_px)
        if shape := "square" if clip.media.pixel_aspect == 1 else _PIXEL_SHAPES.get(stored_px):
            is_wide_sd = shape.endswith("601") and clock.film.width > _WIDER_THAN_4_BY_3 * clock.film.height
            _add_all(picture, {"anamorphic": _boolean(is_wide_sd), "pixelaspectratio": shape})
        for stream in clip.media.sound:
            audio = add(media, "audio")
            add(add(audio, "samplecharacteristics"), "samplerate", stream.rate_hz)
            add(audio, "channelcount", stream.channels)


def _add_all(parent: Element, texts: Mapping[str, object]) -> None:
    for tag, text in texts.items():
        add(parent, tag, text)


def _add_folder(parent: Element, tag: str, name: str) -> Element:
    folder = add(parent, tag)
    add(folder, "name", name)
    return add(folder, "children")


def _add_rate(parent: Element, rate: Fraction) -> None:
    _add_all(add(parent, "rate"), {"timebase": round(rate), "ntsc": _boolean(rate.denominator != 1)})


def _add_timecode(parent: Element, frame: int, rate: Fraction, drop_frame: bool) -> None:
    timecode = add(parent, "timecode")
    _add_rate(timecode, rate)
    text = frames_to_timecode(frame, rate, drop_frame)
    _add_all(timecode, {"string": text, "frame": frame, "displayformat": "DF" if drop_frame else "NDF"})


def _add_picture(parent: Element, rate: Fraction, size_px: tuple[int, int]) -> Element:
    picture = add(parent, "samplecharacteristics")
    _add_rate(picture, rate)
    _add_all(picture, {"width": size_px[0], "height": size_px[1]})
    return picture


def _boolean(value: bool) -> str:
    return "TRUE" if value else "FALSE"
