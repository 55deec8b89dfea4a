import os
import signal
import subprocess
import sys
import termios
import unicodedata
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from occluface import Gallery


@pytest.fixture
def people(faces, save, tmp_path):
    """A folder for each of Ada and Zoë, with the clutter of a real one."""
    for person, name in enumerate(["Ada", unicodedata.normalize("NFD", "Zoë")]):
        for image in range(3):
            save(faces[person, image], f"people/{name}/{image}.PNG")
    folder = tmp_path / "people"
    for name in [".DS_Store", "notes.txt", "Ada/._0.PNG", "Ada/Thumbs.db"]:
        (folder / name).write_text("clutter")
    save(faces[5, 0], "people/.thumbnails/0.png")
    (folder / "Nobody").mkdir()
    return folder


@pytest.mark.usefixtures("no_false_accepts")
def test_a_folder_for_each_person(cli, path, people, faces, save):
    result = cli("enroll", path, people, "--aligned")
    assert result.stdout.splitlines()[0] == "Ada: added 3, now 3 in all"
    assert result.stderr == "Skipped 3 other files or folders.\n"
    assert cli("verify", path, save(faces[1, 3]), "Zoë").stdout.startswith("match Zo")
    again = cli("enroll", path, people, "--json").json
    assert [(each["added"], each["duplicates"]) for each in again] == [(0, 3), (0, 3)]


def test_a_corrupt_picture_is_named_and_the_rest_are_done(cli, path, people):
    broken = people / "Ada" / "0.PNG"
    broken.write_bytes(broken.read_bytes()[:500])
    assert str(broken) in cli("enroll", path, people, "--aligned", status=2).stderr
    assert [person["images"] for person in cli("list", path, "--json").json["people"]] == [2, 3]
    result = cli("identify", path, people / "Ada", people / "gone.png", "--json", status=2)
    assert [record["label"] for record in result.json] == ["Ada", "Ada"]
    assert str(broken) in result.stderr
    assert "gone.png" in result.stderr


def test_a_failed_first_enrolment_leaves_no_gallery(cli, path, tmp_path):
    assert "gone.png" in cli("enroll", path, "Ada", tmp_path / "gone.png", status=2).stderr
    assert not path.exists()


def test_replace_keeps_the_old_pictures_unless_all_new_ones_are_good(cli, team, path, faces, save):
    new = save(faces[0, 3])
    result = cli("enroll", path, "Ada", new, "gone.png", "--replace", status=2)
    assert "Nothing was replaced" in result.stderr
    result = cli("enroll", path, "Ada", new, "--replace")
    assert result.stdout == "Ada: added 1, erased 3, now 1 in all\n"


def test_enroll_points_out_a_look_alike(cli, team, path, faces, save):
    assert "Robert looks like Bob" in cli("enroll", path, "Robert", save(faces[1, 3])).stderr


@pytest.mark.usefixtures("no_false_accepts")
def test_identify_prints_a_line_for_each_picture(cli, team, path, faces, save):
    known, stranger = save(faces[2, 3], "a.png"), save(faces[7, 3], "b.png")
    first, second = cli("identify", path, known, stranger).stdout.splitlines()
    assert first.startswith(f"{known}: match Cy (score ")
    assert second.startswith(f"{stranger}: unknown (")


def test_identify_takes_a_rate_and_a_number_of_candidates(cli, team, path, faces, save):
    known = save(faces[2, 3])
    [record] = cli("identify", path, known, "--top", 2, "--false-accept-rate", "5%", "--json").json
    assert len(record["candidates"]) == 2
    assert record["threshold"] == Gallery(path, false_accept_rate=0.05).identify(known).threshold


@pytest.mark.usefixtures("no_false_accepts")
def test_verify_exits_0_only_on_a_match(cli, team, path, faces, save):
    file = save(faces[0, 3])
    assert cli("verify", path, file, "Ada", "--json").json["status"] == "match"
    assert cli("verify", path, file, "Bob", "--json", status=1).json["status"] == "unknown"
    assert "'Zed' is not enrolled" in cli("verify", path, file, "Zed", status=2).stderr
    cli("verify", path, "gone.png", "Ada", status=2)
    cli("verify", path, file, "--help", status=2)
    assert "Usage" in cli("verify", "--help").stdout


def test_remove_names_who_is_not_enrolled_and_erases_the_rest(cli, team, path):
    result = cli("remove", path, "Ada", "Zed", "Cy", "--json", status=2)
    assert (result.json, result.stderr) == (["Ada", "Cy"], "Error: 'Zed' is not enrolled\n")
    assert cli("list", path, "--json").json == {
        "aligned": True,
        "calibrated_rate": None,
        "people": [{"label": "Bob", "images": 3}],
    }


@pytest.mark.parametrize("label", [7, uuid.UUID(int=7)])
def test_commands_find_labels_that_a_program_enrolled(cli, team, path, faces, save, label):
    team.enroll(label, faces[5, 0])
    assert cli("enroll", path, label, save(faces[5, 1]), "--json").json[0]["images"] == 2
    cli("verify", path, save(faces[5, 0]), label)
    cli("remove", path, "007", status=2)
    cli("remove", path, label)
    assert len(team) == 3


def test_a_folder_name_in_a_legacy_encoding(cli, path, faces, save, tmp_path):
    name = os.fsdecode("José".encode("latin-1"))
    try:
        file = save(faces[0, 0], f"people/{name}/0.png")
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    cli("enroll", path, tmp_path / "people", "--aligned")
    assert r"match Jos\udce9" in cli("identify", path, file).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["enroll", "Ada"], "give pictures too"),
        (["enroll", "people/Ada"], "a folder of pictures for each person"),
        (["enroll", "Ada", "people/Nobody"], "no pictures"),
        (["enroll", " ", "people/Ada"], "blank"),
        (["enroll", "people", "--eyes", "1,2,30,2"], "one picture, but there are 6"),
        (["identify", "people/Ada/0.PNG", "--eyes", "1,2"], "four numbers"),
        (["identify", "people/Ada", "--false-accept-rate", "low"], "0.01 or 1%"),
        (["identify", "people/Ada", "--false-accept-rate", "5"], "at most 0.5"),
        (["identify", "people/Ada", "--false-accept-rate", "1e-9"], "calibrate it"),
        (["calibrate"], "too few photos"),
    ],
)
def test_a_mistake_is_explained(cli, team, path, people, monkeypatch, arguments, words):
    monkeypatch.chdir(people.parent)
    result = cli(arguments[0], path, *arguments[1:], status=2)
    assert words in result.stderr
    assert result.stdout == ""


def test_a_terminal_shows_progress_and_ctrl_c_ends_cleanly(team, path, faces, save):
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    file = save(faces[0, 3])
    command = [sys.executable, "-c", "from occluface.cli import main; main()", "identify", path]
    with subprocess.Popen(
        [*command, *[file.name] * 20_000],
        cwd=file.parent,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's end of file, on a terminal
            while b"/20000" not in shown and (more := os.read(controller, 1000)):
                shown += more
            process.send_signal(signal.SIGINT)
            while more := os.read(controller, 1000):
                shown += more
    os.close(controller)
    assert process.returncode == 130
    assert b"Identifying" in shown
    assert shown.endswith(b"Interrupted.\r\n")


def test_a_wildcard_without_a_label_enrols_nobody(cli, path, people, monkeypatch):
    monkeypatch.chdir(people)
    for paths in (people.glob("Ada/[0-9].PNG"), people.glob("[AZ]*"), Path().glob("[AZ]*")):
        result = cli("enroll", path, *sorted(paths), "--aligned", status=2)
        assert "where the person's label should be" in result.stderr
    assert not path.exists()
    for arguments in (["Ada", "Ada/"], ["Ada", "Ada/0.PNG"], ["Ada/0.PNG", "Ada/0.PNG"]):
        cli("enroll", path, *arguments, "--aligned")
    cli("enroll", path, "longer than a file's name " * 20, "Ada")


def test_calibrate_names_what_it_cannot_use(cli, team, path):
    assert cli("calibrate", path, "gone", status=2).stderr == (
        "Error: gone: No such file or directory\n"
    )
    assert "no rate" in cli("calibrate", path, "--reset", "--false-accept-rate=5%", status=2).stderr
