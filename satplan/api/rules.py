"""Deterministic rules: making, saving and loading them."""

import json
from collections.abc import Iterator
from functools import partial
from typing import TypeAlias, get_args

from satplan.api.loading import PathLike, TaskLike, task_of
from satplan.engines.result import Result, Status
from satplan.model.lifted import Model
from satplan.model.request import Limits, UsageError
from satplan.readers import read_source
from satplan.render.files import write_text
from satplan.rules.ruleset import MAX_RULES, Coverage, RuleSet, RulesResult
from satplan.rules.stored import read_ruleset, ruleset_data
from satplan.runtime.supervisor import run_anytime

_Compiled: TypeAlias = tuple[RuleSet, tuple[str, ...] | None, bool]
"""The rules, the plan that they lead to, and whether the task was cut at the nesting limit."""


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


def _outcome(answer: _Compiled | None, run: Result) -> RulesResult:
    if answer is None:
        return RulesResult(run.status, None, None, False, run.reason, run.diagnostics, run.stats)
    rules, plan, truncated = answer
    status: Status = "solved"
    reason = None
    if plan is None and truncated:
        status, reason = "gave_up", "no plan keeps its terms within the nesting limit"
    elif plan is None:
        status, reason = "unsolvable", "no rule applies in the initial state"
    return RulesResult(status, rules, plan, not truncated, reason, run.diagnostics, run.stats)


def save_rules(rules: RuleSet, path: PathLike) -> None:
    write_text(path, json.dumps(ruleset_data(rules)) + "\n")


def load_rules(path: PathLike) -> RuleSet:
    """Reads what `save_rules` or `satplan rules --json` wrote. Raises `InputError`."""
    return read_ruleset(read_source(path))


def _in_worker(model: Model, cover: Coverage, max_rules: int) -> Iterator[_Compiled]:
    model.refuse_temporal("`rules`")
    # Imported here, so that loading rules needs neither NumPy nor a solver.
    from satplan.rules import compiler

    yield *compiler.compile_rules(model, cover, max_rules), model.truncated
