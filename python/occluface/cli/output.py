"""What every command prints with: results on standard output, all else on standard error."""

import json
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import nullcontext
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import click

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")

# Control characters, undecodable bytes, line separators, and the marks that reorder a line.
_UNSAFE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


class ExitStatus(IntEnum):
    """The statuses other than 0. As with `grep`, "no" and "failed" can be told apart."""

    NO_MATCH = 1
    ERROR = 2
    INTERRUPTED = 130


class OutputFile(click.Path):
    """A file to write, checked before the work that would fill it."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"there is no folder {printable(Path(value).parent)}", param, ctx)
        return super().convert(value, param, ctx)


def printable(value: object) -> str:
    """A label or path as one line of text that a terminal shows and does not obey."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _UNSAFE_CATEGORIES
        or unicodedata.bidirectional(character) in _REORDERING
        else character
        for character in str(value)
    )


def print_json(value: object) -> None:
    """Prints one JSON document. Paths and UUIDs become strings."""
    click.echo(json.dumps(value, indent=2, default=str, allow_nan=False))


def say(text: str, *, err: bool = False) -> None:
    """Prints a line, above the progress bar if one is showing."""
    bars = sys.modules.get("tqdm")
    with nullcontext() if bars is None else bars.tqdm.external_write_mode():
        click.echo(text, err=err)


def warn(message: object) -> None:
    """Prints a message on standard error. It may quote labels and paths as they are."""
    say("\n".join(map(printable, str(message).split("\n"))), err=True)


def warn_of(error: Exception) -> None:
    """Prints an error, without the number that Python gives an `OSError`."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        warn(f"Error: {error.filename}: {error.strerror}")
    else:
        warn(f"Error: {error}")


def progress(
    items: Iterable[T], description: str, *, total: int | None = None, unit: str = "it"
) -> Iterable[T]:
    """`items`, with a progress bar on a terminal once the work has taken half a second."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # slow to import

    return tqdm(items, description, total=total, unit=unit, delay=0.5, leave=False)
