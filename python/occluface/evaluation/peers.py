"""OpenCV's three face recognisers, as scikit-learn classifiers to compare with."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occluface.methods.base import FaceClassifier, Faces


def opencv_face() -> Any:
    """OpenCV's `face` module, or an `ImportError` that says how to get it."""
    try:
        from cv2 import face
    except ImportError as error:
        raise ImportError(
            "OpenCV's recognisers need opencv-contrib-python-headless: "
            'pip install ".[photos]" in a clone of occluface'
        ) from error
    return face


class _Recogniser(FaceClassifier):
    """A person's score is minus the distance to their nearest enrolled image."""

    n_threads = None  # OpenCV decides

    def __init__(self, image_shape: tuple[int, int] | None = None) -> None:
        self.image_shape = image_shape

    @abstractmethod
    def _create(self, people: int) -> Any:
        """The untrained recogniser."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Enrols the faces `X` under the labels `y`."""
        faces, people, classes = self._training_set(X, y)
        self.recogniser_ = self._create(len(classes))
        from cv2 import error as opencv_error

        try:
            self.recogniser_.train(list(faces), people.astype(np.int32))
        except opencv_error as error:
            raise ValueError(
                f"OpenCV cannot fit {type(self).__name__} to {len(faces)} images of shape "
                f"{faces[0].shape} of {len(classes)} people; it may need more or larger ones"
            ) from error
        self.classes_ = classes
        return self

    def _scores(self, faces: Faces) -> NDArray[np.float64]:
        scores = np.full((len(faces), len(self.classes_)), -np.inf)
        collector = opencv_face().StandardCollector_create()
        for face, row in zip(faces, scores, strict=True):
            self.recogniser_.predict_collect(face, collector)
            people, distances = np.transpose(collector.getResults())
            np.maximum.at(row, people.astype(np.intp), -distances)
        return scores

    def _chunk_size(self) -> int:
        return 16


class LBPH(_Recogniser):
    """Histograms of local binary patterns. OpenCV's own default is `radius=1`."""

    def __init__(self, radius: int = 2, image_shape: tuple[int, int] | None = None) -> None:
        super().__init__(image_shape)
        self.radius = radius

    def _create(self, people: int) -> Any:
        return opencv_face().LBPHFaceRecognizer_create(self.radius)


class Eigenfaces(_Recogniser):
    """The nearest image in the span of all principal components."""

    def _create(self, people: int) -> Any:
        return opencv_face().EigenFaceRecognizer_create()


class Fisherfaces(_Recogniser):
    """The nearest image after linear discriminant analysis."""

    def _create(self, people: int) -> Any:
        if people < 2:
            raise ValueError("Fisherfaces needs two people or more to discriminate between")
        return opencv_face().FisherFaceRecognizer_create()
