"""What every command prints with: results on standard output, all else on standard error."""

import json
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import nullcontext
from enum import IntEnum
from typing import TypeVar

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


def progress(
    items: Iterable[T], description: str, *, total: int | None = None, unit: str = "it"
) -> Iterable[T]:
    """`items`, with a progress bar on a terminal once the work has taken half a second."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # slow to import

    return tqdm(items, description, total=total, unit=unit, delay=0.5, leave=False)
