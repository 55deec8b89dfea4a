"""The Koc rows of `occluface reproduce` beside NumPy, loading aside. The goal is 3× as fast.

python benches/reproduce.py yaleb|ar [FOLDER] [--threads N]

Without a folder it draws faces at the data set's size. NumPy gets the same probes, and also
computes block distances once for all the rules.
"""

import argparse
import os
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from occluface.benchmark.baselines import NumpyModular, numpy_winners
from occluface.benchmark.timing import side_by_side
from occluface.drawing import draw_faces
from occluface.evaluation import Dataset, Split, load_ar, load_yale_b, papers
from occluface.evaluation.trials import sharing_a_model


def drawn_yale_b() -> Dataset:
    return Dataset(*draw_faces(38, 31, (192, 168)), np.tile(np.repeat([1, 2, 3], [7, 12, 12]), 38))


def drawn_ar() -> Dataset:
    worn = {None: range(1, 8), "sunglasses": range(8, 11), "scarf": range(11, 14)}
    people = [f"{sex}-{number:03}" for sex in "mw" for number in range(1, 51)]
    images, subsets, names = [], [], []
    for covering, first_session in worn.items():
        numbers = [*first_session, *(number + 13 for number in first_session)]
        images += list(draw_faces(100, numbers, (165, 120), covering=covering)[0])
        subsets += [covering or "bare"] * (100 * len(numbers))
        names += [f"{person}-{number:02}.pgm" for person in people for number in numbers]
    return Dataset(images, [name[:5] for name in names], subsets, names)


def numpy_compare(
    methods: dict[str, Any], data: Dataset, occlusions: Any = None, *, split: Split
) -> None:
    for group in sharing_a_model(methods):
        first, *_ = rules = list(group.values())
        selection = max((rule.selection for rule in rules), key="adaptive".__eq__)
        model = NumpyModular(first.method, first.grid, selection)
        model.fit(data.images[split.train], data.labels[split.train])
        for occluder in (occlusions or {"none": None}).values():
            probes = data.images[split.test]
            probes = occluder(probes, 0) if occluder else probes
            kept = model.selected_blocks(probes)
            masks = {"adaptive": kept, "none": np.ones_like(kept)}
            selecting = all(rule.selection == "adaptive" for rule in rules)
            distances = model.block_distances(probes, kept if selecting else None)
            for rule in rules:
                numpy_winners(distances, masks[rule.selection], rule.fusion)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["yaleb", "ar"])
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    experiment, load, draw = {
        "yaleb": (papers.yale_b, load_yale_b, drawn_yale_b),
        "ar": (papers.ar, load_ar, drawn_ar),
    }[options.experiment]
    ours = partial(experiment, load(options.folder) if options.folder else draw(), {})

    with threadpool_limits(options.threads):
        with mock.patch.object(papers, "compare", wraps=papers.compare) as compare:
            ours()

        def numpy() -> None:
            for call in compare.call_args_list:
                numpy_compare(*call.args, **call.kwargs)

        times = side_by_side({"ours": ours, "numpy": numpy}, seconds=0, pause=0.15)
    mine, theirs = times["ours"].median, times["numpy"].median
    print(f"{options.experiment}: ours {mine:.2f} s, NumPy {theirs:.2f} s, {theirs / mine:.1f}×")


if __name__ == "__main__":
    main()
