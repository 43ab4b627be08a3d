"""Deterministic rules: making, saving and loading them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

from satplan.api.loading import PathLike, TaskLike, task_of
from satplan.engines.result import Result, Status
from satplan.model.lifted import Model
from satplan.model.request import Limits, UsageError
from satplan.readers import read_source
from satplan.render.files import write_text
from satplan.rules.ruleset import MAX_RULES, Coverage, RuleSet, RulesResult
from satplan.rules.stored import read_ruleset, ruleset_data
from satplan.runtime.supervisor import run_anytime


def compile_rules(
    task: TaskLike,
    *,
    cover: Coverage = "reachable",
    max_rules: int = MAX_RULES,
    time_limit: float | None = None,
    memory_limit: int | None = None,
) -> RulesResult:
    """Rules of which at most one applies, and which reach the goal in the fewest actions.

    Every outcome is a `RulesResult`, except `UsageError` and `Interrupted`, as for `solve`.
    """
    if cover not in get_args(Coverage):
        raise UsageError(f"cover must be one of {', '.join(get_args(Coverage))}")
    if max_rules < 1:
        raise UsageError("the limit on rules must be above 0")
    algorithm = partial(_in_worker, cover=cover, max_rules=max_rules)
    return run_anytime(task_of(task), algorithm, Limits(time_limit, memory_limit), _outcome)


def _outcome(answer: RulesResult | None, run: Result) -> RulesResult:
    answer = answer or RulesResult(run.status, None, None, False, run.reason, (), {})
    return replace(answer, diagnostics=run.diagnostics, stats=run.stats)


def save_rules(rules: RuleSet, path: PathLike) -> None:
    write_text(path, json.dumps(ruleset_data(rules)) + "\n")


def load_rules(path: PathLike) -> RuleSet:
    """Reads what `save_rules` or `satplan rules --json` wrote. Raises `InputError`."""
    return read_ruleset(read_source(path))


def _in_worker(model: Model, cover: Coverage, max_rules: int) -> Iterator[RulesResult]:
    model.refuse("temporal", "`rules`")
    model.refuse_constraints("`rules`")
    model.refuse("calendars", "`rules`")
    # Imported here, so that loading rules needs neither NumPy nor a solver.
    from satplan.rules import compiler

    rules, plan = compiler.compile_rules(model, cover, max_rules)
    status: Status = "solved"
    reason = None
    if plan is None and model.truncated:
        status, reason = "gave_up", "no plan keeps its terms within the nesting limit"
    elif plan is None:
        status, reason = "unsolvable", "no rule applies in the initial state"
    yield RulesResult(status, rules, plan, not model.truncated, reason, (), {})
