"""From a user's images to the faces that a gallery searches for and keeps."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from occluface import photos
from occluface.errors import ImageError, NoFaceError
from occluface.gallery.store import StoredFace
from occluface.images import Color, Grey, ImageSource, read_image, resize
from occluface.methods.evidence import FACE_SHAPE, TEMPLATE_VERSION, make_templates, quality_problem
from occluface.photos.face import Box, Eyes

Images: TypeAlias = ImageSource | Iterable[ImageSource]

METHOD = f"{TEMPLATE_VERSION}.{photos.REGISTRATION_VERSION}"
"""Names all that lies between a stored face and a score. Templates and calibrations carry it."""

_LARGEST_STORED = 2 * FACE_SHAPE[0]


class Sighting(NamedTuple):
    """A face in a picture: aligned, as it would be stored, and where it was."""

    face: Grey
    stored: StoredFace
    box: Box | None = None
    eyes: Eyes | None = None


class Portrait(NamedTuple):
    """A face that is fit to enrol."""

    face: Grey
    stored: StoredFace
    template: bytes


@dataclass(frozen=True)
class FaceFinder:
    """Finds faces in the images of one gallery."""

    aligned: bool
    color: Color

    def read(self, image: ImageSource, name: str | None = None) -> Grey:
        """The grey picture. An error gives its path, or else its `name` among several."""
        try:
            return read_image(image, color=self.color)
        except ImageError as error:
            if name is None or isinstance(image, str | os.PathLike):
                raise
            raise ImageError(f"{name}: {error}") from error

    def every(self, picture: Grey) -> list[Sighting]:
        """The faces in a picture, largest first."""
        if self.aligned:
            return [_whole(picture)]
        return [_cut_out(picture, face) for face in photos.detect_faces(picture, small_too=True)]

    def largest(self, picture: Grey, eyes: ArrayLike | None = None) -> Sighting | None:
        """The face with these `eyes`, or else the largest one."""
        if eyes is not None:
            return _cut_out(picture, photos.face_at(eyes, picture.shape))
        if self.aligned:
            return _whole(picture)
        faces = photos.detect_faces(picture)
        return _cut_out(picture, faces[0]) if faces else None

    def portrait(self, image: ImageSource, name: str, eyes: ArrayLike | None = None) -> Portrait:
        """The one usable face in an image. Anything else is an error that names the image."""
        picture = self.read(image, name)
        try:
            if eyes is not None:
                found = _cut_out(picture, photos.face_at(eyes, picture.shape))
            elif self.aligned:
                found = _whole(_within_limit(picture))
            else:
                found = _cut_out(picture, photos.only_face(picture))
            if problem := quality_problem(found.face):
                raise NoFaceError(problem)
        except ImageError as error:
            name = os.fspath(image) if isinstance(image, str | os.PathLike) else name
            raise type(error)(f"{name}: {error}") from error
        return Portrait(found.face, found.stored, make_templates([found.face], 1).tobytes())


def aligned_face(stored: StoredFace) -> Grey:
    """The face as the method sees it."""
    if stored.eyes is None:
        return stored.pixels
    return photos.register(photos.Crop(stored.pixels, stored.eyes)).face


def is_one_image(images: Images) -> bool:
    """An array is one image, and so is a file, though both can be iterated."""
    single = (str, bytes, bytearray, memoryview, np.ndarray)
    return isinstance(images, single) or hasattr(images, "read") or not isinstance(images, Iterable)


def each_image(images: Images) -> Iterable[ImageSource]:
    return cast(Iterable[ImageSource], [images] if is_one_image(images) else images)


def _whole(picture: Grey) -> Sighting:
    return Sighting(picture, StoredFace(picture, None))


def _cut_out(picture: Grey, face: photos.Face) -> Sighting:
    crop = photos.crop_face(picture, face.eyes)
    registered = photos.register(crop)
    return Sighting(registered.face, StoredFace(crop.pixels, crop.eyes), face.box, registered.eyes)


def _within_limit(face: Grey) -> Grey:
    """Keeps twice the detail that the method uses, and no more."""
    scale = min(1, _LARGEST_STORED / max(face.shape))
    return resize(face, [max(1, round(side * scale)) for side in face.shape])
