"""The papers' classifiers beside NumPy, at the papers' sizes, against their speed goals.

python benches/paper_goals.py [--threads N] [koc] [yaleb] [regions]
"""

import argparse
import pickle
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from occluface import ModularClassifier, RegionClassifier, _core
from occluface.benchmark.baselines import NumpyModular, NumpyRegions
from occluface.benchmark.timing import pause_for, side_by_side
from occluface.benchmark.workloads import Workload, draw_workload

# People, images of each, shape, probes.
SIZES = {
    "koc": (50, 14, (299, 222), 300),
    "yaleb": (38, 19, (192, 168), 300),
    "regions": (365, 9, (160, 120), 339),
}
REGION_IMAGES = 3106

# Times as fast as NumPy: a batch, one probe, fit.
GOALS = {"lrc": (5, 3.5, 3), "cva": (5, 3.5, 3), "dcva": (2, 2, 1), "regions": (3, 3, 1)}


def report(
    title: str, goal: float, ours: Callable[[], object], numpy: Callable[[], object], threads: int
) -> None:
    times = side_by_side({"ours": ours, "numpy": numpy}, seconds=0.4, pause=pause_for(threads))
    mine, theirs = times["ours"].median, times["numpy"].median
    print(f"{title:26}{1e3 * mine:10.3f}{1e3 * theirs:10.3f}{theirs / mine:7.1f}×{goal:5}×")


def compare(size: str, method: str, work: Workload, threads: int) -> None:
    if method == "regions":
        models = RegionClassifier(n_threads=threads), NumpyRegions()
    else:
        models = ModularClassifier(method, n_threads=threads), NumpyModular(method)
    name, (batch, single, fit) = f"{size} {method}", GOALS[method]
    report(f"{name} fit", fit, *(partial(m.fit, work.images, work.labels) for m in models), threads)
    report(
        f"{name} 1 probe", single, *(partial(m.predict, work.probes[:1]) for m in models), threads
    )
    report(
        f"{name} {len(work.probes)} probes",
        batch,
        *(partial(m.predict, work.probes) for m in models),
        threads,
    )

    ours, numpy = models
    notes = [
        f"{(ours.predict(work.probes) == numpy.predict(work.probes)).mean():.1%} same answers",
        f"{len(pickle.dumps(ours)) / work.images.size:.2f} bytes a pixel",
    ]
    if method in ("lrc", "cva"):
        kept = ours.selected_blocks(work.probes)
        height, width = ours.partition_.block_shape
        distances = {"alone": partial(ours.block_distances, work.probes, kept)}
        seconds = side_by_side(distances, seconds=0.4)["alone"].best
        rate = kept.sum() * height * width * len(work.images) / seconds / threads
        notes += [f"{kept.mean():.0%} of blocks kept", f"{rate / 1e9:.0f} G products/s a thread"]
    print("    " + ", ".join(notes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), metavar="|".join(SIZES))
    parser.add_argument("--methods", nargs="+", default=["lrc", "cva", "dcva"])
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    threadpool_limits(options.threads)
    blas = {library.get("architecture") for library in threadpool_info()}
    print(f"kernel {_core.simd_level()}, BLAS for {blas}, {options.threads} thread(s)")
    print(f"{'':26}{'ours, ms':>10}{'NumPy':>10}{'ratio':>8}{'goal':>6}")
    for size in options.sizes:
        work = draw_workload(*SIZES[size])
        if size == "regions":
            some = np.linspace(0, len(work.images) - 1, REGION_IMAGES, dtype=int)
            work = Workload(work.images[some], work.labels[some], work.probes)
        for method in ["regions"] if size == "regions" else options.methods:
            compare(size, method, work, options.threads)


if __name__ == "__main__":
    main()
