"""LNS over time windows, for the makespan of a large project.

CP-SAT schedules the jobs of one window anew. Those before it stay, and those after it count only
by their *tails*: the longest chains that follow. The SGS then places all jobs in the new order.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from satplan.scheduling.cpsat import ProjectModel
from satplan.scheduling.project import Mode, Project, Solution
from satplan.scheduling.sgs import in_order

FIRST_SIZE, LEAST_SIZE, GROWTH = 40, 10, 1.1
"""Jobs in a window. It grows after one that CP-SAT solves, and shrinks after any other."""
MICROSECONDS_PER_JOB = 5
BUDGET = 0.015
"""In CP-SAT's deterministic seconds."""


def sweeps(project: Project, best: Solution, seed: int = 0) -> Iterator[tuple[Solution, float]]:
    """After each window, the best solution so far and the microseconds. All jobs must be done."""
    random, size, count = Random(seed), float(FIRST_SIZE), len(project.jobs)
    current = best
    while True:
        order = sorted(range(count), key=lambda job: (current[job].start, job))
        first = max(random.randint(-int(size) // 2, count - 1 - int(size) // 2), 0)
        free, later = order[first : first + int(size)], order[first + int(size) :]
        part, jobs = _part(project, current, order[:first], sorted(free), later)
        hint = {at: current[job] for at, job in enumerate(jobs)}
        done = ProjectModel(part, None).minimise(hint, BUDGET, 1, lambda _: None)
        size = min(max(size * GROWTH if done.finished else size / GROWTH, LEAST_SIZE), count)
        work = done.work + MICROSECONDS_PER_JOB * count
        if done.best is not None:
            runs = current | {jobs[at]: run for at, run in done.best.items()}
            times, delay = (
                [runs[job].start for job in range(count)],
                max(runs[j].start for j in free),
            )
            for job in later:
                times[job] += delay
            other, spent = in_order(project, [Mode(*runs[j].mode[:3]) for j in range(count)], times)
            work += spent
            if other is not None and project.is_near(other, best):
                current, best = other, min(other, best, key=project.makespan)
        yield best, work


def _part(
    project: Project, best: Solution, earlier: list[int], free: list[int], later: list[int]
) -> tuple[Project, list[int]]:
    """The project of the free jobs and the earlier ones that bear on them; and their numbers."""
    opens, capacities = min(best[job].start for job in free), list(project.capacities)
    kept: dict[int, list[Mode]] = {}
    for job in earlier:
        mode, start = best[job]
        if any(start + (use.begin if use.end is None else use.end) > opens for use in mode.uses):
            kept[job] = [mode._replace(earliest=start, latest=start)]
        else:
            for use in mode.uses:
                capacities[use.resource] -= use.amount * (use.end is None)
    chains, queues = _tails(project, best, later)
    is_free = set(free)
    for job in free:
        ready = [opens, opens]
        for source, _, lag, from_end, to_end in project.incoming[job]:
            if source not in is_free:
                run = best[source]
                ready[to_end] = max(ready[to_end], (run.end if from_end else run.start) + lag)
        kept[job] = [
            mode._replace(
                earliest=max(ready[0], ready[1] - mode.length),
                tail=_tail(mode, chains[job], queues),
            )
            for mode in project.jobs[job]
        ]
    number = {job: at for at, job in enumerate(kept)}
    precedences = [
        each._replace(source=number[each.source], target=number[job])
        for job in free
        for each in project.incoming[job]
        if each.source in is_free
    ]
    jobs, required = list(kept.values()), set(range(len(kept)))
    part = replace(
        project, jobs=jobs, precedences=precedences, capacities=capacities, required=required
    )
    return part, list(kept)


def _tails(
    project: Project, best: Solution, later: list[int]
) -> tuple[dict[int, list[int]], dict[int, int]]:
    """The longest chains of these jobs: after the start and the end of any, and by resource."""
    chains, queues = defaultdict[int, list[int]](lambda: [0, 0]), defaultdict[int, int](int)
    for job in reversed(later):
        mode = best[job].mode
        rest = _tail(mode, chains[job], queues) + mode.length * project.counts(mode)
        for source, _, lag, from_end, to_end in project.incoming[job]:
            own = chains[source]
            own[from_end] = max(own[from_end], lag + rest - mode.length * to_end)
        for resource, amount, begin, end in mode.uses:
            # Only jobs that cannot run side by side make a chain.
            if end is not None and 2 * amount > project.capacities[resource]:
                queues[resource] = rest - begin
    return chains, queues


def _tail(mode: Mode, chain: list[int], queues: dict[int, int]) -> int:
    waits = (
        use.end + queues[use.resource] - mode.length
        for use in mode.uses
        if use.end and queues[use.resource]
    )
    return max(chain[0] - mode.length, chain[1], *waits)
