"""`occluface evaluate` and `occluface demo` from start to exit, and where the time goes.

python benches/evaluate.py [FOLDER ...]

Without folders it draws three: a small one, one with many people and one with large images.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from occluface import ModularClassifier, RobustClassifier
from occluface.benchmark.timing import side_by_side
from occluface.drawing import draw_faces
from occluface.evaluation import compare, load_folder, summarize

METHODS = {"robust": RobustClassifier(), "lrc": ModularClassifier()}
DRAWN = ((2, 2, (32, 32)), (500, 4, (112, 92)), (10, 20, (512, 512)))


def command(*arguments: object) -> None:
    program = [sys.executable, "-c", "from occluface.cli import main; main()"]
    subprocess.run([*program, *map(str, arguments)], check=True, capture_output=True)


def draw_folder(root: Path, people: int, images: int, shape: tuple[int, int]) -> Path:
    folder = root / "{}×{} of {}×{}".format(people, images, *shape)
    for index, (face, person) in enumerate(zip(*draw_faces(people, images, shape), strict=True)):
        (folder / str(person)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(folder / str(person) / f"{index}.jpg", quality=95)
    return folder


def report(folder: Path) -> None:
    data = load_folder(folder)
    for name, method in METHODS.items():
        (summary,) = summarize(compare([method], data))
        inside = summary["fit_seconds"] + summary["probes"] * summary["predict_seconds"]
        calls = {
            "command": partial(command, "evaluate", folder, "--method", name),
            "load": partial(load_folder, folder),
            "compare": partial(compare, [method], data),
        }
        seconds = [*(timing.median for timing in side_by_side(calls, 0).values()), inside]
        print(f"{folder.name:20}{name:8}" + "".join(f"{each:9.2f}" for each in seconds), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        calls = {
            "demo": partial(command, "demo", "-o", Path(scratch) / "demo.png"),
            "start-up": partial(command, "evaluate", "--help"),
        }
        for name, timing in side_by_side(calls, 0).items():
            print(f"{name}: {timing.median:.2f} s")
        print(f"{'seconds':28}  command     load  compare  of which fit and predict")
        for folder in sys.argv[1:] or (draw_folder(Path(scratch), *size) for size in DRAWN):
            report(Path(folder))


if __name__ == "__main__":
    main()
