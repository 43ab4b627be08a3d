"""`satplan compare`"""

from typing import Annotated, Literal, cast

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import present, reported_failures, show_progress, status_line_cleared
from satplan.comparing.methods import SECONDS_EACH
from satplan.model.request import SearchName
from satplan.render.comparison import comparison_report
from satplan.runtime.interrupts import best_so_far


def compare(
    task: options.TaskFiles,
    optimize: Annotated[
        Literal["steps", "actions", "cost"],
        typer.Option(help="What the methods that can prove an optimum minimise."),
    ] = "actions",
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="Add a row for this search method; repeatable."),
    ] = None,
    table: options.Table = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="Cores for each method.")] = 1,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For each method.")
    ] = SECONDS_EACH,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Run recursive means-ends beside SAT, CP-SAT and search, and show what each gains."""
    with reported_failures(as_json), status_line_cleared():
        comparison, interrupted = best_so_far(
            lambda: satplan.compare(
                satplan.files(*task, table=table),
                optimize=optimize,
                search=cast(list[SearchName], search or []),
                jobs=jobs,
                time_limit=time_limit,
                memory_limit=memory_limit,
                progress=show_progress,
            )
        )
    present(comparison_report(comparison, interrupted), as_json)
