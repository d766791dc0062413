"""From a film's scan, cast and corrections to its own result.

What no correction changes is most of the cost, so a command reads it once, and the app keeps it between changes.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TRACKLETS
from pipeline.base.machine import one_blas_thread
from pipeline.film.carry import carried, on_player_clock, on_present_clock
from pipeline.film.corrections import CorrectionsFile, Entry
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.identity.pins import Landing, in_scanned_eye, landings
from pipeline.identity.resolve import Resolver
from pipeline.records.annotations import Correction
from pipeline.records.library import FilmLinks, Link
from pipeline.records.results import BodyTrack, FilmInfo, Result, StereoInfo, Track
from pipeline.records.scan import Film, Scan
from pipeline.scanning.scan_file import open_scan
from pipeline.text.clock import clock
from pipeline.text.lists import some
from pipeline.tracking.timeline import Timeline, build_timeline

_QUICK_PASS = (
    "This is from the quick pass, which sees a few pictures in a hundred. Its times are estimates, and often far too "
    "low. It misses some people, and counts too many shots. A full scan replaces it, and keeps your corrections."
)
_Boxed = TypeVar("_Boxed", Track, BodyTrack)


class LoadedFilm:
    """Each part is read when it is first needed."""

    def __init__(self, out: OutFolder, inputs: Inputs | None = None) -> None:
        self.out, self.inputs = out, inputs or out.inputs()
        self._checked = b""  # the text of inputs.json when it last agreed

    def is_current(self) -> bool:
        """False once the film has been processed again with anything different."""
        text = self.out.inputs_file.read_bytes()
        if text != self._checked and self.out.inputs() == self.inputs:
            self._checked = text
        return text == self._checked

    @cached_property
    def scan(self) -> Scan:
        with open_scan(self.out.scan_file(self.inputs.scan_key)) as stored:
            if stored.has_more_tracklets_than(MAX_TRACKLETS):
                raise SceneActorsError(
                    f"{self.inputs.film_path}: has more stretches of face track than the limit of {MAX_TRACKLETS:,} "
                    f"for one film. Cut it into parts, and process each. The scan and any corrections stay in "
                    f"{self.out.path}."
                )
            return stored.load()

    @cached_property
    def timeline(self) -> Timeline:
        return build_timeline(self.scan, self.inputs.calibration, self.inputs.settings)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.timeline, self.inputs.actors(), self.inputs.calibration, self.inputs.settings)

    def landings(self, entries: Sequence[Entry]) -> list[Landing | None]:
        """The track that each row points at. Rejected tracks count too."""
        points = on_player_clock([entry.correction for entry in entries], self.inputs)
        return landings(self.timeline, points, self.scan.film)

    def resolve(self, table: CorrectionsFile, links: FilmLinks | None, before: Sequence[Track]) -> Result:
        """The film's own result, without the library's names. People keep the numbers that they have in `before`."""
        scan, inputs, tracks = self.scan, self.inputs, self.timeline.tracks
        film = _film_info(scan, inputs)
        corrections, uncovered = carried(table.in_force(), inputs)
        corrections, unused = in_scanned_eye(tracks, corrections, scan.film)
        lent = _lent_names(on_present_clock(links, film.start, inputs).links) if links and corrections else []
        from_library = [in_scanned_eye(tracks, each, scan.film)[0] for each in lent]
        with one_blas_thread():
            found = self.resolver.resolve(corrections, before, from_library)
        doubts = [*table.warnings(), *uncovered, *unused, *found.warnings]
        doubts += _pictures_notice(found.picture_tracks, scan.film)
        return Result(
            film=film,
            times_are_estimates=inputs.settings.quick,
            provenance=inputs.provenance,
            warnings=[
                *[_QUICK_PASS] * inputs.settings.quick,
                *_one_eye_notice(scan.film),
                *scan.warnings,
                *inputs.warnings,
                *doubts,
            ],
            people=found.people,
            cast=found.cast,
            scenes=found.scenes,
            shots=found.shots,
            tracks=_in_whole_frame(found.tracks, scan.film),
            picture_tracks=_in_whole_frame(found.picture_tracks, scan.film),
            body_tracks=_in_whole_frame(found.body_tracks, scan.film),
        )


def _pictures_notice(tracks: Sequence[Track], film: Film) -> list[str]:
    def described(track: Track) -> str:
        time_s, x, _ = track.anchor
        side = ("left", "middle", "right")[min(2, max(0, 3 * x // film.width_px))]
        return f"track:{track.id} ({clock(time_s)}, {side})"

    faces = some(list(map(described, tracks)), most=8)
    remedy = "If one is a person, name that track."
    return [f"Faces that never move are taken for pictures, and not counted: {faces}. {remedy}"] if tracks else []


def _lent_names(links: Sequence[Link]) -> list[list[Correction]]:
    """Points on each person whom the library names and the film does not."""
    return [
        [Correction(time_ms / 1000, x, y, "name", link.answer.name) for time_ms, x, y in link.anchors]
        for link in links
        if link.answer and link.answer.name and link.answer.replaces is None
    ]


def _film_info(scan: Scan, inputs: Inputs) -> FilmInfo:
    film, stereo = scan.film, None
    if film.stereo and film.stereo_flag:
        stereo = StereoInfo(
            layout=film.stereo, flagged_in=film.stereo_flag, eye_width=film.width_px, eye_height=film.height_px
        )
    return FilmInfo(
        path=inputs.film_path,
        sha256=inputs.film_sha256,
        duration=round(film.duration_s, 3),
        start=round(film.start_s, 3),
        width=film.frame_px[0],
        height=film.frame_px[1],
        fps=round(float(Fraction(film.rate)), 5),
        rate=film.rate,
        timecode=film.timecode,
        stereo=stereo,
    )


def _in_whole_frame(tracks: list[_Boxed], film: Film) -> list[_Boxed]:
    """So that boxes and corrections mean the same whether one eye was scanned or the whole frame."""
    if film.stereo is None:
        return tracks
    x_scale, y_scale = film.to_frame

    def moved(time_s: float, left: int, top: int, width: int, height: int) -> tuple[float, int, int, int, int]:
        return time_s, round(left * x_scale), round(top * y_scale), round(width * x_scale), round(height * y_scale)

    return [track.model_copy(update={"boxes": [moved(*box) for box in track.boxes]}) for track in tracks]


def _one_eye_notice(film: Film) -> list[str]:
    if film.stereo is None:
        return []
    source = "The file's own flag" if film.stereo_flag == "container" else "The name of the file or its folder"
    remedy = " If it is not, rename it and process it again." if film.stereo_flag == "name" else ""
    return [
        f"{source} says that this film is 3D ({film.stereo}), "
        f"so one eye was read, at {film.width_px}x{film.height_px}.{remedy}"
    ]
