"""RobustClassifier as a scikit-learn estimator."""

import multiprocessing
import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from estimator_checks import RowsAsImages
from occluface import RobustClassifier
from occluface.drawing import draw_faces
from occluface.evaluation import Mask
from occluface.images import resize
from occluface.methods import evidence

FACES, PEOPLE = draw_faces(12, 3)
NAMES = np.array([f"person {number}" for number in PEOPLE])


class RobustOnRows(RowsAsImages, RobustClassifier):
    drawn_shape = (80, 64)


@parametrize_with_checks([RobustOnRows(register=False)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def model():
    return RobustClassifier(n_threads=2).fit(FACES[::3], NAMES[::3])


def test_one_image_a_person_is_enough(model):
    assert_array_equal(model.predict(Mask()(FACES)), NAMES)
    assert_array_equal(model.classes_[model.person_scores(FACES).argmax(axis=1)], NAMES)


def test_flat_float_rows_are_cross_validated():
    rows = FACES.reshape(len(FACES), -1) / 255
    assert cross_val_score(RobustClassifier(image_shape=(160, 128)), rows, NAMES, cv=3).min() == 1


def test_images_may_be_of_mixed_sizes():
    mixed = [resize(face, (100 + 5 * at, 80 + 4 * at)) for at, face in enumerate(FACES)]
    assert_array_equal(RobustClassifier().fit(mixed[::3], NAMES[::3]).predict(mixed), NAMES)


def test_covered_blocks_have_almost_no_share(model):
    shares = model.block_evidence(Mask(top=0.6)(FACES[1::3]))
    assert shares.shape == (12, 80)
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert shares.reshape(12, 10, 8)[:, 7:].sum(axis=(1, 2)).max() < 0.02


def test_exhaustive_scores_differ_from_each_other_as_in_any_gallery():
    everyone = RobustClassifier(exhaustive=True).fit(FACES[::3], PEOPLE[::3])
    pair = RobustClassifier(exhaustive=True).fit(FACES[:6:3], PEOPLE[:6:3])
    scores = everyone.person_scores(FACES[7::3])
    assert_allclose(pair.decision_function(FACES[7::3]), scores[:, 1] - scores[:, 0], atol=1e-6)


def test_a_pickle_gives_the_same_scores_but_only_in_its_release(model, monkeypatch):
    stored = pickle.dumps(model)
    assert_array_equal(pickle.loads(stored).person_scores(FACES), model.person_scores(FACES))
    monkeypatch.setattr(evidence, "TEMPLATE_VERSION", evidence.TEMPLATE_VERSION + 1)
    with pytest.raises(ValueError, match="another release"):
        pickle.loads(stored)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_after_the_threads_started_works(model):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.predict, [FACES]).get(timeout=120), NAMES)


def test_misuse_is_a_clear_error():
    with pytest.raises(NotFittedError):
        RobustClassifier().block_evidence(FACES)
    with pytest.raises(ValueError, match="register must be True or False"):
        RobustClassifier("no").fit(FACES, NAMES)
