"""Cuts an image into a grid of equal blocks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occluface.methods.parameters import check_sides


class Box(NamedTuple):
    """A rectangle of pixels."""

    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index that picks the rectangle from an image."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


@dataclass(frozen=True)
class Partition:
    """`grid` = (rows, columns) blocks of an image of `shape`, numbered row by row.

    Leftover pixels at the bottom and on the right are unused.
    """

    shape: tuple[int, int]
    grid: tuple[int, int]

    def __post_init__(self) -> None:
        check_sides("grid", self.grid, "(rows, columns), such as (5, 4)")
        if 0 in self.block_shape:
            raise ValueError(
                f"grid={self.grid} is finer than the images, of shape {self.shape}: "
                "use a coarser grid or larger images."
            )

    @property
    def block_shape(self) -> tuple[int, int]:
        return self.shape[0] // int(self.grid[0]), self.shape[1] // int(self.grid[1])

    @cached_property
    def boxes(self) -> list[Box]:
        height, width = self.block_shape
        cells = np.ndindex(*self.grid)
        return [Box(row * height, column * width, height, width) for row, column in cells]

    def split(self, image: NDArray[Any]) -> NDArray[Any]:
        """One image's pixels, a block a row."""
        return np.stack([image[box.slices].ravel() for box in self.boxes])
