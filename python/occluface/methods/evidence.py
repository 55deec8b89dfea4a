"""The default method, block evidence, as an index of people that needs no scikit-learn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from occluface import _core
from occluface.images import Grey

FACE_SHAPE: tuple[int, int] = _core.FACE_SHAPE
TEMPLATE_BYTES: int = _core.TEMPLATE_BYTES
TEMPLATE_VERSION = 1
"""Raise it whenever a face's template, the scale of the scores or the default threshold changes:
stored templates are then rebuilt, and stored calibrations set aside."""

Templates = NDArray[np.uint8]

_PROBLEMS = {
    "flat": "the face is flat, with almost no contrast",
    "blurred": "the face is too blurred",
    "noise": "the picture is noise",
    "faceless": "the picture does not look like a face",
}


class Finding(NamedTuple):
    """The people most like one probe."""

    people: list[int]
    """Best first."""
    scores: list[float]
    """On the scale of `threshold.default_threshold`."""
    block_evidence: NDArray[np.float32]
    """(10, 8): each block's share of the best score."""
    best_image: int
    """Which of the best person's templates agrees best."""
    problem: str | None
    """Why the probe is unusable, if it is."""


def make_templates(faces: Sequence[Grey] | Grey, n_threads: int | None = None) -> Templates:
    """A row of `TEMPLATE_BYTES` for each face, of any size. It depends on that face alone."""
    return _core.make_templates(list(faces), n_threads)


def quality_problem(face: Grey) -> str | None:
    """Why a face is unfit to enrol, if it is."""
    return _PROBLEMS.get(_core.enrolment_problem(face) or "")


class FaceIndex:
    """People, by number, who can be added, removed and searched.

    Threads may share it, and it works after a fork. A search sees it as it was when it began.
    """

    def __init__(self, register: bool = True, n_threads: int | None = None) -> None:
        self.register = register
        self.n_threads = n_threads
        self._native = _core.Index()

    def __len__(self) -> int:
        return len(self._native)

    def __getstate__(self) -> tuple[int, bool, int | None, list[int], Templates]:
        return TEMPLATE_VERSION, self.register, self.n_threads, *self._native.contents()

    def __setstate__(self, state: tuple[int, bool, int | None, list[int], Templates]) -> None:
        version, self.register, self.n_threads, people, templates = state
        if version != TEMPLATE_VERSION:
            raise ValueError("This model was pickled by another release of occluface: fit again.")
        self._native = _core.Index()
        self.put_many(people, templates)

    def put(self, person: int, templates: Templates) -> None:
        """Adds or replaces a person. Duplicate templates count once."""
        self.put_many([person] * len(templates), templates)

    def put_many(self, people: Sequence[int], templates: Templates) -> None:
        """Adds or replaces the people named, one for each row of `templates`."""
        self._native.put(people, np.ascontiguousarray(templates), self.n_threads)

    def remove(self, person: int) -> None:
        """Raises KeyError if there is no such person."""
        self._native.remove(person)

    def search(
        self,
        faces: Sequence[Grey] | Grey,
        top: int = 5,
        exclude: int | None = None,
        exhaustive: bool = False,
    ) -> list[Finding]:
        """The `top` people for each face, as if `exclude` were not enrolled."""
        return self._find(faces, top, exhaustive, exclude=exclude)

    def verify(self, face: Grey, person: int) -> Finding:
        """The face against one person. Raises KeyError if there is no such person."""
        return self._find([face], 1, True, only=person)[0]

    def scores(self, faces: Sequence[Grey] | Grey, exhaustive: bool = False) -> NDArray[np.float64]:
        """(faces, people) scores, in the order of the people's numbers.

        Unless `exhaustive`, only a short list is compared in full; the rest get an estimate below.
        """
        return self._native.scores(list(faces), self.register, exhaustive, self.n_threads)

    def _find(
        self,
        faces: Sequence[Grey] | Grey,
        top: int,
        exhaustive: bool,
        exclude: int | None = None,
        only: int | None = None,
    ) -> list[Finding]:
        found = self._native.search(
            list(faces), self.register, exhaustive, top, exclude, only, self.n_threads
        )
        return [
            Finding(people, scores, shares, image, _PROBLEMS.get(problem or ""))
            for people, scores, shares, image, problem in found
        ]
