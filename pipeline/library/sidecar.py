"""The subtitle file that `batch --subtitles` puts beside a film."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.exports import vtt
from pipeline.records.results import Summary
from pipeline.store.files import write_all
from pipeline.store.out import OutFolder
from pipeline.text.names import as_path

_SUFFIX = ".Actors.und.vtt"  # <stem>.<title>.<language>.vtt, with the code for no particular language


def sidecar_of(film: Path) -> Path:
    return film.with_name(film.stem + _SUFFIX)


def write_sidecar(film: Path, summary: Summary) -> None:
    path, text = sidecar_of(film), vtt.subtitles(summary).encode()
    earlier = path.read_bytes() if path.exists() else None
    if earlier is not None and not earlier.startswith(vtt.SIGNATURE.encode()):
        raise SceneActorsError(f"{path}: is someone else's subtitle file, so it was left alone. Move it away.")
    if earlier != text:  # touching the folder makes a media server scan it again
        write_all({path: text})


@contextmanager
def keeping_sidecar(out: OutFolder, progress: Progress) -> Iterator[None]:
    """If the film has a sidecar made from this OUT, write it again after the block. Any other is left alone."""
    film = None
    with suppress(SceneActorsError, OSError):
        summary = out.summary()
        if sidecar_of(as_path(summary.film.path)).read_bytes() == vtt.subtitles(summary).encode():
            film = as_path(summary.film.path)
    yield
    if film:
        try:
            with plain_errors():
                write_sidecar(film, out.summary())
        except SceneActorsError as error:
            progress.note(f"Warning: the subtitles keep the old names until the next `batch`. {error}")
