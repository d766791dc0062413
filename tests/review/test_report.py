import itertools
import json
import math
import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect

from pipeline import api
from tests.browsers import PHONE
from tests.outs import with_doubts
from tests.support import AWKWARD_NAME, ffmpeg

ATTACK = "</script><img src=x onerror=fail()>"


def opened(page, out):
    page.goto((out / "report.html").as_uri())
    page.wait_for_function("() => player.isReady")
    return page


def places(page, selector):
    return [each.bounding_box() for each in page.locator(selector).all()]


def shared_area(a, b):
    sides = (("x", "width"), ("y", "height"))
    return math.prod(max(0, min(a[at] + a[by], b[at] + b[by]) - max(a[at], b[at])) for at, by in sides)


@pytest.mark.parametrize("width", [1280, 360])
def test_it_fits_the_screen_and_names_stay_text(width, page, awkward_out):
    api.name(awkward_out, "Actor A", ATTACK)
    page.set_viewport_size({"width": width, "height": 800})
    opened(page, awkward_out)
    assert {AWKWARD_NAME, ATTACK, "Actor B"} <= set(page.locator(".person h3").all_inner_texts())
    assert page.locator(".lane canvas").count() == 7
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.evaluate("() => Promise.all([...document.images].map((image) => ((image.loading = 'eager'), image.decode())))")


def test_a_click_seeks_and_shows_who_is_there(page, out):
    lane = opened(page, out).locator(".lane canvas").first
    lane.click(position={"x": lane.bounding_box()["width"] / 2, "y": 5})
    expect(page.locator("#now-people b")).to_have_text(["Actor E"])
    page.wait_for_function("() => Math.abs(player.video.currentTime - 7) < 0.1")
    expect(page.locator(".tag")).to_have_text(["Actor E"])


def test_long_names_on_a_phone_are_whole_and_each_by_its_own_face(page, out):
    api.name(out, "Actor A", "The first of two long names, on the left")
    api.name(out, "Actor B", "The second of two long names, on the right")
    page.set_viewport_size(PHONE)
    expect(opened(page, out).locator(".tag")).to_have_count(2)
    [screen], tags, boxes = (places(page, selector) for selector in (".screen", ".tag", ".box"))
    assert shared_area(*tags) == 0
    for tag, box in zip(tags, boxes, strict=True):
        assert shared_area(tag, screen) == pytest.approx(tag["width"] * tag["height"], rel=0.01)
        assert shared_area(tag, {**box, "y": box["y"] - 3, "height": box["height"] + 6}) > 0


def test_names_in_a_crowd_cover_no_other(page, out):
    crowd = """() => {
      const faces = [...Array(8).keys()].map((i) => ({ x: 5 + 45 * i, y: 80 + 6 * (i % 2), w: 20, h: 24 })), names = [];
      for (const face of faces) names.push(placeFor(face, 110, 18, { w: 366, h: 206 }, names, faces));
      return names.map(({ x, y, w, h }) => ({ x, y, width: w, height: h }));
    }"""
    assert not any(itertools.starmap(shared_area, itertools.combinations(opened(page, out).evaluate(crowd), 2)))


def test_full_screen_keeps_the_boxes_and_names(page, out):
    opened(page, out).get_by_label("Full screen").click()
    page.wait_for_function("() => document.fullscreenElement?.querySelectorAll('.tag').length === 2")
    expect(page.locator(".tag").first).to_be_in_viewport()


def test_a_track_says_why_in_plain_words_and_its_chart_ends_at_its_probability(page, out):
    lowest = min((track for track in api.name(with_doubts(out)).tracks if track.actor), key=lambda t: t.probability)
    opened(page, out).locator("#review-list button").first.click()
    sure = f"{lowest.probability:.0%}" if lowest.probability <= 0.99 else ">99%"
    expect(page.locator(".why")).to_contain_text(
        f"This is taken for {lowest.actor}, {sure} sure, because it looks like"
    )
    assert not re.search("margin|log-odds|effective", page.locator("#detail").inner_text(), re.IGNORECASE)
    widths = page.locator(".terms i").evaluate_all("(bars) => bars.map((bar) => parseFloat(bar.style.width))")
    assert widths[-1] == pytest.approx(100 * lowest.probability, abs=0.1)


@pytest.mark.parametrize(
    ("actor", "probability", "expected"),
    [
        ("Ann", 0.8, "This is taken for Ann, 80% sure, because it matches other faces in the film that are taken for "),
        ("Ann", 0.8, "Against that, it looks little like the photo of Ann."),
        (None, 0.4, "This may be Ann, but 40% is too little to give the name: it looks little like the photo of Ann."),
    ],
)
def test_the_sentence_leads_with_what_decided_it(actor, probability, expected, page, out):
    evidence = {"name": "Ann", "prior": -2, "photos": -1.5, "views": 4.8, "context": 0.1, "other_faces": 0}
    track = {"actor": actor, "probability": probability, "evidence": evidence}
    track["candidates"] = [{"name": "Ann", "probability": probability}]
    assert expected in opened(page, out).evaluate(f"() => whySentence({json.dumps(track)})")


def test_playing_is_not_disturbed_by_a_track_and_keeps_the_focus(page, out):
    opened(page, with_doubts(out)).get_by_label("Play", exact=True).click()
    page.locator("#review-list button").first.click()
    assert page.evaluate("() => !player.video.paused && player.video.played.length <= 1 && !player.video.seeking")
    page.keyboard.press("Escape")
    page.evaluate("() => player.seek(5)")
    name = page.locator("#now-people .with-face", has_text="Actor A")
    name.focus()
    page.wait_for_function("() => player.now > 6.3")
    expect(name).to_be_focused()
    expect(name).to_contain_text("Not in this scene")


def test_an_unnamed_track_is_marked_in_view(page, out):
    page.set_viewport_size(PHONE)
    opened(page, out).get_by_label("Tracks of Person 6").click()
    page.locator("#detail .with-face").last.click()
    page.get_by_role("button", name="Show in the player").click()
    expect(page.locator(".tag.marked")).to_have_text("Person 6")
    expect(page.locator(".box.marked")).to_be_in_viewport(ratio=1)
    assert page.locator(".box").count() == 2


def test_appearances_start_at_their_beginning(page, out):
    opened(page, out).evaluate("() => player.seek(1)")
    page.get_by_label("Next appearance of Actor A").click()
    assert page.evaluate("() => player.now") == pytest.approx(4, abs=0.03)
    page.get_by_label("Previous appearance of Actor A").click()
    assert page.evaluate("() => player.now") == pytest.approx(0, abs=0.03)


def test_the_timeline_takes_keys_and_follows_the_player(page, out):
    opened(page, out).get_by_role("button", name="Zoom in").click()
    expect(page.locator("#ticks span").last).to_have_text("0:00:05")
    page.get_by_label("Timeline of Actor E").focus()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert page.evaluate("() => player.now") == pytest.approx(10, abs=0.03)
    expect(page.locator("#ticks span").last).to_have_text("0:00:11")
    assert page.evaluate("() => [59.6, 3599.5, 0.4].map(clock)") == ["0:01:00", "1:00:00", "0:00:00"]


def test_only_this_film_can_be_chosen(page, film, cast, tmp_path):
    moved = shutil.copy(film, tmp_path / "film.mp4")
    api.process(moved, cast, tmp_path / "out")
    moved.unlink()
    page.goto((tmp_path / "out/report.html").as_uri())
    other = ffmpeg("-i", film, "-vf reverse -preset ultrafast", tmp_path / "as long and as wide.mp4")
    page.get_by_label("Choose the film").set_input_files(other)
    expect(page.locator("#no-player")).to_contain_text("as long and as wide.mp4 is not the film")
    page.get_by_label("Choose the film").set_input_files(ffmpeg("-i", film, "-s 480x270", tmp_path / "smaller.mp4"))
    expect(page.locator("#no-player")).to_be_hidden()


def test_the_command_on_the_page_names_its_folder_wherever_that_is(page, out):
    moved = out.rename(out.with_name("Zoë's 100% $HOME"))
    command = opened(page, moved).locator("footer code").inner_text()
    assert shlex.split(command) == ["scene-actors", "serve", str(moved)]


def test_a_librarys_report_links_back_to_its_filtered_index(page, clip, cast, tmp_path):
    (tmp_path / "films/Season 1").mkdir(parents=True)
    shutil.copy(clip, tmp_path / "films/Season 1/L'Été.mp4")
    api.batch(tmp_path / "films", tmp_path / "out", cast=cast)
    page.goto((tmp_path / "out/index.html").as_uri())
    page.get_by_label("Filter").fill("nobody")
    expect(page.locator(".film")).to_be_hidden()
    page.get_by_label("Filter").fill("LETE, actor a")
    page.locator(".film a").click()
    page.go_back()
    expect(page.get_by_label("Filter")).to_have_value("LETE, actor a")
    page.go_forward()
    page.get_by_role("link", name="All films").click()
    assert page.url == (tmp_path / "out/index.html").as_uri()
