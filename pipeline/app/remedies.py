"""What the now-playing page says when it cannot show who is on screen, and what to do about it."""

import os
from dataclasses import dataclass
from pathlib import PurePath

from pipeline.app.films import ServedFilms
from pipeline.app.matching import Match, shared_names
from pipeline.base.errors import SceneActorsError
from pipeline.files import batch_options
from pipeline.sources.jellyfin.client import KeyRefusedError, NoAnswerError
from pipeline.sources.jellyfin.paths import server_path
from pipeline.sources.jellyfin.sessions import ServerFile
from pipeline.text.lists import some
from pipeline.text.names import printable
from pipeline.text.shell import command, shell_word


@dataclass(frozen=True)
class Message:
    kind: str
    heading: str
    text: str
    command: str | None = None


NOT_SET_UP = Message(
    "not set up",
    "No Jellyfin server was given",
    "Put its key in $JELLYFIN_API_KEY, and start the app again with its address:",
    "--jellyfin http://localhost:8096",
)
CONNECTING = Message("connecting", "Asking Jellyfin…", "")
MUSIC = Message("music", "This is sound only", "Play a film or an episode, and its people will show here.")
NO_FILE = Message("no file", "This is not a film on disk", "Live television, streams and photos cannot be processed.")
UNKNOWN_FILE = Message(
    "unknown file",
    "Jellyfin does not say which file this is",
    "Another version may be another cut, so nobody is shown.",
)
NO_POSITION = Message("no position", "The player has not said where it is", "Pause it for a moment.")


def of_fault(fault: SceneActorsError, address: str) -> Message:
    if isinstance(fault, NoAnswerError):
        return Message("gone", "Jellyfin is not answering", f"This page carries on when {address} is back.")
    if isinstance(fault, KeyRefusedError):
        return Message("bad key", "Jellyfin refused the key", f"{fault} Then start the app again.")
    return Message("fault", "Jellyfin cannot be followed", printable(fault))


def of_match(found: Match, file: ServerFile, served: ServedFilms) -> Message:
    """For any verdict but "found"."""
    if found.verdict == "ambiguous":
        return _ambiguous(found, file)
    path, (advice, to_run) = printable(file.path), _processing(found, served)
    if found.verdict == "changed":
        text = f"{path} is not the file that was processed, or Jellyfin has yet to scan it. {advice}"
        return Message("changed", "This film has changed", text, to_run)
    if served.library is None:
        text = f"The app was started for {served.name} alone, and this is {path}."
    else:
        text = f"There is no result for {path}."
    if not found.here:
        text += " If it was processed under another path, give --map-path."
    return Message("unprocessed", "This film has not been processed", f"{text} {advice}", to_run)


def _ambiguous(found: Match, file: ServerFile) -> Message:
    heading, paths = "Not sure which film this is", [os.path.normpath(film.path) for film in found.films]
    text = f"Jellyfin is playing {printable(file.path)}, which may be {'one of ' * (len(paths) > 1)}{some(paths)}."
    on_server, local = server_path(file.path), PurePath(paths[0])
    if on_server is None or found.here:  # a disc with several titles, which no map tells apart
        return Message("ambiguous", heading, f"{text} Nobody is shown, rather than the wrong people.")
    depth = shared_names(on_server, local)
    folders = "=".join(str((path, *path.parents)[depth]) for path in (on_server, local))
    text += f" If it is {'the first' if len(paths) > 1 else 'that'}, start the app again with:"
    return Message("ambiguous", heading, text, f"--map-path {shell_word(folders)}")


def _processing(found: Match, served: ServedFilms) -> tuple[str, str]:
    """What to do, and its command."""
    if served.library and (served.library.path / batch_options.FILE_NAME).exists():
        return "To bring the library up to date:", command("batch", "--out", served.library.path)
    return "Process it, adding --cast if you have photos, and serve its folder:", command(
        "process", found.here or "FILM"
    )
