"""A service's resident memory over 100,000 calls on two threads. It should be flat.

python benches/gallery_memory.py
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from galleries import drawn, write_gallery
from occluface import Gallery

CALLS, ROUNDS = 100_000, 10


def serve(gallery, faces, calls):
    """Mostly members, with a stranger, a blank frame and a guest in every hundred calls."""
    for call in calls:
        person = call % 20
        match call % 100:
            case 0:
                gallery.enroll(call, faces[50, 0])
            case 1:
                gallery.remove(call - 1)
            case 2:
                gallery.identify(faces[60 + call // 100 % 40, 0])
            case 3:
                gallery.identify(0 * faces[0, 0])
            case turn if turn % 4:
                gallery.identify(faces[person, -1])
            case _:
                gallery.verify(faces[person, -1], f"person {person}")


if __name__ == "__main__":
    faces, half = drawn(100, 15), CALLS // ROUNDS // 2
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        gallery = Gallery(write_gallery(Path(folder, "team.db"), faces[:20, :3]), n_threads=1)
        print(f"{'calls':>8}{'MB':>8}")
        for start in range(0, CALLS, 2 * half):
            halves = [range(first, first + half) for first in (start, start + half)]
            list(pool.map(lambda calls: serve(gallery, faces, calls), halves))
            print(
                f"{start + 2 * half:8}{psutil.Process().memory_info().rss / 1e6:8.1f}", flush=True
            )
