"""`predict` takes a short cut through bounds, and has to agree with `person_scores` regardless."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from occluface import ModularClassifier, _core
from occluface.drawing import draw_faces
from occluface.evaluation import load_orl
from occluface.methods.fusion import FLOOR
from pictures import KINDS, mixed_pictures

pytestmark = [
    pytest.mark.parametrize("method", ["lrc", "cva"]),
    pytest.mark.parametrize("fusion", ["product", "sum"]),
    pytest.mark.skipif(
        _core.simd_level() in ("vnni", "dotprod"), reason="these kernels compute every distance"
    ),
]


def settled(model, probes):
    """Checks `predict`, and gives the share of the probes that the bounds settled."""
    assert_array_equal(model.predict(probes), model.classes_[model.person_scores(probes).argmax(1)])
    winners = model._model.winners(probes, model.selected_blocks(probes), model.fusion, FLOOR, 1)
    return np.mean(winners >= 0)


@pytest.fixture(scope="module")
def drawn():
    probes, _ = draw_faces(12, range(3, 15), (61, 50), covering="scarf")
    return *draw_faces(12, 3, (61, 50)), probes


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    counts=st.lists(st.integers(1, 6), min_size=8, max_size=14),
    kinds=st.lists(st.sampled_from([*KINDS, "duplicate"]), min_size=1, max_size=4),
    shape=st.tuples(st.integers(36, 70), st.integers(36, 70)),
    grid=st.tuples(st.integers(1, 2), st.integers(1, 2)),
    selection=st.sampled_from(["adaptive", "none"]),
)
def test_degenerate_galleries(method, fusion, seed, counts, kinds, shape, grid, selection):
    rng = np.random.default_rng(seed)
    images = mixed_pictures(rng, kinds, sum(counts) + 6, shape)
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    # New pictures; enrolled ones, at the floor; those with a bit flipped; and halves of two.
    near = images[-9:] ^ (rng.random((9, *shape)) < 0.002)
    halves = np.hstack([images[-5:, : shape[0] // 2], images[6:11, shape[0] // 2 :]])
    model = ModularClassifier(method, grid, selection, fusion).fit(images[6:], labels)
    settled(model, np.concatenate([images[:15], near, halves]))


def test_real_faces_are_settled(method, fusion, data_path):
    faces, enrolled = load_orl(data_path("orl")), np.arange(400) % 10 < 5
    model = ModularClassifier(method, fusion=fusion)
    assert settled(model.fit(faces.images[enrolled], faces.labels[enrolled]), faces.images) > 0.9


def test_twins_are_left_to_the_scores(method, fusion, drawn):
    images, labels, probes = drawn
    model = ModularClassifier(method, (2, 2), fusion=fusion)
    model.fit(np.concatenate([images, images[:9]]), [*labels, *(f"{x}'" for x in labels[:9])])
    assert 0.5 < settled(model, probes) < 0.9


def test_noise_is_left_to_the_scores(method, fusion, drawn):
    images, labels, probes = drawn
    noise = np.random.default_rng(0).integers(0, 256, probes.shape, np.uint8)
    assert settled(ModularClassifier(method, (2, 2), fusion=fusion).fit(images, labels), noise) == 0


def test_a_gallery_of_several_runs(method, fusion):
    images, labels = draw_faces(90, 4, (40, 32))
    enrolled = np.arange(len(images)) % 4 > 0
    model = ModularClassifier(method, (1, 1), fusion=fusion).fit(images[enrolled], labels[enrolled])
    assert settled(model, images) > 0.9


def test_threads_batches_and_pickling_change_nothing(method, fusion, drawn):
    images, labels, probes = drawn
    model = ModularClassifier(method, (2, 2), fusion=fusion, n_threads=1).fit(images, labels)
    expected = model.predict(probes)
    model = pickle.loads(pickle.dumps(model)).set_params(n_threads=3)
    assert settled(model, probes) > 0.9
    for size in (1, 7, len(probes)):
        batches = np.split(probes, range(size, len(probes), size))
        assert_array_equal(np.concatenate([model.predict(batch) for batch in batches]), expected)
