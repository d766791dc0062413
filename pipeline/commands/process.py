"""The main job: a film, and perhaps a cast, to actor tracks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.base.errors import SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.batch.following import follow_one_film
from pipeline.files.config import load_options
from pipeline.files.discs import main_titles
from pipeline.film.folder import PHOTO_CACHE, OutFolder
from pipeline.film.processor import Processor
from pipeline.film.subtitles import rewrite_sidecars, sidecars_from
from pipeline.people.updating import update_film
from pipeline.records.options import RunOptions
from pipeline.records.results import Result
from pipeline.sources.casts import cast_for_one_film
from pipeline.text.names import printable
from pipeline.video.decode import probe


@plain_errors()
def process(
    film: str | Path,
    cast: str | Path | None = None,
    out: str | Path | None = None,
    *,
    no_cast: bool = False,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    embedder: str | Path | None = None,
    body_detector: str | Path | None = None,
    calibration: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    rescan: bool = False,
    shots: str | Path | None = None,
    progress: Progress = SILENT,
) -> Result:
    """Say who is on screen in `film`, write the answer to `out`, and return it.

    The arguments are those of `scene-actors process`. `settings` overrides single keys of the config.
    """
    options = load_options(
        models=models,
        detector=detector,
        embedder=embedder,
        body_detector=body_detector,
        calibration=calibration,
        config=config,
        device=device,
        settings=settings,
    )
    folder = default_out(Path(film)) if out is None else Path(out)
    return process_film(
        Path(film),
        Path(cast) if cast else None,
        folder,
        options,
        overwrite,
        progress,
        rescan=rescan,
        no_cast=no_cast,
        shots=Path(shots) if shots else None,
    )


@plain_errors()
def process_film(
    film: Path,
    cast: Path | None,
    out: Path,
    options: RunOptions,
    overwrite: bool,
    progress: Progress,
    *,
    rescan: bool = False,
    no_cast: bool = False,
    shots: Path | None = None,
) -> Result:
    if cast and no_cast:
        raise SceneActorsError("--no-cast drops the cast, and --cast gives one. Leave one of them out.")
    is_default_out = out == default_out(film)
    film, *others = main_titles(film)
    if others:
        rest = ", ".join(map(printable, others))
        progress.note(f"Only the disc's longest title is read. Give these in turn: {rest}")
    entries = [] if no_cast else cast_for_one_film(film, cast, progress)
    if cast and not entries:
        raise SceneActorsError(
            f"{cast}: no cast was found in it. It should hold Name.jpg files or Name/ folders "
            "(Jellyfin's People folder also needs the film's NFO). To run without one, give --no-cast instead."
        )
    probe(film)  # refuse a bad film before any model is fetched
    processor = Processor.start(options, progress).with_body_detector(progress)
    progress.note(f"Device: {processor.engine.device}.")
    if is_default_out:
        follow_one_film(film, out, progress)
    folder = OutFolder(out)
    sidecars = sidecars_from(folder)
    result = processor.run(
        film,
        entries,
        folder,
        out / PHOTO_CACHE,
        were_found=not (cast or no_cast),
        overwrite=overwrite,
        rescan=rescan,
        retry_damaged=overwrite,
        shots=shots,
        progress=progress,
    )
    rewrite_sidecars(sidecars, result, progress)
    return update_film(folder, progress) or result


def default_out(film: Path) -> Path:
    return Path(f"{film.stem}-actors")
