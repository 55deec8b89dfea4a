"""Each method beside its peer on this machine: what `occluface bench` reports."""

import pickle
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from occluface.benchmark.baselines import NumpyModular, NumpyRegions
from occluface.benchmark.timing import pause_for, side_by_side
from occluface.benchmark.workloads import draw_workload
from occluface.evaluation.peers import LBPH, opencv_face
from occluface.methods.evidence import FACE_SHAPE
from occluface.methods.modular import METHODS, ModularClassifier
from occluface.methods.regions import PORTRAIT_SHAPE, RegionClassifier
from occluface.methods.robust import RobustClassifier

BATCH = 100


class Contest(NamedTuple):
    """One of our methods, then its peer if there is one, and the size of their images."""

    models: dict[str, Any]
    shape: tuple[int, int]


class Result(NamedTuple):
    """What was measured of one model."""

    name: str
    fit_seconds: float
    median_seconds: float  # for one probe
    p99_seconds: float
    probes_per_second: float  # in a batch
    model_bytes: int
    times_as_fast: float | None  # as its peer, in a batch


def contests(threads: int) -> Iterator[Contest]:
    """The default method against LBPH where OpenCV has it, and the papers' against NumPy."""
    default = {"robust": RobustClassifier(n_threads=threads)}
    try:
        opencv_face()
    except ImportError:
        yield Contest(default, FACE_SHAPE)
    else:
        yield Contest({**default, "OpenCV's LBPH": LBPH()}, FACE_SHAPE)
    for method in METHODS:
        ours = ModularClassifier(method, n_threads=threads)
        yield Contest({method: ours, f"{method} in NumPy": NumpyModular(method)}, FACE_SHAPE)
    regions = RegionClassifier(n_threads=threads)
    yield Contest({"regions": regions, "regions in NumPy": NumpyRegions()}, PORTRAIT_SHAPE)


def measure(
    contest: Contest, people: int, images: int, threads: int, seconds: float
) -> list[Result]:
    """Times single probes for about `seconds` a model, and fits and batches for less."""
    work = draw_workload(people, images, contest.shape, BATCH)
    singles = cycle(work.probes[:, None])
    models, time = contest.models.items(), partial(side_by_side, pause=pause_for(threads))
    with threadpool_limits(threads, "blas"):
        fit = time(
            {name: partial(model.fit, work.images, work.labels) for name, model in models}, 0
        )
        single = time(
            {name: partial(_predict_next, model, singles) for name, model in models}, seconds
        )
        batch = time(
            {name: partial(model.predict, work.probes) for name, model in models}, seconds / 2
        )

    ours, *peers = contest.models
    return [
        Result(
            name,
            fit[name].median,
            single[name].median,
            single[name].p99,
            BATCH / batch[name].median,
            _size(model),
            batch[peers[0]].median / batch[name].median if peers and name == ours else None,
        )
        for name, model in models
    ]


def _predict_next(model: Any, probes: Iterator[Any]) -> object:
    return model.predict(next(probes))


def _size(model: Any) -> int:
    if isinstance(model, LBPH):  # which cannot be pickled
        return sum(histogram.nbytes for histogram in model.recogniser_.getHistograms())
    return len(pickle.dumps(model))
