"""What no correction changes: a film's scan, its tracks, and who they are before the user's word.

That is most of the cost of a result, so a command reads it once, and the app keeps it between changes.
"""

from functools import cached_property

from pipeline.base.errors import SceneActorsError
from pipeline.base.limits import MAX_TRACKLETS
from pipeline.film.folder import OutFolder
from pipeline.film.inputs import Inputs
from pipeline.identity.resolve import Resolver
from pipeline.records.results import Track
from pipeline.records.scan import Film, Scan
from pipeline.scanning.scan_file import open_scan
from pipeline.tracking.timeline import Timeline, build_timeline


class LoadedFilm:
    """Each part is read when it is first needed."""

    def __init__(self, out: OutFolder, inputs: Inputs | None = None) -> None:
        self.out, self.inputs = out, inputs or out.inputs()
        self._checked = b""  # the text of inputs.json when it last agreed

    def is_current(self) -> bool:
        """False once the film has been processed again with anything different."""
        text = self.out.inputs_file.read_bytes()
        if text != self._checked and self.out.inputs() == self.inputs:
            self._checked = text
        return text == self._checked

    @cached_property
    def scan(self) -> Scan:
        with open_scan(self.out.scan_file(self.inputs.scan_key)) as stored:
            if stored.has_more_tracklets_than(MAX_TRACKLETS):
                raise SceneActorsError(
                    f"{self.inputs.film_path}: has more stretches of face track than the limit of {MAX_TRACKLETS:,} "
                    f"for one film. Cut it into parts, and process each. The scan and any corrections stay in "
                    f"{self.out.path}."
                )
            return stored.load()

    @cached_property
    def timeline(self) -> Timeline:
        return build_timeline(self.scan, self.inputs.calibration, self.inputs.settings)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.timeline, self.inputs.actors(), self.inputs.calibration, self.inputs.settings)


def in_whole_frame(tracks: list[Track], film: Film) -> list[Track]:
    if film.stereo is None:
        return tracks
    x_scale, y_scale = film.to_frame

    def moved(time_s: float, left: int, top: int, width: int, height: int) -> tuple[float, int, int, int, int]:
        return time_s, round(left * x_scale), round(top * y_scale), round(width * x_scale), round(height * y_scale)

    return [track.model_copy(update={"boxes": [moved(*box) for box in track.boxes]}) for track in tracks]


def one_eye_notice(film: Film) -> list[str]:
    if film.stereo is None:
        return []
    source = "The file's own flag" if film.stereo_flag == "container" else "The name of the file or its folder"
    remedy = " If it is not, rename it and process it again." if film.stereo_flag == "name" else ""
    return [
        f"{source} says that this film is 3D ({film.stereo}), "
        f"so one eye was read, at {film.width_px}x{film.height_px}.{remedy}"
    ]
