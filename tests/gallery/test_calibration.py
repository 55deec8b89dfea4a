import numpy as np
import pytest

from occluface import Gallery, GalleryError
from occluface.drawing import draw_faces
from occluface.gallery.faces import METHOD
from occluface.gallery.quantiles import effective_searches, upper_bound
from occluface.gallery.store import StoredCalibration
from occluface.gallery.thresholds import threshold
from occluface.methods.threshold import LOWEST_CHECKED_RATE, default_threshold


def clustered(rng, people, photos, correlation):
    """Scores of variance 1, whose correlation within a person is given."""
    shared = rng.normal(size=(people, 1)) * correlation**0.5
    return 10 + shared + rng.normal(size=(people, photos)) * (1 - correlation) ** 0.5


@pytest.mark.parametrize("correlation", [0.2, 0.5, 1])
def test_effective_searches_follow_the_design_effect(correlation):
    scores = clustered(np.random.default_rng(0), 2000, 10, correlation)
    expected = scores.size / (1 + 9 * correlation)
    assert effective_searches(scores.tolist()) == pytest.approx(expected, rel=0.06)


def test_many_photos_of_two_people_prove_little():
    assert effective_searches(clustered(np.random.default_rng(0), 2, 5000, 0).tolist()) <= 20


def test_independent_scores_give_the_conformal_quantile():
    scores = [[float(value)] for value in range(1, 100)]
    assert upper_bound(scores, 0.01).score == pytest.approx(99, abs=0.001)
    assert upper_bound(scores, 0.05).score == pytest.approx(95, abs=0.001)
    with pytest.raises(GalleryError, match=r"takes 99 independent searches: .* worth 98"):
        upper_bound(scores[1:], 0.01)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.95])
def test_new_strangers_pass_the_bound_at_no_more_than_the_rate(correlation):
    rng = np.random.default_rng(1)
    strangers = 10 + rng.normal(size=20_000)
    bounds = [upper_bound(clustered(rng, 40, 6, correlation).tolist(), 0.05) for _ in range(150)]
    assert 0.015 < np.mean([np.mean(strangers >= bound.score) for bound in bounds]) <= 0.05


@pytest.mark.parametrize("factor", [0.7, 1.4])
def test_thresholds_follow_the_gallery_and_the_rate(factor):
    stored = StoredCalibration(METHOD, 0.05, 20, factor, 2 * factor)
    assert threshold(None, stored, 500) == pytest.approx(factor * default_threshold(0.05, 500))
    assert threshold(None, stored, 2) >= threshold(None, stored, 20)
    assert threshold(None, stored, None) == pytest.approx(2 * factor * default_threshold(0.05, 1))
    by_rate = [threshold(rate, stored, 20) for rate in (0.01, 0.04, 0.05, 0.06, 0.3)]
    assert by_rate == sorted(by_rate, reverse=True)
    assert by_rate[0] >= default_threshold(0.01, 20)


def test_only_a_calibration_vouches_for_an_unchecked_rate():
    low = LOWEST_CHECKED_RATE / 4
    stored = StoredCalibration(METHOD, low, 20, 1.5, 1.5)
    assert (
        threshold(low, stored, 20) == threshold(2 * low, stored, 20) == threshold(None, stored, 20)
    )
    with pytest.raises(GalleryError, match="for so low a rate"):
        threshold(low / 2, stored, 20)


def test_a_later_method_keeps_the_rate_and_ignores_the_factors():
    old = StoredCalibration("old", 0.05, 20, 0.1, 0.1)
    assert threshold(None, old, 20) == default_threshold(0.05, 20)
    with pytest.raises(GalleryError, match="by this release"):
        threshold(None, old._replace(false_accept_rate=LOWEST_CHECKED_RATE / 2), 20)


@pytest.fixture
def crowd(path, faces):
    with Gallery(path, aligned=True) as gallery:
        gallery.enroll_many((person, list(faces[person, :3])) for person in range(20))
        yield gallery


def test_the_rate_holds_for_new_strangers_as_people_are_added(crowd):
    crowd.calibrate(0.2)
    crowd.enroll_many(zip(range(100, 120), draw_faces(range(100, 120), 1)[0], strict=True))
    strangers = list(draw_faces(range(200, 300), 1)[0])
    assert sum(map(bool, crowd.identify_many(strangers))) <= 30
    assert sum(bool(crowd.verify(face, i % 20)) for i, face in enumerate(strangers)) <= 30


def test_a_calibration_is_stored_shared_and_can_be_reset(crowd, path, faces):
    other, probe = Gallery(path, "r"), faces[0, 3]
    default = other.identify(probe).threshold
    report = crowd.calibrate(0.1)
    assert (report.people, report.images, report.match_rate) == (20, 60, None)
    assert 20 <= report.effective_searches <= 60
    assert other.identify(probe).threshold == report.threshold != default
    assert other.verify(probe, 0).threshold == report.verify_threshold
    crowd.reset_calibration()
    assert other.identify(probe).threshold == default


def test_too_few_photos_change_nothing(crowd, path):
    before = path.read_bytes()
    with pytest.raises(GalleryError, match=r"too few photos .* 60 photos of 20 people"):
        crowd.calibrate(0.01)
    assert path.read_bytes() == before
    with pytest.raises(GalleryError, match="too few photos"):
        Gallery().calibrate()


def test_further_photos_count_once_and_are_not_kept(crowd, path, faces, save, cli, tmp_path, sql):
    for person in range(16, 24):
        for image in (0, 3):
            save(faces[person, image], f"more/{person}/{image}.png")
    save(faces[23, 3], "more/23/copy.png")
    report = cli("calibrate", path, tmp_path / "more", "--false-accept-rate", "10%", "--json").json
    assert (report["people"], report["images"]) == (24, 60 + 4 + 8)
    matches = crowd.identify_many(list(faces[16:20, 3]))
    assert report["match_rate"] == np.mean([m.label == 16 + i for i, m in enumerate(matches)])
    assert sql("SELECT count(*) FROM faces") == [(60,)]
    assert cli("list", path, "--json").json["calibrated_rate"] == 0.1
    assert "rate of 20%" in cli("calibrate", path, "--false-accept-rate", 0.2).stdout
    assert "rate of 20%" in cli("calibrate", path).stdout
    cli("calibrate", path, "--reset")
    assert cli("list", path, "--json").json["calibrated_rate"] is None
