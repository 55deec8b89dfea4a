"""The file: how it is made, each way it can be wrong, and what it keeps and forgets."""

import os
import shutil
import sqlite3
import stat
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from occluface import Gallery, GalleryError
from occluface.gallery.faces import METHOD

FIXTURES = Path(__file__).parent / "format-1"


def test_only_its_owner_can_read_the_file(path):
    Gallery(path).close()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_empty_file_becomes_a_private_gallery(path):
    path.touch(0o644)
    with pytest.raises(GalleryError, match="is empty"):
        Gallery(path, "w")
    Gallery(path).close()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["a b?mode=memory#%41.db", "команда.db", "./:memory:"])
def test_any_file_name_is_taken_literally(tmp_path, monkeypatch, faces, name):
    monkeypatch.chdir(tmp_path)
    with Gallery(name, aligned=True) as gallery:
        monkeypatch.chdir(tmp_path.parent)
        gallery.enroll("Ada", faces[0, 0])
    assert [file.name for file in tmp_path.iterdir()] == [name.removeprefix("./")]
    assert Gallery(tmp_path / name, "r").labels == ["Ada"]


def test_a_reopened_gallery_gives_the_same_answers(team, path, faces):
    with Gallery(path, "r") as reopened:
        assert reopened.aligned
        assert reopened.identify_many(list(faces[:6, 3])) == team.identify_many(list(faces[:6, 3]))


def test_identifying_leaves_no_trace(team, path, faces):
    before = path.read_bytes()
    team.identify(faces[0, 3])
    team.verify(faces[5, 3], "Ada")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_conflicting_aligned_is_refused(team, path, tmp_path, cli, faces, save):
    with pytest.raises(GalleryError, match="gallery of aligned face crops, not of photos"):
        Gallery(path, aligned=False)
    Gallery(tmp_path / "photos.db").close()
    result = cli("enroll", tmp_path / "photos.db", "A", save(faces[0, 0]), "--aligned", status=2)
    assert "gallery of photos" in result.stderr


def test_mode_r_refuses_every_change(team, path, faces):
    with Gallery(path, "r") as gallery:
        for change in (
            lambda: gallery.enroll("Dee", faces[3, 0]),
            lambda: gallery.remove("Ada"),
            gallery.reset_calibration,
        ):
            with pytest.raises(GalleryError, match="mode='r'"):
                change()
    assert len(team) == 3


def every_command(picture):
    """The arguments around the gallery's path. Only the first command may create it."""
    return [
        ("enroll", "Dee", picture, "--aligned"),
        ("identify", picture),
        ("verify", picture, "Ada"),
        ("remove", "Ada"),
        ("list",),
        ("calibrate",),
    ]


def test_a_mistyped_path_creates_nothing(path, cli, faces, save):
    for mode in "rw":
        with pytest.raises(GalleryError, match="does not exist"):
            Gallery(path, mode)
    enroll, *others = every_command(save(faces[0, 0]))
    for command, *arguments in others:
        assert f"{path} does not exist" in cli(command, path, *arguments, status=2).stderr
    lost = path.parent / "missing" / "team.db"
    with pytest.raises(GalleryError, match="its folder does not exist"):
        Gallery(lost)
    assert "its folder does not exist" in cli("enroll", lost, *enroll[1:], status=2).stderr
    assert list(path.parent.iterdir()) == []


def run_sql(*statements):
    def spoil(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript(";".join(statements))

    return spoil


def another_database(path):
    path.unlink()
    run_sql("PRAGMA journal_mode = WAL", "CREATE TABLE people (name)")(path)


def folder(path):
    path.unlink()
    path.mkdir()


def pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (folder, "is a folder"),
        (pipe, "is a device or a pipe"),
        (lambda path: path.write_text("Ada, Bob, Cy\n" * 20), "is not a gallery"),
        (lambda path: path.write_text("\n"), "is not a gallery"),
        (another_database, "is not a gallery"),
        (lambda path: os.truncate(path, 50), "truncated"),
        (lambda path: os.truncate(path, 4096 * 12), "truncated"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "truncated"),
        (run_sql("PRAGMA user_version = 2"), "from a newer release"),
        (run_sql("DROP TABLE people"), "damaged"),
        (run_sql("DELETE FROM gallery"), "damaged"),
        (run_sql("UPDATE people SET kind = 'pickle'"), "damaged"),
        (run_sql("UPDATE people SET label = x'ff'"), "damaged"),
        (run_sql("UPDATE people SET label = 3"), "damaged"),
        (run_sql("UPDATE faces SET person = 'x'"), "damaged"),
        (run_sql("INSERT INTO calibration VALUES ('x', 0.01, 3, -1, 1)"), "damaged"),
        (run_sql("INSERT INTO calibration VALUES ('x', 0.01, 3, 'low', 1)"), "damaged"),
    ],
)
def test_a_wrong_file_is_named_and_left_untouched(team, path, cli, faces, save, spoil, cause):
    team.close()
    spoil(path)
    before = path.is_file() and path.read_bytes()
    for mode in "rwc":
        with pytest.raises(GalleryError, match=cause):
            Gallery(path, mode)
    for command, *arguments in every_command(save(faces[3, 0])):
        assert cause in cli(command, path, *arguments, status=2).stderr
    assert (path.is_file() and path.read_bytes()) == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [
        "height = 1e9",
        "height = -1",
        "height = 0, pixels = x''",
        "pixels = 'text'",
        "x1 = 5",
        "x1 = 5, y1 = 5, x2 = 5, y2 = 5",
        "x1 = 5, y1 = 5, x2 = 1e12, y2 = 5",
    ],
)
def test_a_damaged_face_is_refused_when_it_is_needed(team, path, sql, damage):
    sql(f"UPDATE faces SET method = 'old', {damage}")
    with pytest.raises(GalleryError, match="is damaged"):
        Gallery(path)


@pytest.mark.parametrize(
    "damage", ["method = 'old', template = zeroblob(length(template))", "template = x'00'"]
)
def test_templates_are_only_a_cache(team, path, faces, sql, damage):
    expected, templates = team.identify(faces[0, 3]), sql("SELECT method, template FROM faces")
    sql(f"UPDATE faces SET {damage}")
    before = path.read_bytes()
    assert Gallery(path, "r").identify(faces[0, 3]) == expected
    assert path.read_bytes() == before
    assert Gallery(path, "w").identify(faces[0, 3]) == expected
    assert sql("SELECT method, template FROM faces") == templates


def test_a_gallery_in_format_1_opens(path, sql):
    """Drawn people: two from crops, one from a photo, one removed, and a calibration.

    Never regenerate this file. It stands for users' galleries, made by an earlier method.
    """
    shutil.copy(FIXTURES / "gallery.db", path)
    with Image.open(FIXTURES / "probes.png") as strip:
        probes = [strip.crop((128 * i, 0, 128 * (i + 1), 160)) for i in range(3)]
    for mode in "rwr":  # rebuilt in memory, rebuilt in the file, and read back
        with Gallery(path, mode) as gallery:
            best = [match.candidates[0][0] for match in gallery.identify_many(probes)]
            assert best == gallery.labels == ["Zoë", 7, uuid.UUID(int=42)]
    assert sql("SELECT DISTINCT method FROM faces") == [(METHOD,)]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("replace", [False, True])
def test_what_is_erased_is_not_in_the_file_or_beside_it(team, path, faces, sql, journal, replace):
    team.enroll("Wilhelmina", list(faces[5]))
    team.enroll("Dee", faces[3, 0])
    blobs = [
        blob for row in sql("SELECT pixels, template FROM faces WHERE person = 4") for blob in row
    ]
    kept = b"".join(
        b for row in sql("SELECT pixels, template FROM faces WHERE person != 4") for b in row
    )
    pieces = [blob[i : i + 64] for blob in blobs for i in range(0, len(blob) - 64, 1000)]
    pieces = [piece for piece in pieces if len(set(piece)) > 8 and piece not in kept]

    def traces():
        everything = b"".join(file.read_bytes() for file in path.parent.iterdir())
        return sum(piece in everything for piece in pieces), b"Wilhelmina" in everything

    assert traces() >= (max(0.9 * len(pieces), 50), True)
    sql(f"PRAGMA journal_mode = {journal}")
    if replace:
        team.enroll("Wilhelmina", faces[6, 0], replace=True)
    else:
        team.remove("Wilhelmina")
    assert traces() == (0, replace)


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's count of bytes")
def test_a_change_writes_no_more_in_a_large_gallery(team, faces):
    def written():
        return int(Path("/proc/self/io").read_text().split()[3])

    def cost():
        start = written()
        team.enroll("Guest", faces[23, 0])
        team.remove("Guest")
        return written() - start

    small = cost()
    team.enroll_many((person, list(faces[person % 20])) for person in range(100))
    assert 0 < cost() < 1.3 * small


@pytest.mark.usefixtures("no_false_accepts")
def test_a_restored_backup_or_a_deleted_file_is_noticed(team, path, faces, tmp_path):
    backup = shutil.copy(path, tmp_path / "backup.db")
    with Gallery(backup) as other:  # the two histories now have the same length
        other.enroll("Eve", faces[4, 0])
    team.enroll("Dee", faces[3, 0])
    assert team.identify(faces[3, 0]).label == "Dee"
    backup.replace(path)
    assert [match.label for match in team.identify_many(list(faces[3:5, 0]))] == [None, "Eve"]
    path.unlink()
    with pytest.raises(GalleryError, match="does not exist"):
        team.identify(faces[0, 0])
