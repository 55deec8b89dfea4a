"""`occluface bench`: how fast each method is on this machine."""

import click

from occluface import _core
from occluface.benchmark.machine import BATCH, Result, contests, measure
from occluface.cli.experiments import print_table
from occluface.cli.output import json_option, print_json, progress

_HEADER = ["", "fit, ms", "median, ms", "p99, ms", "probes/s", "model, MB", "speed-up"]


@click.command(context_settings={"show_default": True})
@click.option("--people", type=click.IntRange(1), default=40, help="How many to enrol.")
@click.option("--images", type=click.IntRange(1), default=5, help="How many of each.")
@click.option("--threads", type=click.IntRange(1), help="By default, every core.")
@click.option("--seconds", type=click.FloatRange(0), default=0.6, help="To spend on each latency.")
@json_option
def bench(people: int, images: int, threads: int | None, seconds: float, as_json: bool) -> None:
    """Time recognition on this machine.

    Each method runs on drawn faces beside its peer: NumPy for the papers' methods, and OpenCV's
    LBPH, where it is installed, for the default.
    """
    kernel, threads = _core.simd_level(), _core.thread_count(threads)
    results = [
        result
        for contest in progress(list(contests(threads)), "Timing", unit="method")
        for result in measure(contest, people, images, threads, seconds)
    ]
    if as_json:
        setting = {"kernel": kernel, "threads": threads, "people": people, "images": images}
        print_json({**setting, "results": [result._asdict() for result in results]})
        return
    click.echo(
        f"Kernel: {kernel}. Threads: {threads}. Enrolled: {people} people × {images} images.\n"
    )
    print_table([_HEADER, *map(_line, results)], left=1)
    click.echo(
        f"\nThe median and p99 are for one probe; probes/s and speed-up, for batches of {BATCH}."
    )


def _line(result: Result) -> list[str]:
    return [
        result.name,
        f"{1e3 * result.fit_seconds:.0f}",
        f"{1e3 * result.median_seconds:.2f}",
        f"{1e3 * result.p99_seconds:.2f}",
        f"{result.probes_per_second:,.0f}",
        f"{result.model_bytes / 1e6:.1f}",
        f"{result.times_as_fast:.1f}×" if result.times_as_fast else "",
    ]
