"""Figures from the rows that `compare` returns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

FALSE_MATCH_RATE = 0.01  # at which summaries give the detection rate


class Row(TypedDict):
    """One method's answer for one probe, under one occlusion and seed."""

    method: str
    occlusion: str
    seed: int
    probe: Any  # the image's name in the data set
    label: Any
    enrolled: bool  # False for a stranger's probe
    predicted: Any
    correct: bool
    rank: int | None  # of the right person, from 1; None for a stranger, or without scores
    score: float | None  # of the predicted person
    fit_seconds: float
    predict_seconds: float  # this probe's share of its batch


class Summary(TypedDict):
    """One method under one occlusion, over all seeds. Rates run from 0 to 1."""

    method: str
    occlusion: str
    probes: int  # answers for enrolled people
    accuracy: float
    low: float
    high: float
    stranger_probes: int
    detection_rate: float | None  # at FALSE_MATCH_RATE; None without strangers or scores
    fit_seconds: float
    predict_seconds: float  # a probe


class Accuracy(NamedTuple):
    """A rate and the ends of its confidence interval."""

    value: float
    low: float
    high: float


def rank1_accuracy(rows: Iterable[Row], confidence: float = 0.95) -> Accuracy:
    """The share of enrolled people's probes that were named right, with Wilson's interval.

    An image that several seeds probe counts once toward the interval's width, since its answers
    are not independent.
    """
    genuine = _genuine(rows)
    rate, count = fmean(row["correct"] for row in genuine), len({row["probe"] for row in genuine})
    pull = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 / count
    reach = (pull * rate * (1 - rate) + pull**2 / 4) ** 0.5
    low, high = ((rate + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return Accuracy(rate, min(max(low, 0), rate), max(min(high, 1), rate))


def cumulative_match_curve(rows: Iterable[Row]) -> NDArray[np.float64]:
    """Entry k − 1 is the share of probes whose person is among the best k. It ends at 1."""
    ranks = [row["rank"] for row in _genuine(rows)]
    if None in ranks:
        raise ValueError("the method gives no scores to rank people by")
    return np.cumsum(np.bincount(np.array(ranks))[1:], dtype=np.float64) / len(ranks)


def detection_curve(rows: Iterable[Row]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """False-match rates, rising from 0 to 1, and the best detection rate at each.

    At a threshold on the best score, the false-match rate is the share of strangers' probes that
    pass it, and the detection rate is the share of the others that pass it and are named right.
    """
    rows = list(rows)
    if not has_scores(rows):
        raise ValueError("the method gives no scores to put a threshold on")
    strangers = np.sort([float(row["score"] or 0) for row in rows if not row["enrolled"]])
    if not len(strangers):
        raise ValueError("a detection curve needs strangers' probes: compare(..., strangers=0.5)")
    genuine = _genuine(rows)
    right = np.sort([float(row["score"] or 0) for row in genuine if row["correct"]])
    thresholds = np.unique(strangers)[::-1]

    def passing(scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.append(len(scores) - scores.searchsorted(thresholds, "right"), len(scores))

    return passing(strangers) / len(strangers), passing(right) / len(genuine)


def summarize(rows: Iterable[Row]) -> list[Summary]:
    """A line for each method and occlusion, in the order of the rows."""
    summaries = []
    for (method, occlusion), group in grouped(rows).items():
        accuracy, probes = rank1_accuracy(group), len(_genuine(group))
        detection_rate = None
        if probes < len(group) and has_scores(group):
            false_matches, detections = detection_curve(group)
            detection_rate = float(detections[false_matches <= FALSE_MATCH_RATE][-1])
        summaries.append(
            Summary(
                method=method,
                occlusion=occlusion,
                probes=probes,
                accuracy=accuracy.value,
                low=accuracy.low,
                high=accuracy.high,
                stranger_probes=len(group) - probes,
                detection_rate=detection_rate,
                fit_seconds=fmean(row["fit_seconds"] for row in group),
                predict_seconds=fmean(row["predict_seconds"] for row in group),
            )
        )
    return summaries


def grouped(rows: Iterable[Row]) -> dict[tuple[str, str], list[Row]]:
    """The rows of each (method, occlusion)."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["method"], row["occlusion"]].append(row)
    return dict(groups)


def has_scores(rows: Iterable[Row]) -> bool:
    """Whether the method gave scores, and not only names."""
    return all(row["score"] is not None for row in rows)


def _genuine(rows: Iterable[Row]) -> Sequence[Row]:
    if genuine := [row for row in rows if row["enrolled"]]:
        return genuine
    raise ValueError("no probe is of an enrolled person")
