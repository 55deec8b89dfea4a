import numpy as np
import pytest

from occluface.drawing import draw_faces
from occluface.evaluation import (
    Block,
    EyeBar,
    Mask,
    Patches,
    Scarf,
    Shadow,
    Sunglasses,
    distortions,
)

RANDOM = [Block(0.3), Mask(), Scarf(), Sunglasses(), Shadow(), Patches()]
ALL = [*RANDOM, EyeBar()]


def white(count, shape=(160, 120)):
    return np.full((count, *shape), 255, np.uint8)


@pytest.mark.parametrize("occluder", RANDOM, ids=repr)
def test_the_seed_decides_the_result_and_the_input_is_untouched(occluder):
    faces, _ = draw_faces(1, 3)
    faces.flags.writeable = False
    covered = occluder(faces, np.random.default_rng(1))
    assert (covered.shape, covered.dtype) == (faces.shape, np.uint8)
    np.testing.assert_array_equal(covered, occluder(faces, 1))
    assert (covered != occluder(faces, 2)).any()


@pytest.mark.parametrize("occluder", ALL, ids=repr)
def test_mixed_and_tiny_sizes_are_covered_one_by_one(occluder):
    shapes = [(40, 32), (9, 70), (1, 1)]
    covered = occluder([white(1, shape)[0] for shape in shapes], 0)
    assert [image.shape for image in covered] == shapes
    assert (covered[0] != 255).any()


@pytest.mark.parametrize("shape", [(192, 168), (60, 150)])
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_a_block_covers_its_share_with_the_picture_given(share, shape):
    covered = Block(share, np.full((5, 5), 7, np.uint8))(white(4, shape), 0)
    np.testing.assert_allclose((covered == 7).mean(axis=(1, 2)), share, atol=0.005)
    assert set(np.unique(covered)) <= {7, 255}


@pytest.mark.parametrize("grey", [25, 128, 225])
@pytest.mark.parametrize("occluder", [Mask, Scarf])
def test_cloth_comes_in_any_shade_and_spares_the_eyes(occluder, grey):
    covered = occluder(grey)(white(3), 0)
    assert covered[:, 112:, 10:-10].mean() == pytest.approx(grey, abs=5)
    assert (covered[:, :80] == 255).all()


@pytest.mark.parametrize("eye_line", [0.25, 0.45])
def test_sunglasses_sit_on_the_eye_line(eye_line):
    (covered,) = Sunglasses(eye_line=eye_line)(white(1, (160, 128)), 0)
    row = round(160 * eye_line)
    assert (covered[row, [36, 92]] < 60).all()
    assert (covered[[row - 22, row + 24]] == 255).all()


@pytest.mark.parametrize(
    ("letter", "whole", "regions"),
    [
        ("B", 16, (0, 72.3, 71, 0, 0)),
        ("C", 13, (1.7, 4.1, 22.7, 22.6, 20.5)),
        ("D", 28, (9.2, 13.9, 48.7, 44.3, 40.2)),
        ("E", 36, (39, 22, 20, 33.8, 44.6)),
    ],
)
def test_distortions_follow_table_2_of_the_five_region_paper(letter, whole, regions):
    lost = 100 * (distortions()[letter](white(300), 0) != 255).mean(axis=0)
    parts = lost[:53], lost[53:89, :60], lost[53:89, 60:], lost[89:115], lost[115:]
    assert lost.mean() == pytest.approx(whole, abs=0.7)
    np.testing.assert_allclose([part.mean() for part in parts], regions, atol=8)


def test_a_percentage_given_as_a_share_is_refused():
    with pytest.raises(ValueError, match="share must be between 0 and 1, got 30"):
        Block(30)
