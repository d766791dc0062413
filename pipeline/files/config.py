"""Settings from a preset's name or a TOML file, and calibrations from theirs."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from calibration.model import FORMAT_VERSION as CALIBRATION_VERSION
from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.files.typed import open_text
from pipeline.files.writing import DamagedFile, check_version, read_versioned
from pipeline.records.options import FROM_THE_FILM, RunOptions, models_folder
from pipeline.records.settings import MODEL_ROLES, Settings
from pipeline.text.names import printable

FORMAT_VERSION = 3
_MAKE_ONE = "Make one with `calibrate`."
_SHIPPED = Path(str(resources.files("pipeline.configs")))


def load_options(
    *,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    body_detector: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
) -> RunOptions:
    """`settings` overrides the config, and a model that is named overrides both."""
    folder = models_folder(models)
    named = {
        role: _lasting(model, folder)
        for role, model in zip(MODEL_ROLES, (detector, embedder, body_detector), strict=True)
        if model
    }
    chosen = load_settings(config, {**(settings or {}), **named})
    if config and not calibration:
        calibration = _calibration_of(_config_path(config), chosen.embedder)
    return RunOptions(chosen, Path(models) if models else None, calibration, device)


def _lasting(model: str | Path, folder: Path | None) -> str:
    """A file's whole path, so that the record of the run still leads to it from another working folder."""
    if not Path(model).suffix:  # "sface" is the model of that name, even beside a file that is called so
        return str(model)
    places = [Path(model), *([folder / model] if folder else [])]
    path = next((str(place.absolute()) for place in places if place.is_file()), str(model))
    return path if path == printable(path) else str(model)  # settings are stored as UTF-8


def _calibration_of(config: Path, embedder: str) -> str | Path | None:
    values, default = _read_config(config), Settings().embedder
    value = values.get("calibration")
    if value is None or embedder.casefold() == default != str(values.get("embedder", default)).casefold():
        return None  # the default embedder, given in place of the config's, has its own
    if not isinstance(value, str) or not value.strip():
        raise SceneActorsError(f'{config}: calibration must be a file or "film". Write calibration = "my.json".')
    if value.strip().casefold() == FROM_THE_FILM:
        return FROM_THE_FILM
    return config if _is_json(value) else _near(config, value)


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def _near(config: Path, name: str) -> str:
    """A path in a config is read from the config's folder, or failing that from the working one."""
    return str(beside.absolute()) if (beside := config.parent / name).is_file() else name


def load_settings(config: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Overrides of None are ignored, so that unset flags can be passed straight in."""
    values = _read_config(_config_path(config)) if config else {}
    values.pop("calibration", None)
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    try:
        return Settings.model_validate(values | given)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        source = "settings" if key in given else config
        if fault["type"] == "extra_forbidden":
            if key == "calibration":
                raise SceneActorsError(f"{source}: calibration is not a setting. Give it as --calibration.") from error
            hint = suggestion(key, Settings.model_fields) or " docs/settings.md lists them."
            raise SceneActorsError(f'{source}: there is no setting "{key}".{hint}') from error
        written = str(value).lower() if isinstance(value := fault["input"], bool) else repr(value)
        raise SceneActorsError(f"{source}: {key} = {written}: {fault['msg'].lower()}.") from error


def _config_path(config: str | Path) -> Path:
    presets = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = Path(config) if Path(config).is_file() else presets.get(str(config).casefold())
    if path is None:
        hint = suggestion(str(config), presets)
        raise SceneActorsError(f"{config}: no such config.{hint} Give a TOML file, or one of {', '.join(presets)}.")
    return path


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(open_text(path).read())
    except tomllib.TOMLDecodeError as error:
        raise SceneActorsError(f"{path}: damaged, or not TOML: {error}. Write lines such as rho_max = 0.5.") from error
    values: dict[str, Any] = {}
    for heading, content in table.items():  # headings may group settings, and mean nothing
        for key, value in content.items() if isinstance(content, dict) else [(heading, content)]:
            if (name := key.strip().lower().replace("-", "_")) in values:
                raise SceneActorsError(f"{path}: {name} is set twice. Keep one.")
            values[name] = value
    version = str(values.pop("format_version", FORMAT_VERSION))
    if not re.fullmatch(r"\d+(\.\d+)?", version):
        raise SceneActorsError(f"{path}: format_version must be a number. Write format_version = {FORMAT_VERSION}.")
    check_version(path, float(version), FORMAT_VERSION, "config")
    # A model that the working folder has was always taken from there.
    models = {role: name for role in MODEL_ROLES if isinstance(name := values.get(role), str)}
    return values | {role: _near(path, name) for role, name in models.items() if not Path(name).is_file()}


def config_text(
    settings: Settings, comment: str, always: tuple[str, ...] = (), calibration: Calibration | None = None
) -> str:
    """TOML for the settings that differ from the defaults.

    A calibration that is not shipped is written into it, so that the config needs no other file beside it.
    """
    values = settings.model_dump(exclude_defaults=True) | settings.model_dump(include=set(always))
    if calibration is None or calibration == shipped_calibration(calibration.embedder.sha256):
        last_lines = ""
    elif calibration.kind == "film":
        last_lines = tomli_w.dumps({"calibration": FROM_THE_FILM})
    else:
        literal = json.dumps(calibration.model_dump(mode="json"), separators=(",", ":")).replace("'", r"\u0027")
        last_lines = f"\n# The embedder's calibration, in full.\ncalibration = '{literal}'\n"
    table = {"format_version": FORMAT_VERSION, **dict(sorted(values.items()))}
    return f"# {comment}\n{tomli_w.dumps(table)}{last_lines}"


def read_calibration(path: Path) -> Calibration:
    """From its own file, or from a config that holds it."""
    try:
        return read_versioned(path, Calibration, CALIBRATION_VERSION, "calibration", _MAKE_ONE)
    except DamagedFile:
        with suppress(SceneActorsError, OSError, ValueError, KeyError, TypeError):
            calibration = Calibration.model_validate(json.loads(_read_config(path)["calibration"]))
            if calibration.format_version <= CALIBRATION_VERSION:
                return calibration
        raise


def shipped_calibration(embedder_sha256: str) -> Calibration | None:
    calibrations = map(read_calibration, sorted(_SHIPPED.glob("*.json")))
    return next((each for each in calibrations if each.embedder.sha256 == embedder_sha256), None)
