import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from occluface import fuse
from occluface.methods.fusion import RULES

DEFINITIONS = {
    "product": lambda d: -np.log(d).sum(axis=0),
    "sum": lambda d: -d.sum(axis=0),
    "min": lambda d: -d.min(axis=0),
    "vote": lambda d: np.bincount(d.argmin(axis=1), minlength=d.shape[1]),
    "borda": lambda d: (d.shape[1] - rankdata(d, axis=1)).sum(axis=0),
}


@pytest.mark.parametrize("rule", RULES)
def test_rules_match_their_definitions(rule):
    rng = np.random.default_rng(0)
    distances = rng.uniform(1, 60_000, (9, 256, 37))
    kept = rng.random((9, 256)) < 0.6
    expected = [DEFINITIONS[rule](d[k]) for d, k in zip(distances, kept, strict=True)]
    scores = fuse(np.asfortranarray(distances), np.asfortranarray(kept), rule)
    assert_allclose(np.floor(scores) if rule in ("vote", "borda") else scores, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("rule", "distances"),
    [("vote", [[1, 2], [9, 3]]), ("borda", [[1, 2], [9, 3]]), ("min", [[0, 0.01, 1], [9, 3, 1]])],
)
def test_ties_go_to_the_lowest_product(rule, distances):
    assert fuse([distances], rule=rule).argmax() == 1


def test_one_zero_does_not_decide_a_product():
    assert fuse([[[0, 1], [100, 1]]]).argmax() == 1


@pytest.mark.parametrize("rule", RULES)
def test_a_block_at_the_floor_for_everyone_abstains(rule):
    black, seen = [0, 0.05, 0.01], [7, 5, 6]
    assert_array_equal(fuse([[black, seen]], rule=rule), fuse([[seen]], rule=rule))
    assert np.ptp(fuse([[black]], rule=rule)) == 0


def test_a_probe_that_keeps_nothing_uses_everything():
    distances = [[[1, 2], [9, 3]]]
    assert_array_equal(fuse(distances, [[False, False]]), fuse(distances))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[[1, 2]]], r"shape \(probes, blocks, people\)"),
        ([np.ones((1, 2, 0))], r"shape \(probes, blocks, people\)"),
        ([[[[1, np.nan]]]], "not be NaN"),
        ([[[[1, -1]]]], "between 0 and"),
        ([[[[1, np.inf]]]], "between 0 and"),
        ([[[[1, 2]]], [[0]]], "kept must be a boolean mask"),
        ([[[[1, 2]]], None, "mean"], "rule must be one of"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fuse(*arguments)
