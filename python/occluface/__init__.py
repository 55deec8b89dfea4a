"""Face recognition that keeps working when part of the face is covered."""

from importlib import import_module
from typing import TYPE_CHECKING

from occluface._core import __version__
from occluface.errors import (
    DetectorError,
    GalleryError,
    ImageError,
    MultipleFacesError,
    NoFaceError,
    OcclufaceError,
)

if TYPE_CHECKING:
    from occluface.gallery import Calibration, Enrollment, Gallery, Match
    from occluface.methods.fusion import fuse
    from occluface.methods.modular import ModularClassifier
    from occluface.methods.regions import RegionClassifier
    from occluface.methods.robust import RobustClassifier
    from occluface.photos import align_face

__all__ = [
    "Calibration",
    "DetectorError",
    "Enrollment",
    "Gallery",
    "GalleryError",
    "ImageError",
    "Match",
    "ModularClassifier",
    "MultipleFacesError",
    "NoFaceError",
    "OcclufaceError",
    "RegionClassifier",
    "RobustClassifier",
    "__version__",
    "align_face",
    "fuse",
]

# Imported at first use: scikit-learn alone takes a second, and a gallery does not need it.
_HOMES = {
    "Calibration": "gallery",
    "Enrollment": "gallery",
    "Gallery": "gallery",
    "Match": "gallery",
    "ModularClassifier": "methods.modular",
    "RegionClassifier": "methods.regions",
    "RobustClassifier": "methods.robust",
    "align_face": "photos",
    "fuse": "methods.fusion",
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
