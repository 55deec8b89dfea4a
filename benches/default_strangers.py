"""How often a stranger is matched at the default threshold, and how often a member is.

python benches/default_strangers.py DATA [SEARCHES]

DATA holds yaleb/, orl/, caltech/ and baboon.png; OCCLUFACE_DETECTOR should name YuNet's weights.
SEARCHES is for each condition. The threshold was set on ORL; "margin" is how far it lies above the
score that one stranger in a hundred reaches.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from default_accuracy import Faces, Trial, index_of, orl
from face_sets import blurred, coverings, identically, shrunk
from occluface import align_face
from occluface.drawing import draw_faces
from occluface.evaluation import Block, Dataset, load_yale_b
from occluface.images import Grey
from occluface.methods.evidence import FaceIndex, Templates, make_templates
from occluface.methods.threshold import default_threshold
from photo_sets import load_caltech

RATE = 0.01
PROBES_A_GALLERY = 5


class Camera:
    """One data set, as galleries and as strangers."""

    def __init__(self, trial: Trial, root: Path) -> None:
        self.trial, self.name, self.people = trial, trial.name, trial.enrolled.people
        self.everyone = np.unique(self.people)
        self.first = np.arange(len(self.people)) == np.searchsorted(self.people, self.people)
        self.coverings = coverings(trial.data, root)

    def margins(
        self,
        searches: int,
        size: int,
        many: bool = True,
        templates: Templates | None = None,
        probes: Grey | None = None,
        others: FaceIndex | None = None,
    ) -> np.ndarray:
        """How far strangers' best scores lie above the threshold, over random galleries of `size`
        of this camera's people, beside any `others`."""
        templates = self.trial.templates if templates is None else templates
        probes = self.trial.probes.images if probes is None else probes
        rng, margins = np.random.default_rng([size, many, len(others or ())]), []
        index = others or FaceIndex()
        for _ in range(searches // PROBES_A_GALLERY):
            outsider = rng.choice(np.unique(self.trial.probes.people))
            members = rng.choice(self.everyone[self.everyone != outsider], size, replace=False)
            rows = np.isin(self.people, members) & (many | self.first)
            index.put_many(self.people[rows].tolist(), templates[rows])
            strangers = np.flatnonzero(~np.isin(self.trial.probes.people, members))
            found = index.search(probes[rng.choice(strangers, PROBES_A_GALLERY)], top=1)
            margins += [each.scores[0] - default_threshold(RATE, len(index)) for each in found]
            for member in members.tolist():
                index.remove(member)
        return np.array(margins)


def conditions(
    camera: Camera, others: FaceIndex, searches: int
) -> Iterator[tuple[str, str, np.ndarray]]:
    """The kind of each condition, its details, and its strangers' margins."""
    enrolled, probes = camera.trial.enrolled.images, camera.trial.probes.images
    most = len(camera.everyone) - 1
    worn = [occluder(probes, np.random.default_rng(0)) for occluder in camera.coverings.values()]
    covered = np.array([worn[at % len(worn)][at] for at in range(len(probes))])
    for size in sorted({1, 3, min(20, most), most}):
        for many in (False, True):
            details = f"{size} enrolled, {'many images' if many else 'one image'}"
            yield "bare", details, camera.margins(searches, size, many)
            yield "covered", details, camera.margins(searches, size, many, probes=covered)
    changes = {
        ("same covering", name): lambda faces, occluder=occluder: identically(occluder, faces, 0)
        for name, occluder in camera.coverings.items()
    } | {("soft camera", "48×40"): shrunk, ("soft camera", "σ = 1"): lambda x: blurred(x, 1)}
    for (kind, name), change in changes.items():
        changed = {"templates": make_templates(change(enrolled)), "probes": change(probes)}
        for size in (1, min(20, most)):
            yield kind, f"{name}, {size} enrolled", camera.margins(searches, size, **changed)
    for size in (1, 3, 10):
        yield "mixed cameras", f"{size} of its own", camera.margins(searches, size, others=others)


def matched(enrolled: Faces, probes: Faces, splits: int = 10) -> float:
    """The percentage of members' probes that match, with a random half of the people enrolled."""
    templates, everyone, hits = make_templates(enrolled.images), np.unique(enrolled.people), []
    for seed in range(splits):
        members = np.random.default_rng(seed).permutation(everyone)[: len(everyone) // 2]
        rows, asked = np.isin(enrolled.people, members), np.isin(probes.people, members)
        found = index_of(templates[rows], enrolled.people[rows]).search(probes.images[asked], top=1)
        hits += [
            each.people[0] == person and each.scores[0] >= default_threshold(RATE, len(members))
            for each, person in zip(found, probes.people[asked], strict=True)
        ]
    return 100 * np.mean(hits)


def load_trials(root: Path) -> list[Trial]:
    photos = load_caltech(root / "caltech")
    faces = [align_face(photo) for own in photos.values() for photo in own]
    caltech = Dataset(faces, [name for name, own in photos.items() for _ in own])
    return [
        orl(root),
        Trial("Yale B", load_yale_b(root / "yaleb"), range(1, 2), range(2, 4)),
        Trial("Caltech", caltech, range(1, 3), range(3, 99)),
        Trial("drawn", Dataset(*draw_faces(40, 8)), range(1, 4), range(4, 9)),
    ]


def main(root: Path, searches: int = 500) -> None:
    att, yale, caltech, _ = trials = load_trials(root)
    print(f"{'':24}{'matched':>8}{'searches':>9}{'%':>6}{'worst %':>9}{'margin':>8}  in")
    for trial in trials:
        others = FaceIndex()
        for place, other in enumerate(trials, 1):
            if other is not trial:
                others.put_many((1000 * place + other.enrolled.people).tolist(), other.templates)
        kinds = defaultdict(dict)
        for kind, details, margins in conditions(Camera(trial, root), others, searches):
            kinds[kind][details] = margins
        for kind, results in kinds.items():
            wrong = np.concatenate(list(results.values())) >= 0
            worst = max(np.mean(margins >= 0) for margins in results.values())
            least, where = min((-np.quantile(m, 0.99), details) for details, m in results.items())
            figures = f"{wrong.sum():8}{len(wrong):9}{100 * wrong.mean():6.2f}{100 * worst:9.1f}"
            print(f"{trial.name:9}{kind:15}{figures}{least:8.3f}  {where}", flush=True)
    images, people = yale.subsets(range(3, 4))
    covered = Faces(Block(0.3, root / "baboon.png")(images), people)
    for trial, probes in ((att, att.probes), (yale, covered), (caltech, caltech.probes)):
        print(f"{trial.name}, members matched: {matched(trial.enrolled, probes):.1f}%")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
