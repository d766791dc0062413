"""Lay the options that were given over those that a DIR remembers.

Each library in a DIR has its own. A new one starts from the latest run's, since it is often the same films somewhere
else; but leave to write subtitles into a library passes on only when that library has moved.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.files.batch_options import FILE_NAME, BatchOptions, read_batch_options, write_batch_options
from pipeline.files.config import load_options, load_settings
from pipeline.records.options import FROM_THE_FILM, RunOptions
from pipeline.records.settings import MODEL_ROLES, Settings
from pipeline.sources.jellyfin.client import server_address
from pipeline.sources.jellyfin.paths import is_there
from pipeline.sources.thumbs import named_host
from pipeline.text.names import printable
from pipeline.text.shell import shell_word

_ALL = "all"
_FLAGS = {name: name.replace("_", "-") for name in BatchOptions.model_fields}
_FLAGS |= {"path_maps": "map-path", "settings": "set"}
_THREADS = "threads"  # the one setting that belongs to a machine


@dataclass(frozen=True)
class Recalled:
    options: BatchOptions
    others: list[BatchOptions]  # of the DIR's other libraries
    threads: Any
    notes: list[str]

    def run_options(self, device: str) -> RunOptions:
        chosen = self.options
        return load_options(
            models=chosen.models,
            calibration=chosen.calibration,
            config=chosen.config,
            device=device,
            settings={**chosen.settings, _THREADS: self.threads},
        )

    def remember(self, out: Path) -> None:
        write_batch_options(out, [*self.others, self.options])


def recall(out: Path, given: Mapping[str, Any], forget: Iterable[str]) -> Recalled:
    """`given` is by the fields of BatchOptions, with None for what was not. Settings replace each other one by one."""
    forgotten = _fields_named(forget)
    new = _lasting({name: value for name, value in given.items() if value is not None and value not in ("", {}, [])})
    threads = new.get("settings", {}).pop(_THREADS, None)
    stored = _stored(out, forgotten)
    library = new.get("library")
    if not library and stored and "jellyfin" not in new and "library" not in forgotten:
        library = stored[-1].library
    earlier = _earlier(stored, library)
    kept = {name: value for name, value in earlier.items() if name not in forgotten and name not in new}
    settings = {} if "settings" in forgotten else earlier.get("settings", {})
    kept["settings"] = {
        key: value for key, value in settings.items() if key not in {*forgotten, *new.get("settings", {})}
    }
    if library and "library" not in new:
        kept["library"] = library
    _check_still_there(out, kept)
    options = BatchOptions(**kept | new | {"settings": kept["settings"] | new.get("settings", {})})
    if not (options.library or options.jellyfin):
        raise SceneActorsError(f"{out}: remembers no library. Give LIBRARY, or --jellyfin URL.")
    if "path_maps" in new and not options.jellyfin:
        raise SceneActorsError("--map-path is for a server's paths. Add --jellyfin URL.")
    others = [each for each in stored if each.library != options.library]
    return Recalled(options, others, threads, _notes(out, kept, others))


def _fields_named(words: Iterable[str]) -> set[str]:
    """Fields of BatchOptions and settings, from flags as they are typed."""
    by_flag = {flag: name for name, flag in _FLAGS.items()} | {name: name for name in (*_FLAGS, *Settings.model_fields)}
    named: set[str] = set()
    for word in (part.strip().lstrip("-").lower() for each in words for part in each.split(",")):
        if word == _ALL:
            named |= {_ALL, *_FLAGS} - {"library"}
        elif name := by_flag.get(word) or by_flag.get(word.replace("-", "_")):
            named.add(name)
        else:
            raise SceneActorsError(
                f"--forget {word}: nothing of that name is remembered.{suggestion(word, by_flag)} "
                f"Give {_ALL}, a setting, or one of {', '.join(_FLAGS.values())}."
            )
    return named


def _lasting(given: dict[str, Any]) -> dict[str, Any]:
    """The same options, as they will mean the same from another working folder."""
    lasting = dict(given)
    if "jellyfin" in given:
        lasting["jellyfin"] = server_address(given["jellyfin"])
    if "library" in given:
        lasting["library"] = str(Path(given["library"]).resolve())
    for name in given.keys() & {"cast", "models", "calibration"}:
        is_word = name == "calibration" and given[name] == FROM_THE_FILM
        lasting[name] = given[name] if is_word else _absolute(given[name])
    if "fetch_photos" in given:
        lasting["fetch_photos"] = list(dict.fromkeys(map(named_host, given["fetch_photos"])))
    if "config" in given:
        lasting["config"] = _absolute_if_a_file(given["config"])
    if "path_maps" in given:
        lasting["path_maps"] = {server: _absolute(local) for server, local in given["path_maps"].items()}
    if "settings" in given:
        checked = load_settings(None, given["settings"])
        lasting["settings"] = {
            key: _absolute_if_a_file(getattr(checked, key)) if key in MODEL_ROLES else getattr(checked, key)
            for key in sorted(checked.model_fields_set)
        }
    return lasting


def _absolute(path: str | Path) -> str:
    """Links are kept where they can be: a cast is known by the paths of its photos."""
    return str(Path(path).resolve() if ".." in Path(path).parts else Path(path).absolute())


def _absolute_if_a_file(name: str | Path) -> str:
    return _absolute(name) if Path(name).is_file() else str(name)


def _stored(out: Path, forgotten: set[str]) -> list[BatchOptions]:
    try:
        return read_batch_options(out)
    except SceneActorsError:
        if _ALL in forgotten:
            return []
        raise


def _earlier(stored: list[BatchOptions], library: str | None) -> dict[str, Any]:
    if not stored:
        return {}
    own = [each for each in stored if each.library == library]
    latest = (own or stored)[-1]
    has_moved = library and latest.library and not is_there(Path(latest.library))
    return latest.model_dump(
        exclude_defaults=True, exclude={"library"} if own or has_moved else {"library", "subtitles"}
    )


def _check_still_there(out: Path, kept: Mapping[str, Any]) -> None:
    """To go on without a cast, say, would take the names from every finished film."""
    paths = {name: kept.get(name) for name in ("library", "cast", "config", "models", "calibration")}
    paths |= {role: kept["settings"].get(role) for role in MODEL_ROLES}
    for name, path in paths.items():
        if path and Path(path).is_absolute() and not is_there(Path(path)):
            remedy = "give its new place as LIBRARY" if name == "library" else f"give --{name} again or --forget {name}"
            raise SceneActorsError(printable(f"{path}: is gone, but {out} remembers it. Put it back, or {remedy}."))


def _notes(out: Path, kept: Mapping[str, Any], others: list[BatchOptions]) -> list[str]:
    notes = []
    if typed := " ".join(map(shell_word, _as_typed(kept))):
        notes.append(f"Remembered in {out / FILE_NAME}: {typed}\n  To drop one: --forget NAME, or all.")
    if "library" in kept and (
        rest := [each.library for each in others if each.library and is_there(Path(each.library))]
    ):
        notes.append(f"That is the latest library. To run another, give it as LIBRARY: {', '.join(rest)}")
    return [printable(note) for note in notes]


def _as_typed(options: Mapping[str, Any]) -> Iterator[str]:
    for name, flag in _FLAGS.items():
        value = options.get(name)
        if isinstance(value, dict):
            yield from (word for key, each in value.items() for word in (f"--{flag}", f"{key}={each}"))
        elif isinstance(value, list):
            yield from (word for each in value for word in (f"--{flag}", each))
        elif value is True:
            yield f"--{flag}"
        elif value:
            yield from [value] if name == "library" else [f"--{flag}", value]
