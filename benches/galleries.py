"""Galleries of drawn faces for the benchmarks, and a way to run commands on them."""

import compileall
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np

import occluface
from occluface.drawing import draw_faces
from occluface.gallery.faces import METHOD
from occluface.gallery.store import Store, StoredFace
from occluface.methods.evidence import make_templates

OCCLUFACE = [sys.executable, "-c", "from occluface.cli import main; main()"]
# As pip does on installing. Otherwise a command run from a clone may compile itself every time.
compileall.compile_dir(occluface.__path__[0], quiet=2)


# Named after a sample, so that a change to the drawings starts a new cache.
CACHE = Path(__file__).parents[1] / "target" / f"drawn-{joblib.hash(draw_faces(1, 1))}"


@joblib.Memory(CACHE, verbose=0).cache
def drawn(people, images):
    """faces[person, image]. Cached, since drawing 10,000 people takes longer than timing them."""
    parts = joblib.Parallel(-1 if people > 500 else 1)(
        joblib.delayed(draw_faces)(range(start, min(start + 250, people)), images)
        for start in range(0, people, 250)
    )
    return np.concatenate([faces for faces, _ in parts]).reshape(people, images, 160, 128)


def write_gallery(path, faces):
    """What enrolling faces[person] as "person N" writes, without a commit and a search for each."""
    store = Store(path, "c", aligned=True)
    with store.writing():
        for number, images in enumerate(faces):
            stored = [StoredFace(image, None) for image in images]
            rows = zip(stored, map(bytes, make_templates(list(images))), strict=True)
            store.add_faces(store.add_person(f"person {number}"), rows, METHOD)
    store.database.close()
    return path


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
