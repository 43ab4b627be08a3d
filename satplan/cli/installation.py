"""`satplan examples` and `warm`, the first steps after installing."""

import shlex
from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import finish, reported_failures, tell


def examples(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Copy this one into a new folder here.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the example tasks, or copy one to try."""
    known = satplan.examples()
    if name is None:
        width = max(map(len, known))
        listed = [{"name": key, "description": each.description} for key, each in known.items()]
        lines = [f"{key:{width}}  {each.description}" for key, each in known.items()]
        text = "\n".join([*lines, "", "`satplan examples NAME` copies one into a new folder here."])
        finish({"status": "ok", "examples": listed}, text, as_json)
    if name not in known:
        raise typer.BadParameter(f"there is no example {name!r}; choose from {', '.join(known)}")
    with reported_failures(as_json):
        try:
            known[name].copy()
        except FileExistsError:
            hint = "move it away, or run this in another folder"
            raise satplan.InputError.saying("this exists already", hint, name) from None
    command = _solve_command(name, known[name].task)
    text = f"Copied to {name}/. To solve it:\n  {command}"
    finish({"status": "ok", "folder": name, "command": command}, text, as_json)


def _solve_command(folder: str, task: satplan.TaskText) -> str:
    table = ["--table", f"{folder}/{task.table.name}"] if task.table else []
    sources = [f"{folder}/{source.name}" for source in task.sources]
    return shlex.join(["satplan", "solve", *sources, *table])


def warm(as_json: options.Json = False) -> None:
    """Compile the search engine now, so that no later run has to."""
    if not satplan.warm():
        message = "there is no writable cache folder, so every run will compile again"
        tell([satplan.Diagnostic("warning", message, hint="name one in NUMBA_CACHE_DIR")])
    finish({"status": "ok"}, "The search engine is compiled.", as_json)
