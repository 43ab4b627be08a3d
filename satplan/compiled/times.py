"""The times of a task as kernels see them, and the timestamps of the state in hand."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from satplan.analysis import timestamps
from satplan.analysis.timestamps import ADD, AT_END, DELETE, Timetable
from satplan.analysis.timing import Timing
from satplan.compiled.kernels import KERNEL_OPTIONS, Array, Lists, as_lists, inlined, kernel
from satplan.compiled.numbers import FlatNumbers, doubles
from satplan.grounding.rows import Rows, marked

register_jitable(**KERNEL_OPTIONS)(timestamps.margins)
ready_time, first_fit = inlined(timestamps.ready_time), kernel(timestamps.first_fit)
stamp = inlined(timestamps.stamp)


class FlatTimes(NamedTuple):
    table: Timetable
    counted: Array
    """For each action, whether the makespan includes it."""
    awaited: Array
    """For each literal, whether the clock may give it, so that a plan may end before."""
    early: Array
    """For each of `FlatTask.gives`, whether it is given at the start."""
    since: Array
    """For each literal that some action needs, the stamp of its last change; or else -1."""
    varying: Array
    """The actions whose lengths depend on the state. The next three give those."""
    forms: Lists
    factors: Array
    constants: Array
    lengths: Array
    stamps: Array
    """These two are of the state in hand."""


def flat_times(timing: Timing) -> FlatTimes:
    relaxation, task, forms = timing.scope.relaxation, timing.scope.task, timing.forms
    gives, since = relaxation.gives, np.full(relaxation.literal_count, -1)
    locks = timing.fact_locks.repeat(2)
    since[: len(locks)] = np.where(
        locks < 0, -1, 4 * locks + np.tile([ADD, DELETE], task.state_size)
    )
    actions = np.append(relaxation.actions, -1)[np.minimum(gives.owners, relaxation.first_rule)]
    at_start = (since[gives.values] >= 0) & (actions >= 0)
    sets, own = timing.accesses.sets, 4 * since[gives.values][at_start]
    at_start[at_start] = ~sets.contains(actions[at_start], own + AT_END) & sets.contains(
        actions[at_start], own
    )
    return FlatTimes(
        table=Timetable(timing.table.gap, *map(np.asarray, timing.table[1:])),
        counted=(~timing.by_clock).view(np.uint8),
        awaited=marked(
            gives.values[(actions >= 0) & np.append(timing.by_clock, False)[actions]], len(since)
        ).view(np.uint8),
        early=at_start.view(np.uint8),
        since=np.where(relaxation.users.lengths > 0, since, -1),
        varying=np.array(list(forms), np.int64),
        forms=as_lists(Rows.of([[variable for variable, _ in f.terms] for f in forms.values()])),
        factors=doubles([factor for form in forms.values() for _, factor in form.terms]),
        constants=doubles([form.constant for form in forms.values()]),
        lengths=doubles(list(timing.lengths)),
        stamps=np.zeros(timing.accesses.stamps),
    )


@kernel
def measure_lengths(numbers: FlatNumbers | None, times: FlatTimes) -> None:
    """Sets `lengths`, for the numbers in hand."""
    if numbers is not None:
        for place, action in enumerate(times.varying):
            length = times.constants[place]
            for term in range(times.forms.at[place], times.forms.at[place + 1]):
                length += times.factors[term] * numbers.values[times.forms.values[term]]
            times.lengths[action] = max(np.rint(length), 0.0)


@inlined
def earliest_start(times: FlatTimes, action: int, floor: float) -> float:
    """After the state in hand, and from `floor` on. It is `inf` if no window is left."""
    length = times.lengths[action]
    ready = max(ready_time(times.table, times.stamps, action, length), floor)
    return first_fit(times.table, action, ready, length)
