"""Walks many images in bounded memory, on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def ordered_map(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[Iterator[R]]:
    """Yields `map(work, items)`. No work outlives the context, even after an error.

    It runs only a little ahead, so memory is bounded and Ctrl-C is prompt.
    """
    items = iter(items)
    head = list(islice(items, 4 * threads))
    if threads == 1 or len(head) < 2:
        yield map(work, chain(head, items))
        return
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    pool = ThreadPoolExecutor(threads, "occluface")

    def results() -> Iterator[R]:
        pending = deque(pool.submit(work, item) for item in head)
        for item in items:
            pending.append(pool.submit(work, item))
            yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)
