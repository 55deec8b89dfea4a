"""How high a new stranger will score, judged from a few people with several photos each.

The answer is a quantile with the finite-sample correction of conformal prediction, taken over the
number of independent scores that the photos are worth.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occluface.errors import GalleryError

# Photos of one person score alike. A few people cannot show how much, so this much is assumed.
_LEAST_CORRELATION = 0.1


class Bound(NamedTuple):
    """A score that strangers reach at no more than some rate, and the evidence for it."""

    score: float
    effective_searches: float


def effective_searches(scores: Sequence[Sequence[float]]) -> float:
    """How many independent scores these are worth, given one sequence for each person.

    This is Kish's design effect, with every person weighing the same and with the intraclass
    correlation estimated by one-way analysis of variance.
    """
    sizes = np.array([len(group) for group in scores])
    people, total = len(sizes), sizes.sum()
    if people < 2 or total == people:
        return people
    means = np.array([np.mean(group) for group in scores])
    between = sizes @ (means - sizes @ means / total) ** 2 / (people - 1)
    within = sizes @ [np.var(group) for group in scores] / (total - people)
    typical_size = (total - sizes @ sizes / total) / (people - 1)
    spread = between + (typical_size - 1) * within
    correlation = max((between - within) / spread, _LEAST_CORRELATION) if spread else 1
    return float(people / np.mean(correlation + (1 - correlation) / sizes))


def upper_bound(scores: Sequence[Sequence[float]], rate: float) -> Bound:
    """The lowest score that a new stranger is expected to reach at no more than `rate`."""
    searches = effective_searches(scores)
    # Of n scores, a new one passes the k-th highest with probability k / (n + 1).
    allowed = rate * (searches + 1) - 1
    if allowed < 0:
        raise GalleryError(
            f"too few photos for a false accept rate of {rate:g}, which takes "
            f"{math.ceil(1 / rate - 1)} independent searches: {sum(map(len, scores))} photos of "
            f"{len(scores)} people are worth {int(searches)}. Add photos, above all of more "
            "people, or ask for a higher rate"
        )
    values = np.concatenate(scores)
    weights = np.concatenate([np.full(len(group), 1 / len(group)) for group in scores])
    order = np.argsort(-values)
    passed = np.cumsum(weights[order]) * searches / len(scores)
    highest_refused = values[order[np.searchsorted(passed, allowed, side="right")]]
    # A little above, because ties and rounding must fall on the side of refusal.
    return Bound(float(highest_refused) * (1 + 1e-6), searches)
