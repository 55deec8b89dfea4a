"""A gallery of photos, which is the default."""

import math

import numpy as np
import pytest
from PIL import Image

from occluface import Gallery, MultipleFacesError, NoFaceError
from occluface.drawing import draw_photo

pytest.importorskip("cv2")
WALL = np.full((480, 640, 3), 200, np.uint8)


@pytest.fixture(scope="module")
def photos():
    return [[draw_photo(person, image) for image in range(2)] for person in range(3)]


@pytest.fixture(scope="module")
def pair():
    """Person 1 nearer the camera than person 0."""
    first = draw_photo(0, 1, (480, 800), centre=(190, 200), eye_distance=60)
    return draw_photo(1, 1, centre=(560, 200), eye_distance=85, background=first.image).image


@pytest.fixture
def gallery(path, photos):
    with Gallery(path) as gallery:
        for person, label in enumerate(["Ada", "Bob"]):
            images, eyes = zip(*photos[person], strict=True)
            gallery.enroll(label, images, eyes=eyes)
        yield gallery


def test_photo_in_answer_out(path, photos, save, cli):
    cli("enroll", path, "Ada", save(photos[0][0].image, "ada.jpg"))
    with Gallery(path) as gallery:
        assert not gallery.aligned
        gallery.enroll("Bob", photos[1][0].image)
        answers = gallery.identify_many([row[1].image for row in photos] + [WALL])
    assert [match.label for match in answers] == ["Ada", "Bob", None, None]
    assert [match.status for match in answers[2:]] == ["unknown", "no_face"]
    x, y, width, height = answers[0].box
    for found, drawn in zip(answers[0].eyes, photos[0][1].eyes, strict=True):
        assert math.dist(found, drawn) < 0.2 * math.dist(*photos[0][1].eyes)
        assert x < found[0] < x + width
        assert y < found[1] < y + height


def test_eyes_in_either_order_need_no_detector(gallery, path, photos, save, cli, monkeypatch):
    monkeypatch.delattr("occluface.photos.detect_faces")
    monkeypatch.delattr("occluface.photos.only_face")
    image, eyes = photos[2][0]
    file, option = save(image), ["--eyes", ",".join(str(x) for point in eyes for x in point)]
    cli("enroll", path, "Cy", file, *option)
    assert gallery.identify(image, eyes=eyes) == gallery.identify(image, eyes=np.array(eyes[::-1]))
    assert gallery.verify(image, "Cy", eyes=eyes)
    assert "match Cy" in cli("identify", path, file, *option).stdout
    cli("verify", path, file, "Cy", *option)
    with pytest.raises(ValueError, match="one pair of points for each image"):
        gallery.enroll("Cy", [image], eyes=eyes)


def test_templates_are_rebuilt_from_the_stored_crops(gallery, path, sql):
    templates = sql("SELECT template FROM faces")
    sql("UPDATE faces SET method = 'old', template = x''")
    Gallery(path).close()
    assert sql("SELECT template FROM faces") == templates


def test_no_face(gallery, path, save, cli):
    assert gallery.identify_faces(WALL) == []
    assert gallery.verify(WALL, "Ada").status == "no_face"
    with pytest.raises(NoFaceError):
        gallery.enroll("Wall", WALL)
    assert ": no_face" in cli("identify", path, save(WALL), "--all-faces").stdout
    assert "probe.png" in cli("enroll", path, "Wall", save(WALL), status=2).stderr


def test_several_faces(gallery, path, pair, save, cli):
    assert gallery.identify(pair).label == "Bob"
    bob, ada = gallery.identify_faces(pair)
    assert (bob.label, ada.label) == ("Bob", "Ada")
    assert ada.box[0] + ada.box[2] < bob.box[0]
    records = cli("identify", path, save(pair), "--all-faces", "--json").json
    assert [record["box"] for record in records] == [list(bob.box), list(ada.box)]
    with pytest.raises(MultipleFacesError, match="2 faces"):
        gallery.enroll("Both", pair)
    assert "2 faces" in cli("enroll", path, "Both", save(pair), status=2).stderr


def test_a_48_megapixel_photo(gallery, path, photos, save, cli):
    large = Image.fromarray(photos[0][1].image).convert("L").resize((8000, 6000), Image.BILINEAR)
    [record] = cli("identify", path, save(large, "large.jpg"), "--json").json
    assert record["label"] == "Ada"
    assert math.dist(record["eyes"][0], np.multiply(photos[0][1].eyes[0], 12.5)) < 200


def test_every_kind_of_answer_can_be_explained(gallery, team_of_crops, photos, faces):
    explanations = [
        gallery.explain(photos[0][1].image),
        gallery.explain(photos[2][1].image, eyes=photos[2][1].eyes),
        gallery.explain(WALL),
        gallery.explain(WALL, eyes=((200, 200), (280, 200))),
        team_of_crops.explain(faces[0, 3]),
        Gallery(aligned=True).explain(faces[0, 3]),
    ]
    assert len({explanation.image.tobytes() for explanation in explanations}) == len(explanations)


def test_an_explanation_shows_the_best_enrolled_image(team_of_crops, faces, monkeypatch):
    monkeypatch.setattr("occluface.explanation.explain_answer", dict)
    for image in range(3):
        shown = team_of_crops.explain(faces[0, image])
        assert np.array_equal(shown["enrolled"], faces[0, image])
        assert shown["candidates"] == team_of_crops.identify(faces[0, image]).candidates


@pytest.fixture
def team_of_crops(faces):
    gallery = Gallery(aligned=True)
    gallery.enroll_many({"Ada": list(faces[0, :3]), "Bob": list(faces[1, :3])})
    return gallery
