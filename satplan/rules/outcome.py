"""The outcome of compiling a task's rules."""

from collections.abc import Mapping
from dataclasses import dataclass

from satplan.engines.result import Status
from satplan.model.source import Diagnostic
from satplan.rules.ruleset import RuleSet


@dataclass(frozen=True)
class RulesResult:
    status: Status
    """`solved` or `unsolvable` tells of the initial state; both come with rules."""
    rules: RuleSet | None
    plan: tuple[str, ...] | None
    """What the rules do from the initial state, replayed against the model."""
    fewest_actions: bool
    """Proven, unless a table's terms were cut off at the nesting limit."""
    reason: str | None
    diagnostics: tuple[Diagnostic, ...]
    stats: Mapping[str, float]
