"""Find whole people with a YOLOX model, and read the colours of each one's head and clothes."""

from functools import cache

import cv2
import numpy as np

from pipeline.base.errors import SceneActorsError
from pipeline.faces.models import Model
from pipeline.faces.pictures import resized
from pipeline.faces.runtime import Device, open_session
from pipeline.records.boxes import overlap_ratio
from pipeline.records.colours import BODY_BIN_COUNT, body_bins, softened

SIDE_PX = 416  # the longer one, as YOLOX-nano was trained. Leaving out its square padding nearly halves the time
_STRIDES = (8, 16, 32)
_PADDING = (114, 114, 114)
_OBJECTNESS, _PERSON = 4, 5  # columns of the output, after the box. A person is the first of COCO's classes
_MIN_CONFIDENCE, _MIN_SIDE_PX, _MAX_OVERLAP = 0.2, 4, 0.55
_MAX_CONTAINMENT, _SURE_CONFIDENCE = 0.7, 0.55  # a doubtful box inside a better one is usually an arm or a head
_HEAD_WIDTHS, _MAX_HEAD_SHARE = 0.45, 0.6  # how far down its box a head reaches
_BACKGROUND_WEIGHT = 3


class BodyDetector:
    def __init__(self, model: Model, device: Device) -> None:
        self._session = open_session(model, device, is_detector=True)
        self._input = self._session.get_inputs()[0].name
        try:
            self.detect(np.zeros((64, 96, 3), np.uint8))
        except Exception as error:  # the runtime's errors share no narrower base
            raise SceneActorsError(
                f"{model.path}: not a body detector. Give a YOLOX model as its makers export it, with one raw output."
            ) from error

    def detect(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, 4) boxes inside a BGR picture, and their confidences, the surest first."""
        height_px, width_px = image.shape[:2]
        padded = cv2.copyMakeBorder(image, 0, -height_px % 32, 0, -width_px % 32, cv2.BORDER_CONSTANT, value=_PADDING)
        [[rows]] = self._session.run(None, {self._input: np.stack(cv2.split(padded), dtype=np.float32)[None]})
        confidences = rows[:, _OBJECTNESS] * rows[:, _PERSON]
        found = confidences >= _MIN_CONFIDENCE
        cells, rows, confidences = _cells(*padded.shape[:2])[found], rows[found], confidences[found].astype(float)
        centres, sides = (cells[:, :2] + rows[:, :2]) * cells[:, 2:], np.exp(rows[:, 2:4]) * cells[:, 2:]
        near, far = ((centres + way * sides / 2).clip(0, (width_px, height_px)) for way in (-1, 1))
        boxes, kept = np.hstack([near, far - near]), list[int]()
        best_first = cv2.dnn.NMSBoxes(boxes.tolist(), confidences.tolist(), 0, _MAX_OVERLAP)
        for index in (int(each) for each in best_first if boxes[each, 2:].min() >= _MIN_SIDE_PX):
            is_part = (overlap_ratio(boxes[[index]], boxes[kept], of_smaller=True) > _MAX_CONTAINMENT).any()
            if confidences[index] >= _SURE_CONFIDENCE or not is_part:
                kept.append(index)
        return boxes[kept], confidences[kept]


@cache
def _cells(height_px: int, width_px: int) -> np.ndarray:
    """The column, row and stride of each row of the output."""
    return np.array([(x, y, by) for by in _STRIDES for y in range(height_px // by) for x in range(width_px // by)])


def body_colours(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, 2, bins): the shares of each colour in the head and in the clothes.

    Much of a box is scenery. So a pixel counts for less towards the box's sides, and if its colour is common outside.
    """
    bins = body_bins(resized(image, 0.5))
    regions = [np.s_[int(y) : int(y + height) + 1, int(x) : int(x + width) + 1] for x, y, width, height in boxes / 2]
    is_scenery = np.ones(bins.shape, bool)
    for region in regions:
        is_scenery[region] = False
    scenery, colours = softened(_histogram(bins[is_scenery])), np.zeros((len(boxes), 2, BODY_BIN_COUNT))
    for own, region in zip(colours, regions, strict=True):
        pixels = bins[region]
        weights = _silhouette(len(pixels), pixels.shape[1], region[1].start <= 1, region[1].stop >= bins.shape[1] - 1)
        inside = softened(_histogram(pixels, weights))
        weights = weights * (inside / (inside + _BACKGROUND_WEIGHT * scenery + 1e-9))[pixels]
        neck = max(1, round(min(_MAX_HEAD_SHARE * len(pixels), _HEAD_WIDTHS * pixels.shape[1])))
        own[:] = _histogram(pixels[:neck], weights[:neck]), _histogram(pixels[neck:], weights[neck:])
    return np.asarray(colours / colours.sum(axis=2, keepdims=True).clip(min=1e-9))


def _silhouette(rows: int, columns: int, is_cut_left: bool, is_cut_right: bool) -> np.ndarray:
    """Narrow at the head. Where the picture's edge cuts a person off, they fill that side of their box."""
    across = ((np.arange(columns) + 0.5) / columns - 0.5).clip(0 if is_cut_left else -1, 0 if is_cut_right else 1)
    widths = np.interp((np.arange(rows) + 0.5) / rows, (0, 0.4), (0.16, 0.3))
    return np.asarray(np.exp(-0.5 * (across / widths[:, None]) ** 2))


def _histogram(pixels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(pixels.ravel(), None if weights is None else weights.ravel(), BODY_BIN_COUNT)
