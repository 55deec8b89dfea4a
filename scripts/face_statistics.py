"""Computes the statistics that the default method ships, from the BioID face database.

    python scripts/face_statistics.py BIOID_FOLDER

It writes a whitening filter and four average faces into src/evidence/statistics; build again
afterwards. They are statistics of descriptors over all the photos, and hold no pixels.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from occluface import _core
from occluface.images import Grey, read_image, resize
from occluface.photos.cropping import warp

TARGET = Path(__file__).parents[1] / "src" / "evidence" / "statistics"
# Added to each eigenvalue, as a share of their mean, so that noise is not amplified without bound.
REGULARISER = 0.05


def framed_faces(folder: Path, distance: float, row: float, stretch: float) -> list[Grey]:
    """Every photo and its mirror image, with the marked eyes where the framing puts them."""
    height, width = _core.FACE_SHAPE
    middle, row = (width - 1) / 2, row / stretch - 0.5
    target = (middle - distance / 2, row), (middle + distance / 2, row)
    faces = []
    for marks in sorted(folder.glob("*.eye")):
        x1, y1, x0, y0 = np.loadtxt(marks)
        photo = next(path for path in folder.glob(f"{marks.stem}.*") if path != marks)
        shape = round(height / stretch), width
        face = resize(warp(read_image(photo), ((x0, y0), (x1, y1)), target, shape), (height, width))
        faces += [face, face[:, ::-1]]
    return faces


def whitening(samples: list[NDArray[np.float32]]) -> NDArray[np.float64]:
    """The middle cell's rows of the matrix that decorrelates 3×3 cells, scaled to unit output."""
    channels = samples[0].shape[1]
    scatter = np.zeros((9 * channels, 9 * channels))
    for pooled in samples:
        # Cells are two positions apart. The taps run by row, then channel, then column.
        windows = sliding_window_view(pooled[1::2, :, 1::2], (3, 3), axis=(0, 2))
        taps = windows.transpose(0, 2, 3, 1, 4).reshape(-1, 9 * channels).astype(np.float64)
        scatter += taps.T @ taps / len(taps) / len(samples)
    values, vectors = np.linalg.eigh(scatter)
    matrix = vectors / np.sqrt(values + REGULARISER * values.mean()) @ vectors.T
    rows: NDArray[np.float64] = matrix.reshape(3, channels, 3, -1)[1, :, 1]
    return rows / float(np.sqrt(np.trace(rows @ scatter @ rows.T)))


def main(folder: Path) -> None:
    samples, averages = [], []
    for framing in _core.FRAMINGS:
        pooled, coarse = zip(
            *map(_core.statistics_sample, framed_faces(folder, *framing)), strict=True
        )
        samples += pooled
        averages.append(np.mean([np.frombuffer(cells, np.int8) for cells in coarse], axis=0))
    whitening(samples).astype("<f4").tofile(TARGET / "whitening.f32")
    np.rint(averages).astype(np.int8).tofile(TARGET / "average_faces.i8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
