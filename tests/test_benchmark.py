import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from occluface import ModularClassifier, RegionClassifier, _core
from occluface.benchmark import timing
from occluface.benchmark.baselines import NumpyModular, NumpyRegions
from occluface.benchmark.workloads import draw_workload
from occluface.cli import main
from occluface.methods.fusion import RULES
from occluface.methods.modular import METHODS
from occluface.methods.regions import METRICS


@pytest.fixture(scope="module", params=["even", "uneven"])
def work(request):
    images, labels, probes = draw_workload(7, 4, (63, 50), 20)
    some = np.random.default_rng(0).permutation(28)[: 28 if request.param == "even" else 17]
    return images[some], labels[some], probes


@pytest.mark.parametrize("method", METHODS)
def test_the_modular_baseline_does_the_same_work(method, work):
    images, labels, probes = work
    ours, baseline = (
        model(method).fit(images, labels) for model in (ModularClassifier, NumpyModular)
    )
    assert_array_equal(baseline.selected_blocks(probes), ours.selected_blocks(probes))
    assert_allclose(
        baseline.block_distances(probes), ours.block_distances(probes), rtol=0.01, atol=0.5
    )
    for rule in RULES:
        ours.fusion = baseline.fusion = rule
        assert np.mean(baseline.predict(probes) == ours.predict(probes)) >= 0.95  # float32 ties


@pytest.mark.parametrize("metric", METRICS)
def test_the_region_baseline_does_the_same_work(metric, work):
    images, labels, probes = work
    ours, baseline = (
        model(metric=metric).fit(images, labels) for model in (RegionClassifier, NumpyRegions)
    )
    assert_array_equal(baseline.predict(probes), ours.predict(probes))


def test_calls_take_turns_and_each_turn_drops_its_first_call(monkeypatch):
    log = []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: sum(seconds for _, seconds in log))

    def call(name, seconds):
        cold = not log or log[-1][0] != name
        log.append((name, seconds + cold))

    times = timing.side_by_side({"a": lambda: call("a", 1), "b": lambda: call("b", 9)}, seconds=12)
    assert "".join(name for name, _ in log) == "aaab" * 3
    assert times == {"a": (1, 1, 1), "b": (10, 10, 10)}


def bench(*options):
    result = CliRunner().invoke(
        main, ["bench", "--people=3", "--images=2", "--threads=1", "--seconds=0", *options]
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def test_bench_times_each_method_beside_its_peer():
    pytest.importorskip("cv2")
    report = json.loads(bench("--json"))
    results = report["results"]
    assert (report["kernel"], report["threads"]) == (_core.simd_level(), 1)
    assert [result["name"] for result in results[::2]] == ["robust", *METHODS, "regions"]
    for ours, peer in zip(results[::2], results[1::2], strict=True):
        assert ours["times_as_fast"] == pytest.approx(
            ours["probes_per_second"] / peer["probes_per_second"]
        )
        assert 0 < ours["median_seconds"] <= ours["p99_seconds"]
        assert min(ours["model_bytes"], peer["model_bytes"]) > 0


def test_bench_needs_no_opencv(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    table = bench()
    assert "robust" in table
    assert "regions in NumPy" in table
    assert "LBPH" not in table
