"""`occluface explain`."""

from dataclasses import asdict
from pathlib import Path

import click

from occluface.cli import gallery_options as options
from occluface.cli.identify import describe
from occluface.cli.output import OutputFile, json_option, print_json, printable
from occluface.gallery import Gallery
from occluface.images import read_image
from occluface.photos.face import Eyes


@click.command()
@options.gallery_argument
@click.argument("picture", type=options.PATH)
@click.option(
    "-o",
    "--output",
    type=OutputFile(),
    default="why.png",
    show_default=True,
    help="The file to write. Its extension sets the format.",
)
@options.rate_option
@options.aligned_option
@options.eyes_option
@json_option
def explain(
    gallery_path: Path,
    picture: Path,
    output: Path,
    false_accept_rate: float | None,
    aligned: bool | None,
    eyes: Eyes | None,
    as_json: bool,
) -> None:
    """Draw why PICTURE did or did not match.

    The drawing shows the picture, how much each part of the face counted, the closest enrolled
    image, and the best candidates against the threshold.
    """
    image = read_image(picture)
    with Gallery(
        gallery_path, "w", aligned=aligned, false_accept_rate=false_accept_rate
    ) as gallery:
        if output.exists() and (output.samefile(picture) or output.samefile(gallery_path)):
            raise click.BadParameter("it would overwrite one of the inputs", param_hint="--output")
        match = gallery.identify(image, eyes=eyes)
        gallery.explain(image, eyes=eyes).save(output)
    if as_json:
        print_json({"picture": picture, "output": output, **asdict(match)})
    else:
        click.echo(f"{describe(match)}\nWrote {printable(output)}")
