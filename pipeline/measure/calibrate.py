"""Calibrate an embedder: from a collection of photos, with labelled scans if there are any, or from a film."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from calibration.diagnostics import separation
from calibration.errors import CalibrationError
from calibration.fit import MIN_PEOPLE, fit_calibration
from calibration.model import Calibration, Preprocessing
from calibration.pairs import Faces
from pipeline.base.errors import PhotoError, SceneActorsError, plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.faces.degrade import Variant, variants
from pipeline.faces.engine import Engine
from pipeline.faces.models import SFACE
from pipeline.faces.parallel import ordered_map
from pipeline.faces.photos import read_photo
from pipeline.files.config import load_options
from pipeline.files.reading import content_hash
from pipeline.files.writing import check_writable, write_all
from pipeline.measure.embedders import report_on
from pipeline.measure.given_embeddings import given_identity, read_embeddings, with_held_poses
from pipeline.measure.labelled import labelled_scans
from pipeline.records.calibration_report import CalibrationReport
from pipeline.records.options import RunOptions
from pipeline.records.scan import Face, face_arrays
from pipeline.records.settings import Settings
from pipeline.sources.cast_folder import read_collection
from pipeline.tracking.calibration_faces import labelled_faces

_MAX_PHOTOS_EACH, _MAX_PEOPLE = 8, 1000  # more costs time and changes little
_TRIAL_PEOPLE, _TRIAL_PHOTOS_EACH = 30, 3
_CLEARLY_BETTER = 1.1
_DEFAULT = Settings().embedder
_USUAL_PREPROCESSINGS = [
    Preprocessing(mean=mean, std=std, channels=channels)
    for channels in ("rgb", "bgr")
    for mean, std in ((127.5, 127.5), (0, 1), (0, 255))
]


@plain_errors()
def calibrate(
    photos: str | Path,
    embedder: str | Path | None,
    out: str | Path,
    *,
    models: str | Path | None = None,
    detector: str | Path | None = None,
    config: str | Path | None = None,
    device: str = "auto",
    mean: float | None = None,
    std: float | None = None,
    channels: str | None = None,
    scans: Sequence[str | Path] = (),
    labels: Sequence[str | Path] = (),
    alone: bool = False,
    on_report: Callable[[CalibrationReport], None] = lambda _: None,
    progress: Progress = SILENT,
) -> Calibration:
    """Fit a calibration, and write it to `out` with its reliability and error trade-off plots beside it.

    `on_report` is given the figures behind the second plot. `alone` saves running the default embedder.
    `photos` may be an .npz file of embeddings from elsewhere, and `embedder` is then only a name.
    """
    out = Path(out)
    if out.resolve() in (Path(photos).resolve(), Path(embedder or "").resolve()):
        raise SceneActorsError(f"{out}: is this command's input, and would be lost. Give another --out.")
    if Path(photos).suffix.lower() == ".npz":
        if scans or labels or any(each is not None for each in (mean, std, channels)):
            raise SceneActorsError(f"{photos}: holds embeddings, so it takes no --scan, --mean, --std or --channels.")
        return _from_embeddings(Path(photos), Path(embedder).name if embedder else Path(photos).stem, out, on_report)
    preprocessing = {"embedder_mean": mean, "embedder_std": std, "embedder_channels": channels}
    options = load_options(
        models=models, detector=detector, embedder=embedder, config=config, device=device, settings=preprocessing
    )
    people = _people_with_pairs(Path(photos))
    labelled = labelled_scans(scans, labels, progress) if scans or labels else []
    check_writable(out)
    engine = Engine.start(options, progress)
    progress.note(f"Device: {engine.device}.")
    is_given = any(getattr(options.settings, key) is not None for key in preprocessing)
    engine, warnings = _with_preprocessing(engine, people, is_given, progress)
    for film in labelled:
        scanned_with = film.inputs.calibration.embedder
        if (scanned_with.sha256, scanned_with.preprocessing) != (engine.identity.sha256, engine.preprocessing):
            raise SceneActorsError(
                f"{film.path}: scanned with another embedder or preprocessing. Process it with this one."
            )
    default, notes = (None, []) if alone else _default_beside(engine, options, progress)
    engines = [engine, default] if default else [engine]
    faces, *by_default = _embed_collection(engines, people, Path(photos), progress)
    from_scans = labelled_faces([(film.scan, film.labels) for film in labelled])
    if labelled and from_scans is None:
        raise SceneActorsError(f"{labels[0]}: no row shows one person alone, so it gives no pairs. Leave --scan out.")
    try:
        calibration = fit_calibration(
            faces + from_scans if from_scans else faces, engine.identity, "photos+scans" if from_scans else "photos"
        )
        if from_scans:
            notes.append("The trade-off is measured on the photos alone, as a scan holds only one embedder's faces.")
        name = engine.identity.name
        report = report_on((name, faces), (f"{_DEFAULT} (default)", by_default[0]) if default else None, notes)
    except CalibrationError as error:
        raise SceneActorsError(f"{photos}: {error}") from error
    return _written(calibration, warnings, report, out, on_report)


def _from_embeddings(path: Path, name: str, out: Path, on_report: Callable[[CalibrationReport], None]) -> Calibration:
    faces, warnings = read_embeddings(path)
    check_writable(out)
    try:
        calibration = fit_calibration(faces, given_identity(name), "photos", with_held_poses(faces))
        report = report_on(
            (name, faces), None, ["There are no pictures, so the default embedder is not set beside it."]
        )
    except CalibrationError as error:
        raise SceneActorsError(f"{path}: {error}") from error
    return _written(calibration, warnings, report, out, on_report)


def _written(
    calibration: Calibration,
    warnings: list[str],
    report: CalibrationReport,
    out: Path,
    on_report: Callable[[CalibrationReport], None],
) -> Calibration:
    from pipeline.measure.plots import reliability_png, trade_off_png  # slow to import

    calibration = calibration.model_copy(update={"warnings": warnings + calibration.warnings})
    assert calibration.held_out
    plot = reliability_png(calibration.held_out.reliability, f"{calibration.embedder.name}, on held-out people")
    write_all(
        {out: calibration.model_dump_json() + "\n", plot_path(out): plot, trade_off_path(out): trade_off_png(report)}
    )
    on_report(report)
    return calibration


def plot_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}-reliability.png")


def trade_off_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}-trade-off.png")


def _default_beside(engine: Engine, options: RunOptions, progress: Progress) -> tuple[Engine | None, list[str]]:
    """The default embedder behind the same detector, or why there is no comparison."""
    model = engine.embedder_model
    if model.sha256 == SFACE.sha256 and engine.preprocessing == model.known_preprocessing:
        return None, ["This is the default embedder, so there is nothing to set beside it."]
    settings = Settings().model_copy(update={"detector": str(engine.detector_model.path)})
    try:
        with plain_errors():
            return Engine.start(replace(options, settings=settings), progress), []
    except SceneActorsError as error:
        return None, [f"Not compared with the default embedder, {_DEFAULT}. {error}"]


def _people_with_pairs(folder: Path) -> list[list[Path]]:
    """Each person's distinct photos, for those who have two. A copy of a file would pass for a perfect match."""
    candidates = [photos for photos in read_collection(folder).values() if len(photos) > 1][:_MAX_PEOPLE]
    readable = [[photo for photo in photos[:_MAX_PHOTOS_EACH] if photo.is_file()] for photos in candidates]
    kept = set({content_hash(photo): photo for photos in readable for photo in photos}.values())
    people = [distinct for photos in readable if len(distinct := [photo for photo in photos if photo in kept]) > 1]
    if len(people) < MIN_PEOPLE:
        raise SceneActorsError(
            f"{folder}: only {len(people)} people have two or more different photos, and at least {MIN_PEOPLE} are "
            "needed. Add people, as Name/ folders or as Name_1.jpg, Name_2.jpg."
        )
    return people


def _variants_of(engine: Engine, photo: Path, seed: int) -> list[Variant]:
    try:
        return variants(engine.detector, read_photo(photo), np.random.default_rng(seed))
    except PhotoError:
        return []


def _with_preprocessing(
    engine: Engine, people: list[list[Path]], is_given: bool, progress: Progress
) -> tuple[Engine, list[str]]:
    """Try the usual preprocessings on a few people: to choose one, or to doubt the one that was given."""
    if engine.embedder_model.known_preprocessing == engine.preprocessing:
        return engine, []
    owned = [
        (person, photo) for person, photos in enumerate(people[:_TRIAL_PEOPLE]) for photo in photos[:_TRIAL_PHOTOS_EACH]
    ]
    trial = [(person, found[0]) for person, photo in owned if (found := _variants_of(engine, photo, 0))]
    owners = np.array([person for person, _ in trial])
    if not 1 < len(set(owners)) < len(owners):
        return engine, []

    def score(preprocessing: Preprocessing) -> float:
        embedder = replace(engine, preprocessing=preprocessing).embedder
        try:
            faces = embedder.faces([v.crop for _, v in trial], [v.detection for _, v in trial])
        except SceneActorsError:  # input far out of range can overflow
            return 0.0
        return separation(face_arrays(faces)[0], owners)

    candidates = list(dict.fromkeys([engine.preprocessing, *_USUAL_PREPROCESSINGS]))
    scores = dict(zip(candidates, ordered_map(score, candidates, engine.threads), strict=True))
    best = next(
        each for each in candidates if _CLEARLY_BETTER * scores[each] >= max(scores.values()) or each is candidates[-1]
    )
    if not is_given:
        progress.note(f"Preprocessing: {best}, the usual one that tells people apart best.")
        return replace(engine, preprocessing=best), []
    doubt = (
        f"{engine.identity.name} looks wrongly preprocessed: {best} separates people better than "
        f"{engine.preprocessing} (d' {scores[best]:.1f} against {scores[engine.preprocessing]:.1f})."
    )
    return engine, [doubt] if best != engine.preprocessing else []


@dataclass(frozen=True)
class _Row:
    faces: list[Face]  # by each embedder
    person: int
    photo: int
    conditions: int


def _embed_collection(engines: list[Engine], people: list[list[Path]], folder: Path, progress: Progress) -> list[Faces]:
    """Every embedder is given the very same crops."""
    photos = [(person, photo) for person, own in enumerate(people) for photo in own]
    engine, embedders = engines[0], [each.embedder for each in engines]

    def embed(index: int) -> list[_Row]:
        person, photo = photos[index]
        found = _variants_of(engine, photo, seed=index)
        crops, detections = [variant.crop for variant in found], [variant.detection for variant in found]
        embedded = zip(found, *(embedder.faces(crops, detections) for embedder in embedders), strict=True)
        return [_Row(faces, person, index, variant.conditions) for variant, *faces in embedded]

    rows: list[_Row] = []
    with progress.stage("Embedding", len(photos), "photos") as advance_to:
        for done, embedded in enumerate(ordered_map(embed, range(len(photos)), engine.threads), 1):
            rows += embedded
            advance_to(done)
    if not rows:
        raise SceneActorsError(f"{folder}: no photo in it shows a face. Give a folder of portraits.")
    if skipped := len(photos) - len({row.photo for row in rows}):
        progress.note(f"Skipped {skipped} photos that are unreadable or show no face.")
    person, photo, conditions = np.array([(row.person, row.photo, row.conditions) for row in rows]).T
    view = photo * (conditions.max() + 1) + conditions
    by_embedder = zip(*(row.faces for row in rows), strict=True)
    return [Faces(*face_arrays(faces), person, photo, view, conditions == 0) for faces in by_embedder]
