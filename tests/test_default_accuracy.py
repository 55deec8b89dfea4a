"""What the default method must reach on real faces. benches/ measures the same at more length."""

import numpy as np
import pytest

import default_accuracy as measure
import default_strangers
from default_accuracy import Faces, Trial
from occluface.evaluation import Block


@pytest.fixture(scope="module")
def root(data_path):
    for name in ("yaleb", "orl"):
        data_path(name)
    return data_path("baboon.png").parent


@pytest.fixture(scope="module")
def yale(root):
    return measure.yale_b(root)


@pytest.fixture(scope="module")
def orl(root):
    return measure.orl(root)


def test_the_table(root, yale, orl):
    found = dict(measure.table(root, yale, orl, seeds=1))
    goals = {
        "Yale B, 50% covered": 100,
        "Yale B, 80% covered": 99,
        "Yale B, 90% covered": 85,
        "Yale B, 30% covered, askew": found["Yale B, 30% covered"] - 3,
        "Yale B, subset 5": 96.5,
        "ORL, clean": 97.5,
        "ORL, white mask": 95,
        "ORL, black mask": 95,
    }
    assert {name: found[name] for name, goal in goals.items() if found[name] < goal} == {}


def test_a_covering_is_not_an_identity(root, orl):
    assert max(loss for _, loss in measure.shared_coverings(root, orl)) <= 3


def test_blur_is_not_an_identity(orl):
    assert max(taken for _, taken in measure.blurred_enrolment(orl, step=10)) <= 2


def test_one_image_is_no_worse_off_beside_seven(orl):
    trial = Trial("ORL", orl.data, range(1, 8), range(8, 11))
    assert max(loss for _, loss in measure.fairness(trial, trial.probes.images)) <= 2


def test_poor_pictures_cost_little(orl):
    allowed = {"ORL, JPEG quality 30": 5, "ORL, 48×40": 8}
    assert [name for name, loss in measure.degraded(orl) if loss > allowed.get(name, 2)] == []


@pytest.mark.parametrize("size", [1, 3, 20])
@pytest.mark.parametrize("name", ["yale", "orl"])
def test_strangers_are_refused(root, name, size, request):
    camera = default_strangers.Camera(request.getfixturevalue(name), root)
    assert np.mean(camera.margins(400, size) >= 0) <= 0.02


def test_members_are_matched(root, yale, orl):
    covered = Faces(Block(0.3, root / "baboon.png")(yale.probes.images), yale.probes.people)
    assert default_strangers.matched(yale.subsets(range(1, 2)), covered, splits=2) >= 90
    assert default_strangers.matched(orl.enrolled, orl.probes, splits=4) >= 85
