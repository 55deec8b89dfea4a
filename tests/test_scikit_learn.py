"""The papers' classifiers as scikit-learn estimators."""

import pickle
import uuid

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from estimator_checks import RowsAsImages
from occluface import ModularClassifier, RegionClassifier, RobustClassifier
from occluface.drawing import draw_faces


class ModularOnRows(RowsAsImages, ModularClassifier):
    drawn_shape = (40, 20)


class RegionsOnRows(RowsAsImages, RegionClassifier):
    drawn_shape = (8, 6)


@parametrize_with_checks(
    [ModularOnRows(grid=(2, 1)), ModularOnRows("dcva", (2, 1)), RegionsOnRows()]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def named():
    images, people = draw_faces(3, 6, shape=(50, 40))
    return images, np.array(["Zoë", "Ada", "李"])[people]


@pytest.mark.parametrize("classifier", [ModularClassifier, RegionClassifier])
def test_flat_float_rows_go_through_a_pipeline(classifier, named):
    images, names = named
    flatten = FunctionTransformer(lambda X: X.reshape(len(X), -1) / 255)
    pipeline = make_pipeline(flatten, classifier(image_shape=(50, 40)))
    expected = cross_val_score(classifier(), images, names, cv=3)
    assert_array_equal(cross_val_score(pipeline, images, names, cv=3), expected)
    assert expected.mean() > 0.5


@pytest.mark.parametrize("classifier", [ModularClassifier, RegionClassifier])
@pytest.mark.parametrize("label", [int, float, str, lambda number: uuid.UUID(int=number)])
def test_one_image_each_and_labels_of_any_type(classifier, label):
    images, people = draw_faces(25, 1, shape=(20, 20))
    labels = [label(person) for person in people.tolist()]
    assert classifier().fit(images, labels).predict(images).tolist() == labels


@pytest.mark.parametrize("classifier", [ModularClassifier, RegionClassifier, RobustClassifier])
def test_two_spellings_of_a_name_are_one_person(classifier):
    images, composed, decomposed = draw_faces(2, 2)[0], "Zo\u00eb", "Zoe\u0308"
    model = classifier().fit(images, [decomposed, composed, "Ada", "Ada"])
    assert model.classes_.tolist() == ["Ada", decomposed]


def test_a_grid_search_splits_the_reference_mask_too(named):
    images, names = named
    options = {"method": ["lrc", "dcva"], "grid": [(1, 1), (3, 2)]}
    search = GridSearchCV(ModularClassifier(), options, cv=2, error_score="raise")
    search.fit(images, names, reference=np.arange(18) % 2 == 0)
    assert_array_equal(search.predict(images), names)


@pytest.mark.parametrize(
    "model",
    [ModularClassifier("cva", (1, 1)), ModularClassifier("dcva"), RegionClassifier()],
    ids=repr,
)
def test_a_pickled_model_gives_the_same_scores(model, named):
    images, names = named
    model.fit(images[::2], names[::2])
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).person_scores(images), model.person_scores(images)
    )


@pytest.mark.parametrize(
    ("classifier", "method"),
    [
        (ModularClassifier, name)
        for name in ("block_distances", "selected_blocks", "selection_coefficients")
    ]
    + [
        (RegionClassifier, name)
        for name in ("region_distances", "region_votes", "confidence", "reconstruct")
    ],
)
def test_every_answer_needs_a_fit(classifier, method, named):
    with pytest.raises(NotFittedError):
        getattr(classifier(), method)(named[0])
