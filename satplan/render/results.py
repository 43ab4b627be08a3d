"""The report of `solve`: its plans, what is proven, and the reasoning of the means-ends engine."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from satplan.engines.result import Result
from satplan.meansends.reasoning import DeadEnd
from satplan.model.numeric import show_number
from satplan.plans.plan import Plan
from satplan.readers.report import counted
from satplan.render.reports import HEADLINES, Report, result_data
from satplan.render.text import (
    gap_words,
    listed_actions,
    parallel_lines,
    plan_size,
    proven,
    violation_lines,
)

if TYPE_CHECKING:
    from satplan.explaining.explanation import Chain

MAX_INDENT = 16
"""Deeper lines state their depth, or a long chain would print as a huge triangle."""
MAX_CHAIN = 8


def result_report(
    result: Result,
    root_cause: "Callable[[], Chain | None]" = lambda: None,
    explain: bool = False,
    timeline: bool = False,
) -> Report:
    def words() -> str:
        text = result_text(result, explain, timeline)
        if result.status != "unsolvable" or not (chain := root_cause()):
            return text
        from satplan.render.explanations import chain_lines

        reason, *rest = text.split("\n")
        return "\n".join([reason, *chain_lines(chain), *rest])

    report = Report(result.status, partial(result_data, result), words, result.diagnostics)
    return report.with_plan(result.plan)


def result_text(result: Result, explain: bool = False, timeline: bool = False) -> str:
    moves = [f"{_indent(depth)}{move.replace('_', ' ')} {on}" for depth, move, on in result.trace]
    lines = ["Trace:", *moves, ""] if moves else []
    plan = result.plan
    if plan is None:
        lines.append(f"{HEADLINES.get(result.status, 'Error')}: {result.reason}.")
        lines += dead_end_lines(result.dead_end) if result.dead_end else []
        if result.status in ("unsolvable", "no_plan_within_horizon"):
            lines.append("`satplan explain` says why a task has no plan, and how to get one.")
        return "\n".join(lines)
    if result.status == "internal_error":
        lines += [f"Internal error: {result.reason}.", f"This plan holds: {plan_size(plan)}."]
    else:
        lines += [f"Solved: {plan_size(plan)}.", *violation_lines(plan.violations)]
        lines += _proofs(result, plan)
    if plan.actions:
        lines += ["", "In order:", *listed_actions(plan)]
        if not plan.schedule.temporal:
            lines += parallel_lines(plan)
        lines += _details(plan, explain, timeline)
    for place, further in enumerate(result.further_plans, 2):
        lines += ["", f"Solution {place}: {plan_size(further)}."]
        lines += [*violation_lines(further.violations), *listed_actions(further)]
        lines += _details(further, explain, timeline)
    return "\n".join(lines)


def _details(plan: Plan, explain: bool, timed: bool) -> list[str]:
    lines = []
    if timed or plan.schedule.timed:
        # Most runs do not need it.
        from satplan.render.nets import timeline

        lines += ["", "In time:", timeline(plan.schedule)]
    return lines + (["", "In chunks:", *_chunk_lines(plan)] if explain else [])


def _proofs(result: Result, plan: Plan) -> list[str]:
    lines = []
    if least := proven(result.optimal, plan):
        lines.append(f"Proven: {', '.join(least)}.")
    if least := proven(result.optimal_within_horizon, plan):
        lines.append(f"Proven among plans within the horizon: {', '.join(least)}.")
    if result.reason and result.plans_wanted > 1:
        lines.append(f"Listed {counted(len(result.further_plans) + 1, 'plan')}: {result.reason}.")
    elif result.reason:
        known = result.lower_bounds.items()
        bounds = ", ".join(f"{name} {show_number(value)}" for name, value in known if value)
        lines.append(f"Stopped before a proof: {result.reason}.")
        lines[-1] += f" Lower bounds: {bounds}." if bounds else ""
    return lines + _room_for_better(result, plan)


def _room_for_better(result: Result, plan: Plan) -> list[str]:
    """How to ask for a better plan; or if that was done, how much better one may be."""
    measure = result.measure
    if not measure or measure in result.optimal + result.optimal_within_horizon:
        return []
    if result.can_optimize:
        hint = f"Not proven best: `--optimize {measure}` may improve it."
        return [hint] if plan.actions or plan.general_cost else []
    if not (result.reason and (gap := result.gap)):
        return []
    best, bound = show_number(gap.best), show_number(gap.bound)
    side = "most" if gap.bound > gap.best else "least"
    return [f"Best {measure} {best}, and the optimum is at {side} {bound}: {gap_words(gap)}."]


def _chunk_lines(plan: Plan) -> list[str]:
    """The tree from the top down, without recursion: it may be thousands of levels deep."""
    children: dict[int | None, list[int]] = {}
    for action, chunk in enumerate(plan.chunks):
        children.setdefault(chunk.parent, []).append(action)
    lines, pending = [], [(action, 0) for action in reversed(children.get(None, ()))]
    while pending:
        action, depth = pending.pop()
        pending += [(child, depth + 1) for child in reversed(children.get(action, ()))]
        facts, parent = ", ".join(plan.chunks[action].to_get), plan.chunks[action].parent
        lead = "then, " if children[parent][0] != action else "first, " if depth else ""
        purpose = f"to get {facts}" if facts else "with no use of its own"
        lines.append(f"{_indent(depth)}{lead}{purpose}: {plan.actions[action]}  [{action + 1}]")
    return lines


def dead_end_lines(dead_end: DeadEnd) -> list[str]:
    chain = [f"  needed by {user}, to get {', '.join(facts)}" for user, facts in dead_end.needed_by]
    if len(chain) > MAX_CHAIN:
        chain[MAX_CHAIN - 2 : -1] = [f"  and so on, for {len(chain) - MAX_CHAIN + 1} levels"]
    deepest = f"Deepest difference not reduced: {dead_end.difference} ({dead_end.why})"
    return [deepest, *(chain or ["  needed by the goal"])]


def _indent(depth: int) -> str:
    return "  " * (min(depth, MAX_INDENT) + 1) + (f"({depth}) " if depth > MAX_INDENT else "")
