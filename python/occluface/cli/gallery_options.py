"""The options that the commands on a gallery share."""

from pathlib import Path

import click

from occluface.photos.face import Eyes

# The package words every problem with a path, so click checks nothing.
PATH = click.Path(readable=False, path_type=Path)


def _parse_eyes(context: click.Context, option: click.Parameter, text: str | None) -> Eyes | None:
    if text is None:
        return None
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f"expected four numbers, X,Y,X,Y; got {text!r}") from None
    return (x1, y1), (x2, y2)


def _parse_rate(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise click.BadParameter(f"expected a share such as 0.01 or 1%; got {text!r}") from None


gallery_argument = click.argument("gallery_path", metavar="GALLERY", type=PATH)
aligned_option = click.option(
    "--aligned",
    is_flag=True,
    default=None,
    help="The pictures are face crops, not photos. The gallery remembers it.",
)
eyes_option = click.option(
    "--eyes",
    metavar="X,Y,X,Y",
    callback=_parse_eyes,
    help="Where the eyes are in the upright picture. This skips the detector.",
)
rate_option = click.option(
    "--false-accept-rate",
    metavar="RATE",
    callback=_parse_rate,
    help="The share of strangers' searches that may match.  [default: as calibrated, else 1%]",
)


def check_eyes(eyes: Eyes | None, pictures: int) -> None:
    if eyes is not None and pictures != 1:
        raise click.UsageError(f"--eyes describes one picture, but there are {pictures}.")
