"""Films whose frames carry their own numbers, and results for them that a test dictates."""

from fractions import Fraction
from itertools import pairwise

import av
import numpy as np

from pipeline.base.progress import Progress
from pipeline.files.reading import content_hash
from pipeline.records.results import Appearance, CastMember, FilmInfo, Person, Result, Scene, Shot, Summary
from pipeline.text.names import printable
from pipeline.video.decode import probe
from tests.support import ffmpeg

BITS = 12


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += message + "\n"


def numbered_film(path, rate, seconds, options="", sound="48000:stereo", size="96x54", before=""):
    """Each of `BITS` bars is light for a bit of the frame's number. The sound is noise, so it fits one moment only."""
    path.parent.mkdir(parents=True, exist_ok=True)
    bars = f"color=s={BITS}x1:r={rate}:d={seconds},format=gray,geq='64+128*mod(floor(N/pow(2,X)),2)'"
    inputs = f"{before} -f lavfi -i {bars},scale={size}:flags=neighbor,setsar=1,format=yuv420p"
    if sound:
        rate_hz, layout = sound.split(":")
        inputs += f" -f lavfi -i anoisesrc=r={rate_hz}:d={seconds}:seed=1,lowpass=2000,aformat=channel_layouts={layout}"
    return ffmpeg(inputs, options, path)


def rotated(film, to):
    """A copy that is flagged to be shown a quarter turn anticlockwise."""
    with av.open(str(film)) as source, av.open(str(to), "w") as copy:
        streams = [copy.add_stream_from_template(stream) for stream in source.streams]
        streams[0].set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = streams[packet.stream_index]
                copy.mux(packet)
    return to


def number_in(picture):
    """Of a grey picture, which may have black borders."""
    row = picture[len(picture) // 2]
    lit = np.flatnonzero(row > 25)
    middles = lit[0] + (np.arange(BITS) + 0.5) * (lit[-1] + 1 - lit[0]) / BITS
    return int((row[middles.astype(int)] > 128) @ 2 ** np.arange(BITS))


def numbers_in(video):
    with av.open(str(video)) as container:
        return [number_in(frame.to_ndarray(format="gray")) for frame in container.decode(video=0)]


def result_for(film, out, people, times=None):
    """`people` gives each name, or (name, role), or number if unnamed, its (first, past) frames. Each is a shot."""
    found = probe(film)

    def time_s(frame):
        return round(times[frame] if times else found.start_s + float(frame / Fraction(found.rate)), 3)

    info = FilmInfo(
        path=printable(film),
        sha256=content_hash(film),
        duration=round(found.duration_s, 3),
        start=round(found.start_s, 3),
        width=found.width_px,
        height=found.height_px,
        fps=float(Fraction(found.rate)),
        rate=found.rate,
        timecode=found.timecode,
    )
    cuts = sorted({info.start, info.duration, *(time_s(f) for spans in people.values() for s in spans for f in s)})
    shots = [
        Shot(id=number, start=start, end=end, scene=1, people=[], actors=[])
        for number, (start, end) in enumerate(pairwise(cuts), 1)
    ]
    persons = []
    for number, (who, spans) in enumerate(people.items(), 1):
        name, role = who if isinstance(who, tuple) else (None if isinstance(who, int) else who, None)
        seen = [Appearance(start=time_s(a), end=time_s(b), shot=cuts.index(time_s(a)) + 1) for a, b in spans]
        unused = dict.fromkeys(("screen_time", "time_in_shot", "time_in_scene", "shots", "confidence", "picture"), 1)
        persons.append(
            Person(id=number, name=name, label=name or f"Person {number}", role=role, appearances=seen, **unused)
        )
    named = [person for person in persons if person.name]
    scene = Scene(
        id=1,
        start=info.start,
        end=info.duration,
        shots=[shot.id for shot in shots],
        people=[person.id for person in persons],
        actors=[person.name for person in named],
        keyframe=0,
    )
    cast = [CastMember(name=each.name, role=each.role, photos=1, status="seen", screen_time=1) for each in named]
    summary = Summary(film=info, warnings=[], people=persons, cast=cast, scenes=[scene])
    out.mkdir(parents=True)
    (out / "summary.json").write_text(summary.model_dump_json())
    (out / "actors.json").write_text(Result(**dict(summary), provenance={}, shots=shots, tracks=[]).model_dump_json())
    return out
