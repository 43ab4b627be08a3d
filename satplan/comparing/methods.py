"""Gives one task to several methods in turn, each with the same limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import NamedTuple

from satplan.engines.ledger import Bound, Ledger, Score, Verdict
from satplan.engines.result import REFUSALS, Result
from satplan.model.lifted import Model, Step
from satplan.model.request import (
    EngineName,
    Measure,
    Request,
    SearchName,
    UsageError,
    search_minimises,
)
from satplan.model.source import InputError, TaskText
from satplan.runtime.interrupts import Interruption, best_so_far, on_interrupt
from satplan.runtime.supervisor import Progress, run_anytime, supervise

SECONDS_EACH = 10.0


class ComparedMethod(NamedTuple):
    """A row of the comparison: its name, and the options in which it differs."""

    name: str
    engine: EngineName
    seed: bool = True
    optimizes: bool = True
    modules: tuple[str, ...] = ()
    """Loaded before its clock starts."""
    search: SearchName | None = None


METHODS = (
    ComparedMethod(
        "means-ends", "means-ends", optimizes=False, modules=("satplan.engines.recursive",)
    ),
    ComparedMethod("sat", "sat"),
    ComparedMethod("sat-no-seed", "sat", seed=False),
    ComparedMethod("cpsat", "cpsat", modules=("satplan.solvers.cpsat_horizons",)),
)


class Attempt(NamedTuple):
    method: str
    result: Result
    wasted: tuple[int, ...] | None = ()
    """The places of actions that the plan can do without. None if a limit ended that check."""


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    attempts: tuple[Attempt, ...]


class ComparisonInterrupted(Interruption):
    """Ctrl-C during a comparison. `comparison` has the methods that were started."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self.comparison = comparison


def run_methods(
    task: Model | TaskText,
    request: Request,
    progress: Callable[[Progress], None] | None,
    searches: Sequence[SearchName] = (),
) -> Comparison:
    """After the standing methods come the default search, and then each of `searches`."""
    measure, limits = request.optimize, request.limits
    assert measure
    if measure == "makespan":
        raise UsageError("only CP-SAT minimises the makespan; compare steps, actions or cost")
    names = [None, *dict.fromkeys(searches)]
    methods = [*METHODS, *(_search_method(name, measure) for name in names)]
    attempts: list[Attempt] = []
    with on_interrupt(lambda: ComparisonInterrupted(_compared(measure, attempts))):
        for method in methods:
            reading = run_anytime(task, partial(_load, method.modules), limits, lambda _, run: run)
            if reading.status in REFUSALS:
                raise InputError(reading.diagnostics)
            result, interrupted = best_so_far(partial(_attempt, task, request, method, progress))
            attempts.append(Attempt(method.name, result, () if method.optimizes else None))
            if interrupted:
                raise KeyboardInterrupt
            if result.plan and not method.optimizes:
                check = partial(_wasted, result.plan.instances)
                wasted = run_anytime(task, check, limits, lambda places, _: places)
                attempts[-1] = Attempt(method.name, result, wasted)
    return _compared(measure, attempts)


def _compared(measure: Measure, attempts: Sequence[Attempt]) -> Comparison:
    scores = [Score.of(each.result.plan) for each in attempts if each.result.plan]
    checked = (each._replace(result=_upheld(each.result, scores)) for each in attempts)
    return Comparison(measure, tuple(checked))


def _upheld(result: Result, scores: Sequence[Score]) -> Result:
    """Without its claims, if the plan of another method contradicts one."""
    ledger = Ledger(Request())
    ledger.check(Verdict(result.status))
    for measure, value in result.lower_bounds.items():
        ledger.check(Bound(measure, value))
    for score in scores:
        ledger.check(score)
    if not (reason := ledger.contradiction):
        return result
    return replace(result, status="internal_error", reason=reason, optimal=(), lower_bounds={})


def _search_method(search: SearchName | None, measure: Measure) -> ComparedMethod:
    # An unknown name is refused before any method runs.
    Request(engine="search", search=search)
    optimizes = measure in search_minimises(search)
    modules = ("satplan.engines.toolkit",) if search else ()
    return ComparedMethod(search or "search", "search", True, optimizes, modules, search)


def _attempt(
    task: Model | TaskText,
    request: Request,
    method: ComparedMethod,
    progress: Callable[[Progress], None] | None,
) -> Result:
    def named(now: Progress) -> None:
        if progress:
            progress(now._replace(phase=f"{method.name}: {now.phase}"))

    optimize = request.optimize if method.optimizes else None
    own = replace(
        request, engine=method.engine, seed=method.seed, optimize=optimize, search=method.search
    )
    return supervise(task, own, named)


def _load(modules: tuple[str, ...], model: Model) -> Iterator[None]:
    model.refuse_temporal("`compare`")
    for module in modules:
        import_module(module)
    yield None


def _wasted(steps: tuple[Step, ...], model: Model) -> Iterator[tuple[int, ...]]:
    # Only the worker should load NumPy.
    from satplan.comparing.waste import wasted

    yield wasted(model, steps)
