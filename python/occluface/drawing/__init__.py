"""Faces of people who do not exist, drawn from a seed, for demos, tests and benchmarks."""

from occluface.drawing.coverings import Covering
from occluface.drawing.pictures import Photo, draw_faces, draw_photo

__all__ = ["Covering", "Photo", "draw_faces", "draw_photo"]
