import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from occluface import DetectorError, MultipleFacesError, NoFaceError
from occluface.drawing import draw_faces, draw_photo
from occluface.images import read_image, resize
from occluface.photos import detect_faces, only_face

pytest.importorskip("cv2")


@pytest.fixture(params=["yunet", "viola-jones"])
def detector(request, monkeypatch, data_path):
    name = request.param
    weights = "yunet/face_detection_yunet_2023mar.onnx"
    monkeypatch.setenv("OCCLUFACE_DETECTOR", str(data_path(weights)) if name == "yunet" else name)


def photo_of(person=0, shape=(240, 320), **options):
    image, eyes = draw_photo(person, shape=shape, **options)
    return read_image(image), np.array(eyes)


def assert_found(face, eyes):
    misses = np.linalg.norm(face.eyes - eyes, axis=1)
    assert misses.max() < 0.25 * np.linalg.norm(eyes[1] - eyes[0])


@pytest.mark.parametrize("covering", [None, "mask", "sunglasses"])
def test_a_face_is_found_under_a_covering(detector, covering):
    photo, eyes = photo_of(covering=covering)
    face = only_face(photo)
    assert_found(face, eyes)
    x, y, width, height = face.box
    assert ((eyes > (x, y)) & (eyes < (x + width, y + height))).all()
    assert {type(value) for value in face.box} == {int}
    assert {type(value) for point in face.eyes for value in point} == {float}


@pytest.mark.parametrize("scale", [0.5, 1, 8])
def test_a_tight_crop(detector, scale):
    crop = resize(draw_faces(1, 1)[0][0], (int(160 * scale), int(128 * scale)))
    assert_found(only_face(crop), scale * np.array([(36, 64), (92, 64)]))


@pytest.mark.parametrize("centre", [(42, 100), (278, 100), (160, 30), (160, 180)])
def test_a_face_that_the_edge_cuts(detector, centre):
    photo, eyes = photo_of(centre=centre, eye_distance=48)
    face = only_face(photo)
    assert_found(face, eyes)
    x, y, width, height = face.box
    assert 0 <= x < x + width <= 320
    assert 0 <= y < y + height <= 240


def test_a_48_megapixel_photo(detector):
    photo, eyes = photo_of()
    assert_found(only_face(resize(photo, (6000, 8000))), 25 * eyes)


def test_a_small_face_in_a_large_photo(detector):
    tile, eyes = photo_of(eye_distance=46)
    photo = np.full((2400, 3200), 180, np.uint8)
    photo[:240, :320] = tile
    assert_found(only_face(photo), eyes)
    photo[1000:2200, 1000:2600] = resize(tile, (1200, 1600))
    large, small = detect_faces(photo, small_too=True)
    assert_found(large, 5 * eyes + 1000)
    assert_found(small, eyes)


def test_several_faces_come_largest_first(detector):
    small = draw_photo(1, shape=(300, 480), centre=(100, 120), eye_distance=34)
    large = draw_photo(2, centre=(330, 120), eye_distance=52, background=small.image)
    photo = read_image(large.image)
    for face, drawn in zip(detect_faces(photo), (large, small), strict=True):
        assert_found(face, np.array(drawn.eyes))
    with pytest.raises(MultipleFacesError, match="2 faces"):
        only_face(photo)


def test_a_face_on_a_poster_does_not_count(detector):
    poster = draw_photo(1, centre=(80, 100), eye_distance=26)
    portrait = draw_photo(2, centre=(400, 200), eye_distance=100, background=poster.image)
    photo = read_image(portrait.image)
    assert len(detect_faces(photo)) == 2
    assert_found(only_face(photo), np.array(portrait.eyes))


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (31, 33), (240, 320)])
def test_flat_and_noisy_frames_have_no_face(detector, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    for frame in (noise, np.zeros_like(noise), np.full_like(noise, 255)):
        with pytest.raises(NoFaceError):
            only_face(frame)


def test_threads_get_the_answers_of_one_thread(detector):
    photos = [photo_of(person, (120 + 20 * person, 160))[0] for person in range(4)]
    expected = [only_face(photo) for photo in photos]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(only_face, photos * 4)) == expected * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_other_threads_detect(detector):
    import cv2

    photo, _ = photo_of(shape=(120, 160))
    expected, threads = only_face(photo), cv2.getNumThreads()
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(only_face, [photo] * 24)
        for _ in range(4):
            if (child := os.fork()) == 0:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(200)
                    same = only_face(photo) == expected and cv2.getNumThreads() == threads
                    cv2.setNumThreads(1)  # joins OpenCV's threads, as workers often do
                    os._exit(0 if same else 1)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
        assert list(answers) == [expected] * 24
    assert cv2.getNumThreads() == threads


@pytest.mark.parametrize("content", [None, b"", b"not a model"])
def test_unusable_weights_are_an_error_not_a_fallback(content, tmp_path, monkeypatch):
    path = tmp_path / "weights.onnx"
    if content is not None:
        path.write_bytes(content)
    monkeypatch.setenv("OCCLUFACE_DETECTOR", str(path))
    for _ in range(2):
        with pytest.raises(DetectorError, match="OCCLUFACE_DETECTOR"):
            detect_faces(np.zeros((8, 8), np.uint8))


def test_without_opencv_eyes_work_and_the_error_says_what_to_do():
    code = """
import sys; sys.modules["cv2"] = None
import numpy as np, occluface
photo = np.eye(200)
print(occluface.align_face(photo, eyes=((70, 80), (130, 80))).shape)
occluface.align_face(photo)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "(160, 128)\n"
    message = result.stderr.splitlines()[-1]
    assert all(part in message for part in ("DetectorError", 'pip install ".[photos]"', "eyes="))
