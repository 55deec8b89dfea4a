"""Which images are enrolled and which are probed. No picture is ever on both sides."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occluface.evaluation.datasets import Dataset

Chosen = NDArray[Any] | list[int]


class Split(NamedTuple):
    """Indices into a data set.

    `reference` is for Koc's selector: the enrolled images to take the mean face of, or all.
    """

    train: NDArray[np.intp]
    test: NDArray[np.intp]
    reference: NDArray[np.intp] | None = None


def random_split(data: Dataset, train: int | None = None, seed: int = 0) -> Split:
    """Enrols `train` images of each person, by default half, and probes the others.

    Copies of a picture count once. Someone with too few images is enrolled and never probed.
    """
    if train is not None and train < 1:
        raise ValueError(f"train must be 1 or more, got {train}")
    distinct = np.random.default_rng([seed, 1]).permutation(np.unique(data.originals))
    grouped = distinct[np.argsort(data.labels[distinct], kind="stable")]
    _, starts, counts = np.unique(data.labels[grouped], return_index=True, return_counts=True)
    wanted = np.maximum(counts // 2, 1) if train is None else train
    enrolled = np.arange(len(grouped)) < np.repeat(starts + wanted, counts)
    if enrolled.all():
        raise ValueError(
            f"no image is left to probe: that needs a person with {(train or 1) + 1} different "
            f"images, and the most that anyone has is {counts.max()}"
        )
    return Split(np.sort(grouped[enrolled]), np.sort(grouped[~enrolled]))


def fixed_split(
    data: Dataset, train: Chosen, test: Chosen, reference: Chosen | None = None
) -> Split:
    """The split that boolean masks or indices give, less the probes that copy an enrolled image."""
    every = np.arange(len(data.images))
    enrolled, probed = every[train], every[test]
    if len(both := np.intersect1d(enrolled, probed)):
        raise ValueError(f"image {data.names[both[0]]} would be both enrolled and probed")
    probed = probed[~np.isin(data.originals[probed], data.originals[enrolled])]
    if not (len(enrolled) and len(probed)):
        raise ValueError(
            f"the split enrols {len(enrolled)} images and probes {len(probed)} different ones; "
            "it needs some of each"
        )
    return Split(enrolled, probed, None if reference is None else every[reference])


def with_strangers(data: Dataset, split: Split, share: float, seed: int = 0) -> Split:
    """Leaves `share` of the people out of the enrolment, so that their probes are strangers'."""
    people = np.unique(data.labels[split.train])
    count = round(share * len(people))
    if not 0 < count < len(people):
        raise ValueError(
            f"a share of {share:g} makes {count} of {len(people)} people strangers; "
            "some must be strangers and some enrolled"
        )
    strangers = np.random.default_rng([seed, 2]).choice(people, count, replace=False)
    return split._replace(train=split.train[~np.isin(data.labels[split.train], strangers)])
