import pytest

from occluface.drawing import draw_faces
from occluface.evaluation.peers import LBPH, Eigenfaces, Fisherfaces

cv2 = pytest.importorskip("cv2")


@pytest.mark.parametrize("peer", [LBPH, Eigenfaces, Fisherfaces])
def test_a_peer_answers_as_opencv_itself_does(peer):
    faces, people = draw_faces(5, 3, (40, 32))
    probes, _ = draw_faces(5, [3], (40, 32), covering="scarf")
    model = peer().fit(faces, [f"p{person}" for person in people])
    people, distances = zip(*map(model.recogniser_.predict, probes), strict=True)
    assert model.predict(probes).tolist() == [f"p{person}" for person in people]
    assert -model.person_scores(probes).max(axis=1) == pytest.approx(distances)


def test_opencvs_own_error_becomes_a_message():
    with pytest.raises(ValueError, match=r"cannot fit Fisherfaces to 12 images of shape \(2, 2\)"):
        Fisherfaces().fit(*draw_faces(6, 2, (2, 2)))
