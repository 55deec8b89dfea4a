import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from occluface import Gallery
from occluface.cli import main
from occluface.drawing import draw_faces
from occluface.methods.evidence import FaceIndex, make_templates


@pytest.fixture(scope="session")
def faces():
    """faces[person, image], read-only. Tests enrol images 0 to 2 and probe with 3."""
    images, _ = draw_faces(24, 4)
    images.flags.writeable = False
    return images.reshape(24, 4, 160, 128)


@pytest.fixture(scope="session")
def dividing_score(faces):
    """Halfway between the best stranger and the worst genuine probe among `faces`."""
    index, people = FaceIndex(), np.arange(len(faces))
    index.put_many(people.repeat(3).tolist(), make_templates(faces[:, :3].reshape(-1, 160, 128)))
    scores = index.scores(faces[:, 3], exhaustive=True)
    return float(scores.diagonal().min() + scores[people != people[:, None]].max()) / 2


@pytest.fixture
def no_false_accepts(monkeypatch, dividing_score):
    """For tests of who is enrolled, which the default's one stranger in a hundred would upset."""
    monkeypatch.setattr(
        "occluface.gallery.thresholds.default_threshold", lambda rate, people: dividing_score
    )


@pytest.fixture
def path(tmp_path):
    """A place for a gallery, alone in its folder."""
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "team.db"


@pytest.fixture
def team(path, faces):
    """The gallery at `path`, with people 0, 1 and 2 as Ada, Bob and Cy."""
    with Gallery(path, aligned=True) as gallery:
        for person, label in enumerate(["Ada", "Bob", "Cy"]):
            gallery.enroll(label, list(faces[person, :3]))
        yield gallery


@pytest.fixture
def save(tmp_path):
    """Writes an image to a file in the test's folder, and returns the path."""

    def write(image, name="probe.png", **options):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file, **options)
        return file

    return write


@pytest.fixture
def cli():
    """Runs a command in this process and checks its exit status. With --json, parses the output."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return run


@pytest.fixture
def sql(path):
    """Runs a statement on the gallery file, as another program would."""

    def run(statement, *parameters):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(statement, parameters).fetchall()

    return run
