"""The script, in a real mpv."""

import json
import shutil

import pytest

from pipeline import api
from tests.players.looking import lit_rows, shows_face
from tests.players.screens import mpv, until
from tests.support import cli, ffmpeg

HERE, AWAY = "In this shot", "Elsewhere in this scene"
FACE_PX = 39


@pytest.fixture
def installed(models, screen):
    done = cli("player", "mpv", "--to", screen.home / ".config/mpv")
    assert done.returncode == 0, done.stderr


def names(player, heading=HERE):
    return sorted(name for place, name, _ in player.rows() or () if place == heading)


def test_a_pause_says_who_is_here_and_a_number_jumps(installed, watched, screen, tmp_path):
    (film, out), dialogue = watched, tmp_path / "dialogue.srt"
    dialogue.write_text("1\n00:00:00,000 --> 00:02:00,000\nHello\n")
    with mpv(screen, film, "--pause", "--start=1", f"--sub-file={dialogue}") as player:
        until(lambda: names(player) == ["Actor A", "Actor B"])
        assert names(player, AWAY) == ["Actor C", "Actor D"]
        assert [HERE, "Actor A", "as Cook"] in player.rows()
        until(lambda: all(shows_face(screen.picture(), out, f"Actor {letter}", FACE_PX) for letter in "ABCD"))
        assert not shows_face(screen.picture(), out, "Actor E", FACE_PX)

        slot = [name for _, name, _ in player.rows()].index("Actor D") + 1
        screen.press(str(slot))
        until(lambda: player.time_s() == pytest.approx(48, abs=0.2))
        until(lambda: names(player) == ["Actor D", "Unidentified"])
        screen.press("N")
        until(lambda: player.time_s() == pytest.approx(8, abs=0.2))
        assert (player.ask("get_property", "sub-text"), player.ask("get_property", "contrast")) == ("Hello", 0)

        player.ask("seek", 58, "absolute+exact")
        until(lambda: not names(player) and lit_rows(screen.picture()).min() < 0.1)
        player.ask("set_property", "speed", 0.01)
        screen.press("space")
        until(lambda: lit_rows(screen.picture()).min() > 0.8)  # only the dialogue is left
        screen.press("a")
        until(lambda: lit_rows(screen.picture()).min() < 0.1)


def test_a_correction_shows_as_text_and_a_stranger_gets_no_names(models, watched, stranger, screen, tmp_path):
    film, out = watched[0], shutil.copytree(watched[1], tmp_path / 'a "shelf"\\é' / "one")
    api.player("mpv", screen.home / ".config/mpv", results=out.parent)
    with mpv(screen, film, "--pause", "--start=36", "--vf=drawbox=t=fill") as player:
        until(lambda: player.rows()[0] == [HERE, "Unidentified", "Person 6"] if player.rows() else False)
        api.name(out, 6, r"{\an2\pos(600,700)\fs200}X\N")
        screen.press("a", "a")
        until(lambda: names(player) == [r"{\an2\pos(600,700)\fs200}X\N"])
        until(lambda: len(lit := lit_rows(screen.picture())) and lit.max() < 0.6)

        player.ask("loadfile", str(stranger))
        until(lambda: screen.press("a") or "No result for this film" in player.log.read_text())
        _, opened, since = player.log.read_text().partition("Run command: loadfile")
        assert opened and "Actor" not in since  # as the earlier film's first shot would give


def test_another_cut_by_ordered_chapters_gets_no_names(installed, clip, screen, tmp_path):
    (tmp_path / "chapters").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=2\nEND=4\n")
    film = ffmpeg("-i", clip, "-i", tmp_path / "chapters", "-c copy -write_crc32 0", tmp_path / "a.mkv")
    is_default, is_ordered = b"\x45\xdb\x81\x01", b"\x45\xdd\x81\x01"  # an edition's flags; FFmpeg writes only one
    film.write_bytes(film.read_bytes().replace(is_default, is_ordered, 1))
    api.process(film, out=tmp_path / "out")
    with mpv(screen, film, "--pause") as player:
        until(lambda: "The times do not match" in player.log.read_text())
        assert player.rows() is None
    with mpv(screen, film, "--pause", "--no-ordered-chapters") as player:
        until(player.rows)


def test_ass_subtitles_are_at_the_top(watched, screen, tmp_path):
    film, out = watched[0], shutil.copytree(watched[1], tmp_path / "out")
    api.name(out, 6, r"{\an2}X\N\N\N\N\N\N\N\N\NY")
    flags = ["--pause", "--start=36", "--vf=drawbox=t=fill", f"--sub-file={api.export(out, 'ass', tmp_path / 'a.ass')}"]
    with mpv(screen, film, *flags):
        until(lambda: len(lit := lit_rows(screen.picture())) and lit.max() < 0.15)


def test_someone_with_no_face_to_see_is_marked_and_is_no_place_to_jump_to(models, watched, screen, tmp_path):
    film, out = watched[0], shutil.copytree(watched[1], tmp_path / "shelf" / "one")
    api.player("mpv", screen.home / ".config/mpv", results=out.parent)
    guide = json.loads((out / "player.json").read_text())
    for face in (face for shot in guide["shots"][:2] for face in shot["faces"]):
        if guide["people"][face["person"] - 1]["name"] in ("Actor B", "Actor D"):
            face["spans"], face["faceless"] = [], face["spans"]
    (out / "player.json").write_text(json.dumps(guide))
    with mpv(screen, film, "--pause", "--start=1") as player:
        until(lambda: [HERE, "Actor B", "no face visible"] in (player.rows() or ()))
        screen.press(str([name for _, name, _ in player.rows()].index("Actor D") + 1))
        until(lambda: player.time_s() == pytest.approx(48, abs=0.2))
