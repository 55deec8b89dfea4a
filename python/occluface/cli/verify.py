"""`occluface verify`."""

from dataclasses import asdict
from pathlib import Path

import click

from occluface.cli import gallery_options as options
from occluface.cli import inputs
from occluface.cli.identify import describe
from occluface.cli.output import ExitStatus, json_option, print_json
from occluface.gallery import Gallery
from occluface.photos.face import Eyes


class _Verify(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if len(args) > 1:  # help exits with 0, which a visitor named "--help" must not obtain
            ctx.help_option_names = []
        return super().parse_args(ctx, args)


@click.command(cls=_Verify)
@options.gallery_argument
@click.argument("picture", type=options.PATH)
@click.argument("label")
@options.rate_option
@options.aligned_option
@options.eyes_option
@json_option
def verify(
    gallery_path: Path,
    picture: Path,
    label: str,
    false_accept_rate: float | None,
    aligned: bool | None,
    eyes: Eyes | None,
    as_json: bool,
) -> None:
    """Check that PICTURE shows LABEL.

    The exit status is 0 only on a match, 1 on any other answer, and 2 on an error.
    """
    with (
        Gallery(gallery_path, "w", aligned=aligned, false_accept_rate=false_accept_rate) as gallery,
        inputs.enrolled(gallery, label) as person,
    ):
        match = gallery.verify(picture, person, eyes=eyes)
    if as_json:
        print_json({"picture": picture, **asdict(match)})
    else:
        click.echo(describe(match))
    if not match:
        raise SystemExit(ExitStatus.NO_MATCH)
