"""The application interface."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from numpy.typing import ArrayLike

from occluface import _core, labels
from occluface.errors import ImageError
from occluface.gallery import enrolment, thresholds
from occluface.gallery.calibration import Trials
from occluface.gallery.database import Mode
from occluface.gallery.enrolment import OnError, People
from occluface.gallery.faces import (
    FaceFinder,
    Images,
    Sighting,
    aligned_face,
    each_image,
    is_one_image,
)
from occluface.gallery.parallel import ordered_map
from occluface.gallery.results import Calibration, Enrollment, Match
from occluface.gallery.roster import Roster
from occluface.gallery.store import Store
from occluface.images import Color, ImageSource
from occluface.labels import Label
from occluface.methods.evidence import Finding
from occluface.methods.parameters import check_choice, check_count

if TYPE_CHECKING:
    from occluface.explanation import Explanation


class Gallery:
    """People who have been enrolled, in one SQLite file or in memory.

    An image is a path, the bytes of a file, a binary file object, a Pillow image or an array. A
    3-D array is one colour image; several images come as a list. A label is a string, an integer
    or a UUID. One gallery may be shared by threads and carried across `fork`, and each call sees
    what other processes have committed.

    Args:
        path: The file. Without one, or with SQLite's ":memory:", the gallery lives in memory.
        mode: "c" creates the file if it is missing, "w" needs it to exist, "r" never changes it.
        aligned: True if the images are face crops, False if they are photos. A new gallery records
            it (photos by default), and an existing one refuses a conflicting value.
        false_accept_rate: The share of strangers' searches that may match. By default the rate
            of the stored calibration, or else 0.01.
        color: The order of an array's channels; "bgr" for OpenCV's frames.
        n_threads: By default `OMP_NUM_THREADS`, or else every core that the process may use.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        mode: Mode = "c",
        *,
        aligned: bool | None = None,
        false_accept_rate: float | None = None,
        color: Color = "rgb",
        n_threads: int | None = None,
    ) -> None:
        check_choice("color", color, ("rgb", "bgr"))
        if aligned not in (None, False, True):
            raise ValueError(f"aligned must be True, False or None, got {aligned!r}")
        if n_threads is not None:
            check_count("n_threads", n_threads)
        self._rate = thresholds.checked_rate(false_accept_rate)
        self._threads = _core.thread_count(n_threads)
        self._store = Store(None if path == ":memory:" else path, mode, aligned)
        self._finder = FaceFinder(self._store.aligned, color)
        try:
            self._roster = Roster(self._store, n_threads)
            if self._rate is not None:
                self._threshold()  # refuses a rate that nothing vouches for
        except BaseException:
            self._store.database.close()
            raise

    @property
    def aligned(self) -> bool:
        """Whether the gallery takes face crops, and not photos."""
        return self._store.aligned

    @property
    def labels(self) -> list[Label]:
        """Everyone, in order of enrolment."""
        with self._roster.reading():
            return list(self._roster.labels.values())

    def __len__(self) -> int:
        with self._roster.reading():
            return len(self._roster.labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __contains__(self, label: object) -> bool:
        try:
            wanted = labels.plain(label)
        except TypeError:
            return False
        with self._roster.reading():
            return self._roster.find(wanted) is not None

    def __repr__(self) -> str:
        path = self._store.database.path
        return f"Gallery({'' if path is None else f'{str(path)!r}, '}aligned={self.aligned})"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Gallery cannot be pickled or copied: open its file in each process, "
            "or let forked processes inherit it as a global"
        )

    def enroll(
        self, label: Label, images: Images, *, replace: bool = False, eyes: Any = None
    ) -> Enrollment:
        """Adds images of one person: all of them or, after an `ImageError`, none.

        `replace=True` erases the person's earlier images. `eyes=((x, y), (x, y))` skips the
        detector; for a list of images it is a list of such pairs, with None where it is unknown.
        """
        label = labels.for_enrolment(label)
        sources = list(each_image(images))
        if not sources:
            raise ImageError(f"got no images of {label!r}; at least one is needed")
        if eyes is None or is_one_image(images):
            eyes = [eyes] * len(sources)
        if len(eyes) != len(sources):
            raise ValueError(
                "with a list of images, eyes is a list with one pair of points for each image: "
                f"got {len(eyes)} for {len(sources)}"
            )
        with ordered_map(
            lambda index: self._finder.portrait(sources[index], f"image {index}", eyes[index]),
            range(len(sources)),
            self._threads,
        ) as portraits:
            return enrolment.add(self._roster, label, list(portraits), replace)

    def enroll_many(
        self,
        people: People,
        *,
        replace: bool = False,
        on_error: OnError = None,
    ) -> list[Enrollment]:
        """Enrols `{label: images}`, or (label, images) pairs, one transaction a person.

        An unusable image stops the call, and those before that person stay enrolled. With
        `on_error`, its error goes there and the rest is done, except that a person's images are
        never replaced by only a part of the new ones. Someone with no images is left out.
        """
        done = []
        seen = set()  # two spellings of a name must not replace each other
        with enrolment.sittings(people, self._finder, self._threads, on_error) as sittings:
            for label, portraits, complete in sittings:
                first = labels.key(label) not in seen
                if portraits and (complete or not replace):
                    done.append(enrolment.add(self._roster, label, portraits, replace and first))
                    seen.add(labels.key(label))
        return done

    def remove(self, label: Label) -> None:
        """Erases a person's label, faces and templates. `KeyError` if they are not enrolled."""
        with self._roster.writing():
            self._store.remove_person(self._roster.person(labels.plain(label)))

    def identify(self, image: ImageSource, top: int = 5, *, eyes: ArrayLike | None = None) -> Match:
        """Who the largest face in `image` is, with the `top` best candidates."""
        return self._identify([self._finder.largest(self._finder.read(image), eyes)], top)[0]

    def identify_many(self, images: Images, top: int = 5) -> list[Match]:
        """`identify` for each image, in order, on every thread."""
        with ordered_map(
            lambda item: self._finder.largest(self._finder.read(item[1], f"image {item[0]}")),
            enumerate(each_image(images)),
            self._threads,
        ) as sightings:
            return self._identify_all(sightings, top)

    def identify_faces(self, image: ImageSource, top: int = 5) -> list[Match]:
        """A `Match` for every face in a photo, largest first. Each is a search of its own."""
        return self._identify_all(self._finder.every(self._finder.read(image)), top)

    def verify(self, image: ImageSource, label: Label, *, eyes: ArrayLike | None = None) -> Match:
        """Whether the largest face in `image` is `label`. `KeyError` if they are not enrolled."""
        label, roster = labels.plain(label), self._roster
        sighting = self._finder.largest(self._finder.read(image), eyes)

        def search() -> Finding | None:
            person = roster.person(label)
            return sighting and roster.index.verify(sighting.face, person)

        with roster.searching(search) as finding:
            threshold = thresholds.threshold(self._rate, roster.calibration, None)
            return self._match(sighting, finding, threshold)

    def explain(
        self, image: ImageSource, top: int = 5, *, eyes: ArrayLike | None = None
    ) -> "Explanation":
        """A picture of why `identify` answers as it does. It has `save`; notebooks show it."""
        from occluface.explanation import explain_answer

        picture = self._finder.read(image)
        sighting = self._finder.largest(picture, eyes)
        with self._searching([sighting], top) as [finding]:
            match = self._match(sighting, finding, self._threshold())
            evidence = enrolled = None
            if finding and match.candidates:
                evidence = finding.block_evidence
                faces = list(self._store.faces(finding.people[0]).values())
                if finding.best_image < len(faces):  # another process may just have erased it
                    enrolled = faces[finding.best_image]
        return explain_answer(
            photo=picture,
            box=match.box,
            face=None if sighting is None else sighting.face,
            block_evidence=evidence,
            enrolled=None if enrolled is None else aligned_face(enrolled),
            candidates=match.candidates,
            threshold=match.threshold,
            status=match.status,
            reason=match.reason,
        )

    def calibrate(
        self,
        false_accept_rate: float | None = None,
        people: People = (),
        *,
        on_error: OnError = None,
        progress: Callable[[Sequence[Label]], Iterable[Label]] = iter,
    ) -> Calibration:
        """Measures and stores the thresholds at which strangers match at `false_accept_rate`.

        The rate defaults to the one in force. Each enrolled person plays a stranger in turn.
        `people` adds images as in `enroll_many`, of the enrolled or of others; they are not kept.
        `GalleryError` if there are too few for that rate. `progress` wraps the list of enrolled
        people to go through, as `tqdm` does.
        """
        rate = thresholds.checked_rate(false_accept_rate) or self._rate
        with self._roster.reading():
            trials = Trials(self._roster, thresholds.rate_in_force(rate, self._roster.calibration))
        with enrolment.sittings(people, self._finder, self._threads, on_error) as sittings:
            for label, portraits, _ in sittings:
                trials.play_new(label, portraits)
        for label in progress(trials.sample()):
            trials.play_enrolled(label, 1 if self.aligned else self._threads)
        calibration, report = trials.conclude()
        with self._roster.writing():
            self._store.set_calibration(calibration)
        self._rate = None
        return report

    def reset_calibration(self) -> None:
        """Goes back to the default thresholds."""
        with self._roster.writing():
            self._store.set_calibration(None)

    def close(self) -> None:
        """Closes the file and frees the templates. Every change has already been written."""
        with self._store.database.lock:
            self._store.database.close()
            self._roster.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def _threshold(self) -> float:
        return thresholds.threshold(self._rate, self._roster.calibration, len(self._roster.labels))

    def _identify_all(self, sightings: Iterable[Sighting | None], top: int) -> list[Match]:
        batches = self._roster.batches(sightings)
        return [match for batch in batches for match in self._identify(batch, top)]

    def _identify(self, sightings: Sequence[Sighting | None], top: int) -> list[Match]:
        with self._searching(sightings, top) as findings:
            threshold = self._threshold()
            return [self._match(s, f, threshold) for s, f in zip(sightings, findings, strict=True)]

    def _searching(
        self, sightings: Sequence[Sighting | None], top: int
    ) -> AbstractContextManager[list[Finding | None]]:
        check_count("top", top)
        faces = [sighting.face for sighting in sightings if sighting]

        def search() -> list[Finding | None]:
            found = iter(self._roster.index.search(faces, min(top, sys.maxsize)) if faces else [])
            return [sighting and next(found) for sighting in sightings]

        return self._roster.searching(search)

    def _match(self, sighting: Sighting | None, finding: Finding | None, threshold: float) -> Match:
        if sighting is None or finding is None:
            return Match(status="no_face", threshold=threshold, reason="no face was found")
        known: dict[str, Any] = {"threshold": threshold, "box": sighting.box, "eyes": sighting.eyes}
        if finding.problem:
            return Match(status="low_quality", reason=finding.problem, **known)
        names = [self._roster.labels[person] for person in finding.people]
        if not names:
            return Match(status="unknown", reason="nobody is enrolled", **known)
        candidates = list(zip(names, finding.scores, strict=True))
        label, score = candidates[0]
        if score >= threshold:
            return Match(status="match", label=label, score=score, candidates=candidates, **known)
        reason = f"the score, {score:.3f}, is below the threshold of {threshold:.3f}"
        return Match(status="unknown", score=score, reason=reason, candidates=candidates, **known)
