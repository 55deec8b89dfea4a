import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import textbook
from occluface import ImageError, ModularClassifier, __version__, fuse
from occluface.drawing import draw_faces
from occluface.evaluation import load_orl
from occluface.methods.fusion import RULES
from occluface.methods.modular import METHODS
from pictures import KINDS, mixed_pictures


@pytest.fixture(scope="module")
def drawn():
    images, labels = draw_faces(6, 7, shape=(61, 50))
    enrolled = np.arange(len(images)) % 7 < 4
    return images[enrolled], labels[enrolled], images[~enrolled]


@pytest.fixture(scope="module")
def orl(data_path):
    faces = load_orl(data_path("orl"))
    return faces.images, faces.labels, np.arange(400) % 10 < 5


def assert_textbook(method, grid, images, labels, probes):
    found = ModularClassifier(method, grid).fit(images, labels).block_distances(probes)
    expected = textbook.block_distances(method, grid, images, labels, probes)
    # Near zero, a distance is the root of rounding error. That stays under fusion's floor.
    near_zero = expected < 0.05
    assert np.all(found[near_zero] <= 0.05)
    tolerance = {"rtol": 1e-4, "atol": 1e-3} if method == "dcva" else {"rtol": 1e-6, "atol": 1e-6}
    assert_allclose(found[~near_zero], expected[~near_zero], **tolerance)


@pytest.mark.parametrize("method", METHODS)
def test_distances_on_real_faces_match_the_textbook(method, orl):
    images, labels, enrolled = orl
    assert_textbook(method, (5, 4), images[enrolled], labels[enrolled], images[::7])


@pytest.mark.parametrize("method", METHODS)
def test_a_whole_large_image_at_full_range_matches_the_textbook(method):
    images = np.random.default_rng(0).choice(
        np.uint8([0, 254, 255]), (9, 299, 222), p=[0.001, 0.1, 0.899]
    )
    images[0] = images[8] = 255
    assert_textbook(method, (1, 1), images[:6], np.array([0, 0, 1, 1, 1, 2]), images[5:])


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    counts=st.lists(st.integers(1, 6), min_size=1, max_size=5),
    kinds=st.lists(st.sampled_from([*KINDS, "duplicate"]), min_size=1, max_size=4),
    shape=st.tuples(st.integers(12, 23), st.integers(12, 23)),
    grid=st.tuples(st.integers(1, 2), st.integers(1, 2)),
    probes=st.integers(1, 11),
)
def test_degenerate_galleries_match_the_textbook(method, seed, counts, kinds, shape, grid, probes):
    rng = np.random.default_rng(seed)
    images = mixed_pictures(rng, kinds, sum(counts) + probes, shape)
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    assert_textbook(method, grid, images[probes:], labels, images[:probes])


@pytest.mark.parametrize("method", ["lrc", "cva"])
@pytest.mark.parametrize("kinds", [[*KINDS], [*KINDS, "duplicate"], *([kind] for kind in KINDS)])
def test_many_images_a_person_match_the_textbook(method, kinds):
    images = mixed_pictures(np.random.default_rng(3), kinds, 100, (18, 18))
    assert_textbook(method, (2, 1), images[:90], np.repeat([0, 1], [30, 60]), images[85:])


@pytest.mark.parametrize("people", [1090, 1100])
@pytest.mark.parametrize("method", METHODS)
def test_more_people_than_pixels_match_the_textbook(method, people):
    images = np.random.default_rng(1).integers(0, 256, (1110, 6, 12), dtype=np.uint8)
    assert_textbook(method, (1, 2), images[:1100], np.arange(1100) % people, images[1100:])


# Percent right: whole image, min, then product, sum and vote, each without and with selection.
ORL_TABLE = {
    "lrc": [87.0, 58.0, 83.0, 78.5, 80.0, 75.5, 83.5, 80.5],
    "cva": [88.5, 70.5, 89.5, 86.0, 88.0, 83.5, 86.0, 83.5],
    "dcva": [91.0, 40.5, 63.0, 55.5, 51.5, 43.0, 61.5, 58.5],
}


@pytest.mark.parametrize("method", METHODS)
def test_orl_accuracy_matches_an_independent_implementation(method, orl):
    images, labels, enrolled = orl
    columns = [((1, 1), "none", "product"), ((5, 4), "none", "min")]
    columns += [
        ((5, 4), selection, rule)
        for rule in ("product", "sum", "vote")
        for selection in ("none", "adaptive")
    ]
    models = [
        ModularClassifier(method, *column).fit(images[enrolled], labels[enrolled])
        for column in columns
    ]
    found = [100 * model.score(images[~enrolled], labels[~enrolled]) for model in models]
    assert found == pytest.approx(ORL_TABLE[method], abs=0.501)  # one probe of 200


@pytest.mark.parametrize("rule", RULES)
def test_the_public_steps_add_up_to_predict(rule, drawn):
    images, labels, probes = drawn
    probes = probes.copy()
    probes[:, 40:] = 0
    model = ModularClassifier(fusion=rule).fit(images, labels)
    kept = model.selected_blocks(probes)
    every, some = model.block_distances(probes), model.block_distances(probes, kept)
    assert not kept[:, 16:].any()
    assert_array_equal(some, np.where(kept[..., None], every, np.nan))
    assert_array_equal(model.person_scores(probes), fuse(every, kept, rule))
    assert_array_equal(model.predict(probes), model.classes_[fuse(some, kept, rule).argmax(axis=1)])


@pytest.mark.parametrize("method", METHODS)
def test_answers_depend_on_neither_threads_nor_batch(method, drawn, monkeypatch):
    images, labels, probes = drawn
    probes = np.tile(probes, (5, 1, 1))
    expected = ModularClassifier(method, n_threads=1).fit(images, labels).person_scores(probes)
    model = ModularClassifier(method, n_threads=3).fit(images, labels)
    assert_array_equal(model.person_scores(probes), expected)
    for size in (1, 7):
        monkeypatch.setattr(model, "_chunk_size", lambda size=size: size)
        assert_array_equal(model.person_scores(probes), expected)


@pytest.mark.parametrize("method", ["lrc", "cva"])
def test_a_model_takes_little_more_than_its_pixels(method):
    images = np.random.default_rng(2).integers(0, 256, (700, 299, 222), dtype=np.uint8)
    model = ModularClassifier(method).fit(images, np.arange(700) // 14)
    assert len(pickle.dumps(model)) <= 1.2 * images.size


def test_a_model_from_another_release_is_refused(drawn):
    stored = pickle.dumps(ModularClassifier().fit(*drawn[:2]))
    with pytest.raises(ValueError, match="fit it again"):
        pickle.loads(stored.replace(__version__.encode(), b"9" * len(__version__), 1))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "pca"}, "method must be one of 'lrc', 'cva', 'dcva'; got 'pca'"),
        ({"selection": True}, "selection must be one of"),
        ({"fusion": "max"}, "fusion must be one of"),
        ({"grid": 5}, r"grid must be \(rows, columns\)"),
        ({"grid": (0, 4)}, "grid must be a whole number"),
        ({"grid": (2.5, 4)}, "grid must be a whole number"),
        ({"grid": (62, 4)}, r"finer than the images, of shape \(61, 50\)"),
        ({"n_threads": 0}, "n_threads must be"),
        ({"grid": (30, 25)}, "4 images span all of a block of 2×2 = 4 pixels. Use a coarser"),
        ({"grid": (20, 50), "method": "cva"}, "CVA has no answer"),
        ({"grid": (10, 16), "method": "dcva"}, "24 images − 6 people = 18 differences"),
    ],
)
def test_bad_parameters_are_named(parameters, message, drawn):
    with pytest.raises(ValueError, match=message):
        ModularClassifier(**parameters).fit(*drawn[:2])


def test_bad_data_is_named(drawn):
    images, labels, probes = drawn
    model = ModularClassifier().fit(images, labels)
    with pytest.raises(
        ImageError, match=r"shape \(60, 50\), but the enrolled images have \(61, 50\)"
    ):
        model.predict(probes[:, 1:])
    with pytest.raises(ValueError, match=r"blocks must be a boolean mask of shape \(18, 20\)"):
        model.block_distances(probes, np.ones((18, 19), bool))
    with pytest.raises(ValueError, match="24 images but 23 labels"):
        model.fit(images, labels[1:])
    with pytest.raises(ValueError, match="reference must be a boolean mask"):
        model.fit(images, labels, reference=[0, 4])
    with pytest.raises(ValueError, match="reference marks no image"):
        model.fit(images, labels, reference=labels < 0)
