import pytest

from pipeline import api
from pipeline.film.shot_list import read_cuts
from pipeline.records.scan import Film

LIST = """Timecode List:,00:00:01.000
Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame,End Timecode,End Time (seconds)
1,1,00:00:00.000,0.000,12,00:00:01.000,1.000
2,13,00:00:01.000,1.000,48,00:00:04.000,4.000
"""


def starts(result):
    return [round(shot.start, 1) for shot in result.shots]


def test_the_users_shots_are_used_until_their_list_is_deleted(clip, tmp_path):
    (path := tmp_path / "clip-Scenes.csv").write_text(LIST)
    out = tmp_path / "out"
    assert starts(api.process(clip, out=out)) == [0, 2]
    api.name(out, "track:1", "Kept")
    result = api.process(clip, out=out, shots=path)
    assert (starts(result), result.shots[0].actors) == ([0, 1], ["Kept"])
    path.unlink()
    assert starts(api.process(clip, out=out)) == [0, 1]
    (out / "shot-list.csv").unlink()
    assert starts(api.process(clip, out=out)) == [0, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [("start\n0\n900\n", "after the film ends"), ("start\n", "lists no shot"), ("start\nx\n", '"x"')],
)
def test_a_bad_list_is_refused_before_anything_is_written(text, message, clip, tmp_path):
    (path := tmp_path / "shots.csv").write_text(text)
    with pytest.raises(api.SceneActorsError, match=f"shots.csv.*{message}"):
        api.process(clip, out=tmp_path / "out", shots=path)
    assert not [*tmp_path.glob("out/*")]


def test_pyscenedetect_counts_from_the_first_picture_and_our_own_tables_as_a_player_does(tmp_path):
    for heading, cut_s in (("Start Time (seconds)", 6.98), ("start_s", 4.98)):
        (tmp_path / "a.csv").write_text(f"{heading}\n5\n")
        assert read_cuts(tmp_path / "a.csv", Film(9, 640, 360, "25", start_s=2)) == (cut_s,)
