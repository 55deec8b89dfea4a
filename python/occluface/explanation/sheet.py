"""The page that every explanation is drawn on: a headline over a row of captioned panels."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from PIL import Image, ImageDraw

from occluface.explanation.fonts import typeset
from occluface.images import Grey

Colour = tuple[int, int, int]

# From Okabe and Ito's palette, which readers with any colour vision can tell apart.
GREEN, ORANGE, BLUE = (0, 158, 115), (213, 94, 0), (0, 114, 178)
INK, FAINT, PALE = (30, 34, 40), (100, 106, 115), (190, 195, 202)

PANEL_HEIGHT = 320
_MARGIN, _TOP, _FOOT = 32, 148, 96


@dataclass(frozen=True)
class Explanation:
    """A picture of an answer. A notebook shows it by itself."""

    image: Image.Image
    summary: str
    """The picture's headline."""

    def save(self, file: str | os.PathLike[str] | IO[bytes]) -> None:
        """Writes the picture to a path, in its extension's format, or to a file object as PNG."""
        kind: str | None = "PNG"
        if isinstance(file, str | os.PathLike):
            kind = Image.registered_extensions().get(Path(file).suffix.lower())
            if kind not in Image.SAVE:
                raise ValueError(f"cannot write {file}: end its name in .png, .jpg or the like")
        self.image.save(file, kind)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.save(file)
        return file.getvalue()


class Area(NamedTuple):
    """A rectangle on the sheet."""

    left: float
    top: float
    right: float
    bottom: float

    def part(self, box: tuple[float, float, float, float], shape: tuple[int, ...]) -> "Area":
        """Where `box` = (x, y, width, height) lies, when an image of `shape` fills this area."""
        x, y, width, height = box
        across, down = (self.right - self.left) / shape[1], (self.bottom - self.top) / shape[0]
        left, top = self.left + x * across, self.top + y * down
        return Area(*map(round, (left, top, left + width * across, top + height * down)))


class Sheet:
    """Panels are added from left to right, and the page ends after the last."""

    def __init__(self) -> None:
        self._image = Image.new("RGB", (2000, _TOP + PANEL_HEIGHT + _FOOT), "white")
        self._left = _MARGIN
        self.draw = ImageDraw.Draw(self._image, "RGBA")

    def panel(self, title: str, caption: str, width: int) -> Area:
        """Sets the next panel's words, and returns the room between them."""
        area = Area(self._left, _TOP, self._left + width, _TOP + PANEL_HEIGHT)
        self._left += width + _MARGIN
        self.text((area.left, area.top - 20), title, size=19, width=width)
        lines = [""]
        for word in caption.split():
            if self._length(f"{lines[-1]} {word}", 15) > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        for row, line in enumerate(lines):
            self.text((area.left, area.bottom + 20 + 20 * row), line, FAINT, width=width)
        return area

    def picture(self, title: str, caption: str, pixels: Grey, widest: int = 256) -> Area:
        """Adds a panel with an image, and returns where the image lies."""
        height, width = pixels.shape
        scale = min(widest / width, PANEL_HEIGHT / height)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        area = self.panel(title, caption, max(size[0], 256))
        left, top = round(area.left), round(area.top)
        shown = Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
        self._image.paste(shown, (left, top))
        return Area(left, top, left + size[0], top + size[1])

    def text(
        self,
        at: tuple[float, float],
        text: str,
        colour: Colour = INK,
        *,
        size: int = 15,
        anchor: str = "lm",
        width: float = 2000,
    ) -> None:
        """Writes one line, cut short if it is wider than `width`."""
        text, font = typeset(self._shorten(text, size, width), size)
        self.draw.text(at, text, colour, font, anchor)

    def tag(
        self, corner: tuple[float, float], text: str, colour: Colour = INK, width: float = 2000
    ) -> None:
        """Writes white on a patch of colour, which can be read over any image."""
        left, top = corner
        text = self._shorten(text, 13, width - 10)
        self.draw.rectangle((left, top, left + self._length(text, 13) + 7, top + 17), colour)
        self.text((left + 4, top + 9), text, (255, 255, 255), size=13)

    def finish(self, headline: str, detail: str, colour: Colour) -> Explanation:
        width = max(self._left, 760)
        self.text((_MARGIN, 44), headline, colour, size=32, width=width - 2 * _MARGIN)
        self.text((_MARGIN, 82), detail, FAINT, size=17, width=width - 2 * _MARGIN)
        return Explanation(self._image.crop((0, 0, width, self._image.height)), headline)

    def _shorten(self, text: str, size: int, width: float) -> str:
        text = text[:300]
        while len(text) > 3 and self._length(text, size) > width:
            text = text[:-4] + "..."
        return text

    def _length(self, text: str, size: int) -> float:
        return self.draw.textlength(*typeset(text, size))
