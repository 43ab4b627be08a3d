"""Repairing a plan when the world changes, once or all through its execution."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import inf
from operator import attrgetter
from typing import TypeAlias

from satplan.api.loading import PlanLike, TaskLike, model_of, plan_source, task_of
from satplan.engines.result import Result
from satplan.model.lifted import Model
from satplan.model.request import UsageError
from satplan.model.source import TaskText
from satplan.repairing.mending import Events, execution_of, repairs, repairs_after, with_clock
from satplan.repairing.outcome import Breach, Repair
from satplan.repairing.timed_execution import TimedExecution
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.supervisor import run_errand

Time: TypeAlias = float | Fraction


def repair(
    task: TaskLike,
    plan: PlanLike,
    *,
    done: int | None = None,
    at: Time | None = None,
    finished: Iterable[str] = (),
    pin: Iterable[str] = (),
    abandon: Iterable[str] = (),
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

    A timed plan stands at the time `at`. Actions under way go on, but for those in `abandon`.
    """
    task = task_of(task)
    if done is not None and done < 0:
        raise UsageError("the number of actions done cannot be negative")
    lists = map(_listed, (finished, pin, abandon, observe, goals, drop_goals, forbid))
    events = Events(done, None if at is None else _exact(at), *lists)
    errand = partial(repairs_after, plan_source(plan), events, time_limit is not None)
    return _best(task, errand, time_limit, memory_limit)


class Monitor:
    """Follows a plan as it is carried out. Names are written as the task writes them.

    A method raises `InputError`, and changes nothing, if it is told something impossible.
    """

    def __init__(self, task: TaskLike, plan: PlanLike) -> None:
        self._execution = execution_of(model_of(task), plan_source(plan))
        self._breach = self._execution.remainder().breach

    @property
    def ready(self) -> tuple[str, ...]:
        """The actions that can start now, alone or together; in a timed plan, at `due`."""
        halted = self._breach and isinstance(self._execution, TimedExecution)
        return () if halted else self._execution.ready

    @property
    def now(self) -> Fraction:
        """The time, in a timed plan."""
        return with_clock(self._execution).now

    @property
    def due(self) -> Fraction | None:
        """When a timed plan next starts or ends an action."""
        return with_clock(self._execution).due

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

    def advance(self, time: Time) -> Breach | None:
        """Lets time pass, in which nothing but the timed literals happened."""
        with_clock(self._execution).advance(_exact(time))
        return self._check()

    def start(self, action: str, at: Time | None = None) -> None:
        """Pins a ready action: any repair begins with it. Without `at`, it starts when due."""
        if at is None:
            self._execution.start(action)
        else:
            with_clock(self._execution).start(action, _exact(at))
        if self._is_off_course():
            self._check()

    def abandon(self, action: str) -> Breach | None:
        """Takes back `start`. Observe whatever the action changed before it stopped."""
        self._execution.abandon(action)
        return self._check()

    def finish(self, action: str, at: Time | None = None) -> None:
        """Applies the effects of an action that is ready or under way."""
        if at is None:
            self._execution.finish(action)
        else:
            with_clock(self._execution).finish(action, _exact(at))
        if self._breach or self._is_off_course():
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
        found = _best(self._execution.task, errand, time_limit, memory_limit)
        if found.plan and remainder.breach:
            if isinstance(self._execution, TimedExecution):
                self._execution.adopt(found.plan)
            else:
                self._execution.adopt(found.plan.instances, remainder.pinned)
            self._breach = None
        return found

    def _is_off_course(self) -> bool:
        return isinstance(self._execution, TimedExecution) and not self._execution.on_course

    def _check(self) -> Breach | None:
        self._breach = self._execution.remainder().breach
        return self._breach


def _exact(time: Time) -> Fraction:
    if not 0 <= time < inf:
        raise UsageError("a time must be a finite number, and zero or more")
    return Fraction(str(time))


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _best(
    task: Model | TaskText,
    errand: Callable[[Model], Iterator[Repair]],
    time_limit: float | None,
    memory_limit: int | None,
) -> Repair:
    try:
        return _outcome(*run_errand(task, errand, time_limit, memory_limit, attrgetter("plan")))
    except Interrupted as stop:
        best = _outcome(stop.answer, stop.result)
        raise Interrupted(best.result, best) from None


def _outcome(best: Repair | None, run: Result) -> Repair:
    if best is None:
        return Repair(run)
    run = replace(run, diagnostics=(*run.diagnostics, *best.result.diagnostics))
    if best.plan and best.change < best.lower_bound:
        reason = f"a checked plan contradicts the lower bound of {best.lower_bound} on its change"
        run = replace(run, status="internal_error", reason=reason)
    if run.status == "internal_error":
        return replace(best, result=replace(run, plan=best.plan), lower_bound=0)
    if run.status != "solved" and best.plan is None:
        return replace(best, result=run)
    own = best.result
    result = replace(run, status=own.status, plan=own.plan, reason=own.reason or run.reason)
    return replace(best, result=result)
