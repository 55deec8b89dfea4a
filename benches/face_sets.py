"""The real faces and the distortions on which the default method is measured."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from occluface.evaluation import Block, Dataset, Mask, Occluder, Scarf, Sunglasses
from occluface.images import Grey, resize

Change = Callable[[Grey], Grey]


def coverings(data: Dataset, root: Path) -> dict[str, Occluder]:
    return {
        "mask": Mask(225),
        "scarf": Scarf(eye_line=data.eye_line),
        "sunglasses": Sunglasses(eye_line=data.eye_line),
        "block": Block(0.3, picture=root / "baboon.png"),
    }


def identically(occluder: Occluder, faces: Grey, seed: int) -> Grey:
    """Every face under the very same pixels."""
    return np.array([occluder(face[None], np.random.default_rng(seed))[0] for face in faces])


def jittered(faces: Grey, seed: int) -> Grey:
    """Turned, scaled and shifted at random: σ = 3°, 5%, and 5% of the width each way."""
    rng, (_, height, width) = np.random.default_rng(seed), faces.shape
    moved = []
    for face in faces:
        step = np.exp(1j * np.radians(rng.normal(0, 3))) / rng.normal(1, 0.05)
        middle = complex(width, height) / 2
        origin = (
            middle + width * (1 + 1j) - step * (middle + complex(*rng.normal(0, 0.05 * width, 2)))
        )
        matrix = step.real, -step.imag, origin.real, step.imag, step.real, origin.imag
        padded = Image.fromarray(np.pad(face, width, mode="edge"))
        moved.append(
            padded.transform(
                (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
            )
        )
    return np.array(moved)


def blurred(faces: Grey, sigma: float = 3) -> Grey:
    blur = ImageFilter.GaussianBlur(sigma)
    return np.array([Image.fromarray(resize(face, (160, 128))).filter(blur) for face in faces])


def as_jpeg(faces: Grey, quality: int = 30) -> Grey:
    def through_jpeg(face: Grey) -> Image.Image:
        Image.fromarray(face).save(file := io.BytesIO(), "JPEG", quality=quality)
        return Image.open(file)

    return np.array([through_jpeg(face) for face in faces])


def shrunk(faces: Grey) -> Grey:
    return np.array([resize(face, (48, 40)) for face in faces])


def relit(gain: float = 1, gamma: float = 1) -> Change:
    table = np.rint(255 * gain * (np.arange(256) / 255) ** gamma).astype(np.uint8)
    return lambda faces: table[faces]


DEGRADATIONS: dict[str, Change] = {
    "JPEG quality 30": as_jpeg,
    "48×40": shrunk,
    "brightness × 0.4": relit(gain=0.4),
    "gamma 0.6": relit(gamma=0.6),
    "gamma 1.8": relit(gamma=1.8),
}
