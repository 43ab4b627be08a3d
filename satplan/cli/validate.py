"""`satplan validate`"""

from pathlib import Path
from typing import Annotated, Any

import typer

import satplan
from satplan.api import validating
from satplan.api.nets import TIME_LIMIT
from satplan.cli import options
from satplan.cli.output import finish, reported_failures, tell
from satplan.render.files import write_text
from satplan.render.nets import effort_data, effort_lines, net_data, plan_lines, summary
from satplan.render.validation import findings_data, findings_text


def validate(
    files: Annotated[
        list[str], typer.Argument(metavar="TASK PLAN", help="The task's files, and then the plan.")
    ],
    fix: Annotated[
        bool, typer.Option("--fix", help="Sequence conflicting actions, and regroup the plan.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", callback=options.writable, help="For the fixed plan."
        ),
    ] = None,
    table: options.Table = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For --fix.")] = TIME_LIMIT,
    as_json: options.Json = False,
) -> None:
    """Replay an ordered, parallel or timed plan, and name each conflict."""
    if len(files) < 2:
        raise typer.BadParameter("give the task's files and then the plan")
    if output and not fix:
        raise typer.BadParameter("--output is for the plan that --fix makes")
    with reported_failures(as_json):
        model = satplan.load(*files[:-1], table=table)
        tell(model.warnings)
        result = validating.validate(model, files[-1], fix=fix, time_limit=time_limit)
        if output and result.fixed:
            write_text(output, "\n".join([*_fixed_plan(result), ""]))
    data: dict[str, Any] = {"status": result.status, **findings_data(result.findings)}
    lines = [findings_text(result.findings)]
    if fix:
        data |= _fix_data(result)
        lines += ["", *_fix_lines(result)]
    finish(data, "\n".join(lines), as_json)


def _fixed_plan(result: validating.Validation) -> list[str]:
    return plan_lines(result.fixed, result.findings.form == "timed") if result.fixed else []


def _fix_data(result: validating.Validation) -> dict[str, Any]:
    data = {"fixable": result.fixable, "reason": result.reason}
    if result.fixed is None:
        return data
    whole = net_data(result.fixed)
    shown = {name: whole[name] for name in ("plan", "steps", "step_count", "makespan")}
    return data | shown | {"fixed_plan": _fixed_plan(result)} | effort_data(result.fixed.effort)


def _fix_lines(result: validating.Validation) -> list[str]:
    if result.fixed is None:
        return [f"Not fixed: {result.reason}."]
    lead = "Regrouped" if result.findings.valid else "Fixed"
    size = summary(result.fixed, with_makespan=result.findings.form == "timed")
    proof = effort_lines(result.fixed.effort, "sequencing of the concurrent actions")
    return [f"{lead}: {size}.", *proof, "", *_fixed_plan(result)]
