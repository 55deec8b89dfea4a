"""One SQLite connection that threads share, that no fork carries, and whose errors name a cause."""

import os
import sqlite3
import stat
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

from occluface.errors import GalleryError
from occluface.methods.parameters import check_choice

Mode: TypeAlias = Literal["r", "w", "c"]

BUSY_SECONDS = 60.0
_CAUSES = {
    "SQLITE_NOTADB": "is not a gallery",
    "SQLITE_CORRUPT": "is truncated or damaged",
    "SQLITE_BUSY": f"has been locked by another process for {BUSY_SECONDS:.0f} seconds",
    "SQLITE_FULL": "cannot be changed: the disk is full",
    "SQLITE_READONLY": "cannot be changed: the file or its folder is read-only",
    "SQLITE_READONLY_ROLLBACK": "has an interrupted write to undo: open it once with write access",
    "SQLITE_CANTOPEN": "cannot be opened: check the permissions of the file and its folder",
    "SQLITE_IOERR": "cannot be read or written",
}


class Database:
    """A gallery's file, or its memory when `path` is None. Hold `lock` around every use."""

    def __init__(self, path: str | os.PathLike[str] | None, mode: Mode) -> None:
        check_choice("mode", mode, ("r", "w", "c"))
        if path is None and mode != "c":
            raise ValueError(f"mode={mode!r} opens an existing gallery, so it needs a path")
        if path == "":
            raise GalleryError("the gallery's path is empty")
        self.path = None if path is None else Path(path).absolute()
        self.name = "the gallery" if path is None else os.fspath(path)
        self.mode = mode
        self.lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._file_id: tuple[int, int] | None = None
        self._closed = False
        with _registry_lock:
            _registry.add(self)
            if mode == "c" and self.path is not None:
                self._create(self.path)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Runs one statement and returns all its rows."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return self._connect().execute(sql, parameters).fetchall()
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorname", "")
                # SQLite waits only briefly for a lock, because it cannot see Ctrl-C meanwhile.
                if code == "SQLITE_BUSY" and time.monotonic() < deadline:
                    continue
                family = "_".join(code.split("_")[:2])
                cause = _CAUSES.get(code) or _CAUSES.get(family, "is damaged")
                raise GalleryError(f"{self.name} {cause} ({error})") from error

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """All or nothing. Inside another transaction, it is part of that one."""
        if write and self.mode == "r":
            raise GalleryError(f"{self.name} cannot be changed: it was opened with mode='r'")
        if self.in_transaction:
            yield
            return
        try:
            # IMMEDIATE, since two writers that each began by reading would deadlock.
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            self.execute("COMMIT")
        finally:
            if self.in_transaction:
                self.execute("ROLLBACK")

    @property
    def in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    def file_size(self) -> int | None:
        return None if self.path is None else self._stat(self.path).st_size

    def close(self) -> None:
        self._closed = True
        self._disconnect()

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._disconnect()

    def _create(self, path: Path) -> None:
        # O_EXCL, because closing a descriptor of a live gallery would drop this process's locks.
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            pass
        except FileNotFoundError:
            raise GalleryError(f"cannot create {self.name}: its folder does not exist") from None
        except OSError as error:
            raise GalleryError(f"cannot create {self.name}: {error.strerror}") from error

    def _stat(self, path: Path) -> os.stat_result:
        try:
            status = path.stat()
        except FileNotFoundError:
            raise GalleryError(f"{self.name} does not exist") from None
        except OSError as error:
            raise GalleryError(f"cannot open {self.name}: {error.strerror}") from error
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
            raise GalleryError(f"{self.name} is {kind}, not a gallery file")
        return status

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise GalleryError(f"{self.name} is closed")
        if self.path is not None and not self.in_transaction:
            # A connection would go on reading a file that was deleted, or replaced by a backup.
            status = self._stat(self.path)
            if self._file_id != (status.st_dev, status.st_ino):
                self._disconnect()
                self._file_id = (status.st_dev, status.st_ino)
        if self._connection is None:
            # Even a reader asks for "rw", to roll back what a killed writer left. SQLite falls
            # back to read-only by itself.
            uri = ":memory:" if self.path is None else f"{self.path.as_uri()}?mode=rw"
            connection = sqlite3.connect(
                uri, uri=True, timeout=0.1, isolation_level=None, check_same_thread=False
            )
            try:
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA trusted_schema = OFF")
                connection.execute("PRAGMA synchronous = EXTRA")  # a commit survives a power cut
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()


# A fork waits until no gallery is in use and closes the connections to files: a child must inherit
# neither a held lock nor SQLite's record of file locks that it does not have.
_registry: weakref.WeakSet[Database] = weakref.WeakSet()
_registry_lock = threading.RLock()
_held_for_fork: list[Database] = []


def _before_fork() -> None:
    _registry_lock.acquire()
    for database in list(_registry):
        database.lock.acquire()
        _held_for_fork.append(database)
        if database.path is not None:
            database._disconnect()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().lock.release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
