"""Write everything that users read, from the film's own result with its library's names laid over it.

The published files are only outputs. OUT/.unapplied is there from before a correction is stored until they all show
it, so whoever finds that file publishes again, and a kill at any moment loses nothing.
"""

import zlib
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.base.progress import SILENT, Progress
from pipeline.files.reading import file_stamp
from pipeline.files.writing import DamagedFile, write_all
from pipeline.film.carry import on_present_clock
from pipeline.film.checksums import read_checksums, record_checksums
from pipeline.film.corrections import CorrectionsFile
from pipeline.film.folder import OutFolder, read_result
from pipeline.film.inputs import Inputs
from pipeline.film.labels import follow_result
from pipeline.film.numbering import Numberings
from pipeline.film.players import key_of, stored_guide, write_pointers
from pipeline.film.resolving import LoadedFilm
from pipeline.film.subtitles import rewrite_sidecars, sidecars_from
from pipeline.identity.library_answers import answers_for, with_answers
from pipeline.outputs.appearances import appearances_csv
from pipeline.outputs.guide import guide_of
from pipeline.outputs.report import report_html, views_in
from pipeline.records.library import Answer, FilmLinks
from pipeline.records.results import Result, Summary, Track
from pipeline.scanning.scan_file import open_scan

_RESULTS_KEPT = 2  # a feature's takes a third of a second to read, and 100 MB to keep
_own_results: OrderedDict[Path, tuple[list[int], Result]] = OrderedDict()


def own_result(out: OutFolder) -> Result:
    """What the film says with no word from its library."""
    path = _own_file(out)
    with suppress(DamagedFile, FileNotFoundError):
        stamp, kept = file_stamp(path), _own_results.get(path)
        result = kept[1] if kept and kept[0] == stamp else read_result(path)
        if not result.library_people:
            return _keep(path, stamp, result)
    film = LoadedFilm(out)  # alone.json is lost or damaged
    return film.resolve(out.corrections_table(), out.links(), out.result().tracks)


def own_stamp(out: OutFolder) -> list[int] | None:
    with suppress(FileNotFoundError):
        return file_stamp(_own_file(out))
    return None


def answers_in(own: Result, links: FilmLinks | None, inputs: Inputs) -> dict[int, Answer]:
    """The library's answers, by the film's own number for a person."""
    return answers_for(own, on_present_clock(links, own.film.start, inputs).links) if links else {}


def with_library_names(own: Result, links: FilmLinks | None, inputs: Inputs) -> Result:
    return with_answers(own, answers_in(own, links, inputs), inputs.settings.min_probability)


def mark_unapplied(out: OutFolder) -> None:
    """Under the edit lock, before the corrections change. The mark holds the latest change that the result shows."""
    if not out.unapplied_file.exists():
        write_all({out.unapplied_file: str(out.corrections_table().latest_change)})


def was_edited(out: OutFolder) -> bool:
    """Whether corrections.csv has been changed by hand since the film was resolved."""
    applied = read_checksums(out).corrections
    return applied is not None and applied != _checksum(out.corrections_table())


def applied_change(out: OutFolder) -> int:
    with suppress(OSError, ValueError):
        return int(out.unapplied_file.read_text())
    return out.corrections_table().latest_change


def publish(
    film: LoadedFilm,
    links: FilmLinks | None,
    progress: Progress = SILENT,
    also: Mapping[Path, str] | None = None,
    *,
    with_subtitles: bool = True,
    numbered_as: Sequence[Track] = (),
) -> tuple[Result, Result]:
    """Under the lock. Resolve the film again, and return its own result and the published one.

    `also` holds other files that must change together with the result. After a new scan, people keep the
    numbers that they have in `numbered_as`.
    """
    out, table, before = film.out, film.out.corrections_table(), None
    out.corrections()  # which refuses another film's
    with suppress(SceneActorsError):  # a missing or damaged result is about to be replaced
        before = own_result(out) if out.inputs() == film.inputs else None
    own, files = film.resolve(table, links, before.tracks if before else numbered_as), dict(also or {})
    if before and before.people != own.people:
        numberings = Numberings.read(out).with_result(before)
        own, files[out.numbers_file] = numberings.restored(own), numberings.text()
    if links and links != out.links():
        files[out.library_file] = links.model_dump_json()
    shown = with_library_names(own, links, film.inputs)
    # alone.json is written even if it is about to be deleted, so that a kill cannot leave an older one.
    if shown is not own or out.own_result_file.exists():
        files[out.own_result_file] = own.model_dump_json()
    _write(
        out, film.inputs, shown, table, files, progress, is_same_run=before is not None, with_subtitles=with_subtitles
    )
    return _keep(_own_file(out), file_stamp(_own_file(out)), own), shown


def publish_names(out: OutFolder, links: FilmLinks, progress: Progress) -> tuple[Result, Result, bool]:
    """Under the lock. Like `publish`, but nothing is resolved. It also says whether the published result changed."""
    own, inputs, stored = own_result(out), out.inputs(), out.links()
    answers = answers_in(own, links, inputs)
    shown = with_answers(own, answers, inputs.settings.min_probability)
    files = {} if stored == links else {out.library_file: links.model_dump_json()}
    if answers == answers_in(own, stored, inputs) and bool(answers) == out.own_result_file.exists():
        write_all(files)
        return own, shown, False
    if answers and _own_results.get(out.own_result_file, (0, None))[1] is not own:
        is_published = _own_results.get(out.result_file, (0, None))[1] is own  # and so need not be written out again
        files[out.own_result_file] = out.result_file.read_text("utf-8") if is_published else own.model_dump_json()
    _write(out, inputs, shown, None, files, progress, is_same_run=True, with_subtitles=True)
    return _keep(_own_file(out), file_stamp(_own_file(out)), own), shown, True


def _write(
    out: OutFolder,
    inputs: Inputs,
    shown: Result,
    applied: CorrectionsFile | None,
    files: Mapping[Path, str],
    progress: Progress,
    *,
    is_same_run: bool,
    with_subtitles: bool,
) -> None:
    """`applied` has the corrections that `shown` was resolved from, or is None if it was not resolved again."""
    earlier = stored_guide(out)
    views = views_in(out.report_file) if is_same_run else {}
    with open_scan(out.scan_file(inputs.scan_key)) as stored:
        report = report_html(shown, stored, out.path, views)
        guide = guide_of(shown, stored, key_of(out, shown.film, earlier), earlier if is_same_run else None)
    with out.editing():
        was_marked = out.unapplied_file.exists()
        mark_unapplied(out)
        applied_text = applied.text if applied else None if was_marked else out.corrections_table().text
        follow_result(out, shown, progress, may_rename=is_same_run)
    if with_subtitles:
        rewrite_sidecars(sidecars_from(out), shown, progress)
    published = {
        out.result_file: shown.model_dump_json(),
        out.summary_file: shown.model_dump_json(include=set(Summary.model_fields), indent=1),
        out.appearances_file: appearances_csv(shown),
        out.report_file: report,
        out.guide_file: guide.model_dump_json(),
    }
    write_all(({out.quick_file: ""} if shown.times_are_estimates else {}) | published | dict(files))
    if not shown.times_are_estimates:
        out.quick_file.unlink(missing_ok=True)
    if not shown.library_people:
        out.own_result_file.unlink(missing_ok=True)
    record_checksums(out, out.files("needed"), with_sources=True, corrections=_checksum(applied) if applied else None)
    write_pointers(out, guide.key)
    with out.editing():
        if out.corrections_table().text == applied_text:
            out.unapplied_file.unlink(missing_ok=True)
        elif applied:  # more was said meanwhile
            write_all({out.unapplied_file: str(applied.latest_change)})


def _checksum(table: CorrectionsFile) -> int:
    return zlib.crc32(table.text.encode())


def _own_file(out: OutFolder) -> Path:
    return out.own_result_file if out.own_result_file.exists() else out.result_file


def _keep(path: Path, stamp: list[int], result: Result) -> Result:
    _own_results[path] = stamp, result
    for older in list(_own_results)[:-_RESULTS_KEPT]:
        _own_results.pop(older, None)
    return result
