"""Finds a font for a label in any script."""

from functools import cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font has little beyond ASCII. These are common on Linux, macOS and Windows.
_SYSTEM_FONTS = ("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc")


def typeset(text: str, size: int) -> tuple[str, Font]:
    """`text` and a font that has all of it. If there is none, what is missing is escaped."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    own = _font(None, size)
    assert own is not None
    if text.isascii():
        return text, own
    for name in (None, *_SYSTEM_FONTS):
        font = _font(name, size)
        if font is not None and _covers(font, text):
            return text, font
    return text.encode("ascii", "backslashreplace").decode(), own


@cache
def _font(name: str | None, size: int) -> Font | None:
    try:
        return ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:
        return None


def _covers(font: Font, text: str) -> bool:
    missing = bytes(font.getmask("\uffff"))  # never a character, so it draws the empty box
    return all(c == " " or bytes(font.getmask(c)) != missing for c in text)
