"""The options that name files to write, and the writing of a plan to them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from satplan.cli import options
from satplan.cli.output import tell
from satplan.driver.result import Plan
from satplan.model.request import UsageError
from satplan.model.source import Diagnostic
from satplan.render import text
from satplan.render.files import write_text

PlanFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=options.writable, help="Write the plan here."),
]
NetFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        callback=options.net_file,
        help="Write the net as .svg, .html, .dot, .mmd or .json.",
    ),
]


def output_option(meaning: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", callback=options.writable, help=meaning)


def save_plan(plan: Plan, plan_file: Path | None, net_file: Path | None) -> bool:
    """A failure is told and not raised, so that the plan can still be printed."""
    saved = True
    for path, write in (plan_file, _write_plan), (net_file, _write_net):
        try:
            if path:
                write(path, plan)
        except (OSError, UsageError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            tell([Diagnostic("error", f"cannot write: {cause}", str(path))])
            saved = False
    return saved


def _write_plan(path: Path, plan: Plan) -> None:
    write_text(path, text.plan_file(plan))


def _write_net(path: Path, plan: Plan) -> None:
    from satplan.render.pictures.formats import write_net

    write_net(plan.schedule, path)
