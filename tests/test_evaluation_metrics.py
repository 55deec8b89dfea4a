import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from occluface.evaluation import cumulative_match_curve, detection_curve, rank1_accuracy, summarize


def row(probe, rank=1, score=0.0):
    """An answer for a probe whose person came `rank`th; None makes it a stranger's."""
    return {
        "method": "m",
        "occlusion": "none",
        "probe": probe,
        "enrolled": rank is not None,
        "correct": rank == 1,
        "rank": rank,
        "score": score,
        "fit_seconds": 1.0,
        "predict_seconds": 0.5,
    }


@pytest.mark.parametrize(("right", "count"), [(0, 7), (1, 1), (13, 40), (455, 455)])
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_interval_is_wilsons(right, count, confidence):
    rows = [row(probe, 1 if probe < right else 2) for probe in range(count)]
    interval = binomtest(right, count).proportion_ci(confidence, "wilson")
    assert rank1_accuracy(rows, confidence) == pytest.approx((right / count, *interval))


def test_probing_the_same_images_again_does_not_narrow_the_interval():
    rows = [row(probe, 1 + probe % 2) for probe in range(20)]
    assert rank1_accuracy(rows * 10) == rank1_accuracy(rows)


def test_the_match_curve_counts_ranks_and_ignores_strangers():
    rows = [row(probe, rank) for probe, rank in enumerate([1, 1, 4, 2, None])]
    assert cumulative_match_curve(rows).tolist() == [0.5, 0.75, 0.75, 1]


def test_the_detection_curve_is_the_roc_of_right_answers_scaled_by_accuracy():
    rng = np.random.default_rng(0)
    right, strangers = rng.integers(5, 30, 60), rng.integers(0, 20, 200)  # with many ties
    rows = [
        *(row(0, 1, score) for score in right),
        *(row(0, 2, 99) for _ in range(20)),
        *(row(0, None, score) for score in strangers),
    ]
    truth = np.repeat([1, 0], [60, 200])
    false, true, _ = roc_curve(truth, [*right, *strangers], drop_intermediate=False)
    false_matches, detections = detection_curve(rows)
    assert false_matches.tolist() == np.unique(false).tolist()
    assert detections == pytest.approx([0.75 * true[false == f].max() for f in false_matches])
    (summary,) = summarize(rows)
    assert summary["detection_rate"] == pytest.approx(0.75 * true[false <= 0.01].max())
    assert (summary["probes"], summary["stranger_probes"], summary["accuracy"]) == (80, 200, 0.75)


def test_curves_say_what_they_lack():
    with pytest.raises(ValueError, match="strangers"):
        detection_curve([row(0)])
    unscored = [row(0) | {"rank": None, "score": None}]
    for curve in (detection_curve, cumulative_match_curve):
        with pytest.raises(ValueError, match="no scores"):
            curve(unscored)
