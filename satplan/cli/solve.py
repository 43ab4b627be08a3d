"""`satplan solve`"""

from math import inf
from typing import Annotated, Any

import typer

import satplan
from satplan.cli import STARTED, options
from satplan.cli.output import EXIT_CODES, present, reported_failures
from satplan.cli.planning import with_planning_options
from satplan.cli.progress import progress_line
from satplan.cli.saving import Checkpoints, NetFile, PlanFile, save_plan
from satplan.render.reports import result_report
from satplan.runtime.limits import Oversight, Progress


@with_planning_options
def solve(
    task: options.TaskFiles,
    *,
    table: options.Table = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also show what each action is for.")
    ] = False,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Show times and slack, even without durations.")
    ] = False,
    jobs: options.Jobs = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    plan_file: PlanFile = None,
    net: NetFile = None,
    as_json: options.Json = False,
    **planning: Any,
) -> None:
    """Find a plan, and print it in order and as parallel steps."""
    code = None
    # The limit also covers starting up, and the search for why there is no plan.
    clock = Oversight(time_limit or inf, inf, started=STARTED)
    checkpoints = Checkpoints(plan_file)
    with reported_failures(as_json), progress_line() as show, clock.in_force():

        def progress(now: Progress) -> None:
            checkpoints.save(now)
            if show:
                show(now)

        source = satplan.files(*task, table=table)
        try:
            result = satplan.solve(
                source,
                jobs=jobs,
                time_limit=time_limit,
                memory_limit=memory_limit,
                progress=progress,
                **planning,
            )
        except satplan.Interrupted as interruption:
            result, code = interruption.result, EXIT_CODES["interrupted"]
    if result.plan and not save_plan(result.plan, plan_file, net):
        code = EXIT_CODES["error"]
    # The very name `root_cause` loads the modules behind it, which most runs do not need.
    report = result_report(result, lambda: satplan.root_cause(source), explain, timeline)
    with clock.in_force():
        present(report, as_json, code)
