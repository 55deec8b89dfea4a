import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from occluface import Gallery, ModularClassifier, RegionClassifier
from occluface.cli import main
from occluface.drawing import draw_faces
from occluface.explanation import explain_answer, explain_modular, explain_regions
from occluface.explanation.fonts import typeset
from occluface.explanation.sheet import BLUE, GREEN, ORANGE

FACES, PEOPLE = draw_faces(4, 3)
NAMES = np.array(["Ada", "Ben", "Chloé", "Dev"])[PEOPLE]
[PROBE], _ = draw_faces([2], [5], covering="sunglasses")
FLAT = np.full((160, 128), 128, np.uint8)


def answer(**changes):
    arguments = {
        "photo": FLAT,
        "box": None,
        "face": FLAT,
        "block_evidence": np.zeros((10, 8)),
        "enrolled": FLAT,
        "candidates": [("Ada", 6.0), ("Ben", 1.0)],
        "threshold": 3.0,
        "status": "match",
    }
    return explain_answer(**arguments | changes)


def pixels_of(colour, explanation):
    """Where a colour appears below the headline."""
    return np.argwhere((np.asarray(explanation.image)[110:] == colour).all(axis=2))


def test_the_block_that_counted_is_the_one_that_is_tinted():
    def tinted(row, column):
        evidence = np.zeros((10, 8))
        evidence[row, column] = 1
        pixels = np.asarray(answer(block_evidence=evidence).image).astype(int)
        changed = (pixels != np.asarray(answer().image)).any(axis=2)
        red, green, _ = pixels[changed].mean(axis=0)
        assert green > red + 50
        return np.argwhere(changed).min(axis=0)

    assert (tinted(7, 2) - tinted(0, 0)).tolist() == [7 * 32, 2 * 32]


def test_only_a_match_has_a_green_bar():
    assert len(pixels_of(GREEN, answer()))
    refused = answer(status="unknown", threshold=9.0)
    assert not len(pixels_of(GREEN, refused))
    assert "Ada" not in refused.summary


@pytest.mark.parametrize("label", [7, "Зоя", "写真", "a\nb\x1b[0m", "<b>", "long " * 500, ""])
def test_any_label_fits(label):
    explanation = answer(candidates=[(label, 6.0)])
    assert explanation.summary == f"Match: {label}"
    assert (np.asarray(explanation.image)[:, -16:] == 255).all()


def test_a_character_that_no_font_has_is_spelt_out():
    assert typeset("a\U00017000", 15)[0] == "a\\U00017000"


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2)])
def test_a_picture_of_any_shape(shape):
    nothing = dict.fromkeys(["face", "block_evidence", "enrolled"])
    photo = np.zeros(shape, np.uint8)
    assert "No face" in answer(photo=photo, candidates=[], status="no_face", **nothing).summary


def test_a_notebook_and_a_file_get_the_same_picture(tmp_path):
    explanation = answer()
    explanation.save(tmp_path / "why.png")
    assert (tmp_path / "why.png").read_bytes() == explanation._repr_png_()
    assert Image.open(io.BytesIO(explanation._repr_png_())).tobytes() == explanation.image.tobytes()


def test_dropped_blocks_are_orange():
    classifier = ModularClassifier().fit(FACES, NAMES)
    explanation = explain_modular(classifier, PROBE)
    assert explanation.summary.endswith(classifier.predict([PROBE])[0])
    assert len(pixels_of(ORANGE, explanation))
    assert not len(
        pixels_of(ORANGE, explain_modular(classifier.set_params(selection="none"), PROBE))
    )


@pytest.mark.parametrize("grid", [(1, 1), (16, 16)])
@pytest.mark.parametrize("probe", [FACES[0], 0 * FLAT], ids=["the mean face", "black"])
def test_selection_with_infinite_or_zero_scores(grid, probe):
    classifier = ModularClassifier(grid=grid).fit(FACES, NAMES, reference=np.arange(12) == 0)
    assert len(pixels_of(BLUE, explain_modular(classifier, probe)))


def test_a_region_that_votes_for_someone_else_is_orange():
    classifier = RegionClassifier().fit(FACES[::3], NAMES[::3])
    assert not len(pixels_of(ORANGE, explain_regions(classifier, FACES[0])))
    explanation = explain_regions(classifier, np.vstack([FACES[0, :115], FACES[3, 115:]]))
    assert explanation.summary == "Most votes: Ada"
    assert len(pixels_of(ORANGE, explanation))


@pytest.fixture
def files(tmp_path):
    with Gallery(tmp_path / "team.db", aligned=True) as gallery:
        gallery.enroll_many({name: list(FACES[name == NAMES]) for name in NAMES.tolist()})
    Image.fromarray(PROBE).save(tmp_path / "probe.png")
    return tmp_path / "team.db", tmp_path / "probe.png"


def run(*arguments):
    return CliRunner().invoke(main, ["explain", *map(str, arguments)])


def test_the_command_writes_what_the_call_draws(files, tmp_path):
    result = run(*files, "-o", tmp_path / "why.png", "--json")
    assert (result.exit_code, json.loads(result.stdout)["label"]) == (0, "Chloé")
    with Gallery(files[0]) as gallery:
        assert (tmp_path / "why.png").read_bytes() == gallery.explain(PROBE)._repr_png_()
        assert "too poor" in gallery.explain(FLAT).summary
    assert "Unknown" in Gallery(aligned=True).explain(PROBE).summary


@pytest.mark.parametrize(
    "output", ["team.db", "probe.png", "why.txt", "why.psd", "missing/why.png"]
)
def test_a_bad_output_is_an_error_and_harms_no_file(files, tmp_path, output):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(*files, "-o", tmp_path / output)
    assert result.exit_code == 2
    assert "Error: " in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
