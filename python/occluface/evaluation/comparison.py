"""Several methods, occlusions and seeds, on identical probes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, starmap
from math import isfinite
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from occluface.evaluation.datasets import Dataset, Progress
from occluface.evaluation.metrics import Row
from occluface.evaluation.occluders import Occluder
from occluface.evaluation.splits import Split, fixed_split, random_split, with_strangers
from occluface.evaluation.trials import Trial, run_trials, sharing_a_model
from occluface.methods.robust import RobustClassifier


def compare(
    methods: Mapping[str, Any] | Sequence[Any],
    data: Dataset | tuple[Any, ...],
    occlusions: Mapping[str, Occluder | None] | Sequence[Occluder | None] = (None,),
    seeds: Iterable[int] = (0,),
    *,
    split: Split | int | None = None,
    strangers: float = 0,
    n_jobs: int | None = None,
    progress: Progress = lambda work, _: work,
) -> list[Row]:
    """Runs every method under every occlusion and seed, and returns a row for each answer.

    `methods` are unfitted scikit-learn classifiers; those that do not take images get rows of
    `float64` pixels, 0 to 255. `data` is a `Dataset` or `(images, labels)`. An occlusion of `None`
    leaves the probes bare. Methods and occlusions may come in dicts, to name them.

    `split` is a `Split`, or how many images of each person to enrol at random (by default half).
    `strangers` is the share of people to leave out of the enrolment. A seed decides both, and each
    occluder is called with `np.random.default_rng(seed)`. For curves, and for ranks past the first,
    pass `RobustClassifier(exhaustive=True)`: by default it estimates most people's scores.

    Each model and seed is a joblib task. On a Dask cluster, call this within
    `joblib.parallel_config(backend="dask", scatter=[data.images])`.
    """
    data = data if isinstance(data, Dataset) else Dataset(*data)
    methods, occlusions = _named(methods, "methods"), _named(occlusions, "occlusions")
    for name, method in methods.items():
        if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
            raise ValueError(
                f"{name} is not a classifier: it must be an object with fit and predict"
            )
        if not isinstance(method, RobustClassifier):
            data.require_one_size(name)
    for name, occluder in occlusions.items():
        if isinstance(occluder, type) or not (occluder is None or callable(occluder)):
            raise ValueError(
                f"{name} is not an occluder: it must be None, an object such as Mask(), "
                "or a function of (images, rng)"
            )
    if not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be several, such as range(3) or [7]; got {seeds!r}")
    splits = {int(seed): _split(data, split, strangers, seed) for seed in seeds}
    if not splits:
        raise ValueError("seeds must hold at least one seed")

    # The images are an argument by themselves, since only then does Dask see that it has them.
    tasks = [
        (data.images, data.labels, group, occlusions, chosen, seed)
        for group in sharing_a_model(methods)
        for seed, chosen in splits.items()
    ]
    if effective_n_jobs(n_jobs) == 1:  # lazily, so that progress moves with each occlusion
        results = starmap(run_trials, tasks)
    else:
        results = Parallel(n_jobs, return_as="generator")(delayed(_run)(*task) for task in tasks)

    rows: dict[tuple[str, str], list[Row]] = {(m, o): [] for m in methods for o in occlusions}
    for trial in progress(chain.from_iterable(results), len(tasks) * len(occlusions)):
        for name in trial.answers:
            rows[name, trial.occlusion] += _rows(data, splits[trial.seed], trial, name)
    return list(chain.from_iterable(rows.values()))


def _run(*task: Any) -> list[Trial]:
    return list(run_trials(*task))


def _named(things: Mapping[str, Any] | Sequence[Any], what: str) -> dict[str, Any]:
    if not isinstance(things, Mapping | list | tuple) or not things:
        raise ValueError(f"{what} must be a list or dict with at least one entry, got {things!r}")
    if isinstance(things, Mapping):
        return dict(things)
    named: dict[str, Any] = {}
    for thing in things:
        name = (
            "none" if thing is None else getattr(thing, "__name__", " ".join(repr(thing).split()))
        )
        named[f"{name} #{len(named) + 1}" if name in named else name] = thing
    return named


def _split(data: Dataset, split: Split | int | None, strangers: float, seed: int) -> Split:
    split = (
        fixed_split(data, *split) if isinstance(split, tuple) else random_split(data, split, seed)
    )
    return with_strangers(data, split, strangers, seed) if strangers else split


def _rows(data: Dataset, split: Split, trial: Trial, method: str) -> Iterator[Row]:
    predicted, ranks, scores, seconds = trial.answers[method]
    truth = data.labels[split.test]
    known = np.isin(truth, data.labels[split.train])
    columns = (data.names[split.test], truth, known, predicted, ranks * known, scores)
    for probe, label, enrolled, answer, rank, score in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        yield {
            "method": method,
            "occlusion": trial.occlusion,
            "seed": trial.seed,
            "probe": probe,
            "label": label,
            "enrolled": enrolled,
            "predicted": answer,
            "correct": answer == label,
            "rank": rank or None,
            "score": score if isfinite(score) else None,
            "fit_seconds": trial.fit_seconds,
            "predict_seconds": seconds / len(truth),
        }
