"""The exports that a player shows as subtitles."""

from collections.abc import Callable
from functools import partial

from pipeline.library.sidecar import FORMATS, displacement_warning
from pipeline.text.names import as_path
from pipeline.workflows.export_job import ExportJob


def _export(format: str, job: ExportJob) -> None:
    result = job.film.result()
    job.write(FORMATS[format].subtitles(result), lambda old, _: old.startswith(FORMATS[format].SIGNATURE))
    film = as_path(result.film.path)
    if job.to.absolute().parent.resolve() == film.parent.resolve() and job.to.name.startswith(f"{film.stem}."):
        job.progress.note(displacement_warning({}))


WRITERS: dict[str, Callable[[ExportJob], None]] = {format: partial(_export, format) for format in FORMATS}
