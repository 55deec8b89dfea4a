"""`occluface demo`: the whole story, on drawn faces."""

from dataclasses import asdict
from pathlib import Path

import click

from occluface.cli import experiments as shared
from occluface.cli.method_names import make_methods
from occluface.cli.output import OutputFile, json_option, print_json, printable
from occluface.drawing import Covering, Photo, draw_faces, draw_photo
from occluface.evaluation import Mask, Scarf, Sunglasses, compare, summarize
from occluface.gallery import Gallery, Match

_NOTICE = "Every face here is drawn by the program. Drawn faces are easier than real ones."
_PEOPLE, _IMAGES = 30, 6
_ENROLLED, _PHOTOS = 6, 2
_VISITS: dict[str, tuple[int, Covering | None]] = {
    "person 1": (1, None),
    "person 2 in a mask": (2, "mask"),
    "person 3 in sunglasses": (3, "sunglasses"),
    "a stranger": (_ENROLLED + 1, None),
    "a stranger in a mask": (_ENROLLED + 2, "mask"),
}
_EXPLAINED = "person 2 in a mask"


@click.command()
@click.option("--seed", type=click.IntRange(0), default=0, help="Draws other people.")
@click.option(
    "-o",
    "--output",
    type=OutputFile(),
    default="occluface-demo.png",
    show_default=True,
    help="Where to write the picture that explains a match.",
)
@json_option
def demo(seed: int, output: Path, as_json: bool) -> None:
    """Compare three methods, enrol people, identify them covered, and refuse strangers.

    The faces are drawn from a seed, so this needs no data, no extras and no network.
    """
    faces = draw_faces(_PEOPLE, _IMAGES, seed=seed)
    occlusions = {"none": None, "white mask": Mask(), "scarf": Scarf(), "sunglasses": Sunglasses()}
    methods = make_methods(["robust", "lrc", "regions"])
    summaries = summarize(compare(methods, faces, occlusions, [seed]))
    matches = _check_in(seed, output)
    if as_json:
        answers = {visitor: asdict(match) for visitor, match in matches.items()}
        print_json({"notice": _NOTICE, "summary": summaries, "matches": answers, "picture": output})
        return

    click.echo(f"{_NOTICE}\n\n1. Name the nearest of {_PEOPLE} people, {_IMAGES // 2} images each")
    click.echo("   (robust is the default method; lrc and regions are from the two papers)\n")
    shared.print_summaries(summaries)
    click.echo(f"\n2. Enrol {_ENROLLED} people from {_PHOTOS} photos each, and ask who is there\n")
    lines = [
        [who, str(match.label or match.status), f"{match.score or 0:.3f}", f"{match.threshold:.3f}"]
        for who, match in matches.items()
    ]
    shared.print_table([["new photo of", "answer", "score", "threshold"], *lines], left=2)
    click.echo(f"\n3. See why, for {_EXPLAINED}: {printable(output)}")


def _check_in(seed: int, output: Path) -> dict[str, Match]:
    """Drawn photos come with their eye points, so no face detector is needed."""

    def photo(person: int, image: int, covering: Covering | None = None) -> Photo:
        return draw_photo(person - 1, image, (360, 360), seed, covering=covering)

    matches = {}
    with Gallery() as gallery:
        for person in range(1, _ENROLLED + 1):
            images, eyes = zip(*(photo(person, image) for image in range(_PHOTOS)), strict=True)
            gallery.enroll(f"person {person}", list(images), eyes=list(eyes))
        for visitor, (person, covering) in _VISITS.items():
            visit = photo(person, _PHOTOS, covering)
            matches[visitor] = gallery.identify(visit.image, eyes=visit.eyes)
            if visitor == _EXPLAINED:
                gallery.explain(visit.image, eyes=visit.eyes).save(output)
    return matches
