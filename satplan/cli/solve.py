"""`satplan solve`"""

from typing import Annotated, Any

import typer

import satplan
from satplan.cli import STARTED, options
from satplan.cli.output import (
    EXIT_CODES,
    interruptible,
    present,
    reported_failures,
    show_progress,
    status_line_cleared,
)
from satplan.cli.saving import Checkpoints, NetFile, PlanFile, save_plan
from satplan.model.request import Limits
from satplan.render.results import result_report
from satplan.runtime.limits import CancelScope, Progress


@options.with_solve_options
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
    **chosen: Any,
) -> None:
    """Find a plan, and print it in order and as parallel steps."""
    checkpoints = Checkpoints(plan_file)
    with reported_failures(as_json), status_line_cleared():

        def progress(now: Progress) -> None:
            checkpoints.save(now)
            show_progress(now)

        source = satplan.files(*task, table=table)
        chosen |= {"jobs": jobs, "time_limit": time_limit, "memory_limit": memory_limit}
        # The limit also covers starting up, and the search for why there is no plan.
        clock = CancelScope(Limits(time_limit), started=STARTED)
        with clock.in_force():
            result, code = interruptible(lambda: satplan.solve(source, progress=progress, **chosen))
    if result.plan and not save_plan(result.plan, plan_file, net):
        code = EXIT_CODES["error"]
    # The very name `root_cause` loads the modules behind it, which most runs do not need.
    report = result_report(result, lambda: satplan.root_cause(source), explain, timeline)
    with clock.in_force():
        present(report, as_json, code)
