"""Turns the words and paths of a command line into labels and pictures."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from occluface.cli.output import ExitStatus, progress, warn, warn_of
from occluface.errors import GalleryError, ImageError
from occluface.images import list_pictures, natural_order
from occluface.labels import Label


class Failures:
    """Reports the inputs that a command had to leave out, and fails the command at its end."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        warn_of(error)

    def exit_if_any(self) -> None:
        if self.count:
            raise SystemExit(ExitStatus.ERROR)


def _readings(text: str) -> list[Label]:
    """The labels that `text` may stand for, since a program may have enrolled numbers or UUIDs."""
    found: list[Label] = [text]
    with suppress(ValueError):
        if str(int(text)) == text:  # "007" is not 7
            found.append(int(text))
    if len(text) == 36:
        from uuid import UUID

        with suppress(ValueError):
            found.append(UUID(text))
    return found


def label_in(gallery: Container[object], text: str) -> Label:
    """The enrolled label that is written as `text`, or else `text`."""
    return next((label for label in _readings(text) if label in gallery), text)


@contextmanager
def enrolled(gallery: Container[object], text: str) -> Iterator[Label]:
    """Yields the label written as `text`, and words the `KeyError` for one that is not enrolled."""
    try:
        yield label_in(gallery, text)
    except KeyError:
        raise GalleryError(f"{text!r} is not enrolled") from None


def pictures_in(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the pictures in the given folders."""
    pictures, skipped = [], 0
    for path in paths:
        found, others = list_pictures(path) if path.is_dir() else ([path], 0)
        if not found:
            raise ImageError(f"there are no pictures directly in {path}")
        pictures += found
        skipped += others
    _count_skipped(skipped)
    return pictures


def people_in(folder: Path, failures: Failures) -> dict[str, list[Path]]:
    """The pictures in each subfolder, under the subfolder's name."""
    people, skipped = {}, 0
    for entry in sorted(folder.iterdir(), key=natural_order):
        if entry.name.startswith("."):
            continue
        try:
            pictures, others = list_pictures(entry) if entry.is_dir() else ([], 0)
        except OSError as error:
            failures.report(error)
            continue
        skipped += others if pictures else 1
        if pictures:
            people[entry.name] = pictures
    if not people:
        raise ImageError(f"{folder} must hold a folder of pictures for each person, and has none")
    _count_skipped(skipped)
    return people


def labelled(
    gallery: Container[object], people: Mapping[str, Sequence[Path]], description: str
) -> Iterator[tuple[Label, Iterator[Path]]]:
    """(label, pictures) pairs, behind one progress bar that counts pictures."""
    pictures = [(text, picture) for text, paths in people.items() for picture in paths]
    for text, group in groupby(progress(pictures, description, unit="picture"), itemgetter(0)):
        yield label_in(gallery, text), map(itemgetter(1), group)


def _count_skipped(count: int) -> None:
    if count:
        warn(f"Skipped {count} other {'file or folder' if count == 1 else 'files or folders'}.")
