"""YuNet (Wu, Peng and Yu 2023), the small neural face detector that OpenCV runs."""

import math

import cv2
import numpy as np

from occluface.errors import DetectorError
from occluface.images import Grey
from occluface.photos.cropping import carry, warp
from occluface.photos.face import Eyes, as_complex, as_points, distinct
from occluface.photos.view import View

# OpenCV's default of 0.9 misses most covered faces.
_THRESHOLD = 0.6

# YuNet places eyes best when they are about 28 pixels apart, and then puts them 0.03 of that
# distance too low. Both were measured on BioID.
_LOOK_SHAPE = (128, 128)
_LOOK_EYES: Eyes = ((49.5, 54.0), (77.5, 54.0))
_LOOK_APART = math.dist(*_LOOK_EYES)
_TOO_LOW = 0.03j * _LOOK_APART


class YuNet:
    """A detector for one thread at a time."""

    def __init__(self, weights: bytes) -> None:
        # One network for each size of input, because a change of size reallocates it.
        self._whole, self._thumbnail, self._close = (_load(weights) for _ in range(3))

    def detect(self, photo: Grey, longest: int) -> list[Eyes]:
        """The eyes of every face."""
        whole = View(photo).shrunk(longest)
        # A face that fills the picture is beyond the sizes that YuNet knows.
        thumbnail = View(whole.pixels).shrunk(longest=128).padded(16)
        found = _run(self._whole, whole.pixels)
        found += map(thumbnail.to_photo, _run(self._thumbnail, thumbnail.pixels))
        refined = [
            whole.to_photo(self._look_again(whole.pixels, eyes))
            if math.dist(*eyes) >= _LOOK_APART  # then the photo itself would show no more
            else self._look_again(photo, whole.to_photo(eyes))
            for eyes in distinct(found)
        ]
        return distinct(refined)

    def _look_again(self, photo: Grey, eyes: Eyes) -> Eyes:
        """Better eye points: the mean over a level close-up and its mirror image."""
        close = warp(photo, eyes, _LOOK_EYES, _LOOK_SHAPE)
        width = close.shape[1]
        looks = []
        for found in _run(self._close, np.hstack([close, close[:, ::-1]])):
            pair = np.array(as_complex(found))
            if pair.mean().real > width:
                pair = 2 * width - 1 - pair[::-1].conj()
            if abs((pair - as_complex(_LOOK_EYES)).mean()) < 20:  # not a neighbour
                looks.append(pair)
        if not looks:
            return eyes
        return carry(as_points(*np.mean(looks, axis=0) - _TOO_LOW), _LOOK_EYES, eyes)


def _load(weights: bytes) -> cv2.FaceDetectorYN:
    # OpenCV 5 prints a warning about a setting that it has chosen itself.
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(min(level, cv2.utils.logging.LOG_LEVEL_ERROR))
    try:
        model, config = np.frombuffer(weights, np.uint8), np.empty(0, np.uint8)
        return cv2.FaceDetectorYN.create("onnx", model, config, (32, 32), _THRESHOLD)
    except cv2.error as error:
        raise DetectorError(
            "OpenCV cannot load the detector's weights; OCCLUFACE_DETECTOR, if set, must name "
            "a YuNet ONNX file"
        ) from error
    finally:
        cv2.utils.logging.setLogLevel(level)


def _run(network: cv2.FaceDetectorYN, pixels: Grey) -> list[Eyes]:
    """The eyes of the faces in `pixels`, the surest first."""
    # Inputs of under two cells of its coarsest grid give arbitrary output.
    pixels = np.pad(pixels, [(0, max(64 - length, 0)) for length in pixels.shape])
    network.setInputSize(pixels.shape[::-1])
    _, rows = network.detect(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR))
    if rows is None:
        return []
    return [((x0, y0), (x1, y1)) for x0, y0, x1, y1 in rows[:, 4:8].tolist() if x1 - x0 > 2]
