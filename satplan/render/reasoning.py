"""Why each action is in a plan, and how the recursive solver came to it or failed to."""

from collections.abc import Sequence

from satplan.meansends.reasoning import DeadEnd, TraceLine
from satplan.plans.chunks import outline
from satplan.plans.plan import Plan

MAX_INDENT = 16
"""Deeper lines state their depth, or a long chain would print as a huge triangle."""
MAX_CHAIN = 8


def chunk_lines(plan: Plan) -> list[str]:
    lines = []
    for action, depth, is_first in outline(plan.chunks):
        facts = ", ".join(plan.chunks[action].to_get)
        lead = "then, " if not is_first else "first, " if depth else ""
        purpose = f"to get {facts}" if facts else "with no use of its own"
        lines.append(f"{_indent(depth)}{lead}{purpose}: {plan.actions[action]}  [{action + 1}]")
    return lines


def trace_lines(trace: Sequence[TraceLine]) -> list[str]:
    return [f"{_indent(depth)}{move.replace('_', ' ')} {text}" for depth, move, text in trace]


def dead_end_lines(dead_end: DeadEnd) -> list[str]:
    chain = [
        f"  needed by {operator}, to get {', '.join(facts)}"
        for operator, facts in dead_end.needed_by
    ]
    if len(chain) > MAX_CHAIN:
        chain[MAX_CHAIN - 2 : -1] = [f"  and so on, for {len(chain) - MAX_CHAIN + 1} levels"]
    return [
        f"Deepest difference not reduced: {dead_end.difference} ({dead_end.why})",
        *(chain or ["  needed by the goal"]),
    ]


def _indent(depth: int) -> str:
    return "  " * (min(depth, MAX_INDENT) + 1) + (f"({depth}) " if depth > MAX_INDENT else "")
