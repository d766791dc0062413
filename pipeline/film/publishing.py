"""Resolve a stored scan and write everything that users read. `process` and `name` both end here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.files.writing import DamagedFile, read_versioned, write_all
from pipeline.film.carry import carried
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.film.links import on_present_clock, read_links
from pipeline.film.players import key_of, post, stored_guide
from pipeline.film.resolving import LoadedFilm, in_whole_frame, one_eye_notice
from pipeline.identity.library_answers import answers_for, with_answers
from pipeline.identity.pins import in_scanned_eye
from pipeline.outputs.appearances import appearances_csv
from pipeline.outputs.guide import guide_of
from pipeline.outputs.report import report_html, views_in
from pipeline.records.annotations import Correction
from pipeline.records.library import FilmLinks, Link
from pipeline.records.results import FORMAT_VERSION, FilmInfo, Result, StereoInfo, Summary, Track
from pipeline.records.scan import Scan
from pipeline.scanning.scan_file import open_scan


@dataclass(frozen=True)
class Draft:
    """A result that is not yet written."""

    out: OutFolder
    inputs: Inputs
    alone: Result  # without the library's names
    links: Sequence[Link]

    @cached_property
    def result(self) -> Result:
        return with_answers(self.alone, answers_for(self.alone, self.links), self.inputs.settings.min_probability)

    def write(self, also: Mapping[Path, str | bytes]) -> Result:
        """`also` holds other files that must change together with the result."""
        out, result, alone = self.out, self.result, self.alone
        is_same_scan, earlier = _has_inputs(out, self.inputs), stored_guide(out)
        views = views_in(out.report_file) if is_same_scan else {}
        with open_scan(out.scan_file(self.inputs.scan_key)) as stored:
            report = report_html(result, stored, out.path, views)
            guide = guide_of(result, stored, key_of(out, result.film, earlier), earlier if is_same_scan else None)
        # One that is about to go is written too, so that a kill cannot leave it behind the result.
        kept = {out.alone_file: alone.model_dump_json()} if result is not alone or out.alone_file.exists() else {}
        write_all(
            {
                out.result_file: result.model_dump_json(),
                out.summary_file: result.model_dump_json(include=set(Summary.model_fields), indent=1),
                out.appearances_file: appearances_csv(result),
                out.report_file: report,
                out.guide_file: guide.model_dump_json(),
                **kept,
                **also,
            }
        )
        if result is alone:
            out.alone_file.unlink(missing_ok=True)
        post(out, guide.key)
        return result


def publish(
    out: OutFolder, inputs: Inputs, corrections: Sequence[Correction], also: Mapping[Path, str | bytes]
) -> Result:
    return draft_of(LoadedFilm(out, inputs), corrections, _shown_before(out, inputs)).write(also)


def show_answers(out: OutFolder, links: FilmLinks) -> Result:
    """Store `links` and show their names. Nothing is resolved again, so a feature film takes about a second."""
    inputs, alone = out.inputs(), result_alone(out)
    if is_from_older_release(alone):
        alone = _resolved_again(out)
    return Draft(out, inputs, alone, links.links).write({out.library_file: links.model_dump_json()})


def is_from_older_release(result: Result) -> bool:
    return any(track.person and track.person_probability is None for track in result.tracks)


def result_alone(out: OutFolder) -> Result:
    """What the film says with no word from its library."""
    if not out.alone_file.exists():
        result = out.result()
        if not result.library_people:
            return result
    with suppress(DamagedFile):
        return read_versioned(out.alone_file, Result, FORMAT_VERSION, "result", "")
    return _resolved_again(out)


def _resolved_again(out: OutFolder) -> Result:
    film = LoadedFilm(out)
    return draft_of(film, out.corrections(), _shown_before(out, film.inputs)).alone


def _has_inputs(out: OutFolder, inputs: Inputs) -> bool:
    with suppress(SceneActorsError):
        return out.inputs() == inputs
    return False


def _shown_before(out: OutFolder, inputs: Inputs) -> list[Track]:
    """The tracks as the user last saw them, if nothing but the corrections has changed since."""
    with suppress(SceneActorsError):  # a missing or damaged result is about to be replaced
        if _has_inputs(out, inputs):
            return out.result().tracks
    return []


def draft_of(film: LoadedFilm, corrections: Sequence[Correction], shown_before: Sequence[Track]) -> Draft:
    scan, inputs, timeline, linked = film.scan, film.inputs, film.timeline, read_links(film.out)
    links = on_present_clock(linked, film_info(scan, inputs).start, inputs).links if linked else []
    corrections, uncovered = carried(corrections, inputs)
    corrections, unused = in_scanned_eye(timeline.tracks, corrections, scan.film)
    lent = [in_scanned_eye(timeline.tracks, points, scan.film)[0] for points in _lent_names(links) if corrections]
    resolution = film.resolver.resolve(corrections, shown_before, lent)
    alone = Result(
        film=film_info(scan, inputs),
        provenance=inputs.provenance,
        warnings=[
            *one_eye_notice(scan.film),
            *scan.warnings,
            *inputs.warnings,
            *uncovered,
            *unused,
            *resolution.warnings,
        ],
        people=resolution.people,
        cast=resolution.cast,
        scenes=resolution.scenes,
        shots=resolution.shots,
        tracks=in_whole_frame(resolution.tracks, scan.film),
    )
    return Draft(film.out, inputs, alone, links)


def _lent_names(links: Sequence[Link]) -> list[list[Correction]]:
    """Points on each person whom the library names and the film does not."""
    return [
        [Correction(time_ms / 1000, x, y, "name", link.answer.name) for time_ms, x, y in link.anchors]
        for link in links
        if link.answer and link.answer.name and link.answer.replaces is None
    ]


def film_info(scan: Scan, inputs: Inputs) -> FilmInfo:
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
