"""The serial schedule generation scheme (SGS; Kolisch): jobs are placed one by one, by priority.

Each goes in the first window and gap that fit, in the mode that ends soonest. The first priority
is the latest start time. Later passes blur it, and move up the jobs that found no place. Most then
go to forward-backward improvement (FBI; Li and Willis): the best solution is packed towards its
end, and the starts that this gives are the next priorities.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf
from random import Random

from satplan.analysis.timestamps import END, PARTS, Calendars, Timetable, first_fit
from satplan.scheduling.project import MILESTONE, Mode, Precedence, Project, Run, Solution

MICROSECONDS_PER_JOB, MICROSECONDS_PER_TRY = 7, 1.2
FIRST_SAMPLES, PATIENCE, SHAKE = 6, 30, 3
"""So many passes start afresh at first, and one after so many steps of FBI without gain.
FBI blurs the ends by up to so many typical lengths."""
NOISE, HASTES = 0.5, (0, 0.5, 1, 2, 4, 16)


class Profile:
    """What is left of a resource: `levels[i]` from `times[i]` on."""

    def __init__(self, capacity: int) -> None:
        self.times: list[float] = [-inf, inf]
        self.levels = [capacity]

    def first_room(self, amount: int, begin: float, length: float) -> float:
        """The first time from `begin` on at which so much is left for so long."""
        times, levels = self.times, self.levels
        at = bisect_right(times, begin) - 1
        while at < len(levels) and times[at] < begin + length:
            at += 1
            if levels[at - 1] < amount:
                begin = times[at]
        return begin

    def take(self, amount: int, begin: float, end: float) -> None:
        first, last = self._split(begin), self._split(end)
        self.levels[first:last] = [level - amount for level in self.levels[first:last]]
        for at in last, first:
            if 0 < at < len(self.levels) and self.levels[at - 1] == self.levels[at]:
                del self.times[at], self.levels[at]

    def _split(self, time: float) -> int:
        at = bisect_right(self.times, time) - 1
        if self.times[at] != time:
            at += 1
            self.times.insert(at, time)
            self.levels.insert(at, self.levels[at - 1])
        return at


def passes(
    project: Project, time_cost: Fraction | None, best: Solution | None = None, seed: int = 0
) -> Iterator[tuple[Solution | None, float]]:
    """After each pass, the best solution so far by `Project.score`; and its microseconds."""

    def better(other: Solution | None) -> Solution | None:
        known = [each for each in (best, other) if each is not None]
        return min(known, key=lambda each: project.score(each, time_cost), default=None)

    random, mirror = Random(seed), cache(partial(_mirrored, project))
    samples = _samples(project, time_cost, random)
    for _ in range(0 if best else FIRST_SAMPLES):
        current, work = next(samples)
        yield (best := better(current)), work
    current = best
    while True:
        anchor, stalled = current, 0
        while current and anchor and len(current) == len(project.jobs) and stalled < PATIENCE:
            other, work = _justified(project, mirror(), current, random, time_cost == 0)
            stalled += 1
            if other and project.is_near(other, anchor):
                current = other
                if project.makespan(other) < project.makespan(anchor):
                    anchor, stalled = other, 0
            yield (best := better(other)), work
        current, work = next(samples)
        yield (best := better(current)), work


def _samples(
    project: Project, time_cost: Fraction | None, random: Random
) -> Iterator[tuple[Solution | None, float]]:
    """Passes by latest start times, each with its microseconds."""
    size, lengths = len(project.jobs), [min(m.length for m in modes) for modes in project.jobs]
    deadlines = [
        max(inf if m.action == MILESTONE else project.timing.last_start(*m[:2]) for m in modes)
        for modes in project.jobs
    ]
    unit, end = sum(lengths) / max(size, 1) + 1, 0.0
    for turn in count():
        blur = NOISE * (turn > 2)
        blurred = [length * random.uniform(1 - blur, 1 + blur) for length in lengths]
        latest = [min(due, end - length) for due, length in zip(deadlines, blurred, strict=True)]
        for source, target, *_ in reversed(project.precedences):
            latest[source] = min(latest[source], latest[target] - blurred[source])
        # In a plan's own order, no reservoir runs dry.
        ranks = range(size) if turn == 2 else _ranks(project, lengths, random, blur)
        scheme = _Pass(project, project.timing.table, cheaply=time_cost == 0)
        placed = scheme.run(latest, ranks, 2 * turn if turn < 2 else random.choice(HASTES))
        late = [job for job in scheme.unplaced if job in project.required]
        for job in late:
            deadlines[job] = min(deadlines[job], latest[job] + end) - unit * random.random()
        end = max([end if late else 0, *(run.end for run in placed.values())])
        yield None if late else project.needed(placed), scheme.work


def _justified(
    project: Project,
    mirror: tuple[Project, Timetable],
    given: Solution,
    random: Random,
    cheaply: bool,
) -> tuple[Solution | None, float]:
    """One step of FBI, and its microseconds."""
    runs = [given[job] for job in range(len(given))]
    shake = SHAKE * random.random() * sum(run.mode.length for run in runs) / len(runs)
    backward = _Pass(*mirror, origin=-project.makespan(given))
    packed = backward.run([shake * random.random() - run.end for run in runs])
    forward = _Pass(project, project.timing.table, cheaply=cheaply)
    placed = forward.run(
        [-packed[at].end if at in packed else run.start for at, run in enumerate(runs)]
    )
    return None if forward.unplaced else placed, backward.work + forward.work


def _mirrored(project: Project) -> tuple[Project, Timetable]:
    """The project with time running backwards, less what is taken or given for good."""

    def mirrored(mode: Mode) -> Mode:
        spans = ((u, mode.length - u.end) for u in mode.uses if u.end is not None and u.amount > 0)
        uses = tuple(use._replace(begin=begin, end=mode.length - use.begin) for use, begin in spans)
        return mode._replace(uses=uses)

    timing, (needs, windows) = project.timing, project.timing.calendars
    turned = Calendars(
        needs.holding(needs.values + END - 2 * (needs.values % PARTS)),
        [[(-closes, -opens) for opens, closes in reversed(own)] for own in windows],
    )
    precedences = [
        Precedence(b, a, lag, not to_end, not from_end)
        for a, b, lag, from_end, to_end in project.precedences
    ]
    jobs = [list(map(mirrored, modes)) for modes in project.jobs]
    return replace(project, jobs=jobs, precedences=precedences), Timetable.of(
        timing.gap, timing.accesses, turned
    )


def in_order(
    project: Project, modes: Sequence[Mode], times: Sequence[float]
) -> tuple[Solution | None, float]:
    """One pass over all jobs, in these modes and the order of these times; and its microseconds."""
    scheme = _Pass(replace(project, jobs=[[mode] for mode in modes]), project.timing.table)
    placed = scheme.run(times)
    return None if scheme.unplaced else placed, scheme.work


def _ranks(project: Project, lengths: list[int], random: Random, blur: float) -> list[float]:
    """Required jobs go first, and then those of the soft goals that pay best for their time."""
    work, ranks = [float(length + 1) for length in lengths], [0.0] * len(lengths)
    for source, target, *_ in project.precedences if project.rewards else ():
        work[target] = max(work[target], work[source] + lengths[target])
    for jobs, weight in project.rewards:
        gain = (
            float(weight) * random.uniform(1 - blur, 1 + blur) / (sum(work[j] for j in jobs) or 1)
        )
        for job in jobs:
            ranks[job] = min(ranks[job], -gain)
    for source, target, *_ in reversed(project.precedences) if project.rewards else ():
        ranks[source] = min(ranks[source], ranks[target])
    return [-inf if job in project.required else rank for job, rank in enumerate(ranks)]


class _Pass:
    def __init__(
        self, project: Project, table: Timetable, origin: int = 0, cheaply: bool = False
    ) -> None:
        """With `cheaply`, a mode's cost counts before its end."""
        self._project, self._table, self._origin, self._cheaply = project, table, origin, cheaply
        self._profiles = [Profile(capacity) for capacity in project.capacities]
        self._placed: Solution = {}
        self._full: dict[object, tuple[float, float]] = {}
        """For modes that are alike, a span in which none could start. It spares a second scan."""
        self.unplaced: list[int] = []
        self.work = float(MICROSECONDS_PER_JOB * len(project.jobs))

    def run(
        self, priorities: Sequence[float], ranks: Sequence[float] = (), haste: float = 0
    ) -> Solution:
        """Ranks count first. When a job is ready, times `haste`, adds to its priority."""
        project, placed, ranks = self._project, self._placed, ranks or [0] * len(priorities)
        waiting = [len(own) for own in project.incoming]
        following: list[list[int]] = [[] for _ in waiting]
        for source, target, *_ in project.precedences:
            following[source].append(target)
        queue = [(ranks[job], priorities[job], job) for job, n in enumerate(waiting) if not n]
        heapify(queue)
        while queue:
            job = heappop(queue)[2]
            if (run := self._best_run(job)) is None:
                self.unplaced.append(job)
                continue
            placed[job], freed = run, list[int]()
            for resource, amount, begin, end in run.mode.uses:
                until = inf if end is None else run.start + end
                self._profiles[resource].take(amount, run.start + begin, until)
                if amount < 0:
                    freed, self.unplaced, self._full = [*freed, *self.unplaced], [], {}
            for other in following[job]:
                waiting[other] -= 1
                freed += [] if waiting[other] else [other]
            for other in freed:
                heappush(queue, (ranks[other], priorities[other] + haste * run.end, other))
        return placed

    def _best_run(self, job: int) -> Run | None:
        ready = [self._origin] * 2
        for source, _, lag, from_end, to_end in self._project.incoming[job]:
            run = self._placed[source]
            ready[to_end] = max(ready[to_end], (run.end if from_end else run.start) + lag)
        runs = [
            Run(mode, int(start))
            for mode in self._project.jobs[job]
            if (start := self._first_start(mode, max(ready[0], ready[1] - mode.length))) < inf
        ]
        if self._cheaply:
            return min(
                runs, key=lambda r: (self._project.costs[r.mode.action], r.end), default=None
            )
        return min(runs, key=lambda run: (run.end, run.mode.length), default=None)

    def _first_start(self, mode: Mode, ready: float) -> float:
        action, length, uses = mode[:3]
        if action == MILESTONE:
            return ready
        table = self._table
        kind = (
            length,
            uses,
            table.needs[table.needs_at[action] : table.needs_at[action + 1]].tobytes(),
        )
        since, until = self._full.get(kind, (ready, ready))
        since, start = (since, until) if since <= ready <= until else (ready, ready)
        tried = -inf
        while tried < start < inf:
            self.work += MICROSECONDS_PER_TRY * (1 + len(uses))
            start = tried = first_fit(table, action, start, length)
            for resource, amount, begin, end in uses:
                if amount > 0 and start < inf:
                    span = inf if end is None else end - begin
                    start = self._profiles[resource].first_room(amount, start + begin, span) - begin
        self._full[kind] = since, start
        return start
