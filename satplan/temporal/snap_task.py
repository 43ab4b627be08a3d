"""A temporal task grounded as events, with what each start leaves under way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.analysis.pruning import relevance
from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.grounding.rows import distinct, joined
from satplan.grounding.simulator import Masks, masks
from satplan.model.bits import members
from satplan.model.formulas import Atom
from satplan.model.lifted import Step
from satplan.semantics.concurrency import Lapses
from satplan.semantics.snap import ENDLESS, Event, SnapActions
from satplan.temporal.stn import FIRST_START
from satplan.transforms.snap_actions import clock, invariant_literals, snap_compilation, under_way


class Running(NamedTuple):
    """A split action."""

    point: int
    end: int
    """Its end, as an action of the task."""
    event: Event
    lengths: tuple[int, int]
    """The least and the most ticks. If it cannot run, it would never end."""
    invariant: Masks
    lapses_early: bool
    lapses_late: bool
    """As in `Lapses`."""
    sets: Masks
    """What its end surely brings about."""


class SnapTask:
    """A ground task whose actions are events, or pairs of them. Raises `Unsolvable`."""

    def __init__(self, instants: SnapActions, split: frozenset[int], lapses: Lapses) -> None:
        self.instants, self._lapses = instants, lapses
        compiled = snap_compilation(instants, split, lapses)
        whole = Scope.of(compiled.model)
        atoms = [atom or Atom("") for atom in whole.atoms]
        self._initial = {atoms[fact] for fact in members(whole.simulator.init)}
        scope = self._with_duties(whole, atoms).pruned()
        task, self.atoms = scope.task, scope.atoms
        self.facts = {atom: fact for fact, atom in enumerate(self.atoms)}
        asked = whole.task.fact_origins[whole.task.goal >> 1] * 2 + whole.task.goal % 2
        kept = np.isin(task.fact_origins[task.goal >> 1] * 2 + task.goal % 2, asked)
        self.scope = Scope(whole.grounding, replace(task, goal=task.goal[kept]))
        self.events = [compiled.events([step]) for step in self.scope.steps]
        flat = [event for events in self.events for event in events]
        self.touches = dict(zip(flat, instants.touches(flat), strict=True))
        self.running = {
            event.step: self._running(event, action)
            for action, (event, *_) in enumerate(self.events)
            if event.kind == "end"
        }

    def fact_under_way(self, step: Step) -> int:
        model = self.instants.temporal
        return self.facts[under_way(model, step.action).bind(model.binding(step))]

    def may_gain_from_overlap(self, start: int, end: int) -> bool:
        """A second run beside the first is needless if nothing undoes what the action does."""
        task = self.scope.task
        effects = task.effects.places(np.array([start, end]))
        literals = task.effects.values[effects]
        own = literals >> 1 == self.fact_under_way(self.events[start][0].step)
        return bool(
            task.conditional[effects].any() or task.achievers.lengths[literals[~own] ^ 1].any()
        )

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
        reached = scope.distances.literal_layers < UNREACHED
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

    def _running(self, event: Event, end: int) -> Running:
        _, (true, false), conditional = self.scope.simulator.operator(end)
        for _, result in conditional:
            false &= ~result.true
        early, late = (event.step.action in group for group in self._lapses)
        lengths = self.touches[event].lengths or (ENDLESS, ENDLESS)
        invariant, sets = self._invariant(event.step), Masks(true, false)
        return Running(FIRST_START - end, end, event, lengths, invariant, early, late, sets)

    def _invariant(self, step: Step) -> Masks:
        """A fact that the task lacks never changes. If it is wrong, no state meets the result."""
        model, literals = self.instants.temporal, []
        for atom, positive in invariant_literals(model, step.action):
            if (fact := atom.bind(model.binding(step))) in self.facts:
                literals.append(2 * self.facts[fact] + (not positive))
            elif (fact in self._initial) != positive:
                literals.append(2 * len(self.atoms))
        return masks(np.array(literals, np.int64))
