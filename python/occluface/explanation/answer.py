"""The picture of a gallery's answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from occluface.explanation.sheet import FAINT, GREEN, INK, ORANGE, PALE, Area, Explanation, Sheet
from occluface.images import Grey

_MOST_CANDIDATES = 5
_HEADLINES = {
    "unknown": "Unknown: no match",
    "no_face": "No face was found",
    "low_quality": "The face is too poor to judge",
}


def explain_answer(
    *,
    photo: Grey,
    box: tuple[int, int, int, int] | None,
    face: Grey | None,
    block_evidence: NDArray[np.floating] | None,
    enrolled: Grey | None,
    candidates: Sequence[tuple[object, float]],
    threshold: float,
    status: str,
    reason: str | None = None,
) -> Explanation:
    """Draws what `Gallery.explain` has gathered, leaving out the panels that it has nothing for."""
    sheet = Sheet()
    caption = "" if box is None else "The frame marks the face that was judged."
    area = sheet.picture("The picture", caption, photo, widest=400)
    if box is not None:
        sheet.draw.rectangle(area.part(box, photo.shape), outline=(255, 200, 0), width=3)

    if face is not None and block_evidence is not None and candidates:
        caption = (
            "The greener a block, the more it counted for the best candidate. "
            "Dark blocks did not count."
        )
        _tint(sheet, sheet.picture("What counted", caption, face), block_evidence)
    elif face is not None:
        sheet.picture("The aligned face", "", face)

    if not candidates:
        return sheet.finish(_HEADLINES[status], _sentence(reason), ORANGE)
    label, score = candidates[0]
    if enrolled is not None:
        sheet.picture("Closest enrolled image", f"Enrolled as {label}.", enrolled)
    _draw_scores(sheet, candidates[:_MOST_CANDIDATES], threshold, status == "match")
    if status == "match":
        detail = f"The score, {score:.3f}, reaches the threshold of {threshold:.3f}."
        return sheet.finish(f"Match: {label}", detail, GREEN)
    return sheet.finish(_HEADLINES[status], _sentence(reason), ORANGE)


def _sentence(reason: str | None) -> str:
    return f"{reason[0].upper()}{reason[1:].rstrip('.')}." if reason else ""


def _tint(sheet: Sheet, area: Area, evidence: NDArray[np.floating]) -> None:
    strengths = evidence.clip(0) / max(evidence.max(), 1e-9)
    for (row, column), strength in np.ndenumerate(strengths):
        left, top, right, bottom = area.part((column, row, 1, 1), evidence.shape)
        block = left, top, right - 1, bottom - 1
        sheet.draw.rectangle(block, (0, 0, 0, round(150 * max(1 - 4 * strength, 0))))
        sheet.draw.rectangle(block, (0, 220, 130, round(110 * strength)), (255, 255, 255, 50))


def _draw_scores(
    sheet: Sheet, candidates: Sequence[tuple[object, float]], threshold: float, matched: bool
) -> None:
    caption = "Only the best candidate can match, and only by reaching the line."
    area = sheet.panel("Best candidates", caption, 300)
    longest = 1.2 * max(threshold, candidates[0][1], 1e-9)
    scale = (area.right - area.left) / longest
    line = area.left + threshold * scale
    for rank, (label, score) in enumerate(candidates):
        top = area.top + 30 + 58 * rank
        colour = GREEN if matched and rank == 0 else PALE
        sheet.text((area.left, top + 12), str(label), size=16, width=230)
        sheet.text((area.right, top + 12), f"{score:.3f}", FAINT, anchor="rm")
        bar = area.left, top + 26, area.left + max(score * scale, 1), top + 46
        sheet.draw.rectangle(bar, colour)
    sheet.draw.line((line, area.top + 22, line, area.top + 30 + 58 * len(candidates)), INK, 2)
    middle = min(max(line, area.left + 55), area.right - 55)
    sheet.text((middle, area.top + 9), f"threshold {threshold:.3f}", anchor="mm")
