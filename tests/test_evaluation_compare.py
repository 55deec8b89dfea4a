import csv
import json
from itertools import product
from pathlib import Path
from typing import ClassVar

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from occluface import ModularClassifier, RegionClassifier, RobustClassifier
from occluface.drawing import draw_faces
from occluface.errors import ImageError
from occluface.evaluation import (
    Block,
    Dataset,
    Mask,
    compare,
    fixed_split,
    plot,
    random_split,
    summarize,
    trials,
    write_csv,
    write_json,
)
from occluface.methods.fusion import RULES

OCCLUSIONS = {"bare": None, "block": Block(0.5)}


@pytest.fixture(scope="module")
def data():
    faces, people = draw_faces(6, 4, (40, 32))
    return Dataset(faces, [f"p{person}" for person in people])


def untimed(rows):
    return [{key: row[key] for key in row if not key.endswith("seconds")} for row in rows]


class Spy(BaseEstimator):
    """Keeps what it is shown, and then spoils it."""

    seen: ClassVar = []

    def fit(self, X, y):
        self.label_ = y[0]
        return self

    def predict(self, X):
        self.seen.append(X.copy())
        X[:] = 0
        return [self.label_] * len(X)


@pytest.mark.parametrize(
    "method",
    [
        ModularClassifier(),
        RegionClassifier(),
        RobustClassifier(),
        KNeighborsClassifier(1),
        make_pipeline(PCA(5, random_state=0), SVC(decision_function_shape="ovo")),
    ],
    ids=lambda method: type(method).__name__,
)
def test_rows_hold_what_fitting_and_predicting_by_hand_gives(data, method):
    rows = compare({"m": method}, data, OCCLUSIONS, seeds=[3])
    train, test, _ = random_split(data, seed=3)
    ours = hasattr(method, "person_scores")
    shaped = (lambda X: X) if ours else (lambda X: X.reshape(len(X), -1).astype(np.float64))
    model = clone(method).fit(shaped(data.images[train]), data.labels[train])
    probes = np.concatenate([data.images[test], Block(0.5)(data.images[test], 3)])
    assert [row["predicted"] for row in rows] == model.predict(shaped(probes)).tolist()
    assert [row["probe"] for row in rows] == test.tolist() * 2
    assert [row["occlusion"] for row in rows] == ["bare"] * 12 + ["block"] * 12
    assert all(row["correct"] == (row["predicted"] == data.labels[row["probe"]]) for row in rows)


def test_ranks_and_scores_follow_the_persons_scores(data):
    method, (train, test, _) = ModularClassifier(), random_split(data)
    rows = compare([method], data, [Block(0.8)])
    method.fit(data.images[train], data.labels[train])
    scores = method.person_scores(Block(0.8)(data.images[test], 0))
    order = method.classes_[np.argsort(-scores)].tolist()
    ranks = [best.index(row["label"]) + 1 for best, row in zip(order, rows, strict=True)]
    assert [row["rank"] for row in rows] == ranks
    assert max(ranks) > 2
    assert [row["score"] for row in rows] == scores.max(axis=1).tolist()


def test_two_people_are_ranked_from_one_decision_value():
    rows = compare([SVC()], draw_faces(2, 6, (20, 16)), [Block(0.9)])
    assert [row["rank"] for row in rows] == [2 - row["correct"] for row in rows]
    assert {type(row["label"]) for row in rows} == {int}


def test_every_method_gets_identical_probes(data):
    Spy.seen.clear()
    rows = compare([Spy(), Spy()], data, [Mask()], seeds=[0, 1])
    first, other_seed, second, _ = Spy.seen
    np.testing.assert_array_equal(first, second)
    assert first.shape == (12, 40 * 32)
    assert (first != other_seed).any()
    assert [line["method"] for line in summarize(rows)] == ["Spy()", "Spy() #2"]
    assert {(row["rank"], row["score"]) for row in rows} == {(None, None)}


@pytest.mark.parametrize("selections", [["adaptive"], ["none"], ["none", "adaptive"]])
def test_fusion_rules_share_their_distances_and_answer_as_alone(data, monkeypatch, selections):
    methods = [ModularClassifier(selection=s, fusion=f) for s, f in product(selections, RULES)]
    alone = [row for method in methods for row in compare([method], data, [Mask(20)])]
    batches, block_distances = [], ModularClassifier.block_distances

    def counted(self, X, *args):
        batches.append(len(X))
        return block_distances(self, X, *args)

    monkeypatch.setattr(ModularClassifier, "block_distances", counted)
    monkeypatch.setattr(trials, "_DISTANCES_AT_ONCE", 5 * 20 * 6)
    assert untimed(compare(methods, data, [Mask(20)])) == untimed(alone)
    assert batches == [5, 5, 2]


def test_the_reference_images_reach_the_selector(data):
    split = fixed_split(data, data.subsets <= 2, data.subsets > 2, reference=[4])
    model = ModularClassifier().fit(
        data.images[split.train], data.labels[split.train], split.train == 4
    )
    scores = [row["score"] for row in compare([model], data, split=split)]
    assert scores == model.person_scores(data.images[split.test]).max(axis=1).tolist()
    assert scores != [row["score"] for row in compare([model], data, split=split[:2])]


def test_strangers_are_probed_but_never_enrolled(data):
    rows = compare([ModularClassifier()], data, strangers=1 / 3)
    strangers = {row["label"] for row in rows if not row["enrolled"]}
    assert len(strangers) == 2
    assert not strangers & {row["predicted"] for row in rows}
    (summary,) = summarize(rows)
    assert (summary["probes"], summary["stranger_probes"]) == (8, 4)


def test_only_the_default_method_takes_mixed_sizes():
    images = [*draw_faces(3, [0, 1])[0], *draw_faces(3, [2], (120, 96))[0]]
    data = Dataset(images, [0, 0, 1, 1, 2, 2, 0, 1, 2])
    assert all(row["correct"] for row in compare([RobustClassifier()], data, [None, Mask()]))
    with pytest.raises(ImageError, match=r"lrc needs .* 6 has shape \(120, 96\) and 0 has \(160"):
        compare({"lrc": ModularClassifier()}, data)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ([], {}, "methods must be a list or dict"),
        ([SVC], {}, "SVC is not a classifier"),
        ([SVC()], {"seeds": 3}, r"such as range\(3\)"),
        ([SVC()], {"seeds": []}, "at least one seed"),
        ([SVC()], {"strangers": 0.01}, "0 of 6 people strangers"),
        ([SVC()], {"split": 4}, "no image is left to probe"),
        ([ModularClassifier(), ModularClassifier(selection="all")], {}, "selection must be"),
        ([ModularClassifier(), ModularClassifier(fusion="mean")], {}, "must be one of"),
    ],
)
def test_bad_requests_are_refused(data, methods, options, message):
    with pytest.raises(ValueError, match=message):
        compare(methods, data, **options)


def test_a_dask_cluster_gives_the_same_rows_and_each_worker_gets_the_data_once():
    distributed = pytest.importorskip("distributed")
    images = np.random.default_rng(0).integers(0, 256, (80, 250, 200), np.uint8)
    data = Dataset(images, np.arange(80) % 20)
    grid = ([ModularClassifier(), ModularClassifier(method="cva")], data, OCCLUSIONS, range(4))

    def count_incoming_bytes(dask_worker):
        from tornado.iostream import IOStream

        read_into, dask_worker.bytes_read = IOStream.read_into, 0

        def counted(self, buffer, *args):
            dask_worker.bytes_read += len(buffer)
            return read_into(self, buffer, *args)

        IOStream.read_into = counted

    def report(dask_worker):
        return dask_worker.bytes_read, dask_worker.state.executed_count

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with distributed.Client(n_workers=2, threads_per_worker=1, processes=True, **local) as client:
        client.run(count_incoming_bytes)
        with joblib.parallel_config(backend="dask", scatter=[data.images]):
            rows = compare(*grid)
        workers = list(client.run(report).values())
    assert untimed(rows) == untimed(compare(*grid))
    assert [round(received / images.nbytes, 1) for received, _ in workers] == [1, 1]
    assert all(tasks > 0 for _, tasks in workers)


def test_a_plot_of_nothing_is_refused():
    with pytest.raises(ValueError, match="no rows"):
        plot([])


def test_labels_stay_text_in_csv_and_json(tmp_path):
    labels = ["=1+1", "<b>", "../x", "'; drop", 'a,"b"\nc', "李"]
    faces, people = draw_faces(6, 2, (20, 16))
    rows = compare([ModularClassifier()], (faces, np.array(labels)[people]))
    write_json(rows, tmp_path / "rows.json")
    assert json.loads((tmp_path / "rows.json").read_text()) == rows
    write_csv(rows, tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert [row["label"] for row in written] == ["'=1+1", *labels[1:]]
    assert [float(row["score"]) for row in written] == [row["score"] for row in rows]


def test_the_plot_shows_the_summarys_figures_and_takes_any_name(data, tmp_path):
    pytest.importorskip("matplotlib")
    rows = compare({r"$\no$": ModularClassifier(), "_spy": Spy()}, data, OCCLUSIONS, strangers=0.5)
    figure = plot(rows)
    figure.savefig(tmp_path / "plot.png")
    bars, matches, detections = figure.axes
    heights = [bar.get_height() for bar in bars.patches]
    assert heights == [100 * summary["accuracy"] for summary in summarize(rows)]
    assert matches.lines[0].get_ydata()[0] == pytest.approx(heights[1])
    assert detections.lines[0].get_ydata()[-1] == pytest.approx(heights[1])
    assert len(figure.legends[0].get_texts()) == 2


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[1] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[0]) == (9, "robust bare 100.0%")


@pytest.mark.parametrize("occluder", ["mask", Mask, lambda x, rng: x[:1], lambda x, rng: None])
def test_what_is_not_an_occluder_is_named(occluder):
    with pytest.raises(ValueError, match=r"odd is not an occluder|occluder odd must return"):
        compare([ModularClassifier()], draw_faces(2, 2, (40, 32)), {"odd": occluder})
