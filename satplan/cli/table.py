"""`satplan table`"""

from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import finish, reported_failures, tell
from satplan.cli.saving import output_option
from satplan.render.files import write_text
from satplan.render.tables import table_data, table_file, table_grid
from satplan.render.text import counted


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
