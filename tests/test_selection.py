import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import textbook
from occluface import ModularClassifier
from occluface.drawing import draw_faces


@pytest.mark.parametrize("grid", [(5, 4), (16, 13), (1, 2)])
def test_coefficients_match_the_textbook(grid):
    images, labels = draw_faces(3, 3)
    reference = np.arange(9) % 3 == 0
    probes, _ = draw_faces(3, [5], covering="scarf")
    model = ModularClassifier(grid=grid).fit(images, labels, reference=reference)
    found = model.selection_coefficients(probes)
    h, e, rmse = np.stack([textbook.coefficients(grid, images[reference], p) for p in probes], 1)
    s = h * e / rmse
    assert_allclose(found[:4], [h, e, rmse, s], rtol=1e-5)
    assert_array_equal(found.kept, s > s.mean(axis=1, keepdims=True) / 2)
    assert_array_equal(model.selected_blocks(probes), found.kept)


def test_the_mean_of_many_bright_images_does_not_overflow():
    images = np.random.default_rng(0).integers(254, 256, (600, 5, 7), dtype=np.uint8)
    model = ModularClassifier(grid=(1, 1), n_threads=3).fit(images, np.arange(600))
    assert_allclose(model.mean_face_, images.mean(axis=0))


def test_a_block_equal_to_the_mean_is_kept_and_drops_no_other():
    image, other = np.random.default_rng(1).integers(0, 256, (2, 1, 16, 16), dtype=np.uint8)
    image[:, 8:, 8:] = other[:, 8:, 8:] = 0
    other[:, :8, :8] = image[:, :8, :8]
    model = ModularClassifier(grid=(2, 2)).fit(image, [0])
    found = model.selection_coefficients(np.vstack([other, image]))
    assert not np.isnan(found.score).any()
    assert_array_equal(found.kept, [[True, True, True, False]] * 2)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_flat_probe_keeps_every_block(shade):
    model = ModularClassifier().fit(*draw_faces(2, 2))
    probe = np.full((1, 160, 128), shade, np.uint8)
    assert model.selected_blocks(probe).all()
    assert np.isfinite(model.person_scores(probe)).all()
