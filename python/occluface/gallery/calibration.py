"""Measures thresholds on a user's own faces.

Each person plays a stranger in turn: their faces are searched for as if they were not enrolled,
and claim to be other people.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from occluface import labels
from occluface.gallery import thresholds
from occluface.gallery.faces import METHOD, Portrait, aligned_face
from occluface.gallery.parallel import ordered_map
from occluface.gallery.quantiles import upper_bound
from occluface.gallery.results import Calibration
from occluface.gallery.roster import Roster
from occluface.gallery.store import StoredCalibration, StoredFace
from occluface.images import Grey
from occluface.labels import Label

_CLAIMS_A_FACE = 4
_LEAST_FACTOR = 0.25  # scores can be negative, and a threshold must stay above 0
# With this many people expected above the threshold, more would only cost quadratic time.
_ENOUGH_FALSE_ACCEPTS = 20


class Trials:
    """Collects strangers' scores, person by person, in multiples of `thresholds.unit`."""

    def __init__(self, roster: Roster, rate: float) -> None:
        self._roster = roster
        self._rate = rate
        self._random = random.Random(0)
        self._searches: defaultdict[Label, list[float]] = defaultdict(list)
        self._claims: defaultdict[Label, list[float]] = defaultdict(list)
        self._genuine: list[float] = []
        self._seen: set[int] = set()

    def sample(self) -> list[Label]:
        """The enrolled people who should play."""
        with self._roster.reading():
            everyone = list(self._roster.labels.values())
        return everyone[:: max(1, int(len(everyone) * self._rate / _ENOUGH_FALSE_ACCEPTS))]

    def play_enrolled(self, label: Label, threads: int) -> None:
        """Tries the faces that the gallery holds of one person."""
        with ordered_map(aligned_face, self._stored(label), threads) as aligned:
            for faces in self._roster.batches(aligned):
                self._play(label, faces)

    def play_new(self, label: Label, portraits: Sequence[Portrait]) -> None:
        """Tries further faces of someone, who may be enrolled. Repeated ones count once."""
        self._seen.update(hash(face.pixels.tobytes()) for face in self._stored(label))
        new = {hash(p.stored.pixels.tobytes()): p.face for p in portraits}
        for faces in self._roster.batches(
            face for digest, face in new.items() if digest not in self._seen
        ):
            self._play(label, faces)
            with self._roster.searching(partial(self._own_scores, label, faces)) as scores:
                self._genuine += scores
        self._seen.update(new)

    def conclude(self) -> tuple[StoredCalibration, Calibration]:
        """What to store, and what to tell the user."""
        search = upper_bound(list(self._searches.values()), self._rate)
        claim = upper_bound(list(self._claims.values()), self._rate)
        with self._roster.reading():
            people = max(len(self._roster.labels), 1)
        factors = (max(bound.score, _LEAST_FACTOR) for bound in (search, claim))
        stored = StoredCalibration(METHOD, self._rate, people, *factors)
        threshold = thresholds.threshold(None, stored, people)
        matched = [score >= threshold for score in self._genuine]
        return stored, Calibration(
            false_accept_rate=self._rate,
            threshold=threshold,
            verify_threshold=thresholds.threshold(None, stored, None),
            people=len(self._searches),
            images=sum(map(len, self._searches.values())),
            effective_searches=int(search.effective_searches),
            match_rate=sum(matched) / len(matched) if matched else None,
        )

    def _stored(self, label: Label) -> list[StoredFace]:
        with self._roster.reading():
            person = self._roster.find(label)
            return [] if person is None else list(self._roster.store.faces(person).values())

    def _play(self, label: Label, faces: list[Grey]) -> None:
        with self._roster.searching(partial(self._as_stranger, label, faces)) as (searches, claims):
            if searches:
                self._searches[labels.key(label)] += searches
                self._claims[labels.key(label)] += claims

    def _as_stranger(self, label: Label, faces: list[Grey]) -> tuple[list[float], list[float]]:
        person, index = self._roster.find(label), self._roster.index
        others = list(self._roster.labels.keys() - {person})
        if not others:
            return [], []
        searches = index.search(faces, top=1, exclude=person)
        claims = [
            index.verify(face, other)
            for face in faces
            for other in self._random.sample(others, min(_CLAIMS_A_FACE, len(others)))
        ]
        among_all, alone = (thresholds.unit(self._rate, size) for size in (len(others), 1))
        return (
            [finding.scores[0] / among_all for finding in searches if finding.scores],
            [finding.scores[0] / alone for finding in claims if finding.scores],
        )

    def _own_scores(self, label: Label, faces: list[Grey]) -> list[float]:
        """The scores of an enrolled person's faces, or 0 where someone else comes first."""
        person = self._roster.find(label)
        findings = [] if person is None else self._roster.index.search(faces, top=1)
        return [finding.scores[0] if finding.people == [person] else 0 for finding in findings]
