"""The Caltech and BioID photos, and coverings drawn on a photo before any face is detected."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from occluface.images import Grey, list_pictures, read_image
from occluface.photos.face import Eyes, as_complex


def load_caltech(folder: Path) -> dict[str, list[Grey]]:
    """Each person's photos, in the order of their file names."""
    people = sorted(path for path in folder.iterdir() if path.is_dir())
    return {path.name: [read_image(file) for file in list_pictures(path)[0]] for path in people}


def load_bioid(folder: Path) -> list[tuple[Grey, Eyes]]:
    """Each photo with the eyes that BioID's makers marked, from left to right."""
    photos = []
    for path in list_pictures(folder)[0]:
        x1, y1, x0, y0 = np.loadtxt(path.with_suffix(".eye")).tolist()
        photos.append((read_image(path), ((x0, y0), (x1, y1))))
    return photos


def with_mask(photo: Grey, eyes: Eyes, grey: int = 225) -> Grey:
    """Pleated cloth from the middle of the nose to below the chin."""
    half = [0.4j, 0.5 + 0.52j, 1.12 + 0.5j, 1.08 + 1.15j, 0.7 + 1.7j, 1.9j]
    outline = _on_face(half + [-point.conjugate() for point in reversed(half)], eyes)
    area = Image.new("1", photo.shape[::-1])
    ImageDraw.Draw(area).polygon(outline, fill=1)
    left, right = as_complex(eyes)
    y, x = np.indices(photo.shape)
    place = (x + 1j * y - (left + right) / 2) / (right - left)
    noise = np.random.default_rng(0).normal(0, 4, photo.shape)
    cloth = grey + 14 * np.sin(22 * place.imag) + 13 * place.real + noise
    return np.where(area, cloth.clip(0, 255), photo).astype(np.uint8)


def with_sunglasses(photo: Grey, eyes: Eyes, grey: int = 20) -> Grey:
    """Two opaque lenses on a frame."""
    picture = Image.fromarray(photo).copy()
    draw = ImageDraw.Draw(picture)
    turn = np.linspace(0, 2 * np.pi, 40)
    for centre in (-0.52 + 0.03j, 0.52 + 0.03j):
        lens = centre + 0.44 * np.cos(turn) + 0.33j * np.sin(turn)
        draw.polygon(_on_face(list(lens), eyes), fill=grey)
    frame = [-1.12 - 0.14j, 1.12 - 0.14j, 1.12 - 0.05j, -1.12 - 0.05j]
    draw.polygon(_on_face(frame, eyes), fill=grey)
    return np.asarray(picture)


def _on_face(points: list[complex], eyes: Eyes) -> list[tuple[float, float]]:
    """Places points that are given in eye distances from the spot between the eyes."""
    left, right = as_complex(eyes)
    placed = [(left + right) / 2 + point * (right - left) for point in points]
    return [(point.real, point.imag) for point in placed]
