import random
import re
import uuid

import numpy as np
import pytest

from occluface.gallery.store import Store, StoredFace


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "team.db", "c")
    yield store
    store.database.close()


def add(store, label, pixels=b"pixels", template=b"template", eyes=None):
    face = StoredFace(np.frombuffer(pixels, np.uint8)[None], eyes)
    with store.writing():
        person = store.add_person(label)
        store.add_faces(person, [(face, template)], "m")
    return person


@pytest.mark.parametrize("label", [7, "7", 2**80, "a\0b", "\udce9", uuid.UUID(int=5), "'; drop"])
def test_a_label_comes_back_unchanged(store, label):
    [found] = store.labels([add(store, label)]).values()
    assert (found, type(found)) == (label, type(label))


def test_a_face_comes_back_unchanged(store):
    person = add(store, "Ada", eyes=((0.5, 0), (5, 0.25)))
    [face] = store.faces(person).values()
    assert (face.pixels.tobytes(), face.eyes) == (b"pixels", ((0.5, 0), (5, 0.25)))


@pytest.mark.parametrize(
    ("method", "size", "expected"), [("m", 8, b"template"), ("other", 8, None), ("m", 9, None)]
)
def test_only_templates_of_the_asked_method_and_size_are_served(store, method, size, expected):
    assert store.templates([add(store, "Ada")], method, size) == [(1, 1, expected)]


def test_changes_name_only_the_people_touched(store):
    ada, _ = add(store, "Ada"), add(store, "Bob")
    revision = store.revision()
    cy = add(store, "Cy")
    with store.writing():
        store.remove_person(ada)
    assert store.changed_since(revision) == [ada, cy]
    assert store.changed_since(store.revision()) == []
    assert store.changed_since((revision[0], revision[1] + 1)) is None
    assert store.labels([ada, cy]) == {cy: "Cy"}


def test_a_failed_transaction_leaves_nothing(store):
    def interrupted():
        with store.writing():
            store.remove_person(ada)
            raise KeyboardInterrupt

    ada = add(store, "Ada")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert store.labels([ada]) == {ada: "Ada"}


def test_no_trace_of_the_removed_survives_rebalancing(store):
    """Rows come and go in waves, so that SQLite splits and merges its pages many times."""
    rng = random.Random(0)
    enrolled, removed = {}, set()
    with store.writing():
        for step in range(6000):
            if enrolled and rng.random() < (0.3, 0.7)[step // 500 % 2]:
                person = rng.choice(list(enrolled))
                store.remove_person(person)
                removed.add(enrolled.pop(person))
            else:
                mark = b"<%05d>" % step
                face = StoredFace(np.frombuffer(mark * rng.randrange(1, 300), np.uint8)[None], None)
                person = store.add_person(mark.decode() + "x" * rng.randrange(40))
                store.add_faces(person, [(face, mark * 10)], "m")
                enrolled[person] = mark
            if step % 250 == 249:
                store.database.execute("COMMIT")
                found = set(re.findall(rb"<\d{5}>", store.database.path.read_bytes()))
                assert found == set(enrolled.values())
                store.database.execute("BEGIN")
    assert len(removed) > 2000
    assert store.database.execute("PRAGMA secure_delete") == [(1,)]
