"""What the tests of OUTs that follow their films share."""

import json

from pipeline.film.folder import OutFolder
from tests.outs import corrections_text
from tests.support import ffmpeg


def remuxed(film, to, options=""):
    return ffmpeg("-i", film, f"-c copy -metadata title=Other {options}", to)


def behind_sound(film, to, late_s):
    """The same pictures, starting `late_s` after a new sound track."""
    return ffmpeg(f"-itsoffset {late_s} -i", film, "-f lavfi -i sine=d=6 -map 0:v -map 1 -c:v copy -c:a flac", to)


def corrected(out):
    """Each corrected face, by its shot and its place."""
    return [(track.shot, track.anchor[1:], track.actor) for track in OutFolder(out).result().tracks if track.corrected]


def as_released(out):
    """With no hash of the pictures, and no seal."""
    folder = OutFolder(out)
    owner, inputs = (json.loads(path.read_bytes()) for path in (folder.film_file, folder.inputs_file))
    folder.film_file.write_text(json.dumps({"format_version": 1, **{k: owner[k] for k in ("path", "sha256", "stamp")}}))
    del inputs["film_record"]
    folder.inputs_file.write_text(json.dumps(inputs))
    folder.checksums_file.unlink()


def unsign(out):
    """Released corrections do not say which film they are for."""
    folder = OutFolder(out)
    folder.corrections_file.write_text(corrections_text(folder.corrections()))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
