"""The cascades of Viola and Jones (2001) that OpenCV ships: the detector that needs no download.

One cascade alone misses a quarter of masked faces, so three vote, and a pair of eyes may speak
for a face that gets few votes. Every constant here was measured on BioID.
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from occluface.errors import DetectorError
from occluface.images import Grey
from occluface.photos.cropping import carry, warp
from occluface.photos.face import Eyes, as_complex, as_points, distinct
from occluface.photos.view import View

# Where the eyes lie in a cascade's window, as shares of its side.
_EYES_IN_WINDOW = np.array([0.315 + 0.38j, 0.685 + 0.38j])
_SURE_VOTES = 12

_LOOK_SHAPE = (64, 112)
_LOOK_EYES: Eyes = ((31.5, 32.0), (79.5, 32.0))


class ViolaJones:
    """A detector for one thread at a time."""

    def __init__(self) -> None:
        self._faces = [_load(f"frontalface_{name}") for name in ("default", "alt", "alt2")]
        self._eye = _load("eye")

    def detect(self, photo: Grey) -> list[Eyes]:
        """The eyes of every face."""
        view = View(photo).shrunk(longest=480).padded(24)
        windows = np.concatenate([_windows(face, view.pixels, 40) for face in self._faces])
        groups = _group(windows[:, :1] + windows[:, 1:] * _EYES_IN_WINDOW)
        return distinct([view.to_photo(eyes) for votes, eyes in groups if votes >= _SURE_VOTES])


def _load(name: str) -> "cv2.CascadeClassifier":
    path = Path(cv2.__file__).with_name("data") / f"haarcascade_{name}.xml"
    if not (hasattr(cv2, "CascadeClassifier") and path.exists()):
        raise DetectorError(
            "this OpenCV has no Viola-Jones cascades: install opencv-contrib-python-headless in "
            "its place, or name YuNet's weights in OCCLUFACE_DETECTOR, or pass eyes="
        )
    return cv2.CascadeClassifier(str(path))


def _windows(
    cascade: "cv2.CascadeClassifier", pixels: Grey, smallest: int, largest: int = 0
) -> NDArray[np.complex128]:
    """Every window that passes the cascade, as a row of its corner x + iy and its side."""
    found = cascade.detectMultiScale(
        pixels, 1.1, 0, minSize=(smallest,) * 2, maxSize=(largest,) * 2
    )
    rows = [(complex(x - 0.5, y - 0.5), side) for x, y, side, _ in found]
    return np.array(rows, complex).reshape(-1, 2)


def _group(pairs: NDArray[np.complex128]) -> list[tuple[int, Eyes]]:
    """Gathers pairs of eyes that agree into their count and mean, the largest group first."""
    groups = []
    while len(pairs):
        apart = np.abs(pairs[:, 1] - pairs[:, 0])
        near = np.abs(pairs[:, None] - pairs).max(axis=2) < 0.3 * apart[:, None]
        members = near[near.sum(axis=1).argmax()]
        groups.append((int(members.sum()), as_points(*pairs[members].mean(axis=0))))
        pairs = pairs[~members]
    return groups
