"""Times calls side by side, so that a busy machine slows them alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

ROUNDS = 3


class Timing(NamedTuple):
    """Seconds a call."""

    median: float
    p99: float
    best: float


def side_by_side(
    calls: Mapping[str, Callable[[], object]], seconds: float = 1.0, pause: float = 0.0
) -> dict[str, Timing]:
    """Times each of `calls` for about `seconds`, in three turns of at least one call each.

    Each turn starts with a `pause`; see `pause_for`.
    """
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            time.sleep(pause)
            samples[name] += _turn(call, seconds / ROUNDS)
    return {name: _summary(sorted(times)) for name, times in samples.items()}


def pause_for(blas_threads: int) -> float:
    """How long BLAS's threads spin after a call, on cores that the next call needs."""
    return 0.15 if blas_threads > 1 else 0.0


def _turn(call: Callable[[], object], seconds: float) -> list[float]:
    times: list[float] = []
    start = now = time.perf_counter()
    while not times or now - start < seconds:
        call()
        before, now = now, time.perf_counter()
        times.append(now - before)
    # The first call refills the caches that the other calls took.
    return times[1:] or times


def _summary(times: list[float]) -> Timing:
    return Timing(statistics.median(times), times[int(0.99 * len(times))], times[0])
