"""The errors that occluface raises on purpose."""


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
