"""Tell a film that is gone from one that is only out of reach, and remove the results of the first kind."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.film.claims import vacate
from pipeline.film.folder import OutFolder, remove_if_empty
from pipeline.film.record import FilmRecord
from pipeline.film.replacing import MAX_SHIFT_S, remember_faces
from pipeline.people.updating import library_of
from pipeline.sources.titles import version_key
from pipeline.text.names import as_path, paths_spelt


@dataclass(frozen=True)
class Absent:
    out: Path
    film: str  # where it last was
    reason: str


def is_missing(record: FilmRecord) -> bool:
    """Not when the system will not say."""
    if paths_spelt(record.path):
        return False
    try:
        record.film.stat()
    except OSError as error:
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return False


def why_it_may_return(record: FilmRecord) -> str | None:
    """Of a missing film. A share that is not mounted leaves an empty folder, or a link that leads nowhere."""
    film = record.film
    try:
        if record.mount and not os.path.ismount(as_path(record.mount)):
            return f"{record.mount} is not mounted"
        nearest = next(path for path in (film, *film.parents) if path.is_symlink() or path.exists())
        if not nearest.exists():
            return f"the link {nearest} leads nowhere"
        if nearest != film.parent and nearest.is_dir() and not any(nearest.iterdir()):
            return f"{nearest} is empty, like a share that is not mounted"
    except OSError as error:
        return f"its folder cannot be read ({error.strerror})"
    return None


def prune(gone: Sequence[Absent], top: Path, progress: Progress) -> list[Absent]:
    """Returns those that were pruned. The user's work is set aside where it is, and other files are left alone."""
    pruned = []
    for absent in gone:
        out = OutFolder(absent.out)
        try:
            with plain_errors():
                needs_links = _needs_links(out)
            with plain_errors(), out.locked():
                if (record := out.film_record()) and record.path == absent.film:
                    if not needs_links:
                        out.library_file.unlink(missing_ok=True)
                    vacate(out, record, progress)
                    out.notes_file.unlink(missing_ok=True)
                    out.replaced_file.unlink(missing_ok=True)
                    pruned.append(absent)
        except SceneActorsError as error:
            progress.note(f"Warning: not pruned. {error}")
        remove_if_empty(out.path, top)
    return pruned


def hand_on(gone: Sequence[Absent], outs: Mapping[Path, OutFolder]) -> list[Absent]:
    """Give a deleted film's corrections to a version of it that is still here. Returns the films that had one."""
    corrected, handed = [absent for absent in gone if OutFolder(absent.out).corrections_file.exists()], []
    heirs = {version_key(film): out for film, out in outs.items() if corrected and out.summary_file.exists()}
    for absent in corrected:
        old, heir = OutFolder(absent.out), heirs.get(version_key(as_path(absent.film)))
        with suppress(SceneActorsError, OSError):  # the next run tries again
            if heir and abs(heir.summary().film.duration - old.summary().film.duration) <= MAX_SHIFT_S:
                with old.locked(), heir.locked():
                    remember_faces(old, heir)
                    heir.finished_file.unlink(missing_ok=True)
                handed.append(absent)
    return handed


def _needs_links(out: OutFolder) -> bool:
    """Whether the user has said anything of this film's people, there or in its library."""
    links, library = out.links(), library_of(out)
    if links is None or library is None or out.work_files() != [out.library_file]:
        return True
    with library.editing(SILENT) as database:
        film = database.film_with_key(links.film)
        query = "SELECT 1 FROM links WHERE film = ? AND coalesce(answer, moved_to) IS NOT NULL"
        return film is None or bool(database.value(query, film.id))
