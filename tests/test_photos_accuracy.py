"""From photo to answer on real photos: the goals behind the tables in docs/photos.md."""

from functools import cache

import pytest

from photo_accuracy import (
    Caltech,
    bioid_eyes,
    jittered,
    right_and_matched,
    strangers_matched,
    using,
)

pytest.importorskip("cv2")


@pytest.fixture(scope="module")
def caltech(data_path):
    data_path("yunet")
    caltech = Caltech(data_path("caltech").parent)
    caltech.probes, caltech.gallery = cache(caltech.probes), cache(caltech.gallery)
    return caltech


@pytest.mark.parametrize(
    ("detector", "covering", "least_right", "least_matched"),
    [
        ("yunet", "clean", 99, 80),
        ("yunet", "mask", 98, 65),
        ("yunet", "sunglasses", 98, 65),
        ("viola-jones", "clean", 99, 80),
        ("viola-jones", "mask", 85, 65),
        ("viola-jones", "sunglasses", 92, 65),
    ],
)
def test_caltech(caltech, detector, covering, least_right, least_matched):
    shots = caltech.probes(detector, covering)
    right, matched = right_and_matched(caltech.gallery(detector), shots)
    assert right >= least_right
    assert matched >= least_matched


def test_a_gallery_enrolled_with_one_detector_works_with_the_other(caltech):
    for enroller, prober in [("yunet", "viola-jones"), ("viola-jones", "yunet")]:
        right, _ = right_and_matched(caltech.gallery(enroller), caltech.probes(prober, "clean"))
        assert right >= 98


def test_strangers_seldom_match(caltech):
    galleries = list(caltech.halves("yunet", splits=1))
    counts = [
        strangers_matched(galleries, caltech.probes("yunet", covering))
        for covering in ("clean", "mask", "sunglasses")
    ]
    assert all(matches <= 0.02 * searches for matches, searches in counts)
    matches, searches = map(sum, zip(*counts, strict=True))
    assert matches <= 0.01 * searches


def test_rough_eyes_cost_at_most_two_points(caltech):
    gallery = caltech.gallery("yunet")
    exact, _ = right_and_matched(gallery, caltech.bare)
    assert right_and_matched(gallery, jittered(caltech.bare))[0] >= exact - 2


def test_detecting_once_gives_the_answers_that_users_get(caltech):
    gallery = caltech.gallery("yunet")
    with using(caltech.data, "yunet"):
        for _, photo, eyes in caltech.bare[::20]:
            assert gallery.identify(photo) == gallery.identify(photo, eyes=eyes)


def test_registered_eyes_on_bioid(data_path):
    data_path("yunet")
    _, registered = bioid_eyes(data_path("bioid").parent, "yunet")
    assert registered >= 85
