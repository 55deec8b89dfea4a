"""The classifiers and occluders that names on the command line stand for."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click

from occluface.evaluation import Block, Mask, Occluder, Scarf, Sunglasses, distortions
from occluface.evaluation.peers import LBPH, Eigenfaces, Fisherfaces, opencv_face
from occluface.methods.modular import METHODS as SUBSPACES
from occluface.methods.modular import ModularClassifier
from occluface.methods.regions import RegionClassifier
from occluface.methods.robust import RobustClassifier

PEERS = {"lbph": LBPH, "eigenfaces": Eigenfaces, "fisherfaces": Fisherfaces}
METHODS = ("robust", *SUBSPACES, "regions", "whole", *PEERS)

_WORN: dict[str, Callable[..., Occluder]] = {"scarf": Scarf, "sunglasses": Sunglasses}
_APPLIES_TO = {
    "grid": SUBSPACES,
    "selection": SUBSPACES,
    "fusion": SUBSPACES,
    "components": ("regions", "whole"),
    "metric": ("regions", "whole"),
    "register": ("robust",),
    "exhaustive": ("robust",),
}


def make_methods(names: Sequence[str], **settings: Any) -> dict[str, Any]:
    """A classifier for each name and each combination of the `settings` that apply to it.

    A setting is a tuple of the values to try, and empty for the classifier's default.
    """
    for setting, values in settings.items():
        if values and not set(names) & set(_APPLIES_TO[setting]):
            raise click.UsageError(
                f"--{setting} needs --method {' or '.join(_APPLIES_TO[setting])}"
            )
    methods = {}
    for name in names:
        given = {
            key: values for key, values in settings.items() if name in _APPLIES_TO[key] and values
        }
        for values in product(*given.values()):
            chosen = dict(zip(given, values, strict=True))
            methods[" ".join([name, *map(_describe, chosen.items())])] = _classifier(name, chosen)
    return methods


def make_occluder(name: str, eye_line: float, picture: Path | None) -> Occluder | None:
    """The occluder for none, block:PERCENT, mask, scarf or sunglasses[:GREY], or A to E."""
    kind, _, value = name.partition(":")
    plain = {"none": None} | distortions(eye_line)
    try:
        number = [float(value.removesuffix("%"))] if value else []
    except ValueError:
        kind = ""
    if name in plain:
        return plain[name]
    if kind == "block" and number and 0 <= number[0] <= 100:
        return Block(number[0] / 100, picture)
    if kind == "mask":
        return Mask(*number)
    if kind in _WORN:
        return _WORN[kind](*number, eye_line=eye_line)
    raise click.UsageError(
        "--occlusion is none, block:PERCENT, mask[:GREY], scarf[:GREY], sunglasses[:GREY] "
        f"or a letter from A to E, not {name!r}"
    )


def _describe(setting: tuple[str, Any]) -> str:
    match setting:
        case "grid", (rows, columns):
            return f"{rows}x{columns}"
        case "fusion" | "metric", value:
            return str(value)
    return "{}={}".format(*setting)


def _classifier(name: str, settings: dict[str, Any]) -> Any:
    if name == "robust":
        return RobustClassifier(**settings)
    if name in SUBSPACES:
        return ModularClassifier(method=name, **settings)
    if name in ("regions", "whole"):
        return RegionClassifier(regions="whole" if name == "whole" else "face", **settings)
    if name in PEERS:
        opencv_face()
        return PEERS[name]()
    if ":" not in name:
        raise click.UsageError(f"--method is {', '.join(METHODS)} or module:Class, not {name!r}")
    sys.path.append(str(Path.cwd()))  # a console script, unlike `python -m`, does not look here
    try:
        return pkgutil.resolve_name(name)()
    except (AttributeError, ImportError, TypeError, ValueError) as error:
        raise click.UsageError(f"cannot make a classifier from {name}(): {error}") from error
