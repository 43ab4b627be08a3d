"""`satplan net`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.api import nets
from satplan.cli import options
from satplan.cli.output import finish, reported_failures, tell
from satplan.render.nets import effort_data, effort_lines, net_data, net_text, summary
from satplan.render.pictures.formats import Chart, format_of
from satplan.render.validation import findings_data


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
            help="An .svg, .html, .dot, .mmd or .json; repeatable.",
        ),
    ] = None,
    chart: Annotated[Chart, typer.Option(help="What an .svg shows.")] = "pert",
    reorder: Annotated[
        bool, typer.Option("--reorder", help="Let CP-SAT find the order that ends soonest.")
    ] = False,
    table: options.Table = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For --reorder.")
    ] = nets.TIME_LIMIT,
    as_json: options.Json = False,
) -> None:
    """Turn a plan into a procedural net, with times, slack and the critical path."""
    *task, plan = files
    if not task and (reorder or table):
        raise typer.BadParameter("--reorder and --table need the task's files before the plan")
    with reported_failures(as_json):
        for path in output or ():
            options.writable(path)
            format_of(path)
        found = (
            _made(task, plan, table, reorder, time_limit, as_json) if task else nets.load_net(plan)
        )
        for path in output or ():
            found.save(path, chart)
            print(f"Wrote {path}.", file=sys.stderr)
    status = "valid" if task else "loaded"
    if found.effort and found.effort.faulty:
        status = "internal_error"
    if as_json:
        finish({"status": status, **net_data(found), **effort_data(found.effort)}, "", as_json)
    text = f"{summary(found)}." if output else net_text(found)
    finish(
        {"status": status},
        "\n".join([*effort_lines(found.effort, "order of these actions"), text]),
        as_json,
    )


def _made(
    task: list[str], plan: str, table: str | None, reorder: bool, time_limit: float, as_json: bool
) -> nets.ProceduralNet:
    model = satplan.load(*task, table=table)
    tell(model.warnings)
    try:
        return nets.net(model, plan, reorder=reorder, time_limit=time_limit)
    except nets.PlanRejected as rejection:
        advice = "\n\nTry `satplan validate --fix`." if rejection.findings.conflicts else ""
        data = {"status": "invalid", **findings_data(rejection.findings)}
        finish(data, f"{rejection}{advice}", as_json)
