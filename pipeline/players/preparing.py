"""Give a stored result what the players need, when it was made without that or has been moved."""

from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.players.guide import guide_of
from pipeline.players.signposts import current_key, key_of, post, stored_guide
from pipeline.store.files import write_all
from pipeline.store.out import OutFolder
from pipeline.store.scan import open_scan

_WAIT_FOR_LOCK_S = 30


def prepare(out: OutFolder, top: Path | None = None) -> None:
    if (key := current_key(out)) and stored_guide(out):  # which may be on a share that cannot be written to
        return post(out, key, top)
    with out.locked(_WAIT_FOR_LOCK_S):
        result = out.result()
        if not (key := key_of(out, result.film, stored_guide(out), may_hash=True)):
            raise SceneActorsError(
                f"{result.film.path}: has moved or changed, so players cannot know it. Process it where it is now."
            )
        with open_scan(out.scan_file(out.inputs().scan_key)) as stored:
            write_all({out.guide_file: guide_of(result, stored, key).model_dump_json()})
        post(out, key, top)


def keep_ready(out: OutFolder, progress: Progress) -> None:
    """Quick enough for every film of a library at each run."""
    try:
        with plain_errors():
            if key := current_key(out):
                post(out, key, only_if_lost=True)
            else:
                prepare(out)
    except SceneActorsError as error:
        progress.note(f"Warning: not ready for the players. {error}")
