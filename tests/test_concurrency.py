"""The papers' classifiers among threads, forks, signals and instruction sets."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

from occluface import ModularClassifier, RegionClassifier, _core
from occluface.drawing import draw_faces
from occluface.methods.fitting import run_fit

IMAGES, LABELS = draw_faces(8, 6)
MODELS = [
    ModularClassifier(n_threads=2),
    ModularClassifier("dcva", n_threads=2),
    RegionClassifier(n_threads=2),
]


def scores(model):
    return clone(model).fit(IMAGES[::2], LABELS[::2]).person_scores(IMAGES)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_child_forked_after_the_threads_started_works(model):
    expected = scores(model)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(scores, [model]).get(timeout=120), expected)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_threads_share_a_model(model):
    fitted = clone(model).fit(IMAGES[::2], LABELS[::2])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(fitted.person_scores, np.split(IMAGES, 4)))
    assert_array_equal(np.vstack(found), scores(model))


def blas_threads():
    """Of the libraries in NumPy's and SciPy's wheels."""
    return {entry["num_threads"] for entry in threadpool_info() if "scipy" in entry["filepath"]}


@pytest.mark.skipif(not blas_threads(), reason="needs OpenBLAS")
def test_a_fit_holds_blas_to_one_thread_and_gives_it_back_though_another_outlasts_it():
    second_started, first_ended = threading.Event(), threading.Event()

    def first_fit(cancel):
        pool.submit(run_fit, second_fit)
        assert second_started.wait(60)
        return blas_threads()

    def second_fit(cancel):
        second_started.set()
        first_ended.wait(60)

    with threadpool_limits(2, "blas"):
        with ThreadPoolExecutor(1) as pool:
            during = run_fit(first_fit)
            first_ended.set()
        assert (during, blas_threads()) == ({1}, {2})


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_returns_at_once_and_cancels_the_native_fit(request):
    # A test run in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    interrupted, ended = threading.Event(), Future()

    def fit(cancel):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        interrupted.wait(60)
        try:
            ended.set_result(
                _core.ModularModel.fit("lrc", IMAGES, LABELS, [(0, 0, 9, 9)], 1, cancel)
            )
        except InterruptedError as error:
            ended.set_exception(error)

    with pytest.raises(KeyboardInterrupt):
        run_fit(fit)
    interrupted.set()
    with pytest.raises(InterruptedError):
        ended.result(60)


def test_the_gil_is_released_while_distances_are_computed():
    model = ModularClassifier(n_threads=1).fit(IMAGES, LABELS)._model
    probes = np.tile(IMAGES, (20, 1, 1))
    wanted = np.ones((len(probes), 20), bool)
    model.distances(probes[:1], wanted[:1], 1)
    finished = []
    worker = threading.Thread(target=lambda: finished.append(model.distances(probes, wanted, 1)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that the worker keeps the GIL unless it lets go
    try:
        worker.start()
        ran_meanwhile = not finished
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert ran_meanwhile


def test_the_portable_level_reads_this_level_s_pickles_and_agrees():
    script = """
import pickle, sys
from occluface import _core
models, images = pickle.load(sys.stdin.buffer)
scores = [model.person_scores(images) for model in models]
pickle.dump((_core.simd_level(), scores), sys.stdout.buffer)
"""
    models = [clone(model).fit(IMAGES[::2], LABELS[::2]) for model in MODELS]
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((models, IMAGES[1::2])),
        env=os.environ | {"OCCLUFACE_SIMD": "portable"},
    )
    level, found = pickle.loads(output)
    expected = [model.person_scores(IMAGES[1::2]) for model in models]
    assert level == "portable"
    assert_array_equal(found[0], expected[0])  # LRC is exact
    assert_allclose(found, expected, rtol=1e-5)


def test_omp_num_threads_is_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3,2")
    assert (_core.thread_count(None), _core.thread_count(5)) == (3, 5)
