"""What a plain install must do: be complete, reach LAPACK, and say how to get a detector."""

import sys
from pathlib import Path

import occluface
from occluface.drawing import draw_faces

package = Path(occluface.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()
assert (package / "_core.pyi").exists()

faces, labels = draw_faces(5, 3)
for name in ("ModularClassifier", "RegionClassifier", "RobustClassifier"):
    assert getattr(occluface, name)().fit(faces, labels).score(faces, labels) > 0.8, name

try:
    occluface.align_face(faces[0])
except occluface.DetectorError as error:
    advice = str(error)
assert "[photos]" in advice
