"""Reordered pictures are not a jump of the clock, however far apart they are."""

from contextlib import closing

import av
import numpy as np
import pytest

from pipeline.video.decode import DecodeOptions, Decoder

COUNT = 45
CODINGS = {
    "libx264": {"x264-params": "bframes=16:b-adapt=0:scenecut=0:keyint=20"},
    "libx265": {"x265-params": "log-level=none:bframes=4:b-adapt=0:keyint=20"},
    "mpeg4": {"bf": "3"},
}


def written(path, codec, rate):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, rate, options=CODINGS[codec], width=64, height=64)
        for index in range(COUNT):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), 5 * index, np.uint8), "bgr24")))
        output.mux(stream.encode())
    return path


@pytest.mark.parametrize("rate", [1, 2, 24])
@pytest.mark.parametrize("codec", CODINGS)
def test_matroska_with_b_frames_keeps_its_times_from_the_start_and_after_a_seek(codec, rate, tmp_path):
    path, times_s = written(tmp_path / "film.mkv", codec, rate), np.arange(COUNT) / rate
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        assert [time_s for time_s, _ in decoder.frames()] == pytest.approx(times_s, abs=0.001)
        assert decoder.damage.stretches == []
    with closing(Decoder(path, DecodeOptions(threads=1))) as decoder:
        sought_s = [time_s for time_s, _ in decoder.frames_around(times_s[30], may_seek=True)]
        assert sought_s[30 - COUNT :] == pytest.approx(times_s[30:], abs=0.001)
