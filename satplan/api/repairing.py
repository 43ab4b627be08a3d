"""Repairing a plan when the world changes, once or all through its execution."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from satplan.api.loading import model_of
from satplan.api.nets import PlanLike, plan_source
from satplan.driver.result import Interrupted, Result
from satplan.driver.supervisor import run_errand
from satplan.model.lifted import Model
from satplan.model.request import UsageError
from satplan.model.source import TaskText
from satplan.repairing.execution import Execution
from satplan.repairing.mending import Events, repairs, repairs_after
from satplan.repairing.outcome import Breach, Repair


def repair(
    task: Model | TaskText,
    plan: PlanLike,
    *,
    done: int = 0,
    finished: Iterable[str] = (),
    pin: Iterable[str] = (),
    observe: Iterable[str] = (),
    goals: Iterable[str] = (),
    drop_goals: Iterable[str] = (),
    forbid: Iterable[str] = (),
    time_limit: float | None = None,
    memory_limit: int | None = None,
) -> Repair:
    """The plan for the rest of the job that adds and drops the fewest actions.

    The first `done` actions and those `finished` have run, those in `pin` are under way, and the
    facts in `observe` were seen after that. With a `time_limit`, the search goes on until the
    least change is proven. Bad names and limits are outcomes, as they are for `solve`.
    """
    if done < 0:
        raise UsageError("the number of actions done cannot be negative")
    events = Events(done, *map(_listed, (finished, pin, observe, goals, drop_goals, forbid)))
    errand = partial(repairs_after, plan_source(plan), events, time_limit is not None)
    return _best(task, errand, time_limit, memory_limit)


class Monitor:
    """Follows a plan as it is carried out. Names are written as the task writes them.

    A method raises `InputError`, and changes nothing, if it is told something impossible.
    """

    def __init__(self, task: Model | TaskText, plan: PlanLike) -> None:
        self._execution = Execution(model_of(task), plan_source(plan))
        self._breach = self._execution.remainder().breach

    @property
    def ready(self) -> tuple[str, ...]:
        """The actions that can start now, alone or together."""
        return self._execution.ready

    @property
    def under_way(self) -> tuple[str, ...]:
        return self._execution.under_way

    @property
    def remaining(self) -> tuple[str, ...]:
        """The unfinished actions, in executable order."""
        return self._execution.remaining

    @property
    def breach(self) -> Breach | None:
        """Why the rest of the plan no longer works, if it does not."""
        return self._breach

    @property
    def complete(self) -> bool:
        """Whether every action has finished, and the goal holds."""
        return self._execution.is_over and self._breach is None

    @property
    def model(self) -> Model:
        """The task as it now stands, for `solve` or `explain`."""
        return self._execution.model

    def start(self, action: str) -> None:
        """Pins a ready action: any repair begins with it."""
        self._execution.start(action)

    def abandon(self, action: str) -> Breach | None:
        """Takes back `start`. Observe whatever the action changed before it stopped."""
        self._execution.abandon(action)
        return self._check()

    def finish(self, action: str) -> None:
        """Applies the effects of an action that is ready or under way."""
        self._execution.finish(action)
        if self._breach:
            self._check()

    def observe(self, *facts: str) -> Breach | None:
        """Takes in facts or their negations, and gives the `breach` as it then is."""
        return self._check() if self._execution.observe(facts) else self._breach

    def change_goals(self, add: Iterable[str] = (), drop: Iterable[str] = ()) -> Breach | None:
        self._execution.change_goals(_listed(add), _listed(drop))
        return self._check()

    def forbid(self, *actions: str) -> Breach | None:
        """A bare name forbids every action of that name. One under way may still finish."""
        self._execution.forbid(actions)
        return self._check()

    def repair(self, time_limit: float | None = None, memory_limit: int | None = None) -> Repair:
        """Repairs the plan as `repair` does, and follows the new one if there is one."""
        remainder = self._execution.remainder()
        errand = partial(repairs, remainder, time_limit is not None)
        found = _best(self.model, errand, time_limit, memory_limit)
        if found.plan and remainder.breach:
            self._execution.adopt(found.plan.instances, remainder.pinned)
            self._breach = None
        return found

    def _check(self) -> Breach | None:
        self._breach = self._execution.remainder().breach
        return self._breach


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _best(
    task: Model | TaskText,
    errand: Callable[[Model], Iterator[Repair]],
    time_limit: float | None,
    memory_limit: int | None,
) -> Repair:
    try:
        return _outcome(*run_errand(task, errand, time_limit, memory_limit))
    except Interrupted as stop:
        best = _outcome(stop.answer, stop.result)
        raise Interrupted(best.result, best) from None


def _outcome(best: Repair | None, run: Result) -> Repair:
    if best is None:
        return Repair(run)
    if run.status == "internal_error" or (run.status != "solved" and best.plan is None):
        return replace(best, result=run)
    own = best.result
    result = replace(run, status=own.status, plan=own.plan, reason=own.reason or run.reason)
    return replace(best, result=result)
