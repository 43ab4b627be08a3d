"""Patching: the old plan run in its order, with a short search wherever an action cannot run.

It needs only the simulator, so it takes any task, and its work grows no faster than the plan. A
number that is off can break a plan in hundreds of places, which is too many for a script.
"""

from collections import Counter
from fractions import Fraction

from satplan.analysis.relaxation import UNREACHED
from satplan.grounding.simulator import Masks, satisfies
from satplan.model.bits import members
from satplan.repairing.baseline import Baseline
from satplan.search.methods import Search
from satplan.search.problem import Problem
from satplan.statespace.progression import Progression

WORK, WORK_PER_ACTION = 60_000, 150
"""Microseconds for all searches before the last, and as many for that one."""
WORK_PER_PATCH = 10_000
MICROSECONDS_PER_ESTIMATE = 5


class Patcher:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._simulator = baseline, baseline.scope.simulator
        self._forward = Progression(self._simulator, baseline.scope.task.costs)
        self._work = 0.0

    def patched(self, searching: bool) -> list[int]:
        """Actions that run in turn, but may miss the goal. Old ones that cannot are left out."""
        baseline, simulator = self._baseline, self._simulator
        allowance = (WORK + WORK_PER_ACTION * len(baseline.plan)) * searching
        state, actions, readings = simulator.init, list[int](), baseline.readings.lists()
        self._work, hopeless, moved = 0, set(), Counter[int]()
        for label in baseline.plan:
            # A patch took this action early. Another will bring it again if it is needed.
            if moved[label]:
                moved[label] -= 1
                continue
            needs = [simulator.operator(action).needs for action in readings[label]]
            way = next((list[int]() for each in needs if satisfies(state, each)), None)
            if way is None and self._work < allowance and label not in hopeless:
                way = self._way(state, needs[0], WORK_PER_PATCH)
            if way is None:
                hopeless.add(label)
                continue
            state = simulator.run(state, way)
            place = next(at for at, each in enumerate(needs) if satisfies(state, each))
            actions += [*way, readings[label][place]]
            state = simulator.run(state, actions[-1:])
            moved.update(baseline.labels[way].tolist())
        return actions + (self._way(state, simulator.goal, allowance) or [])

    def _way(self, state: int, wanted: Masks, allowance: float) -> list[int] | None:
        forward, limit = self._forward, self._work + allowance

        def successors(state: int) -> list[tuple[int, int]]:
            before, found = forward.work, forward.successors(state)
            self._work += forward.work - before + MICROSECONDS_PER_ESTIMATE * len(found)
            return found

        problem = Problem(
            state,
            successors,
            is_goal=lambda state: satisfies(state, wanted),
            estimate=lambda state: self._distance(state, wanted),
        )
        steps = Search(problem, "astar").steps()
        try:
            while self._work < limit:
                next(steps)
        except StopIteration as end:
            return list(end.value.actions) if end.value.status == "solved" else None
        return None

    def _distance(self, state: int, wanted: Masks) -> float:
        """The literals that fail. A comparison counts for as many steps as its gap is wide."""
        task, failing = self._simulator.task, wanted.true & ~state | wanted.false & state
        total: float = failing.bit_count()
        if numbers := task.numbers:
            values = numbers.with_products(self._simulator.values(state))
            for at in members(failing >> task.state_size & (1 << len(numbers.comparisons)) - 1):
                form, _ = numbers.comparisons[at]
                steps = abs(Fraction(form.at(values), max(numbers.steps(form), default=1)))
                total += float(steps) if steps < UNREACHED else UNREACHED
        return total
