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
