"""A user's program, written against the first release of `pipeline.api`. Add to it; never change it to pass.

python released_program.py PHOTOS FOLDER
"""

import json
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from pipeline import api


class Recorder(api.Progress):
    def __init__(self):
        self.notes, self.reached = [], {}

    def note(self, message):
        self.notes.append(message)

    @contextmanager
    def stage(self, label, total, unit, done=0):
        yield lambda now: self.reached.update({label: (round(now), round(total), unit)})


def one_film(work):
    shown = api.demo(out=work / "demo", models=None, device="cpu", progress=api.TerminalProgress())
    film, cast, out, progress = work / "demo/demo-film.mp4", work / "demo/demo-cast", work / "out", Recorder()
    result = api.process(
        str(film),
        str(cast),
        str(out),
        models=None,
        detector="yunet",
        embedder="sface",
        calibration=None,
        config="default",
        device="cpu",
        settings={"rho_max": 0.4},
        overwrite=False,
        progress=progress,
    )
    assert isinstance(result, api.Result)
    assert [shot.actors for shot in result.shots] == [shot.actors for shot in shown.shots]
    assert sorted(result.shots[0].actors) == ["Actor A", "Actor B"]
    assert (result.film.duration, result.provenance["settings"]["rho_max"]) == (14, 0.4)
    assert progress.reached == {"Scanning": (14, 14, "s"), "Cast": (5, 5, "photos")}
    assert json.loads((out / "actors.json").read_text("utf-8"))["tracks"][0]["actor"] == result.tracks[0].actor

    stranger = next(person for person in result.people if person.name is None)
    named = api.name(out, stranger.id, "Actor F")
    assert [(person.name, person.shots) for person in named.people if person.name == "Actor F"] == [("Actor F", 2)]
    assert len(api.name(out, "track:1", reject=True).tracks) == len(named.tracks) - 1
    assert api.name(out, who="Actor F", unknown=True).tracks[-1].actor is None
    assert api.name(work / "demo", corrections=out / "corrections.csv").tracks[-1].corrected
    for format in ("vtt", "edl", "otio", "mot", "video", "cast"):
        to = work / ("boxes.mp4" if format == "video" else f"export.{format}")
        assert api.export(out, format, to, start_timecode="10:00:00:00", progress=progress) == to
        assert to.exists()
    assert "10:00:02:00" in (work / "export.edl").read_text()
    return film, cast, out


def measuring(out, photos, work):
    (labels := work / "labels.csv").write_text("start,end,actors\n2,4,Actor C; Actor D\n4,6,Actor A; Actor E\n")
    scored = api.evaluate([out], [labels], only=None)
    assert (scored.total.hit, scored.total.false, scored.total.missed, scored.total.f1) == (3, 1, 1, 0.75)
    assert (scored.by_actor["Actor E"].recall, scored.shots[1].false, scored.warnings) == (0, {"Actor B"}, [])
    assert scored.log_loss > 0
    assert sum(cases for _, _, cases in scored.reliability) >= 10

    swept = api.sweep(out, labels, work / "sweep", rho_max=[0.4], admit_below=[0.6], max_views=[8])
    assert [row.point["rho_max"] for row in swept.rows] == [0, 0.4, 1]
    assert swept.recommended == {"rho_max": 0.4, "admit_below": 0.6, "max_views": 8}
    assert (swept.held_out_f1, swept.is_flat, swept.at_edge) == (0.75, True, [])
    assert swept.held_out_log_loss > 0

    fitted = api.calibrate(
        photos,
        "sface",
        work / "calibration.json",
        models=None,
        detector="yunet",
        config="default",
        device="cpu",
        mean=0,
        std=1,
        channels="rgb",
        scans=(),
        labels=(),
        progress=Recorder(),
    )
    assert (fitted.held_out.people, fitted.embedder.name) == (6, "sface")
    assert 0 < fitted.held_out.brier < fitted.held_out.log_loss
    assert "only 24 people" in fitted.warnings[0]


def a_library(film, cast, work):
    (library := work / "library").mkdir()
    shutil.copy(film, library / "film.mp4")
    outcome = api.batch(
        library,
        work / "results",
        cast=cast,
        models=None,
        detector="yunet",
        embedder="sface",
        calibration=None,
        config="fast",
        device="cpu",
        settings={"max_views": 6},
        subtitles=True,
        ray=None,
        progress=Recorder(),
    )
    assert (outcome.processed, outcome.skipped, outcome.failed, outcome.without_photo) == (["film.mp4"], [], {}, {})
    assert outcome.index.is_file()
    scene = api.find(work / "results", ["Actor A", "Actor B"], progress=Recorder())[0]
    assert (Path(scene.film).name, Path(scene.report).name) == ("film.mp4", "report.html")
    assert (scene.scene, scene.start) == (1, 0)
    assert scene.end >= 2
    assert {"Actor A", "Actor B"} <= set(scene.actors)


if __name__ == "__main__":
    photos, work = map(Path, sys.argv[1:])
    film, cast, out = one_film(work)
    measuring(out, photos, work)
    a_library(film, cast, work)
    try:
        api.process(work / "missing.mp4")
    except api.SceneActorsError as error:
        print(error)
