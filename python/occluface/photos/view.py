"""The small copy of a photo that a detector searches."""

from typing import NamedTuple

import cv2
import numpy as np

from occluface.images import Grey
from occluface.photos.face import Eyes, as_complex, as_points


class View(NamedTuple):
    """Pixels whose point x + iy lies at `origin + scale * (x + iy)` in the photo."""

    pixels: Grey
    scale: float = 1.0
    origin: complex = 0j

    def shrunk(self, longest: int) -> "View":
        """This view with no side above `longest` pixels."""
        height, width = self.pixels.shape
        factor = max(height, width) / longest
        if factor <= 1:
            return self
        size = max(round(width / factor), 1), max(round(height / factor), 1)
        # Four samples a pixel: enough for a detector, at a cost that ignores the photo's size.
        double = cv2.resize(self.pixels, (2 * size[0], 2 * size[1]))
        pixels = np.asarray(cv2.resize(double, size, interpolation=cv2.INTER_AREA), np.uint8)
        origin = self.origin + self.scale * (factor - 1) * (0.5 + 0.5j)
        return View(pixels, self.scale * factor, origin)

    def padded(self, border: int) -> "View":
        """This view with its edges repeated, so that a face which they cut can be found."""
        pixels = np.pad(self.pixels, border, mode="edge")
        return View(pixels, self.scale, self.origin - self.scale * border * (1 + 1j))

    def to_photo(self, eyes: Eyes) -> Eyes:
        """Where points of this view lie in the photo."""
        left, right = as_complex(eyes)
        return as_points(self.origin + self.scale * left, self.origin + self.scale * right)
