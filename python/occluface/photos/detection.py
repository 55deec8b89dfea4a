"""Finds the faces in a photo with the best detector at hand, from any thread or forked child."""

import logging
import math
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import LifoQueue
from typing import Protocol

from occluface.errors import DetectorError, MultipleFacesError, NoFaceError
from occluface.images import Grey
from occluface.photos.face import Eyes, Face, as_complex, face_around
from occluface.photos.weights import fetch_weights

_QUICK_SIZE, _LARGEST_SIZE = 640, 1600


class Detector(Protocol):
    def detect(self, photo: Grey, longest: int) -> list[Eyes]:
        """The eyes of the faces that show in the photo at `longest` pixels across."""


def detect_faces(photo: Grey, *, small_too: bool = False) -> list[Face]:
    """The faces in an upright grey photo, the largest first.

    A large photo is searched at a reduced size. It is searched in more detail, for faces that
    are small in it, if that finds none or if `small_too` is set.
    """
    detailed = min(max(max(photo.shape) // 2, _QUICK_SIZE), _LARGEST_SIZE)
    found = [] if small_too or detailed == _QUICK_SIZE else _pool.detect(photo, _QUICK_SIZE)
    pairs = [as_complex(eyes) for eyes in found or _pool.detect(photo, detailed)]
    pairs.sort(key=lambda eyes: abs(eyes[1] - eyes[0]), reverse=True)
    return [face_around(left, right, photo.shape) for left, right in pairs]


def largest_face(photo: Grey) -> Face:
    """The largest face in a photo; raises `NoFaceError` if there is none."""
    return _at_least_one(photo)[0]


def only_face(photo: Grey) -> Face:
    """The one face in a photo; raises `NoFaceError` or `MultipleFacesError` otherwise.

    Faces under a third of the largest one's size, on a badge or a poster, do not count.
    """
    faces = _at_least_one(photo)
    faces = [face for face in faces if math.dist(*face.eyes) >= math.dist(*faces[0].eyes) / 3]
    if len(faces) > 1:
        raise MultipleFacesError(
            f"{len(faces)} faces were found where one is needed; crop the photo, or pass eyes="
        )
    return faces[0]


def _at_least_one(photo: Grey) -> list[Face]:
    if faces := detect_faces(photo):
        return faces
    raise NoFaceError("no face was found; use a photo that faces the camera, or pass eyes=")


def _choose_detector(setting: str) -> Callable[[], Detector]:
    """Returns a maker of the detectors that this value of OCCLUFACE_DETECTOR asks for."""
    try:
        from occluface.photos.viola_jones import ViolaJones
        from occluface.photos.yunet import YuNet
    except ImportError as error:
        raise DetectorError(
            f'finding faces needs OpenCV ({error}): run `pip install ".[photos]"` in a checkout '
            "of occluface, or pass eyes=, or use aligned=True (--aligned) for face crops"
        ) from error
    if setting == "viola-jones":
        return ViolaJones
    if setting:
        try:
            return partial(YuNet, Path(setting).expanduser().read_bytes())
        except OSError as error:
            raise DetectorError(
                f"OCCLUFACE_DETECTOR names {setting}, which cannot be read: {error.strerror}"
            ) from error
    try:
        return partial(YuNet, fetch_weights())
    except DetectorError as error:
        logging.getLogger("occluface").warning(
            "Finding faces with Viola-Jones, which misses more of them than YuNet: %s. "
            "Set OCCLUFACE_DETECTOR to YuNet's ONNX file, or to viola-jones to silence this.",
            error,
        )
        return ViolaJones


class _Pool:
    """Lends detectors to threads, at most one a core, because OpenCV's cannot be shared."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._idle: LifoQueue[Detector] = LifoQueue()
        self._count = 0
        self._setting: str | None = None
        self._make: Callable[[], Detector]
        self._opencv_threads: int | None = None

    def detect(self, photo: Grey, longest: int) -> list[Eyes]:
        setting = os.environ.get("OCCLUFACE_DETECTOR", "")
        with self._turn:
            if setting != self._setting:
                self._make = _choose_detector(setting)
                self._setting = setting
                self._recall()
                self._count = 0
            if self._idle.empty() and self._count < (os.cpu_count() or 1):
                detector = self._make()
                self._count += 1
            else:
                detector = self._idle.get()
        try:
            return detector.detect(photo, longest)
        finally:
            self._idle.put(detector)

    def before_fork(self) -> None:
        """Stops OpenCV's threads, for which a child would wait for ever, once they are idle."""
        self._turn.acquire()
        for detector in self._recall():
            self._idle.put(detector)
        if self._count:
            import cv2

            self._opencv_threads = cv2.getNumThreads()
            cv2.setNumThreads(1)

    def after_fork(self) -> None:
        if self._opencv_threads is not None:
            import cv2

            cv2.setNumThreads(self._opencv_threads)
            self._opencv_threads = None
        self._turn.release()

    def _recall(self) -> list[Detector]:
        return [self._idle.get() for _ in range(self._count)]


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pool.before_fork, after_in_parent=_pool.after_fork, after_in_child=_pool.after_fork
    )
