"""Five face regions, each reduced by a two-dimensional KLT, that vote for a person."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occluface import _core
from occluface.methods.base import FaceClassifier, Faces, by_chunks
from occluface.methods.fitting import run_fit
from occluface.methods.parameters import check_choice, check_count
from occluface.methods.partition import Box

PORTRAIT_SHAPE = (160, 120)
METRICS = ("chebyshev", "euclidean", "seuclidean")
REGIONS = {
    # Forehead, the eye on the image's left, the other eye, nose, mouth and chin. The paper's sizes
    # are reconstructed from the areas in its Table 2. Earlier regions win ties.
    "face": [
        Box(0, 0, 53, 120),
        Box(53, 0, 36, 60),
        Box(53, 60, 36, 60),
        Box(89, 0, 26, 120),
        Box(115, 0, 45, 120),
    ],
    "whole": [Box(0, 0, *PORTRAIT_SHAPE)],
}

_CHUNK = 256  # images a native call


class RegionClassifier(FaceClassifier):
    """Finds the nearest person in each region of the face, and takes the majority.

    Images are resized to 160×120. The whole part of a person's score is their number of votes.

    Parameters
    ----------
    components : int
        Each region is reduced to `components` × `components` features.
    regions : {"face", "whole"}
        Five regions, or the whole image as one, which is the paper's baseline.
    metric : {"chebyshev", "euclidean", "seuclidean"}
        The distance to a person's mean features. The paper's is Chebyshev's. `"seuclidean"` first
        divides each feature by its standard deviation over the enrolled images.
    image_shape : (height, width), optional
        Needed if `X` has a flattened image in each row.
    n_threads : int, optional
        By default `OMP_NUM_THREADS`, or else every core that the process may use.

    Attributes
    ----------
    classes_ : the sorted labels.
    boxes_ : each region's (top, left, height, width) in the 160×120 portrait.
    mean_faces_ : each person's mean portrait.
    """

    def __init__(
        self,
        components: int = 10,
        regions: str = "face",
        metric: str = "chebyshev",
        *,
        image_shape: tuple[int, int] | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.components = components
        self.regions = regions
        self.metric = metric
        self.image_shape = image_shape
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Enrols the faces `X` under the labels `y`."""
        check_count("components", self.components)
        check_choice("regions", self.regions, REGIONS)
        check_choice("metric", self.metric, METRICS)
        boxes = list(REGIONS[self.regions])
        shortest = min(min(box.height, box.width) for box in boxes)
        if self.components > shortest:
            raise ValueError(
                f"components can be at most {shortest}, the shortest side of a region; got "
                f"{self.components}. It counts a side of the features: 10 gives 100."
            )
        faces, people, classes = self._training_set(X, y)
        faces = self._portraits(faces)

        mean_faces = np.empty((len(classes), *PORTRAIT_SHAPE), np.uint8)
        by_person = np.split(np.argsort(people), np.cumsum(np.bincount(people))[:-1])
        for mean_face, images in zip(mean_faces, by_person, strict=True):
            if len(images) == 1:
                mean_face[:] = faces[images[0]]
            else:
                mean_face[:] = np.rint(_core.mean_face(faces, images.tolist(), 1))
        arguments = self.metric, self.components, faces, people.tolist(), boxes, self.n_threads
        self._model = run_fit(partial(_core.RegionModel.fit, *arguments))
        self.mean_faces_ = mean_faces
        self.boxes_ = boxes
        self.classes_ = classes
        return self

    def region_distances(self, X: ArrayLike) -> NDArray[np.float32]:
        """(n, regions, people) distances, in the order of `classes_`."""
        return self._in_chunks(self._distances, X)

    def region_votes(self, X: ArrayLike) -> NDArray[Any]:
        """(n, regions): the label that each region votes for."""
        votes = self._in_chunks(self._votes, X)
        return self.classes_.take(votes)

    def confidence(self, X: ArrayLike) -> NDArray[np.float64]:
        """The winner's share of the votes. The paper accepts 2/5 and more."""
        votes = self._in_chunks(lambda faces: np.floor(self._scores(faces).max(axis=1)), X)
        return np.asarray(votes / len(self.boxes_))

    def reconstruct(self, X: ArrayLike) -> Faces:
        """(n, 160, 120) faces put together from the mean image of each region's winner."""
        votes = self._in_chunks(self._votes, X)
        faces = np.empty((len(votes), *PORTRAIT_SHAPE), np.uint8)
        for box, winners in zip(self.boxes_, votes.T, strict=True):
            faces[:, *box.slices] = self.mean_faces_[winners, *box.slices]
        return faces

    def _scores(self, faces: Faces) -> NDArray[np.float64]:
        distances = self._distances(faces)
        # Each region's vote carries a bonus that outweighs those of all the regions below it.
        bonuses = 0.5 ** np.arange(1, len(self.boxes_) + 1)
        # Nearness, which is less than any bonus, ranks the people who got no vote.
        scores: NDArray[np.float64] = bonuses[-1] / (2 + distances.sum(axis=1))
        np.add.at(scores, (np.arange(len(faces))[:, None], distances.argmin(axis=2)), 1 + bonuses)
        return scores

    def _winners(self, faces: Faces) -> NDArray[np.intp]:
        # The first region whose choice has the most votes.
        votes = self._votes(faces)
        support = (votes[:, :, None] == votes[:, None]).sum(axis=2)
        return np.asarray(votes[np.arange(len(votes)), support.argmax(axis=1)])

    def _votes(self, faces: Faces) -> NDArray[np.intp]:
        votes: NDArray[np.intp] = self._distances(faces).argmin(axis=2)
        return votes

    def _distances(self, faces: Faces) -> NDArray[np.float32]:
        return self._model.distances(self._portraits(faces), self.n_threads)

    def _portraits(self, faces: Faces) -> Faces:
        if faces.shape[1:] == PORTRAIT_SHAPE:
            return faces
        resize = partial(_core.resize_faces, shape=PORTRAIT_SHAPE, n_threads=self.n_threads)
        return by_chunks(resize, _CHUNK, faces)

    def _chunk_size(self) -> int:
        # At most 4 MB of distances.
        return min(_CHUNK, 1 + 1_000_000 // (len(self.boxes_) * len(self.classes_)))
