"""The papers' classifiers beside NumPy on sizes that they were not tuned for.

python benches/paper_sweep.py [--threads N] [--methods ...] [--cases ...]
"""

import argparse
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from occluface import ModularClassifier, RegionClassifier
from occluface.benchmark.baselines import NumpyModular, NumpyRegions
from occluface.benchmark.timing import pause_for, side_by_side
from occluface.benchmark.workloads import Workload
from occluface.drawing import draw_faces


class Case(NamedTuple):
    people: int
    fewest_images: int
    most_images: int
    shape: tuple[int, int]
    grid: tuple[int, int]
    batch: int


CASES = {
    "two people": Case(2, 1, 1, (32, 32), (2, 2), 5000),
    "one image each": Case(500, 1, 1, (112, 92), (5, 4), 200),
    "10,000 people": Case(10_000, 1, 1, (32, 32), (2, 2), 200),
    "60 images each": Case(10, 60, 60, (64, 64), (2, 2), 1000),
    "60, small blocks": Case(30, 60, 60, (45, 36), (5, 4), 300),
    "uneven": Case(20, 1, 60, (97, 83), (3, 3), 500),
    "fine grid": Case(40, 1, 3, (128, 128), (16, 16), 200),
    "2×2 blocks": Case(100, 1, 1, (32, 32), (16, 16), 200),
    "whole image": Case(40, 5, 5, (112, 92), (1, 1), 500),
    "512×512": Case(10, 2, 8, (512, 512), (7, 3), 100),
    "512×512, whole": Case(10, 2, 8, (512, 512), (1, 1), 100),
}
METHODS = ["lrc", "cva", "dcva", "regions"]


def workload(case: Case) -> Workload:
    """Drawing thousands of people would take minutes, so these are a few faces under noise."""
    rng = np.random.default_rng(0)
    faces = draw_faces(min(case.people, 20), 3, case.shape)[0]
    labels = np.repeat(
        np.arange(case.people), rng.integers(case.fewest_images, case.most_images + 1, case.people)
    )

    def noisy(count: int) -> np.ndarray:
        images = np.minimum(faces[rng.integers(len(faces), size=count)], 240)
        return images + rng.integers(16, size=images.shape, dtype=np.uint8)

    return Workload(noisy(len(labels)), labels, noisy(case.batch))


def models(method: str, case: Case, threads: int) -> tuple:
    if method == "regions":
        return RegionClassifier(n_threads=threads), NumpyRegions()
    return ModularClassifier(method, case.grid, n_threads=threads), NumpyModular(method, case.grid)


def ratio(pair: tuple, name: str, arguments: tuple, threads: int) -> str:
    calls = {
        str(number): partial(getattr(model, name), *arguments) for number, model in enumerate(pair)
    }
    ours, numpy = side_by_side(calls, seconds=0.03, pause=pause_for(threads)).values()
    return f"{1e3 * ours.median:10.2f}{numpy.median / ours.median:5.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    threadpool_limits(options.threads)

    print("Our time in ms, and how many times as fast as NumPy that is")
    print(f"{'':26}{'fit':>16}{'1 probe':>16}{'7 probes':>16}{'the batch':>16}")
    for name in options.cases:
        images, labels, probes = workload(CASES[name])
        for method in options.methods:
            pair = models(method, CASES[name], options.threads)
            try:
                cells = [ratio(pair, "fit", (images, labels), options.threads)]
            except ValueError:
                print(f"{name:18}{method:8}  has no answer at this size")
                continue
            cells += [
                ratio(pair, "predict", (probes[:count],), options.threads) for count in (1, 7, None)
            ]
            print(f"{name:18}{method:8}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
