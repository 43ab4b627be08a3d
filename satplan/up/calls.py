"""One call of an engine: the clock, the translation, and what is reported."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from fractions import Fraction
from functools import partial
from queue import SimpleQueue
from threading import Event, Thread
from typing import IO, Any

from unified_planning.engines import PlanGenerationResult
from unified_planning.engines import PlanGenerationResultStatus as Outcome
from unified_planning.exceptions import UPUsageError
from unified_planning.model import AbstractProblem
from unified_planning.plans import Plan, PlanKind

from satplan.api.repairing import repair
from satplan.api.solving import solve
from satplan.engines.ledger import Verdict
from satplan.engines.result import Result
from satplan.model.request import Measure, UsageError
from satplan.model.source import InputError
from satplan.runtime.interrupts import Interrupted
from satplan.runtime.limits import CancelScope, Progress
from satplan.runtime.pool import warm_up
from satplan.transforms.constraints import with_monitors
from satplan.up.results import generation, lines_of, measures, planless
from satplan.up.translation import Translation


class EngineCall:
    """One call of an engine. Its timeout runs from now, and so covers the translation."""

    def __init__(
        self,
        engine: str,
        problem: AbstractProblem,
        options: Mapping[str, Any],
        timeout: float | None,
        kind: PlanKind | None,
        stream: IO[str] | None = None,
    ) -> None:
        self._engine, self._options, self._kind, self._stream = engine, options, kind, stream
        self._started, self._timeout = time.monotonic(), timeout
        warm_up()
        self._refusal: Result | None = None
        try:
            self._task = Translation(problem)
        except InputError as error:
            status, reason, _ = Verdict.refusing(error)
            self._refusal = Result(status, reason=reason)

    def solved(self, improve: bool) -> PlanGenerationResult:
        """The first plan; or the best, with the status `TIMEOUT` if time left it unproven."""
        result = self._run(partial(self._solve, improve=improve))
        is_late = improve and self._timeout is not None and self._seconds >= self._timeout
        answer = self._answer(result)
        if answer.status == Outcome.SOLVED_SATISFICING and result.reason and is_late:
            answer.status = Outcome.TIMEOUT
        return self._written(answer)

    def improving(self, stop: Event) -> Iterator[PlanGenerationResult]:
        """Ever better plans, and then the outcome with the best of them."""
        best: tuple[int | Fraction, Plan] | None = None
        for answer, value in self._candidates(stop):
            if value is not None and (best is None or value < best[0]):
                best = value, answer.plan
            elif answer.status == Outcome.INTERMEDIATE:
                continue
            elif best and (value is None or value > best[0]):
                answer.plan = best[1]
                if answer.status == Outcome.UNSOLVABLE_INCOMPLETELY:
                    answer.status = Outcome.SOLVED_SATISFICING
            yield self._written(answer)

    def repaired(self, plan: Plan) -> PlanGenerationResult:
        def run(time_limit: float | None) -> Result:
            # Repair takes no constraints, but their monitors leave the actions as they are.
            model = with_monitors(self._task.durations.bounded()).model
            lines = lines_of(self._task, plan)
            memory_limit = self._options.get("memory_limit")
            return repair(model, lines, time_limit=time_limit, memory_limit=memory_limit).result

        return self._written(self._answer(self._run(run)))

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def _measure(self) -> Measure | None:
        """The problem's metric, if satplan can work on that; by default, the plan's length."""
        asked = list(self._task.metrics)
        if self._task.model.temporal and asked != ["cost"]:
            return "makespan" if asked in ([], ["makespan"]) else None
        return "cost" if "cost" in asked else "actions"

    def _candidates(
        self, stop: Event
    ) -> Iterator[tuple[PlanGenerationResult, int | Fraction | None]]:
        """Answers and their values, less being better. Exact times can make a later one worse."""
        shown, run = None, partial(self._run, partial(self._solve, improve=True))
        with closing(streamed(run, stop)) as news:
            for item in news:
                if isinstance(item, Result):
                    answer = self._answer(item)
                elif item.plan is not shown:
                    answer = self._answer(Result("solved", shown := item.plan))
                    answer.status = Outcome.INTERMEDIATE
                else:
                    continue
                if item.plan is None or answer.plan is None:
                    yield answer, None
                else:
                    values = measures(self._task, answer.plan, item.plan.cost)
                    values["cost"] *= -1 if item.plan.maximizes else 1
                    yield answer, values[self._measure or "actions"]

    def _solve(self, time_limit: float | None, improve: bool) -> Result:
        options = {"optimize": self._measure, **self._options} if improve else self._options
        try:
            return solve(self._task.durations.bounded(), time_limit=time_limit, **options)
        except UsageError as error:
            raise UPUsageError(str(error)) from None

    def _run(self, work: Callable[[float | None], Result]) -> Result:
        if self._refusal:
            return self._refusal
        left = None if self._timeout is None else self._timeout - self._seconds
        if left is not None and left <= 0:
            return Result("timeout", reason="the time limit was reached before planning began")
        return work(left)

    def _answer(self, result: Result) -> PlanGenerationResult:
        if self._refusal:
            return planless(self._engine, result)
        return generation(self._engine, self._task, result, self._kind)

    def _written(self, answer: PlanGenerationResult) -> PlanGenerationResult:
        answer.metrics["engine_internal_time"] = f"{self._seconds:.6f}"
        if self._stream:
            print(answer, *answer.log_messages, sep="\n", file=self._stream, flush=True)
        return answer


def streamed(run: Callable[[], Result], stop: Event) -> Generator[Progress | Result, None, None]:
    """A run's progress, and last its result. The run goes on while the caller works on a plan.

    Setting `stop`, or closing the iterator, ends it.
    """
    news: SimpleQueue[Progress | Result | Exception] = SimpleQueue()

    def work() -> None:
        try:
            with CancelScope(cancelled=stop.is_set, listener=news.put).in_force():
                news.put(run())
        except Interrupted as stopped:
            news.put(stopped.result)
        except Exception as fault:
            news.put(fault)

    (thread := Thread(target=work, name="satplan anytime", daemon=True)).start()
    try:
        while isinstance(item := news.get(), Progress):
            yield item
        if isinstance(item, Exception):
            raise item
        yield item
    finally:
        stop.set()
        thread.join()
