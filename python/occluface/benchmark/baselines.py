"""The papers' methods in NumPy, written for speed: float32 bases and one sgemm a kept block.

They take `uint8` stacks of shape (n, h, w), check nothing, and use as many threads as BLAS has.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from occluface.images import resize
from occluface.methods.base import by_chunks
from occluface.methods.fusion import FLOOR
from occluface.methods.partition import Partition
from occluface.methods.regions import PORTRAIT_SHAPE, REGIONS
from occluface.methods.selection import select

Array = NDArray[Any]


class NumpyModular:
    """`ModularClassifier`'s baseline."""

    def __init__(
        self,
        method: str = "lrc",
        grid: tuple[int, int] = (5, 4),
        selection: str = "adaptive",
        fusion: str = "product",
    ) -> None:
        self.method, self.grid, self.selection, self.fusion = method, grid, selection, fusion

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, people = np.unique(y, return_inverse=True)
        self.partition = Partition((X.shape[1], X.shape[2]), self.grid)
        mean = X.sum(axis=0, dtype=np.uint32) / len(X)
        self.mean = self.partition.split(mean).astype(np.float32)
        self.mean_energy = np.square(self.mean, dtype=float).sum(axis=1)
        groups = list(_by_count(people))
        self.blocks = [
            _CommonVectors(block, groups)
            if self.method == "dcva"
            else _Spans(block, groups, self.method == "cva")
            for block in (X[:, *box.slices] for box in self.partition.boxes)
        ]
        # People are worked on in the order of the groups.
        self.places = np.argsort(np.concatenate([people[images[:, 0]] for images in groups]))
        self.chunk = max(1, min(512, 30_000_000 // (len(self.blocks) * len(self.classes_))))
        return self

    def selected_blocks(self, X: Array) -> Array:
        count = len(self.blocks)
        if self.selection == "none" or count == 1:
            return np.ones((len(X), count), bool)
        return select(
            by_chunks(self._statistics, 1 + 100_000 // max(X[0].size, 256 * count), X)
        ).kept

    def _statistics(self, X: Array) -> Array:
        (rows, columns), (height, width) = self.grid, self.partition.block_shape
        cells = X[:, : rows * height, : columns * width].reshape(-1, rows, height, columns, width)
        pixels = cells.swapaxes(2, 3).reshape(len(X), rows * columns, -1)
        floats, size = pixels.astype(np.float32), height * width
        bins = pixels + 256 * np.arange(len(X) * rows * columns).reshape(len(X), -1, 1)
        counts = np.bincount(bins.ravel(), minlength=256 * bins[..., 0].size).reshape(
            len(X), -1, 256
        )
        shares = counts.astype(np.float32) / size
        entropy = -np.vecdot(shares, np.log2(np.maximum(shares, 1e-30)))
        energy = np.vecdot(floats, floats)
        error = np.maximum(energy - 2 * np.vecdot(floats, self.mean) + self.mean_energy, 0)
        return np.stack([entropy, energy, np.sqrt(error / size)], axis=2)

    def block_distances(self, X: Array, kept: Array | None = None) -> Array:
        distances = np.zeros((len(X), len(self.blocks), len(self.classes_)), np.float32)
        for number, (box, block) in enumerate(zip(self.partition.boxes, self.blocks, strict=True)):
            rows = slice(None) if kept is None else np.flatnonzero(kept[:, number])
            probes = X[rows, *box.slices]
            if len(probes):
                distances[rows, number] = block.squares(
                    probes.astype(np.float32).reshape(len(probes), -1)
                )
        np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
        return (
            distances if (np.diff(self.places) > 0).all() else distances.take(self.places, axis=2)
        )

    def predict(self, X: Array) -> Array:
        def winners(X: Array) -> Array:
            kept = self.selected_blocks(X)
            return numpy_winners(self.block_distances(X, kept), kept, self.fusion)

        return self.classes_.take(by_chunks(winners, self.chunk, X))


def numpy_winners(distances: Array, kept: Array, rule: str) -> Array:
    """The best person's number under a fusion rule."""
    distances = np.maximum(distances, FLOOR)
    kept = kept & (distances.max(axis=2) > np.float32(FLOOR))
    weights = kept[:, None].astype(np.float32)
    if rule == "min":
        costs = distances.min(axis=1, where=kept[..., None], initial=np.inf)
    else:
        costs = (weights @ (distances if rule == "sum" else np.log(distances)))[:, 0]
    if rule in ("vote", "borda"):
        points = np.zeros(distances.shape, np.float32)
        if rule == "vote":
            np.put_along_axis(points, distances.argmin(axis=2, keepdims=True), 1, axis=2)
        else:
            np.put_along_axis(
                points, distances.argsort(axis=2), -np.arange(distances.shape[-1]), axis=2
            )
        points = (weights @ points)[:, 0]
        costs[points < points.max(axis=1, keepdims=True)] = np.inf
    return np.asarray(costs.argmin(axis=1))


def _by_count(people: Array) -> Iterator[Array]:
    """The numbers of the images, as a (people, count) array for each count that occurs."""
    order, counts = np.argsort(people, kind="stable"), np.bincount(people)
    for count in np.unique(counts):
        yield order[counts[people[order]] == count].reshape(-1, count)


def _whitening(gram: Array, scale: float = 0) -> Array:
    """Λ^(−½)Vᵀ of one or many Gram matrices, with rows of zeros past the rank."""
    values, vectors = np.linalg.eigh(gram)
    noise = gram.shape[-1] * np.finfo(float).eps * np.maximum(values[..., -1:], scale)
    return np.asarray(vectors.mT / np.sqrt(np.where(values > noise, values, np.inf))[..., None])


class _Spans:
    """An orthonormal basis for each person. CVA's has their common vector in its first row."""

    def __init__(self, block: Array, groups: list[Array], affine: bool) -> None:
        self.affine, self.shapes = affine, [images.shape for images in groups]
        self.rows = np.empty((len(block), block[0].size), np.float32)
        common_norms, start = [], 0
        for group in groups:
            step = 1 + 100_000 // (group.shape[1] * block[0].size)  # people who fit the cache
            for images in np.split(group, range(step, len(group), step)):
                rows = block[images].reshape(*images.shape, -1).astype(np.float32)
                out = self.rows[start : start + images.size].reshape(rows.shape)
                start += images.size
                spanning, basis = (rows[:, 1:] - rows[:, :1], out[:, 1:]) if affine else (rows, out)
                exact = spanning.astype(float)  # float32 would lose the smaller eigenvalues
                np.matmul(_whitening(exact @ exact.mT).astype(np.float32), spanning, out=basis)
                if affine:
                    out[:, :1] = rows[:, :1] - rows[:, :1] @ basis.mT @ basis
                    common_norms.append(np.vecdot(out[:, 0], out[:, 0]))
        self.common_norms = np.concatenate(common_norms) if affine else 0
        counts = np.concatenate([np.full(*shape) for shape in self.shapes])
        self.starts = np.cumsum(counts) - counts

    def squares(self, probes: Array) -> Array:
        along = probes @ self.rows.T
        squares = np.vecdot(probes, probes)[:, None]
        if self.affine:
            squares = squares + self.common_norms - 2 * along[:, self.starts]
            along[:, self.starts] = 0
        if len(self.shapes) > 1:
            explained = np.add.reduceat(np.square(along, out=along), self.starts, axis=1)
        else:
            along = along.reshape(len(probes), *self.shapes[0])
            explained = np.einsum("npk,npk->np", along, along)
        return np.asarray(squares - explained)


class _CommonVectors:
    """The projection W of DCVA, and each person's Ω."""

    def __init__(self, block: Array, groups: list[Array]) -> None:
        rows = block.reshape(len(block), -1)
        firsts = rows[np.concatenate([images[:, 0] for images in groups])].astype(float)
        later = rows[np.concatenate([images[:, 1:].ravel() for images in groups])]
        own_first = np.concatenate([images[:, 0].repeat(images.shape[1] - 1) for images in groups])
        differences = np.subtract(later, rows[own_first], dtype=float)
        centre = firsts.mean(axis=0)
        firsts -= centre
        whitening = _whitening(differences @ differences.T)
        common = firsts - firsts @ differences.T @ whitening.T @ whitening @ differences
        scale = np.vecdot(firsts, firsts).max()
        if len(common) <= common.shape[1]:
            whitening = _whitening(common @ common.T, scale)
            directions = whitening[whitening.any(axis=1)] @ common
        else:
            whitening = _whitening(common.T @ common, scale)
            directions = whitening[whitening.any(axis=1)]
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        self.directions = directions.astype(np.float32)
        self.offset = (directions @ centre).astype(np.float32)
        self.people = _Centres(firsts @ directions.T)

    def squares(self, probes: Array) -> Array:
        return self.people.squares(probes @ self.directions.T - self.offset)


class _Centres:
    """Squared Euclidean distances to fixed points, by one sgemm."""

    def __init__(self, points: Array) -> None:
        self.doubled = 2 * points.astype(np.float32)
        self.norms = np.vecdot(points, points).astype(np.float32)

    def squares(self, probes: Array) -> Array:
        squares: Array = probes @ self.doubled.T
        np.subtract(self.norms, squares, out=squares)
        squares += np.vecdot(probes, probes)[:, None]
        return squares


class NumpyRegions:
    """`RegionClassifier`'s baseline."""

    def __init__(
        self, components: int = 10, regions: str = "face", metric: str = "chebyshev"
    ) -> None:
        self.components, self.regions, self.metric = components, regions, metric

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, people = np.unique(y, return_inverse=True)
        X = _portraits(X)
        self.transforms = [
            _Klt(X[:, *box.slices], people, self.components, self.metric)
            for box in REGIONS[self.regions]
        ]
        return self

    def region_votes(self, X: Array) -> Array:
        X = _portraits(X)
        pairs = zip(REGIONS[self.regions], self.transforms, strict=True)
        return np.stack([klt.nearest(X[:, *box.slices]) for box, klt in pairs], axis=1)

    def predict(self, X: Array) -> Array:
        votes = by_chunks(self.region_votes, 64, X)
        support = (votes[:, :, None] == votes[:, None]).sum(axis=2)
        return np.asarray(self.classes_[votes[np.arange(len(X)), support.argmax(axis=1)]])


def _portraits(X: Array) -> Array:
    return X if X.shape[1:] == PORTRAIT_SHAPE else np.stack([resize(x, PORTRAIT_SHAPE) for x in X])


class _Klt:
    def __init__(self, region: Array, people: Array, components: int, metric: str) -> None:
        mean = (region.sum(axis=0, dtype=np.uint32) / len(region)).astype(np.float32)
        height, width = mean.shape
        of_rows, of_columns = np.zeros((height, height)), np.zeros((width, width))
        for start in range(0, len(region), 32):
            z = region[start : start + 32] - mean
            rows, columns = z.swapaxes(0, 1).reshape(height, -1), z.reshape(-1, width)
            of_rows += rows @ rows.T
            of_columns += columns.T @ columns
        self.u, self.v = (
            np.linalg.eigh(scatter)[1][:, -components:].astype(np.float32)
            for scatter in (of_rows, of_columns)
        )
        # The mean cancels from every distance, so the features need not be centred.
        features = by_chunks(self._features, 64, region)
        self.weights = 1 / features.std(axis=0) if metric == "seuclidean" else np.float32(1)
        self.offset = features.mean(axis=0)
        counts = np.bincount(people)
        sums = np.add.reduceat(features[np.argsort(people)], np.cumsum(counts) - counts)
        self.means = (sums / counts[:, None] - self.offset) * self.weights
        self.centres = None if metric == "chebyshev" else _Centres(self.means)

    def _features(self, region: Array) -> Array:
        return np.asarray(self.u.T @ region.astype(np.float32) @ self.v).reshape(len(region), -1)

    def nearest(self, region: Array) -> Array:
        features = (self._features(region) - self.offset) * self.weights
        if self.centres is not None:
            return np.asarray(self.centres.squares(features).argmin(axis=1))
        return np.asarray(cdist(features, self.means, "chebyshev").argmin(axis=1))
