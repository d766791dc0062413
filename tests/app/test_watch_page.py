"""Watching in the app: the player, and the panel beside it."""

import pytest
from playwright.sync_api import expect

from pipeline.film.folder import OutFolder
from tests.browsers import PHONE, settled
from tests.outs import synthetic_out, with_doubts
from tests.synthetic import ANN, BOB, like, person, scan, tracklet


@pytest.fixture
def crowded(tmp_path):
    """Ann shows twice in the first shot, and Bob between. Two specks are nobody. Then they take turns."""
    ann, bob = person(0), person(1)
    specks = [tracklet(person(n), 100 * n, slice(12, 14), quality=0.03) for n in (8, 10)]
    first = [
        tracklet(ann, samples=slice(4)),
        tracklet(bob, 400, slice(5, 9)),
        tracklet(ann, 600, slice(11, 16)),
        *specks,
    ]
    turns = [[tracklet(each, samples=slice(2, None))] for each in (ann, bob, ann, bob, ann, ann)]
    return synthetic_out(tmp_path / "film", scan(first, *turns, [tracklet(like(ann, 0.5, person(3)))]), cast=(ANN, BOB))


def test_the_panel_leads_with_those_in_view_and_explains_the_very_face_that_shows(page, serving, crowded):
    showing = next(t for t in OutFolder(crowded).result().tracks if t.actor == "Ann" and t.start < 3.1 < t.end)
    with serving(crowded) as address:
        page.goto(address + "#/film/film?t=3.1")
        expect(page.locator(".present")).to_have_text(["AnnIn view", "Unidentified2 faces", "BobEarlier in this shot"])
        page.locator(".present .with-face", has_text="Ann").click()
        expect(page.locator("#detail")).to_contain_text(f"track {showing.id}")
        page.get_by_role("button", name="Not a face").click()
        settled(page)
    assert [t.start < 1 for t in OutFolder(crowded).result().tracks if t.actor == "Ann" and t.shot == 1] == [True]


def test_rows_stay_under_the_pointer_and_a_jump_lands_on_the_face(page, serving, crowded):
    with serving(crowded) as address:
        page.goto(address + "#/film/film?t=3.9")
        place = page.get_by_label("Next appearance of Ann").first
        place.scroll_into_view_if_needed()
        box, times_s = place.bounding_box(), []
        for _ in range(4):
            page.mouse.click(box["x"] + 9, box["y"] + 9)
            times_s.append(float(page.get_by_label("Position").input_value()))
    assert times_s == pytest.approx([4.5, 12.5, 20.5, 24.5])


def test_a_doubtful_name_looks_doubtful_and_its_photo_is_shown(page, serving, out):
    guesses = [track for track in OutFolder(with_doubts(out)).result().tracks if track.actor]
    least = min(guesses, key=lambda track: track.probability)
    with serving(out) as address:
        page.goto(address + f"#/film/film?t={(least.start + least.end) / 2}")
        expect(page.locator(".tag.doubtful", has_text=least.actor)).to_have_text(f"{least.actor}?")
        expect(page.locator(".present.doubtful", has_text=least.actor)).to_contain_text(f"{least.probability:.0%} sure")
        expect(page.locator("#review-list b").first).to_have_text(f"Probably {least.actor}")
        expect(page.locator("#review-list")).not_to_contain_text("Unidentified")
        page.locator("#review-list button").first.click()
        expect(page.locator(".photo")).to_have_text(f"Photo of {least.actor}")
        assert page.locator(".photo img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 20


def test_it_opens_on_a_poster_and_plays_by_button_and_by_key(page, serving, out):
    with serving(out) as address:
        page.goto(address)
        expect(page.locator("#poster img[src*=poster]")).to_be_visible()
        page.get_by_label("Speed").select_option("0.5")
        page.get_by_label("Volume").fill("0.5")
        page.get_by_label("Position").hover()
        expect(page.locator("#preview")).to_have_text("0:00:07")
        page.get_by_label("Play the film").click()
        page.wait_for_function("() => player.currentTime > 0.1 && player.playbackRate + player.volume === 1")
        page.get_by_label("Mute").click()
        page.keyboard.press("Space")  # which must not press that button again
        page.wait_for_function("() => player.paused && player.muted")
        page.keyboard.press("f")
        expect(page.locator(":fullscreen #cast-on-pause")).to_contain_text("Actor")
        page.keyboard.press("?")
        expect(page.locator(".keys")).to_contain_text("Play or pause")


def test_on_a_phone_whoever_is_on_screen_stays_in_sight_under_a_wide_seek_bar(page, serving, out):
    page.set_viewport_size(PHONE)
    with serving(out) as address:
        page.goto(address)
        for time_s, name in ((1, "Actor A"), (7, "Actor E"), (3, "Actor C")):
            page.get_by_label("Position").fill(str(time_s))
            expect(page.locator(".present:not(.away)", has_text=name)).to_be_in_viewport(ratio=0.9)
        assert page.get_by_label("Position").bounding_box()["width"] > 300


def test_a_scene_is_parted_moved_and_joined(page, serving, crowded):
    def starts_after(time_s, button):
        page.get_by_label("Position").fill(str(time_s))
        page.get_by_role("button", name=button).click()
        settled(page)
        page.wait_for_function("() => currentFilm.data.stamp === server.stamps.result")
        return [scene.shots[0] for scene in OutFolder(crowded).result().scenes]

    with serving(crowded) as address:
        page.goto(address)
        page.get_by_text("Change where scenes start").click()
        assert starts_after(9, "Start a new scene here") == [1, 3]
        assert starts_after(13, "Start this scene here instead") == [1, 4]
        assert starts_after(13, "Join this scene") == [1]


def test_shots_are_found_played_in_turn_and_exported(page, serving, demo_library):
    with serving(demo_library) as address:
        page.goto(address)
        page.get_by_label("Search").fill("actro e l'ete")
        page.keyboard.press("Enter")
        expect(page.locator(".found-all a").first).to_be_focused()
        expect(page.locator("#shots .scene")).to_have_count(2)
        page.get_by_role("button", name="Play all").click()
        page.wait_for_function("() => !window.player?.paused && window.player?.played.length")
        page.keyboard.type("  ")  # a pause does not end the turns
        expect(page.locator(".reel")).to_contain_text("2 of 2")
        page.get_by_label("Others").select_option("Nobody else")
        expect(page.locator("#shots .scene")).to_contain_text(["00:00:06:00"])
        page.get_by_label("What to export").select_option("log.ale")
        with page.expect_download() as download:
            page.get_by_role("button", name="Export").click()
        assert download.value.path().read_text().count("\tActor E\t") == 1


def test_a_persons_page_plays_their_scenes_in_turn(page, serving, demo_library):
    with serving(demo_library) as address:
        page.goto(address)
        page.locator(".tile", has_text="Actor E").click()
        page.get_by_role("button", name="Play their scenes").click()
        expect(page.locator(".reel")).to_contain_text("2 of ")
        expect(page.locator(".scene[aria-current]")).to_have_count(1)
