"""The exports for a researcher: tables to analyse, and two files in which to say who is really in each shot."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path

from pipeline.base.errors import SceneActorsError
from pipeline.exports import codebook, eaf, table
from pipeline.exports.groups import Attributes
from pipeline.exports.job import ExportJob
from pipeline.exports.targets import is_stream
from pipeline.files.writing import replacing
from pipeline.film.folder import OutFolder
from pipeline.measure import eaf_labels, label_sheet
from pipeline.measure.label_sheet import HOW_TO_MARK
from pipeline.people.gathering import GatheredFilm, read_each
from pipeline.text.lists import some
from pipeline.text.names import name_key, roles_in

_NOT_CSV = (".xlsx", ".xls", ".ods", ".numbers", ".tsv", ".parquet")


def _export_table(job: ExportJob) -> None:
    _check_is_for_csv(job.to)
    path_of, attributes = _table_paths(job.to), job.attributes and Attributes.read(job.attributes)
    if attributes and (is_stream(job.to) or job.people):
        raise SceneActorsError("--attributes gives shares of everyone's time. Give a folder as --to, and no --person.")
    films = read_each(job.films, partial(_tabled, is_alone=job.is_one_film), job.progress)
    study = table.Study((film for _, film in films), job.query)
    texts = study.texts(attributes.rows(study.people) if attributes else None)
    if is_stream(job.to):
        job.write(texts["people"], _is_our_table)
        job.progress.note("This is the film-by-person table alone. Give a folder as --to for the others.")
        return
    from pipeline.exports.figures import figures

    files: dict[str, str | bytes] = {f"{key}.csv": text for key, text in texts.items()}
    files["codebook.md"] = codebook.codebook({key: path_of(f"{key}.csv").name for key in texts})
    files |= figures(study.people, study.drawn, study.pairs)
    job.write({path_of(name): content for name, content in files.items()}, _is_our_table)
    people, *others = (path_of(name).name for name in files)
    job.progress.note(f"{people} is film by person. Beside it are {', '.join(others)}.")
    if not attributes and (earlier := path_of("groups.csv")).exists():
        job.progress.note(f"Warning: {earlier} is from an earlier export. Add --attributes to bring it up to date.")
    if attributes and (unused := attributes.unused(study.people)):
        job.progress.note(f"Warning: {job.attributes}: nobody in these films is called {some(unused)}.")


def _is_our_table(old: str, new: str) -> bool:
    """A table has our heading, and a figure names its maker near its start."""
    is_figure = new.startswith(("<?xml", "\N{REPLACEMENT CHARACTER}PNG"))
    return "scene-actors" in old[:1000] if is_figure else old.startswith(new.split("\n")[0])


def _table_paths(to: Path) -> Callable[[str], Path]:
    """From each file's usual name."""
    if is_stream(to) or (to.suffix.casefold() == ".csv" and not to.is_dir()):
        return lambda name: to if name == "people.csv" else to.with_name(f"{to.stem}-{name}")
    if to.is_file():
        raise SceneActorsError(f"{to}: is a file. Give a folder as --to, or a name that ends in .csv.")
    if OutFolder(to).result_file.exists():
        raise SceneActorsError(f"{to}: holds a result, with an appearances.csv of its own. Try --to {to / 'table'}.")
    return to.joinpath


def _tabled(film: GatheredFilm, is_alone: bool) -> table.TabledFilm:
    result = film.result()
    unseen = [
        member
        for member in result.cast
        if member.status != "seen"
        and (film.chosen is None or film.chosen_keys & set(map(name_key, [member.name, *roles_in(member.role or "")])))
    ]
    # A face that was rejected leaves no track to say so.
    has_corrections = any(track.corrected for track in result.all_tracks()) or bool(film.out.corrections())
    return table.TabledFilm(
        film.title, result, film.people(result), unseen, film.ids, has_corrections, film.chosen, is_alone
    )


def _export_eaf(job: ExportJob) -> None:
    result = job.film.result()
    made = datetime.fromtimestamp(job.film.out.result_file.stat().st_mtime, UTC)  # so that one result gives one file
    _write_to_fill_in(job, eaf.document(result, job.to, made))
    job.progress.note(f"To have it scored by `evaluate --labels`: {eaf_labels.HOW_TO_MARK}")


def _export_labels(job: ExportJob) -> None:
    _check_is_for_csv(job.to)
    _write_to_fill_in(job, label_sheet.sheet(job.film.result()))
    job.progress.note(f"{HOW_TO_MARK} Save it as CSV for `evaluate --labels`. Rows left empty are not scored.")


def _check_is_for_csv(to: Path) -> None:
    if to.suffix.casefold() in _NOT_CSV:
        raise SceneActorsError(f"{to}: this export is CSV, which a spreadsheet opens. Give a name that ends in .csv.")


def _write_to_fill_in(job: ExportJob, text: str) -> None:
    """What is there may be hours of labelling. It is never judged by its look, and even --overwrite keeps a copy."""
    to = job.to
    if job.overwrite and to.is_file() and not is_stream(to):
        content = text.encode(errors="replace")
        job.targets.check(to, lambda: False, content)
        try:
            replace(job.targets, overwrite=False).check(to, lambda: False, content)
        except SceneActorsError:
            names = (to.with_stem(f"{to.stem}-earlier{f'-{n}' if n > 1 else ''}") for n in count(1))
            with replacing(kept := next(name for name in names if not name.exists())) as unfinished:
                shutil.copyfile(to, unfinished)
            job.progress.note(f"What was in {to} is kept as {kept.name}.")
    job.write(text, lambda *_: False)


WRITERS: dict[str, Callable[[ExportJob], None]] = {"table": _export_table, "eaf": _export_eaf, "labels": _export_labels}
