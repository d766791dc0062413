from pipeline.identity.enrol import Photo, enrol, shared_faces
from tests.synthetic import ANN, CALIBRATION, actor, face, like, person


def test_a_group_photo_gives_the_face_that_agrees_or_is_skipped():
    group = Photo("group.jpg", [face(person(1)), face(like(person(0), 0.7, person(2)))])
    enrolled, warnings = enrol("Ann", None, [Photo("1.jpg", [face(person(0))]), group], CALIBRATION)
    assert (enrolled.faces[1], warnings) == (group.faces[1], [])
    enrolled, warnings = enrol("Ann", None, [group], CALIBRATION)
    assert enrolled.faces == ()
    assert warnings[0].startswith("group.jpg: shows 2 faces")


def test_one_face_under_two_names_is_reported():
    cast = [ANN, actor("Bob", person(1)), actor("Cy", person(2), like(person(0), 0.8, person(3)))]
    [warning] = shared_faces(cast, CALIBRATION)
    assert "Ann and Cy" in warning
