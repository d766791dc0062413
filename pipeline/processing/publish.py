"""Resolve a stored scan and write everything that users read. `process` and `name` both end here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.exports.appearances import appearances_csv
from pipeline.identity.pins import in_scanned_eye
from pipeline.identity.resolve import resolve
from pipeline.processing.carry import with_pieces
from pipeline.processing.one_eye import in_whole_frame, one_eye_notice
from pipeline.records.annotations import Correction
from pipeline.records.results import FilmInfo, Result, StereoInfo, Summary, Track
from pipeline.records.scan import Scan
from pipeline.review.report import pictures_needed, report_html
from pipeline.store.files import write_all
from pipeline.store.inputs import Inputs
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan
from pipeline.tracking.timeline import build_timeline


def publish(out: OutFolder, inputs: Inputs, corrections: Sequence[Correction], also: Mapping[Path, str]) -> Result:
    """`also` holds other files that must change together with the result."""
    with open_scan(out.scan_file(inputs.scan_key)) as stored:
        result = result_of(stored.load(), inputs, corrections, _shown_before(out, inputs))
        pictures = stored.pictures(pictures_needed(result))
    write_all(
        {
            out.result_file: result.model_dump_json(),
            out.summary_file: result.model_dump_json(include=set(Summary.model_fields), indent=1),
            out.appearances_file: appearances_csv(result),
            out.report_file: report_html(result, pictures, out.path),
            **also,
        }
    )
    return result


def _shown_before(out: OutFolder, inputs: Inputs) -> list[Track]:
    """The tracks as the user last saw them, if nothing but the corrections has changed since."""
    with suppress(SceneActorsError):  # a missing or damaged result is about to be replaced
        if out.inputs() == inputs:
            return out.result().tracks
    return []


def result_of(scan: Scan, inputs: Inputs, corrections: Sequence[Correction], shown_before: Sequence[Track]) -> Result:
    timeline = build_timeline(scan, inputs.calibration, inputs.settings)
    corrections, uncovered = with_pieces(corrections, inputs.pieces)
    corrections, unused = in_scanned_eye(timeline.tracks, corrections, scan.film)
    resolution = resolve(timeline, inputs.actors(), inputs.calibration, inputs.settings, corrections, shown_before)
    return Result(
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
