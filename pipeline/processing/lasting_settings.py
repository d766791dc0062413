"""A run's settings, with its model files named so that they are found from any working folder."""

from pathlib import Path

from pipeline.faces.models import DEFAULTS, PACKS, cache_folder
from pipeline.records.options import models_folder
from pipeline.records.settings import Settings
from pipeline.store.hashing import content_hash
from pipeline.store.inputs import Inputs
from pipeline.text.names import as_path, printable


def lasting_settings(inputs: Inputs, out: Path) -> tuple[Settings, list[str]]:
    """Also a warning for each file that cannot be found.

    A run may have recorded a path from a working folder that is not known, which is often above its OUT or its film.
    A file is taken only if it has the recorded hash.
    """
    above = [*out.resolve().parents, *as_path(inputs.film_path).parents]
    folders = [Path.cwd(), models_folder() or cache_folder() / "models", *above]
    paths, warnings = dict[str, str](), []
    for role, known in DEFAULTS.items():
        name = getattr(inputs.settings, role)
        if name.lower() in {*known, *PACKS}:
            continue
        sha256 = inputs.provenance.get(role, {}).get("sha256")
        places = (folder / part for part in (name, Path(name).name) for folder in folders)
        found = next((str(place.absolute()) for place in places if _has_hash(place, sha256)), None)
        if found and found == printable(found):  # TOML holds only UTF-8
            paths[role] = found
        else:
            warnings.append(
                f"{printable(name)}: the {role} that {printable(out)} was processed with is lost or changed. "
                f"Give it as --{role} FILE when you use the config."
            )
    return inputs.settings.model_copy(update=paths), warnings


def _has_hash(path: Path, sha256: str | None) -> bool:
    try:
        return path.is_file() and content_hash(path) == sha256
    except OSError:  # a folder that may not be read is only one of the places to look
        return False
