"""Turns people's images into rows of the store."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from occluface.errors import ImageError
from occluface.gallery import labels, thresholds
from occluface.gallery.faces import METHOD, FaceFinder, Images, Portrait, each_image
from occluface.gallery.labels import Label
from occluface.gallery.parallel import ordered_map
from occluface.gallery.results import Enrollment
from occluface.gallery.roster import Roster
from occluface.images import Grey, ImageSource
from occluface.methods.evidence import Finding

People: TypeAlias = Mapping[Any, Images] | Iterable[tuple[Label, Images]]
OnError: TypeAlias = Callable[[ImageError], object] | None
_Entry: TypeAlias = tuple[int, Label]


class Sitting(NamedTuple):
    """One person's usable faces, and whether those are all of their images."""

    label: Label
    portraits: list[Portrait]
    complete: bool


def sittings(
    people: People, finder: FaceFinder, threads: int, on_error: OnError
) -> Iterator[Sitting]:
    """Prepares everyone's faces. The threads run on from one person into the next."""

    def jobs() -> Iterator[tuple[_Entry, int, ImageSource]]:
        pairs = people.items() if isinstance(people, Mapping) else people
        for position, (label, images) in enumerate(pairs):
            for index, image in enumerate(each_image(images)):
                yield (position, labels.for_enrolment(label)), index, image

    def attempt(job: tuple[_Entry, int, ImageSource]) -> tuple[_Entry, Portrait | ImageError]:
        entry, index, image = job
        try:
            return entry, finder.portrait(image, f"image {index} of {entry[1]!r}")
        except ImageError as error:
            return entry, error

    for (_, label), group in groupby(ordered_map(attempt, jobs(), threads), itemgetter(0)):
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
    def search(faces: list[Grey]) -> list[Finding]:
        return roster.index.search(faces, top=1, exclude=roster.find(label))

    others: dict[Label, None] = {}
    for faces in roster.batches(portrait.face for portrait in portraits):
        with roster.searching(partial(search, faces)) as findings:
            threshold = thresholds.unit(thresholds.DEFAULT_RATE, len(roster.labels))
            for finding in findings:
                if finding.people and finding.scores[0] >= threshold:
                    others[roster.labels[finding.people[0]]] = None
    return list(others)
