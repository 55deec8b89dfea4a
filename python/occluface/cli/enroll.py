"""`occluface enroll`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from occluface.cli import gallery_options as options
from occluface.cli import inputs
from occluface.cli.output import json_option, print_json, printable, progress, warn
from occluface.errors import ImageError
from occluface.gallery import Enrollment, Gallery
from occluface.images import is_picture_file
from occluface.photos.face import Eyes


@click.command()
@options.gallery_argument
@click.argument("name", metavar="LABEL|FOLDER")
@click.argument("pictures", nargs=-1, type=options.PATH)
@click.option("--replace", is_flag=True, help="Erase each person's earlier pictures.")
@options.aligned_option
@options.eyes_option
@json_option
def enroll(
    gallery_path: Path,
    name: str,
    pictures: Sequence[Path],
    replace: bool,
    aligned: bool | None,
    eyes: Eyes | None,
    as_json: bool,
) -> None:
    """Add people to GALLERY, creating it if need be.

    \b
    occluface enroll team.db Ada a1.jpg a2.jpg   one person, from files or folders
    occluface enroll team.db people/             a folder for each person

    A picture that cannot be used is named, the rest are enrolled, and the exit status is 2.
    """
    failures = inputs.Failures()
    if pictures:
        _check_label(name, pictures)
        people = {name: inputs.pictures_in(pictures)}
    elif Path(name).is_dir():
        people = inputs.people_in(Path(name), failures)
    else:
        raise click.UsageError(f"{name!r} is not a folder. If it is a label, give pictures too.")
    options.check_eyes(eyes, sum(map(len, people.values())))
    if not gallery_path.exists():
        _rehearse(people, aligned, eyes, failures)

    with Gallery(gallery_path, aligned=aligned) as gallery:
        if eyes is not None:
            [(text, [picture])] = people.items()
            label = inputs.label_in(gallery, text)
            done = [gallery.enroll(label, picture, replace=replace, eyes=eyes)]
        else:
            pairs = inputs.labelled(gallery, people, "Enrolling")
            done = gallery.enroll_many(pairs, replace=replace, on_error=failures.report)
    if as_json:
        print_json([asdict(enrollment) for enrollment in done])
    for enrollment in done:
        if not as_json:
            click.echo(_summary(enrollment))
        if enrollment.looks_like:
            others = " and ".join(map(printable, enrollment.looks_like))
            warn(f"Note: {printable(enrollment.label)} looks like {others}, already enrolled.")
    if replace and failures.count:
        warn("Nothing was replaced for a person with a picture that could not be used.")
    failures.exit_if_any()


def _check_label(name: str, pictures: Sequence[Path]) -> None:
    """Refuses the first path of `ada/*.jpg` or `people/*`, which would label all the others."""
    path = Path(name)
    if path in pictures or not os.path.lexists(name):  # Path.exists fails on a very long label
        return
    if is_picture_file(path):
        raise click.UsageError(f"{name!r} is a picture, where the person's label should be.")
    if path.is_dir() and any(p.parent == path.parent and p.is_dir() for p in pictures):
        raise click.UsageError(
            f"{name!r} is a folder, where the person's label should be. For several people, give "
            "the one folder that holds their folders. If it is the label, give pictures as files."
        )


def _rehearse(
    people: Mapping[str, Sequence[Path]],
    aligned: bool | None,
    eyes: Eyes | None,
    failures: inputs.Failures,
) -> None:
    """Fails unless some picture is usable.

    Otherwise a forgotten --aligned would leave an empty gallery that refuses the second attempt.
    """
    errors = []
    pictures = [(name, picture) for name, pictures in people.items() for picture in pictures]
    with Gallery(aligned=aligned) as scratch:
        for name, picture in progress(pictures, "Looking for a face", unit="picture"):
            try:
                scratch.enroll(name, picture, eyes=eyes)
                return
            except ImageError as error:
                errors.append(error)
    for problem in errors:
        failures.report(problem)
    failures.exit_if_any()


def _summary(enrollment: Enrollment) -> str:
    parts = [f"added {enrollment.added}"]
    if enrollment.duplicates:
        parts.append(f"skipped {enrollment.duplicates} already there")
    if enrollment.replaced:
        parts.append(f"erased {enrollment.replaced}")
    return f"{printable(enrollment.label)}: {', '.join(parts)}, now {enrollment.images} in all"
