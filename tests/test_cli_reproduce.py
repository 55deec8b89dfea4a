import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from folders import save_ar, save_people
from occluface import ModularClassifier
from occluface.cli import main
from occluface.drawing import draw_faces
from occluface.evaluation import Dataset, load_ar, load_orl, load_yale_b, papers


@pytest.fixture(autouse=True)
def in_a_folder_for_plots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reproduce(*arguments):
    result = CliRunner().invoke(main, ["reproduce", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_yaleb_prints_the_papers_figures_beside_ours_and_draws_the_plot(tmp_path):
    pytest.importorskip("matplotlib")
    lamps = ["+000E+00", "+020E+10", "-035E+15", "+110E+40"]  # subsets 1, 2, 3 and 5
    faces, people = draw_faces(3, 4, (96, 84))
    for face, person, lamp in zip(faces, people, lamps * 3, strict=True):
        folder = tmp_path / "yale" / f"yaleB0{person}"
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(folder / f"{folder.name}_P00A{lamp}.pgm")
    output = reproduce("yaleb", "yale")
    assert "3 people, 6 enrolled, 3 probed" in output
    header, *lines = output.splitlines()[4:]
    assert header.split()[-2:] == ["robust", "SRC"]
    assert [line.split()[0] for line in lines] == [f"{share}%" for share in range(0, 100, 10)]
    assert lines[0].split()[1:3] == ["100.0", "(99.8)"]
    assert lines[5].split()[2::4] == ["(92.6)", "(65.3)"]
    with Image.open("occluface-yaleb.png") as plot:
        assert plot.format == "PNG"


def test_ar_gives_each_table_the_figures_of_its_own_probes(tmp_path):
    save_ar(tmp_path, 3, 2, shape=(60, 48))
    # Another person under these names gives each table an accuracy of its own.
    for number, face in zip(
        (8, 21, 9, 11), draw_faces([4], range(30, 34), (60, 48))[0], strict=True
    ):
        Image.fromarray(face).save(tmp_path / f"m-001-{number:02}.pgm")
    cells = json.loads(reproduce("ar", tmp_path, "--json"))
    table = {(c["table"].split(" (")[0], c["row"], c["column"]): c for c in cells}
    assert len(table) == 2 * 24 + 2 * 9 + 4 * 2 + 2

    data, number = load_ar(tmp_path), np.tile(np.arange(1, 27), 5)
    for name, enrolled, probed, printed in (
        ("Table 1, scarf", 7, [11, 12, 13, 24, 25, 26], 95.0),
        ("Table 2, sunglasses", 7, [8, 9, 10, 21, 22, 23], 32.0),
        ("Table 3, scarf", 4, [11, 24], 64.0),
        ("Table 3, sunglasses", 4, [8, 21], 52.5),
    ):
        train, test = (number - 1) % 13 < enrolled, np.isin(number, probed)
        model = ModularClassifier("dcva", fusion="sum")
        model.fit(data.images[train], data.labels[train], np.isin(number[train], [1, 14]))
        cell = table[f"Koc's {name}", "Sum_S", "DCVA"]
        assert cell["paper"] == printed
        assert cell["ours"] < 100
        assert cell["ours"] == pytest.approx(
            100 * model.score(data.images[test], data.labels[test])
        )


def test_ar_protocols_take_the_papers_people_and_images(monkeypatch):
    names = [f"{s}-{p:03}-{n:02}.pgm" for s in "mw" for p in range(1, 53) for n in range(1, 27)]
    session = ["bare"] * 7 + ["sunglasses"] * 3 + ["scarf"] * 3
    images = np.random.default_rng(0).integers(0, 256, (len(names), 2, 4), np.uint8)
    data = Dataset(images, [name[:5] for name in names], session * (len(names) // 13), names)
    splits, compare = [], papers.compare

    def cheaply(methods, data, split):
        splits.append([sorted(data.names[part]) for part in split])
        return compare(
            dict.fromkeys(methods, ModularClassifier(grid=(1, 1))),
            data,
            split=(split.reference, split.test),
        )

    def files(men, women, numbers):
        people = [("m", p + 1) for p in range(men)] + [("w", p + 1) for p in range(women)]
        return [f"{sex}-{p:03}-{n:02}.pgm" for sex, p in people for n in numbers]

    monkeypatch.setattr(papers, "compare", cheaply)
    papers.ar(data, {})
    bare, covered = [*range(1, 8), *range(14, 21)], [*range(8, 14), *range(21, 27)]
    assert splits == [
        [files(30, 20, numbers) for numbers in (bare, covered, [1, 14])],
        [
            files(50, 50, numbers)
            for numbers in ([1, 2, 3, 4, 14, 15, 16, 17], [8, 11, 21, 24], [1, 14])
        ],
    ]


def test_regions_runs_on_any_folder_and_adds_the_peers(tmp_path):
    pytest.importorskip("cv2")
    save_people(tmp_path / "faces", ["Ada", "Bo", "Cy"], 5, (112, 92))
    cells = json.loads(reproduce("regions", "faces", "--peers", "--json"))
    assert "3 people, 12 enrolled, 3 probed" in cells[0]["table"]
    columns = ["regions", "whole image", "robust", "lbph", "eigenfaces", "fisherfaces"]
    assert [(c["column"], c["row"]) for c in cells] == [(c, r) for c in columns for r in "ABCDE"]
    assert [c["paper"] for c in cells[4:10]] == [44.2, 97.6, 88.5, 93.8, 56.9, None]


def test_yale_b_gives_the_figures_of_an_independent_implementation(data_path):
    (table,) = papers.yale_b(load_yale_b(data_path("yaleb")), {}, data_path("baboon.png"))
    for column, expected in (
        ("LRC Prod_S", [100, 99.6, 98.7, 93.4, 76.7]),
        ("LRC Product", [100, 100, 99.8, 99.6, 93.0]),
    ):
        ours = [table.ours[f"{share}%", column] for share in range(10, 60, 10)]
        assert ours == pytest.approx(expected, abs=0.3)


def test_orl_gives_the_figures_of_an_independent_implementation(data_path):
    (table,) = papers.regions(load_orl(data_path("orl"), size=(160, 120)), {})
    clean = table.ours["A", "regions"], table.ours["A", "whole image"]
    assert clean == pytest.approx((66, 61), abs=1.3)
