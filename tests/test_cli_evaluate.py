import csv
import json
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from folders import save_people
from occluface import ModularClassifier
from occluface.cli import main
from occluface.drawing import draw_photo
from occluface.evaluation import Block, Mask, compare, load_folder


@pytest.fixture
def folder(tmp_path):
    save_people(tmp_path / "faces", ["Ada", "=1+1", "李 小龍"], 4, (80, 64))
    return tmp_path / "faces"


def evaluate(folder, options="", *more):
    arguments = ["evaluate", *map(str, (folder, *options.split(), *more))]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def results(folder, options="", *more):
    result = evaluate(folder, options, *more, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_by_default_half_the_images_are_probed_with_the_default_method(folder):
    result = evaluate(folder)
    counts, _, header, line = result.stdout.splitlines()
    assert (result.exit_code, counts) == (0, "12 images of 3 people; 6 probes")
    assert header.split()[:3] == ["method", "occlusion", "accuracy"]
    assert line.split()[:3] == ["robust", "none", "100.0%"]


def test_the_command_answers_as_compare_does(folder):
    rows = results(
        folder,
        "--method cva --grid 2x2 --selection none --fusion sum --size 30x20 --train 1 "
        "--occlusion block:40% --occlusion mask:25 --seed 4 --seed 5",
    )["rows"]
    method = ModularClassifier("cva", (2, 2), "none", "sum")
    data = load_folder(folder, size=(30, 20))
    expected = compare([method], data, [Block(0.4), Mask(25)], [4, 5], split=1)
    assert [(r["probe"], r["score"]) for r in rows] == [(r["probe"], r["score"]) for r in expected]


def test_repeated_settings_multiply_only_the_methods_that_have_them(folder):
    summary = results(folder, "--method lrc --method whole --fusion sum --fusion vote")["summary"]
    assert [line["method"] for line in summary] == ["lrc sum", "lrc vote", "whole"]


def test_subsets_can_fix_the_split(folder):
    rows = results(folder, "--method lrc --train-subsets 1,2 --test-subsets 4")["rows"]
    assert sorted(row["probe"] for row in rows) == ["=1+1/4.png", "Ada/4.png", "李 小龍/4.png"]


def test_a_users_class_is_found_in_the_current_folder_by_workers_too(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    (folder.parent / "my_method.py").write_text(
        "class First:\n"
        "    def fit(self, X, y): self.label = y[0]\n"
        "    def predict(self, X): return [self.label] * len(X)\n"
    )
    (summary,) = results(folder, "--method my_method:First --jobs 2")["summary"]
    assert summary["accuracy"] == pytest.approx(1 / 3)


def test_it_writes_csv_and_a_plot(folder, tmp_path):
    pytest.importorskip("matplotlib")
    files = "--csv", tmp_path / "rows.csv", "--plot", tmp_path / "plot.png"
    result = evaluate(folder, "--method lrc --occlusion sunglasses --strangers 0.3", *files)
    assert "4 probes, and 2 of strangers" in result.stdout
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"Ada", "'=1+1", "李 小龍"}
    with Image.open(tmp_path / "plot.png") as picture:
        assert picture.format == "PNG"


def test_a_damaged_picture_is_named_and_fails_the_command_after_the_rest_is_done(folder):
    (folder / "Ada" / "cut\x1b[2J.png").write_bytes((folder / "Ada" / "1.png").read_bytes()[:99])
    (folder / "notes.txt").write_text("not a picture")
    result = evaluate(folder, "--method lrc")
    assert result.exit_code == 2
    assert r"cut\x1b[2J.png" in result.stderr
    assert "not faces: 1\n" in result.stderr
    assert "12 images of 3 people" in result.stdout


def test_mixed_sizes_need_the_default_method_or_a_size(folder):
    with Image.open(folder / "Ada" / "3.png") as picture:
        picture.resize((72, 90)).save(folder / "Ada" / "3.png")
    refused = evaluate(folder, "--method lrc")
    assert refused.exit_code == 2
    assert "Ada/3.png has shape (90, 72)" in refused.stderr
    assert "--size 80x64" in refused.stderr
    assert results(folder, "--method lrc --size 80x64")["images"] == 12
    assert results(folder)["summary"][0]["accuracy"] == 1


def test_photos_are_aligned_and_one_without_a_face_is_named(tmp_path, monkeypatch):
    pytest.importorskip("cv2")
    monkeypatch.setenv("OCCLUFACE_DETECTOR", "viola-jones")
    for person in range(3):
        (tmp_path / str(person)).mkdir()
        for image, centre in enumerate([(100, 90), (220, 110)]):
            photo = draw_photo(person, image, (260, 320), centre=centre).image
            Image.fromarray(photo).save(tmp_path / str(person) / f"{image}.jpg", quality=95)
    Image.new("L", (320, 260), 128).save(tmp_path / "0" / "wall.jpg")
    result = evaluate(tmp_path, "--align --method robust --method lrc --json")
    output = json.loads(result.stdout)
    assert (result.exit_code, output["images"], output["unreadable"]) == (2, 6, ["0/wall.jpg"])
    assert "wall.jpg" in result.stderr
    assert output["summary"][0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method svm", "or module:Class, not 'svm'"),
        ("--method no_such_module:Class", "No module named 'no_such_module'"),
        ("--method collections:Counter", "is not a classifier"),
        ("--grid 3x3", "--grid needs --method lrc"),
        ("--size 0x5", "not two positive whole numbers"),
        ("--occlusion block", "block:PERCENT"),
        ("--occlusion block:150", "block:PERCENT"),
        ("--occlusion mask:white", "mask[:GREY]"),
        ("--occlusion scarf:300", "grey must be between 0 and 255"),
        ("--train 4", "no image is left to probe"),
        ("--train-subsets 9", "the subsets are 1, 2, 3, 4"),
        ("--train-subsets 1 --test-subsets 1,2", "both enrolled and probed"),
        ("--csv no/such/folder.csv", "there is no folder"),
    ],
)
def test_a_bad_option_gets_a_message_that_names_the_cause(folder, options, message):
    result = evaluate(folder, options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_plot_without_matplotlib_is_refused_before_the_work(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    result = evaluate(folder, "--plot", folder / "plot.png")
    assert (result.exit_code, result.stdout) == (2, "")
    assert 'pip install ".[plot]"' in result.stderr


def test_orl_gives_the_known_figure_for_kocs_method(data_path):
    (summary,) = results(data_path("orl"), "--method lrc --train-subsets 1,2,3,4,5")["summary"]
    assert summary["accuracy"] == pytest.approx(0.785, abs=0.006)


def test_curves_come_from_an_exhaustive_search_unless_that_is_declined(folder, tmp_path):
    pytest.importorskip("matplotlib")

    def method(*options):
        return results(folder, *options)["summary"][0]["method"]

    assert method("--strangers 0.3") == "robust exhaustive=True"
    assert method("--plot", tmp_path / "plot.png") == "robust exhaustive=True"
    assert method("--strangers 0.3 --exhaustive no") == "robust exhaustive=False"
