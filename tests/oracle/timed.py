"""Random durations and resources for a random task, and its makespans by exhaustive search."""

from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from random import Random

from oracle.generator import random_task

RESOURCES = ("crane", "van")


class TimedTask:
    """Each schema has a duration, which may be 0, and holds some of the resources."""

    def __init__(self, seed, most_units=3):
        rng = Random(seed)
        self.task = random_task(seed, lifted=seed % 2 == 0)
        schemas = self.task.description.schemas
        halves = [0, 1, 2, 3, 7] if seed % 3 == 0 else [1, 2, 3, 7]
        self._durations = {schema.name: Fraction(rng.choice(halves), 2) for schema in schemas}
        self._uses = {s.name: [r for r in RESOURCES if rng.random() < 0.55] for s in schemas}
        self.capacities = {"crane": 1, "van": min(rng.choice([2, 2, 3]), most_units)}
        lines = [f"capacity({name}, {units})." for name, units in self.capacities.items()]
        for name, variables in ((schema.name, schema.variables) for schema in schemas):
            call = f"'{name}'" + (f"({', '.join('_' for _ in variables)})" if variables else "")
            lines.append(f"duration({call}, {float(self._durations[name])}).")
            lines.append(f"uses({call}, [{', '.join(self._uses[name])}]).")
        self.table = "\n".join(lines)

    def duration(self, name):
        return self._durations[name.strip("()").split()[0]]

    def uses(self, name):
        return self._uses[name.strip("()").split()[0]]

    def may_overlap(self, names):
        return self.task.may_share_step(names) and all(
            sum(resource in self.uses(name) for name in names) <= units
            for resource, units in self.capacities.items()
        )

    def is_timetable(self, names, starts):
        """Whether the actions, given in executable order, can run at these times."""
        runs = sorted(
            ((at, at + self.duration(name), name) for name, at in zip(names, starts, strict=True)),
            key=lambda run: (run[0], run[1] > run[0]),
        )
        return self.task.is_plan([name for _, _, name in runs]) and all(
            self.may_overlap([name, *(other for _, end, other in runs[:place] if end > now)])
            for place, (now, _, name) in enumerate(runs)
        )

    def least_makespan(self):
        """Tries every action at every half unit of time."""
        half, arrival, seen = Fraction(1, 2), count(), set()
        frontier = [(0, next(arrival), self.task.init, frozenset())]
        while frontier:
            now, _, state, running = heappop(frontier)
            if (state, running) in seen:
                continue
            seen.add((state, running))
            if not running and self.task.is_goal(state):
                return now
            later = frozenset((name, left - half) for name, left in running if left > half)
            heappush(frontier, (now + half, next(arrival), state, later))
            for name, after in self.task.successors(state).items():
                if after != state and self.may_overlap([name, *(other for other, _ in running)]):
                    begun = {(name, self.duration(name))} if self.duration(name) else set()
                    heappush(frontier, (now, next(arrival), after, running | begun))
        return None

    def makespans_within(self, horizon):
        """Of each plan of so many steps, if actions wait only for rivals in earlier steps."""
        for steps in self.task.parallel_plans(horizon):
            if all(self.may_overlap(list(step)) for step in steps):
                ends = []
                for name in (name for step in steps for name in step):
                    rivals = [end for end, other in ends if not self.may_overlap([name, other])]
                    ends.append((max(rivals, default=0) + self.duration(name), name))
                yield max((end for end, _ in ends), default=0)
