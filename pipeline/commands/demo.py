"""A synthetic film and cast, cut from the group photo that insightface ships, run through the real pipeline."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from pipeline.base.errors import plain_errors
from pipeline.base.progress import SILENT, Progress
from pipeline.commands.process import process
from pipeline.faces.detect import Detector
from pipeline.faces.engine import Engine
from pipeline.faces.photos import find_faces
from pipeline.faces.pictures import jpeg
from pipeline.faces.trial import group_photo
from pipeline.files.config import load_options
from pipeline.files.writing import replacing, write_all
from pipeline.records.results import Result

# Faces are numbered from the left. The last has no photo, to show how a stranger is reported.
SHOTS = ((0, 1), (2, 3), (0, 1), (4,), (5,), (2, 4), (3, 5))
CAST = ("Actor A", "Actor B", "Actor C", "Actor D", "Actor E")
SHOT_S, RATE = 2, 24
_WIDTH_PX, _HEIGHT_PX = 640, 360
_REACH = 0.8  # face heights from the centre to a portrait's edge
_BACKDROPS = ((70, 45, 30), (40, 95, 150), (70, 45, 30), (60, 110, 50), (150, 140, 130), (90, 30, 110), (30, 30, 30))


@plain_errors()
def demo(
    out: str | Path = "scene-actors-demo",
    *,
    models: str | Path | None = None,
    device: str = "auto",
    progress: Progress = SILENT,
) -> Result:
    """Write a film and a cast into `out`, and process them into the same folder."""
    folder = Path(out)
    progress.note(
        "This film is synthetic: faces from one still photo, moved about. It shows the tool, not its accuracy."
    )
    film, cast = folder / "demo-film.mp4", folder / "demo-cast"
    faces = portraits(Engine.start(load_options(models=models, device="cpu"), progress).detector)
    # Mirrored, so that the photos are not the film's own pixels.
    write_all({cast / f"{name}.jpg": jpeg(cv2.flip(face, 1), 200) for name, face in zip(CAST, faces, strict=False)})
    if not film.exists():
        write_film(film, frames(faces))
    return process(film, cast, folder, models=models, device=device, progress=progress)


def portraits(detector: Detector) -> list[np.ndarray]:
    photo = group_photo()
    boxes = sorted((face.box for face in find_faces(detector, photo)), key=lambda box: box[0])
    sides = [round(2 * _REACH * box[3]) for box in boxes]
    return [
        cv2.getRectSubPix(photo, (side, side), tuple(box[:2] + box[2:] / 2))
        for box, side in zip(boxes, sides, strict=True)
    ]


def frames(faces: list[np.ndarray]) -> Iterator[np.ndarray]:
    for shot, backdrop in zip(SHOTS, _BACKDROPS, strict=True):
        for time_s in np.arange(SHOT_S * RATE) / RATE:
            frame = np.full((_HEIGHT_PX, _WIDTH_PX, 3), backdrop, np.uint8)
            for place, person in enumerate(shot):
                side = faces[person].shape[0]
                zoom = (220 if len(shot) > 1 else 300) * (1 + 0.04 * time_s) / side
                pose = cv2.getRotationMatrix2D((side / 2, side / 2), 5 * np.sin(2 * time_s + person), zoom)
                pose[:, 2] += (_WIDTH_PX * (place + 0.5) / len(shot) + 8 * time_s - side / 2, (_HEIGHT_PX - side) / 2)
                cv2.warpAffine(faces[person], pose, (_WIDTH_PX, _HEIGHT_PX), frame, borderMode=cv2.BORDER_TRANSPARENT)
            yield frame


def write_film(path: Path, pictures: Iterable[np.ndarray]) -> None:
    with replacing(path) as partial, av.open(str(partial.absolute()), "w") as output:
        stream = output.add_stream("libx264", RATE, {"preset": "veryfast"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = _WIDTH_PX, _HEIGHT_PX, "yuv420p"
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        output.mux(stream.encode(None))
