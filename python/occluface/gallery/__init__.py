"""Enrol people, identify them, and refuse strangers."""

from occluface.gallery.gallery import Gallery
from occluface.gallery.labels import Label
from occluface.gallery.results import Calibration, Enrollment, Match

__all__ = ["Calibration", "Enrollment", "Gallery", "Label", "Match"]
