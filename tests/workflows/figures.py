"""Made films of drawn people with the demo's faces, and a stand-in for YOLOX that can find them.

The scenery is grey and the people are not, so the stand-in looks for colour. It answers in YOLOX's own layout.
"""

from types import SimpleNamespace

import cv2
import numpy as np

from pipeline.commands import demo

SHOT_S = 3
RED, BLUE, GREEN, YELLOW = (40, 40, 190), (170, 70, 30), (50, 140, 40), (40, 190, 210)
_HAIR, _SKIN = (25, 50, 95), (125, 155, 205)


def write(path, faces, shots):
    """A shot is its set-up's number and its figures. A figure is its x, size, clothes and face's number, or None."""

    def frames():
        for set_up, figures in shots:
            light = np.random.default_rng(set_up).uniform(70, 200, (18, 32))
            scenery = np.dstack([cv2.resize(light, (640, 360), interpolation=cv2.INTER_CUBIC)] * 3).astype(np.uint8)
            for time_s in np.arange(SHOT_S * demo.RATE) / demo.RATE:
                frame = scenery.copy()
                for x, size, clothes, face in figures:
                    _draw(frame, x + 6 * np.sin(2 * time_s), size, clothes, None if face is None else faces[face])
                yield frame

    demo.write_film(path, frames())
    return path


def _draw(frame, x, size, clothes, face):
    """`size` is the head's height. A small figure stands whole in the picture."""
    top = max(30, 300 - 7 * size)

    def at(across, down):
        return round(x + across * size), round(top + down * size)

    cv2.rectangle(frame, at(-0.17, 0.8), at(0.17, 1.3), _SKIN, -1)
    cv2.ellipse(frame, at(0, 1.6), (round(0.85 * size), round(0.45 * size)), 0, 0, 360, clothes, -1)
    cv2.rectangle(frame, at(-0.62, 1.5), at(0.62, 3.9), clothes, -1)
    for side in (-1, 1):
        cv2.line(frame, at(0.7 * side, 1.6), at(0.85 * side, 3.6), clothes, round(0.36 * size))
        cv2.line(frame, at(0.32 * side, 3.8), at(0.38 * side, 6.8), clothes, round(0.5 * size))
    head = cv2.ellipse(
        np.zeros(frame.shape[:2], np.uint8), at(0, 0.5), (round(0.42 * size), round(0.56 * size)), 0, 0, 360, 1, -1
    )
    frame[head > 0] = _HAIR
    if face is not None:
        zoom = 1.35 * size / len(face)
        pose = np.array([[zoom, 0, x - 0.675 * size], [0, zoom, top - 0.15 * size]])
        frame[head > 0] = cv2.warpAffine(face, pose, frame.shape[1::-1])[head > 0]


class ColourFinder:
    def get_inputs(self):
        return [SimpleNamespace(name="images")]

    def run(self, _, feed):
        [planes] = feed["images"]
        height, width = planes.shape[1:]
        rows = np.zeros((sum(height * width // stride**2 for stride in (8, 16, 32)), 85), np.float32)
        coloured = cv2.morphologyEx((np.ptp(planes, axis=0) > 25).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 3)))
        for left, top, across, down, area in cv2.connectedComponentsWithStats(coloured)[2][1:]:
            if area > 100:
                (column, x), (row, y) = divmod((left + across / 2) / 8, 1), divmod((top + down / 2) / 8, 1)
                rows[int(row * width // 8 + column), :6] = x, y, np.log(across / 8), np.log(down / 8), 0.95, 0.95
        return [rows[None]]
