"""The pages that correct: no answer that was not meant, nothing lost, and nothing stale."""

import shutil

import pytest
from playwright.sync_api import expect

from pipeline import api
from tests.browsers import PHONE, settled
from tests.outs import with_doubts


@pytest.fixture
def own_library(clip, tmp_path):
    """With films that the test may move."""
    (tmp_path / "films").mkdir()
    shutil.copy(clip, tmp_path / "films/a.mp4")
    api.batch(tmp_path / "films", tmp_path / "out")
    return tmp_path / "out"


def test_a_name_can_be_typed_at_once_on_any_layout(page, serving, own_library):
    with serving(own_library) as address:
        page.goto(address + "#/films")
        page.goto(address + page.locator("a.scene").get_attribute("href") + "/review")
        expect(page.locator("#question")).to_have_text("Who is this?")
        for name in ("Nancy", "Tom"):
            page.keyboard.type(f"{name}\n")
            expect(page.locator("#toasts")).to_contain_text(name)
        page.locator("main").dispatch_event("keydown", {"key": "é", "code": "Digit2"})  # on a French keyboard
        page.keyboard.type("lodie\n")
        expect(page.locator("#toasts")).to_contain_text("élodie")
        api.name(own_library / "a.mp4-actors", 4, "From elsewhere")
        expect(page.locator("#question")).to_have_text("Nothing more to ask")
        settled(page)
    assert {person.name for person in api.people(own_library)} - {None} == {"Nancy", "Tom", "élodie", "From elsewhere"}


def test_a_key_that_bounces_or_moves_the_volume_answers_nothing(page, serving, out):
    with serving(with_doubts(out)) as address:
        page.goto(address + "#/film/film/review")
        expect(page.locator("#question")).to_have_text("Who is this?")
        page.keyboard.type("Zoë")
        page.evaluate("""() => {
          const enter = (target) => target.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
          enter(document.activeElement);
          document.activeElement.form.requestSubmit();
          setTimeout(() => enter(document.body));
        }""")
        expect(page.locator("#toasts")).to_contain_text("so that key did nothing")
        page.get_by_label("Volume").press("ArrowLeft")
        settled(page)
    assert [change.is_undone for change in api.history(out)] == [False]


def test_ticks_last_and_a_double_click_splits_once_within_reach_of_a_thumb(page, serving, out):
    page.set_viewport_size(PHONE)
    with serving(out) as address:
        page.goto(address + "#/film/film/person/1")
        page.locator(".tile input").first.check()
        page.locator(".tile button").first.click()
        page.get_by_role("button", name="Show in the player").click()
        expect(page.locator(".box.marked")).to_be_attached()
        page.go_back()
        expect(page.locator(".picked")).to_contain_text("1 selected")
        page.reload()
        page.get_by_role("button", name="Split off as a new person").dblclick()
        settled(page)
        page.locator(".tile input").last.check()
        bar, toast = (page.locator(each).bounding_box() for each in (".picked", ".toast"))
        assert bar["y"] + bar["height"] <= toast["y"]
    assert len(api.history(out)) == 1


def test_someone_has_one_label_and_a_face_everywhere_even_when_hidden(page, serving, demo_library):
    stranger = next(person.id for person in api.people(demo_library) if not person.name)
    with serving(demo_library) as address:
        page.goto(address + f"#/person/{stranger}")
        expect(page.locator("h1")).to_have_text(f"Person {stranger}")
        page.get_by_label("Search").fill(f"Person {stranger}")
        page.locator("#found-people .tile").click()
        page.get_by_role("link", name="Correct").first.click()
        expect(page.locator(".hero h2")).to_have_text(f"Person {stranger}")
        page.get_by_role("button", name="Hide in this film").click()
        settled(page)
        page.locator(".tabs").get_by_role("link", name="History").click()
        expect(page.locator(".history .card")).to_contain_text(["Hidden"])
        expect(page.locator(".history a")).to_contain_text("At 0:00:")
        expect(page.locator(".history img[src*=pictures]")).to_be_visible()
        api.name(demo_library, "Actor E", reject=True)
        page.goto(address + "#/?show=hidden")
        expect(page.locator(".history img[src*=pictures]").first).to_be_visible()


def test_open_pages_follow_a_batch(page, serving, own_library, cast):
    films, tabs = own_library.parent / "films", [page.context.new_page() for _ in range(3)]
    search, review, tracks = tabs
    with serving(own_library) as address:
        page.goto(address + "#/films")
        link = page.locator("a.scene").get_attribute("href")
        for tab, place in zip(tabs, ("#/search?q=actor+a", "#/review", f"{link}/person/1"), strict=True):
            tab.goto(address + place)
        expect(search.locator("main")).to_contain_text("Nobody and no film fits")
        expect(review.locator("#question")).to_have_text("Who is this?")
        expect(tracks.get_by_role("button", name="Hide in this film")).to_be_visible()
        (films / "a.mp4").rename(films / "b.mp4")
        (films / "b.nfo").write_text("<movie><title>A new title</title></movie>")
        api.batch(films, own_library, cast=cast)
        expect(page.locator("a.scene")).to_contain_text("A new title")
        expect(search.locator("#found-people")).to_contain_text("Actor A")
        expect(review.locator("#question")).to_have_text("Nothing more to ask")
        expect(tracks.locator("#now")).to_be_visible()  # its person 1 may be somebody else now
        expect(tracks.locator("h1")).to_have_text("A new title")


def test_a_film_that_has_gone_is_marked_and_its_remedy_can_be_read(page, serving, own_library):
    (own_library.parent / "films/a.mp4").unlink()
    page.emulate_media(color_scheme="light")
    with serving(own_library) as address:
        page.goto(address + "#/films")
        page.locator("a.scene", has_text="File not found").click()
        expect(page.locator("#no-player code")).to_have_text(f"scene-actors batch --out {own_library}")
        expect(page.get_by_role("button", name="Try again")).to_have_css("color", "rgb(27, 30, 35)")
