"""The names on the picture are those of the frame that is shown, in each browser, in the report and in the app."""

from contextlib import ExitStack

import pytest

from pipeline import api
from tests.browsers import in_chromium
from tests.support import ffmpeg

# A corner turns red on the first frame of Scene 2, at a rate whose frames start between milliseconds.
MARKED = "setpts=N*1001/24000/TB,drawbox=0:0:80:50:red:fill:enable=gte(n\\,144)"
SOUND = "-f lavfi -i sine=d=12"
FILMS = {
    "plain.mp4": "-map 1:v -map 0:a -c:v copy",
    "late-video.mp4": "-map 1:v -map 0:a -c:v copy",
    "late-container.mp4": "-map 1:v -c:v copy -output_ts_offset 1.7",
    "late-container.mkv": "-map 1:v -c:v copy -output_ts_offset 1.7",
    "hevc-ac3.mkv": "-map 1:v -map 0:a -c:v libx265 -preset ultrafast -x265-params log-level=none -c:a ac3",
}
SETTLED = """async () => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 100)), $ = (query) => document.querySelector(query);
  const isDrawn = () => getComputedStyle($("#overlay")).visibility === "visible";
  const isShown = () => $("#player")?.readyState >= 2 && !$("#player").seeking && isDrawn();
  const settle = async () => { do await pause(); while (!isShown()); };
  await settle();
  %s;
  await settle(); await pause(); await pause(); await settle();
  return [...document.querySelectorAll(".tag")].map((tag) => tag.textContent).sort();
}"""
TO_SCENE_2 = SETTLED % 'document.querySelectorAll("button.scene")[1].click()'
# With a slow server, since Firefox ends a short seek back on the old picture, before the new one is converted.
TO_TIME = (
    SETTLED
    % """const quick = window.fetch.bind(window);
  window.fetch = async (...words) => { for (let i = 0; i < 8; i++) await pause(); return quick(...words); };
  $(".controls input").value = %f; $(".controls input").dispatchEvent(new Event("input"))"""
)


@pytest.fixture(scope="module")
def outs(film, cast, tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("clocks"), {}
    marked = ffmpeg("-i", film, f"-vf {MARKED} -r 24000/1001 -frames:v 240 -preset ultrafast -g 36", folder / "v.mp4")
    for name, arguments in FILMS.items():
        ffmpeg(
            SOUND, "-itsoffset 1.7" if "late-video" in name else "", "-i", marked, arguments, "-t 11.7", folder / name
        )
        made[name] = folder / f"{name}-actors", api.process(folder / name, cast, folder / f"{name}-actors")
    return made


@pytest.mark.parametrize("where", ["report", "app"])
@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_a_scene_opens_on_its_first_frame_with_its_own_people(name, where, outs, serving, request):
    films = [film for film in FILMS if where == "app" or "hevc" not in film]
    with ExitStack() as servers:
        visits = []
        for out, result in map(outs.get, films):
            address = servers.enter_context(serving(out)) if where == "app" else (out / "report.html").as_uri()
            visits.append((address, [TO_SCENE_2, TO_TIME % (result.scenes[1].start - 1001 / 24000)]))
        if name == "firefox":
            seen = request.getfixturevalue("in_firefox")(visits)
        else:
            seen = in_chromium(request.getfixturevalue("page"), visits)
    found = [(names, is_red(picture)) for names, picture in seen]
    expected = [(["Actor E"], True), (["Actor A", "Actor B"], False)]
    assert dict(zip(films, zip(found[::2], found[1::2], strict=True), strict=True)) == dict.fromkeys(
        films, tuple(expected)
    )


def is_red(picture):
    scale = min(picture.width / 640, picture.height / 360)
    red, green, blue = picture.getpixel((picture.width / 2 - 280 * scale, picture.height / 2 - 155 * scale))
    return red > 2 * max(green, blue) + 50
