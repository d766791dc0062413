"""Read a file's sound and pixel shape from its header."""

from pathlib import Path

from pipeline.records.media import Media, SoundStream
from pipeline.records.results import FilmInfo
from pipeline.video.container import open_film


def probe_media(path: Path, film: FilmInfo) -> Media:
    container, picture = open_film(path)
    with container:
        codecs = [stream.codec_context for stream in container.streams.audio if stream.codec_context]
        sound = tuple(SoundStream(each.layout.nb_channels, each.sample_rate) for each in codecs if each.sample_rate)
        aspect, stored_px = picture.sample_aspect_ratio, (picture.codec_context.width, picture.codec_context.height)
    if aspect and (round(stored_px[0] * aspect), stored_px[1]) == (film.width, film.height):
        return Media(stored_px, aspect, sound)
    return Media((film.width, film.height), sound=sound)  # a rotated picture goes by the size at which it is shown
