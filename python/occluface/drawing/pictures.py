"""Pictures of a head: its light, expression and pose, as an aligned face or as a photo."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from occluface.drawing.canvas import EYE, Canvas, Field
from occluface.drawing.coverings import COVERINGS, Covering
from occluface.drawing.head import Head, draw_head

Point = tuple[float, float]

_MARGIN = 4  # room for the pose to move the face
_WALL = 90
_FACE = Canvas((-64 - _MARGIN, 96 + _MARGIN), (-64 - _MARGIN, 64 + _MARGIN))
_BUST = (-120, 260), (-165, 165)


class Photo(NamedTuple):
    """An (h, w, 3) RGB picture, and the (x, y) of the eyes on its left and on its right."""

    image: NDArray[np.uint8]
    eyes: tuple[Point, Point]


def draw_faces(
    people: int | Sequence[int],
    images: int | Sequence[int],
    shape: tuple[int, int] = (160, 128),
    seed: int = 0,
    *,
    covering: Covering | None = None,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Aligned grey faces, person by person, and each one's person number.

    `people` and `images` are counts, or the numbers of those wanted: a picture depends only on the
    seed, the person's number and the image's number. At 160×128 the eyes are at (36, 64) and
    (92, 64), give or take a pixel of pose; other shapes are that picture resized.
    """
    who, which = (range(n) if isinstance(n, int | np.integer) else n for n in (people, images))
    faces = np.empty((len(who), len(which), *shape), np.uint8)
    for person, row in zip(who, faces, strict=True):
        head = draw_head(_FACE, _generator(seed, person))
        for image, face in zip(which, row, strict=True):
            rng = _generator(seed, person, image)
            lit = _WALL + head.opacity * (_light(head, rng) - _WALL)
            posed = _pose(_FACE, lit, head, rng, jitter=1)
            _wear(_FACE, posed, covering, rng)
            pixels = _expose(posed[0, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN], rng)
            face[:] = Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BICUBIC)
    return faces.reshape(-1, *shape), np.repeat(who, len(which)).astype(np.int64)


def draw_photo(
    person: int = 0,
    image: int = 0,
    shape: tuple[int, int] = (480, 640),
    seed: int = 0,
    *,
    covering: Covering | None = None,
    centre: Point | None = None,
    eye_distance: float | None = None,
    turn: float | None = None,
    background: NDArray[np.uint8] | None = None,
) -> Photo:
    """A colour photo of the person whom `draw_faces` gives the same number and seed.

    `centre` is the (x, y) between the eyes and `turn` is in degrees, clockwise; they and
    `eye_distance` vary a little from image to image unless given. For a group, pass one photo's
    image as the next one's `background`, which then sets the shape.
    """
    scene = np.random.default_rng([seed, person, image, 2])
    height, width = shape if background is None else background.shape[:2]
    right, down, nearer, tilt = scene.uniform(-1, 1, 4).tolist()
    x, y = centre or (width * (0.5 + 0.05 * right), height * (0.42 + 0.02 * down))
    eye_distance = eye_distance or min(height, width) * (0.18 + 0.012 * nearer)
    angle = np.radians(4 * tilt if turn is None else turn)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))

    scale = eye_distance / (2 * EYE)
    canvas = Canvas(*_BUST, density=min(scale, 3), colour=True)
    head, rng = draw_head(canvas, _generator(seed, person)), _generator(seed, person, image)
    posed = _pose(canvas, np.vstack([_light(head, rng), [head.opacity]]), head, rng, jitter=0)
    colours = posed[:3]
    opacity = np.maximum(posed[3], _wear(canvas, colours, covering, rng))
    layers = np.dstack([*_expose(colours, rng), np.rint(255 * opacity).astype(np.uint8)])
    to_canvas = np.array([[cos, sin], [-sin, cos]]) * canvas.density / scale
    origin = -canvas.density * np.array([_BUST[1][0], _BUST[0][0]]) - to_canvas @ (x, y)
    bust = Image.fromarray(layers).transform(
        (width, height),
        Image.Transform.AFFINE,
        np.column_stack([to_canvas, origin]).ravel().tolist(),
        Image.Resampling.BICUBIC,
    )
    if background is None:
        wall = scene.uniform(150, 215, (2, 3, 1)) + scene.uniform(-12, 12, 3)
        photo = Image.fromarray(wall.astype(np.uint8)).resize((width, height))
    else:
        photo = Image.fromarray(background)
    photo.paste(bust, mask=bust)
    dx, dy = cos * eye_distance / 2, sin * eye_distance / 2
    return Photo(np.array(photo), ((x - dx, y - dy), (x + dx, y + dy)))


def _generator(seed: int, person: int, image: int | None = None) -> np.random.Generator:
    return np.random.default_rng([seed, person] if image is None else [seed, person, image, 1])


def _light(head: Head, rng: np.random.Generator) -> Field:
    """The head under one lamp and some ambient light."""
    lamp = rng.uniform((-0.55, -0.55, 1), (-0.05, 0.55, 1)).astype(np.float32)
    lamp /= np.linalg.norm(lamp)
    facing: Field = (lamp @ head.normals.reshape(3, -1)).reshape(head.opacity.shape).clip(0)
    ambient, exposure = rng.uniform(0.3, 0.45), rng.uniform(0.85, 1.02)
    return head.albedo * (exposure * ambient + exposure * (1 - ambient) * facing)


def _wear(
    canvas: Canvas, image: Field, covering: Covering | None, rng: np.random.Generator
) -> Field | float:
    """Paints the covering over the image, and returns its opacity."""
    if covering is None:
        return 0
    if covering not in COVERINGS:
        raise ValueError(f"covering must be one of {', '.join(COVERINGS)}, not {covering!r}")
    # A generator of its own, so that the rest of the picture is the same as without it.
    opacity, grey = COVERINGS[covering](canvas.v[:, None], canvas.u, rng.spawn(1)[0])
    image += opacity * (grey - image)
    return opacity


def _pose(
    canvas: Canvas, image: Field, head: Head, rng: np.random.Generator, jitter: float
) -> Field:
    """Warps the image into an expression, and turns, scales and shifts it by `jitter`."""
    smile, frown, yaw, *rigid = rng.uniform(-1, 1, 7).tolist()
    smile = 0.4 + 0.8 * smile
    turn, zoom, down, right = (jitter * amount for amount in rigid)
    v, u = canvas.v[:, None], canvas.u
    corners = [(head.mouth, side * 25, 9, 9) for side in (-1, 1)]
    dv = canvas.blobs([(-1.3 * frown, -22, 0, 7, 36), *((3 * smile, *c) for c in corners)])
    du = canvas.blobs([(yaw, 38, 0, 16, 16), *((-smile * c[1] / 14, *c) for c in corners)])
    dv += head.bend[0] + 0.01 * zoom * v + 0.6 * down + 0.015 * turn * u
    du += head.bend[1] + 0.01 * zoom * u + 0.6 * right - 0.015 * turn * v
    return _displace(image, dv * canvas.density, du * canvas.density)


def _displace(image: Field, down: Field, right: Field) -> Field:
    """Samples each pixel of a (channels, h, w) image, bilinearly, that far from where it is."""
    channels, height, width = image.shape
    rows, columns = np.floor(down), np.floor(right)
    at = (rows * width + columns).astype(np.intp) + np.arange(height * width).reshape(height, width)
    flat = image.reshape(channels, -1)
    a, b, c, d = (flat.take(at + step, 1, mode="clip") for step in (0, 1, width, width + 1))
    across = right - columns
    upper, lower = a + across * (b - a), c + across * (d - c)
    return np.asarray(upper + (down - rows) * (lower - upper))


def _expose(image: Field, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Rounds to 8 bits, with a little sensor noise."""
    return (image + 7 * rng.random(image.shape, np.float32) - 3).clip(0, 255).astype(np.uint8)
