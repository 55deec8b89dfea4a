"""Makes the pictures in this folder, from drawn faces: python docs/draw_explanations.py"""

from pathlib import Path

import numpy as np

from occluface import Gallery, ModularClassifier, RegionClassifier
from occluface.drawing import draw_faces, draw_photo
from occluface.explanation import explain_modular, explain_regions

NAMES = ["Ada", "Ben", "Cleo", "Dev", "Eve", "Finn", "Gus", "Hana"]
FOLDER = Path(__file__).parent

gallery = Gallery()
for person, name in enumerate(NAMES):
    photo, eyes = draw_photo(person, 0)
    gallery.enroll(name, photo, eyes=eyes)
photo, eyes = draw_photo(2, 1, shape=(480, 600), covering="mask")
assert gallery.identify(photo, eyes=eyes).label == "Cleo"
gallery.explain(photo, eyes=eyes).save(FOLDER / "why.png")

faces, people = draw_faces(len(NAMES), 6)
labels = np.array(NAMES)[people]
[probe], _ = draw_faces([2], [7], covering="sunglasses")
explain_modular(ModularClassifier().fit(faces, labels), probe).save(FOLDER / "why-modular.png")
explain_regions(RegionClassifier().fit(faces, labels), probe).save(FOLDER / "why-regions.png")
