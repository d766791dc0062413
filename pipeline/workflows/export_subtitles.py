"""The exports that a player shows as subtitles."""

from collections.abc import Callable

from pipeline.exports import vtt
from pipeline.workflows.export_job import ExportJob


def _export_vtt(job: ExportJob) -> None:
    job.write(vtt.subtitles(job.film.result()), lambda old, _: old.startswith(vtt.SIGNATURE))


WRITERS: dict[str, Callable[[ExportJob], None]] = {"vtt": _export_vtt}
