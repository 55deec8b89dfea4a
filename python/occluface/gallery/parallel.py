"""Walks many images in bounded memory, on several threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `map`. It runs only a little ahead, so memory is bounded and Ctrl-C is prompt."""
    items = iter(items)
    head = list(islice(items, 4 * threads))
    if threads == 1 or len(head) < 2:
        yield from map(work, chain(head, items))
        return
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    pool = ThreadPoolExecutor(threads, "occluface")
    try:
        pending = deque(pool.submit(work, item) for item in head)
        for item in items:
            pending.append(pool.submit(work, item))
            yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
