"""`occluface remove`."""

from collections.abc import Sequence
from pathlib import Path

import click

from occluface.cli import inputs
from occluface.cli.gallery_options import gallery_argument
from occluface.cli.output import json_option, print_json, printable
from occluface.errors import GalleryError
from occluface.gallery import Gallery


@click.command()
@gallery_argument
@click.argument("labels", nargs=-1, required=True)
@json_option
def remove(gallery_path: Path, labels: Sequence[str], as_json: bool) -> None:
    """Erase people from GALLERY: their labels, faces and templates.

    A label that is not enrolled is named, the rest are erased, and the exit status is 2.
    """
    failures, removed = inputs.Failures(), []
    with Gallery(gallery_path, "w") as gallery:
        for text in labels:
            try:
                with inputs.enrolled(gallery, text) as label:
                    gallery.remove(label)
            except GalleryError as error:
                failures.report(error)
                continue
            removed.append(label)
            if not as_json:
                click.echo(f"{printable(label)}: removed")
    if as_json:
        print_json(removed)
    failures.exit_if_any()
