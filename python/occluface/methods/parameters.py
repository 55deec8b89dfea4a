"""Checks of what users pass to the methods."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuses a parameter that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_count(name: str, value: Any) -> None:
    """Refuses a parameter that is not a positive whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more; got {value!r}.")


def check_sides(name: str, value: Any, form: str) -> None:
    """Refuses a parameter that is not two positive whole numbers. `form` says what they are."""
    if np.shape(value) != (2,):
        raise ValueError(f"{name} must be {form}; got {value!r}.")
    for side in value:
        check_count(f"Each side of {name}", side)


def as_mask(name: str, value: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool]:
    """Returns a boolean mask of `shape`. Numbers are refused, since they could be indices."""
    mask = np.asarray(value)
    if mask.dtype != bool or mask.shape != shape:
        raise ValueError(
            f"{name} must be a boolean mask of shape {shape}; "
            f"got {mask.dtype} values of shape {mask.shape}."
        )
    return mask
