"""`satplan check`, `table` and `encode`, which read a task without solving it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import finish, present, reported_failures, tell
from satplan.cli.saving import output_option
from satplan.render.files import write_text
from satplan.render.reports import check_report
from satplan.render.tables import table_data, table_file, table_grid
from satplan.render.text import counted


def check(
    task: options.TaskFiles, table: options.Table = None, as_json: options.Json = False
) -> None:
    """List every mistake in a task, without solving it."""
    with reported_failures(as_json):
        diagnostics = satplan.check(satplan.files(*task, table=table))
    present(check_report(diagnostics), as_json)


def table(
    task: options.TaskFiles,
    editable: Annotated[
        bool, typer.Option("--editable", help="Print rows that --table reads, not a grid.")
    ] = False,
    output: Annotated[Path | None, output_option("Write the editable rows here.")] = None,
    table: options.Table = None,
    as_json: options.Json = False,
) -> None:
    """Print the difference table, written or derived."""
    inputs = [Path(name).resolve() for name in (*task, table) if name]
    if output and output.resolve() in inputs:
        raise typer.BadParameter(f"{str(output)!r} is an input, and only its rows would be kept")
    with reported_failures(as_json):
        found = satplan.table(satplan.files(*task, table=table))
        text = table_file(found) if editable or output else table_grid(found)
        if output:
            write_text(output, text + "\n")
            text = f"Wrote {counted(len(found.rows), 'row')} to {output}."
    tell(found.warnings)
    finish({"status": "ok", **table_data(found)}, text, as_json)


def encode(
    task: options.TaskFiles,
    horizon: Annotated[int, typer.Option(metavar="N", help="The number of steps.")],
    output: Annotated[Path, output_option("Where to write.")],
    engine: Annotated[Literal["sat", "cpsat"], typer.Option(help="Whose formula.")] = "sat",
    encoding: options.Encoding = None,
    table: options.Table = None,
    as_json: options.Json = False,
) -> None:
    """Write the formula for a horizon: DIMACS with a variable map, or a CP-SAT model."""
    with reported_failures(as_json):
        texts = satplan.files(*task, table=table)
        sizes = satplan.encode(texts, output, horizon=horizon, engine=engine, encoding=encoding)
    summary = ", ".join(f"{count} {name}" for name, count in sizes.items())
    finish({"status": "ok", "file": str(output), **sizes}, f"Wrote {output}: {summary}.", as_json)
