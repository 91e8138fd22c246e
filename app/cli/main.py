"""The entry point: finds the command, runs it, and turns a user's error into one line."""

import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from platewatch.app.cli.console import report_error
from platewatch.app.errors import UsageError
from platewatch.pipeline.errors import PlatewatchError

COMMANDS = (
    "serve",
    "demo",
    "read",
    "scan",
    "evaluate",
    "check",
    "discover",
    "train",
    "user",
    "backup",
    "move",
)


class Commands(TyperGroup):
    """Each command is the function, or the Typer app, that is named after its module."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = getattr(import_module(f"platewatch.app.cli.{cmd_name}"), cmd_name)
        holder = typer.Typer()
        if isinstance(command, typer.Typer):
            holder.add_typer(command, name=cmd_name)
        else:
            holder.command(cmd_name)(command)
        return typer.main.get_group(holder).commands[cmd_name]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"platewatch {version('platewatch')}")
        raise typer.Exit


def platewatch(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Read licence plates from cameras, videos and pictures."""


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        # JSON is UTF-8 even where the console is not, and a file's name may be neither.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    warnings.filterwarnings("ignore", module="PIL")  # about sizes and EXIF, which we check
    cli = typer.Typer(
        cls=Commands,
        callback=platewatch,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    try:
        cli(prog_name="platewatch")
    except PlatewatchError as error:
        report_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
