"""`occluface reproduce`: a paper's figures beside ours."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from occluface.cli import experiments as shared
from occluface.cli.method_names import PEERS, make_methods
from occluface.cli.output import OutputFile, json_option, print_json, warn
from occluface.evaluation import Dataset, load_ar, load_folder, load_yale_b, papers
from occluface.evaluation.reports import plot_tables
from occluface.methods.regions import METRICS, PORTRAIT_SHAPE


@click.group()
def reproduce() -> None:
    """Run a paper's experiment, and print its figures beside ours and the default method's."""


def _experiment(command: Callable[..., None]) -> Callable[..., None]:
    """Adds what all three commands take."""
    for parameter in (
        json_option,
        click.option(
            "--plot",
            "plot_path",
            type=OutputFile(),
            help="Draw the results here.  [default: occluface-COMMAND.png]",
        ),
        shared.jobs_option,
        click.option("--peers", is_flag=True, help="Also run OpenCV's three recognisers. Slow."),
        shared.folder_argument,
    ):
        command = parameter(command)
    return command


@reproduce.command()
@_experiment
@shared.picture_option
@click.option(
    "--brightness",
    type=click.FloatRange(0),
    default=1,
    show_default=True,
    help="Multiplies the block's picture.",
)
@shared.seeds_option
def yaleb(folder: Path, **options: Any) -> None:
    """Koc's Table 4 and figure 9, on the cropped Extended Yale B in FOLDER."""
    _run(papers.yale_b, partial(shared.load, load_yale_b, folder), **options)


@reproduce.command()
@_experiment
def ar(folder: Path, **options: Any) -> None:
    """Koc's Tables 1, 2 and 3, on the cropped AR faces in FOLDER."""
    _run(papers.ar, partial(shared.load, load_ar, folder), **options)


@reproduce.command()
@_experiment
@shared.align_option
@click.option("--components", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    default="chebyshev",
    show_default=True,
)
@shared.seeds_option
def regions(folder: Path, align: bool, **options: Any) -> None:
    """The five regions against the whole image, on FOLDER's folder of faces for each person."""
    load = partial(shared.load, load_folder, folder, size=PORTRAIT_SHAPE, align=align)
    _run(papers.regions, load, **options)


def _run(
    experiment: Callable[..., list[papers.Table]],
    load: Callable[[], Dataset],
    *,
    peers: bool,
    jobs: int | None,
    plot_path: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    if plot_path:
        shared.check_plot(plot_path)
    elif find_spec("matplotlib"):
        plot_path = Path(f"occluface-{click.get_current_context().info_name}.png")
    others = make_methods(["robust", *(PEERS if peers else ())])
    data = load()
    tables = experiment(data, others, n_jobs=jobs, progress=shared.bar("Running", "run"), **options)

    if as_json:
        print_json([cell for table in tables for cell in _cells(table)])
    else:
        click.echo("Percent right: ours, and (the paper's).")
        for table in tables:
            _print(table)
    if plot_path:
        plot_tables(tables).savefig(plot_path)
        warn(f"Wrote {plot_path}")
    else:
        warn('For a plot, install matplotlib: pip install ".[plot]" in a clone of occluface.')
    shared.fail_if_unreadable(data)


def _cells(table: papers.Table) -> list[dict[str, Any]]:
    return [
        {
            "table": table.title,
            "row": row,
            "column": column,
            "ours": table.ours.get((row, column)),
            "paper": table.paper.get((row, column)),
        }
        for row, column in table.ours | table.paper
    ]


def _print(table: papers.Table) -> None:
    rows, columns = table.headings()

    def cell(key: tuple[str, str]) -> str:
        ours = f"{table.ours[key]:.1f}" if key in table.ours else ""
        paper = f"({table.paper[key]:.1f})" if key in table.paper else ""
        has_paper = any((row, key[1]) in table.paper for row in rows)
        return f"{ours} {paper:>7}" if has_paper else ours

    click.echo(f"\n{table.title}\n")
    lines = [[row, *(cell((row, column)) for column in columns)] for row in rows]
    shared.print_table([["", *columns], *lines])
