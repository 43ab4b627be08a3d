"""`satplan repair`"""

from typing import Annotated, Any

import typer

import satplan
from satplan.cli import options
from satplan.cli.output import EXIT_CODES, interruptible, present, reported_failures
from satplan.cli.saving import Checkpoints, NetFile, PlanFile, save_plan
from satplan.render.repairs import repair_report
from satplan.runtime.limits import CancelScope


def _repeatable(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{meaning}; repeatable.")


def repair(
    files: Annotated[
        list[str], typer.Argument(metavar="TASK PLAN", help="The task's files and then the plan.")
    ],
    done: Annotated[
        int | None, typer.Option(metavar="N", help="The first N actions have run.")
    ] = None,
    at: Annotated[
        float | None, typer.Option(metavar="TIME", help="A timed plan has run until this time.")
    ] = None,
    finished: Annotated[list[str] | None, _repeatable("ACTION", "This one has run too")] = None,
    pin: Annotated[list[str] | None, _repeatable("ACTION", "This one is under way")] = None,
    abandon: Annotated[list[str] | None, _repeatable("ACTION", "This one was broken off")] = None,
    observe: Annotated[list[str] | None, _repeatable("FACT", "A fact, or its negation")] = None,
    goal: Annotated[list[str] | None, _repeatable("FACT", "A new goal")] = None,
    drop_goal: Annotated[list[str] | None, _repeatable("FACT", "A goal given up")] = None,
    forbid: Annotated[
        list[str] | None, _repeatable("ACTION", "An action, or a name, that may not be used")
    ] = None,
    table: options.Table = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Go on until the least change is proven, or this long."
        ),
    ] = None,
    memory_limit: options.MemoryLimit = None,
    plan_file: PlanFile = None,
    net: NetFile = None,
    as_json: options.Json = False,
) -> None:
    """Say whether the rest of a plan still works, and if not, change it as little as possible."""
    *task, plan = files
    if not task:
        raise typer.BadParameter("give the task's files and then the plan")
    scope = CancelScope(listener=Checkpoints(plan_file).save)
    with reported_failures(as_json), scope.in_force():
        found, code = interruptible(
            lambda: satplan.repair(
                satplan.files(*task, table=table),
                plan,
                done=done,
                at=at,
                finished=finished or (),
                pin=pin or (),
                abandon=abandon or (),
                observe=observe or (),
                goals=goal or (),
                drop_goals=drop_goal or (),
                forbid=forbid or (),
                time_limit=time_limit,
                memory_limit=memory_limit,
            )
        )
    if found.plan and not save_plan(found.plan, plan_file, net):
        code = EXIT_CODES["error"]
    present(repair_report(found), as_json, code)
