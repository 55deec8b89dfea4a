"""Format 1 of the gallery file: its tables, and every statement that reads or writes them."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

from occluface import labels
from occluface.errors import GalleryError
from occluface.gallery.database import Database, Mode
from occluface.images import Grey
from occluface.labels import Label
from occluface.photos.face import Eyes

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"OCLF")

# secure_delete zeroes what is deleted, but when SQLite rebalances a table it leaves copies of the
# rows that it moved. So nothing personal may ever move. `people` only grows, and a label is erased
# where it lies; `padding` pushes the rest of a face onto overflow pages, which stay in place.
_PAGE_BYTES = 4096
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE gallery (aligned INTEGER NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, label BLOB NOT NULL);
CREATE TABLE faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL REFERENCES people,
    height INTEGER NOT NULL, width INTEGER NOT NULL, x1 REAL, y1 REAL, x2 REAL, y2 REAL,
    method TEXT NOT NULL, padding BLOB NOT NULL, template BLOB NOT NULL, pixels BLOB NOT NULL);
CREATE INDEX faces_by_person ON faces (person);
CREATE TABLE calibration (
    method TEXT NOT NULL, false_accept_rate REAL NOT NULL, people INTEGER NOT NULL,
    identify_factor REAL NOT NULL, verify_factor REAL NOT NULL);
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, nonce INTEGER NOT NULL, person INTEGER)
"""

Revision: TypeAlias = tuple[int, int]
"""The last change's number, and a random one that tells this file's history from a backup's."""


class StoredFace(NamedTuple):
    """A face as it is kept. `eyes` are in `pixels`; None means that it came aligned."""

    pixels: Grey
    eyes: Eyes | None


class StoredCalibration(NamedTuple):
    """Factors on the default thresholds, and what they were measured for."""

    method: str
    false_accept_rate: float
    people: int
    identify_factor: float
    verify_factor: float


class Store:
    """The tables of one gallery. Hold `database.lock` around every use."""

    def __init__(
        self, path: str | os.PathLike[str] | None, mode: Mode, aligned: bool | None = None
    ) -> None:
        self.database = Database(path, mode)
        self._execute = self.database.execute
        self._aligned = aligned
        try:
            with self.database.lock:
                self._execute("PRAGMA page_count")  # rolls back a creation that was killed
                if mode == "c" and not self.database.file_size():
                    self._create()
                self.check()
        except BaseException:
            self.database.close()
            raise

    @property
    def aligned(self) -> bool:
        return bool(self._aligned)

    def check(self) -> None:
        """Refuses a file that is not a whole gallery of this format and of the expected kind."""
        name = self.database.name
        with self.database.transaction():
            [(application,)] = self._execute("PRAGMA application_id")
            size = self.database.file_size()
            if application != APPLICATION_ID:
                raise GalleryError(f"{name} is {'empty, ' if size == 0 else ''}not a gallery")
            [(version,)] = self._execute("PRAGMA user_version")
            if version > FORMAT:
                raise GalleryError(
                    f"{name} is in format {version}, from a newer release of occluface; "
                    f"this one reads format {FORMAT}, so upgrade it"
                )
            if size is not None and size % _PAGE_BYTES:  # SQLite notices only whole missing pages
                raise GalleryError(f"{name} is truncated or damaged (it ends inside a page)")
            with self._trusting_nothing():
                [(aligned,)] = self._execute("SELECT aligned FROM gallery")
        if self._aligned is not None and self._aligned != aligned:
            kinds = ("photos", "aligned face crops")
            raise GalleryError(
                f"{name} is a gallery of {kinds[bool(aligned)]}, not of {kinds[not aligned]}; "
                "leave `aligned` out, or use another file"
            )
        self._aligned = bool(aligned)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that may write."""
        if self.database.mode != "r":
            # Another program may have switched the file to WAL, which keeps what was deleted.
            self.revision()  # the connection learns of that only by reading
            self._execute("PRAGMA journal_mode = DELETE")
        with self.database.transaction(write=True):
            yield

    def revision(self) -> Revision:
        rows = self._execute("SELECT id, nonce FROM changes ORDER BY id DESC LIMIT 1")
        return rows[0] if rows else (0, 0)

    def changed_since(self, revision: Revision) -> list[int] | None:
        """The people changed after `revision`, or None if this file never had that revision."""
        if not self._execute("SELECT 1 FROM changes WHERE id = ? AND nonce = ?", revision):
            return None
        rows = self._execute(
            "SELECT DISTINCT person FROM changes WHERE id > ? AND person NOT NULL ORDER BY person",
            revision[:1],
        )
        return [person for (person,) in rows]

    def image_counts(self) -> dict[int, int]:
        """How many faces each enrolled person has, in order of enrolment."""
        rows = self._execute("SELECT person, count(*) FROM faces GROUP BY 1 ORDER BY 1")
        with self._trusting_nothing():
            return {int(person): count for person, count in rows}

    def labels(self, people: Sequence[int]) -> dict[int, Label]:
        """The labels of those of `people` who are enrolled."""
        rows = self._execute(
            f"SELECT id, kind, label FROM people WHERE id IN {_listed(people)} "
            "AND EXISTS (SELECT 1 FROM faces WHERE person = people.id) ORDER BY id"
        )
        with self._trusting_nothing():
            return {person: labels.from_row(kind, text) for person, kind, text in rows}

    def templates(
        self, people: Sequence[int], method: str, size: int
    ) -> list[tuple[int, int, bytes | None]]:
        """(face, person, template), with None for a template that `method` cannot have made."""
        return self._execute(
            "SELECT id, person, CASE WHEN method = ? AND typeof(template) = 'blob' "
            "AND length(template) = ? THEN template END "
            f"FROM faces WHERE person IN {_listed(people)} ORDER BY person, id",
            (method, size),
        )

    def faces(self, person: int) -> dict[int, StoredFace]:
        """A person's faces by id, oldest first."""
        rows = self._execute(
            "SELECT id, height, width, pixels, x1, y1, x2, y2 FROM faces WHERE person = ? "
            "ORDER BY id",
            (person,),
        )
        faces = {}
        with self._trusting_nothing():
            for face, height, width, pixels, *points in rows:
                if min(height, width) < 1:
                    raise ValueError(f"a face has the shape {height, width}")
                eyes = None
                if points != [None] * 4:
                    x1, y1, x2, y2 = points
                    if not (0 <= x1 < x2 < width and 0 <= y1 < height and 0 <= y2 < height):
                        raise ValueError(f"a face has its eyes at {points}")
                    eyes = (x1, y1), (x2, y2)
                faces[face] = StoredFace(
                    np.frombuffer(pixels, np.uint8).reshape(height, width), eyes
                )
        return faces

    def calibration(self) -> StoredCalibration | None:
        rows = self._execute(f"SELECT {', '.join(StoredCalibration._fields)} FROM calibration")
        if not rows:
            return None
        found = StoredCalibration(*rows[0])
        with self._trusting_nothing():
            if not (found.false_accept_rate < 1 and all(0 < x < math.inf for x in found[1:])):
                raise ValueError(f"its calibration is {tuple(found)}")
        return found

    def add_person(self, label: Label) -> int:
        self._execute("INSERT INTO people VALUES (NULL, ?, ?)", labels.to_row(label))
        return int(self._execute("SELECT last_insert_rowid()")[0][0])

    def add_faces(
        self, person: int, faces: Iterable[tuple[StoredFace, bytes]], method: str
    ) -> None:
        """Appends (face, template) pairs."""
        for (pixels, eyes), template in faces:
            points = [None] * 4 if eyes is None else [*eyes[0], *eyes[1]]
            self._execute(
                "INSERT INTO faces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, zeroblob(?), ?, ?)",
                (person, *pixels.shape, *points, method, _PAGE_BYTES, template, pixels.tobytes()),
            )
        self._log(person)

    def remove_faces(self, person: int) -> None:
        self._execute("DELETE FROM faces WHERE person = ?", (person,))
        self._log(person)

    def remove_person(self, person: int) -> None:
        self.remove_faces(person)
        self._execute("UPDATE people SET label = zeroblob(length(label)) WHERE id = ?", (person,))

    def cache_templates(self, templates: dict[int, bytes], method: str) -> None:
        """Replaces faces' templates. Nobody's answers change, so the revision stays."""
        for face, template in templates.items():
            self._execute(
                "UPDATE faces SET method = ?, template = ? WHERE id = ?", (method, template, face)
            )

    def set_calibration(self, calibration: StoredCalibration | None) -> None:
        self._execute("DELETE FROM calibration")
        if calibration is not None:
            self._execute("INSERT INTO calibration VALUES (?, ?, ?, ?, ?)", calibration)
        self._log(None)

    def _create(self) -> None:
        self._execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        self._execute("PRAGMA auto_vacuum = NONE")  # it would move overflow pages
        with self.database.transaction(write=True):
            if self.database.file_size():  # another process came first
                return
            if self.database.path is not None:
                self.database.path.chmod(0o600)  # the empty file may not be of our making
            for statement in _SCHEMA.split(";"):
                self._execute(statement)
            self._execute("INSERT INTO gallery VALUES (?)", (self.aligned,))
            self._log(None)

    def _log(self, person: int | None) -> None:
        nonce = int.from_bytes(os.urandom(8), signed=True)
        self._execute("INSERT INTO changes VALUES (NULL, ?, ?)", (nonce, person))

    @contextmanager
    def _trusting_nothing(self) -> Iterator[None]:
        """Any column of an SQLite file can hold a value of any type and size."""
        try:
            yield
        except (AttributeError, TypeError, ValueError) as error:
            raise GalleryError(f"{self.database.name} is damaged ({error})") from error


def _listed(people: Sequence[int]) -> str:
    return f"({', '.join(str(int(person)) for person in people)})"
