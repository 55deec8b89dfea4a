"""`occluface list`."""

from contextlib import closing
from pathlib import Path

import click

from occluface.cli.gallery_options import gallery_argument
from occluface.cli.output import json_option, print_json, printable
from occluface.gallery.store import Store


@click.command("list")
@gallery_argument
@json_option
def list_people(gallery_path: Path, as_json: bool) -> None:
    """List the people in GALLERY, in order of enrolment: label, tab, number of pictures."""
    store = Store(gallery_path, "r")  # a Gallery would load every template
    with closing(store.database), store.database.transaction():
        counts, calibration = store.image_counts(), store.calibration()
        people = [(label, counts[person]) for person, label in store.labels(list(counts)).items()]
    if as_json:
        print_json(
            {
                "aligned": store.aligned,
                "calibrated_rate": calibration and calibration.false_accept_rate,
                "people": [{"label": label, "images": images} for label, images in people],
            }
        )
    else:
        click.echo("".join(f"{printable(label)}\t{images}\n" for label, images in people), nl=False)
