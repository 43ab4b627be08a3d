"""Why there is no plan, what would give one, and what the actions of a plan are for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from satplan.api.loading import PlanLike, TaskLike, plan_source, task_of
from satplan.engines.result import REFUSALS, Result
from satplan.explaining.explanation import TIME_LIMIT, Chain, Explanation, Question
from satplan.model.lifted import Model
from satplan.model.request import Limits, Request
from satplan.model.source import InputError
from satplan.readers.plan import plan_warnings
from satplan.runtime.supervisor import run_anytime

ROOT_CAUSE_LIMIT = 1.0


def explain(
    task: TaskLike,
    *,
    horizon: int | None = None,
    plan: PlanLike | None = None,
    why: str | None = None,
    why_not: str | None = None,
    time_limit: float = TIME_LIMIT,
    memory_limit: int | None = None,
) -> Explanation:
    """Says why the task has no plan, and gives the smallest fixes, each checked by solving.

    `why` and `why_not` name an action, and ask about `plan` or else about the first plan found.
    They raise `InputError` if they or the plan do not fit the task. Any other outcome is an
    `Explanation`, except `UsageError`, and `Interrupted`, whose `answer` is what was known by then.
    """
    task = task_of(task)
    Request(horizon=horizon)
    source = None if plan is None else plan_source(plan)
    question = Question(time_limit, horizon, source, why, why_not)
    limits, finish = Limits(time_limit, memory_limit), partial(_finished, question)
    return run_anytime(task, partial(_explanations, question), limits, finish)


def root_cause(task: TaskLike, time_limit: float = ROOT_CAUSE_LIMIT) -> Chain | None:
    """The chain from a goal that is out of reach to its likeliest cause. It solves nothing.

    None if there is no such goal, or if none is found in the time given.
    """
    return run_anytime(task_of(task), _chain, Limits(time_limit), lambda chain, _: chain)


def _finished(question: Question, found: Explanation | None, run: Result) -> Explanation:
    about_a_plan = (question.plan, question.why, question.why_not) != (None, None, None)
    if found is None and run.status in REFUSALS and about_a_plan:
        raise InputError(run.diagnostics)
    if found is None or run.status == "internal_error":
        plan = found.plan if found else None
        return Explanation(run.status, run.reason, plan=plan, diagnostics=run.diagnostics)
    return replace(found, stopped=run.reason, diagnostics=(*run.diagnostics, *found.diagnostics))


# Only a worker imports these, so that the caller need load neither NumPy nor a solver.
def _explanations(question: Question, model: Model) -> Iterator[Explanation]:
    from satplan.explaining.explainer import explanations

    warnings = plan_warnings(question.plan, model) if question.plan else ()
    return (replace(found, diagnostics=warnings) for found in explanations(question, model))


def _chain(model: Model) -> Iterator[Chain | None]:
    from satplan.explaining.root_causes import RootCauses

    yield None if model.truncated else RootCauses(model).chain()
