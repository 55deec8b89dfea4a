"""Face recognition that keeps working when part of the face is covered."""

from occluface._core import __version__

__all__ = ["__version__"]
