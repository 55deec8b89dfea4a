import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import textbook
from occluface import RegionClassifier
from occluface.drawing import draw_faces
from occluface.evaluation import load_orl
from occluface.images import resize
from occluface.methods.regions import METRICS


@pytest.fixture(scope="module")
def drawn():
    """Nine people with one to five images, in no order, and their probes."""
    images, labels = draw_faces(9, 7, shape=(160, 120))
    place = np.arange(len(images)) % 7
    enrolled = np.random.default_rng(0).permutation(np.flatnonzero(place <= labels % 5))
    return images[enrolled], labels[enrolled], images[place >= 5]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("components", "regions"), [(4, "face"), (10, "face"), (20, "whole")])
def test_distances_and_decisions_match_the_textbook(components, regions, metric, drawn):
    images, labels, probes = drawn
    model = RegionClassifier(components, regions, metric).fit(images, labels)
    parts = textbook.FACE_REGIONS if regions == "face" else [np.s_[:]]
    parts = [(slice(None), *np.index_exp[part]) for part in parts]
    expected = [
        textbook.klt_distances(images[p], labels, probes[p], components, metric) for p in parts
    ]
    assert_allclose(model.region_distances(probes), np.stack(expected, axis=1), rtol=1e-4)
    votes = np.argmin(expected, axis=2).T
    assert_array_equal(model.region_votes(probes), votes)
    assert_array_equal(model.predict(probes), [textbook.majority(row) for row in votes])


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("chebyshev", [66, 61]), ("euclidean", [82, 90]), ("seuclidean", [68, 89])],
)
def test_orl_accuracy_matches_an_independent_implementation(metric, expected, data_path):
    images, labels, _ = load_orl(data_path("orl"))
    enrolled = np.arange(400) % 10 < 8
    models = [
        RegionClassifier(10, regions, metric).fit(images[enrolled], labels[enrolled])
        for regions in ("face", "whole")
    ]
    found = [100 * model.score(images[~enrolled], labels[~enrolled]) for model in models]
    assert found == pytest.approx(expected, abs=0.5)  # they were given in whole percent


@pytest.mark.parametrize(
    ("owners", "winner", "confidence"),
    [
        ("ccccc", "c", 1.0),
        ("abbcb", "b", 0.6),
        ("adbbd", "d", 0.4),
        ("abdbd", "b", 0.4),
        ("edcba", "e", 0.2),
    ],
)
def test_a_face_of_several_people_goes_to_the_majority_then_the_highest(owners, winner, confidence):
    images, _ = draw_faces(5, 1, shape=(160, 120))
    model = RegionClassifier().fit(images, list("abcde"))
    probe = np.empty_like(images[0])
    for region, owner in zip(textbook.FACE_REGIONS, owners, strict=True):
        probe[region] = images["abcde".index(owner)][region]
    assert model.region_votes([probe]).tolist() == [list(owners)]
    assert model.predict([probe]) == [winner]
    assert model.confidence([probe]) == [confidence]
    assert_array_equal(model.reconstruct([probe]), [probe])


def test_people_without_a_vote_are_ranked_by_distance(drawn):
    images, labels, probes = drawn
    model = RegionClassifier(regions="whole").fit(images, labels)
    distances = model.region_distances(probes)[:, 0]
    assert_array_equal(np.argsort(-model.person_scores(probes)), np.argsort(distances))
    assert_allclose(model.mean_faces_[4], images[labels == 4].mean(axis=0), atol=0.5)


def test_other_sizes_are_resized():
    images, labels = draw_faces(3, 2, shape=(70, 60))
    portraits = [resize(image, (160, 120)) for image in images]
    expected = RegionClassifier().fit(portraits, labels).mean_faces_
    model = RegionClassifier().fit(images, labels)
    assert_allclose(model.mean_faces_.astype(int), expected, atol=2)  # Pillow rounds otherwise
    assert_array_equal(model.region_votes(images), model.region_votes(portraits))


@pytest.mark.parametrize("metric", METRICS)
def test_a_region_that_never_varies_breaks_nothing(metric, drawn):
    images, labels, _ = drawn
    images = images.copy()
    images[:, 115:] = 255
    model = RegionClassifier(metric=metric).fit(images, labels)
    assert np.isfinite(model.person_scores(images)).all()
    assert model.score(images[labels % 5 == 0], labels[labels % 5 == 0]) == 1


def test_answers_depend_on_neither_threads_nor_batch(drawn):
    images, labels, probes = drawn
    expected = RegionClassifier(n_threads=1).fit(images, labels).person_scores(probes)
    model = RegionClassifier(n_threads=3).fit(images, labels)
    assert_array_equal(model.person_scores(probes), expected)
    assert_array_equal(np.vstack([model.person_scores([probe]) for probe in probes]), expected)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"components": 100}, "at most 26, .* got 100"),
        ({"components": 0}, "components must be a whole number"),
        ({"regions": "eyes"}, "regions must be one of 'face', 'whole'"),
        ({"metric": "cosine"}, "metric must be one of"),
    ],
)
def test_bad_parameters_are_named(parameters, message, drawn):
    with pytest.raises(ValueError, match=message):
        RegionClassifier(**parameters).fit(*drawn[:2])
