"""`satplan rules`"""

from pathlib import Path
from typing import Annotated

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import present, reported_failures
from satplan.cli.saving import output_option
from satplan.render.rules import rules_report
from satplan.rules.ruleset import MAX_RULES, Coverage


def rules(
    task: options.TaskFiles,
    cover: Annotated[
        Coverage,
        typer.Option(
            help="Stop at the initial state, or cover the reachable or all conceivable states."
        ),
    ] = "reachable",
    output: Annotated[Path | None, output_option("Save them as JSON.")] = None,
    ground: Annotated[bool, typer.Option("--ground", help="Print them without variables.")] = False,
    max_rules: Annotated[
        int, typer.Option(metavar="N", help="Refuse a task that needs more before merging.")
    ] = MAX_RULES,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Compile the operators into rules of which at most one applies, so acting needs no search."""
    with reported_failures(as_json):
        result = satplan.compile_rules(
            satplan.files(*task),
            cover=cover,
            max_rules=max_rules,
            time_limit=time_limit,
            memory_limit=memory_limit,
        )
        if output and result.rules:
            satplan.save_rules(result.rules, output)
    present(rules_report(result, ground), as_json)
