"""The table of commands."""

import sys
from importlib import import_module

import typer

from satplan.cli.options import flag
from satplan.cli.output import guarded_streams

COMMANDS = {
    "solve": "solve",
    "compare": "compare",
    "check": "inspecting",
    "table": "inspecting",
    "encode": "inspecting",
    "validate": "validate",
    "net": "net",
    "rules": "rules",
    "explain": "explain",
    "repair": "repair",
    "batch": "batch",
    "serve": "serve",
    "examples": "installation",
    "warm": "installation",
}
"""Each is the function of its name, in this module of `satplan.cli`."""


def run() -> None:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_satplan)
    with guarded_streams(as_json="--json" in sys.argv):
        # Only the command that was asked for is loaded.
        for name in [name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS:
            command = getattr(import_module(f"satplan.cli.{COMMANDS[name]}"), name)
            # Otherwise the list of commands cuts a summary off at the end of its line.
            app.command(name, short_help=command.__doc__)(command)
        app(prog_name="satplan")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"satplan {version('satplan')}")
        raise typer.Exit


def _satplan(
    version: bool = flag("--version", "Show the version.", callback=_show_version, is_eager=True),
) -> None:
    """Plans PDDL tasks and means-ends difference tables through SAT and CP-SAT."""
