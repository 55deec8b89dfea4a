"""Measuring face recognition under occlusion: data sets, occluders, splits, metrics, reports."""

from occluface.evaluation.comparison import compare
from occluface.evaluation.datasets import Dataset, load_ar, load_folder, load_orl, load_yale_b
from occluface.evaluation.metrics import (
    Row,
    Summary,
    cumulative_match_curve,
    detection_curve,
    rank1_accuracy,
    summarize,
)
from occluface.evaluation.occluders import (
    Block,
    EyeBar,
    Mask,
    Occluder,
    Patches,
    Scarf,
    Shadow,
    Sunglasses,
    distortions,
)
from occluface.evaluation.reports import plot, write_csv, write_json
from occluface.evaluation.splits import Split, fixed_split, random_split

__all__ = [
    "Block",
    "Dataset",
    "EyeBar",
    "Mask",
    "Occluder",
    "Patches",
    "Row",
    "Scarf",
    "Shadow",
    "Split",
    "Summary",
    "Sunglasses",
    "compare",
    "cumulative_match_curve",
    "detection_curve",
    "distortions",
    "fixed_split",
    "load_ar",
    "load_folder",
    "load_orl",
    "load_yale_b",
    "plot",
    "random_split",
    "rank1_accuracy",
    "summarize",
    "write_csv",
    "write_json",
]
