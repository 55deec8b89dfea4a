"""A gallery's people in memory, kept in step with a file that other processes may change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

import numpy as np

from occluface import labels
from occluface.errors import GalleryError
from occluface.gallery.faces import METHOD, aligned_face
from occluface.gallery.store import Revision, Store, StoredCalibration
from occluface.labels import Label
from occluface.methods.evidence import TEMPLATE_BYTES, FaceIndex, make_templates

T = TypeVar("T")

# Loading goes in steps, which bounds its memory and lets writers and Ctrl-C in between.
_PEOPLE_A_STEP = 256
# Ctrl-C cannot stop the core, so one call searches for only so many faces, times people.
_FACES_A_SEARCH = 32
_PAIRS_A_SEARCH = 20_000


class Roster:
    """The index, labels and calibration of a store. Read them inside one of the three contexts."""

    def __init__(self, store: Store, n_threads: int | None) -> None:
        self.store = store
        self._lock = store.database.lock
        self._n_threads = n_threads
        self._revision: Revision | None = None
        self.calibration: StoredCalibration | None = None
        self.clear()
        with self._lock:
            self._refresh(cache_rebuilt=True)

    def clear(self) -> None:
        self._revision = None
        self.index = FaceIndex(n_threads=self._n_threads)
        self.labels: dict[int, Label] = {}
        self._people: dict[Label, int] = {}

    def find(self, label: Label) -> int | None:
        return self._people.get(labels.key(label))

    def person(self, label: Label) -> int:
        """The id of someone who must be enrolled."""
        if (person := self.find(label)) is None:
            raise KeyError(label)
        return person

    def batches(self, faces: Iterable[T]) -> Iterator[list[T]]:
        """`faces` in lists that keep the core's threads busy for a fraction of a second."""
        size = min(_FACES_A_SEARCH, 1 + _PAIRS_A_SEARCH // (1 + len(self.labels)))
        faces = iter(faces)
        while batch := list(islice(faces, size)):
            yield batch

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Holds the roster still, with every change that has been committed."""
        with self._lock:
            self._refresh()
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """As `reading`, in a transaction that keeps all other writers out."""
        with self._lock, self.store.writing():
            self._refresh()
            yield

    @contextmanager
    def searching(self, search: Callable[[], T]) -> Iterator[T]:
        """Yields the result of `search`, and holds the roster in the state that gave it.

        The search runs without the lock, so that threads search in parallel. Only if the roster
        changed meanwhile is it repeated, with the lock.
        """
        with self._lock:
            self._refresh()
            revision = self._revision
        try:
            found = search()
        except KeyError:  # perhaps only because another thread is halfway through a reload
            revision = None
        with self._lock:
            if revision is None or revision is not self._revision:
                self._refresh()
                found = search()
            yield found

    def _refresh(self, *, cache_rebuilt: bool = False) -> None:
        store = self.store
        if self._revision is not None and store.revision() == self._revision:
            return
        with store.database.transaction():
            store.check()
            revision, self.calibration = store.revision(), store.calibration()
            people = None if self._revision is None else store.changed_since(self._revision)
            if people is None:
                self.clear()
                people = list(store.image_counts())
        self._revision = None  # if loading is interrupted, the next call starts afresh
        # A later step may see a newer change. That is harmless: the next call applies it again.
        for start in range(0, len(people), _PEOPLE_A_STEP):
            rebuilt = self._load(people[start : start + _PEOPLE_A_STEP])
            # Only on opening, so that two releases that share a file do not take turns at it.
            if rebuilt and cache_rebuilt:
                with suppress(GalleryError), store.writing():
                    store.cache_templates(rebuilt, METHOD)
        self._revision = revision

    def _load(self, people: Sequence[int]) -> dict[int, bytes]:
        """Brings `people` up to date. Returns the templates that had to be rebuilt, by face."""
        store = self.store
        with store.database.transaction():
            enrolled = store.labels(people)
            rows = store.templates(list(enrolled), METHOD, TEMPLATE_BYTES)
            outdated = {person for _, person, template in rows if template is None}
            stored = [store.faces(person) for person in outdated]
        rebuilt: dict[int, bytes] = {}
        for faces in stored:
            templates = make_templates([*map(aligned_face, faces.values())], self._n_threads)
            rebuilt.update(zip(faces, map(bytes, templates), strict=True))

        for person in people:
            if person in self.labels and person not in enrolled:
                self.index.remove(person)
                self._people.pop(labels.key(self.labels.pop(person)), None)
        if rows:
            joined = b"".join([template or rebuilt[face] for face, _, template in rows])
            self.index.put_many(
                [person for _, person, _ in rows],
                np.frombuffer(joined, np.uint8).reshape(len(rows), TEMPLATE_BYTES),
            )
        self.labels.update(enrolled)
        self._people.update((labels.key(label), person) for person, label in enrolled.items())
        return rebuilt
