"""The project of a task that leaves nothing to plan but who does each job, and when.

Each goal is a landmark, and so is all that every way to reach it needs. The ways to reach one
landmark are the modes of a job. There is such a project if they all need the same, and no job
undoes what another needs.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from satplan.analysis.timestamps import DURING, END, PARTS, START
from satplan.grounding.rows import Ints, marked
from satplan.grounding.task import true_literals
from satplan.model.components import reachable, strong_components
from satplan.scheduling.compressed import EventTiming
from satplan.scheduling.pools import pools_of
from satplan.scheduling.project import Mode, PlanTiming, Precedence, Project, Reward, with_uses

SoftGoals = Sequence[tuple[Sequence[int], Fraction]]
"""The literals of each, and its weight."""
_Ways = tuple[int, ...]
_GOAL: _Ways = ()


class NoProject(Exception):
    """The task has choices that a project cannot state."""


class Landmarks:
    """The jobs of a task, in an order that runs. Raises `NoProject`.

    Those literals of the task's goal that are not in `goal` belong to the soft goals.
    """

    def __init__(self, timing: PlanTiming, goal: Ints, soft_goals: SoftGoals) -> None:
        self._timing, self._soft_goals, task = timing, soft_goals, timing.scope.task
        if len(task.rule_heads) or task.conditional.any() or not timing.is_whole:
            raise NoProject
        self._holds = marked(true_literals(task.given), 2 * task.fact_count).tolist()
        self._suppliers: dict[int, _Ways] = {}
        self._needs: dict[_Ways, list[int]] = {_GOAL: self._unmet(task.goal)}
        self._taken: set[int] = set()
        self._goal = self._unmet(goal)
        graph = {ways: self._awaited(ways) for ways in reachable([_GOAL], self._awaited)}
        groups = strong_components(graph)
        if len(groups) < len(graph):
            raise NoProject
        self._jobs = [ways for (ways,) in groups if ways]
        self._check_threats()
        self._pools = pools_of(timing)
        numbers = task.numbers
        for form, _ in numbers.comparisons if numbers else ():
            if (
                numbers
                and not {numbers.origins[v] for v in numbers.inputs(form)} <= self._pools.origins
            ):
                raise NoProject

    def project(self, gap: int) -> Project:
        timing, number = self._timing, {ways: job for job, ways in enumerate(self._jobs)}
        modes = [[Mode(action, timing.lengths[action]) for action in ways] for ways in self._jobs]
        jobs, capacities, necessary = with_uses(self._pools, modes, gap)
        locks = timing.fact_locks.tolist()
        reads, *writes = (rows.lists() for rows in timing.locks[:3])
        precedences = []
        for target, ways in enumerate(self._jobs):
            for need in self._needs[ways]:
                givers, lock = self._suppliers[need], locks[need >> 1]
                if not isinstance(timing, EventTiming) or all(timing.by_clock[a] for a in ways):
                    precedences.append(Precedence(number[givers], target, 0))
                    continue
                early = any(lock in writes[need & 1][PARTS * giver + START] for giver in givers)
                # A run that starts first need not be the one that ends first.
                necessary &= not early or len({timing.lengths[giver] for giver in givers}) == 1
                parts = [p for a in ways for p in range(PARTS) if lock in reads[PARTS * a + p]]
                part = min(parts, default=START)
                necessary &= all(lock in reads[PARTS * action + part] for action in ways)
                lag = 0 if part == DURING else gap
                precedences.append(Precedence(number[givers], target, lag, not early, part == END))
        wanted = reachable([self._suppliers[need] for need in self._goal], self._awaited)
        rewards = [
            Reward(
                tuple(number[self._suppliers[n]] for n in literals if not self._holds[n]), weight
            )
            for literals, weight in self._soft_goals
        ]
        necessary = necessary and timing.loses_no_action and self._pools.are_exclusive
        required = {number[ways] for ways in wanted}
        return Project(timing, gap, jobs, precedences, capacities, required, rewards, necessary)

    def _unmet(self, literals: Ints) -> list[int]:
        return [literal for literal in literals.tolist() if not self._holds[literal]]

    def _awaited(self, ways: _Ways) -> list[_Ways]:
        return [self._suppliers.get(need) or self._supplier(need) for need in self._needs[ways]]

    def _supplier(self, literal: int) -> _Ways:
        task = self._timing.scope.task
        if literal >= 2 * task.state_size:
            raise NoProject
        givers = task.effects.owners[task.achievers[literal]].tolist()
        needs = {giver: self._unmet(task.preconditions[giver]) for giver in givers}
        self._suppliers[literal] = ways = tuple(at for at in givers if literal not in needs[at])
        if ways not in self._needs:
            if len({frozenset(needs[at]) for at in ways}) > 1 or self._taken.intersection(ways):
                raise NoProject
            self._needs[ways] = needs[ways[0]]
            self._taken.update(ways)
        return ways

    def _check_threats(self) -> None:
        task = self._timing.scope.task
        actions = np.array([action for ways in self._jobs for action in ways], np.int64)
        jobs = np.arange(len(self._jobs)).repeat([len(ways) for ways in self._jobs])
        needs, effects = task.preconditions.take(actions), task.effects.take(actions)
        users: defaultdict[int, set[int]] = defaultdict(set, {n: {-1} for n in task.goal.tolist()})
        for literal, job in zip(needs.values.tolist(), jobs[needs.owners].tolist(), strict=True):
            users[literal].add(job)
        for literal, job in zip(
            effects.values.tolist(), jobs[effects.owners].tolist(), strict=True
        ):
            if len(threatened := users[literal ^ 1]) > (job in threatened):
                raise NoProject
