"""`satplan encode`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import finish, reported_failures
from satplan.cli.saving import output_option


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
