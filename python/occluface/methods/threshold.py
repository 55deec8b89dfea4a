"""The score from which a search is a match."""

import math

LOWEST_CHECKED_RATE = 0.01

# Set on the ORL faces, by the condition in which their strangers score highest; docs/accuracy.md
# has the rates that it gives on others.
_ONE_PERSON = 0.21
_SLOPE = 0.009


def default_threshold(false_accept_rate: float, people: int) -> float:
    """The score that a stranger reaches with any of `people` in at most that share of searches.

    Each enrolled person is one more chance for a stranger, and the tail of strangers' scores falls
    off exponentially. So the threshold grows with the logarithm of people over rate.
    """
    return _ONE_PERSON + _SLOPE * math.log(max(people, 1) * LOWEST_CHECKED_RATE / false_accept_rate)
