"""Install the mpv script, or build the Kodi add-on."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from pipeline.base.errors import SceneActorsError, plain_errors, suggestion
from pipeline.base.limits import MAX_TEXT_FILE_BYTES
from pipeline.base.progress import SILENT, Progress
from pipeline.files.writing import cache_folder, check_writable, write_all
from pipeline.film.folder import OutFolder, listed_outs
from pipeline.film.players import prepare
from pipeline.people.library import no_results
from pipeline.people.updating import make_current
from pipeline.players import kodi_zip, mpv

PLAYERS = ("mpv", "kodi")


@plain_errors()
def player(
    program: str,
    to: str | Path | None = None,
    *,
    results: str | Path | Iterable[str | Path] = (),
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Path:
    """Write the script for "mpv", by default among its own, or the add-on's zip for "kodi". Returns the file.

    Both find what was processed on this machine. `results` are more folders to look in, each an OUT or a DIR, which
    are made ready for that. For Kodi, one may be a share's address instead.
    """
    if (program := program.lower()) not in PLAYERS:
        raise SceneActorsError(f'No player is called "{program}".{suggestion(program, PLAYERS)} Give mpv or kodi.')
    given = list(map(str, [results] if isinstance(results, str | Path) else results))
    shares = [each for each in given if len(urlsplit(each).scheme) > 1 and "://" in each]
    if shares and program == "mpv":
        raise SceneActorsError(f"{shares[0]}: mpv reads results only from a folder. Mount the share, and give that.")
    folders = [Path(each).resolve() for each in given if each not in shares]
    searched, place = [*folders, cache_folder().absolute()], Path(to) if to else None
    if program == "mpv":
        path, content, is_ours = mpv.script_path(place), mpv.script(searched), mpv.is_unedited
    else:
        path, is_ours = kodi_zip.zip_path(place), kodi_zip.is_ours
        content = kodi_zip.addon_zip([*shares, *map(str, searched)])
    check_writable(path)
    if (
        path.exists()
        and not overwrite
        and (path.stat().st_size > MAX_TEXT_FILE_BYTES or not is_ours(path.read_bytes()))
    ):
        raise SceneActorsError(f"{path}: is not as we wrote it. Give another --to, or add --overwrite to replace it.")
    for folder in folders:
        _prepare_all(folder, progress)
    write_all({path: content})
    return path


def _prepare_all(folder: Path, progress: Progress) -> None:
    if not (outs := [OutFolder(path) for path, names in listed_outs(folder) if "actors.json" in names]):
        raise no_results(folder)
    try:
        with plain_errors():
            make_current(outs, progress)
    except SceneActorsError as error:
        progress.note(f"Warning: {error}")
    with progress.stage("Preparing", len(outs), "films") as advance_to:
        for done, out in enumerate(outs, 1):
            try:
                with plain_errors():
                    prepare(out, None if out.path == folder else folder)
            except SceneActorsError as error:
                progress.note(f"Warning: {error}")
            advance_to(done)
