"""Things that people wear over the face.

Each function takes face coordinates (v as a column, u as a row) and returns how opaque the thing
is at each point, and its grey level there.
"""

from typing import Literal

import numpy as np

from occluface.drawing.canvas import EYE, Field, bell, ramp

Covering = Literal["mask", "scarf", "sunglasses"]


def mask(v: Field, u: Field, rng: np.random.Generator, grey: float = 228) -> tuple[Field, Field]:
    """A pleated surgical mask from the bridge of the nose to the chin, with its straps."""
    below_top = v - rng.uniform(17, 22) - 12 * (1 - bell(u / 24))
    cloth = ramp(below_top) * ramp(22 * (1 - abs(v / 110) ** 3 - (u / 63) ** 2))
    strap = bell((v - 31 + 2 * (abs(u) - 57)) / 2) * ramp(65 - abs(u)) * ramp(abs(u) - 55)
    pleats = (v - u * u / 260 * (1 - v / 45)) / 13 + rng.random()
    shade = 1 - 0.09 * (pleats % 1) ** 3 - 0.2 * (u / 61) ** 2 - 0.07 * bell(below_top - 4)
    return np.maximum(cloth, strap), grey * shade


def scarf(v: Field, u: Field, rng: np.random.Generator, grey: float = 70) -> tuple[Field, Field]:
    """Folded, ribbed wool from the tip of the nose down."""
    below_top = v - rng.uniform(34, 42) - rng.uniform(-0.08, 0.08) * u + u * u / 900
    cloth = ramp(below_top) * ramp(20 * (1 - ((v - 88) / 70) ** 4 - (u / 72) ** 4))
    sag = below_top + u * u / 400 + 3 * np.sin(u / 17 + v / 23 + rng.uniform(0, 7))
    folds = abs(np.sin(sag / rng.uniform(6, 9))) ** 0.6
    ribs = np.sin(1.3 * u + 0.3 * sag) * np.sin(1.1 * sag)
    return cloth, grey + (10 + grey / 5) * (1.6 * (folds - 0.7) + 0.3 * ribs)


def sunglasses(
    v: Field, u: Field, rng: np.random.Generator, grey: float = 22
) -> tuple[Field, Field]:
    """Two opaque lenses with a glint, in a frame."""
    wide, tall = rng.uniform(23, 25), rng.uniform(16, 19)
    outward = abs(u) - EYE - 1
    lens = 7 * (1 - abs(outward / wide) ** 2.8 - abs((v - 2) / tall) ** np.where(v < 2, 4, 2.3))
    bar = ramp(2 - abs(v + 7)) * ramp(63 - abs(u))
    glint = bell((u - np.sign(u) * EYE + 0.7 * v - rng.uniform(-12, 4)) / 4) * ramp(lens - 1.6)
    return np.maximum(ramp(lens), bar), grey + 32 * glint + 16 * bell(lens - 0.9)


COVERINGS = {"mask": mask, "scarf": scarf, "sunglasses": sunglasses}
