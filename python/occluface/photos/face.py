"""Where a face is in a picture. Points are (x, y), and (0, 0) is the middle of the first pixel."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from occluface.errors import ImageError

Point: TypeAlias = tuple[float, float]
Eyes: TypeAlias = tuple[Point, Point]
Box: TypeAlias = tuple[int, int, int, int]

_CLOSEST_EYES = 4


class Face(NamedTuple):
    """A face's box, (x, y, width, height) within the picture, and its eyes from left to right."""

    box: Box
    eyes: Eyes


def face_at(eyes: ArrayLike, shape: tuple[int, ...]) -> Face:
    """The face whose eyes a user gave, in either order, in a picture of `shape` = (h, w)."""
    try:
        (x0, y0), (x1, y1) = sorted(np.asarray(eyes, dtype=float).tolist())
        apart = math.hypot(x1 - x0, y1 - y0)
    except (TypeError, ValueError):
        raise ValueError(f"eyes must be two points, ((x, y), (x, y)); got {eyes!r}") from None
    height, width = shape
    if not all(0 <= x < width and 0 <= y < height for x, y in [(x0, y0), (x1, y1)]):
        raise ImageError(
            f"the eyes ({x0:g}, {y0:g}) and ({x1:g}, {y1:g}) must be (x, y) inside the picture, "
            f"which is {width} wide and {height} high when upright"
        )
    if apart < _CLOSEST_EYES:
        raise ImageError(
            f"the eyes are {apart:.2g} pixels apart, and must be at least {_CLOSEST_EYES}; "
            "give them in pixels, not as fractions of the picture"
        )
    return face_around(complex(x0, y0), complex(x1, y1), shape)


def face_around(left: complex, right: complex, shape: tuple[int, ...]) -> Face:
    """The face with these eyes, each x + iy. Its box runs from forehead to chin."""
    apart = abs(right - left)
    centre = (left + right) / 2 + 0.35j * (right - left)
    height, width = shape
    x0, x1 = (min(max(round(centre.real + side * apart), 0), width) for side in (-1.15, 1.15))
    y0, y1 = (min(max(round(centre.imag + side * apart), 0), height) for side in (-1.45, 1.45))
    return Face((x0, y0, x1 - x0, y1 - y0), as_points(left, right))


def distinct(found: list[Eyes]) -> list[Eyes]:
    """Drops every face that overlaps an earlier one."""
    kept: list[Eyes] = []
    for eyes in found:
        if not any(overlap(eyes, other) for other in kept):
            kept.append(eyes)
    return kept


def overlap(eyes: Eyes, other: Eyes) -> bool:
    """Whether two faces are too close to be two people."""
    (a, b), (c, d) = as_complex(eyes), as_complex(other)
    return abs(a + b - c - d) / 2 <= max(abs(b - a), abs(d - c))


def as_complex(eyes: Eyes) -> tuple[complex, complex]:
    """Points as x + iy, so that turning and scaling together are one multiplication."""
    return complex(*eyes[0]), complex(*eyes[1])


def as_points(left: complex, right: complex) -> Eyes:
    """The inverse of `as_complex`, in plain floats."""
    return (float(left.real), float(left.imag)), (float(right.real), float(right.imag))
