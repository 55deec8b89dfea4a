"""What the three scikit-learn classifiers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from occluface.images import as_stack
from occluface.labels import one_spelling
from occluface.methods.parameters import check_count

Faces = NDArray[np.uint8]


class FaceClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of aligned faces: `X` is (n, h, w), or (n, h*w) with `image_shape=(h, w)`.

    A subclass starts `fit` with `_training_set`, ends it by setting `classes_`, and defines
    `_scores` and `_chunk_size`.
    """

    image_shape: tuple[int, int] | None
    n_threads: int | None
    classes_: NDArray[Any]

    def person_scores(self, X: ArrayLike) -> NDArray[np.float64]:
        """(n, people) scores in the order of `classes_`. The highest is the prediction."""
        return self._in_chunks(self._scores, X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each face."""
        winners = self._in_chunks(self._winners, X)
        return self.classes_.take(winners)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """`person_scores`, but for two people the second's lead, as scikit-learn expects."""
        scores = self.person_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @abstractmethod
    def _scores(self, faces: Faces) -> NDArray[np.float64]:
        """`person_scores` of one chunk."""

    def _winners(self, faces: Faces) -> NDArray[np.intp]:
        """The place of each face's highest score. A subclass may know a faster way to it."""
        winners: NDArray[np.intp] = self._scores(faces).argmax(axis=1)
        return winners

    @abstractmethod
    def _chunk_size(self) -> int:
        """How many probes to take at once. It bounds memory, and the wait after Ctrl-C."""

    def _read(self, X: ArrayLike, *, fitting: bool) -> Faces:
        """`X` as 8-bit grey faces. Every input comes through here."""
        faces = as_stack(X, self.image_shape)
        if fitting:
            self.n_features_in_ = faces.shape[1] * faces.shape[2]
        return faces

    def _training_set(
        self, X: ArrayLike, y: ArrayLike
    ) -> tuple[Faces, NDArray[np.intp], NDArray[Any]]:
        """The faces, the number of each one's person, and the sorted labels that those index."""
        if self.n_threads is not None:
            check_count("n_threads", self.n_threads)
        faces = self._read(X, fitting=True)
        labels = column_or_1d(y, warn=True)
        if len(labels) != len(faces):
            raise ValueError(f"Got {len(faces)} images but {len(labels)} labels: give one each.")
        assert_all_finite(labels, input_name="y")
        classes, people = np.unique(one_spelling(labels), return_inverse=True)
        # Floats could be a regression target. Other labels, UUIDs too, need only be sortable.
        if classes.dtype.kind == "f":
            # Each goes in twice, or scikit-learn takes one image a person for regression.
            check_classification_targets(np.repeat(classes, 2))
        return faces, people, classes

    def _in_chunks(self, answer: Callable[[Faces], NDArray[Any]], X: ArrayLike) -> NDArray[Any]:
        """`answer`, which gives a row a probe, for all of `X`."""
        faces = self._probes(X)
        return by_chunks(answer, self._chunk_size(), faces)

    def _probes(self, X: ArrayLike) -> Faces:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._read(X, fitting=False)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def by_chunks(answer: Callable[..., NDArray[Any]], size: int, *inputs: Any) -> NDArray[Any]:
    """`answer(*inputs)`, worked out `size` rows at a time."""
    count = len(inputs[0])
    first = answer(*(rows[:size] for rows in inputs))
    if count <= size:
        return first
    result = np.empty((count, *first.shape[1:]), first.dtype)
    result[:size] = first
    for start in range(size, count, size):
        result[start : start + size] = answer(*(rows[start : start + size] for rows in inputs))
    return result
