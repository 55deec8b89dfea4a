"""The score from which a search is a match."""

import math

LOWEST_CHECKED_RATE = 0.01

_BASE = 0.14
_SLOPE = 0.011


def default_threshold(false_accept_rate: float, people: int) -> float:
    """The score that a stranger reaches with any of `people` in at most that share of searches."""
    return _BASE + _SLOPE * math.log(max(people, 1) / false_accept_rate)
