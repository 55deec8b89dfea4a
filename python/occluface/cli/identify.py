"""`occluface identify`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from occluface import _core
from occluface.cli import gallery_options as options
from occluface.cli import inputs
from occluface.cli.output import json_option, print_json, printable, progress, say
from occluface.errors import ImageError
from occluface.gallery import Gallery, Match
from occluface.gallery.parallel import ordered_map
from occluface.photos.face import Eyes


@click.command()
@options.gallery_argument
@click.argument("pictures", nargs=-1, required=True, type=options.PATH)
@click.option("--all-faces", is_flag=True, help="Answer for every face, not only the largest.")
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="Candidates in the JSON."
)
@options.rate_option
@options.aligned_option
@options.eyes_option
@json_option
def identify(
    gallery_path: Path,
    pictures: Sequence[Path],
    all_faces: bool,
    top: int,
    false_accept_rate: float | None,
    aligned: bool | None,
    eyes: Eyes | None,
    as_json: bool,
) -> None:
    """Say who is in each of PICTURES (files or folders), or that they are unknown.

    The exit status is 0 whatever the answers are, and 2 if a picture could not be read.
    """
    paths = inputs.pictures_in(pictures)
    options.check_eyes(eyes, len(paths))
    if all_faces and eyes is not None:
        raise click.UsageError("--eyes describes one face, so it cannot go with --all-faces.")
    failures, records = inputs.Failures(), []
    with Gallery(
        gallery_path, "w", aligned=aligned, false_accept_rate=false_accept_rate
    ) as gallery:

        def answer(path: Path) -> list[Match] | ImageError:
            try:
                matches = gallery.identify_faces(path, top) if all_faces else []
                return matches or [gallery.identify(path, top, eyes=eyes)]
            except ImageError as error:
                return error

        with ordered_map(answer, paths, _core.thread_count(None)) as answers:
            shown = progress(paths, "Identifying", unit="picture")
            for path, outcome in zip(shown, answers, strict=True):
                if isinstance(outcome, ImageError):
                    failures.report(outcome)
                elif as_json:
                    records += [{"picture": path, **asdict(match)} for match in outcome]
                else:
                    for match in outcome:
                        place = f" at {list(match.box)}" if all_faces and match.box else ""
                        say(f"{printable(path)}{place}: {describe(match)}")
    if as_json:
        print_json(records)
    failures.exit_if_any()


def describe(match: Match) -> str:
    """The status first, so that a person labelled "unknown" cannot be misread."""
    if not match:
        return f"{match.status} ({match.reason})"
    return (
        f"match {printable(match.label)} (score {match.score:.3f}, threshold {match.threshold:.3f})"
    )
