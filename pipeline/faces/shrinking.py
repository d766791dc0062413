"""Turn, convert and shrink a photo a strip at a time, so that a large one is never copied at its full size."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile

Crop = Callable[[tuple[int, int, int, int]], Image.Image]

_REDUCING_GAP = 2  # as in `Image.thumbnail`: blocks are averaged down to no less than this many times the final size
_HUGE_PIXELS = 40_000_000
_STRIP_PIXELS = 2_000_000
# By EXIF orientation: the turn, whether upright rows are stored as columns, and whether the top one is stored last.
_ORIENTATIONS = {
    2: (Image.Transpose.FLIP_LEFT_RIGHT, False, False),
    3: (Image.Transpose.ROTATE_180, False, True),
    4: (Image.Transpose.FLIP_TOP_BOTTOM, False, True),
    5: (Image.Transpose.TRANSPOSE, True, False),
    6: (Image.Transpose.ROTATE_270, True, False),
    7: (Image.Transpose.TRANSVERSE, True, True),
    8: (Image.Transpose.ROTATE_90, True, True),
}


def upright_and_small(file: ImageFile.ImageFile, max_side_px: int) -> Image.Image:
    """RGBA. `file` is open, and not yet loaded."""
    orientation = file.getexif().pop(ExifTags.Base.Orientation, 1)  # or a TIFF would turn itself, with a copy
    turn, is_sideways, is_reversed = _ORIENTATIONS.get(orientation, (None, False, False))
    (width, height), crop = _by_opencv(file) or _by_pillow(file)
    if is_sideways:
        width, height = height, width

    def upright_rows(top: int, bottom: int) -> Image.Image:
        first, past = (height - bottom, height - top) if is_reversed else (top, bottom)
        strip = crop((first, 0, past, width) if is_sideways else (0, first, width, past))
        return _as_rgba(strip if turn is None else strip.transpose(turn))

    if max(width, height) <= max_side_px:
        return upright_rows(0, height)
    size = _fitted(width, height, max_side_px)
    across, down = max(1, width // size[0] // _REDUCING_GAP), max(1, height // size[1] // _REDUCING_GAP)
    # Premultiplied, so that no hidden colour bleeds through.
    reduced = Image.new("RGBa", (math.ceil(width / across), math.ceil(height / down)))
    step = down * max(1, _STRIP_PIXELS // width // down)
    for top in range(0, height, step):
        strip = upright_rows(top, min(height, top + step)).convert("RGBa")
        reduced.paste(strip.reduce((across, down)), (0, top // down))
    return reduced.resize(size, box=(0, 0, width / across, height / down)).convert("RGBA")


def _by_pillow(file: ImageFile.ImageFile) -> tuple[tuple[int, int], Crop]:
    """The size as stored, and how to cut pieces out."""
    file.load()
    return file.im.size, file.crop


def _by_opencv(file: ImageFile.ImageFile) -> tuple[tuple[int, int], Crop] | None:
    """For a huge WebP, of which Pillow would hold four copies as it decodes."""
    if file.format != "WEBP" or file.width * file.height <= _HUGE_PIXELS:
        return None
    flags = cv2.IMREAD_UNCHANGED if file.mode == "RGBA" else cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.fromfile(file.filename, np.uint8), flags)
    if pixels is None or pixels.shape != (file.height, file.width, len(file.mode)):
        return None

    def crop(box: tuple[int, int, int, int]) -> Image.Image:
        left, top, right, bottom = box
        return Image.fromarray(cv2.cvtColor(pixels[top:bottom, left:right], cv2.COLOR_BGRA2RGBA))

    return file.size, crop


def _as_rgba(strip: Image.Image) -> Image.Image:
    if strip.mode.startswith("I"):  # 16-bit grey would be clipped, not scaled
        strip = Image.fromarray((np.asarray(strip) >> 8).astype(np.uint8))
    return strip.convert("RGBA")


def _fitted(width: int, height: int, side_px: int) -> tuple[int, int]:
    """The size that `Image.thumbnail` would choose: the nearest in shape."""
    shape = width / height
    short_px = side_px * shape if shape <= 1 else side_px / shape
    shorts = (max(1, rounded(short_px)) for rounded in (math.floor, math.ceil))
    sizes = [(short, side_px) if shape <= 1 else (side_px, short) for short in shorts]
    return min(sizes, key=lambda size: abs(shape - size[0] / size[1]))
