"""Runs a native fit so that Ctrl-C stops it, and so that BLAS does not compete for the cores."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from occluface import _core

Model = TypeVar("Model")

_limiting_blas = threading.Lock()


def run_fit(fit: Callable[[_core.Cancel], Model]) -> Model:
    """Returns `fit(cancel)`.

    LAPACK cannot be interrupted, so the work runs on another thread while this one waits, where
    signals reach it. An abandoned fit ends after the decomposition that it is in.
    """
    cancel = _core.Cancel()
    worker = ThreadPoolExecutor(1, thread_name_prefix="occluface-fit")
    # The limit is set here, since threadpoolctl heeds only the thread that last set one.
    with _one_blas_thread():
        try:
            model = worker.submit(fit, cancel)
            # A signal does not always wake a wait: it may come just before, or to another thread.
            while wait([model], timeout=0.1).not_done:
                pass
            return model.result()
        finally:
            cancel.set()
            worker.shutdown(wait=False)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is global. A second fit leaves it alone, or it would later restore the first's."""
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting_blas.release()


@cache
def _libraries() -> Any:
    """Finding the loaded libraries takes longer than a small fit, so it is done once."""
    import_module("scipy.linalg")
    return ThreadpoolController()
