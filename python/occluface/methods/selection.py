"""Adaptive partition selection (Koc 2021, eq. 22 to 25)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Coefficients(NamedTuple):
    """What selection knows of some probes. Each field has shape (probes, blocks)."""

    entropy: NDArray[np.float64]
    """H, in bits, of the block's histogram."""
    energy: NDArray[np.float64]
    """E, the sum of the eigenvalues of XXᵀ. That is its trace: the sum of the squared pixels."""
    rmse: NDArray[np.float64]
    """The root-mean-square difference from the mean reference image."""
    score: NDArray[np.float64]
    """s = H·E / RMSE. It is infinite for a block that equals the mean image's and is not flat."""
    kept: NDArray[np.bool]
    """Whether s is above half the mean of the probe's finite s. If none is, all are kept."""


def select(statistics: NDArray[np.float64]) -> Coefficients:
    """Applies the rule to H, E and RMSE, given as an array of shape (probes, blocks, 3)."""
    entropy, energy, rmse = statistics.transpose(2, 0, 1)
    detail = entropy * energy
    finite = rmse > 0
    score = detail / np.where(finite, rmse, np.inf)
    mean = score.sum(axis=1, keepdims=True) / np.maximum(finite.sum(axis=1, keepdims=True), 1)
    score[~finite & (detail > 0)] = np.inf
    return Coefficients(entropy, energy, rmse, score, all_if_none(score > mean / 2))


def all_if_none(kept: NDArray[np.bool]) -> NDArray[np.bool]:
    """Gives every block back to a probe that has kept none."""
    return kept | np.logical_not(kept.any(axis=1, keepdims=True))
