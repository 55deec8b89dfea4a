"""Cuts a face out of a picture, level and at a fixed scale. It needs no OpenCV."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from occluface.images import Grey
from occluface.photos.face import Eyes, as_complex, as_points

# The aligned 160×128 face with a quarter of its size added on every side, which leaves
# registration room to move.
CROP_SHAPE = (240, 192)
CROP_EYES: Eyes = ((68.0, 104.0), (124.0, 104.0))


class Crop(NamedTuple):
    """A level face with its margin, before registration: what a gallery stores."""

    pixels: Grey
    eyes: Eyes
    """The rough eye points, in `pixels`."""
    eyes_in_photo: Eyes | None = None
    """The same points in the photo, if that is still known."""


def crop_face(photo: Grey, eyes: Eyes) -> Crop:
    """Cuts out the face with these eyes, which are in order from left to right."""
    return Crop(warp(photo, eyes, CROP_EYES, CROP_SHAPE), CROP_EYES, eyes)


def carry(points: Eyes, source: Eyes, target: Eyes) -> Eyes:
    """Moves `points` by the turn, scale and shift that take `source` to `target`."""
    step, origin = _similarity(source, target)
    first, second = as_complex(points)
    return as_points(origin + step * first, origin + step * second)


def warp(image: Grey, eyes: Eyes, target: Eyes, shape: tuple[int, int]) -> Grey:
    """Turns, scales and shifts `image` so that `eyes` land on `target` in an image of `shape`.

    Only the pixels that are needed are touched. Past the picture's edge its last pixels repeat,
    since a fill colour would draw an outline that is not the face's.
    """
    height, width = shape
    # Pillow counts from the corner of the first pixel, where we count from its middle.
    step, origin = _similarity(target, eyes)
    origin += (1 - step) * (0.5 + 0.5j)
    corners = [origin + step * complex(x, y) for x in (0, width) for y in (0, height)]
    reach = 3 * max(abs(step), 1)
    x0, x1, left, right = _span([corner.real for corner in corners], reach, image.shape[1])
    y0, y1, top, bottom = _span([corner.imag for corner in corners], reach, image.shape[0])
    window = image[y0:y1, x0:x1]

    # An affine transform does not smooth, so shrink to about the right scale first.
    zoom_x = zoom_y = 1.0
    if abs(step) > 1.2:
        size = math.ceil((x1 - x0) / abs(step)), math.ceil((y1 - y0) / abs(step))
        zoom_x, zoom_y = size[0] / (x1 - x0), size[1] / (y1 - y0)
        shrunk = Image.fromarray(window).resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
        window = np.asarray(shrunk)
    left, right = math.ceil(left * zoom_x), math.ceil(right * zoom_x)
    top, bottom = math.ceil(top * zoom_y), math.ceil(bottom * zoom_y)
    if left or right or top or bottom:
        window = np.pad(window, ((top, bottom), (left, right)), mode="edge")

    matrix = (
        *(step.real * zoom_x, -step.imag * zoom_x, (origin.real - x0) * zoom_x + left),
        *(step.imag * zoom_y, step.real * zoom_y, (origin.imag - y0) * zoom_y + top),
    )
    return np.asarray(
        Image.fromarray(window).transform(
            (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
        )
    )


def _similarity(source: Eyes, target: Eyes) -> tuple[complex, complex]:
    """The `step` and `origin` for which origin + step * source = target."""
    (a, b), (c, d) = as_complex(source), as_complex(target)
    step = (d - c) / (b - a)
    return step, c - step * a


def _span(values: list[float], reach: float, length: int) -> tuple[int, int, int, int]:
    """The part of 0..length that covers `values`, and how much is missing before and after it."""
    low, high = math.floor(min(values) - reach), math.ceil(max(values) + reach)
    start = min(max(low, 0), length - 1)
    stop = max(min(high, length), start + 1)
    return start, stop, max(start - low, 0), max(high - stop, 0)
