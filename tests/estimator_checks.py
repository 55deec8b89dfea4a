"""Lets scikit-learn's estimator checks, which feed small tables, run on classifiers of faces."""

import numpy as np
from sklearn.utils.validation import validate_data


class RowsAsImages:
    """A mixin that draws each row of a table as an image; near rows give near images.

    Put it before the classifier in a class at a module's top level, where pickle can find it.
    """

    drawn_shape = (24, 20)

    def _read(self, X, *, fitting):
        table = validate_data(self, X, reset=fitting, dtype=np.float64)
        rng = np.random.default_rng(0)
        pixels = np.prod(self.drawn_shape)
        waves = table @ rng.normal(size=(table.shape[1], pixels)) + rng.uniform(0, 7, pixels)
        return (
            np.rint(127.5 + 127.5 * np.sin(waves)).astype(np.uint8).reshape(-1, *self.drawn_shape)
        )

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = False
        return tags
