"""The Kodi add-on, as the zip file that Kodi installs."""

import io
import json
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from jinja2 import Template
from PIL import Image

ADDON_ID = "script.scene-actors"
_SIGNATURE = b"Built by `scene-actors player kodi`."
_SKIN = "resources/skins/Default"
_PLACES = {"settings.xml": "resources", "scene-actors-panel.xml": f"{_SKIN}/1080i"}


def addon_zip(folders: Sequence[str]) -> bytes:
    """`folders` are where it looks for results, as Kodi would spell them."""
    contents = {
        Path(_PLACES.get(each.name, ""), each.name).as_posix(): each.read_bytes()
        for each in files("pipeline.players.kodi").iterdir()
        if each.name.endswith((".py", ".xml")) and each.name != "__init__.py"
    }
    for name in [name for name in contents if name.endswith(".xml")]:
        contents[name] = Template(contents[name].decode()).render(version=version("scene-actors")).encode()
    contents["resources/folders.json"] = json.dumps(list(folders)).encode()
    contents[f"{_SKIN}/media/scene-actors-white.png"] = _white_png()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _SIGNATURE
        for name, content in sorted(contents.items()):
            archive.writestr(f"{ADDON_ID}/{name}", content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def is_ours(content: bytes) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.comment == _SIGNATURE
    return False


def zip_path(to: Path | None) -> Path:
    """`to` is the file, or the folder for it."""
    return to if to and to.suffix.lower() == ".zip" and not to.is_dir() else (to or Path()) / f"{ADDON_ID}.zip"


def _white_png() -> bytes:
    """The panel tints it, and so needs nothing of the user's skin."""
    buffer = io.BytesIO()
    Image.new("RGBA", (8, 8), "white").save(buffer, "PNG")
    return buffer.getvalue()
