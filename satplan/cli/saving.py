"""The options that name files to write, and the writing of a plan to them."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from satplan.cli.output import tell
from satplan.model.request import UsageError
from satplan.model.source import Diagnostic
from satplan.plans.plan import Plan
from satplan.render import text
from satplan.render.files import STANDARD_OUTPUT, descriptor_of, is_stream, write_text
from satplan.runtime.limits import Progress


def destination(name: str) -> Path:
    """Finds a mistyped folder before the work, rather than after it.

    `-` takes standard output, so what would be printed there goes to standard error.
    """
    if name == "-":
        if sys.stdout is sys.stderr:
            raise typer.BadParameter("only one file can go to standard output")
        sys.stdout = sys.stderr
    path = STANDARD_OUTPUT if name == "-" else Path(name)
    if (descriptor := descriptor_of(path)) is not None:
        if not _is_inherited(descriptor):
            raise typer.BadParameter(f"{name!r} is not open")
    elif not path.absolute().parent.is_dir():
        raise typer.BadParameter(f"there is no folder {str(path.parent)!r}")
    elif path.is_dir():
        raise typer.BadParameter(f"{name!r} is a folder")
    return path


def net_destination(name: str) -> Path:
    from satplan.render.pictures.formats import format_of

    try:
        format_of(path := destination(name))
    except UsageError as error:
        raise typer.BadParameter(str(error)) from None
    return path


def _is_inherited(descriptor: int) -> bool:
    """Any other is closed, or is satplan's own, such as a worker's pipe."""
    with suppress(OSError):
        return os.get_inheritable(descriptor)
    return False


PlanFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", parser=destination, help="Write the plan here; - is standard output."
    ),
]
NetFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        parser=net_destination,
        help="Write the net as .svg, .html, .dot, .mmd or .json.",
    ),
]


def output_option(meaning: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", parser=destination, help=meaning)


class Checkpoints:
    """Keeps the best plan so far in the plan file, in case the process is killed."""

    def __init__(self, plan_file: Path | None) -> None:
        # A stream cannot take back a plan.
        self._path = None if plan_file is None or is_stream(plan_file) else plan_file
        self._saved: Plan | None = None

    def save(self, progress: Progress) -> None:
        if self._path and progress.plan and progress.plan is not self._saved:
            self._saved = progress.plan
            # If the failure lasts, `save_plan` tells of it.
            with suppress(OSError):
                _write_plan(self._path, progress.plan)


def save_plan(plan: Plan, plan_file: Path | None, net_file: Path | None) -> bool:
    """A failure is told and not raised, so that the plan can still be printed."""
    saved = True
    for path, write in (plan_file, _write_plan), (net_file, _write_net):
        try:
            if path:
                write(path, plan)
        except (OSError, UsageError) as error:
            if isinstance(error, BrokenPipeError) and path and descriptor_of(path) == 1:
                raise
            cause = error.strerror if isinstance(error, OSError) else error
            tell([Diagnostic("error", f"cannot write: {cause}", str(path))])
            saved = False
    return saved


def _write_plan(path: Path, plan: Plan) -> None:
    write_text(path, text.plan_file(plan))


def _write_net(path: Path, plan: Plan) -> None:
    from satplan.render.pictures.formats import write_net

    write_net(plan.schedule, path)
