import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline import api
from pipeline.store.corrections import CorrectionsFile, read_corrections
from tests.support import AWKWARD_NAME

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )
    yield page
    page.close()
    assert faults == []


@pytest.mark.parametrize("width", [1280, 360])
def test_it_fits_the_screen_and_names_stay_text(width, page, awkward_out):
    attack = "</script><img src=x onerror=fail()>"
    api.name(awkward_out, "Actor A", attack)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((awkward_out / "report.html").as_uri())
    assert {AWKWARD_NAME, attack, "Actor B"} <= set(page.locator(".person h3").all_inner_texts())
    assert page.locator(".lane canvas").count() == 7
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")


def test_a_click_seeks_and_shows_who_is_there(page, out):
    page.goto((out / "report.html").as_uri())
    lane = page.locator(".lane canvas").first
    lane.click(position={"x": lane.bounding_box()["width"] / 2, "y": 5})
    expect(page.locator("#now-people b")).to_have_text(["Actor E"])
    page.wait_for_function("() => Math.abs(player.currentTime - 7) < 0.1")
    assert page.evaluate(
        "overlay.getContext('2d').getImageData(0, 0, overlay.width, overlay.height).data.some(Boolean)"
    )


def test_a_track_shows_its_evidence(page, out):
    lowest = min(api.name(out).tracks, key=lambda track: track.margin)
    page.goto((out / "report.html").as_uri())
    page.locator("#review-list button").first.click()
    shown = [float(text.replace("−", "-")) for text in page.locator("#detail .terms b").all_inner_texts()]
    terms = list(lowest.evidence.model_dump(exclude={"name"}).values())
    assert shown == pytest.approx([*terms, sum(terms)], abs=0.051)


def test_choices_made_on_the_page_are_applied_by_the_command(page, out, tmp_path):
    lowest = min(api.name(out).tracks, key=lambda track: track.margin)
    page.goto((out / "report.html").as_uri())
    page.get_by_label("Name for Person 6").fill(f'{AWKWARD_NAME} "é"')
    page.keyboard.press("Enter")
    page.locator("#review-list button").first.click()
    expect(page.locator("#detail-title")).to_contain_text(f"Track {lowest.id}:")
    expect(page.locator("#detail svg")).to_be_visible()
    page.get_by_role("button", name="Not a face").click()
    page.get_by_role("button", name="Close").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save corrections").click()
    download.value.save_as(tmp_path / "saved.csv")
    with pytest.raises(api.SceneActorsError, match="another film"):
        read_corrections(tmp_path / "saved.csv", ["f" * 64])
    assert {entry.frame_px for entry in CorrectionsFile.read(tmp_path / "saved.csv").entries} == {(640, 360)}
    result = api.name(out, corrections=tmp_path / "saved.csv")
    assert result.labels()[6] == f'{AWKWARD_NAME} "é"'
    assert lowest.id not in [track.id for track in result.tracks]
