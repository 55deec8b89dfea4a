"""The default method's descriptor and unaligned score in float64, from docs/default-method.md."""

from pathlib import Path

import numpy as np
from scipy import ndimage

WHITENING = Path(__file__).parents[1] / "src" / "evidence" / "statistics" / "whitening.f32"


def cells(face):
    """A 160×128 face's (40, 32, 6) cells, unrounded."""
    log = np.log(face + 8.0)
    detail = log - 0.9 * ndimage.gaussian_filter(log, 2, mode="nearest", radius=5)
    down, across = np.gradient(detail)
    down[[0, -1]] = across[:, [0, -1]] = 0
    contrast = ndimage.gaussian_filter(across**2 + down**2, 1, mode="nearest", radius=2)
    strength, angle = np.hypot(across, down) / np.sqrt(contrast + 1e-4), np.arctan2(down, across)
    maps = np.array([strength * wave(k * angle) for k in (1, 2, 3) for wave in (np.cos, np.sin)])

    weights = np.exp(-((np.arange(8) - 3.5) ** 2) / 8)
    for axis in (1, 2):
        maps = ndimage.correlate1d(maps, weights / weights.sum(), axis, mode="nearest", origin=-1)
    pooled = np.pad(maps[:, ::2, ::2], ((0, 0), (2, 2), (2, 2)), mode="edge")
    around = np.array([[pooled[:, y : y + 80, x : x + 64] for x in (0, 2, 4)] for y in (0, 2, 4)])
    white = np.einsum("oycx,yxcij->ijo", np.fromfile(WHITENING, "<f4").reshape(6, 3, 6, 3), around)
    white = white[1::2, 1::2]
    return 43 * white / np.sqrt((white**2).sum(-1, keepdims=True) + 0.25**2)


def stored_cells(template):
    """The (40, 32, 6) cells in a template's bytes."""
    layers = template[:7680].view(np.int8).reshape(3, 2, 4, 20, 8, 2)
    return layers.transpose(3, 1, 4, 2, 0, 5).reshape(40, 32, 6).astype(float)


def evidence(probe, enrolled):
    """Each of the (20, 8) tiles' evidence, from two templates of bare faces."""
    products = (stored_cells(probe) * stored_cells(enrolled)).reshape(20, 2, 8, -1).sum((1, 3))
    a, b = (max(template[-1] / 255 - 0.05, 0) for template in (probe, enrolled))
    blur = 1 + 1.3 * min(a, b) + 13 * a * b
    agreement = products / (8 * 43**2) / blur
    window = np.outer([0.36, 1, 0.36], [0.36, 1, 0.36])
    inside = ndimage.correlate(np.ones((20, 8)), window, mode="constant")
    smooth = ndimage.correlate(agreement, window, mode="constant") / np.sqrt(inside * window.sum())
    return smooth.clip(0, 0.5) ** 4
