import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from pipeline.base.errors import PhotoError
from pipeline.faces import photos, shrinking

SIDE_PX = 40


@pytest.fixture(autouse=True)
def small_scale(monkeypatch):
    monkeypatch.setattr(shrinking, "_STRIP_PIXELS", 1500)


def saved(path, mode, size, orientation=1):
    rng, exif = np.random.default_rng(0), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if mode == "I;16":
        photo = Image.fromarray(rng.integers(0, 2**16, size[::-1], np.uint16))
    else:
        photo = Image.fromarray(rng.integers(0, 256, (*size[::-1], 4), np.uint8)).convert(mode)
    photo.save(path, exif=exif)
    return path


def all_at_once(path):
    with Image.open(path) as file:
        photo = ImageOps.exif_transpose(file)
    if photo.mode.startswith("I"):
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    photo = photo.convert("RGBA")
    if max(photo.size) > SIDE_PX:
        photo = photo.convert("RGBa")
        photo.thumbnail((SIDE_PX, SIDE_PX))
    return np.asarray(photo.convert("RGBA"))


def in_strips(path):
    with Image.open(path) as file:
        return np.asarray(shrinking.upright_and_small(file, SIDE_PX))


@pytest.mark.parametrize("size", [(31, 22), (97, 61), (173, 331), (700, 9)])
@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *(("png", mode) for mode in ("RGB", "RGBA", "LA", "P", "1", "I;16")),
        *(("jpg", mode) for mode in ("RGB", "CMYK")),
        ("tiff", "RGB"),
        ("webp", "RGBA"),
        ("avif", "RGB"),
        ("gif", "P"),
        ("bmp", "L"),
    ],
)
def test_strips_give_the_pixels_of_the_whole(suffix, mode, size, tmp_path):
    for orientation in range(1, 9):
        path = saved(tmp_path / f"photo.{suffix}", mode, size, orientation)
        assert np.array_equal(in_strips(path), all_at_once(path))


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_the_decoder_for_huge_photos_sees_the_same(mode, tmp_path, monkeypatch):
    monkeypatch.setattr(shrinking, "_HUGE_PIXELS", 0)
    path = saved(tmp_path / "photo.webp", mode, (98, 62), orientation=6)
    assert np.array_equal(in_strips(path), all_at_once(path))


def test_a_photo_is_never_copied_whole(tmp_path, monkeypatch):
    path, made, new = saved(tmp_path / "photo.png", "RGBA", (400, 300), orientation=6), [], Image.Image._new
    monkeypatch.setattr(Image.Image, "_new", lambda self, core: made.append(np.prod(core.size)) or new(self, core))
    in_strips(path)
    assert max(made) < 400 * 300 / 10


@pytest.mark.parametrize(("large_pixels", "together"), [(100, False), (10_000, True)])
def test_only_small_photos_are_decoded_together(large_pixels, together, tmp_path, monkeypatch):
    meeting, met = threading.Barrier(2 if together else 1), []

    def shrink(*arguments):
        meeting.wait(60)
        met.append(not photos._ONE_LARGE_PHOTO.locked())
        return shrinking.upright_and_small(*arguments)

    monkeypatch.setattr(photos, "_LARGE_PIXELS", large_pixels)
    monkeypatch.setattr(photos, "upright_and_small", shrink)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(photos.read_photo, [saved(tmp_path / "photo.png", "RGB", (30, 20))] * 2))
    assert met == [together] * 2


def test_a_large_photo_that_is_cut_short_does_not_hold_up_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "_LARGE_PIXELS", 100)
    whole = saved(tmp_path / "whole.png", "RGB", (30, 20))
    (tmp_path / "short.png").write_bytes(whole.read_bytes()[:500])
    with pytest.raises(PhotoError, match=r"short\.png: cannot be read"):
        photos.read_photo(tmp_path / "short.png")
    assert photos.read_photo(whole).shape == (20, 30, 3)
