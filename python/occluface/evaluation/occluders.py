"""Things to put over probes. An occluder is any callable `(images, rng) -> covered copies`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occluface.drawing import coverings
from occluface.drawing.canvas import Canvas, Field
from occluface.evaluation.datasets import EYE_LINE, stack
from occluface.images import Grey, ImageSource, read_image, read_images, resize

Occluder = Callable[[NDArray[Any], np.random.Generator], NDArray[Any]]


class _Occluder(ABC):
    def __call__(self, images: Any, rng: np.random.Generator | int = 0) -> NDArray[Any]:
        """Covered copies of `images`, which may differ in size. `rng` may be a seed."""
        rng, faces = np.random.default_rng(rng), stack(read_images(images))
        if faces.dtype == object:
            return stack([self(face[None], rng)[0] for face in faces])
        faces = faces.copy()
        self._cover(faces, rng)
        return faces

    @abstractmethod
    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        """Covers an (n, h, w) stack in place."""

    def __post_init__(self) -> None:
        for name, most in (("share", 1), ("top", 1), ("eye_line", 1), ("grey", 255)):
            if not 0 <= (value := getattr(self, name, 0)) <= most:
                raise ValueError(f"{name} must be between 0 and {most}, got {value}")


@dataclass(frozen=True)
class Block(_Occluder):
    """An unrelated picture over `share` of the face, at a random place.

    The block is square until it is as wide or as tall as the face. `picture` is any image, by
    default a drawn one, and `brightness` multiplies it. `within` = ((top, bottom), (left, right))
    narrows where it may fall, as shares of the room that it has to move in.
    """

    share: float
    picture: ImageSource | None = field(default=None, repr=False)
    brightness: float = 1
    within: tuple[tuple[float, float], tuple[float, float]] = ((0, 1), (0, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.picture is not None:  # now, so that workers on other machines need no file
            object.__setattr__(self, "picture", read_image(self.picture))

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        _, height, width = faces.shape
        area = self.share * height * width
        wide = min(width, round(max(area**0.5, area / height)))
        tall = min(height, round(area / wide)) if wide else 0
        if not tall:
            return
        block = resize(
            _clouds() if self.picture is None else read_image(self.picture), (tall, wide)
        )
        block = (block * float(self.brightness)).clip(0, 255).astype(np.uint8)
        room = np.array([[height - tall], [width - wide]])
        low, high = np.rint(room * self.within).astype(int).T
        corners = rng.integers(low, high, (len(faces), 2), endpoint=True)
        for face, (top, left) in zip(faces, corners.tolist(), strict=True):
            face[top : top + tall, left : left + wide] = block


@dataclass(frozen=True)
class Mask(_Occluder):
    """Pleated cloth of about one `grey` level, over all below `top`, a share of the height."""

    grey: float = 225
    top: float = 0.58

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        lower = faces[:, int(self.top * faces.shape[1]) :]
        _, height, width = lower.shape
        pleats, sheen = 14 * np.sin(np.arange(height) / 2.5), np.linspace(-15, 15, width)
        cloth = self.grey + np.add.outer(pleats, sheen)
        for part in lower:
            part[:] = (cloth + rng.normal(0, 4, cloth.shape)).clip(0, 255)


@dataclass(frozen=True)
class Scarf(_Occluder):
    """Folded wool of about one `grey` level, from the tip of the nose down.

    `eye_line` is how far down the eyes are, as a share of the height.
    """

    grey: float = 70
    eye_line: float = EYE_LINE

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        _wear(faces, self.eye_line, lambda v, u: coverings.scarf(v, u, rng, self.grey))


@dataclass(frozen=True)
class Sunglasses(_Occluder):
    """Opaque lenses of about one `grey` level, centred `eye_line` of the way down."""

    grey: float = 22
    eye_line: float = EYE_LINE

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        _wear(faces, self.eye_line, lambda v, u: coverings.sunglasses(v, u, rng, self.grey))


@dataclass(frozen=True)
class EyeBar(_Occluder):
    """A black bar across the face, over `share` of it, centred `eye_line` of the way down."""

    share: float = 0.16
    eye_line: float = 70 / 160

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        height = faces.shape[1]
        tall = round(self.share * height)
        top = np.clip(round(self.eye_line * height - tall / 2), 0, height - tall)
        faces[:, top : top + tall] = 0


@dataclass(frozen=True)
class Shadow(_Occluder):
    """A round shadow at 40% of the brightness over `share` of the face, mostly low on the right."""

    share: float = 0.28

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        _, height, width = faces.shape
        for face in faces:
            y, x = rng.uniform((0.33, 0.45), (0.95, 1.0)) * (height, width)
            distance = np.add.outer((np.arange(height) - y) ** 2, (np.arange(width) - x) ** 2)
            shaded = distance < np.quantile(distance, self.share)
            face[shaded] = 0.4 * face[shaded]


@dataclass(frozen=True)
class Patches(_Occluder):
    """Black patches of an 8×6 grid over `share` of the face, least often at the eyes."""

    share: float = 0.36

    def _cover(self, faces: Grey, rng: np.random.Generator) -> None:
        _, height, width = faces.shape
        cells = np.add.outer(np.arange(height) * 8 // height * 6, np.arange(width) * 6 // width)
        odds = np.repeat([46, 46, 24, 16, 30, 42, 52, 52], 6)
        for face in faces:
            covered = np.zeros(48, bool)
            covered[rng.choice(48, round(48 * self.share), replace=False, p=odds / odds.sum())] = 1
            face[covered[cells]] = 0


def distortions(eye_line: float = EyeBar.eye_line) -> dict[str, Occluder | None]:
    """The five-region paper's distortions, "A" (none) to "E".

    Its text does not say how they are drawn. These cover as much of the face as it says, and on
    average about as much of each region as its Table 2.
    """
    return {
        "A": None,
        "B": EyeBar(eye_line=eye_line),
        "C": Block(0.13, within=((0.37, 1), (0.45, 1))),
        "D": Shadow(),
        "E": Patches(),
    }


def _wear(
    faces: Grey, eye_line: float, covering: Callable[[Field, Field], tuple[Field, Field]]
) -> None:
    """Draws a covering as if each face were stretched to the 160×128 of an aligned one."""
    _, height, width = faces.shape
    v = 160 * ((np.arange(height, dtype=np.float32)[:, None] + 0.5) / height - eye_line)
    u = 128 * ((np.arange(width, dtype=np.float32) + 0.5) / width - 0.5)
    for face in faces:
        opacity, grey = covering(v, u)
        face[:] = (face + opacity * (grey - face) + 0.5).clip(0, 255)


@cache
def _clouds() -> Grey:
    """A picture of nothing, with detail at every scale and about a photograph's contrast."""
    canvas, rng = Canvas((0, 144), (0, 144)), np.random.default_rng(0)
    clouds = np.sum([canvas.texture(rng, size, size) for size in (1.5, 3, 6, 12, 24)], axis=0)
    return np.asarray((128 + 45 * clouds / clouds.std()).clip(0, 255), np.uint8)
