"""Random tasks with durations, resources and calendars, and makespans by exhaustive search."""

from fractions import Fraction
from heapq import heappop, heappush
from itertools import count, permutations
from random import Random

from oracle.generator import random_task

RESOURCES = ("crane", "van")
SETTLED, PERIODS = 12, (4, 6)
CYCLE = 12
"""After `SETTLED`, all calendars repeat this often."""


def random_calendars(rng, resources):
    """For most resources, windows and a period or None. A last window may cross the period."""
    calendars = {}
    for resource in rng.sample(resources, len(resources) - (rng.random() < 0.3)):
        period = rng.choice([None, *PERIODS])
        halves = range(2 * (period or SETTLED))
        drawn = (sorted(rng.sample(halves, rng.choice([2, 2, 4]))) for _ in range(3))
        edges = max(drawn, key=lambda own: sum(own[1::2]) - sum(own[::2]))
        if period and rng.random() < 0.4:
            edges = [edge + 2 * period - 1 - edges[-2] for edge in edges]
        times = [Fraction(edge, 2) for edge in edges]
        calendars[resource] = list(zip(times[::2], times[1::2], strict=True)), period
    return calendars


def calendar_entries(calendars):
    for resource, (windows, period) in calendars.items():
        listed = ", ".join(f"{float(a):g}-{float(b % (period or 99)):g}" for a, b in windows)
        yield f"calendar({resource}, [{listed}]{f', {period}' if period else ''})."


class TimedTask:
    """Each schema has a duration, which may be 0, and holds some of the resources."""

    def __init__(self, seed, most_units=3, with_calendars=False):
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
        self.calendars = random_calendars(rng, RESOURCES) if with_calendars else {}
        self.table = "\n".join([*lines, *calendar_entries(self.calendars)])

    def duration(self, name):
        return self._durations[name.strip("()").split()[0]]

    def uses(self, name):
        return self._uses[name.strip("()").split()[0]]

    def is_open(self, name, start):
        """Whether the action lies within a window of each of its resources."""
        end = start + self.duration(name)
        return all(
            any(
                opens + shift <= start and end <= closes + shift
                for opens, closes in windows
                for shift in (range(-period, int(end) + 1, period) if period else [0])
            )
            for resource, (windows, period) in self.calendars.items()
            if resource in self.uses(name)
        )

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
            self.is_open(name, now)
            and self.may_overlap([name, *(other for _, end, other in runs[:place] if end > now)])
            for place, (now, _, name) in enumerate(runs)
        )

    def least_makespan(self):
        """Tries every action at every half unit of time."""
        half, arrival, seen = Fraction(1, 2), count(), set()
        frontier = [(0, next(arrival), self.task.init, frozenset())]
        while frontier:
            now, _, state, running = heappop(frontier)
            clock = min(now, SETTLED + now % CYCLE) if self.calendars else 0
            if (state, running, clock) in seen:
                continue
            seen.add((state, running, clock))
            if not running and self.task.is_goal(state):
                return now
            later = frozenset((name, left - half) for name, left in running if left > half)
            heappush(frontier, (now + half, next(arrival), state, later))
            for name, after in self.task.successors(state).items():
                others = (other for other, _ in running)
                if after != state and self.may_overlap([name, *others]) and self.is_open(name, now):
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


class Works:
    """Jobs that one of two crews does once, after some other. Some take or add stock, and some
    need the bench, which is a fact. A state is the jobs done."""

    def __init__(self, rng, count):
        self.init, self.stock = frozenset(), rng.randint(2, 5)
        self.after = [rng.choice([None, None, *range(job)]) for job in range(count)]
        self.gains = [rng.choice([0, 0, 0, -1, -2, 2]) for _ in range(count)]
        self.benched = [rng.random() < 0.3 for _ in range(count)]
        crews = (rng.choice([["ann"], ["ben"], ["ann", "ben"]]) for _ in range(count))
        self.jobs = {f"do{job}({crew})": job for job, own in enumerate(crews) for crew in own}

    def entries(self):
        for name, job in self.jobs.items():
            gain, after, bench = self.gains[job], self.after[job], ["bench"] * self.benched[job]
            needs = [f"todo{job}", *bench, *[f"done{after}"] * (after is not None)]
            needs += [f"stock >= {-gain}"] * (gain < 0)
            adds = [f"done{job}", *bench, *[f"increase(stock, {gain})"] * bool(gain)]
            yield f"precondition({name}, [{', '.join(needs)}])."
            yield f"deletepostcondition({name}, [{', '.join([f'todo{job}', *bench])}])."
            yield f"addpostcondition({name}, [{', '.join(adds)}])."
        todo, done = (
            ", ".join(f"{w}{n}" for n in range(len(self.after))) for w in ("todo", "done")
        )
        yield f"initial([bench, stock = {self.stock}, {todo}]). goal([{done}])."

    def successors(self, done):
        stock = self.stock + sum(self.gains[job] for job in done)
        return {
            name: done | {job}
            for name, job in self.jobs.items()
            if job not in done and self.after[job] in {None, *done} and stock + self.gains[job] >= 0
        }

    def is_goal(self, done):
        return len(done) == len(self.after)

    def is_plan(self, names):
        done = self.init
        for name in names:
            if (done := self.successors(done).get(name)) is None:
                return False
        return self.is_goal(done)

    def may_share_step(self, names):
        return not any(
            self.after[a] == b
            or (self.benched[a] and self.benched[b])
            or (self.gains[a] < 0 and self.gains[b])
            for a, b in permutations(map(self.jobs.get, names), 2)
        )


class TimedWorks(TimedTask):
    """A table of its own, which is mostly a project."""

    def __init__(self, seed, with_calendars=True, count=4):
        rng = Random(seed)
        self.task = Works(rng, count)
        names = list(self.task.jobs)
        halves = [0, 1, 2, 3] if seed % 5 == 0 else [1, 2, 2, 3, 4]
        self._durations = {name: Fraction(rng.choice(halves), 2) for name in names}
        self._uses = {name: [name[-4:-1], *["van"] * (rng.random() < 0.4)] for name in names}
        self.capacities = {"ann": 1, "ben": rng.choice([1, 2]), "van": rng.choice([1, 2])}
        self.calendars = random_calendars(rng, ["ann", "ben"]) if with_calendars else {}
        lines = [*self.task.entries(), *calendar_entries(self.calendars)]
        lines += [f"capacity({name}, {units})." for name, units in self.capacities.items()]
        lines += [f"duration({name}, {float(self._durations[name])})." for name in names]
        lines += [f"uses({name}, [{', '.join(self._uses[name])}])." for name in names]
        self.table = "\n".join(lines)

    def duration(self, name):
        return self._durations[name]

    def uses(self, name):
        return self._uses[name]
