"""Spoil a photo as film spoils a face: small, soft, dark, tinted, partly hidden and compressed."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.faces.align import aligned_crop
from pipeline.faces.detect import Detection, Detector
from pipeline.faces.photos import find_faces
from pipeline.faces.pictures import resized


@dataclass(frozen=True)
class Conditions:
    """What stays the same through a shot."""

    detail_px: float  # the face's height at the narrowest point of its journey
    enlargement: float  # soft focus, or an upscaled release
    gain: np.ndarray  # per channel
    gamma: float
    side_light: float
    jpeg_quality: int

    @staticmethod
    def draw(rng: np.random.Generator) -> "Conditions":
        return Conditions(
            detail_px=float(np.exp(rng.uniform(np.log(13), np.log(100)))),
            enlargement=rng.uniform(1.2, 3) if rng.random() < 0.3 else 1.0,
            gain=rng.uniform(0.35, 1.05) * np.exp(rng.normal(0, 0.1, 3)),
            gamma=rng.uniform(0.9, 1.5),
            side_light=rng.normal(0, 0.3),
            jpeg_quality=int(rng.integers(50, 95)),
        )


@dataclass(frozen=True)
class Variant:
    crop: np.ndarray
    detection: Detection
    conditions: int  # 0 for the photo as it is; variants that share a number are two frames of one held pose


def variants(detector: Detector, photo: np.ndarray, rng: np.random.Generator) -> list[Variant]:
    """The photo's main face as it is, twice under one set of conditions, and once under another."""
    middle = np.array(photo.shape[1::-1]) / 2
    faces = find_faces(detector, photo)
    if not faces:
        return []
    face = min(faces, key=lambda d: np.linalg.norm(d.box[:2] + d.box[2:] / 2 - middle) / d.box[3])
    found = [Variant(aligned_crop(photo, face.landmarks), face, 0)]
    held, other = Conditions.draw(rng), Conditions.draw(rng)
    for number, conditions in ((1, held), (1, held), (2, other)):
        frame, roughly = degraded(photo, face, conditions, rng)
        if seen := detector.second_look(frame, roughly):
            found.append(Variant(aligned_crop(frame, seen.landmarks), seen, number))
    return found


def degraded(
    photo: np.ndarray, face: Detection, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, Detection]:
    """One frame under these conditions, and roughly where the face now is. Motion and noise differ each call."""
    height_px = float(face.box[3])
    side_px = round(2.4 * height_px)
    tilt = cv2.getRotationMatrix2D(tuple(map(float, face.box[:2] + face.box[2:] / 2)), rng.normal(0, 4), 1)
    shift = side_px / 2 - (face.box[:2] + face.box[2:] / 2) + rng.normal(0, 0.02 * height_px, 2)
    tilt[:, 2] += shift
    image = cv2.warpAffine(photo, tilt, (side_px, side_px), borderMode=cv2.BORDER_REPLICATE)
    if rng.random() < 0.2:
        _hide_an_edge(image, height_px, rng)
    if rng.random() < 0.3:
        image = cv2.blur(image, (1 + round(rng.uniform(0, 0.08) * height_px), 1))
    scale = min(1.0, conditions.detail_px / height_px)
    small = resized(image, scale) / 255
    light = np.exp(conditions.side_light * np.linspace(-2.4, 2.4, small.shape[1]).clip(-1, 1))[None, :, None]
    lit = 255 * small**conditions.gamma * conditions.gain * light + rng.normal(0, 1.5, small.shape)
    enlarged = resized(lit.clip(0, 255).astype(np.uint8), conditions.enlargement)
    encoded = cv2.imencode(".jpg", enlarged, [cv2.IMWRITE_JPEG_QUALITY, conditions.jpeg_quality])[1]
    frame = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return frame, face.mapped(1, shift).mapped(scale * conditions.enlargement)


def _hide_an_edge(image: np.ndarray, height_px: float, rng: np.random.Generator) -> None:
    """A hat, a hand or a shoulder, in the colour of something else in the picture."""
    angle = rng.uniform(0, 2 * np.pi)
    centre = image.shape[0] / 2 + rng.uniform(0.55, 0.8) * height_px * np.array([np.cos(angle), np.sin(angle)])
    colour = image[rng.integers(image.shape[0]), rng.integers(image.shape[1])].tolist()
    cv2.circle(image, (round(centre[0]), round(centre[1])), round(0.45 * height_px), colour, -1, cv2.LINE_AA)
