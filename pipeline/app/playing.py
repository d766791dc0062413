"""How a film reaches the browser: as it lies if every browser agrees on its picture and clock, or else converted."""

import secrets
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import av

from pipeline.app.converting import CODECS, Pieces, converted, sound_of
from pipeline.base.errors import SceneActorsError
from pipeline.faces.pictures import jpeg
from pipeline.files import batch_options
from pipeline.files.discs import parts_of
from pipeline.files.reading import file_stamp
from pipeline.film.folder import OutFolder
from pipeline.film.record import FilmRecord
from pipeline.people.updating import library_of
from pipeline.records.pictures import is_same_size
from pipeline.records.results import FilmInfo
from pipeline.records.scan import Film
from pipeline.text.names import as_path, printable
from pipeline.text.shell import command
from pipeline.video.colour import HDR_TRANSFERS
from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.identify import read_opening
from pipeline.video.packets import has_steady_clock
from pipeline.video.render import Renderer, quarter_turns
from pipeline.video.stereo import as_scanned

_POSTER_PX = 1280
_MAX_CONVERSIONS = 4  # each holds a decoder's frames; a page whose own was closed asks for another


class FilmIsGone(SceneActorsError):
    """With the command that finds it again."""

    def __init__(self, what: str, out: OutFolder) -> None:
        library, self.code = library_of(out), "film_is_gone"
        if library and (library.path / batch_options.FILE_NAME).exists():
            remedy, self.command = (
                "This finds it again, if it is in the library:",
                command("batch", "--out", library.path),
            )
        else:
            remedy, self.command = "Give its new place as FILM:", command("process", "FILM", "--out", out.path)
        super().__init__(f"{what} {remedy}")


def checked_film(out: OutFolder, shown: FilmInfo) -> tuple[Path, Film]:
    """The result's film. Names are never drawn on another file that has taken its place."""
    path, record = as_path(shown.path), out.film_record()
    if not all(part.is_file() for part in parts_of(path)):
        raise FilmIsGone(f"{printable(path)}: the film is not there. Has it moved?", out)
    film = probe(path)
    if not is_the_film(path, film, shown, record):
        raise FilmIsGone(f"{printable(path)}: this file has changed since it was processed.", out)
    return path, film


def is_the_film(path: Path, film: Film, shown: FilmInfo, record: FilmRecord | None) -> bool:
    """Hashing a feature takes minutes. A copy has the same size, and a retagged one the same opening and length."""
    stamp = file_stamp(path)
    if record and record.is_unchanged(path, stamp):
        return True
    if record and record.pictures and read_opening(path) != record.pictures.opening:
        return False
    is_as_long = bool(record and record.stamp[:1] == stamp[:1]) or abs(film.duration_s - shown.duration) < 1
    is_in_step = abs(film.start_s - shown.start) < 1 / shown.fps
    return is_as_long and is_in_step and is_same_size(film.frame_px, (shown.width, shown.height))


def ways_to_play(path: Path, film: Film) -> dict[str, object]:
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        container, sound, (_, frame) = decoder.container, sound_of(decoder.container), next(decoder.frames())
        is_plain = (
            parts_of(path) == [path]
            and "mp4" in container.format.name
            and not (container.start_time or film.start_s or film.stereo)  # browsers' clocks differ on a late start
            and (decoder.stream.codec_context.name, frame.format.name) in (("h264", "yuv420p"), ("h264", "yuvj420p"))
            and decoder.stream.codec_context.field_order in (0, 1)  # unknown, or progressive
            and frame.color_trc not in HDR_TRANSFERS
            and all(each.codec_context and each.codec_context.name == "aac" for each in container.streams.audio)
        )
    names = {key: ",".join(codecs.names[: 2 if sound else 1]) for key, codecs in CODECS.items()}
    return {"direct": is_plain, "types": {key: f'video/mp4; codecs="{each}"' for key, each in names.items()}}


def poster(path: Path, film: Film, shown: FilmInfo, time_s: float) -> bytes | None:
    """The keyframe before that time, which is sharper than any that the scan keeps. None where seeking is slow."""
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        if has_steady_clock(decoder.container, path):
            for _, frame in decoder.frames_around(time_s, may_seek=True):
                return jpeg(Renderer(as_scanned(film, shown)).pixels(frame, quarter_turns(frame)), _POSTER_PX)
    return None


class Conversions:
    """Each runs only while a page is asking for its next piece, so a paused film costs nothing."""

    def __init__(self) -> None:
        self._running: OrderedDict[str, Pieces] = OrderedDict()
        self._lock, self._thread = threading.Lock(), ThreadPoolExecutor(1)  # one thread, with one set of scalers

    def start(self, path: Path, film: Film, shown: FilmInfo, from_s: float, codecs: str) -> str:
        key = secrets.token_hex(8)
        self._keep(key, converted(path, film, shown, from_s, CODECS[codecs]))
        return key

    def next_piece(self, key: str) -> bytes | None:
        """Empty at the film's end, and None if there is no longer such a conversion."""
        with self._lock:
            pieces = self._running.pop(key, None)
        if pieces is None:
            return None
        try:
            piece = self._thread.submit(next, pieces, b"").result()
        except av.FFmpegError as error:
            raise SceneActorsError(f"The film cannot be converted here ({error.strerror}). Seek past this.") from error
        if piece:
            self._keep(key, pieces)
        return piece

    def stop(self, key: str) -> None:
        with self._lock:
            pieces = self._running.pop(key, None)
        if pieces:
            pieces.close()

    def _keep(self, key: str, pieces: Pieces) -> None:
        with self._lock:
            self._running[key] = pieces
            oldest = list(self._running)[:-_MAX_CONVERSIONS]
        for each in oldest:
            self.stop(each)
