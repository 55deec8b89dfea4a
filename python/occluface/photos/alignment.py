"""From a rough crop to the aligned face that the methods compare."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from occluface import _core
from occluface.images import Color, Grey, ImageSource, read_image
from occluface.methods.evidence import FACE_SHAPE
from occluface.photos.cropping import Crop, carry, crop_face, warp
from occluface.photos.detection import largest_face
from occluface.photos.face import Eyes, face_at

FACE_EYES: Eyes = ((36.0, 64.0), (92.0, 64.0))

# Raise this when `register` gives other pixels for the same crop: galleries cache what it makes.
REGISTRATION_VERSION = 1


class Registered(NamedTuple):
    """An aligned face, and its eyes in the photo (or in the crop, if that is all there is)."""

    face: Grey
    eyes: Eyes


def register(crop: Crop) -> Registered:
    """Fits a crop to the average face, since eye points are least exact under a covering."""
    eyes = crop.eyes
    for _ in range(2):  # the second fit corrects large errors; a third gains nothing
        (x0, y0), (x1, y1) = _core.locate_eyes(warp(crop.pixels, eyes, FACE_EYES, FACE_SHAPE))
        # The core counts from the corner of the first pixel.
        eyes = carry(((x0 - 0.5, y0 - 0.5), (x1 - 0.5, y1 - 0.5)), FACE_EYES, eyes)
    face = warp(crop.pixels, eyes, FACE_EYES, FACE_SHAPE)
    return Registered(face, carry(eyes, crop.eyes, crop.eyes_in_photo or crop.eyes))


def align_face(
    image: ImageSource, eyes: ArrayLike | None = None, *, color: Color = "rgb", refine: bool = False
) -> Grey:
    """Returns a photo's face as 160×128 grey pixels, with its eyes at (36, 64) and (92, 64).

    Without `eyes`, the largest face is detected and registered to the average face, and
    `NoFaceError` is raised if there is none. `eyes` are two (x, y) points in the upright picture,
    in either order. They need no OpenCV and are taken as exact, unless `refine` is set.
    """
    photo = read_image(image, color=color)
    face = largest_face(photo) if eyes is None else face_at(eyes, photo.shape)
    if eyes is None or refine:
        return register(crop_face(photo, face.eyes)).face
    return warp(photo, face.eyes, FACE_EYES, FACE_SHAPE)
