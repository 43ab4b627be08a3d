"""`satplan validate`"""

from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.api.reordering import TIME_LIMIT
from satplan.api.validating import validation_report
from satplan.cli import options
from satplan.cli.output import interruptible, present, reported_failures, tell
from satplan.cli.saving import output_option
from satplan.render.files import write_text


def validate(
    files: Annotated[
        list[str], typer.Argument(metavar="TASK PLAN", help="The task's files, and then the plan.")
    ],
    fix: Annotated[
        bool, typer.Option("--fix", help="Sequence conflicting actions, and regroup the plan.")
    ] = False,
    output: Annotated[Path | None, output_option("For the fixed plan.")] = None,
    table: options.Table = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For --fix.")] = TIME_LIMIT,
    as_json: options.Json = False,
) -> None:
    """Replay an ordered, parallel or timed plan, and name each conflict."""
    if len(files) < 2:
        raise typer.BadParameter("give the task's files and then the plan")
    if output and not fix:
        raise typer.BadParameter("--output is for the plan that --fix makes")
    with reported_failures(as_json):
        model = satplan.load(*files[:-1], table=table)
        tell(model.warnings)
        result, code = interruptible(
            lambda: satplan.validate(model, files[-1], fix=fix, time_limit=time_limit)
        )
        report = validation_report(result, fix)
        if output and report.plan_file:
            write_text(output, report.plan_file())
    present(report, as_json, code)
