"""What a screenshot shows."""

import base64
import io
import json

import cv2
import numpy as np
from PIL import Image


def shows_face(picture, out, name, side_px):
    """Whether that person's portrait is anywhere in the picture, at that size."""
    [person] = [each for each in json.loads((out / "player.json").read_text())["people"] if each["name"] == name]
    face = Image.open(io.BytesIO(base64.b64decode(person["face"]))).resize((side_px, side_px))
    return cv2.matchTemplate(np.array(picture), np.array(face), cv2.TM_SQDIFF).min() < 3 * side_px**2 * 22**2


def lit_rows(picture):
    """Shares of the height at which a blank picture has any text."""
    return np.flatnonzero((np.array(picture.convert("L")) > 128).any(axis=1)) / picture.height
