"""What each step from a photo to an answer costs, on drawn faces.

OCCLUFACE_DETECTOR=face_detection_yunet_2023mar.onnx python benches/photo_speed.py
"""

import io
import os

import cv2
import numpy as np
from PIL import Image

from occluface import Gallery
from occluface.benchmark.timing import side_by_side
from occluface.drawing import draw_faces, draw_photo
from occluface.images import read_image
from occluface.photos import detect_faces
from occluface.photos.alignment import FACE_EYES

PEOPLE = 100


def as_jpeg(pixels: np.ndarray, size: tuple[int, int]) -> bytes:
    """Enlarges a drawing and adds a sensor's noise, without which it would decode too easily."""
    large = np.asarray(Image.fromarray(pixels).resize(size))
    noise = np.random.default_rng(0).integers(0, 5, (*large.shape[:2], 1), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(np.minimum(large, 250) + noise).save(file, "JPEG", quality=90)
    return file.getvalue()


def compare(work: str, yardstick: str, goal: str, calls: list, seconds: float = 1.5) -> None:
    timings = side_by_side(dict(zip((work, yardstick), calls, strict=True)), seconds=seconds)
    ours, theirs = (1e3 * timings[name].median for name in (work, yardstick))
    print(f"{work:38}{ours:7.1f} ms  {yardstick:16}{theirs:7.1f} ms {ours / theirs:6.2f}×  {goal}")


def main() -> None:
    gallery = Gallery(n_threads=1)
    for person in range(PEOPLE):
        gallery.enroll(person, list(draw_faces([person], 2)[0]), eyes=[FACE_EYES] * 2)

    cv2.setNumThreads(1)
    for covering in (None, "mask"):
        photo = read_image(draw_photo(7, 3, covering=covering).image)
        eyes = detect_faces(photo)[0].eyes
        calls = [
            lambda p=photo, e=eyes: gallery.identify(p, eyes=e),
            lambda p=photo: detect_faces(p),
        ]
        compare(f"register and match, {covering or 'bare'}", "detect, 640×480", "goal 1×", calls)

    drawing = draw_photo(7, 3).image
    for size, goal in [((4000, 3000), "goal 1.5×"), ((8000, 6000), "")]:
        jpeg = as_jpeg(drawing, size)
        assert gallery.identify(jpeg).candidates[0][0] == 7
        calls = [
            lambda j=jpeg: gallery.identify(j),
            lambda j=jpeg: Image.open(io.BytesIO(j)).load(),
        ]
        name = f"identify, {size[0] * size[1] // 10**6} megapixels ({len(jpeg) / 1e6:.1f} MB)"
        compare(name, "decode it", goal, calls)

    folder = {
        person: [as_jpeg(draw_photo(person, image).image, (640, 480)) for image in range(2)]
        for person in range(12)
    }
    cores = os.cpu_count()
    calls = [lambda n=n: Gallery(n_threads=n).enroll_many(folder) for n in (cores, 1)]
    compare(f"enrol 24 photos, {cores} threads", "one thread", "", calls, seconds=3)


if __name__ == "__main__":
    main()
