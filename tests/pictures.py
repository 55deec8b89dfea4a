"""Pictures that strain a subspace method."""

import numpy as np

KINDS = {
    "noise": lambda rng, shape: rng.integers(0, 256, shape),
    "extremes": lambda rng, shape: 255 * rng.integers(0, 2, shape),
    "flat": lambda rng, shape: np.full(shape, rng.integers(0, 256)),
    "black": lambda rng, shape: np.zeros(shape),
    "nearly white": lambda rng, shape: 255 - (rng.random(shape) < 0.1),
    "half white": lambda rng, shape: np.vstack(
        [np.full((8, shape[1]), 255), rng.integers(0, 256, (shape[0] - 8, shape[1]))]
    ),
}


def mixed_pictures(rng, kinds, count, shape):
    """One of noise and others of `kinds`, shuffled. The kind "duplicate" repeats any of them."""
    images = [KINDS["noise"](rng, shape)]
    for kind in rng.choice(kinds, count - 1):
        images.append(
            images[rng.integers(len(images))] if kind == "duplicate" else KINDS[kind](rng, shape)
        )
    return rng.permutation(np.array(images).astype(np.uint8))
