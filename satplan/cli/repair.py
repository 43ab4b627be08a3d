"""`satplan repair`"""

from typing import Any

import satplan
from satplan.cli.options import Table, TaskAndPlan, command, option, repeatable, split_plan
from satplan.cli.output import Ending, interruptible
from satplan.cli.saving import NetFile, PlanFile, Start, TimeUnit, checkpoints, dating, save_plan
from satplan.render.repairs import repair_report
from satplan.runtime.limits import CancelScope


@command(
    satplan.repair,
    "memory_limit",
    done=option("N", "The first N actions have run."),
    at=option("TIME", "A timed plan has run until this time."),
    finished=repeatable("ACTION", "This one has run too"),
    pin=repeatable("ACTION", "This one is under way"),
    abandon=repeatable("ACTION", "This one was broken off"),
    observe=repeatable("FACT", "A fact, its negation, or a value"),
    goals=repeatable("FACT", "A new goal", "--goal"),
    drop_goals=repeatable("FACT", "A goal given up", "--drop-goal"),
    forbid=repeatable("ACTION", "An action, or a name, that may not be used"),
    time_limit=option("SECONDS", "Go on until the least change is proven, or this long."),
)
def repair(
    files: TaskAndPlan,
    *,
    table: Table = None,
    plan_file: PlanFile = None,
    net: NetFile = None,
    start: Start = None,
    unit: TimeUnit = None,
    **news: Any,
) -> Ending:
    """Say whether the rest of a plan still works, and if not, change it as little as possible."""
    task, plan = split_plan(files)
    dates = dating([net], start, unit)
    with CancelScope(listener=checkpoints(plan_file)).in_force():
        found, code = interruptible(satplan.repair, satplan.files(*task, table=table), plan, **news)
    return repair_report(found), save_plan(found.plan, plan_file, net, **dates) or code
