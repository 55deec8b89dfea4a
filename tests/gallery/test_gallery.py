import dataclasses
import enum
import json
import pickle
import subprocess
import sys
import threading
import unicodedata
import uuid

import numpy as np
import pytest

from occluface import Gallery, GalleryError, ImageError, NoFaceError, RobustClassifier
from occluface.drawing import draw_faces
from occluface.methods.threshold import LOWEST_CHECKED_RATE

FLAT = np.full((160, 128), 128, np.uint8)


def test_the_enrolled_match_and_strangers_do_not(team, faces):
    match = team.identify(faces[1, 3])
    assert match
    assert (match.status, match.label, match.reason) == ("match", "Bob", None)
    assert match.candidates[0] == ("Bob", match.score)
    assert match.candidates == sorted(match.candidates, key=lambda pair: -pair[1])
    assert match.score >= match.threshold

    answers = team.identify_many(list(faces[3:, 3]))
    strangers = [answer for answer in answers if not answer]
    assert len(strangers) >= len(answers) - 1
    assert {(answer.status, answer.label) for answer in strangers} == {("unknown", None)}
    assert all(answer.score < answer.threshold and answer.candidates for answer in strangers)


def test_answers_are_plain_values(team, faces):
    match = team.identify(faces[1, 3])
    assert {type(x) for x in (match.score, match.threshold, match.candidates[-1][1])} == {float}
    assert json.loads(json.dumps(dataclasses.asdict(match)))["label"] == "Bob"


def test_it_ranks_as_the_classifier_does(team, faces):
    classifier = RobustClassifier().fit(
        faces[:3, :3].reshape(9, 160, 128), np.repeat(team.labels, 3)
    )
    best = [match.candidates[0][0] for match in team.identify_many(list(faces[:, 3]))]
    assert best == list(classifier.predict(faces[:, 3]))


def test_top_shortens_the_candidates_and_nothing_else(team, faces):
    for probe in faces[2:4, 3]:
        full = team.identify(probe, top=100)
        assert len(full.candidates) == 3
        assert team.identify(probe, top=1) == dataclasses.replace(
            full, candidates=full.candidates[:1]
        )


def test_a_batch_answers_as_single_calls_do(team, faces):
    probes = [*faces[:, 3], FLAT, *faces[:, 2]]
    assert team.identify_many(iter(probes)) == [team.identify(probe) for probe in probes]
    assert team.identify_many([]) == []
    with pytest.raises(ImageError, match=r"image 1: .*None"):
        team.identify_many([probes[0], None])


@pytest.mark.usefixtures("no_false_accepts")
def test_verify_checks_one_claim(team, faces):
    assert team.verify(faces[0, 3], "Ada").label == "Ada"
    refusal = team.verify(faces[0, 3], "Bob")
    assert (refusal.status, refusal.label) == ("unknown", None)
    assert refusal.candidates == [("Bob", refusal.score)]
    assert team.verify(FLAT, "Ada").status == "low_quality"
    with pytest.raises(KeyError, match="Zed"):
        team.verify(faces[0, 3], "Zed")


def test_an_empty_gallery_knows_nobody(faces):
    gallery = Gallery(aligned=True)
    match = gallery.identify(faces[0, 0])
    assert (match.status, match.score, match.candidates) == ("unknown", None, [])
    assert (len(gallery), gallery.labels) == (0, [])


@pytest.mark.usefixtures("no_false_accepts")
def test_one_image_of_one_person_is_enough(faces):
    gallery = Gallery(aligned=True)
    gallery.enroll("Ada", faces[0, 0])
    assert gallery.identify(faces[0, 0]).label == "Ada"
    assert gallery.identify(faces[1, 0]).status == "unknown"


def test_it_is_a_collection_of_labels(team):
    assert (len(team), team.labels, list(team)) == (3, ["Ada", "Bob", "Cy"], ["Ada", "Bob", "Cy"])
    assert "Ada" in team
    assert "ada" not in team
    assert None not in team


@pytest.mark.usefixtures("no_false_accepts")
def test_enroll_appends_drops_duplicates_and_replaces(team, faces):
    def counts(done):
        return done.added, done.duplicates, done.replaced, done.images

    before = team.identify(faces[0, 3])
    assert counts(team.enroll("Ada", faces[0, 0])) == (0, 1, 0, 3)
    assert team.identify(faces[0, 3]) == before
    assert counts(team.enroll("Ada", [faces[0, 3], faces[0, 3]])) == (1, 1, 0, 4)
    assert counts(team.enroll("Ada", faces[9, 0], replace=True)) == (1, 0, 4, 1)
    assert team.identify(faces[9, 0]).label == "Ada"
    assert not team.identify(faces[0, 0])
    assert team.labels == ["Ada", "Bob", "Cy"]


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("label", ["Ada", "Dee"])
def test_enroll_is_all_or_nothing(team, path, faces, label, replace):
    before = path.read_bytes()
    with pytest.raises(NoFaceError, match="image 1: "):
        team.enroll(label, [faces[5, 0], FLAT], replace=replace)
    with pytest.raises(ImageError, match="no images"):
        team.enroll(label, [], replace=replace)
    assert path.read_bytes() == before


@pytest.mark.usefixtures("no_false_accepts")
def test_enroll_points_out_a_look_alike(team, faces):
    assert team.enroll("Ada", faces[0, 3]).looks_like == []
    assert team.enroll("Dee", faces[3, 0]).looks_like == []
    assert team.enroll("Robert", faces[1, 3]).looks_like == ["Bob"]


def test_enroll_many_stops_at_a_bad_image_or_reports_it(faces):
    people = {"Ada": faces[0, 0], "Bob": [faces[1, 0], FLAT], "Cy": [faces[2, 0]]}
    gallery, errors = Gallery(aligned=True), []
    with pytest.raises(NoFaceError, match="image 1 of 'Bob'"):
        gallery.enroll_many(people)
    assert gallery.labels == ["Ada"]
    done = gallery.enroll_many(people, on_error=errors.append)
    assert [(each.label, each.added) for each in done] == [("Ada", 0), ("Bob", 1), ("Cy", 1)]
    assert len(errors) == 1


@pytest.mark.usefixtures("no_false_accepts")
def test_a_person_is_not_replaced_by_part_of_their_new_images(team, faces):
    errors = []
    assert (
        team.enroll_many({"Ada": [faces[9, 0], FLAT]}, replace=True, on_error=errors.append) == []
    )
    assert team.identify(faces[0, 0]).label == "Ada"


def test_removal_is_as_if_the_person_had_never_been_enrolled(team, faces):
    team.remove("Bob")
    never = Gallery(aligned=True)
    never.enroll_many({"Ada": list(faces[0, :3]), "Cy": list(faces[2, :3])})
    assert team.identify_many(list(faces[:6, 3])) == never.identify_many(list(faces[:6, 3]))
    assert team.verify(faces[1, 3], "Cy") == never.verify(faces[1, 3], "Cy")
    with pytest.raises(KeyError, match="Bob"):
        team.remove("Bob")


def test_a_large_crop_is_stored_smaller_and_still_matches(team, faces, sql):
    large = np.kron(faces[5, 0], np.ones((5, 5), np.uint8))
    team.enroll("Large", large)
    assert sql("SELECT height, width FROM faces ORDER BY id DESC LIMIT 1") == [(320, 256)]
    assert team.identify(faces[5, 0]).label == "Large"


class Role(enum.StrEnum):
    GUEST = "guest"


def test_labels_keep_their_type_across_reopening(path, faces):
    given = [7, "7", np.int64(8), np.str_("李 雷"), uuid.UUID(int=7), Role.GUEST, 0]
    expected = [7, "7", 8, "李 雷", uuid.UUID(int=7), "guest", 0]
    with Gallery(path, aligned=True) as gallery:
        gallery.enroll_many(zip(given, faces[:, 0], strict=False))
    with Gallery(path) as gallery:
        found = [match.label for match in gallery.identify_many(list(faces[:7, 0]))]
        assert all(label in gallery for label in given)
    assert [(x, type(x)) for x in found] == [(x, type(x)) for x in expected]


def test_composed_and_decomposed_accents_are_one_person(faces):
    composed, decomposed = (unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD"))
    gallery = Gallery(aligned=True)
    done = gallery.enroll_many({decomposed: faces[0, 0], composed: faces[0, 1]}, replace=True)
    assert (done[-1].images, gallery.labels) == (2, [decomposed])
    assert gallery.verify(faces[0, 0], composed).label == decomposed
    gallery.remove(composed)
    assert len(gallery) == 0


@pytest.mark.parametrize("label", [None, 1.0, True, b"Ada", ("a", 1), "", " "])
def test_other_labels_are_refused(faces, label):
    with pytest.raises((TypeError, ValueError), match="a label"):
        Gallery(aligned=True).enroll(label, faces[0, 0])


@pytest.mark.parametrize(
    "arguments",
    [
        {"mode": "a"},
        {"color": "BGR"},
        {"aligned": "yes"},
        {"n_threads": 0},
        {"false_accept_rate": 0},
        {"false_accept_rate": 1},
        {"false_accept_rate": float("nan")},
        {"false_accept_rate": "1%"},
    ],
)
def test_a_bad_argument_is_named_and_creates_no_file(path, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Gallery(path, **arguments)
    assert not path.exists()


def test_a_looser_rate_lowers_the_threshold_and_an_unchecked_one_is_refused(team, path, faces):
    with Gallery(path, false_accept_rate=0.1) as loose:
        assert loose.identify(faces[0, 3]).threshold < team.identify(faces[0, 3]).threshold
    with pytest.raises(GalleryError, match="calibrate it at that rate"):
        Gallery(path, false_accept_rate=LOWEST_CHECKED_RATE / 2)


@pytest.mark.parametrize("stored", [True, False])
def test_a_closed_gallery_says_so(path, faces, stored):
    with Gallery(path if stored else None, aligned=True) as gallery:
        gallery.enroll("Ada", faces[0, 0])
    gallery.close()
    with pytest.raises(GalleryError, match="is closed"):
        gallery.identify(faces[0, 0])


def test_identifying_loads_no_heavy_library(team, path, faces, save):
    script = """
import sys
from occluface.cli import main
main(sys.argv[1:], standalone_mode=False)
print(sorted({"cv2", "joblib", "matplotlib", "scipy", "sklearn", "tqdm"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, "identify", path, save(faces[0, 3])]
    answer, heavy = subprocess.check_output(command, text=True).splitlines()
    assert "match Ada" in answer
    assert heavy == "[]"


def test_top_changes_no_answer_among_many_people():
    people = 60
    images, labels = draw_faces(people, 1)
    gallery = Gallery(aligned=True)
    gallery.enroll_many(zip(labels, images, strict=True))
    probes = list(draw_faces(range(people - 6, people + 6), [1], covering="sunglasses")[0])
    full = gallery.identify_many(probes, top=10**30)
    assert {match.status for match in full} == {"match", "unknown"}
    assert {len(match.candidates) for match in full} == {people}
    for top in (1, 5):
        shortened = [dataclasses.replace(m, candidates=m.candidates[:top]) for m in full]
        assert gallery.identify_many(probes, top) == shortened


@pytest.mark.usefixtures("no_false_accepts")
def test_a_large_gallery_tries_only_the_first_image_for_look_alikes(team, faces, monkeypatch):
    assert team.enroll("Dee", [faces[3, 0], faces[1, 3]]).looks_like == ["Bob"]
    monkeypatch.setattr("occluface.gallery.enrolment._LOOK_ALIKE_PAIRS", len(team))
    assert team.enroll("Eve", [faces[0, 3], faces[2, 3]]).looks_like == ["Ada"]


@pytest.mark.parametrize(
    "call",
    [
        lambda gallery, images: gallery.enroll_many(enumerate([FLAT, *images])),
        lambda gallery, images: gallery.enroll_many(enumerate(images)),
        lambda gallery, images: gallery.calibrate(0.1, enumerate([FLAT, *images])),
        lambda gallery, images: gallery.identify_many(images, top=0),
    ],
    ids=["bad image", "read-only", "calibrate", "identify"],
)
def test_no_thread_outlives_an_error(team, path, faces, call):
    with (
        Gallery(path, "r", n_threads=2) as gallery,
        pytest.raises((GalleryError, ValueError)) as _held,  # its traceback keeps the frames alive
    ):
        call(gallery, list(faces.reshape(-1, 160, 128)))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("occluface")]


def test_a_wrong_kind_of_argument_is_explained(team, faces):
    for images in ([faces[0, 0], faces[1, 0]], ["a.jpg", "b.jpg"]):
        with pytest.raises(ImageError, match="expected one image, got a list of 2"):
            team.identify(images)
    for people in ("people/", ["a.jpg"]):
        with pytest.raises(TypeError, match="got a str in place of a pair"):
            team.enroll_many(people)
    with pytest.raises(TypeError, match="open its file in each process"):
        pickle.dumps(team.identify)
    with pytest.raises(GalleryError, match="path is empty"):
        Gallery("")


def test_sqlites_name_for_memory_writes_no_file(faces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Gallery(":memory:", aligned=True) as gallery:
        gallery.enroll("Ada", faces[0, 0])
    assert not list(tmp_path.iterdir())
