import shutil
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline import api
from pipeline.sources.cast_folder import read_cast_folder, read_collection
from pipeline.sources.casts import CastFinder
from pipeline.sources.films import find_films
from pipeline.text.names import folder_name, name_from_file, tidy
from tests.support import needs_linux


def make(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


def nfo(*people):
    actors = "".join(f"<actor><name>{name}</name><role>{role}</role></actor>" for name, role in people)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<movie><title>Fish & Chips</title>{actors}</movie>\nimdb: tt1'


def described(entries):
    return [(entry.name, entry.role, len(entry.photos)) for entry in entries]


def sideways(photo, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.rotate(90, expand=True).save(path, exif=exif)


def cut_out(photo, path):
    canvas = Image.new("RGBA", (400, 400))
    canvas.paste(photo, (100, 100))
    canvas.save(path)


PHOTOS = {
    "exif.JPG": sideways,
    "web.avif": lambda photo, path: photo.save(path),
    "tight.jpg": lambda photo, path: photo.crop([round(photo.width * share) for share in (0.25, 0.2, 0.75, 0.82)]).save(
        path
    ),
    "large.jpeg": lambda photo, path: photo.resize((6000, 6000)).save(path),
    "alpha.png": cut_out,
    "web.webp": lambda photo, path: photo.save(path),
    "print.jpg": lambda photo, path: photo.convert("CMYK").save(path),
    "kodi.tbn": lambda photo, path: photo.save(path, "JPEG"),
    "sixteen-bit.png": lambda photo, path: Image.fromarray(np.asarray(photo.convert("L"), np.uint16) * 257).save(path),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_photo_forms_give_the_same_face(name, cast, engine, tmp_path):
    PHOTOS[name](Image.open(cast / "Actor C.jpg"), tmp_path / name)
    [entry] = read_cast_folder(tmp_path)
    [(face, _)] = engine.faces_in(*entry.photos)
    assert face.embedding @ engine.faces_in(cast / "Actor C.jpg")[0][0].embedding > 0.75


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_photo_with_no_tag_gives_the_very_same_face(degrees, cast, engine, tmp_path):
    photo = Image.open(cast / "Actor C.jpg")
    photo.save(tmp_path / "upright.png")
    photo.rotate(degrees, expand=True).save(tmp_path / "turned.png")
    [(upright, _)], [(turned, _)] = (engine.faces_in(tmp_path / name) for name in ("upright.png", "turned.png"))
    assert turned.embedding @ upright.embedding == pytest.approx(1)


def test_bad_photos_are_warnings(film, cast, out, tmp_path, monkeypatch):
    folder = shutil.copytree(cast, tmp_path / "cast")
    (folder / "Broken.jpg").write_text("not a photo")
    Image.new("RGB", (200, 200)).save(folder / "Blank.png")
    Image.new("1", (13_000, 13_000)).save(folder / "Huge.png")
    shutil.copy(folder / "Actor A.jpg", folder / "Twin.jpg")
    warnings = "\n".join(api.process(film, folder, out).warnings)
    for expected in ("Broken.jpg: cannot be read", "Blank.png: no face", "Huge.png: larger than", "Actor A and Twin"):
        assert expected in warnings
    assert "not measured: Blank, Broken, Huge." in warnings


def test_names_litter_and_accents(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë_Ng")
    make(tmp_path, f"{decomposed}.jpg", "zoë ng/a.PNG", "zoë ng/more/b.jpg", "zoë ng/._a.PNG", ".DS_Store", "Thumbs.db")
    make(tmp_path, "._Al.jpg", "__MACOSX/Al.jpg", "Al.jpg", "Al (2).jpg", "Al_3.jpg", "Guard 1.jpg", "Guard 2.jpg")
    expected = [("Al", None, 3), ("Guard 1", None, 1), ("Guard 2", None, 1), ("Zoë Ng", None, 3)]
    assert described(read_cast_folder(tmp_path)) == expected


def test_too_large_a_cast_is_refused(tmp_path):
    make(tmp_path, *(f"{number}.jpg" for number in range(2001)))
    with pytest.raises(api.SceneActorsError, match="limit of 2000 people"):
        read_cast_folder(tmp_path)


@pytest.mark.parametrize(
    "paths",
    [
        ["Al_0001.jpg", "al-2.JPG", "Bo.jpg", "Bo (2).jpg"],
        ["set/Al/1.jpg", "set/Al/2.jpg", "set/Bo/1.jpg", "set/Bo/x.png", "notes.txt"],
        ["A/Al/1.jpg", "A/Al/2.jpg", "B/Bo/1.jpg", "B/Bo/2.jpg"],
    ],
)
def test_collections_flat_or_nested(paths, tmp_path):
    make(tmp_path, *paths)
    assert [len(photos) for photos in read_collection(tmp_path).values()] == [2, 2]


@given(st.text(max_size=20).map(tidy).filter(bool) | st.sampled_from(["..", "CON", "a_b", "%41", "=Ann <b>&|../x"]))
def test_any_name_is_one_safe_folder_and_reads_back(name):
    folder = folder_name(name)
    assert not set(folder) & set('/\\:*?"<>|')
    assert not folder.startswith(".")
    assert name_from_file(folder) == name


@needs_linux
def test_films_are_found_and_extras_skipped(tmp_path):
    films = [
        "A/A.MKV",
        "Shorts/B.mp4",
        "Show/Season 1/e1.ts",
        "The Interview.mp4",
        "The.Big.Short.avi",
        "Trailer Park.mp4",
    ]
    extras = [
        "A/A-trailer.mkv",
        "A/A-featurette.mkv",
        "A/sample.mkv",
        "A/a.sample.mkv",
        "A/Extras/x.mkv",
        "A/Shorts/x.mkv",
    ]
    make(tmp_path, *films, *extras, "A/._A.MKV", "A/A.nfo")
    (tmp_path / "A" / "loop").symlink_to(tmp_path)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in find_films(tmp_path).films) == films


def test_a_flat_kodi_folder_is_restricted_to_each_nfo(tmp_path):
    make(tmp_path, ".actors/Actor_A_Jr.jpg", ".actors/Actor_B.tbn", ".actors/Actor_C.jpg")
    (tmp_path / "one.nfo").write_text(nfo(("Actor A Jr.", "R &amp; D"), ("Actor B", ""), ("Actor Z", "Cook")))
    expected = [("Actor A Jr.", "R & D", 1), ("Actor B", None, 1), ("Actor Z", "Cook", 0)]
    assert described(CastFinder().cast_of(tmp_path / "one.mkv")) == expected
    assert len(CastFinder().cast_of(tmp_path / "no-nfo.mkv")) == 3


def test_a_release_note_does_not_hide_the_cast(tmp_path):
    (tmp_path / "film.nfo").write_bytes(b"\xdb\xb2\xb1 Source: disc \x9d")
    (tmp_path / "movie.nfo").write_text(nfo(("Actor A", "Lead")))
    assert described(CastFinder().cast_of(tmp_path / "film.mkv")) == [("Actor A", "Lead", 0)]


def test_an_episode_takes_the_shows_cast_and_jellyfins_photos(tmp_path):
    people = tmp_path / "server" / "People"
    make(tmp_path, "Show/.actors/Actor_A.jpg", "Show/Season 1/e1.mkv")
    make(people, "A/Actor B/folder.jpg", "A/Actor C/folder.jpg")
    (tmp_path / "Show" / "tvshow.nfo").write_text(nfo(("Actor A", "Lead")))
    (tmp_path / "Show" / "Season 1" / "e1.nfo").write_text(nfo(("Actor B", "Guest")), "utf-16")
    cast = CastFinder(people).cast_of(tmp_path / "Show" / "Season 1" / "e1.mkv")
    assert described(cast) == [("Actor B", "Guest", 1), ("Actor A", "Lead", 1)]
