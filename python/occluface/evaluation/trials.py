"""Fitting one model and putting probes to it: the work that a worker does."""

from collections.abc import Iterator, Mapping
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from occluface.evaluation.occluders import Occluder
from occluface.evaluation.splits import Split
from occluface.methods.base import FaceClassifier
from occluface.methods.fusion import fuse
from occluface.methods.modular import SELECTIONS, ModularClassifier

_DISTANCES_AT_ONCE = 2**21


class Answers(NamedTuple):
    """One method's answers for a batch of probes. Without scores, ranks are 0 and scores NaN."""

    predicted: NDArray[Any]
    ranks: NDArray[np.intp]
    scores: NDArray[np.float64]
    seconds: float


class Trial(NamedTuple):
    """The answers, by method, of one fitted model under one occlusion."""

    occlusion: str
    seed: int
    fit_seconds: float
    answers: dict[str, Answers]


def sharing_a_model(methods: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Groups the methods: those that differ only in selection and fusion need one fit."""
    groups: dict[object, dict[str, Any]] = {}
    for name, method in methods.items():
        key: object = name
        if type(method) is ModularClassifier:
            key = (repr(method.get_params() | {"selection": None, "fusion": None}),)
            # A value that only `fit` would refuse must not pass for a valid one.
            if method.selection not in SELECTIONS:
                key = name
        groups.setdefault(key, {})[name] = method
    return list(groups.values())


def run_trials(
    images: NDArray[Any],
    labels: NDArray[Any],
    methods: Mapping[str, Any],
    occlusions: Mapping[str, Occluder | None],
    split: Split,
    seed: int,
) -> Iterator[Trial]:
    """Fits one group of `sharing_a_model`, and probes it under each occlusion."""
    name, method = next(iter(methods.items()))
    model, options = clone(method, safe=False), {}
    if len(methods) > 1:
        model.set_params(selection="adaptive")
    if split.reference is not None and isinstance(model, ModularClassifier):
        options["reference"] = np.isin(split.train, split.reference)
    enrolled = _for_model(model, images[split.train])
    start = perf_counter()
    model.fit(enrolled, labels[split.train], **options)
    fit_seconds = perf_counter() - start

    truth = labels[split.test]
    for occlusion, occluder in occlusions.items():
        probes = images[split.test]
        if occluder is not None:
            probes = occluder(probes, np.random.default_rng(seed))
            if probes is None or len(probes) != len(truth):
                raise ValueError(f"the occluder {occlusion} must return one image for each it gets")
        if len(methods) > 1:
            answers = _answer_by_each_rule(model, methods, probes, truth)
        else:
            answers = {name: _answer(model, _for_model(model, probes), truth)}
        yield Trial(occlusion, seed, fit_seconds, answers)


def _for_model(model: Any, images: NDArray[Any]) -> NDArray[Any]:
    if isinstance(model, BaseEstimator) and get_tags(model).input_tags.three_d_array:
        return images
    return images.reshape(len(images), -1).astype(np.float64)  # differences of uint8 wrap around


def _answer(model: Any, probes: NDArray[Any], truth: NDArray[Any]) -> Answers:
    start = perf_counter()
    if isinstance(model, FaceClassifier):
        scores = model.person_scores(probes)
        return _judge(model.classes_, scores, truth, perf_counter() - start)
    predicted = np.asarray(model.predict(probes))
    seconds = perf_counter() - start
    for scorer in ("decision_function", "predict_proba"):
        if hasattr(model, scorer) and hasattr(model, "classes_"):
            scores = getattr(model, scorer)(probes)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            if scores.shape[1] == len(model.classes_):
                return _judge(np.asarray(model.classes_), scores, truth, seconds, predicted)
    return Answers(predicted, np.zeros(len(truth), np.intp), np.full(len(truth), np.nan), seconds)


def _answer_by_each_rule(
    model: ModularClassifier,
    methods: Mapping[str, ModularClassifier],
    probes: NDArray[Any],
    truth: NDArray[Any],
) -> dict[str, Answers]:
    """Computes block distances once. Each method is charged that time, and its own fusion's."""
    selecting = [method.selection == "adaptive" for method in methods.values()]
    size = max(1, _DISTANCES_AT_ONCE // (int(np.prod(model.grid)) * len(model.classes_)))
    parts: dict[str, list[Answers]] = {name: [] for name in methods}
    for first in range(0, len(probes), size):
        faces, start = probes[first : first + size], perf_counter()
        kept = model.selected_blocks(faces) if any(selecting) else None
        distances = model.block_distances(faces, kept if all(selecting) else None)
        shared = perf_counter() - start
        for (name, method), selects in zip(methods.items(), selecting, strict=True):
            start = perf_counter()
            scores = fuse(
                distances, kept if selects else None, method.fusion, n_threads=model.n_threads
            )
            seconds = shared + perf_counter() - start
            parts[name].append(_judge(model.classes_, scores, truth[first : first + size], seconds))
    return {name: _joined(answers) for name, answers in parts.items()}


def _judge(
    people: NDArray[Any],
    scores: NDArray[np.float64],
    truth: NDArray[Any],
    seconds: float,
    predicted: NDArray[Any] | None = None,
) -> Answers:
    """Ranks the right person: first if predicted, else behind everyone who scores as well."""
    if predicted is None:
        predicted = people[scores.argmax(axis=1)]
    column = {person: index for index, person in enumerate(people.tolist())}
    right, chosen = (
        scores[np.arange(len(scores)), [column.get(person, 0) for person in who.tolist()]]
        for who in (truth, predicted)
    )
    ranks = np.where(predicted == truth, 1, np.maximum((scores >= right[:, None]).sum(axis=1), 2))
    return Answers(predicted, ranks, chosen, seconds)


def _joined(parts: list[Answers]) -> Answers:
    predicted, ranks, scores, seconds = zip(*parts, strict=True)
    return Answers(
        np.concatenate(predicted), np.concatenate(ranks), np.concatenate(scores), sum(seconds)
    )
