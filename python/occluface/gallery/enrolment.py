"""Turns people's images into rows of the store."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from occluface import labels
from occluface.errors import ImageError
from occluface.gallery import thresholds
from occluface.gallery.faces import METHOD, FaceFinder, Images, Portrait, each_image
from occluface.gallery.parallel import ordered_map
from occluface.gallery.results import Enrollment
from occluface.gallery.roster import Roster
from occluface.images import ImageSource
from occluface.labels import Label

People: TypeAlias = Mapping[Any, Images] | Iterable[tuple[Label, Images]]
OnError: TypeAlias = Callable[[ImageError], object] | None
_Entry: TypeAlias = tuple[int, Label]
_Attempt: TypeAlias = tuple[_Entry, Portrait | ImageError]

# A search takes longer the more people there are, so from this many on, a newcomer gets only one.
_LOOK_ALIKE_PAIRS = 200


class Sitting(NamedTuple):
    """One person's usable faces, and whether those are all of their images."""

    label: Label
    portraits: list[Portrait]
    complete: bool


@contextmanager
def sittings(
    people: People, finder: FaceFinder, threads: int, on_error: OnError
) -> Iterator[Iterator[Sitting]]:
    """Prepares everyone's faces. The threads run on from one person into the next."""

    def jobs() -> Iterator[tuple[_Entry, int, ImageSource]]:
        for position, (label, images) in enumerate(_pairs(people)):
            for index, image in enumerate(each_image(images)):
                yield (position, labels.for_enrolment(label)), index, image

    def attempt(job: tuple[_Entry, int, ImageSource]) -> _Attempt:
        entry, index, image = job
        try:
            return entry, finder.portrait(image, f"image {index} of {entry[1]!r}")
        except ImageError as error:
            return entry, error

    with ordered_map(attempt, jobs(), threads) as attempts:
        yield _by_person(attempts, on_error)


def _pairs(people: People) -> Iterator[tuple[Label, Images]]:
    for pair in people.items() if isinstance(people, Mapping) else people:
        match pair:
            case (label, images):
                yield label, images
            case _:
                raise TypeError(
                    "people come as {label: images} or as (label, images) pairs; "
                    f"got a {type(pair).__name__} in place of a pair"
                )


def _by_person(attempts: Iterable[_Attempt], on_error: OnError) -> Iterator[Sitting]:
    for (_, label), group in groupby(attempts, itemgetter(0)):
        portraits, complete = [], True
        for _, outcome in group:
            if isinstance(outcome, Portrait):
                portraits.append(outcome)
            elif on_error is None:
                raise outcome
            else:
                complete = False
                on_error(outcome)
        yield Sitting(label, portraits, complete)


def add(roster: Roster, label: Label, portraits: Sequence[Portrait], replace: bool) -> Enrollment:
    """Stores one person's faces in one transaction."""
    looks_like = _look_alikes(roster, label, portraits)
    distinct = {portrait.stored.pixels.tobytes(): portrait for portrait in portraits}
    store = roster.store
    with roster.writing():
        person = roster.find(label)
        if person is None:
            person = store.add_person(label)
        earlier = store.faces(person).values()
        if replace:
            store.remove_faces(person)
        kept = [] if replace else [face.pixels.tobytes() for face in earlier]
        new = [(p.stored, p.template) for pixels, p in distinct.items() if pixels not in kept]
        if new:
            store.add_faces(person, new, METHOD)
        return Enrollment(
            label=roster.labels.get(person, label),
            added=len(new),
            duplicates=len(portraits) - len(new),
            replaced=len(earlier) - len(kept),
            images=len(kept) + len(new),
            looks_like=looks_like,
        )


def _look_alikes(roster: Roster, label: Label, portraits: Sequence[Portrait]) -> list[Label]:
    faces = [p.face for p in portraits[: 1 + _LOOK_ALIKE_PAIRS // (1 + len(roster.labels))]]
    with roster.searching(
        lambda: roster.index.search(faces, top=1, exclude=roster.find(label))
    ) as findings:
        threshold = thresholds.unit(thresholds.DEFAULT_RATE, len(roster.labels))
        others = (f.people[0] for f in findings if f.people and f.scores[0] >= threshold)
        return [roster.labels[person] for person in dict.fromkeys(others)]
