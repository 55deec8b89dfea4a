"""Runs a native fit so that Ctrl-C stops it, and so that BLAS does not compete for the cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads the BLAS that is to be limited)
from threadpoolctl import ThreadpoolController

from occluface import _core

Model = TypeVar("Model")


def run_fit(fit: Callable[[_core.Cancel], Model]) -> Model:
    """Returns `fit(cancel)`.

    LAPACK cannot be interrupted, so the work runs on another thread while this one waits, where
    signals reach it. An abandoned fit ends after the decomposition that it is in.
    """

    def work() -> Model:
        with _blas_limit.held():
            return fit(cancel)

    cancel = _core.Cancel()
    worker = ThreadPoolExecutor(1, thread_name_prefix="occluface-fit")
    try:
        model = worker.submit(work)
        # A signal does not always wake a wait: it may come just before, or go to another thread.
        while wait([model], timeout=0.1).not_done:
            pass
        return model.result()
    finally:
        cancel.set()
        worker.shutdown(wait=False)


class _BlasLimit:
    """Holds BLAS to one thread. That is global, so the last of overlapping fits restores it."""

    def __init__(self) -> None:
        self._controller = ThreadpoolController()
        self._restore = ExitStack()
        self.forget_holders()

    def forget_holders(self) -> None:
        """A forked child has none of the threads that held the lock or the limit."""
        self._lock = threading.Lock()
        self._holders = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._restore.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._restore.close()


_blas_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.forget_holders)
