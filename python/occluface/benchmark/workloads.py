"""Drawn faces to time the methods on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occluface.drawing import draw_faces


class Workload(NamedTuple):
    """Faces to enrol, their labels, and probes."""

    images: NDArray[np.uint8]
    labels: NDArray[Any]
    probes: NDArray[np.uint8]


def draw_workload(people: int, images: int, shape: tuple[int, int], probes: int) -> Workload:
    """`images` of each of `people`, and new pictures of them in scarves, as in Koc's Table 1."""
    later = range(images, images - (-probes // people))
    covered, _ = draw_faces(people, later, shape, covering="scarf")
    return Workload(*draw_faces(people, images, shape), covered[:probes])
