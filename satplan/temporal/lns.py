"""The timed search, restarted in ever new styles: for a first plan, and then as the step of LNS."""

from collections.abc import Generator, Sequence
from itertools import count
from math import inf
from random import Random

import numpy as np

from satplan.analysis.action_elimination import trimmed
from satplan.analysis.timing import Timing
from satplan.grounding.rows import Doubles
from satplan.grounding.simulator import masks
from satplan.scheduling.lns import Candidate, Lns
from satplan.statespace.timed import ANY, NEAREST, NOVEL, SOONEST, Style, TimedSearch

TIME_WEIGHTS = (2, 8, 8, 32)
"""What a typical action's time or price counts for in the relaxed plan, beside 1 for itself."""
BLURS, GREEDS = (0, 0.2, 0.5), (0.25, 0.5, 1, 2)
ROTAS = (SOONEST, SOONEST, SOONEST, ANY), (NEAREST, SOONEST, SOONEST, ANY)
WIDE_ROTAS = (NEAREST, SOONEST, NOVEL, ANY), (NEAREST, NEAREST, NOVEL, ANY)
LOOKAHEAD_CHANCE = 0.8
MOST_LOST_RUNS = 3
FIRST_ALLOWANCE = 20_000
"""Microseconds. Runs for a first plan get 1, 2, 1, 4, 1, 2, 1, 8, ... times this."""
STATES_PER_ACTION, LEAST_STATES, MOST_GROWTH = 3, 30, 8
"""A step of LNS has room for so many states, for each action that it takes out."""
TRIALS = 40_000
"""Of action elimination, which with numbers would take longer than many runs."""
MOVES = {"restart": 2, "cut": 6, "drop": 6, "goals": 1}
MICROSECONDS_PER_RUN, MICROSECONDS_PER_ACTION, MICROSECONDS_TO_TRIM = 200, 0.03, 60


class TimedLns(Lns):
    def __init__(
        self, timing: Timing, prices: Doubles | None = None, rate: float = 1, seed: int = 0
    ) -> None:
        super().__init__(timing, Random(seed), prices, rate)
        self._search, self._noise = TimedSearch(timing, self.prices), np.random.default_rng(seed)
        self._typical = (
            float(np.mean([*(self.prices + rate * np.array(timing.lengths, float))] or 0)) or 1
        )
        self._turns, self._best = count(1), inf

    def first(self, bound: float = inf) -> Generator[float, None, list[int] | None]:
        """Ends with a plan whose value is at most the bound, or with None if it gives up."""
        lost = 0
        while lost < MOST_LOST_RUNS:
            turn = next(self._turns)
            allowance = FIRST_ALLOWANCE * (turn & -turn)
            rota = self.random.choice(ROTAS[:1] + WIDE_ROTAS)
            style = self._style(
                bound, rota, reopens=bool(self.timing.calendars.windows), plain=turn == 1
            )
            if found := (yield from self._run([], style, allowance, allowance)):
                return found.actions
            lost += self._search.gave_up
        return None

    def varied(self, plan: Candidate, bound: float) -> Generator[float, None, Candidate | None]:
        turn, (move,) = next(self._turns), self.random.choices([*MOVES], [*MOVES.values()])
        prefix = self._kept(plan, move)
        room = STATES_PER_ACTION * (len(plan.actions) - len(prefix)) + LEAST_STATES
        yield MICROSECONDS_TO_TRIM * len(plan.actions) * (move == "goals")
        style = self._style(bound, self.random.choice(ROTAS), reopens=True)
        return (yield from self._run(prefix, style, room * min(turn & -turn, MOST_GROWTH)))

    def _kept(self, plan: Candidate, move: str) -> Sequence[int]:
        """The search skips those of them that can no longer run."""
        random, ends, last = self.random, plan.ends, plan.ends.max() or 1
        if move == "goals":
            simulator, goal = self.timing.scope.simulator, self.timing.scope.task.goal
            out = self.late_goals(plan, random.choice((1, 2, 3, 5)))
            return trimmed(
                simulator, simulator.init, plan.actions, masks(goal[~np.isin(goal, out)]), TRIALS
            )
        kept = (
            ends
            < {"restart": 0, "cut": random.random(), "drop": random.uniform(0.5, 1.5)}[move] * last
        )
        if move == "drop":
            weights = (ends / last) ** bool(self.late_bias) + 1e-9
            kept[random.choices(range(len(ends)), weights.tolist(), k=random.randint(1, 3))] = False
        return np.array(plan.actions)[kept].tolist()  # type: ignore[no-any-return]

    def _style(
        self, bound: float, rota: tuple[int, int, int, int], reopens: bool, plain: bool = False
    ) -> Style:
        random, search, typical = self.random, self._search, self._typical
        weight, blur = (TIME_WEIGHTS[1], 0) if plain else map(random.choice, (TIME_WEIGHTS, BLURS))
        search.blur[:] = self._noise.uniform(1 - blur, 1 + blur, len(search.blur))
        search.price_operators(weight / typical, self.rate)
        greed = typical * (0.5 if plain else random.choice(GREEDS))
        looks_ahead = plain or random.random() < LOOKAHEAD_CHANCE
        rota = ROTAS[0] if plain else rota
        return Style(
            bound * (1 + 1e-9) + 1e-9,
            float(self.rate),
            greed,
            typical / 16,
            looks_ahead,
            reopens,
            rota,
        )

    def _run(
        self, prefix: Sequence[int], style: Style, room: int, allowance: float = inf
    ) -> Generator[float, None, Candidate | None]:
        simulator = self.timing.scope.simulator
        yield MICROSECONDS_PER_RUN + MICROSECONDS_PER_ACTION * len(self.prices)
        if (found := (yield from self._search.run(prefix, style, room, allowance))) is None:
            return None
        candidate = self.candidate(*found)
        # The kernels may round numbers, so a plan must hold exactly before anything builds on it.
        is_best = candidate.objective.value < self._best
        if (is_best or self._search.has_rounded) and not simulator.is_plan(candidate.actions):
            return None
        if is_best:
            actions = trimmed(simulator, simulator.init, candidate.actions, simulator.goal, TRIALS)
            candidate = self.rated(actions) if len(actions) < len(candidate.actions) else candidate
            self._best = candidate.objective.value
            yield MICROSECONDS_TO_TRIM * len(actions)
        return candidate
