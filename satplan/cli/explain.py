"""`satplan explain`"""

from typing import Any

import satplan
from satplan.cli.options import Table, TaskFiles, command, option
from satplan.cli.output import EXIT_CODES, Ending, interruptible
from satplan.render.explanations import explanation_report


@command(
    satplan.explain,
    "memory_limit",
    horizon=option("N", "Ask about plans of at most N parallel steps."),
    why=option("ACTION", "What is this action of the plan for?"),
    why_not=option("ACTION", "Find the best plan that uses this action."),
    plan=option("FILE", "The plan to ask about, if not a new one."),
    time_limit=option("SECONDS", "What is known by then is printed."),
)
def explain(task: TaskFiles, *, table: Table = None, **chosen: Any) -> Ending:
    """Say why there is no plan and what smallest change would give one, or why a plan acts so."""
    found, code = interruptible(satplan.explain, satplan.files(*task, table=table), **chosen)
    if code is None and found.status in ("unsolvable", "no_plan_within_horizon"):
        code = 0
    elif code is None and found.alternative and found.alternative.status == "not_found":
        code = EXIT_CODES["timeout"]
    return explanation_report(found), code
