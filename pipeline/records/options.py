"""How to run the models: what `process`, `batch`, `calibrate` and their workers all need to know."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.records.settings import MODEL_ROLES, Settings

FROM_THE_FILM = "film"  # as a calibration


def models_folder(given: str | Path | None = None) -> Path | None:
    folder = given or os.environ.get("SCENE_ACTORS_MODELS")
    return Path(folder) if folder else None


@dataclass(frozen=True)
class RunOptions:
    """`load_options` makes one from the user's flags, with the config already read."""

    settings: Settings  # the models among them
    models: Path | None = None  # None is $SCENE_ACTORS_MODELS, else the cache
    calibration: str | Path | None = None  # a file (a config, if it holds one), FROM_THE_FILM, or None for the shipped
    device: str = "auto"

    @property
    def models_folder(self) -> Path | None:
        return models_folder(self.models)

    def with_settings(self, **changes: object) -> "RunOptions":
        return replace(self, settings=self.settings.model_copy(update=changes))

    def portable(self) -> "RunOptions":
        """The same for a worker, which has another working folder and environment."""
        named = {role: getattr(self.settings, role) for role in MODEL_ROLES}
        files = {role: str(Path(name).absolute()) for role, name in named.items() if Path(name).is_file()}
        calibration = self.calibration
        return replace(
            self,
            settings=self.settings.model_copy(update=files),
            models=folder.absolute() if (folder := self.models_folder) else None,
            calibration=Path(calibration).absolute() if calibration and calibration != FROM_THE_FILM else calibration,
        )
