"""Results as files: CSV, JSON and plots."""

import csv
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from occluface.evaluation.metrics import (
    Row,
    cumulative_match_curve,
    detection_curve,
    grouped,
    has_scores,
    summarize,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from occluface.evaluation.papers import Table

File = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_RANKS_SHOWN = 10


def write_csv(rows: Sequence[Mapping[str, Any]], path: File) -> None:
    """Writes rows or summaries. Text that a spreadsheet would run as a formula gets a ' first."""
    with Path(path).open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0] if rows else ())
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
                for cell in row.values()
            )


def write_json(rows: Sequence[Mapping[str, Any]], path: File) -> None:
    """Writes rows or summaries, as a list of objects."""
    Path(path).write_text(json.dumps(rows, default=str))


def plot(rows: Sequence[Row]) -> "Figure":
    """Accuracy under each occlusion; and under the last, the match and detection curves."""
    if not rows:
        raise ValueError("there are no rows to plot")
    summaries, last = summarize(rows), rows[-1]["occlusion"]
    methods = list(dict.fromkeys(line["method"] for line in summaries))
    scored = {
        methods.index(method): group
        for (method, occlusion), group in grouped(rows).items()
        if occlusion == last and has_scores(group)
    }
    strangers = summaries[-1]["stranger_probes"] > 0
    figure = new_figure(1 + (1 + strangers) * bool(scored))
    bars, *curves = figure.axes

    for index, method in enumerate(methods):
        lines = [line for line in summaries if line["method"] == method]
        value, low, high = 100 * np.array([(x["accuracy"], x["low"], x["high"]) for x in lines]).T
        width = 0.8 / len(methods)
        places = np.arange(len(lines)) - 0.4 + (index + 0.5) * width
        errors = [value - low, high - value]
        bars.bar(places, value, width, yerr=errors, color=_colour(index))
    names = [_literal(line["occlusion"]) for line in lines]
    bars.set_xticks(range(len(names)), names, rotation=30 * (len(names) > 4))
    bars.set(title="Rank-1 accuracy, with 95% intervals", ylabel="percent right")

    for index, group in scored.items():
        curve = np.append(cumulative_match_curve(group), np.ones(_RANKS_SHOWN))[:_RANKS_SHOWN]
        curves[0].plot(range(1, _RANKS_SHOWN + 1), 100 * curve, ".-", color=_colour(index))
        _label(curves[0], f"Cumulative match ({last})", "rank", "percent found")
        if strangers:
            curves[1].step(
                *(100 * np.array(detection_curve(group))), where="post", c=_colour(index)
            )
            curves[1].set_xscale("symlog", linthresh=1)
            curves[1].set_xticks([0, 1, 10, 100], ["0", "1", "10", "100"])
            _label(
                curves[1], f"Detection ({last})", "percent of strangers matched", "percent found"
            )
    keys = bars.patches[:: len(names)]
    figure.legend(keys, map(_literal, methods), loc="outside right upper", frameon=False)
    return figure


def plot_tables(tables: Sequence["Table"]) -> "Figure":
    """A panel for each of a paper's tables: our figures in solid lines, the paper's dashed."""
    figure = new_figure(len(tables), stacked=True)
    for axes, table in zip(figure.axes, tables, strict=True):
        rows, columns = table.headings()
        for index, column in enumerate(columns):
            for figures, style, source in ((table.ours, "o-", ""), (table.paper, "x--", ", paper")):
                values = [figures.get((row, column), np.nan) for row in rows]
                if not np.isnan(values).all():
                    axes.plot(values, style, ms=4, color=_colour(index), label=column + source)
        axes.set_xticks(range(len(rows)), rows, rotation=30 * (len(rows[0]) > 4), size="small")
        axes.set_title(table.title.replace(" (", "\n("), size="medium")
        axes.set_ylabel("percent right")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return figure


def new_figure(panels: int, *, stacked: bool = False) -> "Figure":
    """Panels for percentages, or an `ImportError` that says how to get matplotlib."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError(
            'plots need matplotlib: pip install ".[plot]" in a clone of occluface'
        ) from error
    rows, columns = (panels, 1) if stacked else (1, panels)
    figure = Figure((3.5 + 4.5 * columns, 4 * rows), dpi=120, layout="constrained")
    for axes in figure.subplots(rows, columns, squeeze=False).flat:
        axes.set(ylim=(0, 102), axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    return figure


def _colour(index: int) -> tuple[float, float, float, float]:
    """Ten strong colours, and then their pale versions."""
    from matplotlib import colormaps

    return colormaps["tab20"](2 * (index % 10) + index // 10 % 2)


def _literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _label(axes: "Axes", title: str, x: str, y: str) -> None:
    axes.set(title=_literal(title), xlabel=x, ylabel=y)
