import json
import uuid
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from occluface import __version__
from occluface.cli import COMMANDS, main
from occluface.cli.output import print_json, printable
from occluface.errors import GalleryError


def test_help_lists_every_command():
    result = CliRunner().invoke(main, ["--help"])
    assert result.exit_code == 0
    assert all(f"\n  {name} " in result.stdout for name in COMMANDS)


def test_version():
    assert __version__ in CliRunner().invoke(main, ["--version"]).stdout


def test_an_unknown_command_is_a_usage_error():
    result = CliRunner().invoke(main, ["output"])
    assert result.exit_code == 2
    assert "No such command" in result.stderr


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (GalleryError("it is \x1b[2Jbroken"), 2, "Error: it is \\x1b[2Jbroken\n"),
        (ValueError("too fine a grid"), 2, "Error: too fine a grid\n"),
        (PermissionError(13, "Denied", "x"), 2, "Error: x: Denied\n"),
        (click.ClickException("no such person"), 2, "Error: no such person\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
    ],
)
def test_errors_become_a_message_and_a_status(monkeypatch, error, status, message):
    @click.command()
    def failing():
        raise error

    monkeypatch.setattr(main, "get_command", lambda ctx, name: failing)
    result = CliRunner().invoke(main, ["demo"])
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", message)


@pytest.mark.parametrize("text", ["Zoë O'Neil", "李 雷", "می\u200cروم", "=1+1", "a\u00a0b"])
def test_ordinary_text_prints_unchanged(text):
    assert printable(text) == text


def test_control_characters_are_shown_not_obeyed():
    assert printable("a\nb\t\x1b[31m\u202e\udcff") == r"a\nb\t\x1b[31m\u202e\udcff"


def test_json_takes_paths_and_uuids(capsys):
    print_json([Path("a b"), uuid.UUID(int=1)])
    assert json.loads(capsys.readouterr().out) == ["a b", str(uuid.UUID(int=1))]
