"""The default method as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occluface import _core
from occluface.images import read_images
from occluface.methods.base import FaceClassifier, Faces, by_chunks
from occluface.methods.evidence import FaceIndex, make_templates

# Work for one thread between two looks at Ctrl-C: a few tenths of a second at worst.
_FACES_A_CHUNK = 128
_COMPARISONS_A_CHUNK = 20_000


class RobustClassifier(FaceClassifier):
    """Recognises faces under any covering, from one image a person or more.

    Each part of a probe is compared with the same part of each enrolled image, and the parts that
    agree decide. Images may be of any sizes.

    Parameters
    ----------
    register
        Search for each probe's scale, turn and shift. False trusts the alignment given, to within
        a few pixels, and is faster.
    exhaustive
        Compare every person in full. By default only a short list is, and the others get an
        estimate below it: enough to predict, but not for a curve of false matches.
    image_shape
        (height, width), if `X` has a flat row for each image.
    n_threads
        By default `OMP_NUM_THREADS`, or else every core that the process may use.
    """

    def __init__(
        self,
        register: bool = True,
        *,
        exhaustive: bool = False,
        image_shape: tuple[int, int] | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.register = register
        self.exhaustive = exhaustive
        self.image_shape = image_shape
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Enrols the faces `X` under the labels `y`."""
        for name in ("register", "exhaustive"):
            if not isinstance(value := getattr(self, name), bool | np.bool):
                raise ValueError(f"{name} must be True or False; got {value!r}.")
        faces, people, classes = self._training_set(X, y)
        size = _FACES_A_CHUNK * _core.thread_count(self.n_threads)
        templates = by_chunks(lambda chunk: make_templates(chunk, self.n_threads), size, faces)
        self.index_ = FaceIndex(n_threads=self.n_threads)
        self.index_.put_many(people.tolist(), templates)
        self._n_images = len(faces)
        self.classes_ = classes
        return self

    def block_evidence(self, X: ArrayLike) -> NDArray[np.float32]:
        """(n, 80): each block's share in the predicted person's score, for 10×8 blocks row by row.

        The shares sum to one, unless no part agrees with anyone, as for a blank picture.
        """

        def shares(faces: Faces) -> NDArray[np.float32]:
            findings = self._index().search(faces, 1, exhaustive=self.exhaustive)
            return np.array([finding.block_evidence.ravel() for finding in findings])

        return self._in_chunks(shares, X)

    def _scores(self, faces: Faces) -> NDArray[np.float64]:
        return self._index().scores(faces, self.exhaustive)

    def _index(self) -> FaceIndex:
        """The index, with parameters that `set_params` may have changed since `fit`."""
        self.index_.register, self.index_.n_threads = bool(self.register), self.n_threads
        return self.index_

    def _chunk_size(self) -> int:
        faces = min(_FACES_A_CHUNK, 1 + _COMPARISONS_A_CHUNK // self._n_images)
        return faces * _core.thread_count(self.n_threads)

    def _read(self, X: ArrayLike, *, fitting: bool) -> Any:
        faces = read_images(X, self.image_shape)
        if fitting:
            self.n_features_in_ = faces[0].size
        return faces
