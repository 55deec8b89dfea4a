"""Real processes, threads, forks, kills, full disks and read-only mounts."""

import multiprocessing
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from occluface import Gallery, GalleryError
from occluface.gallery import database

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def start(work, *arguments):
    child = FORK.Process(target=work, args=arguments, daemon=True)
    child.start()
    return child


def finish(*children):
    for child in children:
        child.join(60)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(children)


def test_a_kill_at_any_moment_loses_no_call_that_returned(path, faces, sql):
    def step(label):
        """Enrols `label`, or removes an earlier one."""
        return ("remove", label - 2) if label % 3 == 2 else ("enroll", label)

    def write_for_ever(report):
        gallery = Gallery(path, aligned=True)
        os.write(report, b".")
        for action, label in map(step, count()):
            if action == "enroll":
                gallery.enroll(label, list(faces[label % 24]))
            else:
                gallery.remove(label)
            os.write(report, b".")

    def after(calls):
        steps = list(map(step, range(calls)))
        return [label for _, label in steps if ("remove", label) not in steps]

    rng, interrupted = random.Random(0), 0
    journal = path.with_name(f"{path.name}-journal")
    for attempt in range(20):
        reader, writer = os.pipe()
        child = start(write_for_ever, writer)
        os.close(writer)
        with os.fdopen(reader, "rb") as reports:
            returned = len(reports.read(1 + attempt % 4)) - 1
            deadline = time.monotonic() + 5
            while attempt % 2 and not journal.exists() and time.monotonic() < deadline:
                pass  # every other kill is aimed into a transaction
            time.sleep(rng.uniform(0, 0.001 if attempt % 2 else 0.01))
            child.kill()
            child.join()
            returned += len(reports.read())
        interrupted += journal.exists()
        assert child.exitcode == -signal.SIGKILL
        with Gallery(path, "r") as gallery:
            assert gallery.labels in (after(returned), after(returned + 1))
        assert sql("PRAGMA integrity_check") == [("ok",)]
        assert sql("SELECT count(*) FROM faces GROUP BY person HAVING count(*) != 4") == []
        for file in path.parent.iterdir():
            file.unlink()
    assert interrupted


def test_two_processes_create_and_enrol_at_once(path, faces):
    together = FORK.Barrier(2)

    def enrol(people):
        together.wait()
        with Gallery(path, aligned=True) as gallery:
            for person in people:
                gallery.enroll(person, faces[person, 0])
                gallery.enroll("Shared", faces[person, 1])

    finish(start(enrol, range(10)), start(enrol, range(10, 20)))
    with Gallery(path) as gallery:
        assert sorted(gallery, key=str) == sorted([*range(20), "Shared"], key=str)
        assert gallery.enroll("Shared", faces[0, 1]).images == 20


@pytest.mark.usefixtures("no_false_accepts")
def test_another_process_is_seen_at_the_next_call(team, path, faces):
    def change():
        with Gallery(path) as gallery:
            gallery.remove("Ada")
            gallery.enroll("Dee", faces[3, 0])
            gallery.enroll("Bob", faces[4, 0], replace=True)
            gallery.remove("Cy")
            gallery.enroll("Cy", faces[5, 0])

    probes = list(faces[:6, 0])
    team.identify_many(probes)
    finish(start(change))
    answers = team.identify_many(probes)
    assert [match.label for match in answers] == [None, None, None, "Dee", "Bob", "Cy"]
    assert answers == Gallery(path, "r").identify_many(probes)
    assert "Cy" in team


def churn(gallery, faces, stop):
    """Gives the label "Guest 5" only ever to person 5, and so on."""
    for person in count():
        gallery.enroll(f"Guest {5 + person % 10}", faces[5 + person % 10, 0])
        gallery.remove(f"Guest {5 + person % 10}")
        if stop.is_set():
            return


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.usefixtures("no_false_accepts")
def test_threads_search_while_others_enrol_and_remove(path, faces, stored):
    gallery, stop = Gallery(path if stored else None, aligned=True), threading.Event()
    gallery.enroll("Ada", faces[0, 0])

    def search():
        for turn in range(100):
            guest = 5 + turn % 10
            ada, other = gallery.identify_many([faces[0, 0], faces[guest, 0]])
            assert ada.label == gallery.verify(faces[0, 0], "Ada").label == "Ada"
            assert other.label in (None, f"Guest {guest}")
            assert len(ada.candidates) == len(other.candidates) <= 2

    with gallery, ThreadPoolExecutor(3) as pool:
        writer = pool.submit(churn, gallery, faces, stop)
        searches = [pool.submit(search) for _ in range(2)]
        errors = [future.exception() for future in searches]
        stop.set()
        assert [*errors, writer.exception()] == [None] * 3


@pytest.mark.parametrize("stored", [True, False])
def test_a_child_forked_at_any_moment_can_search_and_enrol(path, faces, stored):
    gallery, stop = Gallery(path if stored else None, aligned=True), threading.Event()
    gallery.enroll("Ada", list(faces[0]))

    def work(label):
        assert [match.label for match in gallery.identify_many(list(faces[0]))] == ["Ada"] * 4
        gallery.enroll(label, list(faces[16 + label]))
        assert gallery.identify(faces[16 + label, 0]).label == label

    with gallery, ThreadPoolExecutor(1) as pool:
        writer = pool.submit(churn, gallery, faces, stop)
        try:
            finish(*[start(work, label) for label in range(6)])
        finally:
            stop.set()
        writer.result()
        assert set(gallery) == ({"Ada", *range(6)} if stored else {"Ada"})


def test_a_writer_waits_for_a_lock_but_not_for_ever(team, path, faces, monkeypatch):
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        release = threading.Timer(0.3, other.rollback)
        release.start()
        team.remove("Ada")
        release.join()
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(database, "BUSY_SECONDS", 0.2)
        with pytest.raises(GalleryError, match="locked by another process"):
            team.remove("Bob")
    assert team.labels == ["Bob", "Cy"]


def with_mount(mount, folder, script):
    """Runs a Python script in a private mount namespace, and returns its lines."""
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if sys.platform != "linux" or subprocess.run([*shell, mount, folder], check=False).returncode:
        pytest.skip("needs a mount namespace")
    command = [*shell, f'{mount} && exec "$@"', folder, sys.executable, "-c", script, folder]
    return subprocess.check_output(command, text=True).splitlines()


def test_a_full_disk_loses_nothing(path):
    script = """
import sys
from pathlib import Path
from occluface import Gallery, GalleryError
from occluface.drawing import draw_faces

faces, _ = draw_faces(40, 1)
path, ballast = Path(sys.argv[1], "team.db"), Path(sys.argv[1], "ballast")
ballast.write_bytes(bytes(200_000))
gallery = Gallery(path, aligned=True)
try:
    for person, face in enumerate(faces):
        gallery.enroll(person, face)
except GalleryError as error:
    print(error)
assert person > 0 and gallery.labels == Gallery(path).labels == list(range(person))
assert gallery.identify(faces[0]).label == 0
ballast.unlink()
gallery.remove(0)
print(gallery.enroll(person, face).added)
"""
    error, added = with_mount('mount -t tmpfs -o size=600k none "$0"', path.parent, script)
    assert "the disk is full" in error
    assert added == "1"


@pytest.mark.parametrize("outdated", [False, True])
def test_on_a_read_only_mount_only_writes_fail(team, path, faces, save, sql, outdated):
    if outdated:
        sql("UPDATE faces SET method = 'old'")
    script = f"""
from occluface import Gallery, GalleryError
from occluface.cli import main

path, probe = {str(path)!r}, {str(save(faces[0, 3]))!r}
gallery = Gallery(path)
try:
    gallery.remove("Ada")
except GalleryError as error:
    print(error)
print(gallery.identify(probe).label)
main(["verify", path, probe, "Ada"], standalone_mode=False)
print(main(["enroll", path, "Dee", probe], standalone_mode=False))
"""
    error, label, verified, status = with_mount('mount --bind -o ro "$0" "$0"', path.parent, script)
    assert "read-only" in error
    assert (label, verified.split()[:2], status) == ("Ada", ["match", "Ada"], "2")
