"""Corrects a detector's eye points by laying the average face over the picture."""

from occluface import _core
from occluface.images import Grey

Eyes = tuple[tuple[float, float], tuple[float, float]]


def find_eyes(crop: Grey, eyes: Eyes) -> Eyes:
    """Refines rough eye points in a crop where they are level and 56 pixels apart."""
    height, width = _core.FACE_SHAPE
    left, top = round(eyes[0][0]) - 36, round(eyes[0][1]) - 64
    (x0, y0), (x1, y1) = _core.locate_eyes(crop[top : top + height, left : left + width])
    left_edge, top_edge = left - 0.5, top - 0.5
    return (x0 + left_edge, y0 + top_edge), (x1 + left_edge, y1 + top_edge)
