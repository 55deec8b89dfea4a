"""The default method's accuracy, and what the cases that mislead other methods cost it.

python benches/default_accuracy.py DATA [table] [coverings] [blur] [fairness] [degraded] [shortlist]

DATA holds yaleb/, orl/ and baboon.png.
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_sets import DEGRADATIONS, blurred, coverings, identically, jittered
from occluface.evaluation import Block, Dataset, Mask, load_orl, load_yale_b
from occluface.images import Grey
from occluface.methods.evidence import FaceIndex, Templates, make_templates
from occluface.methods.threshold import default_threshold

Figures = Iterator[tuple[str, float]]


class Faces(NamedTuple):
    images: Grey
    people: np.ndarray


class Trial:
    """Some of a data set's subsets enrolled, and others probed."""

    def __init__(self, name: str, data: Dataset, enrolled: range, probed: range) -> None:
        self.name, self.data = name, data
        self.enrolled, self.probes = self.subsets(enrolled), self.subsets(probed)

    def subsets(self, numbers: range) -> Faces:
        """Those images, person by person."""
        people = np.unique(self.data.labels, return_inverse=True)[1]
        order = np.argsort(people, kind="stable")
        chosen = order[np.isin(self.data.subsets[order], numbers)]
        return Faces(self.data.images[chosen], people[chosen])

    @cached_property
    def templates(self) -> Templates:
        return make_templates(self.enrolled.images)

    @cached_property
    def index(self) -> FaceIndex:
        return index_of(self.templates, self.enrolled.people)

    def accuracy(self, probes: Grey, index: FaceIndex | None = None, among=slice(None)) -> float:
        found = (index or self.index).scores(probes[among]).argmax(axis=1)
        return 100 * np.mean(found == self.probes.people[among])


def index_of(templates: Templates, people: np.ndarray) -> FaceIndex:
    index = FaceIndex()
    index.put_many(people.tolist(), templates)
    return index


def yale_b(root: Path) -> Trial:
    return Trial("Yale B", load_yale_b(root / "yaleb"), range(1, 3), range(3, 4))


def orl(root: Path) -> Trial:
    return Trial("ORL", load_orl(root / "orl"), range(1, 6), range(6, 11))


def table(root: Path, yale: Trial, orl: Trial, seeds: int = 3) -> Figures:
    """Percent right: the mean over the seeds."""

    def mean(trial: Trial, change) -> float:
        return np.mean([trial.accuracy(change(trial.probes.images, seed)) for seed in range(seeds)])

    block = {share: Block(share / 100, root / "baboon.png") for share in (30, 50, 80, 90)}
    for share in block:
        yield f"Yale B, {share}% covered", mean(yale, block[share])
    yield (
        "Yale B, 30% covered, askew",
        mean(yale, lambda x, seed: block[30](jittered(x, seed), seed)),
    )
    for subset in (4, 5):
        images, people = yale.subsets(range(subset, subset + 1))
        yield (
            f"Yale B, subset {subset}",
            100 * np.mean(yale.index.scores(images).argmax(1) == people),
        )
    yield "ORL, clean", orl.accuracy(orl.probes.images)
    yield "ORL, white mask", mean(orl, Mask(225))
    yield "ORL, black mask", mean(orl, Mask(25))


def shared_coverings(root: Path, trial: Trial, seed: int = 0) -> Figures:
    """Points that the others lose under a covering when some are enrolled in the same pixels."""
    images, people = trial.enrolled
    order = np.random.default_rng(seed).permutation(people.max() + 1)
    for name, occluder in coverings(trial.data, root).items():
        probes = identically(occluder, trial.probes.images, seed)
        right = trial.index.scores(probes).argmax(axis=1) == trial.probes.people
        for count in (1, 3, len(order) // 2):
            wearers, templates = np.isin(people, order[:count]), trial.templates.copy()
            templates[wearers] = make_templates(identically(occluder, images[wearers], seed))
            others = ~np.isin(trial.probes.people, order[:count])
            now = trial.accuracy(probes, index_of(templates, people), others)
            yield f"{trial.name}, {name} on {count}", 100 * right[others].mean() - now


def blurred_enrolment(trial: Trial, step: int = 4) -> Figures:
    """The share of others' blurred probes that one blurred person takes, over every `step`th."""
    images, people = trial.enrolled
    probes, taken = blurred(trial.probes.images), []
    for person in range(0, people.max() + 1, step):
        index = index_of(trial.templates, people)
        index.put(person, make_templates(blurred(images[people == person])))
        found = index.scores(probes[trial.probes.people != person]).argmax(axis=1)
        taken.append(100 * np.mean(found == person))
    yield f"{trial.name}, taken by one blurred person, mean", np.mean(taken)
    yield f"{trial.name}, taken by one blurred person, most", np.max(taken)


def fairness(trial: Trial, probes: Grey) -> Figures:
    """Points that people with one image lose when the others have seven instead of one."""
    people = trial.enrolled.people
    rank = np.arange(len(people)) - np.searchsorted(people, people)
    equal = index_of(trial.templates[rank == 0], people[rank == 0])
    losses = []
    for part in range(4):
        kept = (rank == 0) | (rank < 7) & (people % 4 != part)
        few, unequal = (
            trial.probes.people % 4 == part,
            index_of(trial.templates[kept], people[kept]),
        )
        losses.append(trial.accuracy(probes, equal, few) - trial.accuracy(probes, unequal, few))
    yield f"{trial.name}, one image beside seven", np.mean(losses)


def degraded(trial: Trial) -> Figures:
    """Points lost when the probes are degraded."""
    clean = trial.accuracy(trial.probes.images)
    for name, change in DEGRADATIONS.items():
        yield f"{trial.name}, {name}", clean - trial.accuracy(change(trial.probes.images))


def short_list(trial: Trial, probes: dict[str, Grey], others: int) -> Figures:
    """What the short list loses of the exhaustive search's right answers, and of its matches.

    Half of the people are enrolled. The pictures of the other half, plain and mirrored and moved by
    a pixel, each stand for one of `others` more people.
    """
    faces, people = trial.subsets(range(11))
    faces = np.concatenate([faces[people % 2 == 1], faces[people % 2 == 1, :, ::-1]])
    shifts = [(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)][: 1 + others // len(faces)]
    faces = np.concatenate([np.roll(faces, shift, axis=(1, 2)) for shift in shifts])
    members, asked = trial.enrolled.people % 2 == 0, trial.probes.people % 2 == 0
    index = index_of(trial.templates[members], trial.enrolled.people[members] // 2)
    crowd = make_templates(np.random.default_rng(0).permutation(faces)[:others])
    index.put_many(range(len(index), len(index) + others), crowd)
    truth, threshold = trial.probes.people[asked] // 2, default_threshold(0.01, len(index))
    for name, images in probes.items():
        full = index.scores(images[asked], exhaustive=True)
        lost = index.scores(images[asked]).argmax(axis=1) != truth
        right = full.argmax(axis=1) == truth
        for kind, among in (("right", right), ("matches", right & (full.max(axis=1) >= threshold))):
            yield (
                f"{trial.name} + {others}, {name}, lost of {among.sum()} {kind}",
                lost[among].sum(),
            )


def main(root: Path, wanted: list[str]) -> None:
    yale, att = both = yale_b(root), orl(root)
    seven = Trial("ORL", att.data, range(1, 8), range(8, 11))
    covered = Block(0.3, root / "baboon.png")
    parts = {
        "table": [table(root, yale, att)],
        "coverings": [shared_coverings(root, trial) for trial in both],
        "blur": [blurred_enrolment(trial) for trial in both],
        "fairness": [
            fairness(yale, covered(yale.probes.images)),
            fairness(seven, seven.probes.images),
        ],
        "degraded": [degraded(trial) for trial in both],
        "shortlist": [
            short_list(
                trial,
                {
                    "bare": trial.probes.images,
                    "covered": covered(trial.probes.images),
                    "covered, askew": covered(jittered(trial.probes.images, 1)),
                },
                others,
            )
            for others in (100, 1900)
            for trial in (yale, Trial("ORL", att.data, range(1, 2), range(2, 11)))
        ],
    }
    for part in wanted or parts:
        for figures in parts[part]:
            for name, value in figures:
                print(f"{name:56}{value:6.1f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
