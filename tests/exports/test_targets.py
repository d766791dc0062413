"""An export replaces only its own files."""

import os
import re
import shutil

import pytest
from PIL import Image

from pipeline import api
from tests.support import cli_in_new_process, ffmpeg, needs_linux

FILES = {"vtt": "a.vtt", "edl": "a.edl", "otio": "a.otio", "mot": "a.txt", "video": "a.mp4", "cast": "cast"}


@pytest.fixture(scope="module")
def short_out(clip, cast, tmp_path_factory):
    out = tmp_path_factory.mktemp("short") / "out"
    api.process(ffmpeg("-i", clip, "-t 1", out.with_name("short.mp4")), cast, out)
    return out


@pytest.fixture
def out(short_out, tmp_path):
    return shutil.copytree(short_out, tmp_path / "out")


@pytest.fixture
def forget(tmp_path, monkeypatch):
    """As on another machine, or after a release that kept no record."""
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return lambda: shutil.rmtree(tmp_path / "cache")


def exported(out, format, to, **options):
    api.export(out, format, to, **options)
    return max(to.rglob("*.jpg")) if format == "cast" else to


def assert_kept(file, message, *arguments):
    theirs = file.read_bytes()
    with pytest.raises(api.SceneActorsError, match=f"{file.name}: {message}.*--overwrite"):
        api.export(*arguments)
    assert file.read_bytes() == theirs


@pytest.mark.parametrize("format", FILES)
def test_only_our_own_file_is_replaced(format, out, tmp_path, forget):
    to = tmp_path / FILES[format]
    file = exported(out, format, to)
    ours = file.read_bytes()
    file.write_bytes(ours + b"\n")
    assert_kept(file, "has changed", out, format, to)
    forget()
    file.write_text("WEBVTT\n\nMy own work\n")
    assert_kept(file, "exists", out, format, to)
    assert exported(out, format, to, overwrite=True).read_bytes() == ours
    file.write_bytes(b"")
    assert exported(out, format, to).read_bytes() == ours


@pytest.mark.parametrize("format", ["vtt", "edl", "otio", "mot", "video"])
def test_an_export_with_no_record_is_known_by_its_content(format, out, tmp_path, forget):
    earlier = exported(out, format, tmp_path / FILES[format]).read_bytes()
    forget()
    api.name(out, "Actor A", "Al")
    api.name(out, "Actor B", reject=True)
    if format == "edl":
        api.name(out, undo=True)
    assert exported(out, format, tmp_path / FILES[format], start_timecode="10:00:00:00").read_bytes() != earlier


def test_a_photo_with_no_record_is_known_by_its_encoding(out, tmp_path, forget):
    photo = exported(out, "cast", tmp_path / "cast")
    ours = photo.read_bytes()
    forget()
    shutil.copy(min((tmp_path / "cast").rglob("*.jpg")), photo)
    assert exported(out, "cast", tmp_path / "cast").read_bytes() == ours
    forget()
    Image.open(photo).rotate(5).save(photo)
    assert_kept(photo, "exists", out, "cast", tmp_path / "cast")


def test_files_that_only_look_like_ours_are_kept(out, short_out, tmp_path, forget):
    for format, pattern, replacement in [
        ("edl", rb"D:\d+", b"D:1"),
        ("mot", rb"\.0,", b".5,"),
        ("otio", b"Shots", b"V1"),
    ]:
        file = exported(out, format, tmp_path / FILES[format])
        file.write_bytes(re.sub(pattern, replacement, file.read_bytes()))
        forget()
        assert_kept(file, "exists", out, format, file)
    proxy = ffmpeg("-i", short_out.with_name("short.mp4"), "-crf 20 -preset veryfast", tmp_path / "proxy.mp4")
    assert_kept(proxy, "exists", out, "video", proxy)


def test_a_script_can_export_film_after_film_to_one_path(out, demo_folder, tmp_path):
    short = exported(out, "mot", tmp_path / "a.txt").read_text()
    assert len(exported(demo_folder, "mot", tmp_path / "a.txt").read_text()) > len(short)


@needs_linux
def test_not_even_overwrite_replaces_a_film_or_a_result(out, short_out, tmp_path):
    film = short_out.with_name("short.mp4")
    (tmp_path / "link").symlink_to(out / "actors.json")
    moved = shutil.copy(film, tmp_path / "moved.mp4")
    for target in (film, moved, tmp_path / "link", out / "corrections.csv", short_out / "actors.json"):
        with pytest.raises(api.SceneActorsError, match="would be lost"):
            api.export(out, "vtt", target, overwrite=True)
    assert exported(out, "vtt", out / "beside.vtt").exists()


@needs_linux
def test_a_pipe_is_written_to_and_not_replaced(out, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert cli_in_new_process("export", out, "--format", "vtt", "--to", pipe).stdout == ""
    assert os.read(reader, 6) == b"WEBVTT"
    os.close(reader)
    assert pipe.is_fifo()
