"""What the HTML pages share: escaping templates, and links to local files."""

import os
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.text.clock import clock


def render(template: str, **values: object) -> str:
    environment = Environment(loader=PackageLoader("pipeline.review"), autoescape=True, undefined=StrictUndefined)
    environment.filters["clock"] = clock
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values)


def link(target: Path, from_folder: Path) -> str:
    """Relative, so that it survives moving both together."""
    try:
        return "./" + quote(os.fsencode(Path(os.path.relpath(target.resolve(), from_folder.resolve())).as_posix()))
    except ValueError:  # another drive
        return target.absolute().as_uri()
