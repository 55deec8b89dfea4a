"""The default method's index, on drawn faces."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import textbook_evidence
from face_sets import DEGRADATIONS, blurred, identically, jittered, shrunk
from occluface.drawing import draw_faces
from occluface.evaluation import Block, Mask, Scarf, Sunglasses
from occluface.methods.evidence import TEMPLATE_BYTES, FaceIndex, make_templates, quality_problem
from occluface.methods.threshold import default_threshold

PEOPLE = 24
FACES, LABELS = draw_faces(PEOPLE, 2)
TEMPLATES = make_templates(FACES)
PROBES, _ = draw_faces(PEOPLE, [2])
STRANGERS, _ = draw_faces(range(100, 100 + PEOPLE), 1)
CROWD_FACES, CROWD_LABELS = draw_faces(range(200, 600), 1)
CROWD = make_templates(CROWD_FACES)
THRESHOLD = default_threshold(0.01, PEOPLE)
COVERINGS = [Mask(225), Mask(25), Scarf(), Sunglasses(), Block(0.3)]


def index_of(templates=TEMPLATES, labels=LABELS, **options):
    index = FaceIndex(**options)
    index.put_many(labels.tolist(), templates)
    return index


def best(index, faces):
    found = index.search(faces, top=1)
    return np.array([f.people[0] for f in found]), np.array([f.scores[0] for f in found])


def test_cells_agree_with_the_textbook():
    noise = np.random.default_rng(0).integers(0, 256, (160, 128), np.uint8)
    for face in (FACES[0], noise, np.where(noise > 127, 255, 0).astype(np.uint8)):
        stored = textbook_evidence.stored_cells(make_templates([face])[0])
        assert_allclose(stored, textbook_evidence.cells(face), atol=0.51)


def test_score_and_shares_agree_with_the_textbook():
    # The same pose under noise: aligning gains nothing, and the mirror image earns no discount.
    rng = np.random.default_rng(0)
    face = (FACES[0] + rng.normal(0, 25, FACES[0].shape)).clip(0, 255).astype(np.uint8)
    evidence = textbook_evidence.evidence(make_templates([face])[0], TEMPLATES[0])
    finding = index_of(TEMPLATES[:1], LABELS[:1]).verify(face, 0)
    assert finding.scores[0] == pytest.approx(evidence.mean() ** 0.25, abs=1e-5)
    shares = evidence.reshape(10, 2, 8).sum(1) / evidence.sum()
    assert_allclose(finding.block_evidence, shares, atol=1e-5)


@pytest.mark.parametrize("covering", COVERINGS, ids=repr)
def test_members_match_under_a_covering_and_strangers_do_not(covering):
    people, scores = best(index_of(), covering(PROBES))
    assert_array_equal(people, range(PEOPLE))
    assert np.mean(scores >= THRESHOLD) > 0.9
    assert best(index_of(), covering(STRANGERS))[1].max() < THRESHOLD


@pytest.mark.parametrize("covering", COVERINGS, ids=repr)
def test_a_covering_is_not_an_identity(covering):
    wearers, templates = LABELS < PEOPLE // 2, TEMPLATES.copy()
    templates[wearers] = make_templates(identically(covering, FACES[wearers], 0))
    index = index_of(templates)
    assert_array_equal(best(index, identically(covering, PROBES, 0))[0], range(PEOPLE))
    assert best(index, identically(covering, STRANGERS, 0))[1].max() < THRESHOLD


@pytest.mark.parametrize(
    "change",
    [np.copy, *DEGRADATIONS.values(), *COVERINGS],
    ids=["itself", *DEGRADATIONS, *map(repr, COVERINGS)],
)
def test_an_altered_copy_of_the_enrolled_picture_matches(change):
    people, scores = best(index_of(TEMPLATES[::2], LABELS[::2]), change(FACES[::2]))
    assert_array_equal(people, range(PEOPLE))
    assert scores.min() >= THRESHOLD


def test_blur_is_not_an_identity():
    index = index_of()
    index.put(0, make_templates(blurred(FACES[:2])))
    assert 0 not in best(index, blurred(PROBES[1:]))[0]


def test_registration_finds_faces_that_lie_askew():
    askew = jittered(PROBES, 0)
    assert_array_equal(best(index_of(), askew)[0], range(PEOPLE))
    assert np.mean(best(index_of(register=False), askew)[0] == range(PEOPLE)) < 0.9


@pytest.mark.parametrize("moved", ["probes", "enrolled"])
def test_a_face_that_lies_askew_is_found_in_a_crowd(moved):
    enrolled, probes = FACES, PROBES
    if moved == "probes":
        probes = np.roll(PROBES, (9, -12), axis=(1, 2))
    else:
        enrolled = np.roll(FACES, (-12, 16), axis=(1, 2))
    index = index_of(make_templates(enrolled))
    index.put_many(CROWD_LABELS.tolist(), CROWD)
    assert_array_equal(best(index, probes)[0], range(PEOPLE))


def test_a_crowd_that_came_and_went_leaves_no_trace():
    index = index_of(CROWD, CROWD_LABELS)
    for person in CROWD_LABELS[60:]:
        index.remove(person)
    index.put_many(LABELS.tolist(), TEMPLATES)
    never = index_of()
    never.put_many(CROWD_LABELS[:60].tolist(), CROWD[:60])
    faces = jittered(np.concatenate([PROBES, STRANGERS]), 2)
    assert_array_equal(index.scores(faces), never.scores(faces))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_score_is_the_same_whoever_else_is_enrolled(size):
    few = index_of(TEMPLATES[: 2 * size], LABELS[: 2 * size])
    scores = best(few, PROBES[:size])[1]
    assert_array_equal(scores, best(index_of(), PROBES[:size])[1])
    assert scores[0] == index_of().verify(PROBES[0], 0).scores[0]
    assert scores.min() >= default_threshold(0.01, size) > best(few, STRANGERS)[1].max()


def test_the_short_list_gives_the_exhaustive_answer_whatever_top_is():
    faces, index = Scarf()(jittered(PROBES, 1)), index_of()
    index.put_many(CROWD_LABELS[:40].tolist(), CROWD[:40])
    expected = [(f.people[0], f.scores[0]) for f in index.search(faces, exhaustive=True)]
    for top in (1, 5, 100):
        assert [(f.people[0], f.scores[0]) for f in index.search(faces, top)] == expected


def test_removing_or_excluding_is_as_if_never_enrolled():
    never, index = index_of(TEMPLATES[2:], LABELS[2:]), index_of()
    assert [f[:2] for f in index.search(PROBES, exclude=0)] == [f[:2] for f in never.search(PROBES)]
    index.remove(0)
    assert_array_equal(index.scores(PROBES), never.scores(PROBES))
    with pytest.raises(KeyError):
        index.remove(0)
    with pytest.raises(KeyError):
        index.verify(PROBES[0], 0)


def test_duplicates_count_once():
    twice = index_of(TEMPLATES.repeat(2, axis=0), LABELS.repeat(2))
    assert_array_equal(twice.scores(PROBES), index_of().scores(PROBES))
    assert twice.verify(FACES[1], 0).best_image == 2


def test_an_empty_index_finds_nobody():
    (finding,) = FaceIndex().search(PROBES[:1])
    assert (finding.people, finding.scores, finding.block_evidence.any()) == ([], [], False)


def test_scores_depend_on_neither_threads_nor_batch():
    together = index_of(n_threads=2).scores(STRANGERS)
    for threads in (1, 2):
        index = index_of(n_threads=threads)
        assert_array_equal(np.vstack([index.scores([face]) for face in STRANGERS]), together)


def test_the_portable_kernels_give_the_same_bits():
    program = (
        "import pickle, sys; from occluface.methods.evidence import make_templates;"
        "index, faces = pickle.load(sys.stdin.buffer);"
        "pickle.dump((make_templates(faces), index.scores(faces)), sys.stdout.buffer)"
    )
    faces, index = np.concatenate([Mask()(PROBES[:3]), STRANGERS[:2]]), index_of()
    index.put_many(CROWD_LABELS[:40].tolist(), CROWD[:40])
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        input=pickle.dumps((index, faces)),
        env=os.environ | {"OCCLUFACE_SIMD": "portable"},
    )
    templates, scores = pickle.loads(output)
    assert_array_equal(templates, make_templates(faces))
    assert_array_equal(scores, index.scores(faces))


def test_searches_run_while_people_come_and_go():
    index = index_of()
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(best, index, PROBES) for _ in range(6)]
        while not all(search.done() for search in searches):
            index.put(999, make_templates(STRANGERS[:1]))
            index.remove(999)
    for search in searches:
        assert_array_equal(search.result()[0], range(PEOPLE))


def test_any_template_bytes_give_finite_scores():
    rng = np.random.default_rng(0)
    junk = [np.full(TEMPLATE_BYTES, value, np.uint8) for value in (0, 127, 128, 255)]
    junk += list(rng.integers(0, 256, (8, TEMPLATE_BYTES), np.uint8))
    assert np.isfinite(index_of(np.array(junk), np.arange(12) // 2).scores(PROBES[:3])).all()


def test_bad_shapes_are_value_errors():
    with pytest.raises(ValueError, match="rows of"):
        FaceIndex().put(0, TEMPLATES[:, :-1])
    with pytest.raises(ValueError, match="at least one pixel"):
        make_templates([np.zeros((0, 5), np.uint8)])


@pytest.mark.parametrize(
    ("picture", "problem"),
    [
        (np.zeros((160, 128), np.uint8), "flat"),
        (np.full((1, 1), 255, np.uint8), "flat"),
        (np.add.outer(np.arange(160), np.arange(90)).astype(np.uint8), "flat"),
        (np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8), "noise"),
        (blurred(FACES[:1], 5)[0], "blurred"),
        (Block(1)(np.zeros((1, 128, 128), np.uint8))[0], "not look like a face"),
    ],
)
def test_an_unusable_picture_is_named_and_never_matches(picture, problem):
    assert problem in quality_problem(picture)
    (finding,) = index_of().search([picture])
    assert finding.problem or finding.scores[0] < THRESHOLD


def test_small_and_covered_faces_are_usable():
    faces = [*shrunk(PROBES), *Mask()(PROBES), *Sunglasses()(PROBES)]
    assert not any(map(quality_problem, faces))


def test_a_face_under_a_patch_of_noise_is_usable():
    noise = np.random.default_rng(0).integers(0, 256, (101, 101), np.uint8)
    assert not any(finding.problem for finding in index_of().search(Block(0.5, noise)(PROBES)))


def test_the_threshold_rises_with_people_and_with_caution():
    assert default_threshold(0.05, 1) < default_threshold(0.01, 1) < default_threshold(0.01, 100)
