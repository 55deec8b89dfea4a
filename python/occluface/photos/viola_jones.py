"""The cascades of Viola and Jones (2001) that OpenCV ships: the detector that needs no download.

One cascade alone misses a quarter of masked faces, so three vote, and a pair of eyes may speak
for a face that gets few votes. The geometry and the votes needed were set on BioID.
"""

from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from occluface.errors import DetectorError
from occluface.images import Grey
from occluface.photos.cropping import carry, warp
from occluface.photos.face import Eyes, as_points, distinct, overlap
from occluface.photos.view import View

# Where the eyes lie in a face cascade's window, and the pupil in the eye cascade's, as x + iy in
# shares of the window's side.
_EYES_IN_WINDOW = np.array([0.324 + 0.366j, 0.676 + 0.366j])
_PUPIL_IN_WINDOW = 0.55 + 0.52j

# How many windows must agree.
_LIKELY_FACE, _SURE_FACE, _LIKELY_EYE = 12, 30, 3

_VOTE_SHAPE = (104, 104)
_VOTE_EYES: Eyes = ((41.0, 44.0), (62.0, 44.0))
_LOOK_SHAPE = (64, 112)
_LOOK_EYES: Eyes = ((31.5, 32.0), (79.5, 32.0))


class ViolaJones:
    """A detector for one thread at a time."""

    def __init__(self) -> None:
        self._face_cascades = [_load(f"frontalface_{name}") for name in ("alt2", "alt", "default")]
        self._eye_cascade = _load("eye")

    def detect(self, photo: Grey, longest: int) -> list[Eyes]:
        """The eyes of every sure face, or failing that of the likeliest one."""
        whole = View(photo).shrunk(longest)
        coarse = whole.shrunk(longest * 7 // 16).padded(12)
        # One cascade proposes and all vote, which is far cheaper than three full searches. The
        # thumbnail is for tight crops, which lack the surroundings that a window takes in.
        proposals = [
            eyes
            for view in (coarse, whole.shrunk(longest=48).padded(16))
            for _, eyes in _faces(self._face_cascades[:1], view, smallest=20)
        ]
        faces: list[tuple[int, Eyes]] = []
        for eyes in proposals:
            if not any(overlap(eyes, sure) for sure in _with_votes(faces, _SURE_FACE)):
                faces += self._vote(photo, eyes)
        found = (
            _with_votes(faces, _SURE_FACE)
            or _with_votes(self._eye_pairs(whole.shrunk(longest=480)), _LIKELY_EYE)[:1]
            or _with_votes(faces, _LIKELY_FACE)[:1]
        )
        return distinct([self._look_again(photo, eyes) for eyes in distinct(found)])

    def _vote(self, photo: Grey, eyes: Eyes) -> list[tuple[int, Eyes]]:
        close = View(warp(photo, eyes, _VOTE_EYES, _VOTE_SHAPE))
        if len(_windows(self._face_cascades[0], close.pixels, smallest=44)) < 2:
            return []
        faces = _faces(self._face_cascades, close, smallest=44)
        return [(votes, carry(found, _VOTE_EYES, eyes)) for votes, found in faces]

    def _eye_pairs(self, view: View) -> list[tuple[int, Eyes]]:
        """Every two eyes that are alike in size, about level, and a fitting distance apart."""
        windows = _windows(self._eye_cascade, view.pixels, 20)
        windows[:, 0] += windows[:, 1] * _PUPIL_IN_WINDOW
        pairs = []
        eyes = _group(windows, reach=0.35 * windows[:, 1].real)
        for (votes, (left, side)), (other_votes, (right, other_side)) in permutations(eyes, 2):
            gap = (right - left) / abs(side + other_side) * 2
            if 0.7 < abs(side / other_side) < 1.4 and 1.1 < gap.real < 2.3 and abs(gap.imag) < 0.5:
                pairs.append((min(votes, other_votes), view.to_photo(as_points(left, right))))
        return pairs

    def _look_again(self, photo: Grey, eyes: Eyes) -> Eyes:
        """Better eye points, if both eyes show in a close-up. A window says nothing of a tilt."""
        close = View(warp(photo, eyes, _LOOK_EYES, _LOOK_SHAPE))
        for found in _with_votes(self._eye_pairs(close), _LIKELY_EYE):
            if np.abs(np.subtract(found, _LOOK_EYES)).max() < 12:
                return carry(found, _LOOK_EYES, eyes)
        return eyes


def _load(name: str) -> "cv2.CascadeClassifier":
    path = Path(cv2.__file__).with_name("data") / f"haarcascade_{name}.xml"
    if not (hasattr(cv2, "CascadeClassifier") and path.exists()):
        raise DetectorError(
            "this OpenCV has no Viola-Jones cascades: install opencv-contrib-python-headless in "
            "its place, or name YuNet's weights in OCCLUFACE_DETECTOR, or pass eyes="
        )
    return cv2.CascadeClassifier(str(path))


def _faces(
    cascades: "list[cv2.CascadeClassifier]", view: View, smallest: int
) -> list[tuple[int, Eyes]]:
    """Each face that the cascades see, with the number of windows that agree on it."""
    windows = np.concatenate([_windows(cascade, view.pixels, smallest) for cascade in cascades])
    pairs = windows[:, :1] + windows[:, 1:] * _EYES_IN_WINDOW
    groups = _group(pairs, reach=0.11 * windows[:, 1].real)
    return [(votes, view.to_photo(as_points(*pair))) for votes, pair in groups]


def _windows(
    cascade: "cv2.CascadeClassifier", pixels: Grey, smallest: int
) -> NDArray[np.complex128]:
    """Every window that passes the cascade, as a row of its corner x + iy and its side."""
    found = cascade.detectMultiScale(pixels, 1.1, minNeighbors=0, minSize=(smallest, smallest))
    # Sorted, because OpenCV's threads deliver them in any order.
    rows = [(complex(x - 0.5, y - 0.5), side) for x, y, side, _ in sorted(map(tuple, found))]
    return np.array(rows, complex).reshape(-1, 2)


def _group(
    rows: NDArray[np.complex128], reach: NDArray[np.float64]
) -> list[tuple[int, NDArray[np.complex128]]]:
    """Gathers rows that lie within `reach` of a central one, and gives their count and mean."""
    near = np.array([np.abs(rows - row).max(axis=1) for row in rows]) < reach[:, None]
    neighbours, free = near.sum(axis=1), np.ones(len(rows), bool)
    groups = []
    for centre in np.argsort(-neighbours, kind="stable"):
        if free[centre]:
            members = near[centre] & free
            groups.append((int(members.sum()), rows[members].mean(axis=0)))
            free &= ~members
    return groups


def _with_votes(candidates: list[tuple[int, Eyes]], least: int) -> list[Eyes]:
    """The candidates with at least so many votes, the best first."""
    return [eyes for votes, eyes in sorted(candidates, reverse=True) if votes >= least]
