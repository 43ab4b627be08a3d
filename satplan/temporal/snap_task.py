"""A temporal task grounded as events, with what each start leaves under way."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from satplan.analysis.pruning import relevance
from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.grounding.numbers import simplest
from satplan.grounding.rows import distinct, joined
from satplan.grounding.simulator import Masks, masks
from satplan.model.bits import members
from satplan.model.formulas import Atom
from satplan.model.lifted import Step
from satplan.model.numeric import TOTAL_TIME, function_terms
from satplan.semantics.arithmetic import value_of
from satplan.semantics.concurrency import Lapses
from satplan.semantics.snap import ENDLESS, DurationBounds, Event, SnapActions, lengths
from satplan.transforms.snap_actions import (
    GAUGE,
    clock,
    duration_of,
    invariant_literals,
    snap_compilation,
    under_way,
)


class Split(NamedTuple):
    """A ground action whose start and end are two actions of the task."""

    end: int
    event: Event
    """Its end, as an action of the task and as an event."""
    lengths: tuple[int, int]
    """The least and the most ticks in any state. If it cannot run, it would never end."""
    invariant: Masks
    lapses_early: bool
    lapses_late: bool
    """As in `Lapses`."""
    sets: Masks
    """What its end surely brings about."""


class Timing(NamedTuple):
    """How long one run of an action may take."""

    least: int
    most: int
    duration: Fraction | None = None
    """The value of `?duration`, if its effects use that."""


class SnapTask:
    """A ground task whose actions are events, or pairs of them. Raises `Unsolvable`.

    `with_metric` keeps the numbers that only the metric reads. `total-time` is one, and stays 0.
    """

    def __init__(
        self,
        instants: SnapActions,
        split: frozenset[int],
        lapses: Lapses,
        with_metric: bool = False,
    ) -> None:
        self.instants, self._lapses = instants, lapses
        compiled = snap_compilation(instants, split, lapses)
        whole = Scope.of(compiled.model, with_metric)
        atoms = [atom or Atom("") for atom in whole.atoms]
        initial = whole.simulator.init & (1 << len(atoms)) - 1
        self._initial = {atoms[fact] for fact in members(initial)}
        scope = self._with_duties(whole, atoms).pruned()
        task, self.atoms = scope.task, scope.atoms
        self.facts = {atom: fact for fact, atom in enumerate(self.atoms)}
        origins = task.numbers.origins if task.numbers else ()
        self.variables = {whole.grounding.terms[origin]: at for at, origin in enumerate(origins)}
        idle = {
            at for t, at in self.variables.items() if t == TOTAL_TIME or t.name.startswith(GAUGE)
        }
        if idle and task.numbers:
            updates = [tuple(u for u in own if u[0] not in idle) for own in task.numbers.updates]
            task = replace(task, numbers=replace(task.numbers, updates=updates))
        asked = whole.task.fact_origins[whole.task.goal >> 1] * 2 + whole.task.goal % 2
        kept = np.isin(task.fact_origins[task.goal >> 1] * 2 + task.goal % 2, asked)
        self.scope = Scope(whole.grounding, replace(task, goal=task.goal[kept]))
        self.events = [compiled.events([step]) for step in self.scope.steps]
        flat = [event for events in self.events for event in events]
        self.touches = dict(zip(flat, instants.touches(flat), strict=True))
        self.splits = {
            event.step: self._split(event, action)
            for action, (event, *_) in enumerate(self.events)
            if event.kind == "end"
        }

    def fact_under_way(self, step: Step) -> int:
        model = self.instants.temporal
        return self.facts[under_way(model, step.action).bind(model.binding(step))]

    def timing(self, start: int, state: int) -> Timing | None:
        """The timing of a run that starts in this state. None if there can be none."""
        instants, event = self.instants, self.events[start][0]
        split, step = self.splits[event.step], event.step
        if step.action not in instants.state_dependent | instants.duration_dependent:
            return Timing(*split.lengths)
        binding, duration = instants.temporal.binding(step), None
        written = instants.temporal.actions[step.action].duration_bounds
        terms = [term.bind(binding) for bound in written for term in function_terms(bound)]
        numbers = {term: self._value(term, state) for term in terms}
        bounds = instants.bounds(step, numbers)
        if step.action in instants.duration_dependent:
            chosen = self.scope.grounding.model.actions[self.scope.steps[start].action].duration
            duration = value_of(chosen[0].terms[0], numbers, binding)
            bounds = DurationBounds(duration, duration)
        ticks = lengths(bounds, self.touches[event].modes, self.touches[split.event].modes)
        return ticks and Timing(*ticks, duration)

    def remembering(self, state: int, step: Step, duration: Fraction | None) -> int:
        """The state in which the action's end takes this for `?duration`."""
        model, numbers = self.instants.temporal, self.scope.task.numbers
        if numbers and duration is not None:
            term = duration_of(model, step.action).bind(model.binding(step))
            if (at := self.variables.get(term)) is not None:
                value = simplest(duration * numbers.scales[at])
                return self.scope.simulator.assigned(state, at, value)
        return state

    def may_gain_from_overlap(self, start: int, end: int) -> bool:
        """A second run beside the first is needless if nothing undoes what the action does."""
        task, step = self.scope.task, self.events[start][0].step
        effects = task.effects.places(np.array([start, end]))
        literals = task.effects.values[effects]
        own = literals >> 1 == self.fact_under_way(step)
        return bool(
            step.action in self.instants.state_dependent
            or (task.numbers and task.numbers.updates[start] + task.numbers.updates[end])
            or task.conditional[effects].any()
            or task.achievers.lengths[literals[~own] ^ 1].any()
        )

    def _value(self, term: Atom, state: int) -> Fraction:
        """A start's conditions see to it that no term without a value counts."""
        numbers = self.scope.task.numbers
        if numbers is None or (at := self.variables.get(term)) is None:
            return self.instants.temporal.functions.get(term, Fraction(0))
        return Fraction(self.scope.simulator.values(state)[at], numbers.scales[at])

    def _with_duties(self, scope: Scope, atoms: list[Atom]) -> Scope:
        """Makes goals of what matters, though no condition asks for it.

        That is the timed literals, the ends after starts, and the invariants that may lapse.
        """
        task, grounding, model = scope.task, scope.grounding, self.instants.temporal
        duties = {(clock(len(self.instants.moments)).signature, True)} | {
            (atom.signature, positive)
            for index in self._lapses.late
            for atom, positive in invariant_literals(model, index)
        }
        wanted = [(atom.signature, value) in duties for atom in atoms for value in (True, False)]
        reached = scope.distances.literal_layers[: len(wanted)] < UNREACHED
        goal = joined([task.goal, (np.array(wanted, bool) & reached).nonzero()[0]])
        names = {under_way(model, index).name for index in range(len(model.actions))}
        flags = np.array([atom.name in names for atom in atoms], bool).repeat(2)
        usable, changing = scope.action_layers < UNREACHED, np.ones(task.fact_count, bool)
        while True:
            task = replace(task, goal=distinct(goal))
            useful = (relevance(task, usable, changing)[0] < UNREACHED).nonzero()[0]
            literals = task.effects.gather(useful)
            goal = distinct(joined([goal, literals[flags[literals]] | 1]))
            if len(goal) == len(task.goal):
                return Scope(grounding, task)

    def _split(self, event: Event, end: int) -> Split:
        _, (true, false), conditional = self.scope.simulator.operator(end)
        for _, result in conditional:
            false &= ~result.true
        early, late = (event.step.action in group for group in self._lapses)
        ticks = self.touches[event].lengths or (ENDLESS, ENDLESS)
        invariant, sets = self._invariant(event.step), Masks(true, false)
        return Split(end, event, ticks, invariant, early, late, sets)

    def _invariant(self, step: Step) -> Masks:
        """A fact that the task lacks never changes. If it is wrong, no state meets the result."""
        model, literals = self.instants.temporal, []
        for atom, positive in invariant_literals(model, step.action):
            if (fact := atom.bind(model.binding(step))) in self.facts:
                literals.append(2 * self.facts[fact] + (not positive))
            elif (fact in self._initial) != positive:
                literals.append(2 * len(self.atoms))
        return masks(np.array(literals, np.int64))
