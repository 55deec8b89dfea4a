"""From a photo to an aligned face: detect, cut a level crop, register it to the average face."""

from occluface.photos.alignment import REGISTRATION_VERSION, Registered, align_face, register
from occluface.photos.cropping import Crop, crop_face
from occluface.photos.detection import detect_faces, only_face
from occluface.photos.face import Eyes, Face, face_at

__all__ = [
    "REGISTRATION_VERSION",
    "Crop",
    "Eyes",
    "Face",
    "Registered",
    "align_face",
    "crop_face",
    "detect_faces",
    "face_at",
    "only_face",
    "register",
]
