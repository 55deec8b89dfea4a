import numpy as np
import pytest

from occluface import ImageError, align_face
from occluface.drawing import draw_photo
from occluface.images import read_image
from occluface.photos import Crop, crop_face, face_at, register


def with_spots(shape, eyes):
    y, x = np.indices(shape)
    width = np.linalg.norm(np.subtract(*eyes)) / 14
    spots = sum(np.exp(-((x - ex) ** 2 + (y - ey) ** 2) / (2 * width**2)) for ex, ey in eyes)
    return (255 * spots).round().astype(np.uint8)


def spots_in(image):
    y, x = np.indices(image.shape)
    halves = x < image.shape[1] / 2, x >= image.shape[1] / 2
    return [[np.average(axis, weights=image * half) for axis in (x, y)] for half in halves]


@pytest.mark.parametrize("apart", [20, 56, 66, 70, 131, 400])
@pytest.mark.parametrize("degrees", [-40, 0, 7])
def test_the_eyes_land_on_their_marks(apart, degrees):
    half = apart / 2 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    eyes = np.add([-half, half], (400.3, 290.6))
    photo = with_spots((600, 800), eyes)
    face = align_face(photo, eyes)
    assert face.shape == (160, 128)
    np.testing.assert_allclose(spots_in(face), [(36, 64), (92, 64)], atol=0.15)
    np.testing.assert_array_equal(align_face(photo, eyes[::-1]), face)
    crop = crop_face(photo, face_at(eyes, photo.shape).eyes)
    np.testing.assert_allclose(spots_in(crop.pixels), crop.eyes, atol=0.15)


def test_an_aligned_face_comes_back_unchanged():
    face = np.random.default_rng(0).integers(0, 256, (160, 128), dtype=np.uint8)
    np.testing.assert_array_equal(align_face(face, ((36, 64), (92, 64))), face)


def test_fine_detail_in_a_large_photo_is_averaged_not_aliased():
    stripes = np.tile(np.array([0, 255], np.uint8), (1200, 600))
    assert np.abs(align_face(stripes, ((450, 500), (747, 510))) - 127.5).max() < 4


def test_nothing_but_the_picture_shows_past_its_edge():
    rng = np.random.default_rng(0)
    for _ in range(100):
        shape = rng.integers(20, 400, 2)
        eyes = rng.uniform((0, 0), (5, shape[0])), rng.uniform((10, 0), shape[::-1])
        assert np.abs(align_face(np.full(shape, 200, np.uint8), eyes) - 200.0).max() <= 1


@pytest.mark.parametrize("covering", [None, "mask", "sunglasses"])
def test_registration_undoes_the_error_of_rough_eyes(covering):
    image, eyes = draw_photo(covering=covering, eye_distance=100)
    photo = read_image(image)
    rough = np.add(eyes, [(9, -7), (4, -10)])
    crop = crop_face(photo, face_at(rough, photo.shape).eyes)
    registered = register(crop)
    np.testing.assert_allclose(registered.eyes, register(crop_face(photo, eyes)).eyes, atol=4)
    np.testing.assert_array_equal(register(Crop(crop.pixels, crop.eyes)).face, registered.face)
    np.testing.assert_array_equal(align_face(photo, rough, refine=True), registered.face)


@pytest.mark.parametrize(
    ("eyes", "error", "message"),
    [
        ((10, 20), ValueError, "two points"),
        ((10, 20, 30, 20), ValueError, "two points"),
        (((1, 2, 3), (4, 5, 6)), ValueError, "two points"),
        ("eyes", ValueError, "two points"),
        (((10, 20), (np.nan, 20)), ImageError, "inside the picture"),
        (((10, 20), (30, 70)), ImageError, "100 wide and 60 high"),
        (((0.3, 0.4), (0.6, 0.4)), ImageError, "in pixels"),
    ],
)
def test_bad_eyes(eyes, error, message):
    with pytest.raises(error, match=message):
        align_face(np.zeros((60, 100), np.uint8), eyes)
