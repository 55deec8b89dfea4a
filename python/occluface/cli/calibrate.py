"""`occluface calibrate`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from occluface.cli import gallery_options as options
from occluface.cli import inputs
from occluface.cli.output import json_option, print_json, progress
from occluface.gallery import Calibration, Gallery


@click.command()
@options.gallery_argument
@click.argument("folder", required=False, type=options.PATH)
@options.rate_option
@click.option("--reset", is_flag=True, help="Go back to the default thresholds.")
@json_option
def calibrate(
    gallery_path: Path,
    folder: Path | None,
    false_accept_rate: float | None,
    reset: bool,
    as_json: bool,
) -> None:
    """Measure and store the thresholds of GALLERY for a rate of false accepts.

    Each enrolled person plays a stranger in turn. FOLDER, with a folder for each person, adds
    pictures of the enrolled or of others; they are not kept.
    """
    if reset and (folder or false_accept_rate is not None):
        raise click.UsageError("--reset measures nothing, so it takes no FOLDER and no rate.")
    failures, report = inputs.Failures(), None
    with Gallery(gallery_path, "w") as gallery:
        if reset:
            gallery.reset_calibration()
        else:
            people = {} if folder is None else inputs.people_in(folder, failures)
            report = gallery.calibrate(
                false_accept_rate,
                inputs.labelled(gallery, people, "Trying new pictures"),
                on_error=failures.report,
                progress=partial(progress, description="Trying the enrolled", unit="person"),
            )
    if as_json:
        print_json(report and asdict(report))
    else:
        click.echo("The default thresholds apply." if report is None else _summary(report))
    failures.exit_if_any()


def _summary(report: Calibration) -> str:
    text = (
        f"Calibrated for a false accept rate of {100 * report.false_accept_rate:g}%, from "
        f"{report.images} pictures of {report.people} people "
        f"(worth {report.effective_searches} independent searches).\n"
        f"The threshold is {report.threshold:.3f} for identify "
        f"and {report.verify_threshold:.3f} for verify."
    )
    if report.match_rate is not None:
        text += f"\n{report.match_rate:.0%} of the new pictures of enrolled people match."
    return text
