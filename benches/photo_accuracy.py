"""Accuracy from photo to answer, on Caltech Faces 1999 and BioID.

python benches/photo_accuracy.py DATA [--detector yunet|viola-jones]

DATA holds caltech/ (a folder a person), bioid/ and yunet/. Each person's first two photos are
enrolled and the rest are probed. A missed face counts as wrong.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from occluface import Gallery, Match
from occluface.images import Grey
from occluface.photos import Eyes, crop_face, detect_faces, register
from occluface.photos.weights import FILE_NAME
from photo_sets import load_bioid, load_caltech, with_mask, with_sunglasses

DETECTORS = ("yunet", "viola-jones")
COVERINGS: dict[str, Callable[[Grey, Eyes], Grey]] = {
    "clean": lambda photo, eyes: photo,
    "mask": with_mask,
    "sunglasses": with_sunglasses,
}
ENROLLED = 2


class Shot(NamedTuple):
    """A photo, and what a detector made of it. Detecting once lets many galleries search it."""

    person: str
    photo: Grey
    eyes: Eyes | None


class Caltech:
    """The photos, with the eyes that YuNet finds while they are bare: coverings are drawn there."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.people = load_caltech(data / "caltech")
        probes = [(name, p) for name, photos in self.people.items() for p in photos[ENROLLED:]]
        eyes = largest_eyes([photo for _, photo in probes], data, "yunet")
        self.bare = [Shot(*probe, found) for probe, found in zip(probes, eyes, strict=True)]

    def probes(self, detector: str, covering: str) -> list[Shot]:
        photos = [COVERINGS[covering](photo, eyes) for _, photo, eyes in self.bare]
        found = zip(self.bare, photos, largest_eyes(photos, self.data, detector), strict=True)
        return [Shot(bare.person, photo, eyes) for bare, photo, eyes in found]

    def gallery(self, detector: str, names: tuple[str, ...] = ()) -> Gallery:
        gallery = Gallery()
        with using(self.data, detector):
            gallery.enroll_many({n: self.people[n][:ENROLLED] for n in names or self.people})
        return gallery

    def halves(self, detector: str, splits: int = 3) -> Iterator[Gallery]:
        """Galleries of half the people: both halves of each seeded split."""
        for seed in range(splits):
            names = np.random.default_rng(seed).permutation(list(self.people))
            for half in np.array_split(names, 2):
                yield self.gallery(detector, tuple(half.tolist()))


def using(data: Path, detector: str) -> AbstractContextManager[object]:
    setting = str(data / "yunet" / FILE_NAME) if detector == "yunet" else detector
    return patch.dict(os.environ, OCCLUFACE_DETECTOR=setting)


def largest_eyes(photos: list[Grey], data: Path, detector: str) -> list[Eyes | None]:
    with using(data, detector), ThreadPoolExecutor(os.cpu_count()) as pool:
        return [faces[0].eyes if faces else None for faces in pool.map(detect_faces, photos)]


def answers(gallery: Gallery, shots: list[Shot]) -> list[tuple[str, Match]]:
    """The true name and the gallery's answer, for each shot in which a face was found."""
    return [(name, gallery.identify(photo, eyes=eyes)) for name, photo, eyes in shots if eyes]


def right_and_matched(gallery: Gallery, shots: list[Shot]) -> tuple[float, float]:
    """The percentages whose best candidate is right, and that are also matches."""
    right = [
        m for name, m in answers(gallery, shots) if m.candidates and m.candidates[0][0] == name
    ]
    return 100 * len(right) / len(shots), 100 * sum(map(bool, right)) / len(shots)


def strangers_matched(galleries: list[Gallery], shots: list[Shot]) -> tuple[int, int]:
    """How many searches by people who are not enrolled end in a match, and how many there are."""
    matches = [
        bool(match)
        for gallery in galleries
        for _, match in answers(gallery, [shot for shot in shots if shot.person not in gallery])
    ]
    return sum(matches), len(matches)


def jittered(shots: list[Shot], seed: int = 0) -> list[Shot]:
    """Moves each eye by 10% of the eye distance, in a random direction."""
    rng, moved = np.random.default_rng(seed), []
    for shot in shots:
        eyes, angles = np.array(shot.eyes), rng.uniform(0, 2 * np.pi, 2)
        eyes += 0.1 * np.linalg.norm(eyes[1] - eyes[0]) * np.c_[np.cos(angles), np.sin(angles)]
        moved.append(shot._replace(eyes=tuple(map(tuple, eyes))))
    return moved


def bioid_eyes(data: Path, detector: str) -> tuple[float, float]:
    """The percentages of photos with both eyes within 10%: as detected, and after registration."""
    photos, truths = zip(*load_bioid(data / "bioid"), strict=True)
    hits = np.zeros(2)
    found = largest_eyes(list(photos), data, detector)
    for photo, truth, eyes in zip(photos, np.array(truths), found, strict=True):
        if eyes:
            misses = np.linalg.norm([eyes, register(crop_face(photo, eyes)).eyes] - truth, axis=2)
            hits += misses.max(axis=1) <= 0.1 * np.linalg.norm(truth[1] - truth[0])
    detected, registered = 100 * hits / len(photos)
    return detected, registered


def report(caltech: Caltech, detector: str) -> None:
    [other] = set(DETECTORS) - {detector}
    gallery, foreign = caltech.gallery(detector), caltech.gallery(other)
    halves = list(caltech.halves(detector))
    print(f"\n{detector}: {len(caltech.bare)} probes of {len(gallery)} people, in percent")
    print(f"{'':12}  found  right  matched  strangers matched  right if enrolled by {other}")
    for covering in COVERINGS:
        shots = caltech.probes(detector, covering)
        found = 100 * np.mean([shot.eyes is not None for shot in shots])
        right, matched = right_and_matched(gallery, shots)
        strangers = "{} of {}".format(*strangers_matched(halves, shots))
        crossed, _ = right_and_matched(foreign, shots)
        print(f"{covering:12}{found:7.1f}{right:7.1f}{matched:9.1f}{strangers:>19}{crossed:7.1f}")
    if detector == "yunet":
        right, matched = right_and_matched(gallery, jittered(caltech.bare))
        print(f"{'eyes 10% off':19}{right:7.1f}{matched:9.1f}")
    within = bioid_eyes(caltech.data, detector)
    print("BioID, both eyes within 10%: {:.1f} as detected, {:.1f} registered".format(*within))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", choices=DETECTORS, default="yunet")
    arguments = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    report(Caltech(arguments.data), arguments.detector)
