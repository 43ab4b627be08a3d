"""`satplan batch`"""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import satplan
from satplan.batching.records import Record, set_aside_path
from satplan.batching.runner import Batch, BatchProgress
from satplan.cli import options
from satplan.cli.output import finish, reported_failures, status_line, status_line_cleared, tell
from satplan.cli.saving import output_option
from satplan.engines.result import REFUSALS
from satplan.render.files import is_stream
from satplan.render.text import counted
from satplan.runtime.interrupts import best_so_far

_FAILURES = ("internal_error", *REFUSALS)
"""The first of these that some task has is the status of the batch."""


@options.with_solve_options
def batch(
    tasks: Annotated[
        str,
        typer.Argument(
            metavar="LIST", help="On each line a domain, a tab and a problem; or one table."
        ),
    ],
    output: Annotated[
        Path | None,
        output_option("Add the results here, and skip the tasks that it has. Default: print them."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Solve on this Dask cluster.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Cores for all tasks. Default: all.")
    ] = None,
    task_jobs: Annotated[int, typer.Option(metavar="N", help="Cores for each task.")] = 1,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For each task.")
    ] = None,
    memory_limit: options.MemoryLimit = None,
    table: options.Table = None,
    *,
    as_json: Annotated[
        bool, typer.Option("--json", help="With --output, print the summary as JSON.")
    ] = False,
    **chosen: Any,
) -> None:
    """Solve many tasks, here or on a Dask cluster, and write the results as JSON Lines."""
    # Dask logs a traceback for a lost scheduler, which is reported here in one line.
    logging.disable(logging.ERROR)
    with reported_failures(as_json), status_line_cleared():
        done, interrupted = best_so_far(
            lambda: satplan.batch(
                tasks,
                output,
                scheduler=scheduler,
                jobs=jobs,
                task_jobs=task_jobs,
                table=table,
                progress=_Reporter(printing=output is None).show,
                time_limit=time_limit,
                memory_limit=memory_limit,
                **chosen,
            )
        )
    failure = next((name for name in _FAILURES if name in done.counts), None)
    status = "interrupted" if interrupted else failure or "finished"
    if output is None:
        print(_tally(done), file=sys.stderr)
        finish({"status": status}, "", as_json=False)
    data = {"tasks": done.total, "reused": done.reused, "set_aside": done.set_aside}
    finish({"status": status, **data, "counts": done.counts}, _summary(done, output), as_json)


class _Reporter:
    """Results go to standard output if they have no file; failures and progress to the other."""

    def __init__(self, printing: bool) -> None:
        self._printing, self._had_cores = printing, True

    def show(self, progress: BatchProgress) -> None:
        status_line("")
        if self._had_cores and not progress.cores:
            print("The cluster has no workers. Waiting for one.", file=sys.stderr)
        self._had_cores = progress.cores > 0
        if record := progress.record:
            tell(_failure(record))
            if self._printing:
                typer.echo(json.dumps(record))
        status_line(f"{progress.finished} of {counted(progress.total, 'task')} done")


def _failure(record: Record) -> list[satplan.Diagnostic]:
    if "error" in record:
        return [satplan.Diagnostic(**record["error"] | {"excerpt": None})]
    if record["status"] == "internal_error":
        return [satplan.Diagnostic("error", record["reason"], " ".join(record["task"]))]
    return []


def _tally(done: Batch) -> str:
    size = counted(done.total, "task")
    if len(done.results) < done.total:
        size = f"Stopped after {len(done.results)} of {size}"
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in done.counts.items())
    return f"{size}: {counts}." if counts else f"{size}."


def _summary(done: Batch, output: Path) -> str:
    reused = f", {done.reused} of them from an earlier run" if done.reused else ""
    lines = [_tally(done), f"The results are in {output}{reused}."]
    if done.set_aside:
        moved = counted(done.set_aside, "result")
        lines.append(f"Moved {moved} for other options or files to {set_aside_path(output)}.")
    if len(done.results) < done.total and not is_stream(output):
        lines.append("The same command goes on from here.")
    return "\n".join(lines)
