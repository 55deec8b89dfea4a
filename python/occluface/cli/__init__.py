"""The `occluface` command: one module a subcommand, imported only when it runs."""

import importlib
from typing import Any

import click

from occluface import __version__
from occluface.cli.output import ExitStatus, warn, warn_of
from occluface.errors import OcclufaceError

# The summaries stand here so that `occluface --help` need not import scikit-learn.
COMMANDS = {
    "demo": "See it work, on drawn faces.",
    "enroll": "Add people to a gallery.",
    "identify": "Say who is in each picture.",
    "verify": "Check that a picture shows a given person.",
    "remove": "Erase people from a gallery.",
    "list": "List the people in a gallery.",
    "explain": "Draw why a picture did or did not match.",
    "calibrate": "Set a gallery's threshold from your own pictures.",
    "evaluate": "Measure methods on a folder of faces.",
    "reproduce": "Print a paper's figures beside ours.",
    "bench": "Time recognition on this machine.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = "list_people" if cmd_name == "list" else cmd_name  # `list` is a builtin
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # `occluface list team.db | head`: click ends quietly
        except click.UsageError:
            raise
        except (OcclufaceError, click.ClickException, ImportError, OSError, ValueError) as error:
            warn_of(error)
            ctx.exit(ExitStatus.ERROR)
        except KeyboardInterrupt:
            warn("Interrupted.")
            ctx.exit(ExitStatus.INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="occluface")
def main() -> None:
    """Face recognition that keeps working when part of the face is covered.

    Results go to standard output; progress and errors go to standard error. The exit status is 0
    on success, 1 when `verify` finds no match, 2 on any error and 130 after Ctrl-C.
    """
