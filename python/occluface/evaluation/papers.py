"""The experiments of the two papers, with the figures that they print.

Koc (2021) on modular LRC, CVA and DCVA with partition selection; and the five-region method with a
two-dimensional KLT. Each function also runs `others`, a dict of classifiers, on the same probes.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from occluface.evaluation.comparison import compare
from occluface.evaluation.datasets import Dataset, ar_number
from occluface.evaluation.metrics import Row, grouped, rank1_accuracy
from occluface.evaluation.occluders import Block, distortions
from occluface.evaluation.splits import Split, fixed_split
from occluface.images import ImageSource
from occluface.methods.modular import ModularClassifier
from occluface.methods.regions import RegionClassifier

# Koc's names for his rules, in the order of his tables.
_RULES: dict[str, dict[str, Any]] = {
    "Conventional": {"grid": (1, 1), "selection": "none", "fusion": "min"},
    "Modular": {"selection": "none", "fusion": "min"},
    "Product": {"selection": "none", "fusion": "product"},
    "Prod_S": {"selection": "adaptive", "fusion": "product"},
    "Sum": {"selection": "none", "fusion": "sum"},
    "Sum_S": {"selection": "adaptive", "fusion": "sum"},
    "Majority Vote": {"selection": "none", "fusion": "vote"},
    "MV_S": {"selection": "adaptive", "fusion": "vote"},
}
_SUBSPACES = ("LRC", "CVA", "DCVA")

# Percent right on AR: for each rule, by LRC, CVA and DCVA.
_ByRule = Mapping[str, Sequence[float]]
_TABLE_1: _ByRule = {
    "Conventional": (12.67, 19.00, 72.33),
    "Modular": (76.33, 97.67, 81.00),
    "Product": (99.33, 97.00, 89.67),
    "Prod_S": (100, 99.67, 96.33),
    "Sum": (98.33, 96.67, 87.67),
    "Sum_S": (98.67, 99.00, 95.00),
    "Majority Vote": (99.67, 98.67, 97.00),
    "MV_S": (100, 99.00, 98.33),
}
_TABLE_2: _ByRule = {
    "Conventional": (34.33, 55.00, 17.67),
    "Modular": (64.33, 68.67, 34.33),
    "Product": (87.67, 86.33, 39.33),
    "Prod_S": (86.67, 85.67, 41.33),
    "Sum": (69.67, 67.00, 29.33),
    "Sum_S": (69.67, 68.67, 32.00),
    "Majority Vote": (73.00, 73.33, 40.00),
    "MV_S": (76.00, 75.67, 38.00),
}
_TABLE_3_SCARF: _ByRule = {"Prod_S": (97, 84, 69.5), "Sum_S": (91.5, 60, 64), "MV_S": (97, 90, 79)}
_TABLE_3_GLASSES: _ByRule = {
    "Prod_S": (95.5, 84.5, 67),
    "Sum_S": (80.5, 62.5, 52.5),
    "MV_S": (91, 80, 62.5),
}
_TABLE_3_SRC = {"Table 3, scarf": 93.5, "Table 3, sunglasses": 97.5}


class _ArProtocol(NamedTuple):
    men: int
    women: int
    enrolled: Sequence[int]  # image numbers within each of the two sessions
    probed: Sequence[int]
    printed: dict[tuple[str, str], _ByRule]


_AR_PROTOCOLS = (
    _ArProtocol(
        30,
        20,
        range(1, 8),
        range(8, 14),
        {("Table 1", "scarf"): _TABLE_1, ("Table 2", "sunglasses"): _TABLE_2},
    ),
    _ArProtocol(
        50,
        50,
        range(1, 5),
        (8, 11),
        {("Table 3", "scarf"): _TABLE_3_SCARF, ("Table 3", "sunglasses"): _TABLE_3_GLASSES},
    ),
)

# Percent right on Yale B, with 0, 10, ... 50% covered.
_TABLE_4 = {
    "SRC": (100, 100, 99.8, 98.5, 90.3, 65.3),
    "LRC Prod_S": (99.8, 99.8, 99.8, 99.8, 98.7, 92.6),
}

# Percent right under distortions A to E. The text gives none for the whole image under E.
_FIGURE_6 = {"regions": (95, 83.8, 90.9, 63.1, 44.2), "whole image": (97.6, 88.5, 93.8, 56.9)}


class Table(NamedTuple):
    """Percent right by (row, column): what we measured, and what the paper prints."""

    title: str
    ours: dict[tuple[str, str], float]
    paper: dict[tuple[str, str], float]

    def headings(self) -> tuple[list[str], list[str]]:
        """The rows and the columns, in order."""
        rows, columns = zip(*self.ours, *self.paper, strict=True)
        return list(dict.fromkeys(rows)), list(dict.fromkeys(columns))


def yale_b(
    data: Dataset,
    others: Mapping[str, Any],
    picture: ImageSource | None = None,
    brightness: float = 1,
    **options: Any,
) -> list[Table]:
    """Koc's Table 4 and figure 9, carried on to 90% covered. `options` go to `compare`."""
    split = fixed_split(data, data.subsets <= 2, data.subsets == 3)
    methods = _koc(["Prod_S", "Product", "Modular"], ["LRC"]) | dict(others)
    blocks = {f"{share}%": Block(share / 100, picture, brightness) for share in range(0, 100, 10)}
    rows = compare(methods, data, blocks, split=split, **options)
    title = f"Koc's Table 4 and figure 9: a block over part of the face ({_counts(data, split)})"
    return [Table(title, _percent_right(rows), _by_column(_TABLE_4, list(blocks)))]


def ar(data: Dataset, others: Mapping[str, Any], **options: Any) -> list[Table]:
    """Koc's Tables 1 and 2, and the columns of Table 3 that follow the SRC paper's protocol."""
    tables = []
    beside = Table("All methods on the same probes", {}, {})
    for protocol in _AR_PROTOCOLS:
        split = _ar_split(data, protocol)
        rules = next(iter(protocol.printed.values()))
        rows = compare(_koc(rules, _SUBSPACES) | dict(others), data, split=split, **options)
        for (table, covering), printed in protocol.printed.items():
            name = f"{table}, {covering}"
            part = split._replace(test=split.test[data.subsets[split.test] == covering])
            if not (probes := set(data.names[part.test].tolist())):
                raise ValueError(f"the folder has none of the probes of Koc's {name}")
            right = _percent_right(row for row in rows if row["probe"] in probes)
            paper = {
                (rule, subspace): figure
                for rule, figures in printed.items()
                for subspace, figure in zip(_SUBSPACES, figures, strict=True)
            }
            ours = {(rule, method): right["none", f"{method} {rule}"] for rule, method in paper}
            tables.append(Table(f"Koc's {name} ({_counts(data, part)})", ours, paper))
            beside.ours.update({(name, m): right["none", m] for m in ("LRC Prod_S", *others)})
            beside.paper[name, "LRC Prod_S"] = paper["Prod_S", "LRC"]
    beside.paper.update({(name, "SRC"): figure for name, figure in _TABLE_3_SRC.items()})
    return [*tables, beside]


def regions(
    data: Dataset,
    others: Mapping[str, Any],
    components: int = 10,
    metric: str = "chebyshev",
    **options: Any,
) -> list[Table]:
    """The five regions against the whole image, probing the last fifth of each person's images."""
    probed = np.zeros(len(data.images), bool)
    for person in np.unique(data.labels):
        own = np.flatnonzero(data.labels == person)
        probed[own[max(1, 4 * len(own) // 5) :]] = True
    split = fixed_split(data, ~probed, probed)
    methods = {
        name: RegionClassifier(components=components, regions=part, metric=metric)
        for name, part in (("regions", "face"), ("whole image", "whole"))
    }
    occlusions = distortions(data.eye_line)
    rows = compare(methods | dict(others), data, occlusions, split=split, **options)
    title = f"The five-region paper's figure 6: distortions A to E ({_counts(data, split)})"
    return [Table(title, _percent_right(rows), _by_column(_FIGURE_6, list(occlusions)))]


def _koc(rules: Iterable[str], subspaces: Sequence[str]) -> dict[str, Any]:
    return {
        f"{subspace} {rule}": ModularClassifier(method=subspace.lower(), **_RULES[rule])
        for rule in rules
        for subspace in subspaces
    }


def _ar_split(data: Dataset, protocol: _ArProtocol) -> Split:
    """Koc does not say which people he took, so these are the first. Image 1 is the neutral one."""
    people = np.unique(data.labels).tolist()
    men, women = ([label for label in people if label.startswith(sex)] for sex in "mw")
    chosen = np.isin(data.labels, men[: protocol.men] + women[: protocol.women])
    in_session = [(ar_number(str(name)) - 1) % 13 + 1 for name in data.names]
    parts = protocol.enrolled, protocol.probed, [1]
    return fixed_split(data, *(chosen & np.isin(in_session, numbers) for numbers in parts))


def _percent_right(rows: Iterable[Row]) -> dict[tuple[str, str], float]:
    return {
        (occlusion, method): 100 * rank1_accuracy(group).value
        for (method, occlusion), group in grouped(rows).items()
    }


def _by_column(
    columns: Mapping[str, Sequence[float]], rows: Sequence[str]
) -> dict[tuple[str, str], float]:
    return {
        (row, column): figure
        for column, figures in columns.items()
        for row, figure in zip(rows, figures, strict=False)
    }


def _counts(data: Dataset, split: Split) -> str:
    people = len(np.unique(data.labels[split.train]))
    return f"{people} people, {len(split.train)} enrolled, {len(split.test)} probed"
