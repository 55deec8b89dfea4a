"""What a person may be called, and when two names mean the same person."""

import sys
import unicodedata
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

if TYPE_CHECKING:
    from uuid import UUID

Label: TypeAlias = "str | int | UUID"


def plain(label: object) -> Label:
    """`label` as a plain `str`, `int` or `UUID`. NumPy's scalars and enums are unwrapped."""
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, Integral) and not isinstance(label, bool):
        return int(label)
    # Importing `uuid` would slow every command's start, and whoever has a UUID has imported it.
    if "uuid" in sys.modules:
        from uuid import UUID

        if isinstance(label, UUID):
            return label
    raise TypeError(f"a label is a string, an integer or a UUID, got {type(label).__name__}")


def for_enrolment(label: object) -> Label:
    """`plain(label)`, unless it is blank: a match on it would look like no answer."""
    if isinstance(label, str) and not label.strip():
        raise ValueError(f"a label must not be blank, got {label!r}")
    return plain(label)


def key(label: Label) -> Label:
    """The same value for a name with composed and with decomposed accents."""
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def one_spelling(labels: NDArray[Any]) -> NDArray[Any]:
    """Gives names that have the same `key` the first one's spelling."""
    if labels.dtype.kind not in "UO" or labels.ndim != 1:
        return labels
    first: dict[Label, str] = {}
    merged = labels.copy()
    for index, label in enumerate(labels.tolist()):
        if isinstance(label, str):
            merged[index] = first.setdefault(key(label), label)
    return merged


def to_row(label: Label) -> tuple[str, bytes]:
    """The label's type and its text in UTF-8."""
    kind = "str" if isinstance(label, str) else "int" if isinstance(label, int) else "uuid"
    # A folder name in a legacy encoding reaches Python with lone surrogates in it.
    return kind, str(label).encode(errors="surrogatepass")


def from_row(kind: str, text: bytes) -> Label:
    """The inverse of `to_row`."""
    decoded = text.decode(errors="surrogatepass")
    if kind == "str":
        return decoded
    if kind == "int":
        return int(decoded)
    if kind == "uuid":
        from uuid import UUID

        return UUID(decoded)
    raise ValueError(f"a label has the unknown type {kind!r}")
