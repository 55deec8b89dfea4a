"""The errors that occluface raises on purpose."""

from numbers import Integral


class OcclufaceError(Exception):
    """The base of the family."""


class ImageError(OcclufaceError, ValueError):
    """An image cannot be read or used."""


class NoFaceError(ImageError):
    """An image shows no usable face."""


class MultipleFacesError(ImageError):
    """An image shows several faces where one was needed."""


class GalleryError(OcclufaceError):
    """A gallery cannot be opened, read or changed."""


class DetectorError(OcclufaceError):
    """No face detector can be loaded."""


def check_count(name: str, value: object) -> None:
    """Refuses a parameter that is not a positive whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more; got {value!r}.")
