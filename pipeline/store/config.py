"""Settings from a preset's name or a TOML file, and calibrations from theirs."""

import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from calibration.model import FORMAT_VERSION as CALIBRATION_VERSION
from calibration.model import Calibration
from pipeline.base.errors import SceneActorsError, suggestion
from pipeline.records.options import RunOptions
from pipeline.records.settings import Settings
from pipeline.store.files import check_version, read_versioned
from pipeline.store.typed import open_text

FORMAT_VERSION = 1
_SHIPPED = Path(str(resources.files("pipeline.configs")))


def load_options(
    *,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
) -> RunOptions:
    """`settings` overrides the config, and `detector` and `embedder` override both."""
    named = {role: str(model) for role, model in (("detector", detector), ("embedder", embedder)) if model}
    chosen = load_settings(config, {**(settings or {}), **named})
    return RunOptions(chosen, Path(models) if models else None, calibration, device)


def load_settings(config: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Overrides of None are ignored, so that unset flags can be passed straight in."""
    values = _read_config(config) if config else {}
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    try:
        return Settings.model_validate(values | given)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        source = "settings" if key in given else config
        if fault["type"] == "extra_forbidden":
            hint = suggestion(key, Settings.model_fields) or " docs/settings.md lists them."
            raise SceneActorsError(f'{source}: there is no setting "{key}".{hint}') from error
        written = str(value).lower() if isinstance(value := fault["input"], bool) else repr(value)
        raise SceneActorsError(f"{source}: {key} = {written}: {fault['msg'].lower()}.") from error


def _read_config(config: str | Path) -> dict[str, Any]:
    presets = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = Path(config) if Path(config).is_file() else presets.get(str(config).casefold())
    if path is None:
        hint = suggestion(str(config), presets)
        raise SceneActorsError(f"{config}: no such config.{hint} Give a TOML file, or one of {', '.join(presets)}.")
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
    return values


def config_text(settings: Settings, comment: str, always: tuple[str, ...] = ()) -> str:
    """TOML for the settings that differ from the defaults."""
    values = settings.model_dump(exclude_defaults=True) | settings.model_dump(include=set(always))
    return f"# {comment}\n" + tomli_w.dumps({"format_version": FORMAT_VERSION, **dict(sorted(values.items()))})


def read_calibration(path: Path) -> Calibration:
    return read_versioned(
        path, Calibration, CALIBRATION_VERSION, "calibration", "Make one with `scene-actors calibrate`."
    )


def shipped_calibration(embedder_sha256: str) -> Calibration | None:
    calibrations = map(read_calibration, sorted(_SHIPPED.glob("*.json")))
    return next((each for each in calibrations if each.embedder.sha256 == embedder_sha256), None)
