"""The pictures of the two papers' methods."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from occluface.explanation.sheet import BLUE, FAINT, INK, ORANGE, PALE, Area, Explanation, Sheet
from occluface.images import Color, ImageSource, read_image, resize

if TYPE_CHECKING:
    from occluface.methods.modular import ModularClassifier
    from occluface.methods.regions import RegionClassifier


def explain_modular(
    classifier: "ModularClassifier", image: ImageSource, *, color: Color = "rgb"
) -> Explanation:
    """Draws the blocks that a fitted classifier keeps, and why (Koc 2021, figures 4 to 6)."""
    face = read_image(image, color=color)
    label, kept = classifier.predict([face])[0], classifier.selected_blocks([face])[0]
    found = classifier.selection_coefficients([face])

    sheet = Sheet()
    area = sheet.picture("The blocks", "Orange blocks were dropped, and had no say.", face)
    for index, (top, left, height, width) in enumerate(classifier.partition_.boxes):
        block = area.part((left, top, width, height), face.shape)
        sheet.draw.rectangle(block, None if kept[index] else (*ORANGE, 150), "white")
        if min(block.right - block.left, block.bottom - block.top) >= 28:
            sheet.tag((block.left + 1, block.top + 1), str(index + 1))

    caption = (
        "Blocks are numbered row by row. Selection keeps those whose s is above the line, "
        "at half the mean. It favours bright blocks, since E is brightness."
    )
    area = sheet.panel("Why each block is kept (blue) or dropped (orange)", caption, 620)
    charts = {
        "H: entropy of its greys": found.entropy[0],
        "E: sum of squared pixels": found.energy[0],
        "RMSE: unlike the mean face": found.rmse[0],
        "s = H * E / RMSE": found.score[0],
    }
    for index, (title, values) in enumerate(charts.items()):
        chart = area.part((index % 2 * 16, index // 2 * 8, 15, 7.5), (16, 31))
        _draw_bars(sheet, chart, title, values, kept, with_line=index == 3)
    detail = f"{classifier.method.upper()} compared {kept.sum()} of the {len(kept)} blocks."
    return sheet.finish(f"Nearest person: {label}", detail, INK)


def explain_regions(
    classifier: "RegionClassifier", image: ImageSource, *, color: Color = "rgb"
) -> Explanation:
    """Draws each region's vote, and the face put together from the people they voted for."""
    face = read_image(image, color=color)
    label, votes = classifier.predict([face])[0], classifier.region_votes([face])[0]
    patchwork = classifier.reconstruct([face])[0]
    winner = classifier.mean_faces_[classifier.classes_ == label][0]

    sheet = Sheet()
    caption = "Each region votes for the nearest person. Blue votes went to the winner."
    area = sheet.picture("The votes", caption, resize(face, patchwork.shape))
    caption = "Each region comes from the mean face of the person it voted for."
    other = sheet.picture("Put together from the votes", caption, patchwork)
    for (top, left, height, width), vote in zip(classifier.boxes_, votes, strict=True):
        for where in (other, area):
            region = where.part((left, top, width, height), patchwork.shape)
            sheet.draw.rectangle(region, outline="white")
        corner = region.left + 1, region.top + 1
        sheet.tag(corner, str(vote), BLUE if vote == label else ORANGE, region.right - region.left)
    sheet.picture("The winner", f"The mean enrolled face of {label}.", winner)
    detail = f"Regions that voted for this person: {np.sum(votes == label)} of {len(votes)}."
    return sheet.finish(f"Most votes: {label}", detail, INK)


def _draw_bars(
    sheet: Sheet,
    area: Area,
    title: str,
    values: NDArray[np.float64],
    kept: NDArray[np.bool],
    with_line: bool,
) -> None:
    sheet.text((area.left, area.top + 8), title)
    top, base = area.top + 24, area.bottom - 18
    finite = values[np.isfinite(values)]
    highest = finite.max(initial=0) or 1
    sheet.text((area.right, area.top + 8), f"max {highest:.3g}", FAINT, size=12, anchor="rm")
    step = (area.right - area.left) / len(values)
    for index, share in enumerate(np.minimum(values / highest, 1)):
        left = area.left + step * index
        bar = left, base - share * (base - top), left + 0.75 * step, base
        sheet.draw.rectangle(bar, BLUE if kept[index] else ORANGE)
        if index % -(-len(values) // 10) == 0:
            sheet.text((left + 0.4 * step, base + 11), str(index + 1), FAINT, size=12, anchor="mm")
    sheet.draw.line((area.left, base, area.right, base), PALE)
    if with_line and len(finite):
        level = base - finite.mean() / 2 / highest * (base - top)
        sheet.draw.line((area.left, level, area.right, level), INK, 2)
