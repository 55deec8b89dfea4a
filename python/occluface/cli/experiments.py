"""What `evaluate`, `reproduce` and `demo` share: options, loading and tables."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from occluface.cli.output import ExitStatus, printable, progress, warn
from occluface.evaluation.datasets import Dataset, Progress
from occluface.evaluation.metrics import FALSE_MATCH_RATE, Summary
from occluface.evaluation.reports import new_figure

folder_argument = click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
align_option = click.option(
    "--align", is_flag=True, help="The pictures are photos: find and align the face in each."
)
picture_option = click.option(
    "--picture",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The picture on a block.  [default: a drawn one]",
)
seeds_option = click.option(
    "--seed",
    "seeds",
    type=click.IntRange(0),
    multiple=True,
    default=[0],
    show_default=True,
    help="Seeds what is random. Repeat it to pool several runs.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), help="Run methods and seeds in this many processes."
)


def pair(text: str) -> tuple[int, int]:
    """An option's type: two positive whole numbers, such as 5x4."""
    parts = text.lower().replace("×", "x").split("x")
    if len(parts) != 2 or not all(part.isdecimal() and int(part) for part in parts):
        raise click.BadParameter(f"{text!r} is not two positive whole numbers joined by x")
    return int(parts[0]), int(parts[1])


def check_plot(path: Path) -> None:
    """Refuses a plot that could not be saved, before the work that would fill it."""
    formats = new_figure(1).canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise click.UsageError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}")


def bar(description: str, unit: str) -> Progress:
    """A progress bar, in the form that the evaluation kit takes."""
    return lambda work, total: progress(work, description, total=total, unit=unit)


def load(loader: Callable[..., Dataset], folder: Path, **options: Any) -> Dataset:
    """Loads with a progress bar, and names each picture that cannot be used."""
    data = loader(folder, progress=bar("Loading", "image"), on_error=warn, **options)
    if data.skipped:
        warn(f"Files and folders skipped, since they are not faces: {data.skipped}")
    return data


def fail_if_unreadable(data: Dataset) -> None:
    """Ends a command whose results lack some of the pictures."""
    if data.unreadable:
        warn(f"Error: {len(data.unreadable)} of the pictures could not be used, and are left out.")
        raise SystemExit(ExitStatus.ERROR)


def print_table(lines: Iterable[Sequence[str]], left: int = 1) -> None:
    """Prints aligned columns, the first `left` of them flush left."""
    cells = [[printable(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        padded = (
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        click.echo("  ".join(padded).rstrip())


def print_summaries(summaries: Sequence[Summary]) -> None:
    """Prints accuracy and time for each method and occlusion."""
    lines = [["method", "occlusion", "accuracy", "95% interval", "fit", "per probe"]]
    strangers = any(summary["stranger_probes"] for summary in summaries)
    if strangers:
        lines[0].append(f"detected at {FALSE_MATCH_RATE:.0%} false matches")
    for summary in summaries:
        lines.append(
            [
                summary["method"],
                summary["occlusion"],
                f"{summary['accuracy']:.1%}",
                f"{100 * summary['low']:.1f} to {100 * summary['high']:.1f}",
                f"{summary['fit_seconds']:.2f} s",
                f"{1000 * summary['predict_seconds']:.2f} ms",
            ]
        )
        if strangers:
            rate = summary["detection_rate"]
            lines[-1].append("no scores" if rate is None else f"{rate:.1%}")
    print_table(lines, left=2)
