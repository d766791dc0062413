from pathlib import Path

import pytest
from pympi import Eaf

from pipeline import api
from tests.exports.made_outs import AWKWARD_NAMES, four_shots, said
from tests.support import needs_linux


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENE_ACTORS_CACHE", str(tmp_path / "cache"))
    return four_shots(tmp_path / "film")


@pytest.fixture
def exported(out, tmp_path):
    return Eaf(api.export(out, "eaf", tmp_path / "exported.eaf"))


@pytest.fixture
def score(out, tmp_path):
    def saved_and_scored(eaf):
        eaf.to_file(tmp_path / "saved.eaf")
        return api.evaluate(out, tmp_path / "saved.eaf")

    return saved_and_scored


def mark(eaf, start_ms, end_ms, text):
    """As in ELAN, where a new annotation takes the place of those under it."""
    for time_ms in range(start_ms + 1, end_ms, 1000):
        eaf.remove_annotation("reviewed", time_ms)
    eaf.add_annotation("reviewed", start_ms, end_ms, text)


def from_nothing(**tiers):
    eaf = Eaf()
    for name, spans in tiers.items():
        eaf.add_tier(name)
        for span in spans:
            eaf.add_annotation(name, *span)
    return eaf


def warns(evaluation, words):
    return any(words in warning for warning in evaluation.warnings)


def test_it_has_a_tier_for_each_person_and_links_the_film(exported):
    spans = {tier: [each[:2] for each in exported.get_annotation_data_for_tier(tier)] for tier in exported.tiers}
    assert list(spans) == ["shots", "reviewed", "Ann", "Bob", "Person 3", "Cy", "Di"]
    assert (spans["Ann"], spans["Person 3"], spans["Cy"]) == ([(0, 4000), (4000, 8000)], [(12000, 16000)], [])
    assert spans["shots"] == spans["reviewed"] == [(start, start + 4000) for start in range(0, 16000, 4000)]
    assert exported.adocument["VERSION"] == "3.0"
    assert exported.media_descriptors[0]["MEDIA_URL"] == Path("/films/film.mp4").absolute().as_uri()
    assert len(exported.timeslots) == 2 * len(exported.annotations)
    assert ("lastUsedAnnotationId", str(exported.maxaid)) in exported.properties


@needs_linux
def test_the_link_is_spelt_as_elan_reads_it(out, tmp_path):
    result = out / "actors.json"
    result.write_text(result.read_text().replace("/films/film.mp4", r"/films/Zo\u00eb & I [100%] \\xe9.mp4"))
    [link] = Eaf(api.export(out, "eaf", tmp_path / "a.eaf")).media_descriptors
    assert link["MEDIA_URL"] == "file:///films/Zoë & I %5B100%25%5D %E9.mp4"


def test_an_untouched_export_is_never_scored(out, exported, score, tmp_path):
    with pytest.raises(
        api.SceneActorsError, match=r"no shot has been reviewed, so there is nothing to score\. Correct"
    ):
        api.evaluate(out, tmp_path / "exported.eaf")
    with pytest.raises(api.SceneActorsError, match="no shot has been reviewed"):
        score(from_nothing(Ann=exported.get_annotation_data_for_tier("Ann")))  # one tier, copied out
    exported.remove_tiers(["shots", "reviewed"])
    with pytest.raises(api.SceneActorsError, match="no shot has been reviewed"):
        score(exported)


def test_only_marked_shots_are_scored(exported, score):
    mark(exported, 0, 4000, "OK")
    mark(exported, 4000, 8000, "nobody")
    mark(exported, 12000, 16000, "di; Cy")
    scored = score(exported)
    assert said(scored) == {0: {"Ann", "Bob"}, 4: set(), 12: {"Cy", "Di"}}
    assert warns(scored, "1 of 4 shots is unreviewed") and not warns(scored, "Edited")


def test_corrections_on_the_tiers_count_under_one_long_mark(exported, score):
    exported.remove_annotation("Bob", 2000)
    exported.add_annotation("Bob", 4000, 8000, "optional")
    exported.add_annotation("Cy", 7700, 12050)  # drawn a little over both cuts
    exported.rename_tier("Person 3", "Di")
    mark(exported, 100, 15800, "ok")
    scored = score(exported)
    assert said(scored) == {0: {"Ann"}, 4: {"Ann"}, 8: {"Cy"}, 12: {"Di"}}
    assert [shot.label.optional for shot in scored.shots] == [set(), {"Bob", "Cy"}, set(), set()]
    assert not warns(scored, "unreviewed")


def test_an_annotation_can_be_given_to_another_by_typing_over_it(exported, score):
    for tier, text in ("Bob", "Cy"), ("Ann", "wrong"):
        exported.remove_annotation(tier, 2000)
        exported.add_annotation(tier, 0, 4000, text)
    mark(exported, 0, 16000, "ok")
    scored = score(exported)
    assert (said(scored)[0], said(scored)[12]) == ({"Ann", "Cy"}, set())
    assert warns(scored, '"wrong" still counts as Ann')


def test_work_with_no_mark_is_reported(exported, score):
    exported.add_annotation("Cy", 8000, 12000)
    with pytest.raises(api.SceneActorsError, match=r"Edited, but not marked as reviewed: 0:00:08\. "):
        score(exported)
    mark(exported, 0, 4000, "ok")
    mark(exported, 12000, 13000, "ok")
    scored = score(exported)
    assert list(said(scored)) == [0]
    assert warns(scored, "not marked as reviewed: 0:00:08, 0:00:12.") and warns(scored, "covers the middle of no shot")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_comes_back(name, out, score, tmp_path):
    api.name(out, 3, name)
    eaf = Eaf(api.export(out, "eaf", tmp_path / "a.eaf"))
    assert eaf.get_annotation_data_for_tier(name)[0][:2] == (12000, 16000)
    eaf.add_annotation(eaf.get_tier_ids_for_linguistic_type("scene-actors review")[0], 12000, 16000, "yes")
    assert said(score(eaf)) == {12: {name}}


def test_a_file_made_from_nothing_needs_no_marks(score):
    speech = [(0, 2000, "Hello, Bob")]
    scored = score(from_nothing(ann=[(0, 8000)], Bob=[(80, 4000)], Bobb=[(12000, 16000)], speech=speech))
    assert said(scored) == {0.08: {"Ann", "Bob"}, 4: {"Ann"}, 12: {"Bobb"}}
    assert warns(scored, '"Bobb" is not in the cast. Did you mean "Bob"?') and warns(scored, 'not read: "speech"')
    assert warns(scored, "0:00:04 of the film has no annotation") and warns(scored, "under half a second")


def test_it_can_say_where_nobody_is(score):
    scored = score(from_nothing(Ann=[(0, 4000), (14000, 16000)], Reviewed=[(0, 12000, "ok")]))
    assert said(scored) == {0: {"Ann"}, 4: set()}


def test_people_may_be_participants_or_values(score):
    eaf = from_nothing(faces=[(4000, 8000, "Ann, Cy")])
    eaf.add_tier("face@B", part="Bob")
    eaf.add_annotation("face@B", 0, 4000, "front")
    assert said(score(eaf)) == {0: {"Bob"}, 4: {"Ann", "Cy"}}


def test_a_media_offset_moves_the_times(score):
    eaf = from_nothing(Ann=[(0, 4000)])
    eaf.add_linked_file("file:///C:/copies/Film.mov", mimetype="video/quicktime", time_origin=4000)
    assert said(score(eaf)) == {4: {"Ann"}}


def test_a_file_for_another_film_is_refused(exported, score, tmp_path):
    with pytest.raises(api.SceneActorsError, match="exported for another film"):
        api.evaluate(four_shots(tmp_path / "other", "b" * 64), tmp_path / "exported.eaf")
    eaf = from_nothing(Ann=[(0, 4000)])
    eaf.add_linked_file("file:///films/sequel.mp4", mimetype="video/mp4")
    assert warns(score(eaf), "is linked to sequel.mp4")
    eaf.add_annotation("Ann", 20000, 30000)
    with pytest.raises(api.SceneActorsError, match="so it is for another film"):
        score(eaf)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</ANNOTATION_DOCUMENT>", "", "damaged, or not an ELAN file"),
        ("ANNOTATION_DOCUMENT", "html", "no ANNOTATION_DOCUMENT"),
        ('TIME_VALUE="0"', 'TIME_VALUE="soon"', "damaged"),
        ('TIME_VALUE="16000"', f'TIME_VALUE="{"9" * 400}"', "damaged"),
        ("milliseconds", "PAL-frames", "not in milliseconds"),
        ('format_version">1', 'format_version">2', "Upgrade"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_names_the_cause(old, new, message, out, exported, tmp_path):
    path = tmp_path / "exported.eaf"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(api.SceneActorsError, match=f"exported.eaf: .*{message}"):
        api.evaluate(out, path)


def test_a_file_with_no_people_names_its_tiers(score):
    with pytest.raises(api.SceneActorsError, match=r'no tier says when someone is on screen.*"speech"'):
        score(from_nothing(speech=[(0, 900, "Hello")]))
