"""A grid of points in face coordinates, and the brushes that paint on it.

`u` runs rightward from the face's midline and `v` downward from the line of the eyes, in pixels of
an aligned 160×128 face. Nothing is drawn in a canvas's own pixels, so a person looks the same on
every canvas.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Field = NDArray[np.floating[Any]]
Window = tuple[slice, slice]
Span = tuple[float, float]

EYE = 28.0  # the eyes are at u = ±EYE
_TEXTURE_PERIOD = (168, 144)  # textures repeat only beyond an aligned face
_SOFTNESS = 0.85
_LUMA = np.array([[0.299, 0.587, 0.114]])


def ramp(distance: Field) -> Field:
    """How much of a point lies inside an edge: 0 below a distance of −0.5, 1 above 0.5."""
    return (distance + 0.5).clip(0, 1)


def bell(distance: Field) -> Field:
    """A Gaussian of height 1."""
    # Capped, because the far tail is made of denormal numbers, which are slow to multiply.
    return np.exp(-0.5 * np.minimum(distance * distance, 40))


class Canvas:
    """The points from v[0] to v[1] and u[0] to u[1], `density` of them to a unit."""

    def __init__(self, v: Span, u: Span, density: float = 1, *, colour: bool = False) -> None:
        self.density = density
        self.v, self.u = (
            (np.arange(start * density + 0.5, stop * density) / density).astype(np.float32)
            for start, stop in (v, u)
        )
        self._channels = np.eye(3) if colour else _LUMA
        near = [bell((axis[:, None] - axis) / _SOFTNESS) for axis in (self.v, self.u)]
        self._lens = [weights / weights.sum(axis=1, keepdims=True) for weights in near]
        self._bases: dict[tuple[int, float], Field] = {}

    def window(self, top: float, bottom: float, half_width: float) -> tuple[Window, Field, Field]:
        """A rectangle about the midline: its slices, its v as a column and its u as a row."""
        rows = slice(*self.v.searchsorted((top, bottom)))
        columns = slice(*self.u.searchsorted((-half_width, half_width)))
        return (rows, columns), self.v[rows, None], self.u[columns]

    def ink(self, rgb: ArrayLike) -> Field:
        """A colour in this canvas's channels, shaped (channels, 1, 1)."""
        return np.asarray(self._channels @ np.asarray(rgb), np.float32)[:, None, None]

    def blobs(self, blobs: Field | Sequence[Sequence[float]]) -> Field:
        """The sum of Gaussians, each given as (height, v, u, σ along v, σ along u)."""
        height, v, u, tall, wide = np.asarray(blobs, np.float32).T[:, :, None]
        down, across = bell((self.v - v) / tall), bell((self.u - u) / wide)
        return np.asarray((height * down).T @ across)

    def texture(self, rng: np.random.Generator, tall: float, wide: float) -> Field:
        """Smooth noise of unit variance, with grains `tall` by `wide` units in size."""
        rows, columns = self._basis(0, tall), self._basis(1, wide)
        knots = rng.random((rows.shape[1], columns.shape[1]), np.float32)
        return np.asarray(rows @ ((knots - 0.5) * 12**0.5) @ columns.T)

    def soften(self, field: Field) -> Field:
        """Blurs as a lens does."""
        return np.asarray(self._lens[0] @ field @ self._lens[1].T)

    def _basis(self, axis: int, step: float) -> Field:
        if (axis, step) not in self._bases:
            count = round(_TEXTURE_PERIOD[axis] / step)
            gap = (self.v, self.u)[axis][:, None] / step - np.arange(count, dtype=np.float32) - 0.25
            weights = bell(((gap + count / 2) % count - count / 2) / 0.55)
            self._bases[axis, step] = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        return self._bases[axis, step]


def paint(image: Field, window: Window, cover: Field, ink: Field) -> None:
    """Lays `ink` over a window of a (channels, h, w) image, as opaque as `cover` says."""
    part = image[:, *window]
    part += cover * (ink - part)
