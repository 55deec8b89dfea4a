"""`occluface evaluate`: accuracy and time on a folder of faces."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from occluface.cli import experiments as shared
from occluface.cli.method_names import METHODS, make_methods, make_occluder
from occluface.cli.output import OutputFile, json_option, print_json
from occluface.evaluation import (
    Dataset,
    Row,
    Split,
    compare,
    fixed_split,
    load_folder,
    plot,
    summarize,
    write_csv,
)
from occluface.methods.fusion import RULES
from occluface.methods.modular import SELECTIONS
from occluface.methods.regions import METRICS


@click.command()
@shared.folder_argument
@click.option(
    "--method",
    "method_names",
    metavar="NAME",
    multiple=True,
    default=["robust"],
    show_default=True,
    help=f"{', '.join(METHODS)}, or module:Class for any scikit-learn classifier.",
)
@click.option(
    "--occlusion",
    "occlusion_names",
    metavar="NAME",
    multiple=True,
    default=["none"],
    show_default=True,
    help="What covers the probes: none, block:PERCENT, mask[:GREY], scarf[:GREY], "
    "sunglasses[:GREY], or the five-region paper's A to E.",
)
@shared.picture_option
@click.option(
    "--eye-line",
    type=click.FloatRange(0, 1),
    help="How far down the eyes are, to place coverings.  [default: 0.4, or the data set's]",
)
@click.option(
    "--train",
    type=click.IntRange(1),
    metavar="N",
    help="Enrol N random images of each person.  [default: half]",
)
@click.option("--train-subsets", metavar="LIST", help="Enrol these subsets instead, such as 1,2.")
@click.option("--test-subsets", metavar="LIST", help="Probe only these.  [default: the others]")
@click.option(
    "--strangers",
    type=click.FloatRange(0, 1, max_open=True),
    default=0,
    metavar="SHARE",
    help="Enrol nobody of this share of the people, and report the detection rate.",
)
@shared.seeds_option
@click.option("--size", type=shared.pair, metavar="HEIGHTxWIDTH", help="Resize every image.")
@shared.align_option
@click.option(
    "--grid", type=shared.pair, metavar="ROWSxCOLUMNS", multiple=True, help="[default: 5x4]"
)
@click.option(
    "--selection",
    type=click.Choice(SELECTIONS),
    multiple=True,
    help="[default: adaptive]",
)
@click.option("--fusion", type=click.Choice(RULES), multiple=True, help="[default: product]")
@click.option("--components", type=click.IntRange(1), multiple=True, help="[default: 10]")
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    multiple=True,
    help="[default: chebyshev]",
)
@click.option("--register", type=bool, metavar="yes|no", multiple=True, help="[default: yes]")
@click.option(
    "--exhaustive",
    type=bool,
    metavar="yes|no",
    multiple=True,
    help="[default: yes with --strangers or --plot, else no]",
)
@shared.jobs_option
@click.option("--csv", "csv_path", type=OutputFile(), help="Write each probe's answer here.")
@click.option("--plot", "plot_path", type=OutputFile(), help="Draw the results here.")
@json_option
def evaluate(
    folder: Path,
    method_names: tuple[str, ...],
    occlusion_names: tuple[str, ...],
    picture: Path | None,
    eye_line: float | None,
    train: int | None,
    train_subsets: str | None,
    test_subsets: str | None,
    strangers: float,
    seeds: tuple[int, ...],
    size: tuple[int, int] | None,
    align: bool,
    jobs: int | None,
    csv_path: Path | None,
    plot_path: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure methods on FOLDER, which has a folder of face crops for each person.

    Repeat --method, --occlusion or a method's setting to compare several, on identical probes.
    --grid, --selection and --fusion set lrc, cva and dcva; --components and --metric set regions
    and whole; --register and --exhaustive set robust.

    The exit status is 2 if any picture could not be used; the others are still evaluated.
    """
    if train and train_subsets:
        raise click.UsageError("give --train or --train-subsets, not both")
    if test_subsets and not train_subsets:
        raise click.UsageError("--test-subsets needs --train-subsets")
    if plot_path:
        shared.check_plot(plot_path)
    if (strangers or plot_path) and "robust" in method_names:  # curves need everyone's true score
        settings["exhaustive"] = settings["exhaustive"] or (True,)
    methods = make_methods(method_names, **settings)

    data = shared.load(load_folder, folder, size=size, align=align)
    eye_line = data.eye_line if eye_line is None else eye_line
    rows = compare(
        methods,
        data,
        {name: make_occluder(name, eye_line, picture) for name in occlusion_names},
        seeds,
        split=_split_by_subsets(data, train_subsets, test_subsets) if train_subsets else train,
        strangers=strangers,
        n_jobs=jobs,
        progress=shared.bar("Evaluating", "run"),
    )
    _print(data, rows, as_json)
    if csv_path:
        write_csv(rows, csv_path)
    if plot_path:
        plot(rows).savefig(plot_path)
    shared.fail_if_unreadable(data)


def _split_by_subsets(data: Dataset, train: str, test: str | None) -> Split:
    subsets = data.subsets.astype(str)

    def among(listed: str) -> Any:
        names = [name.strip() for name in listed.split(",")]
        if unknown := set(names).difference(subsets):
            known = ", ".join(np.unique(data.subsets).astype(str))
            raise click.UsageError(f"there is no subset {min(unknown)!r}; the subsets are {known}")
        return np.isin(subsets, names)

    return fixed_split(data, among(train), among(test) if test else ~among(train))


def _print(data: Dataset, rows: list[Row], as_json: bool) -> None:
    images, people, summaries = len(data.images), len(set(data.labels)), summarize(rows)
    if as_json:
        print_json(
            {
                "images": images,
                "people": people,
                "skipped": data.skipped,
                "unreadable": data.unreadable,
                "summary": summaries,
                "rows": rows,
            }
        )
        return
    probes, strangers = summaries[0]["probes"], summaries[0]["stranger_probes"]
    seeds = len({row["seed"] for row in rows})
    click.echo(
        f"{images} images of {people} {'person' if people == 1 else 'people'}; {probes} probes"
        + f", and {strangers} of strangers" * bool(strangers)
        + f", over {seeds} seeds" * (seeds > 1)
        + "\n"
    )
    shared.print_summaries(summaries)
