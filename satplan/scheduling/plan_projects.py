"""The project of a plan: its actions keep their order, except where only a resource gives it.

Actions that differ only in resources, calendars and duration are the modes of one job.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache

from satplan.analysis.timestamps import AT_END, GAPLESS
from satplan.scheduling.pools import pools_of
from satplan.scheduling.project import MILESTONE, Mode, PlanTiming, Precedence, Project, with_uses


class PlanProjects:
    def __init__(self, timing: PlanTiming) -> None:
        self._timing, self._task, self._pools = timing, timing.scope.task, pools_of(timing)
        self._alike = cache(self._grouped)
        numbers, first = self._task.numbers, self._task.state_size
        self._pooled_facts: set[int] = set()
        self._pooled_variables: set[int] = set()
        if numbers:
            pooled = {
                v for v, origin in enumerate(numbers.origins) if origin in self._pools.origins
            }
            self._pooled_facts = {first + at for v in pooled for at in numbers.readers[v]}
            goals = set((self._task.goal >> 1).tolist())
            self._pooled_variables = {
                v for v in pooled if not any(first + at in goals for at in numbers.readers[v])
            }

    def project(self, plan: Sequence[int]) -> Project:
        timing, jobs, precedences = self._timing, list[list[Mode]](), list[Precedence]()
        waits, sets, _ = timing.accesses
        is_pooled, gap = cache(self._pools.stands_for), timing.gap
        setters: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """For each stamp, the jobs that have set it, each with its access."""

        def follow(stamp: int, target: int, wait: int) -> None:
            for source, own in setters[stamp]:
                lag = gap * (not own & GAPLESS) - gap * bool(wait & GAPLESS)
                ends = bool(own & AT_END), bool(wait & AT_END)
                precedences.append(Precedence(source, target, lag, *ends))

        for action, length in zip(plan, timing.lengths_along(plan), strict=True):
            awaited = [wait for wait in waits[action].tolist() if not is_pooled(wait >> 2)]
            for stamp in (wait >> 2 for wait in awaited if setters[wait >> 2][1:]):
                follow(stamp, len(jobs), 0)
                setters[stamp] = [(len(jobs), GAPLESS)]
                jobs.append([Mode(MILESTONE, 0)])
            for wait in awaited:
                follow(wait >> 2, len(jobs), wait)
            for own in sets[action].tolist():
                setters[own >> 2].append((len(jobs), own))
            others = [
                Mode(at, timing.lengths[at]) for at in self._alternatives(action) if at != action
            ]
            jobs.append([Mode(action, int(length)), *others])
        jobs, capacities, _ = with_uses(self._pools, jobs, gap)
        distinct = list(dict.fromkeys(precedences))
        return Project(timing, gap, jobs, distinct, capacities, set(range(len(jobs))))

    def _alternatives(self, action: int) -> list[int]:
        effects = self._task.effects[action]
        if not len(effects) or action in self._timing.forms:
            return []
        rarest = int(effects[self._task.achievers.lengths[effects].argmin()])
        return self._alike(rarest)[self._meaning(action)]

    def _grouped(self, literal: int) -> dict[Hashable, list[int]]:
        groups = defaultdict(list)
        for action in self._task.effects.owners[self._task.achievers[literal]].tolist():
            if action not in self._timing.forms:
                groups[self._meaning(action)].append(action)
        return groups

    def _meaning(self, action: int) -> Hashable:
        """What it needs and does, apart from resources."""
        task, first = self._task, self._task.effects.starts[action]
        needs = [n for n in task.preconditions[action].tolist() if n >> 1 not in self._pooled_facts]
        effects = [
            (literal, task.conditions[at].tobytes() if task.conditional[at] else b"")
            for at, literal in enumerate(task.effects[action].tolist(), first)
        ]
        updates = task.numbers.updates[action] if task.numbers else ()
        kept = [each for each in updates if each.variable not in self._pooled_variables]
        return frozenset(needs), frozenset(effects), frozenset(kept)
