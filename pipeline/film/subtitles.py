"""The subtitle file that `batch --subtitles` puts beside a film."""

import glob
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import Progress
from pipeline.files.writing import write_all
from pipeline.film.folder import OutFolder
from pipeline.outputs import ass, vtt
from pipeline.outputs.captions import is_made_from, is_unedited
from pipeline.records.results import Result, Summary
from pipeline.text.lists import some
from pipeline.text.names import as_path, printable
from pipeline.video.container import open_film

FORMATS = {"vtt": vtt, "ass": ass}
_SUBTITLE_SUFFIXES = (".srt", ".ass", ".ssa", ".vtt", ".sub", ".smi", ".sup")


class Sidecar(NamedTuple):
    film: Path
    format: str
    content: bytes


def known_format(name: str) -> str:
    if (format := name.lower().lstrip(".")) not in FORMATS:
        raise SceneActorsError(f'No subtitle format is called "{name}". Choose {" or ".join(FORMATS)}.')
    return format


def sidecar_of(film: Path, format: str = "vtt") -> Path:
    """<stem>.<title>.<language>, with the code for no particular language."""
    return film.with_name(f"{film.stem}.Actors.und.{format}")


def sidecars_from(out: OutFolder, film: Path | None = None) -> list[Sidecar]:
    """The subtitles beside the film that were made from OUT's present result, and not edited since."""
    found = []
    with suppress(SceneActorsError, OSError):
        summary = out.summary()
        film = film or as_path(summary.film.path)
        for format in FORMATS:
            content = _content(sidecar_of(film, format))
            if content and (_is_current(content, format, summary) or content == vtt.by_scene(summary).encode()):
                found.append(Sidecar(film, format, content))
    return found


def write_sidecar(film: Path, out: OutFolder, format: str, progress: Progress) -> bool:
    """It takes the place of ours in another format. Returns whether the film had none in this one."""
    earlier = _content(sidecar_of(film, format))
    if not (earlier and _is_current(earlier, format, out.summary())):  # which spares reading the whole result
        _keep_if_edited(sidecar_of(film, format), format, progress)
        _write(film, out.result(), format)
    for other in FORMATS.keys() - {format}:
        if (content := _content(path := sidecar_of(film, other))) is None:
            continue
        if _is_unedited(content, other) or Sidecar(film, other, content) in sidecars_from(out, film):
            path.unlink()
        else:
            progress.note(printable(f"Warning: {path}: is not as we wrote it, so it stays beside the {format} file."))
    return earlier is None


def displacement_warning(new: Mapping[str, Path]) -> str:
    """`new` has the films that have just been given a sidecar, by title."""
    own = [title for title, film in new.items() if _has_own_subtitles(film)]
    return (
        "Warning: by default Kodi and Jellyfin choose a subtitle file beside a film, so ours displaces the dialogue "
        "and forced subtitles."
        + (f" These have their own: {some(own)}." if own else "")
        + " `player` and the now-playing page of `serve` leave subtitles alone."
    )


def rewrite_sidecars(sidecars: Iterable[Sidecar], result: Result, progress: Progress) -> None:
    for sidecar in sidecars:
        try:
            with plain_errors():
                _write(sidecar.film, result, sidecar.format)
        except SceneActorsError as error:
            progress.note(f"Warning: the subtitles keep the old names until the next `batch`. {error}")


def _write(film: Path, result: Result, format: str) -> None:
    path, text = sidecar_of(film, format), FORMATS[format].subtitles(result).encode()
    earlier = _content(path)
    if earlier is not None and not earlier.startswith(FORMATS[format].SIGNATURE.encode()):
        raise SceneActorsError(f"{path}: is someone else's subtitle file, so it was left alone. Move it away.")
    if earlier != text:  # touching the folder makes a media server scan it again
        write_all({path: text})


def _keep_if_edited(path: Path, format: str, progress: Progress) -> None:
    """An earlier release's file has no hash after the signature, so an edit to that cannot be told."""
    content = _content(path) or b""
    if content.startswith(f"{FORMATS[format].SIGNATURE} ".encode()) and not _is_unedited(content, format):
        copies = (path.with_suffix(f".{number}.bak") for number in count(1))
        write_all({(copy := next(each for each in copies if _content(each) in (None, content))): content})
        progress.note(printable(f"Warning: {path}: was edited, and is written again. Yours is kept as {copy.name}."))


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _is_current(content: bytes, format: str, summary: Summary) -> bool:
    return is_made_from(FORMATS[format].SIGNATURE, content.decode(errors="replace"), summary)


def _is_unedited(content: bytes, format: str) -> bool:
    return is_unedited(FORMATS[format].SIGNATURE, content.decode(errors="replace"))


def _has_own_subtitles(film: Path) -> bool:
    with suppress(SceneActorsError, OSError), open_film(film)[0] as container:
        ours = {sidecar_of(film, format) for format in FORMATS}
        beside = (path for path in film.parent.glob(f"{glob.escape(film.stem)}.*") if path not in ours)
        return bool(container.streams.subtitles) or any(path.suffix.lower() in _SUBTITLE_SUFFIXES for path in beside)
    return False
