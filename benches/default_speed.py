"""The default method beside OpenCV's LBPH and a NumPy scan, from 165×120 pixels to a label.

python benches/default_speed.py [lbph] [threads] [large] [sweep]

The probes are drawn faces in scarves. A stranger is the slow case, since no early answer is sure.
"""

import sys
import time
from collections.abc import Callable
from itertools import cycle
from multiprocessing import get_context

import numpy as np
import psutil

from face_sets import jittered
from occluface import RobustClassifier
from occluface.benchmark.timing import side_by_side
from occluface.benchmark.workloads import draw_workload
from occluface.drawing import draw_faces
from occluface.evaluation.peers import opencv_face
from occluface.images import Grey
from occluface.methods.evidence import FaceIndex, Templates, make_templates

SHAPE = (165, 120)


def each(call: Callable[[Grey], object], probes: Grey) -> Callable[[], object]:
    """A call that takes the next probe every time, as a batch of one."""
    turns = cycle(probes[:, None])
    return lambda: call(next(turns))


def strangers() -> Grey:
    return draw_faces(range(20_000, 20_050), 1, SHAPE)[0]


def beside_lbph() -> None:
    print(f"{'one thread, one probe':44}{'ms':>7}{'99th':>7}{'× LBPH':>8}")
    for images in (1, 14):
        work, lbph = (
            draw_workload(100, images, SHAPE, 100),
            opencv_face().LBPHFaceRecognizer_create(),
        )
        lbph.train(list(work.images), work.labels.astype(np.int32))
        calls = {"LBPH": each(lambda probe, lbph=lbph: lbph.predict(probe[0]), work.probes)}
        for register in (False, True):
            predict = RobustClassifier(register, n_threads=1).fit(work.images, work.labels).predict
            calls[f"{register=}"] = each(predict, work.probes)
            calls[f"{register=}, stranger"] = each(predict, strangers())
        calls["register=True, askew"] = each(predict, jittered(work.probes, 0))
        times = side_by_side(calls, seconds=0.6)
        for name, (median, p99, _) in times.items():
            ratio = times["LBPH"].median / median
            print(
                f"{100 * images:5} images, {name:30}{1e3 * median:7.2f}{1e3 * p99:7.2f}{ratio:8.1f}"
            )


def two_threads() -> None:
    work = draw_workload(100, 14, SHAPE, 500)
    models = {n: RobustClassifier(n_threads=n).fit(work.images, work.labels) for n in (1, 2)}
    for name, inputs in (("predict", [work.probes]), ("fit", [work.images, work.labels])):
        calls = {str(n): lambda m=m, f=name, x=inputs: getattr(m, f)(*x) for n, m in models.items()}
        one, two = (len(inputs[0]) / timing.median for timing in side_by_side(calls).values())
        print(f"{name}: {one:.0f} faces/s on one thread, {two:.0f} on two, {two / one:.2f}×")


def index_bytes(people: list[int], templates: Templates) -> int:
    index, before = FaceIndex(n_threads=1), psutil.Process().memory_info().rss
    index.put_many(people, templates)
    return psutil.Process().memory_info().rss - before


def large(people: int = 10_000, images: int = 3) -> None:
    groups = np.array_split(range(people), people // 500)
    templates = np.concatenate(
        [make_templates(draw_faces(group, images, SHAPE)[0]) for group in groups]
    )
    index, numbers = FaceIndex(n_threads=1), np.arange(people).repeat(images).tolist()
    index.put_many(numbers, templates)
    # In a new process, since this one has freed memory that the index would reuse unseen.
    with get_context("spawn").Pool(1) as pool:
        grown = pool.apply(index_bytes, (numbers, templates))
    print(f"{people} people × {images}: {grown / len(templates) / 1000:.1f} KB an image")

    asked = range(0, people, people // 500)
    probes = {
        "bare": draw_faces(asked, [images], SHAPE)[0],
        "scarf": draw_faces(asked, [images], SHAPE, covering="scarf")[0],
    }
    probes["askew"] = jittered(probes["bare"], 0)
    # The least that NumPy can do: one product at one shift, with the probe described for free.
    table = templates.view(np.int8).astype(np.float32)
    calls = {"NumPy scan": lambda: (table @ table[0]).argmax()}
    calls |= {name: each(index.search, faces) for name, faces in probes.items()}
    times = side_by_side(calls | {"stranger": each(index.search, strangers())}, seconds=1.5)
    for name, (median, p99, _) in times.items():
        ratio = times["NumPy scan"].median / median
        print(f"{name:12}{1e3 * median:7.1f} ms, 99th {1e3 * p99:6.1f}, {ratio:5.1f}× NumPy")

    # An exhaustive search is slow, and is run only where the short list missed the right person.
    index.n_threads = None
    for name, faces in probes.items():
        found = np.array([finding.people[0] for finding in index.search(faces)])
        missed = np.flatnonzero(found != asked)
        differ = np.sum(
            index.scores(faces[missed], exhaustive=True).argmax(axis=1) != found[missed]
        )
        print(
            f"{name:12}{len(missed)} of {len(faces)} wrong; exhaustive search differs on {differ}"
        )


def sweep() -> None:
    print(
        f"{'people × images, size':28}{'fit ms an image':>16}{'predict ms a probe: 1, 7, 1000':>34}"
    )
    for people, images, shape in [
        (2, 1, (32, 32)), (2, 60, (97, 83)), (20, 60, (97, 83)), (20, 5, (512, 512)),
        (200, 1, (61, 47)), (2000, 1, (61, 47)),
    ]:  # fmt: skip
        work, start = draw_workload(people, images, shape, 20), time.perf_counter()
        model = RobustClassifier().fit(work.images, work.labels)
        fit = (time.perf_counter() - start) / len(work.images)
        batches = {str(n): np.resize(work.probes, (n, *shape)) for n in (1, 7, 1000)}
        times = side_by_side(
            {n: lambda x=x, m=model: m.predict(x) for n, x in batches.items()}, 0.2
        )
        costs = "".join(f"{1e3 * timing.median / int(n):8.2f}" for n, timing in times.items())
        print(f"{f'{people} × {images}, {shape}':28}{1e3 * fit:16.2f}{costs:>34}")


if __name__ == "__main__":
    from threadpoolctl import threadpool_limits

    parts = {"lbph": beside_lbph, "threads": two_threads, "large": large, "sweep": sweep}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
