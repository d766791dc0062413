"""The quick pass's pictures are few, are the film's own to the last bit, and never stand for another shot."""

from contextlib import closing

import av
import numpy as np
import pytest

from pipeline.video.decode import DecodeOptions, Decoder, probe
from pipeline.video.render import Renderer
from pipeline.video.skimming import skimmed
from tests.support import ffmpeg

CUTS_S = (2.6, 5.6, 9.2, 10.8)
SHOTS = ("testsrc2", "mandelbrot", "testsrc2", "testsrc", "testsrc2")  # as in a dialogue, a view comes back
ENCODES = {
    "fixed.mp4": "-c:v libx264 -g 125 -sc_threshold 0 -preset fast",
    "adaptive.mkv": "-c:v libx264 -g 75 -keyint_min 5 -preset fast",
    "open.ts": "-c:v libx264 -g 50 -x264-params open-gop=1:scenecut=0",
    "refresh.mp4": "-c:v libx264 -g 50 -x264-params intra-refresh=1:scenecut=0",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -x265-params keyint=60:log-level=none",
    "av1.mkv": "-c:v libaom-av1 -cpu-used 8 -usage realtime -g 60",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 60",
    "mpeg2.mpg": "-c:v mpeg2video -g 12 -bf 2 -q:v 4",
    "mpeg4.avi": "-c:v mpeg4 -g 60 -q:v 4",
    "h264.avi": "-c:v libx264 -g 60 -preset fast",
    "intra.mov": "-c:v mjpeg",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    lengths_s = np.diff([0, *CUTS_S, 14]).round(1)
    inputs = "".join(f" -t {s} -f lavfi -i {name}=s=160x96:r=25" for name, s in zip(SHOTS, lengths_s, strict=True))
    return ffmpeg(inputs, "-filter_complex concat=n=5,format=yuv420p", tmp_path_factory.mktemp("skim") / "a.y4m")


@pytest.mark.parametrize("name", ENCODES)
def test_on_every_kind_of_stream(name, source, tmp_path):
    film = ffmpeg("-i", source, ENCODES[name], tmp_path / name)
    with av.open(str(film)) as container:
        every = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    start_s = probe(film).start_s
    with closing(Decoder(film, DecodeOptions())) as decoder:
        segments = [segment for segment, _ in skimmed(decoder, Renderer(probe(film)))]
    seen = [segment for segment in segments if not segment.is_unseen]
    assert 3 - 2 * ("refresh" in name) <= len(seen) <= len(every) / 20
    assert all(each.start_s < each.end_s for each in segments[:-1])
    for segment in seen:
        [sample] = segment.samples
        assert np.array_equal(sample.frame.to_ndarray(format="gray"), every[round(25 * (sample.time_s - start_s))])
        own_s = np.array([segment.start_s, segment.end_s or 14]) - start_s
        assert not [cut_s for cut_s in CUTS_S if own_s[0] + 0.05 < cut_s < own_s[1] - 0.12]
    if "adaptive" in name:
        assert set(CUTS_S) <= {round(each.start_s - start_s, 2) for each in seen if each.opens_shot}
