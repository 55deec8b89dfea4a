"""Measuring face recognition under occlusion: data sets, occluders, splits, metrics, reports."""

from occluface.evaluation.datasets import Dataset, load_ar, load_folder, load_orl, load_yale_b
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

__all__ = [
    "Block",
    "Dataset",
    "EyeBar",
    "Mask",
    "Occluder",
    "Patches",
    "Scarf",
    "Shadow",
    "Sunglasses",
    "distortions",
    "load_ar",
    "load_folder",
    "load_orl",
    "load_yale_b",
]
