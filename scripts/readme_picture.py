"""Take the README's picture of the app, on a film of drawn figures, so that it shows nobody's face or footage.

python scripts/loopback_only.py python scripts/readme_picture.py docs/app.png

No model sees the drawings. Their scan is made up, as in `synthetic_feature.py`, and resolved like any other.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import sync_playwright
from synthetic_feature import directions, faces_of

from pipeline import api
from pipeline.faces.pictures import jpeg
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs, StoredActor
from pipeline.records.scan import Film, Observation, Segment, Tracklet
from pipeline.records.settings import Settings
from pipeline.scanning.scan_file import open_scan

WIDTH, HEIGHT, SHOT_S, FACE_PX = 1280, 544, 6, 150
ROLES = {"Actor A": "the Keeper", "Actor B": "the Pilot", "Actor C": "the Cook"}
# Skin, hair and coat. The last has no photo.
LOOKS = [("#f0c4a0", "#8c3f24", "#2f6f73"), ("#8a5636", "#1f1a1c", "#d9a23c")]
LOOKS += [("#e3b48c", "#d8d4cc", "#8e3b52"), ("#c48d62", "#33261f", "#46558f")]
SKIES = [("#27406b", "#f0a878"), ("#8fc4e0", "#e8f1ea"), ("#10162b", "#39406b")]
SHOTS = [(0, (0,)), (0, (0, 1)), (0, (2,)), (0, (0, 1, 3)), (0, (1,)), (0, (2, 3))]
SHOTS += [(1, (1, 2)), (1, (2,)), (1, (1,)), (1, (1, 2)), (2, (0,)), (2, (3,)), (2, (0, 3)), (2, (3,))]


def centres(people: tuple[int, ...]) -> list[tuple[float, float]]:
    return [(WIDTH * (place + 1) / (len(people) + 1), 250 + 22 * (place % 2)) for place in range(len(people))]


def drawn(place: int, people: tuple[int, ...]) -> np.ndarray:
    size, (high, low) = (2 * WIDTH, 2 * HEIGHT), SKIES[place]
    image = ImageOps.colorize(Image.linear_gradient("L").resize(size), high, low)
    pen = ImageDraw.Draw(image, "RGBA")

    def oval(x: float, y: float, across: float, down: float, fill: str) -> None:
        pen.ellipse([2 * each for each in (x - across, y - down, x + across, y + down)], fill)

    oval(1130, 110, 42, 42, "#fff6dccc")
    oval(150, 620, 620, 250, "#16233d66")
    oval(1100, 660, 700, 240, "#16233d99")
    for person, (x, y) in zip(people, centres(people), strict=True):
        skin, hair, coat = LOOKS[person]
        oval(x, y + 10 - 35 * (person % 2), 76, 98 - 28 * (person % 2), hair)
        oval(x, y + 300, 135, 210, coat)
        for part in ((x, y + 78, 24, 36, skin), (x, y, 60, 74, skin), (x - 10, y - 58, 58, 26, hair)):
            oval(*part)
        for side in (-22, 22):
            oval(x + side, y - 2, 5, 7, "#231c1c")
        pen.arc([2 * each for each in (x - 20, y + 14, x + 20, y + 42)], 25, 155, "#5c2a24", 7)
    return np.ascontiguousarray(np.asarray(image.reduce(2))[..., ::-1])


def write_film(path: Path, pictures: list[np.ndarray]) -> None:
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 4, {"crf": "12"}, width=WIDTH, height=HEIGHT, pix_fmt="yuv420p")
        for picture in np.repeat(pictures, 4 * SHOT_S, axis=0):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        output.mux(stream.encode(None))


def write_result(out: OutFolder, film: Path, pictures: list[np.ndarray]) -> None:
    identities, facts = directions(len(LOOKS)), asdict(Film(SHOT_S * len(SHOTS), WIDTH, HEIGHT, "4"))
    with open_scan(out.scan_file("drawn"), create=True) as stored:
        for number, ((_, people), picture) in enumerate(zip(SHOTS, pictures, strict=True)):
            times_s, tracklets, heads = SHOT_S * number + np.arange(0, SHOT_S, 0.25), [], dict[Any, bytes]()
            for person, (x, y) in zip(people, centres(people), strict=True):
                seen = Observation(times_s[0], faces_of(identities[person], 1, 1.0)[0], 1.0, None)
                heads[seen] = jpeg(picture[int(y) - 115 : int(y) + 115, int(x) - 115 : int(x) + 115], 192, 92)
                boxes = np.tile([x - 66, y - FACE_PX / 2, 132, FACE_PX], (len(times_s), 1))
                tracklets.append(Tracklet(times_s, boxes, np.ones(len(times_s)), (seen,)))
            still = np.zeros((len(times_s) + 1, 2))
            segment = Segment(times_s[0], times_s[0] + SHOT_S, True, times_s, still, tuple(tracklets))
            stored.append(segment, jpeg(picture, 320), heads, {"complete": True, "film": facts, "warnings": []})
    cast = [api.Actor(name, tuple(faces_of(identities[n], 1, 1.0)), ROLES[name]) for n, name in enumerate(ROLES)]
    inputs = Inputs(
        film_path=str(film),
        film_sha256="",
        scan_key="drawn",
        settings=Settings(),
        calibration=api.load_calibration(),
        cast=list(map(StoredActor.of, cast)),
        warnings=[],
        provenance={"detector": {"name": "none"}, "embedder": {"name": "none"}},
    )
    out.inputs_file.write_text(inputs.model_dump_json())
    api.name(out.path)


def main(target: str, folder: Path) -> None:
    film, pictures = folder / "A drawn film.mp4", [drawn(*shot) for shot in SHOTS]
    write_film(film, pictures)
    write_result(OutFolder(folder), film, pictures)
    command = [sys.executable, "-m", "pipeline", "serve", str(folder), "--no-browser"]
    with sync_playwright() as playwright, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 850})
            page.goto(f"{server.stdout.readline().strip() if server.stdout else ''}#/film/film?t={3.5 * SHOT_S}")
            page.wait_for_timeout(3000)
            page.screenshot(path=target)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
