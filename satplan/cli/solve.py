"""`satplan solve`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import EXIT_CODES, present, reported_failures, tell
from satplan.cli.progress import progress_line
from satplan.driver.result import Plan
from satplan.model.request import EngineName, Measure, SearchName, UsageError
from satplan.render.files import write_text
from satplan.render.reports import result_report
from satplan.render.text import plan_file as plan_file_text


def solve(
    task: options.TaskFiles,
    horizon: Annotated[
        int | None, typer.Option(metavar="N", help="The plan has at most N parallel steps.")
    ] = None,
    optimize: Annotated[Measure | None, typer.Option(help="Find a proven optimum.")] = None,
    engine: Annotated[EngineName, typer.Option(help="What finds the plan.")] = "auto",
    search: Annotated[
        SearchName | None,
        typer.Option(metavar="METHOD", help="Search by astar, greedy, breadth-first, backward..."),
    ] = None,
    encoding: options.Encoding = None,
    table: options.Table = None,
    no_seed: Annotated[bool, typer.Option("--no-seed", help="No means-ends seeding.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also show what each action is for.")
    ] = False,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Show times and slack, even without durations.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Means-ends: show each choice made and taken back.")
    ] = False,
    breadth_first: Annotated[
        bool, typer.Option("--breadth-first", help="Means-ends: shorter plans first.")
    ] = False,
    solutions: Annotated[
        int, typer.Option(metavar="N", help="List up to N plans that differ in their actions.")
    ] = 1,
    jobs: options.Jobs = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    plan_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", callback=options.writable, help="Write the plan here."),
    ] = None,
    net: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            callback=options.net_file,
            help="Write the net as .svg, .html, .dot, .mmd or .json.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find a plan, and print it in order and as parallel steps."""
    code = None
    with reported_failures(as_json), progress_line() as progress:
        source = satplan.files(*task, table=table)
        try:
            result = satplan.solve(
                source,
                horizon=horizon,
                optimize=optimize,
                engine=engine,
                search=search,
                encoding=encoding,
                seed=not no_seed,
                jobs=jobs,
                time_limit=time_limit,
                memory_limit=memory_limit,
                breadth_first=breadth_first,
                solutions=solutions,
                trace=trace,
                progress=progress,
            )
        except satplan.Interrupted as interruption:
            result, code = interruption.result, EXIT_CODES["interrupted"]
    for path, write in ((plan_file, _write_plan), (net, _write_net)):
        if path and result.plan and not _written(path, result.plan, write):
            code = EXIT_CODES["error"]
    report = result_report(result, partial(satplan.root_cause, source), explain, timeline)
    present(report, as_json, code)


def _written(path: Path, plan: Plan, write: Callable[[Path, Plan], None]) -> bool:
    """After a failure the plan is still printed, so that the work is not lost."""
    try:
        write(path, plan)
    except (OSError, UsageError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        tell([satplan.Diagnostic("error", f"cannot write: {cause}", str(path))])
        return False
    return True


def _write_plan(path: Path, plan: Plan) -> None:
    write_text(path, plan_file_text(plan))


def _write_net(path: Path, plan: Plan) -> None:
    from satplan.render.pictures.formats import write_net

    write_net(plan.schedule, path)
