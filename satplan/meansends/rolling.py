"""Means-ends CP-SAT: passes over the recommended operators, each with a repeat count.

The whole goal is asked for with ever more passes. Beside that, a plan is built from segments, each
of which reaches one more goal or at least narrows the gaps of those left. Where none can be found,
the last segments are taken back, and their actions open the next pattern, with free counts.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, groupby
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from satplan.analysis.action_elimination import trimmed
from satplan.analysis.ordering import disabling_depths
from satplan.analysis.relaxation import UNREACHED
from satplan.encodings.rolled import PatternModel, PatternTask
from satplan.grounding.numbers import MOST_REPEATS, Rounded
from satplan.grounding.rows import Ints
from satplan.grounding.simulator import masks, to_facts
from satplan.meansends.recommender import Recommender
from satplan.solvers.patterns import PatternResult, fewest_repeats, least

Planning: TypeAlias = Generator[float, None, list[int] | None]

FIRST_BUDGET = 0.1
"""In CP-SAT's deterministic seconds. It doubles whenever it was not enough."""
MICROSECONDS_PER_ACTION = 400
MAX_PATTERN = 40_000
"""A pattern this long takes CP-SAT about a gigabyte."""
MAX_ACTIONS = 1_000_000
"""Of a plan. Counts could stand for far more than any replay gets through."""
EVERY_OPERATOR = 48
"""From this width on, also those that nothing recommends: one may keep an effect from firing."""
NEIGHBOURHOOD = 25
"""The runs of a plan among which LNS may put new actions."""


class Shape(NamedTuple):
    """How the next segment is sought."""

    width: int
    """The operators recommended for each difference."""
    passes: int
    back: int = 0
    """The segments taken back first."""
    partial: bool = False
    """Whether narrower gaps will do."""


PARTIAL = Shape(5, 2, partial=True)


def _shapes() -> Iterator[Shape]:
    yield from (Shape(2, 1), Shape(2, 2), Shape(5, 2), PARTIAL, Shape(2, 2, 1), Shape(5, 3, 2))
    for level in count():
        wide = Shape(12 << level, 3 + level)
        yield from (wide, wide._replace(partial=True), Shape(3 + level, 4 + 3 * level, 4 << level))


class RollingPlanner:
    """Its methods end with a plan, or with None once their patterns are too long."""

    def __init__(self, recommender: Recommender) -> None:
        self._recommender, self._scope = recommender, recommender.scope
        self._shared = PatternTask(self._scope)
        self._goal, self._simulator = self._scope.task.goal, self._scope.simulator

    def whole_goal(self) -> Planning:
        state, passes, budget = self._simulator.init, 1, FIRST_BUDGET
        one_pass = self._pass(state, EVERY_OPERATOR)
        for growth in count():
            if not 0 < len(one_pass) * passes <= MAX_PATTERN:
                break
            pattern = one_pass * passes
            plan, decided = yield from self._solve(state, pattern, self._goal, budget, growth)
            if plan is not None:
                return plan
            passes, budget = passes + 1 + passes // 3, budget if decided else 2 * budget
        return None

    def in_segments(self) -> Planning:
        simulator, state, partial = self._simulator, self._simulator.init, False
        trail: list[tuple[int, list[int]]] = []
        while len(done := self._done(state)) < len(self._goal):
            budget = FIRST_BUDGET
            for growth, shape in enumerate(chain([PARTIAL] * partial, _shapes())):
                undone, partial = trail[max(len(trail) - shape.back, 0) :], shape.partial
                start = undone[0][0] if undone else state
                pattern = self._pattern(state, shape, undone)
                if len(pattern) > MAX_PATTERN or (shape.back > 2 * len(trail) + 4 and not pattern):
                    return None
                if pattern and (not partial or self._gaps(state)):
                    segment, decided = yield from self._solve(
                        start, pattern, done, budget, growth, partial
                    )
                    if segment is not None:
                        break
                    budget *= 1 if decided else 2
            assert segment is not None
            if not partial:
                reached = masks(self._done(simulator.run(start, segment)))
                segment = trimmed(simulator, start, segment, reached)
            trail[len(trail) - len(undone) :] = [(start, segment)]
            state = simulator.run(start, segment)
            if sum(len(segment) for _, segment in trail) > MAX_ACTIONS:
                return None
        return [action for _, segment in trail for action in segment]

    def neighbour(self, plan: list[int], weights: list[int], random: Random) -> Planning:
        """A step of LNS: the plan's actions with free counts, and new passes at a few places."""
        runs = [(action, len(list(run))) for action, run in groupby(plan)]
        first = random.randrange(max(len(runs) - NEIGHBOURHOOD, 0) + 1)
        places = random.choices(range(first, min(first + NEIGHBOURHOOD, len(runs)) + 1), k=3)
        prefix = plan[: sum(length for _, length in runs[:first])]
        state, width = self._simulator.run(self._simulator.init, prefix), random.choice((2, 4, 8))
        longest = max([self._repeats(state, 0), *(length for _, length in runs)])
        formula = PatternModel(self._shared, state, longest)
        for place in range(first, len(runs) + 1):
            if place in places:
                known = len(formula.counts)
                formula.extend(self._pass(state, width))
                for unused in formula.counts[known:]:
                    formula.model.add_hint(unused, 0)
            for action, length in runs[place : place + 1]:
                formula.suggest(action, length)
                state = self._simulator.run(state, [action] * length)
        formula.require(self._goal)
        yield MICROSECONDS_PER_ACTION * (len(formula.actions) + 1)
        rest = yield from least(formula, formula.cost(weights), FIRST_BUDGET)
        return (
            prefix + rest if rest is not None and self._simulator.is_plan(prefix + rest) else None
        )

    def shortened(self, plan: list[int], allowance: float) -> list[int]:
        """The plan, or a far shorter one that more passes allow, within so many microseconds.

        Where amounts depend on the state, a further pass may raise a rate before it is used.
        """
        state, passes = self._simulator.init, 2
        one_pass = self._pass(state, EVERY_OPERATOR)
        with suppress(Rounded):
            while allowance > MICROSECONDS_PER_ACTION * len(pattern := one_pass * passes):
                most = len(plan) * 4 // 5
                step = self._solve(state, pattern, self._goal, FIRST_BUDGET / 3, 0, most=most)
                try:
                    while True:
                        allowance -= next(step)
                except StopIteration as end:
                    plan, passes = end.value.actions or plan, passes + 1
        return plan

    def _done(self, state: int) -> Ints:
        goal = self._goal
        done: Ints = goal[to_facts(state, self._scope.task.fact_count)[goal >> 1] != goal & 1]
        return done

    def _gaps(self, state: int) -> list[int]:
        """The goals that are comparisons, and do not hold."""
        task = self._scope.task
        comparisons = range(2 * task.state_size, 2 * task.given_size)
        return [
            g for g in self._goal.tolist() if g in comparisons and state >> (g >> 1) & 1 == g & 1
        ]

    def _pass(self, state: int, width: int) -> list[int]:
        """The recommended actions, by their relaxed layers. Empty at a dead end."""
        task, recommender, goal = self._scope.task, self._recommender, self._goal
        distances = self._scope.relaxation.explore(to_facts(state, task.given_size))
        if distances.literal_layers[goal].max(initial=0) >= UNREACHED:
            return []
        if width < EVERY_OPERATOR:
            actions = recommender.actions(recommender.recommend(distances, goal, width, goal))
        else:
            actions = (distances.operator_layers[: task.action_count] < UNREACHED).nonzero()[0]
        depths = disabling_depths(
            task, task.preconditions.take(actions), task.effects.take(actions)
        )
        ordered: list[int] = actions[
            np.lexsort((depths, distances.operator_layers[actions]))
        ].tolist()
        return ordered

    def _pattern(self, state: int, shape: Shape, undone: list[tuple[int, list[int]]]) -> list[int]:
        first = self._pass(undone[0][0], shape.width) if undone else []
        again = [action for _, segment in undone for action, _ in groupby(segment)]
        return first + again + (self._pass(state, shape.width) or first) * shape.passes

    def _repeats(self, state: int, growth: int) -> int:
        """Counts are bounded by the differences, since free ones make plans far too long."""
        needed = self._shared.numbers.repeats(self._simulator.values(state))
        return min(needed << growth, MOST_REPEATS)

    def _solve(
        self,
        state: int,
        pattern: Sequence[int],
        kept: Ints,
        budget: float,
        growth: int,
        partial: bool = False,
        most: int = MAX_ACTIONS,
    ) -> Generator[float, None, PatternResult]:
        """For actions after which the `kept` goals hold, and if others are left, one more."""
        # Charged in advance, since the solver cannot pause: smaller patterns go first.
        yield MICROSECONDS_PER_ACTION * len(pattern)
        formula = PatternModel(self._shared, state, min(self._repeats(state, growth), most))
        gaps = self._gaps(state) if partial else []
        before = [formula.margin(goal) for goal in gaps]
        formula.extend(pattern)
        model = formula.model
        if len(pattern) * formula.max_repeats > most:
            model.add(sum(formula.counts) <= most)
        formula.require(kept)
        gains = [formula.gain(goal, margin) for goal, margin in zip(gaps, before, strict=True)]
        if gains:
            model.add(sum(gains) >= 1)
        elif wishes := np.setdiff1d(self._goal, kept).tolist():
            model.add_bool_or([formula.witness(goal) for goal in wishes])
        result = yield from fewest_repeats(formula, budget, gains)
        if result.actions is None or self._holds(state, result.actions, kept, partial):
            return result
        return PatternResult(None, True)

    def _holds(self, state: int, actions: list[int], kept: Ints, partial: bool) -> bool:
        """Whether what CP-SAT found with rounded numbers is so in exact ones."""
        if not self._simulator.reaches_goal(state, actions, masks(kept)):
            return False
        wanted = min(len(kept) + (not partial), len(self._goal))
        return len(self._done(self._simulator.run(state, actions))) >= wanted
