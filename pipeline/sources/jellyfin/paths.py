"""From the server's paths, which may be a container's or Windows', to this machine's."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from pipeline.base.errors import SceneActorsError
from pipeline.text.shell import shell_word


def server_path(text: str) -> PurePath | None:
    """None unless it is absolute, and each of its names is one plain name here too."""
    path = PureWindowsPath(text + "/") if PureWindowsPath(text).drive else PurePosixPath(text)  # "D:" is all of D
    is_plain = "\0" not in text and all(name != ".." and Path(name).name == name for name in names_in(path))
    return path if path.root and is_plain else None


def names_in(path: PurePath) -> list[str]:
    r"""D:\Films is D and Films, and \\nas\share\Films is nas, share and Films."""
    return [*filter(None, (name.strip(":?") for name in path.drive.split("\\"))), *path.parts[1:]]


def parse_path_maps(typed: Iterable[str]) -> dict[str, str]:
    maps = {}
    for text in typed:
        server, _, local = (side.strip() for side in text.partition("="))
        if not (server and local):
            raise SceneActorsError(f"--map-path {text}: write SERVER=LOCAL, such as /media=/mnt/nas/media.")
        maps[server] = os.path.expanduser(local)  # noqa: PTH111 (no shell does it after "=", and Path's raises)
    return maps


class PathMaps:
    def __init__(self, maps: Mapping[str, str]) -> None:
        self._maps: list[tuple[PurePath, Path]] = []
        for server, local in maps.items():
            prefix = server_path(server)
            if prefix is None:
                raise SceneActorsError(
                    f"--map-path {server}={local}: the server's side must be a full path, such as /media, "
                    r"'D:\Films' or '\\nas\films'. Quote one that has backslashes."
                )
            self._maps.append((prefix, Path(local)))
        self._maps.sort(key=lambda pair: -len(pair[0].parts))

    def local(self, path: PurePath) -> Path | None:
        """By the longest prefix of whole names, in any letter case for Windows. With none, the path as it is."""
        for prefix, folder in self._maps:
            if type(prefix) is type(path) and path.is_relative_to(prefix):
                return folder.joinpath(*path.parts[len(prefix.parts) :])
        return Path(path) if Path(path).is_absolute() and path.drive == Path(path).drive else None


def suggested_map(paths: Sequence[PurePath], library: Path | None) -> str:
    """The flag that would find one of `paths` in `library`, or else its outline."""
    for path in paths:
        for prefix in reversed(path.parents):
            if library and is_there(library.joinpath(*path.parts[len(prefix.parts) :])):
                return f"--map-path {shell_word(f'{prefix}={library}')}"
    top = paths[0].parents[-2] if len(paths[0].parents) > 1 else paths[0].parent
    return f"--map-path {shell_word(f'{top}=/where/that/is/here')}"


def as_spelt_here(path: Path) -> Path | None:
    """None if it is not there. A Mac and a NAS may each write the accents of one name in their own way."""
    if is_there(path):
        return path
    if str(path).isascii() or not (folder := as_spelt_here(path.parent)):
        return None
    spellings = (path.name, unicodedata.normalize("NFC", path.name), unicodedata.normalize("NFD", path.name))
    return next((folder / name for name in spellings if is_there(folder / name)), None)


def is_there(path: Path) -> bool:
    """Unlike Path.exists, never raises: the server's own folders may be closed to us."""
    return os.access(path, os.F_OK)
