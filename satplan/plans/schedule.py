"""A net with its times, by the critical path method. It names everything, and needs no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from satplan.model.lifted import Model, Step
from satplan.plans.accesses import held_resources
from satplan.plans.net import Edge, Net, deorder, earliest_ends, layers_of
from satplan.plans.quantities import durations_of, states_durations, ticks
from satplan.plans.replay import Trace


class Activity(NamedTuple):
    name: str
    duration: Fraction
    uses: tuple[str, ...] = ()


class CausalLink(NamedTuple):
    """A source of None is the initial state, and a target of None is the goal."""

    source: int | None
    target: int | None
    fact: str


class Times(NamedTuple):
    """An action that starts between `earliest` and `latest` does not delay the end."""

    earliest: Fraction
    finish: Fraction
    """If it starts at the earliest."""
    latest: Fraction
    slack: Fraction


@dataclass(frozen=True, repr=False)
class Schedule:
    """Any times that respect the edges are safe, capacities included."""

    title: str
    actions: tuple[Activity, ...]
    """In executable order, so every edge leads to a higher index."""
    edges: tuple[Edge, ...]
    links: tuple[CausalLink, ...]
    capacities: Mapping[str, int]
    timed: bool
    """Whether durations were stated. If not, each is 1, and times count parallel steps."""

    @cached_property
    def predecessors(self) -> list[list[int]]:
        before: list[list[int]] = [[] for _ in self.actions]
        for edge in self.edges:
            before[edge.target].append(edge.source)
        return before

    @cached_property
    def layers(self) -> tuple[tuple[int, ...], ...]:
        return layers_of(self.predecessors)

    @cached_property
    def times(self) -> tuple[Times, ...]:
        lengths, scale = ticks([action.duration for action in self.actions])
        ends = earliest_ends(self.predecessors, lengths)
        deadlines = [max(ends, default=0)] * len(ends)
        for action in reversed(range(len(ends))):
            for other in self.predecessors[action]:
                deadlines[other] = min(deadlines[other], deadlines[action] - lengths[action])
        rows = [
            (end - length, end, deadline - length, deadline - end)
            for end, length, deadline in zip(ends, lengths, deadlines, strict=True)
        ]
        exact = {tick: Fraction(tick, scale) for tick in {tick for row in rows for tick in row}}
        return tuple([Times(*[exact[tick] for tick in row]) for row in rows])

    @cached_property
    def makespan(self) -> Fraction:
        return max((times.finish for times in self.times), default=Fraction(0))

    @cached_property
    def critical_path(self) -> tuple[int, ...]:
        """One chain of actions without slack, from the start to the end."""
        path: list[int] = []
        choices: Sequence[int] = range(len(self.actions))
        moment = self.makespan
        while tight := [action for action in choices if self.times[action].finish == moment]:
            path.append(tight[-1])
            choices, moment = self.predecessors[path[-1]], self.times[path[-1]].earliest
        return tuple(reversed(path))

    def is_critical(self, edge: Edge) -> bool:
        source, target = self.times[edge.source], self.times[edge.target]
        return not target.slack and source.finish == target.earliest

    @cached_property
    def by_start(self) -> list[int]:
        """The actions in the order of their earliest starts, which is executable too."""
        starts, _ = ticks([times.earliest for times in self.times])
        return sorted(range(len(starts)), key=starts.__getitem__)

    @cached_property
    def lanes(self) -> dict[str, list[list[int]]]:
        """For each resource, the fewest units that serve its users at their earliest times."""
        lanes: dict[str, list[list[int]]] = {resource: [] for resource in self.capacities}
        for action in self.by_start:
            start = self.times[action].earliest
            for resource in self.actions[action].uses:
                free = (unit for unit in lanes[resource] if self.times[unit[-1]].finish <= start)
                if unit := next(free, None):
                    unit.append(action)
                else:
                    lanes[resource].append([action])
        return lanes


def net_schedule(model: Model, trace: Trace, durations: Sequence[Fraction] | None) -> Schedule:
    """De-orders a plan for an early end if it has durations, and otherwise for few steps."""
    return schedule_of(model, trace.steps, deorder(model, trace, durations), durations)


def schedule_of(
    model: Model, steps: Sequence[Step], net: Net, durations: Sequence[Fraction] | None = None
) -> Schedule:
    """The schedule of a replayed plan and its net, by default with the task's durations."""
    timed = durations is not None or states_durations(model)
    held = held_resources(model, steps)
    resources = sorted({resource for each in held for resource in each})
    actions = [
        Activity(model.show_step(step), duration, tuple(map(model.show, uses)))
        for step, duration, uses in zip(
            steps, durations or durations_of(model, steps), held, strict=True
        )
    ]
    links = [
        CausalLink(source, target, model.show(fact, positive))
        for source, target, fact, positive in net.links
    ]
    capacities = {model.show(resource): model.capacity(resource) for resource in resources}
    return Schedule(model.name, tuple(actions), net.edges, tuple(links), capacities, timed)
