"""Publish a scan of one eye in the whole frame's pixels.

Boxes and corrections then mean the same however the film was read, and fit the file as a flat player shows it.
"""

from pipeline.records.results import Track
from pipeline.records.scan import Film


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
