"""What a gallery answers, in plain Python values: `dataclasses.asdict` readies them for JSON."""

from dataclasses import dataclass, field
from typing import Literal

from occluface.labels import Label
from occluface.photos.face import Box, Eyes


@dataclass(frozen=True, kw_only=True, slots=True)
class Match:
    """The answer about one face. It is true only when `status` is "match"."""

    status: Literal["match", "unknown", "no_face", "low_quality"]
    label: "Label | None" = None
    """Who it is; None unless it is a match."""
    score: float | None = None
    """The best candidate's score; None when there is no candidate."""
    threshold: float
    """The lowest score that is a match."""
    reason: str | None = None
    """Why it is not a match, in words."""
    box: Box | None = None
    """(x, y, width, height) in the upright picture; None for a face that came aligned."""
    eyes: Eyes | None = None
    """((x, y), (x, y)) in the upright picture, after registration."""
    candidates: list[tuple[Label, float]] = field(default_factory=list)
    """(label, score), best first. A stranger has them too. Later scores may be estimates."""

    def __bool__(self) -> bool:
        return self.status == "match"


@dataclass(frozen=True, kw_only=True, slots=True)
class Enrollment:
    """What enrolling one person did."""

    label: Label
    added: int
    duplicates: int
    """Images left out because the person already has them."""
    replaced: int
    """Earlier images that `replace=True` erased."""
    images: int
    """How many the person has now."""
    looks_like: list[Label]
    """Other people whom the images match. In a large gallery, only the first image is tried."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Calibration:
    """What `Gallery.calibrate` measured."""

    false_accept_rate: float
    threshold: float
    """For `identify`, at the gallery's present size."""
    verify_threshold: float
    people: int
    images: int
    """How many images of those `people` played a stranger."""
    effective_searches: int
    """How many independent searches they are worth."""
    match_rate: float | None
    """The share of the given images of enrolled people that now match them; None if none."""
