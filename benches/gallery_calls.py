"""Every gallery call and command, in milliseconds, from 2 to 10,000 people of one image each.

python benches/gallery_calls.py [PEOPLE...]
"""

import signal
import statistics
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from galleries import OCCLUFACE, drawn, run, write_gallery
from occluface import Gallery
from occluface.benchmark.timing import side_by_side
from occluface.drawing import draw_faces

STRANGERS = draw_faces(range(20_000, 20_040), 3)[0].reshape(40, 3, 160, 128)


def median(call):
    return side_by_side({"call": call}, seconds=0.15)["call"].median


def once(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def write_pictures(folder, faces):
    """A folder for each person. Returns the files."""
    files = []
    for person, images in enumerate(faces):
        (folder / str(person)).mkdir(parents=True)
        for number, image in enumerate(images):
            files.append(folder / str(person) / f"{number}.png")
            Image.fromarray(image).save(files[-1])
    return files


def calls(path, members, files):
    gallery, other = Gallery(path), Gallery(path)
    arrays, paths, strangers = cycle(members), cycle(files), cycle(STRANGERS[:, 0])
    yield "open", median(lambda: Gallery(path))
    yield "identify, array", median(lambda: gallery.identify(next(arrays)))
    yield "identify, file", median(lambda: gallery.identify(next(paths)))
    yield "identify, stranger", median(lambda: gallery.identify(next(strangers)))
    for name, source in (("arrays", arrays), ("files", paths)):
        for size in (7, 500):
            batch = [next(source) for _ in range(size)]
            seconds = min(once(gallery.identify_many, batch) for _ in range(1 + 50 // size))
            yield f"identify_many, each of {size} {name}", seconds / size
    yield "verify, array", median(lambda: gallery.verify(members[0], "person 0"))
    yield "verify, file", median(lambda: gallery.verify(files[0], "person 0"))
    yield "explain", median(lambda: gallery.explain(next(arrays)))
    for name, images in (
        ("1 array", STRANGERS[0, 0]),
        ("60 arrays", [*STRANGERS[:20].reshape(60, 160, 128)]),
    ):
        rounds = [
            (once(gallery.enroll, "guest", images), once(len, other), once(gallery.remove, "guest"))
            for _ in range(5)
        ]
        steps = ("enroll", "catch up with", "remove")
        for step, seconds in zip(steps, zip(*rounds, strict=True), strict=True):
            yield f"{step} {name}", statistics.median(seconds)


def commands(path, probe, newcomers):
    def command(name, *arguments):
        return once(run, *OCCLUFACE, name, path, *arguments)

    yield "occluface list", command("list")
    yield "occluface identify", command("identify", probe)
    yield "occluface verify", command("verify", probe, "person 0")
    yield "occluface enroll, 1 file", command("enroll", "guest", newcomers / "0" / "0.png")
    yield "occluface remove", command("remove", "guest")
    yield "occluface enroll, 40 people × 3", command("enroll", newcomers)
    yield "occluface calibrate, 10%", command("calibrate", "--false-accept-rate", "10%")
    yield "Ctrl-C during identify", interruption(path, [probe] * 5000)


def interruption(path, files):
    """From the signal to the end of the process."""
    command = [*OCCLUFACE, "identify", path, *files]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        seconds = once(process.communicate)
    assert process.returncode == 130
    return seconds


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:])) or [2, 100, 1000, 10_000]
    table = {}
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        members = draw_faces(50, [1])[0]
        files = write_pictures(folder / "members", members[:, None])
        write_pictures(folder / "newcomers", STRANGERS)
        for people in sizes:
            path = write_gallery(folder / f"{people}.db", drawn(max(sizes), 1)[:people])
            for name, seconds in [
                *calls(path, members[:people], files[:people]),
                *commands(path, files[0], folder / "newcomers"),
            ]:
                table.setdefault(name, []).append(seconds)
    print(f"{'people':36}" + "".join(f"{people:10,}" for people in sizes))
    for name, row in table.items():
        print(f"{name:36}" + "".join(f"{1e3 * seconds:10.2f}" for seconds in row))
