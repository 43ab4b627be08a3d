"""`satplan net`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.api.loading import plan_source
from satplan.api.nets import rejection_report
from satplan.api.procedural_net import net_report
from satplan.api.reordering import TIME_LIMIT
from satplan.cli import options
from satplan.cli.output import interruptible, present, reported_failures, tell
from satplan.cli.saving import net_destination
from satplan.readers.plan import plan_warnings
from satplan.render.pictures.formats import Chart


def net(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="TASK PLAN", help="The task's files and then the plan; or one saved net."
        ),
    ],
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            parser=net_destination,
            help="An .svg, .html, .dot, .mmd or .json; repeatable.",
        ),
    ] = None,
    chart: Annotated[Chart, typer.Option(help="What an .svg shows.")] = "pert",
    reorder: Annotated[
        bool, typer.Option("--reorder", help="Find the order that ends soonest.")
    ] = False,
    table: options.Table = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For --reorder.")
    ] = TIME_LIMIT,
    as_json: options.Json = False,
) -> None:
    """Turn a plan into a procedural net, with times, slack and the critical path."""
    *task, plan = files
    if not task and (reorder or table):
        raise typer.BadParameter("--reorder and --table need the task's files before the plan")
    with reported_failures(as_json):
        found, code = interruptible(
            lambda: (
                _made(task, plan, table, reorder, time_limit, as_json)
                if task
                else satplan.load_net(plan)
            )
        )
        for path in output or ():
            found.save(path, chart)
            print(f"Wrote {path}.", file=sys.stderr)
    present(net_report(found, "valid" if task else "loaded", brief=bool(output)), as_json, code)


def _made(
    task: list[str], plan: str, table: str | None, reorder: bool, time_limit: float, as_json: bool
) -> satplan.ProceduralNet:
    model = satplan.load(*task, table=table)
    source = plan_source(plan)
    tell((*model.warnings, *plan_warnings(source, model)))
    try:
        return satplan.net(model, source, reorder=reorder, time_limit=time_limit)
    except satplan.PlanRejected as rejection:
        present(rejection_report(rejection), as_json)
