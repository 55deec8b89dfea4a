"""A gallery's speed goals, each as a ratio measured in one run.

python benches/gallery_goals.py
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from galleries import OCCLUFACE, drawn, run, write_gallery
from occluface import Gallery, RobustClassifier
from occluface.benchmark.timing import side_by_side
from occluface.drawing import draw_photo


def compare(case, ours, against, reference, goal, seconds=2):
    timings = side_by_side({"ours": ours, "reference": reference}, seconds=seconds)
    report(case, timings["ours"].median, against, timings["reference"].median, goal)


def report(case, ours, against, reference, goal):
    verdict = "met" if ours / reference <= goal else "MISSED"
    print(
        f"{case:36}{1e3 * ours:9.2f}  {against:28}{1e3 * reference:9.2f}"
        f"{ours / reference:7.2f}{goal:6.2f}  {verdict}"
    )


def start_up(folder):
    faces = drawn(100, 15)
    path = write_gallery(folder / "100.db", faces[:, :3])
    Image.fromarray(faces[0, -1]).save(folder / "probe.png")
    compare(
        "occluface identify, 100 people",
        lambda: run(*OCCLUFACE, "identify", path, folder / "probe.png"),
        "import numpy, PIL.Image",
        lambda: run(sys.executable, "-c", "import numpy, PIL.Image"),
        goal=2,
        seconds=4,
    )


def opening(folder):
    path = write_gallery(folder / "10000.db", drawn(10_000, 1))
    compare("open 10,000 people", lambda: Gallery(path), "read the file", path.read_bytes, goal=3)


def searching(folder):
    faces = drawn(100, 15)
    gallery = Gallery(write_gallery(folder / "1400.db", faces[:, :14]), n_threads=1)
    classifier = RobustClassifier(n_threads=1)
    classifier.fit(faces[:, :14].reshape(-1, 160, 128), np.arange(100).repeat(14))
    probes = faces[:, -1]
    singles, stacks = cycle(probes), cycle(probes[:, None])
    compare(
        "identify, 1,400 images",
        lambda: gallery.identify(next(singles)),
        "RobustClassifier.predict",
        lambda: classifier.predict(next(stacks)),
        goal=1.2,
    )

    def search(share):
        return [gallery.identify(probe) for probe in share]

    with ThreadPoolExecutor(2) as pool:
        compare(
            "200 searches from two threads",
            lambda: list(pool.map(search, (probes, probes))),
            "from one thread",
            lambda: search([*probes, *probes]),
            goal=1 / 1.5,
        )


def enrolling(folder):
    people = {person: [folder / f"{person}-{n}.jpg" for n in range(2)] for person in range(12)}
    for person, files in people.items():
        for number, file in enumerate(files):
            Image.fromarray(draw_photo(person, number).image).save(file)
    Gallery().enroll(0, people[0])  # loads the detectors
    start, cpu_start = time.perf_counter(), time.process_time()
    Gallery(folder / "photos.db", n_threads=2).enroll_many(people)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    report("enrol 24 photos on two threads", seconds, "its own CPU time", cpu, goal=1 / 1.5)


if __name__ == "__main__":
    os.environ.setdefault("OCCLUFACE_DETECTOR", "viola-jones")  # a benchmark downloads nothing
    print(f"{'':36}{'ms':>9}  {'against':28}{'ms':>9}{'ratio':>7}{'goal':>6}")
    with TemporaryDirectory() as temporary:
        for bench in (start_up, opening, searching, enrolling):
            bench(Path(temporary))
