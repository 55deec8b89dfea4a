"""The one door for every image: files, Pillow images and arrays in, upright 8-bit grey out."""

import io
import os
import re
import struct
import threading
import warnings
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from occluface.errors import ImageError

Grey: TypeAlias = NDArray[np.uint8]
Color: TypeAlias = Literal["rgb", "bgr"]
ImageSource: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any]

# Pillow knows many more, and would hand EPS to Ghostscript. It loads the first five at no cost.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "TIFF")
_SUFFIX = re.compile(r"\.(jpe?g|jfif|png|p[bgnp]m|bmp|gif|webp|tiff?|hei[cf])", re.IGNORECASE)
_EXIF_ORIENTATION = 0x0112

# `warnings.catch_warnings` edits process-wide state, so threads take turns, and a fork waits.
_warning_filters = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_warning_filters.acquire,
        after_in_parent=_warning_filters.release,
        after_in_child=_warning_filters.release,
    )


def read_image(source: ImageSource, *, color: Color = "rgb") -> Grey:
    """Returns one image as an upright, C-contiguous `uint8` array of shape (h, w).

    `source` is a path, the bytes of a file, a binary file object, a Pillow image, or an array of
    shape (h, w) or (h, w, channels). `color` is the order of an array's channels. An array that
    is already in the right form is returned as it is. Anything unusable raises `ImageError`.
    """
    if color not in ("rgb", "bgr"):
        raise ValueError(f"color must be 'rgb' or 'bgr', got {color!r}")
    if isinstance(source, np.ndarray) or not _is_picture(source):
        return _from_array(source, color)
    try:
        return _decode(source)
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise a dozen types for a damaged file
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"
        raise ImageError(f"cannot read {name}: {_cause(error)}") from error


def read_images(X: Any, image_shape: Sequence[int] | None = None) -> Grey | list[Grey]:
    """Reads a classifier's input, as `as_stack` does, but lets the images differ in size."""
    if hasattr(X, "__array__") and not isinstance(X, Image.Image):
        X = np.asarray(X)
        if X.dtype.kind in "uif":
            X = _unflatten(X, image_shape)
            if X.dtype == np.uint8 and X.ndim == 3 and X.size:
                return np.ascontiguousarray(X)
    elif _is_picture(X) or not isinstance(X, Iterable) or hasattr(X, "toarray"):
        raise ImageError(f"expected a dense array or a list of images, got {_describe(X)}")
    images = []
    for index, source in enumerate(X):
        try:
            if image_shape is not None and not _is_picture(source) and np.ndim(source) == 1:
                source = _unflatten(np.asarray([source]), image_shape)[0]
            images.append(read_image(source))
        except ImageError as error:
            raise ImageError(f"image {index}: {error}") from error
    if not images:
        raise ImageError("got no images; at least one is needed")
    return images


def as_stack(X: Any, image_shape: Sequence[int] | None = None) -> Grey:
    """Returns a classifier's input as a C-contiguous `uint8` array of shape (n, h, w).

    `X` is an array of shape (n, h, w) or (n, h, w, channels), rows of h * w values together with
    `image_shape=(h, w)`, or a list of anything that `read_image` takes.
    """
    images = read_images(X, image_shape)
    shape = images[0].shape if image_shape is None else tuple(image_shape)
    for index, image in enumerate(images if isinstance(images, list) else images[:1]):
        if image.shape != shape:
            expected = "image 0 has" if image_shape is None else "expected"
            raise ImageError(
                f"image {index} has shape {image.shape}, but {expected} {shape}; "
                "resize the images to one size"
            )
    return np.asarray(images)


def resize(image: Grey, shape: Sequence[int]) -> Grey:
    """Resamples a grey image to `shape` = (h, w): bilinear, and smoothed when it shrinks."""
    height, width = shape
    if image.shape == (height, width):
        return image
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))


def list_pictures(folder: str | os.PathLike[str]) -> tuple[list[Path], int]:
    """Returns the pictures in a folder (2.png before 10.png), and how many entries it skipped.

    Hidden files are not counted.
    """
    entries = [path for path in Path(folder).iterdir() if not path.name.startswith(".")]
    pictures = [path for path in entries if is_picture_file(path)]
    return sorted(pictures, key=natural_order), len(entries) - len(pictures)


def is_picture_file(path: Path) -> bool:
    """Whether it has a picture's extension, damaged or not, or else Pillow recognises it."""
    if _SUFFIX.fullmatch(path.suffix):
        return not path.is_dir()
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            _open(file)
    except Exception:  # notes that happen to start like a picture fail in many ways
        return False
    return True


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that compares the numbers in file names by value."""
    parts = re.split(r"(\d+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _is_picture(source: object) -> bool:
    kinds = (str, os.PathLike, bytes, bytearray, memoryview, Image.Image)
    return isinstance(source, kinds) or hasattr(source, "read")


def _decode(source: Any) -> Grey:
    if isinstance(source, Image.Image):
        return _from_pillow(source)
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return _decode(file)
    if isinstance(source, io.TextIOBase):
        raise ImageError("the file is open as text; open it with mode 'rb'")
    if not hasattr(source, "read"):
        source = io.BytesIO(source)
    elif not (hasattr(source, "seekable") and source.seekable()):
        source = io.BytesIO(source.read())  # a slow stream must not hold up `_open`'s lock
    image = _open(source)
    if image.width * image.height > 2_000_000:
        # A JPEG's brightness alone decodes twice as fast, and differs only where colours clip.
        image.draft("L", None)
    return _from_pillow(image)


def _open(file: IO[bytes]) -> Image.Image:
    """Reads a header. Pillow's hard limit on pixels stands; its warning at half of it does not."""
    try:
        with _warning_filters, warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            warnings.filterwarnings("ignore", ".*corrupt EXIF")
            return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if find_spec("pillow_heif") is None:
            raise
        import pillow_heif  # used directly, since registering it would change Pillow for the host

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
    image: Image.Image = pillow_heif.HeifImageFile(file)
    if Image.MAX_IMAGE_PIXELS and image.width * image.height > 2 * Image.MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError
    return image


def _cause(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        heic = "" if find_spec("pillow_heif") else " (HEIC needs `pip install pillow-heif`)"
        return f"it is damaged, or not a JPEG, PNG, WebP, TIFF, GIF, BMP, PGM or HEIC file{heic}"
    if isinstance(error, Image.DecompressionBombError):
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6
        return f"it is larger than the limit of {limit:.0f} megapixels"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _from_pillow(image: Image.Image) -> Grey:
    image.load()  # first, because a TIFF turns itself upright as it loads
    try:
        orientation = image.getexif().get(_EXIF_ORIENTATION)
    except (SyntaxError, ValueError, struct.error):  # viewers, too, ignore damaged EXIF data
        orientation = None
    if image.mode.startswith(("I", "F")):  # convert("L") would clip these to white
        values = np.asarray(image)
        # Mode I is a 16-bit PGM's, but also what `convert("I")` and `fromarray` make of 8 bits.
        widened = image.mode == "I" and image.format != "PPM" and values.max() <= 255
        white = None if image.mode == "F" or widened else 65535
        image = Image.fromarray(_to_8_bits(values, white))
    elif image.mode != "L":
        # Pillow warns when a palette with transparency goes straight to grey.
        image = (image.convert("RGBA") if image.mode == "P" else image).convert("L")
    return _from_array(_upright(np.asarray(image), orientation), "rgb")


def _upright(pixels: Grey, orientation: object) -> Grey:
    if orientation in (3, 4, 6, 7):
        pixels = pixels[::-1]
    if orientation in (2, 3, 7, 8):
        pixels = pixels[:, ::-1]
    if orientation not in (5, 6, 7, 8):
        return pixels
    # In strips that fit the cache: three times as fast as Pillow's or NumPy's transposition.
    turned = np.empty(pixels.shape[::-1], np.uint8)
    for top in range(0, len(pixels), 256):
        turned[:, top : top + 256] = pixels[top : top + 256].T
    return turned


def _from_array(source: object, color: Color) -> Grey:
    if isinstance(source, list | tuple) and any(
        _is_picture(item) or getattr(item, "ndim", 0) > 1 for item in source
    ):
        raise ImageError(f"expected one image, got a {type(source).__name__} of {len(source)}")
    try:
        array = np.asarray(source)
    except ValueError:  # a ragged list
        array = np.asarray(None)
    if array.dtype.kind not in "uif" or array.ndim == 0:
        raise ImageError(
            "an image is a path, bytes, a file object, a Pillow image or an array of real "
            f"numbers; got {_describe(source)}"
        )
    if array.size == 0:
        raise ImageError(f"the image is empty: its shape is {array.shape}")
    if array.ndim == 3 and array.shape[2] <= 2:
        array = array[:, :, 0]
    if array.ndim == 2:
        return np.ascontiguousarray(_to_8_bits(array))
    if array.ndim != 3 or array.shape[2] > 4:
        raise ImageError(
            f"one image has shape (height, width) or (height, width, 3 or 4), got {array.shape}; "
            "several images come as a list"
        )
    pixels = np.ascontiguousarray(array if array.dtype == np.uint8 else _to_8_bits(array[:, :, :3]))
    height, width, channels = pixels.shape
    layout = color.upper() + "X" * (channels - 3)
    return np.asarray(
        Image.frombytes("RGB", (width, height), pixels.data, "raw", layout).convert("L")
    )


def _to_8_bits(array: NDArray[Any], white: int | None = None) -> Grey:
    """Scales one image from 0..`white`, which by default is judged from its type and values."""
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if not np.isfinite(low + high):
        raise ImageError(f"the image contains {'NaN' if np.isnan(high) else 'infinity'}")
    if white is None:
        if array.dtype.kind == "f" and high < 2:  # 1.2 is an overshoot, not a nearly black image
            white = 1
        else:
            white = 65535 if array.dtype.str[1:] == "u2" and high > 255 else 255
    slack = 0.4 * white / 255 if array.dtype.kind == "f" else 0  # rounding error, no more
    if low < -slack or high > white + slack:
        raise ImageError(
            f"the image's {array.dtype} values run from {low:g} to {high:g}; "
            "they must lie in 0..255, or in 0..1 for floats, or in 0..65535 for uint16"
        )
    if white == 255 and array.dtype.kind != "f":
        return array.astype(np.uint8)
    scaled: NDArray[np.float32] = np.multiply(array, 255 / white, dtype=np.float32)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def _unflatten(X: NDArray[Any], image_shape: Sequence[int] | None) -> NDArray[Any]:
    if X.ndim > 2:
        return X
    if X.ndim < 2 or image_shape is None:
        raise ImageError(
            f"got an array of shape {X.shape}. Reshape your data to (images, height, width), or to "
            "(images, height * width) with image_shape=(height, width); one image is [image]"
        )
    if len(image_shape) != 2 or min(image_shape) < 1 or X.shape[1] != np.prod(image_shape):
        raise ImageError(
            f"rows of {X.shape[1]} values do not fit image_shape={tuple(image_shape)}, "
            "which must be the (height, width) of one image"
        )
    return X.reshape(len(X), *image_shape)


def _describe(source: object) -> str:
    if source is None:
        return "None (did the camera or the read fail?)"
    if isinstance(source, np.ndarray):
        return f"an array of {source.dtype} with shape {source.shape}"
    return f"an object of type {type(source).__name__}"
