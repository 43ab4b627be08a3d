"""`satplan rules`"""

from pathlib import Path
from typing import Annotated, Any

import satplan
from satplan.cli.options import TaskFiles, command, flag, option
from satplan.cli.output import Ending
from satplan.cli.saving import output_option
from satplan.render.rules import rules_report


@command(
    satplan.compile_rules,
    "time_limit",
    "memory_limit",
    cover=option(
        None, "Stop at the initial state, or cover the reachable or all conceivable states."
    ),
    max_rules=option("N", "Refuse a task that needs more before merging."),
)
def rules(
    task: TaskFiles,
    output: Annotated[Path | None, output_option("Save them as JSON.")] = None,
    ground: bool = flag("--ground", "Print them without variables."),
    **chosen: Any,
) -> Ending:
    """Compile the operators into rules of which at most one applies, so acting needs no search."""
    result = satplan.compile_rules(satplan.files(*task), **chosen)
    if output and result.rules:
        satplan.save_rules(result.rules, output)
    return rules_report(result, ground), None
