"""Known colours, encoded here by each standard's own formulas, must come back; what cannot is refused by name."""

import struct

import av
import numpy as np
import pytest

from pipeline import api
from pipeline.records.scan import Film
from pipeline.text.shell import shell_word
from pipeline.video.decode import probe
from pipeline.video.matrices import rgb_signal
from pipeline.video.render import Renderer
from tests.support import ffmpeg, first_frame

PATCHES = np.array([(200, 150, 120), (180, 50, 50), (50, 170, 70), (60, 70, 190), (30, 30, 30), (235, 235, 235)])
RGB = PATCHES / 255
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])  # BT.2087
BT709_TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
LIGHT_2020 = RGB**2.4 @ BT709_TO_BT2020.T
RGB_2020 = LIGHT_2020 ** (1 / 2.4)
PQ, HLG = 16, 18


def pq(light):
    power = light**0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    upper = 0.17883277 * np.log(np.abs(12 * light - 0.28466892)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)


def ycbcr(rgb, kr=0.2126, kb=0.0722):
    luma = rgb @ [kr, 1 - kr - kb, kb]
    return np.column_stack([luma, (rgb[:, 2] - luma) / (2 - 2 * kb), (rgb[:, 0] - luma) / (2 - 2 * kr)])


def constant_luminance(rgb):
    """BT.2020, table 4."""
    light = np.where(rgb < 0.081, rgb / 4.5, ((rgb + 0.099) / 1.099) ** (1 / 0.45))
    luminance = light @ [0.2627, 0.6780, 0.0593]
    luma = np.where(luminance < 0.018, 4.5 * luminance, 1.099 * luminance**0.45 - 0.099)
    blue, red = rgb[:, 2] - luma, rgb[:, 0] - luma
    return np.column_stack([luma, blue / np.where(blue <= 0, 1.9404, 1.5816), red / np.where(red <= 0, 1.7184, 0.9936)])


def ictcp(light, curve):
    """BT.2100, table 7."""
    red, green, blue = light.T
    long = curve((1688 * red + 2146 * green + 262 * blue) / 4096)
    medium = curve((683 * red + 2951 * green + 462 * blue) / 4096)
    short = curve((99 * red + 309 * green + 3688 * blue) / 4096)
    if curve is pq:
        ct, cp = 6610 * long - 13613 * medium + 7003 * short, 17933 * long - 17390 * medium - 543 * short
    else:
        ct, cp = 3625 * long - 7465 * medium + 3840 * short, 9500 * long - 9212 * medium - 288 * short
    return np.column_stack([(long + medium) / 2, ct / 4096, cp / 4096])


def limited(values):
    return values * [876, 896, 896] + [64, 512, 512]


def ycgco(codes):
    red, green, blue = codes.T
    return np.column_stack([green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4 + 512, (red - blue) / 2 + 512])


def ycgco_r(codes):
    red, green, blue = np.rint(codes).astype(int).T
    between = blue + ((red - blue) >> 1)
    return np.column_stack([between + ((green - between) >> 1), green - between + 512, red - blue + 512])


def coded(codes, matrix, transfer=2, primaries=2, full=False, size=(192, 32)):
    """Ten-bit stripes."""
    frame = av.VideoFrame(*size, "yuv444p10le")
    for plane, values in zip(frame.planes, np.rint(codes).T, strict=True):
        rows = np.zeros((size[1], plane.line_size // 2), "<u2")
        rows[:, : size[0]] = values[np.arange(size[0]) * len(values) // size[0]]
        plane.update(rows)
    frame.colorspace, frame.color_trc, frame.color_primaries, frame.color_range = matrix, transfer, primaries, 1 + full
    return frame


def written(frame, path, codec="ffv1"):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 24)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
        for tag in ("colorspace", "color_trc", "color_primaries", "color_range"):
            setattr(encoder, tag, getattr(frame, tag))
        for frame.pts in range(3):
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def stripes(picture):
    return picture[len(picture) // 2, ((np.arange(6) + 0.5) * picture.shape[1] / 6).astype(int)].astype(float)


def rendered(path):
    renderer, frame = Renderer(probe(path)), first_frame(path)
    assert renderer.thumbnail(frame).shape == (72, 128, 3)
    return stripes(renderer.pixels(renderer.shrunk(frame), 0))[:, ::-1]


CODINGS = {
    "YCgCo": (ycgco(RGB * 876 + 64), 8),
    "YCgCo, full range": (ycgco(RGB * 1023), 8, 1, 1, True),
    "YCgCo, shrunk": (ycgco(RGB * 876 + 64), 8, 1, 1, False, (2400, 32)),
    "YCgCo-Re": (ycgco_r(RGB * 255), 16, 1, 1, True),
    "YCgCo-Ro": (ycgco_r(RGB * 438 + 32), 17),
    "BT.2020-CL": (limited(constant_luminance(RGB_2020)), 10, 14, 9),
    "BT.2020-CL, no other tag": (limited(constant_luminance(RGB_2020)), 10),
    "BT.2020": (limited(ycbcr(RGB_2020, 0.2627, 0.0593)), 9, 14, 9),
    "chroma-derived CL": (limited(constant_luminance(RGB_2020)), 13, 1, 9),
    "chroma-derived P3": (limited(ycbcr((RGB**2.4 @ BT709_TO_P3.T) ** (1 / 2.4), 0.2290, 0.0793)), 12, 1, 12),
    "linear": (limited(ycbcr(RGB**2.4)), 1, 8, 1),
    "log 316": (limited(ycbcr(1 + np.log10(RGB**2.4) / 2.5)), 1, 10, 1),
    "untagged SD": (limited(ycbcr(RGB, 0.299, 0.114)), 2, 2, 2, False, (1024, 576)),
    "untagged HD": (limited(ycbcr(RGB)), 2, 2, 2, False, (1280, 32)),
    "untagged 4:3 HD": (limited(ycbcr(RGB)), 2, 2, 2, False, (960, 720)),
    "HD tagged BT.601": (limited(ycbcr(RGB, 0.299, 0.114)), 6, 2, 2, False, (1280, 32)),
}


@pytest.mark.parametrize("name", CODINGS)
def test_known_colours_come_back(name, tmp_path):
    assert rendered(written(coded(*CODINGS[name]), tmp_path / "f.mkv")) == pytest.approx(PATCHES, abs=3)


def test_untagged_hd_is_still_hd_once_shrunk():
    renderer = Renderer(Film(1, 192, 32, "24"))
    small = renderer.shrunk(coded(limited(ycbcr(RGB)), 2, size=(1280, 32)))
    assert small.width == 192
    assert stripes(renderer.pixels(small, 0))[:, ::-1] == pytest.approx(PATCHES, abs=3)


@pytest.mark.parametrize(("curve", "transfer", "white"), [(pq, PQ, 0.0203), (hlg, HLG, 0.265)])
def test_ictcp_gives_bt2100s_rgb(curve, transfer, white):
    frame = coded(limited(ictcp(LIGHT_2020 * white, curve)), 14, transfer, 9)
    assert stripes(rgb_signal(frame)) == pytest.approx(curve(LIGHT_2020 * white), abs=0.004)


def test_ictcp_looks_like_hdr10(tmp_path):
    light = LIGHT_2020 * 0.0203
    hdr10 = coded(limited(ycbcr(pq(light), 0.2627, 0.0593)), 9, PQ, 13)  # reserved primaries
    expected = stripes(Renderer(Film(1, 192, 32, "24")).pixels(hdr10, 0))[:, ::-1]
    assert expected[:2] == pytest.approx(PATCHES[:2], abs=3)  # tone mapping leaves these alone
    film = written(coded(limited(ictcp(light, pq)), 14, PQ, 9), tmp_path / "f.mkv")
    assert rendered(film) == pytest.approx(expected, abs=4)


def test_every_code_is_read_or_refused_by_name():
    renderer, refused = Renderer(Film(1, 12, 4, "24")), set()
    for matrix in [*range(20), 255]:
        for transfer in [*range(16), 17, 19, 255]:
            for primaries in [*range(14), 22, 255]:
                frame = coded(limited(ycbcr(RGB)), matrix, transfer, primaries, size=(24, 8))
                try:
                    assert renderer.pixels(renderer.shrunk(frame), 0).shape == (4, 12, 3)
                except api.SceneActorsError:
                    refused.add((matrix, transfer, primaries))
    assert {matrix for matrix, *rest in refused if rest == [1, 1]} == {11, 14, 15}
    assert {matrix for matrix, *_ in refused} == {10, 11, 12, 13, 14, 15}


@pytest.mark.parametrize(
    ("matrix", "transfer", "cause"),
    [(15, PQ, "IPT"), (11, PQ, "SMPTE 2085"), (14, 1, "ICtCp with neither"), (12, 1, "no RGB primaries")],
)
def test_the_rest_is_refused_before_any_work(matrix, transfer, cause, tmp_path):
    film = written(coded(limited(ycbcr(RGB)), matrix, transfer), tmp_path / "odd.mkv")
    with pytest.raises(api.SceneActorsError, match=rf"odd\.mkv: .*{cause}"):
        api.process(film, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_remedy_for_a_wrong_tag_works(tmp_path):
    film = written(coded(limited(ycbcr(RGB)), 11), tmp_path / "odd.mkv")
    with pytest.raises(api.SceneActorsError) as refusal:
        probe(film)
    options = str(refusal.value).split(f"-i {shell_word(film)} ")[1].removesuffix("copy.mkv")
    assert rendered(ffmpeg("-i", film, options, tmp_path / "copy.mkv")) == pytest.approx(PATCHES, abs=4)


def joined(clip, matrix, folder):
    first = ffmpeg("-i", clip, "-t 2 -c:v libx264 -preset ultrafast", folder / "1.ts")
    tag = f"-bsf:v h264_metadata=matrix_coefficients={matrix}"
    second = ffmpeg("-i", clip, f"-t 1 -c:v libx264 -preset ultrafast {tag}", folder / "2.ts")
    (folder / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    return folder / "joined.ts"


def test_a_coding_may_start_midway(clip, tmp_path):
    assert api.process(joined(clip, 8, tmp_path), out=tmp_path / "a").film.duration == pytest.approx(3, abs=0.1)
    with pytest.raises(api.SceneActorsError, match=r"joined\.ts, from 0:00:02: .*SMPTE 2085"):
        api.process(joined(clip, 11, tmp_path), out=tmp_path / "b")


@pytest.mark.parametrize("name", ["untagged SD", "YCgCo, full range", "BT.2020"])
def test_the_exported_video_is_what_its_tags_say(name, models, tmp_path):
    api.process(written(coded(*CODINGS[name]), tmp_path / "f.mkv"), out=tmp_path / "out")
    with av.open(str(api.export(tmp_path / "out", "video", tmp_path / "copy.mp4"))) as copy:
        frame = next(copy.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)
    codes = stripes(np.moveaxis(frame.to_ndarray(format="yuv444p"), 0, 2))
    assert codes == pytest.approx(limited(ycbcr(RGB)) / 4, abs=3)


@pytest.fixture(scope="module")
def hevc(tmp_path_factory):
    options = "-frames:v 1 -c:v libx265 -pix_fmt yuv420p10le -x265-params log-level=none"
    return ffmpeg("-f lavfi -i testsrc2=s=128x72", options, tmp_path_factory.mktemp("hevc") / "plain.hevc")


def dolby_mp4(hevc, path, profile, compatibility, tag="hvc1"):
    """The index comes last, so it can grow. The picture is the second track."""
    ffmpeg("-f lavfi -i sine=d=0.1 -i", hevc, "-map 0 -map 1 -c:v copy -tag:v hvc1 -use_editlist 0", path)
    data = bytearray(path.read_bytes())
    at = data.rindex(b"hvcC") - 4
    if profile is not None:
        record = bytes([1, 0, profile << 1, 6 << 3 | 5, compatibility << 4]).ljust(24, b"\0")
        for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"hvc1"):
            start = data.rindex(parent, 0, at) - 4
            struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + 32)
        data[at:at] = struct.pack(">I4s", 32, b"dvcC" if profile <= 7 else b"dvvC") + record
    path.write_bytes(data.replace(b"hvc1", tag.encode()))
    return path


def with_rpu(hevc, path, rpu_profile):
    """A whole RPU, with a straight line for each component."""
    header = f"{2:06b}{18:011b}{rpu_profile:04b}0000" + "1000" + "000011000" + "01" + str(1 - rpu_profile)
    depths, pivots = "011" + "011" + "00101" + "000001", "1" + f"{0:010b}{1023:010b}"
    line = "110" + "1" + f"{1 << 11:023b}" + "010" + f"{1 << 11:023b}"
    bits = header + depths + "00" + "111" + pivots * 3 + "11" + line * 3
    payload = int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))
    path.write_bytes(hevc.read_bytes() + b"\0\0\0\1\x7c\x01\x19" + payload + b"\xff\xff\xff\xff\x80")
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("profile", "compatibility"), [(5, 0), (10, 0), (7, 6), (8, 1), (8, 4), (4, 0)])
def test_dolby_vision_by_its_record(profile, compatibility, suffix, hevc, tmp_path):
    film = dolby_mp4(hevc, tmp_path / "dv.mp4", profile, compatibility)
    if suffix == "mkv":
        film = ffmpeg("-i", film, "-map 0 -c copy -strict unofficial", tmp_path / "dv.mkv")
    if profile in (5, 10):
        with pytest.raises(api.SceneActorsError, match=rf"dv\.{suffix}: is Dolby Vision profile {profile},"):
            probe(film)
    else:
        assert probe(film).width_px == 128


@pytest.mark.parametrize("tag", ["dvh1", "dvhe"])
def test_dolby_vision_by_its_tag(tag, hevc, tmp_path):
    with pytest.raises(api.SceneActorsError, match="Dolby Vision profile 5"):
        probe(dolby_mp4(hevc, tmp_path / "5.mp4", None, 0, tag))
    assert probe(dolby_mp4(hevc, tmp_path / "8.mp4", 8, 1, tag)).width_px == 128


def test_dolby_vision_by_its_rpu(hevc, tmp_path):
    own, compatible = with_rpu(hevc, tmp_path / "5.hevc", 0), with_rpu(hevc, tmp_path / "8.hevc", 1)
    with av.open(str(compatible)) as container:
        assert next(container.decode(video=0)).side_data.get("DOVI_METADATA") is not None
    assert probe(compatible).width_px == 128
    with pytest.raises(api.SceneActorsError, match="Dolby Vision profile 5"):
        probe(own)
