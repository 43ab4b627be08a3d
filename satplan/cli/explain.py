"""`satplan explain`"""

from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import EXIT_CODES, interruptible, present, reported_failures
from satplan.explaining.explanation import TIME_LIMIT
from satplan.render.explanations import explanation_report


def explain(
    task: options.TaskFiles,
    horizon: Annotated[
        int | None, typer.Option(metavar="N", help="Ask about plans of at most N parallel steps.")
    ] = None,
    why: Annotated[
        str | None, typer.Option(metavar="ACTION", help="What is this action of the plan for?")
    ] = None,
    why_not: Annotated[
        str | None, typer.Option(metavar="ACTION", help="Find the best plan that uses this action.")
    ] = None,
    plan: Annotated[
        str | None, typer.Option(metavar="FILE", help="The plan to ask about, if not a new one.")
    ] = None,
    table: options.Table = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="What is known by then is printed.")
    ] = TIME_LIMIT,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Say why there is no plan and what smallest change would give one, or why a plan acts so."""
    with reported_failures(as_json):
        found, code = interruptible(
            lambda: satplan.explain(
                satplan.files(*task, table=table),
                horizon=horizon,
                plan=plan,
                why=why,
                why_not=why_not,
                time_limit=time_limit,
                memory_limit=memory_limit,
            )
        )
    if code is None and found.status in ("unsolvable", "no_plan_within_horizon"):
        code = 0
    elif code is None and found.alternative and found.alternative.status == "not_found":
        code = EXIT_CODES["timeout"]
    present(explanation_report(found), as_json, code)
