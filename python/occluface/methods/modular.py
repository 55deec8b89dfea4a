"""Modular LRC, CVA and DCVA with adaptive partition selection (Koc 2021)."""

import math
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occluface import _core
from occluface.errors import ImageError
from occluface.methods.base import FaceClassifier, Faces, by_chunks
from occluface.methods.fitting import run_fit
from occluface.methods.fusion import FLOOR, RULES, fuse
from occluface.methods.parameters import as_mask, check_choice
from occluface.methods.partition import Partition
from occluface.methods.selection import Coefficients, select

METHODS = ("lrc", "cva", "dcva")
SELECTIONS = ("adaptive", "none")

# A chunk of probes is bounded by its distances (32 MB), and by its products for each thread.
_CHUNK_DISTANCES = 4_000_000
_CHUNK_PRODUCTS = 8_000_000_000
# Reading a probe and judging its blocks costs as much as its products with this many images.
_OVERHEAD_IMAGES = 100
# A fit this small is over in about the time that starting its thread would take.
_INSTANT_PIXELS = 20_000


class ModularClassifier(FaceClassifier):
    """Judges each block of a face by its distance to each person's subspace, and fuses the blocks.

    Parameters
    ----------
    method : {"lrc", "cva", "dcva"}
        The distance: to the span of a person's images, to their affine hull, or to their
        discriminative common vector.
    grid : (rows, columns)
        The blocks. `(1, 1)` is the whole image.
    selection : {"adaptive", "none"}
        Whether to drop the blocks that look covered.
    fusion : {"product", "sum", "vote", "borda", "min"}
        How the kept blocks are combined; see `fuse`.
    image_shape : (height, width), optional
        Needed if `X` has a flattened image in each row.
    n_threads : int, optional
        By default `OMP_NUM_THREADS`, or else every core that the process may use.

    Attributes
    ----------
    classes_ : the sorted labels.
    partition_ : the grid; `partition_.boxes` has each block's (top, left, height, width).
    mean_face_ : the mean of the reference images.
    """

    def __init__(
        self,
        method: str = "lrc",
        grid: tuple[int, int] = (5, 4),
        selection: str = "adaptive",
        fusion: str = "product",
        *,
        image_shape: tuple[int, int] | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.method = method
        self.grid = grid
        self.selection = selection
        self.fusion = fusion
        self.image_shape = image_shape
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike, reference: ArrayLike | None = None) -> Self:
        """Enrols the faces `X` under the labels `y`.

        `reference` is a boolean mask over `X`, by default all of it. Selection compares probes with
        the mean of those images; the paper marks the neutral, well-lit ones.
        """
        check_choice("method", self.method, METHODS)
        check_choice("selection", self.selection, SELECTIONS)
        check_choice("fusion", self.fusion, RULES)
        faces, people, classes = self._training_set(X, y)
        partition = Partition((faces.shape[1], faces.shape[2]), self.grid)
        _check_answerable(self.method, np.bincount(people), partition)
        references = np.arange(len(faces))
        if reference is not None:
            references = references[as_mask("reference", reference, references.shape)]
            if not references.size:
                raise ValueError("reference marks no image: mark at least one, or pass None.")

        mean_face = _core.mean_face(faces, references.tolist(), self.n_threads)
        arguments = self.method, faces, people.tolist(), partition.boxes, self.n_threads
        fit = partial(_core.ModularModel.fit, *arguments)
        self._model = fit(_core.Cancel()) if faces.size <= _INSTANT_PIXELS else run_fit(fit)
        self._mean_blocks = partition.split(mean_face).astype(np.float32)
        self._products_a_probe = faces[0].size * (len(faces) + _OVERHEAD_IMAGES)
        self.mean_face_ = mean_face
        self.partition_ = partition
        self.classes_ = classes
        return self

    def block_distances(self, X: ArrayLike, blocks: ArrayLike | None = None) -> NDArray[np.float64]:
        """(n, blocks, people) distances, in the order of `classes_`.

        `blocks` is a boolean mask of shape (n, blocks), such as `selected_blocks(X)`. If it is
        given, only those blocks are computed, and the others are NaN.
        """
        faces = self._probes(X)
        wanted = self._every_block(faces)
        if blocks is not None:
            wanted = as_mask("blocks", blocks, wanted.shape)
        distances = partial(self._model.distances, n_threads=self.n_threads)
        return by_chunks(distances, self._chunk_size(), faces, wanted)

    def selected_blocks(self, X: ArrayLike) -> NDArray[np.bool]:
        """(n, blocks): whether each block has a say. All do with `selection="none"`."""
        return self._in_chunks(self._kept, X)

    def selection_coefficients(self, X: ArrayLike) -> Coefficients:
        """Each block's H, E, RMSE and s, and whether adaptive selection keeps it."""
        return select(self._in_chunks(self._statistics, X))

    def _scores(self, faces: Faces) -> NDArray[np.float64]:
        return self._fused(faces, self._kept(faces))

    def _winners(self, faces: Faces) -> NDArray[np.intp]:
        check_choice("fusion", self.fusion, RULES)
        kept = self._kept(faces)
        # Bounds on the distances settle most probes. The others need everyone's score.
        winners = self._model.winners(faces, kept, self.fusion, FLOOR, self.n_threads)
        if winners is None or (undecided := winners < 0).all():
            return np.asarray(self._fused(faces, kept).argmax(axis=1))
        if undecided.any():
            winners[undecided] = self._fused(faces[undecided], kept[undecided]).argmax(axis=1)
        return winners

    def _fused(self, faces: Faces, kept: NDArray[np.bool]) -> NDArray[np.float64]:
        distances = self._model.distances(faces, kept, self.n_threads)
        return fuse(distances, kept, self.fusion, n_threads=self.n_threads)

    def _kept(self, faces: Faces) -> NDArray[np.bool]:
        check_choice("selection", self.selection, SELECTIONS)
        if self.selection == "none" or len(self.partition_.boxes) == 1:
            return self._every_block(faces)
        return select(self._statistics(faces)).kept

    def _every_block(self, faces: Faces) -> NDArray[np.bool]:
        return np.ones((len(faces), len(self.partition_.boxes)), bool)

    def _statistics(self, faces: Faces) -> NDArray[np.float64]:
        boxes = self.partition_.boxes
        return _core.block_statistics(faces, boxes, self._mean_blocks, self.n_threads)

    def _probes(self, X: ArrayLike) -> Faces:
        faces = super()._probes(X)
        if faces.shape[1:] != self.partition_.shape:
            raise ImageError(
                f"The probes have shape {faces.shape[1:]}, but the enrolled images have "
                f"{self.partition_.shape}: resize the probes to that."
            )
        return faces

    def _chunk_size(self) -> int:
        distances = len(self.partition_.boxes) * len(self.classes_)
        products = _CHUNK_PRODUCTS * _core.thread_count(self.n_threads)
        return max(1, min(_CHUNK_DISTANCES // distances, products // self._products_a_probe))


def _check_answerable(method: str, counts: NDArray[np.intp], partition: Partition) -> None:
    """Refuses image counts that would make distances zero whatever the probe."""
    pixels = math.prod(partition.block_shape)
    block = "a block of {}×{} = {} pixels".format(*partition.block_shape, pixels)
    remedy = "Use a coarser grid, larger images or fewer images a person."
    images, people, most = counts.sum(), len(counts), counts.max()
    if method == "dcva":
        if images - people >= pixels:
            raise ValueError(
                f"DCVA has no null space: {images} images − {people} people = {images - people} "
                f"differences fill {block}. {remedy}"
            )
    elif (most if method == "lrc" else most - 1) >= pixels:
        raise ValueError(
            f"{method.upper()} has no answer: one person's {most} images span all of {block}. "
            f"{remedy}"
        )
