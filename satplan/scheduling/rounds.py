"""Rounds of the ways to improve a project. Whichever last gained most for its time goes next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import inf

from satplan.scheduling.cpsat import MICROSECONDS_PER_SECOND, Outcome, ProjectModel
from satplan.scheduling.project import Project, Solution
from satplan.scheduling.sgs import passes
from satplan.scheduling.windows import sweeps

LARGE = 80
"""Jobs. CP-SAT does best on all of a smaller project at once."""
FIRST_ALLOWANCE, MOST_IN_PART, GROWTH = 1e6, 2e6, 2.5
"""Microseconds of a round. After one without gain, the next of its kind is longer."""


@dataclass
class _Way:
    run: Callable[[Solution | None, float], Outcome]
    allowance: float = FIRST_ALLOWANCE
    most: float = inf
    gain: float = inf
    """For each microsecond, in its last round."""
    spent: float = 0


def rounds(
    project: Project,
    time_cost: Fraction | None,
    best: Solution | None,
    threads: int,
    found: Callable[[Solution], object],
    first: bool = False,
) -> Iterator[Outcome]:
    """The outcome of each round, until there is a proof. Raises `OutOfRange`.

    With `first` it ends with a solution too, and passes on only the last of that round.
    """

    def value(solution: Solution | None) -> float:
        if solution is None:
            return inf
        cost, makespan = project.score(solution, time_cost)
        return makespan if time_cost is None else float(cost)

    def whole(start: Solution | None, allowance: float) -> Outcome:
        model = ProjectModel(project, time_cost, value(start) if time_cost is None else inf)
        budget = allowance / MICROSECONDS_PER_SECOND
        done = model.minimise(start, budget, threads, (lambda _: None) if first else found)
        if first and done.best is not None:
            found(done.best)
        return done

    def stepping(
        steps: Iterator[tuple[Solution | None, float]], start: Solution | None, allowance: float
    ) -> Outcome:
        solution, spent = start, 0.0
        while spent < allowance:
            solution, work = next(steps)
            spent += work
        if solution is not None and value(solution) < value(start):
            found(solution)
        return Outcome(solution, Fraction(0), False, spent)

    ways, seeds = [_Way(whole, FIRST_ALLOWANCE / 10 if first else FIRST_ALLOWANCE)], count()
    if best is not None and time_cost is None and len(project.jobs) > LARGE:
        greedy = _Way(
            lambda start, most: stepping(passes(project, None, start, next(seeds)), start, most)
        )
        in_part = _Way(
            lambda start, most: stepping(sweeps(project, start or {}, next(seeds)), start, most)
        )
        greedy.allowance = greedy.most = FIRST_ALLOWANCE / 2
        in_part.most = MOST_IN_PART
        ways = [greedy, *ways, in_part]
    while True:
        way = max(ways, key=lambda each: (each.gain, -each.spent / each.allowance**0.5))
        done, before = way.run(best, way.allowance), value(best)
        best = done.best if value(done.best) <= before else best
        way.gain = 0 if value(best) == before else (before - value(best)) / (done.work + 1)
        way.spent += done.work
        way.allowance = min(
            way.allowance * (GROWTH if not way.gain or not ways[1:] else 1), way.most
        )
        yield done._replace(best=best)
        if done.finished or (first and best is not None):
            return
