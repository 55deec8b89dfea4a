"""Folders of faces, read as they are downloaded."""

import hashlib
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray

from occluface import _core
from occluface.errors import ImageError, NoFaceError
from occluface.images import Grey, list_pictures, natural_order, read_image, read_images, resize
from occluface.labels import one_spelling
from occluface.methods.parameters import check_sides
from occluface.photos import align_face

Folder = str | os.PathLike[str]
Progress = Callable[[Iterable[Any], int], Iterable[Any]]

_YALE_B = re.compile(r".*yaleB\d+_P00A([+-]\d{3})E([+-]\d{2})\.\w+", re.IGNORECASE)
_YALE_B_CLUTTER = re.compile(r"yaleB\d+_P00(_Ambient\.\w+|.*\.bad)", re.IGNORECASE)
# Degrees between the lamp and the camera's axis. These give the usual 7, 12, 12, 14 and 19 images.
_YALE_B_SUBSET_LIMITS = (12, 25.5, 51.5, 77.5)

_ORL = re.compile(r"s\d+/\d+\.\w+")

_AR = re.compile(r"(.*/)?[mw]-\d{3}-(0?[1-9]|1\d|2[0-6])\.\w+", re.IGNORECASE)
_AR_SESSION = ["neutral", *3 * ["expression"], *3 * ["light"], *3 * ["sunglasses"], *3 * ["scarf"]]

_log = logging.getLogger("occluface")

EYE_LINE = 0.4  # of an aligned face, as a share of its height


class Dataset:
    """Faces with a label and a subset each. It unpacks as `images, labels, subsets`.

    `images` is an (n, h, w) `uint8` array or, where sizes differ, an object array of n images.
    `subsets` are by default each image's place among its person's, from 1. `names` identify images
    in results. `eye_line` is how far down the eyes are, as a share of the height.
    """

    skipped = 0  # files and empty folders that hold no face
    unreadable: Sequence[str] = ()  # pictures that could not be used

    def __init__(
        self,
        images: Any,
        labels: ArrayLike,
        subsets: ArrayLike | None = None,
        names: ArrayLike | None = None,
        eye_line: float = EYE_LINE,
    ) -> None:
        self.images = stack(read_images(images))
        self.labels = one_spelling(np.asarray(labels))
        self.subsets = np.asarray(_places(self.labels.tolist()) if subsets is None else subsets)
        self.names = np.arange(len(self.images)) if names is None else np.asarray(names)
        self.eye_line = eye_line
        for what in ("labels", "subsets", "names"):
            if (shape := getattr(self, what).shape) != (len(self.images),):
                raise ValueError(f"got {len(self.images)} images, but {what} of shape {shape}")

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.images, self.labels, self.subsets))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.images)} images of {len(set(self.labels))} people>"

    @cached_property
    def originals(self) -> NDArray[np.intp]:
        """For each image, the index of the first one with the same pixels."""
        first: dict[object, int] = {}
        keys = ((image.shape, hashlib.sha256(image.data).digest()) for image in self.images)
        return np.array([first.setdefault(key, index) for index, key in enumerate(keys)], np.intp)

    def require_one_size(self, by: str) -> None:
        """Raises an `ImageError` that names an odd image, unless all have one size."""
        if self.images.dtype == object:
            shapes = [image.shape for image in self.images]
            usual = max(dict.fromkeys(shapes), key=shapes.count)
            odd = next(index for index, shape in enumerate(shapes) if shape != usual)
            raise ImageError(
                f"{by} needs images of one size, but {self.names[odd]} has shape {shapes[odd]} and "
                f"{self.names[shapes.index(usual)]} has {usual}; resize them with "
                f"--size {usual[0]}x{usual[1]}, or size={usual} in Python"
            )


def stack(images: Grey | Sequence[Grey]) -> NDArray[Any]:
    """One array of all the images: (n, h, w) if they have one size, else n objects."""
    if isinstance(images, np.ndarray) or len({image.shape for image in images}) == 1:
        return np.asarray(images)
    return np.fromiter(images, object, len(images))


class LoadOptions(TypedDict, total=False):
    """What every loader takes."""

    size: tuple[int, int] | None  # resize to (height, width)
    align: bool  # the pictures are photos: find and align the face in each
    progress: Progress  # wraps the work, given it and its length
    on_error: Callable[[str], None]  # told of each unusable picture; by default, logs a warning


class _Listing(NamedTuple):
    root: Path
    names: list[str]  # paths from the root
    labels: list[str]
    skipped: int


def load_folder(folder: Folder, **options: Unpack[LoadOptions]) -> Dataset:
    """Reads a folder that has a folder of pictures for each person.

    Extended Yale B, AR and ORL are known by their file names, and get their own subsets. A damaged
    picture is reported and left out.
    """
    listing = _list(folder)
    for pattern, read in ((_YALE_B, _read_yale_b), (_AR, _read_ar), (_ORL, _read_orl)):
        if all(map(pattern.fullmatch, listing.names)):
            return read(listing, options)
    return _read(listing, _places(listing.labels), EYE_LINE, **options)


def load_orl(folder: Folder, **options: Unpack[LoadOptions]) -> Dataset:
    """Reads the ORL (AT&T) faces. `subsets` are the images' numbers, 1 to 10."""
    return _read_orl(_only(_list(folder), _ORL, "ORL", "s1/1.pgm"), options)


def load_yale_b(folder: Folder, **options: Unpack[LoadOptions]) -> Dataset:
    """Reads the cropped Extended Yale B. `subsets` run from 1, frontal light, to 5, the worst."""
    example = "yaleB01/yaleB01_P00A+000E+00.pgm"
    return _read_yale_b(_only(_list(folder), _YALE_B, "Extended Yale B", example), options)


def load_ar(folder: Folder, **options: Unpack[LoadOptions]) -> Dataset:
    """Reads the cropped AR faces.

    `subsets` are "neutral", "expression", "light", "sunglasses" and "scarf".
    """
    return _read_ar(_only(_list(folder), _AR, "AR", "m-001-01.pgm"), options)


def ar_number(name: str) -> int:
    """The number, 1 to 26, in an AR file's name."""
    return int(Path(name).stem.rpartition("-")[2])


def _read_orl(listing: _Listing, options: LoadOptions) -> Dataset:
    return _read(listing, [int(Path(name).stem) for name in listing.names], 0.45, **options)


def _read_yale_b(listing: _Listing, options: LoadOptions) -> Dataset:
    lamps = np.radians(np.array([_YALE_B.findall(name)[0] for name in listing.names], float))
    off_axis = np.degrees(np.arccos(np.cos(lamps[:, 0]) * np.cos(lamps[:, 1])))
    return _read(listing, 1 + np.searchsorted(_YALE_B_SUBSET_LIMITS, off_axis), 0.25, **options)


def _read_ar(listing: _Listing, options: LoadOptions) -> Dataset:
    people = [Path(name).name[:5].lower() for name in listing.names]
    conditions = [_AR_SESSION[(ar_number(name) - 1) % 13] for name in listing.names]
    return _read(listing._replace(labels=people), conditions, EYE_LINE, **options)


def _list(folder: Folder) -> _Listing:
    """The pictures in each person's folder, and AR's, which lie loose and name their person."""
    root = Path(folder)
    loose, others = list_pictures(root)
    people = [path for path in root.iterdir() if path.is_dir() and not path.name.startswith(".")]
    names = [path.name for path in loose if _AR.fullmatch(path.name)]
    labels = [name[:5] for name in names]
    skipped = others - len(people) + len(loose) - len(names)
    for person in sorted(people, key=natural_order):
        pictures, others = list_pictures(person)
        faces = [path for path in pictures if not _YALE_B_CLUTTER.fullmatch(path.name)]
        names += [f"{person.name}/{path.name}" for path in faces]
        labels += [person.name] * len(faces)
        skipped += others + len(pictures) - len(faces) if pictures or others else 1
    if names:
        return _Listing(root, names, one_spelling(np.array(labels)).tolist(), skipped)
    if len(people) == 1 and any(path.is_dir() for path in people[0].iterdir()):
        return _list(people[0])  # the folder that an archive unpacks into
    raise ValueError(
        f"found no people in {root}: it needs a folder of pictures for each person, "
        f"such as {root / 'Ada' / '1.jpg'}"
    )


def _only(listing: _Listing, pattern: re.Pattern[str], what: str, example: str) -> _Listing:
    root, names, labels, skipped = listing
    kept = [index for index, name in enumerate(names) if pattern.fullmatch(name)]
    if not kept:
        raise ValueError(f"{root} does not hold {what}, whose files have names like {example}")
    skipped += len(names) - len(kept)
    return _Listing(root, [names[i] for i in kept], [labels[i] for i in kept], skipped)


def _read(
    listing: _Listing,
    subsets: ArrayLike,
    eye_line: float,
    *,
    size: tuple[int, int] | None = None,
    align: bool = False,
    progress: Progress = lambda work, _: work,
    on_error: Callable[[str], None] = _log.warning,
) -> Dataset:
    if size is not None:
        check_sides("size", size, "(height, width)")

    def read(name: str) -> Grey | str:
        """The face, or why there is none."""
        try:
            face = read_image(listing.root / name)
            face = align_face(face) if align else face
        except NoFaceError as error:
            return f"{listing.root / name}: {error}"
        except ImageError as error:
            return str(error)
        return face if size is None else resize(face, size)

    # Threads pay for photos. Small crops spend their time in Python, and would only queue for it.
    threads = _core.thread_count(None) if align else 1
    parallel = Parallel(threads, return_as="generator", require="sharedmem")
    faces, usable = [], []
    for result in progress(parallel(map(delayed(read), listing.names)), len(listing.names)):
        usable.append(not isinstance(result, str))
        if isinstance(result, str):
            on_error(result)
        else:
            faces.append(result)
    if not faces:
        raise ImageError(f"none of the {len(usable)} pictures in {listing.root} can be used")
    labels, subsets, names = (
        np.asarray(column)[usable] for column in (listing.labels, subsets, listing.names)
    )
    data = Dataset(faces, labels, subsets, names, EYE_LINE if align else eye_line)
    data.skipped, data.unreadable = listing.skipped, np.delete(listing.names, usable).tolist()
    return data


def _places(labels: Iterable[object]) -> list[int]:
    seen: Counter[object] = Counter()
    places = []
    for label in labels:
        seen[label] += 1
        places.append(seen[label])
    return places
