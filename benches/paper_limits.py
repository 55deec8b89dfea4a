"""How the papers' classifiers grow: time, working memory, and the wait after Ctrl-C. Linux only.

python benches/paper_limits.py [scaling] [memory] [interrupt]
"""

import ctypes
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from occluface import ModularClassifier, RegionClassifier
from occluface.benchmark.timing import side_by_side

MODELS = {
    "lrc": partial(ModularClassifier, "lrc", (4, 4), n_threads=1),
    "dcva": partial(ModularClassifier, "dcva", (4, 4), n_threads=1),
    "regions": partial(RegionClassifier, n_threads=1),
}


def noise(count: int, side: int) -> np.ndarray:
    return np.random.default_rng(0).integers(256, size=(count, side, side), dtype=np.uint8)


def calls(
    method: str, people: int = 20, images: int = 1, side: int = 64, probes: int = 100
) -> dict[str, Callable[[], object]]:
    model = MODELS[method]()
    fit = partial(model.fit, noise(people * images, side), np.arange(people * images) // images)
    return {"fit": fit, "predict": partial(model.predict, noise(probes, side))}


def scaling() -> None:
    print("Ten times the work takes how many times as long (goal: 12, DCVA's decomposition aside)")
    steps = {"people": (100, 1000), "images": (1, 10), "side": (64, 202), "probes": (500, 5000)}
    for method in MODELS:
        cells = []
        for name, sizes in steps.items():
            small, large = (calls(method, **{name: size}) for size in sizes)
            pairs = {
                f"{size} {call}": work[call]
                for call in small
                for size, work in [("small", small), ("large", large)]
            }
            times = side_by_side(pairs, seconds=0.03)
            fit, predict = (
                times[f"large {call}"].best / times[f"small {call}"].best for call in small
            )
            cells.append(f"{name} {fit:5.1f} /{predict:5.1f}")
        print(f"{method:8} fit / predict:", ",  ".join(cells), flush=True)


def memory() -> None:
    def megabytes(field: str) -> float:
        return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3

    print("Working memory of predict in MB, with 1,000 people")
    for method in MODELS:
        for probes in (500, 5000):
            work = calls(method, people=1000, images=1, side=32, probes=probes)
            work["fit"]()
            ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would hide the growth
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            before = megabytes("VmRSS")
            work["predict"]()
            print(f"{method:8}{probes:5} probes{megabytes('VmHWM') - before:6.0f}", flush=True)


def interrupt() -> None:
    def wait_after_ctrl_c(call: Callable[[], object]) -> str:
        timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
        timer.start()
        start = time.perf_counter()
        try:
            call()
            timer.cancel()
        except KeyboardInterrupt:
            return f"{time.perf_counter() - start - timer.interval:.2f}"
        return "ended before it"

    print("Seconds from Ctrl-C to KeyboardInterrupt (goal: 1)")
    for method in MODELS:
        long_fit = calls(method, people=60, images=25, side=400, probes=1)["fit"]
        work = calls(method, people=200, images=1, side=128, probes=30_000)
        work["fit"]()
        predict, fit = wait_after_ctrl_c(work["predict"]), wait_after_ctrl_c(long_fit)
        print(f"{method:8} fit {fit}, predict {predict}", flush=True)


if __name__ == "__main__":
    sections = {"scaling": scaling, "memory": memory, "interrupt": interrupt}
    for name in sys.argv[1:] or sections:
        sections[name]()
