"""The exports for a researcher."""

from collections.abc import Callable

from pipeline.workflows.export_job import ExportJob

WRITERS: dict[str, Callable[[ExportJob], None]] = {}
