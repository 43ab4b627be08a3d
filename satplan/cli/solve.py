"""`satplan solve`"""

from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import EXIT_CODES, finish, reported_failures, tell
from satplan.cli.progress import progress_line
from satplan.model.request import EngineName, Measure
from satplan.render.data import result_data
from satplan.render.files import write_text
from satplan.render.text import plan_file as plan_file_text
from satplan.render.text import result_text


def solve(
    task: options.TaskFiles,
    horizon: Annotated[
        int | None, typer.Option(metavar="N", help="The plan has at most N parallel steps.")
    ] = None,
    optimize: Annotated[Measure | None, typer.Option(help="Find a proven optimum.")] = None,
    engine: Annotated[EngineName, typer.Option(help="What finds the plan.")] = "auto",
    encoding: options.Encoding = None,
    table: options.Table = None,
    no_seed: Annotated[bool, typer.Option("--no-seed", help="No means-ends seeding.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also show what each action is for.")
    ] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Means-ends: show each choice made and taken back.")
    ] = False,
    breadth_first: Annotated[
        bool, typer.Option("--breadth-first", help="Means-ends: shorter plans first.")
    ] = False,
    solutions: Annotated[
        int, typer.Option(metavar="N", help="Means-ends: list up to N plans.")
    ] = 1,
    jobs: options.Jobs = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    plan_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", callback=options.writable, help="Write the plan here."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find a plan, and print it in order and as parallel steps."""
    code = None
    with reported_failures(as_json), progress_line() as progress:
        try:
            result = satplan.solve(
                satplan.files(*task, table=table),
                horizon=horizon,
                optimize=optimize,
                engine=engine,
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
    tell(result.diagnostics)
    if plan_file and result.plan:
        try:
            write_text(plan_file, plan_file_text(result.plan))
        except OSError as error:
            # The plan is still printed, so that the work is not lost.
            tell([satplan.Diagnostic("error", f"cannot write: {error.strerror}", str(plan_file))])
            code = EXIT_CODES["error"]
    refused = result.status in ("error", "unsupported")
    finish(result_data(result), "" if refused else result_text(result, explain), as_json, code)
