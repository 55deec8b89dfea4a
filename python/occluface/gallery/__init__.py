"""Enrol people, identify them, and refuse strangers."""

from occluface.gallery.gallery import Gallery
from occluface.gallery.results import Calibration, Enrollment, Match
from occluface.labels import Label

__all__ = ["Calibration", "Enrollment", "Gallery", "Label", "Match"]
