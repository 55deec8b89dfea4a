import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from occluface import Gallery
from occluface.drawing import draw_faces, draw_photo


def detail(faces):
    """Fine detail, as unit vectors."""
    faces = np.log(np.asarray(faces, float) + 8)
    fine = gaussian_filter(faces, (0, 1, 1)) - gaussian_filter(faces, (0, 3, 3))
    fine = np.tanh(fine / 0.01).reshape(len(faces), -1)
    return fine / np.linalg.norm(fine, axis=1, keepdims=True)


def test_faces_come_person_by_person_in_the_shape_asked_for():
    faces, labels = draw_faces(3, 2, (37, 29))
    assert (faces.shape, faces.dtype) == ((6, 37, 29), np.uint8)
    assert labels.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_picture_depends_only_on_its_seed_person_and_number():
    faces, _ = draw_faces(3, 3, seed=5)
    some, labels = draw_faces([2, 1], [2], seed=5)
    np.testing.assert_array_equal(some, faces[[8, 5]])
    assert labels.tolist() == [2, 1]
    everything = np.concatenate([faces, draw_faces(3, 3, seed=6)[0]])
    assert len({face.tobytes() for face in everything}) == 18


@pytest.mark.parametrize("part", [np.s_[:, 12:40, 32:96], np.s_[:, 76:108, 16:48]])
def test_even_a_forehead_or_a_cheek_tells_people_apart(part):
    first, second = (detail(draw_faces(12, [image])[0][part]) for image in (0, 1))
    assert (second @ first.T).argmax(axis=1).tolist() == list(range(12))


@pytest.mark.parametrize(
    ("covering", "hidden", "bare"),
    [
        ("mask", np.s_[105:150, 45:85], np.s_[:75]),
        ("scarf", np.s_[115:, 20:110], np.s_[:85]),
        ("sunglasses", np.s_[58:72, 26:46], np.s_[92:]),
    ],
)
def test_a_covering_hides_its_part_and_changes_nothing_else(covering, hidden, bare):
    (plain,), (covered,) = draw_faces(1, 1)[0], draw_faces(1, 1, covering=covering)[0]
    assert np.abs(plain[hidden].astype(int) - covered[hidden]).mean() > 25
    np.testing.assert_array_equal(plain[bare], covered[bare])


def test_an_unknown_covering_is_refused():
    with pytest.raises(ValueError, match="mask, scarf, sunglasses, not 'hat'"):
        draw_faces(1, 1, covering="hat")


def test_a_photo_aligned_by_its_eye_points_is_that_persons_face():
    faces = detail(draw_faces(6, 1)[0])
    for person, turn in enumerate((-20, 0, 12)):
        image, (left, right) = draw_photo(person, 1, (300, 400), turn=turn, eye_distance=70)
        cos, sin = np.subtract(right, left) / 56
        x, y = left[0] - 36 * cos + 64 * sin, left[1] - 36 * sin - 64 * cos
        crop = Image.fromarray(image).convert("L")
        crop = crop.transform((128, 160), Image.AFFINE, (cos, -sin, x, sin, cos, y), Image.BICUBIC)
        likeness = faces @ detail([crop])[0]
        assert likeness[person] > 1.3 * np.delete(likeness, person).max()


def test_a_photo_can_be_drawn_over_another():
    first = draw_photo(0, shape=(200, 400), centre=(100, 80)).image
    both = draw_photo(1, centre=(300, 80), background=first).image
    np.testing.assert_array_equal(both[:, :180], first[:, :180])
    assert (both[60:100, 280:320] != first[60:100, 280:320]).mean() > 0.9


def test_both_detectors_find_the_face(data_path):
    cv2 = pytest.importorskip("cv2")
    weights = data_path("yunet") / "face_detection_yunet_2023mar.onnx"
    yunet = cv2.FaceDetectorYN.create(str(weights), "", (320, 240), 0.8)
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    for person in range(3):
        image, eyes = draw_photo(person, shape=(240, 320))
        (found,) = yunet.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
        np.testing.assert_allclose(found[4:8], np.ravel(eyes), atol=7)
        assert len(cascade.detectMultiScale(image, minSize=(60, 60))) == 1


def test_the_default_method_matches_the_enrolled_and_refuses_strangers():
    faces, people = draw_faces(10, 2)
    with Gallery(aligned=True) as gallery:
        gallery.enroll_many({person: list(faces[people == person]) for person in range(10)})
        matches = gallery.identify_many(list(draw_faces(40, [2])[0]))
    assert [match.label for match in matches[:10]] == list(range(10))
    assert sum(map(bool, matches[10:])) <= 1
