"""The app in Chromium, used as a person uses it."""

import signal

import pytest
from playwright.sync_api import expect

from pipeline import api
from pipeline.film.folder import OutFolder
from pipeline.records.cast import Actor
from tests.browsers import settled
from tests.library.made_library import add_film
from tests.outs import synthetic_out, with_doubts
from tests.synthetic import ANN, BOB
from tests.weights import ROOT
from tests.workflows.test_bodies import TALK

AXE = ROOT / "node_modules/axe-core/axe.min.js"
ATTACK = "</script><img src=x onerror=fail()>"


def names(out):
    return set(OutFolder(out).result().labels().values())


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_page_fits_the_screen_is_accessible_and_keeps_names_as_text(width, scheme, page, serving, demo_library):
    if not AXE.exists():
        pytest.skip("needs axe-core: npm ci")
    api.name(demo_library, "Actor A", ATTACK)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    with serving(demo_library) as address:
        page.goto(address + "#/films")
        film = page.locator("a.scene", has_text="L'Été <b>").get_attribute("href")
        page.goto(address)
        person = page.locator(".tile", has_text=ATTACK).get_attribute("href")
        shown = {
            **dict.fromkeys(("#/", person, "#/history", "#/search?q=img", "#/search?q=img,actor+b", film), ATTACK),
            **{"#/review": "Who is this?", f"{film}/review": "Who is this?", f"{film}/label": ATTACK},
            **{f"{film}/person/6": "2 tracks", f"{film}/history": "Nothing has been changed yet"},
            **{"#/films": "L'Été <b>", f"{film}/shots": "2 appearances"},
        }
        for place, text in shown.items():
            page.goto("about:blank")
            page.goto(address + place)
            expect(page.locator("main")).to_contain_text(text)
            assert page.evaluate("() => document.documentElement.scrollWidth") == width, place
            page.evaluate(AXE.read_text("utf-8"))
            faults = page.evaluate("() => axe.run()")["violations"]
            assert [each["id"] for each in faults if each["impact"] in ("serious", "critical")] == [], place


def test_the_queue_is_worked_by_keyboard_beside_the_cast_photo(page, serving, out):
    with serving(with_doubts(out)) as address:
        page.goto(address + "#/film/film/review")
        expect(page.locator("#question")).to_have_text("Who is this?")
        page.keyboard.type("Zoë\n")
        expect(page.locator("#question")).to_have_text("Is this Actor D?")
        expect(page.locator(".choice").first).to_contain_text("Cast photo")
        page.locator(".choice img").first.evaluate("(image) => image.decode()")
        page.keyboard.press("Delete")
        settled(page)
        assert (len(OutFolder(out).result().tracks), "Zoë" in names(out)) == (11, True)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#toasts")).to_contain_text("Undone: Not a face")
        expect(page.locator("#question")).to_have_text("Is this Actor D?")
        page.keyboard.press("Enter")
        expect(page.locator("#toasts")).to_contain_text("Actor D is confirmed")
    assert [change.is_undone for change in api.history(out)] == [False, True, False]


def test_many_tracks_are_corrected_at_once_and_a_person_is_merged_by_a_suggestion(page, serving, out):
    with serving(out) as address:
        page.goto(address + "#/film/film/person/1")
        page.locator(".tile img").first.click()
        page.locator(".tile img").last.click(modifiers=["Shift"])
        page.get_by_role("button", name="Not a face").click()
        expect(page.locator("#toasts")).to_contain_text("Actor B was rejected: 2 tracks")
        page.get_by_role("link", name="Watch").click()
        page.get_by_label("Rename Actor A").click()
        page.keyboard.type("pers")
        expect(page.get_by_role("option")).to_contain_text(["persa new name", "Person 6"])
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".person h3")).to_have_count(4)
    assert names(out) == {"Actor C", "Actor D", "Actor E", "Person 6"}


def test_a_half_typed_name_is_warned_of_and_kept_and_an_empty_one_is_not_saved(page, serving, out):
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    with serving(out) as address:
        page.goto(address)
        page.get_by_label("Name Person 6").click()
        page.keyboard.type("Half ty")
        api.name(out, "Actor A", "From the command")
        expect(page.locator(".person h3", has_text="From the command")).to_be_attached()
        page.reload()
        page.get_by_label("Name Person 6").click()
        expect(page.get_by_role("combobox", name="Name")).to_have_value("Half ty")
        page.get_by_role("combobox", name="Name").fill(" ")
        expect(page.get_by_role("button", name="Save")).to_be_disabled()
    assert (warnings, len(api.history(out))) == (["beforeunload"], 1)


def test_two_tabs_follow_each_other_and_undo_only_their_own(page, serving, out):
    other = page.context.new_page()
    with serving(out) as address:
        for tab, label, name in ((page, "Person 6", "First"), (other, "Actor A", "Second")):
            tab.goto(address)
            tab.get_by_label(f"ame {label}").click()
            tab.keyboard.type(f"{name}\n")
            settled(tab)
        expect(page.locator(".person h3", has_text="Second")).to_be_attached()
        page.keyboard.press("Control+z")
        expect(other.locator(".person h3", has_text="Person 6")).to_be_attached()
    assert "Second" in names(out)


def test_a_change_that_cannot_be_saved_says_so(page, serving, out):
    with serving(out, stop=signal.SIGKILL) as address:
        page.goto(address)
        page.get_by_label("Name Person 6").click()
    page.keyboard.type("Too late\n")
    expect(page.locator("#toasts")).to_contain_text("Not saved. The app has stopped")
    expect(page.locator(".person h3").last).to_have_text("Person 6")


def test_shots_are_labelled_by_keyboard(page, serving, out):
    with serving(out) as address:
        page.goto(address + "#/film/film/label")
        expect(page.locator("#shot")).to_have_text("Shot 1 of 7")
        for key in ("Enter", "Digit1", "Shift+Digit3", "c", "ArrowRight", "ArrowRight", "ArrowRight", "a"):
            page.keyboard.press(key)
        page.keyboard.type("Zoë\n")
        expect(page.locator("#reviewed")).to_have_text("3 of 7 shots reviewed.")
        settled(page)
        page.reload()
        expect(page.locator(".who[aria-pressed=true]")).to_contain_text("Zoë")
        with page.expect_download() as download:
            page.get_by_role("link", name="shot-labels.csv").click()
        rows = download.value.path().read_text().splitlines()[1:]
    assert [row.rsplit(",", 5)[0] for row in rows] == [
        '0.000,2.000,"Actor B; Actor A",,yes',
        '2.000,4.000,"Actor D; Actor A",Actor C,yes',
        "8.000,10.000,Zoë,,yes",
    ]


def test_search_survives_back_and_leads_to_a_converted_film_that_plays_to_its_end(page, serving, demo_library):
    with serving(demo_library) as address:
        page.goto(address)
        page.get_by_label("Search").press_sequentially("ACTORC and actor e")
        page.locator(".in-film", has_text="end").locator("a.scene").click()
        expect(page.locator("#now-people b")).to_have_text(["Actor E", "Actor C"])
        page.get_by_label("Play", exact=True).click()
        page.wait_for_function(
            "() => player.ended && player.src.startsWith('blob:') && player.webkitAudioDecodedByteCount"
        )
        page.go_back()
        expect(page.get_by_label("Search")).to_have_value("ACTORC and actor e")
        expect(page.locator("#together")).to_contain_text("2 scenes in 2 films")
        page.go_back()
        expect(page.locator("h1")).to_have_text("People")


def test_someone_is_named_once_for_every_film(page, serving, demo_library):
    with serving(demo_library) as address:
        page.goto(address + "#/review")
        expect(page.locator("#question")).to_have_text("Who is this?")
        page.keyboard.type("Zoë\n")
        expect(page.locator("#toasts")).to_contain_text("Results changed in end, L'Été <b>.")
        page.get_by_role("link", name="People").click()
        page.locator(".tile", has_text="Zoë").click()
        expect(page.locator(".in-film h2 a")).to_have_count(2)
        page.get_by_role("button", name="Merge…").click()
        page.keyboard.type("Nobody by this name\n")
        expect(page.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Hide").click()
        expect(page.get_by_role("button", name="Show again")).to_be_visible()
    assert "Zoë" not in [person.name for person in api.people(demo_library)]


def test_a_question_that_was_answered_meanwhile_gives_way_to_the_next(page, serving, out):
    with serving(with_doubts(out)) as address:
        page.goto(address + "#/film/film/review")
        expect(page.locator("#question")).to_have_text("Who is this?")
        api.name(out, 6, "Zoë")
        expect(page.locator("#toasts")).to_contain_text("That question has been answered meanwhile")
        expect(page.locator(".question:not([inert]) h2")).to_have_text("Is this Actor D?")
        page.keyboard.press("0")
        settled(page)
    assert "Zoë" in names(out) and len(api.history(out)) == 2


def test_a_typed_role_is_taken_for_its_actor(page, serving, tmp_path):
    out = add_film(tmp_path, "a.mkv", [0], cast=[Actor("Ann", role="The Baker")])
    with serving(out) as address:
        page.goto(address)
        page.get_by_label("Name Person 1").click()
        page.keyboard.type("the baker")
        expect(page.locator("#suggestions").get_by_role("option", selected=True)).to_contain_text("Ann")
        page.keyboard.press("Enter")
        expect(page.locator(".person h3", has_text="Ann")).to_be_attached()


def test_someone_with_no_face_is_shown_explained_and_corrected(page, serving, tmp_path):
    out = synthetic_out(tmp_path / "talk", TALK, cast=(ANN, BOB))
    page.goto((out / "report.html").as_uri())
    expect(page.locator(".present", has_text="Bob")).to_contain_text("No face visible")
    with serving(out) as address:
        page.goto(address)
        expect(page.locator(".person", has_text="Bob")).to_contain_text("In frame0:00:16")
        page.locator(".present", has_text="Bob").locator(".with-face").click()
        expect(page.locator(".why")).to_contain_text("the film cuts between this shoulder and their face")
        page.get_by_role("button", name="Somebody else").click()
        settled(page)
        expect(page.locator(".person", has_text="Bob")).to_contain_text("In frame0:00:12")
    assert [(body.actor, body.corrected) for body in OutFolder(out).result().body_tracks[:2]] == [
        (None, True),
        ("Ann", False),
    ]
