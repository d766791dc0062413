"""The add-on, in a real Kodi. One test, since Kodi is slow to start."""

import os
import shutil

import pytest

from pipeline import api
from tests.players.looking import lit_rows, shows_face
from tests.players.screens import kodi, until
from tests.support import ffmpeg

FACE_PX = 40
IS_OPEN = "System.HasActiveModalDialog"


def names(player, is_in_shot=True):
    return sorted(name for here, name, _ in player.rows() or () if here == is_in_shot)


def paused_at(player, time_s):
    player.ask("Player.PlayPause", playerid=1, play=False)
    until(lambda: player.holds("Player.Paused"))
    player.seek(time_s)
    until(lambda: player.time_s() == pytest.approx(time_s, abs=0.2))


def test_the_add_on(watched, screen, tmp_path):
    film, out = watched[0], shutil.copytree(watched[1], tmp_path / "shelf" / os.fsdecode(b"\xe9"))
    dialogue = tmp_path / "dialogue.srt"
    dialogue.write_text("1\n00:00:00,000 --> 00:02:00,000\nHello\n")
    with kodi(screen, api.player("kodi", tmp_path, results=out.parent)) as player:
        player.play(film)
        player.ask("Player.AddSubtitle", playerid=1, subtitle=str(dialogue))
        subtitles = until(
            lambda: (now := player.state("currentsubtitle", "subtitleenabled"))["currentsubtitle"] and now
        )
        paused_at(player, 4)
        until(lambda: names(player) == ["Actor A", "Actor B"])
        assert names(player, False) == ["Actor C", "Actor D"]
        assert [True, "Actor A", "as Cook"] in player.rows()
        until(lambda: all(shows_face(screen.picture(), out, f"Actor {letter}", FACE_PX) for letter in "ABCD"))

        screen.press(*["Down"] * ([name for _, name, _ in player.rows()].index("Actor D") + 1), "Return")
        until(lambda: names(player) == ["Actor D", "Unidentified"])
        assert player.time_s() == pytest.approx(48.5, abs=0.5)
        until(lambda: player.holds("Control.HasFocus(20)"))
        screen.press("Left")  # the same person is still chosen
        until(lambda: player.time_s() == pytest.approx(8.5, abs=0.5))
        assert player.state("currentsubtitle", "subtitleenabled") == subtitles

        screen.press("space")
        until(lambda: player.holds(f"Player.Playing + !{IS_OPEN}"))
        api.name(out, 6, "[B]X[/B][CR]")
        screen.press("w")
        until(lambda: player.holds(IS_OPEN))
        paused_at(player, 36)
        until(lambda: names(player) == ["[B]X[/B][CR]"])

        # Kodi's clock runs on through the parts of a stack.
        player.stop()
        player.play(f"stack://{' , '.join([str(film).replace(',', ',,')] * 2)}")
        player.seek(60 + 5)
        until(lambda: player.time_s() > 60 + 5)
        paused_at(player, 60 + 28)
        until(lambda: names(player) == ["Actor E"])

        # A name that is not UTF-8, which only a folder's listing can give Kodi. Info takes the panel's place.
        player.stop()
        (tmp_path / "odd").mkdir()
        shutil.copyfile(film, tmp_path / os.fsdecode(b"odd/\xe9.mp4"))
        player.ask("Player.Open", item={"directory": str(tmp_path / "odd"), "media": "video"})
        until(lambda: player.holds(f"Window.IsActive(fullscreenvideo) + !{IS_OPEN}"))
        paused_at(player, 4)
        until(lambda: names(player) == ["Actor A", "Actor B"])
        screen.press("i")
        until(lambda: player.holds("Window.IsActive(fullscreeninfo) + !Player.ShowInfo"))
        screen.press("i")
        until(lambda: not player.holds(IS_OPEN))

        # Another film of the same name gets no names. It is black, and so shows where our subtitles go.
        other = ffmpeg("-f lavfi -i color=black:320x180:24:d=60", tmp_path / film.name)
        for ours in [api.export(out, format, tmp_path / f"a.{format}") for format in ("vtt", "ass")]:
            player.stop()
            player.play(other)
            player.ask("Player.AddSubtitle", playerid=1, subtitle=str(ours))
            until(lambda: len(lit := lit_rows(screen.picture())) and lit.max() < 0.15)
        screen.press("w")
        until(lambda: player.holds("Window.IsVisible(notification)"))
        assert not player.holds(IS_OPEN)
