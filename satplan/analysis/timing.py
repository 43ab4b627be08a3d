"""A ground task with what decides the times of its plans: durations, locks and calendars."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd, inf
from operator import add
from typing import NamedTuple

import numpy as np

from satplan.analysis.scope import Scope
from satplan.analysis.timestamps import (
    PARTS,
    Accesses,
    Calendars,
    Timetable,
    first_fit,
    margins,
    ready_time,
    stamp,
)
from satplan.grounding.bindings import UNIT
from satplan.grounding.comparisons import FormGrounder
from satplan.grounding.locks import Locks
from satplan.grounding.numbers import Form
from satplan.grounding.rows import Bools, Ints, Rows, integer_type, locate
from satplan.grounding.simulator import Masks
from satplan.model.formulas import free_variables
from satplan.model.lifted import Step
from satplan.model.numeric import Arithmetic, function_terms
from satplan.semantics.expressions import Evaluator, ticks
from satplan.semantics.interference import static_world
from satplan.semantics.queries import Queries

MAX_BITS = 64
"""Of a weight. Its square must fit a double."""


class Placement(NamedTuple):
    """The earliest times of a sequence of actions, in ticks."""

    starts: list[float]
    lengths: list[float]
    stamps: list[float]
    """As they stand afterwards."""
    lateness: float
    """By how much, in all, actions miss their last windows. If so, they start as if open."""

    @property
    def ends(self) -> list[float]:
        return list(map(add, self.starts, self.lengths))

    @property
    def spans(self) -> list[tuple[float, float]]:
        return list(zip(self.starts, self.ends, strict=True))


class Timing:
    """The timing of plain actions, which hold their locks throughout and need no gaps.

    A tick is the longest span that divides every duration, and so every makespan.
    """

    gap = 0

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    @cached_property
    def tick(self) -> Fraction:
        lengths, scale = ticks(self._durations[0])
        return Fraction(gcd(*lengths) or 1, scale)

    @cached_property
    def lengths(self) -> list[int]:
        """The ticks that each action takes; for those in `forms`, in the initial state."""
        values, cases = self._durations
        lengths = [max(round(value / self.tick), 0) for value in values]
        return [lengths[case] for case in cases.tolist()]

    @cached_property
    def forms(self) -> dict[int, Form]:
        """The lengths that depend on the state, where they are linear in the task's variables."""
        grounding, numbers = self.scope.grounding, self.scope.task.numbers
        model, forms = grounding.model, dict[int, Form]()
        if numbers is None:
            return forms
        grounder = FormGrounder(grounding.database)
        for origin in numbers.origins:
            grounder.declare(grounding.terms[origin], UNIT)
        for schema, actions, _ in grounding.schemas(self.scope.task):
            duration = Arithmetic("+", model.actions[schema].duration[0].terms)
            for action in actions.tolist() if model.varies(duration) else ():
                step = grounding.step(int(self.scope.task.action_origins[action]))
                constant, terms = grounder.form(duration, model.binding(step))
                if terms and terms[-1][0] < len(numbers.init):
                    scaled = tuple((v, Fraction(each, numbers.scales[v])) for v, each in terms)
                    forms[action] = Form(constant, scaled).times(1 / self.tick)
        return forms

    @cached_property
    def earliest(self) -> Ints:
        """For each literal, a tick before which it cannot hold: its critical path, if relaxed."""
        relaxation = self.scope.relaxation
        never = sum(self.lengths) * self.scope.task.fact_count + 1
        lengths = np.zeros(len(relaxation.needs), integer_type(2 * never))
        lengths[: relaxation.first_rule] = np.array(self.lengths, lengths.dtype)[relaxation.actions]
        times = (self.scope.distances.literal_layers > 0).astype(lengths.dtype) * never
        return relaxation.critical_times(times, lengths[relaxation.gives.owners])

    @cached_property
    def by_clock(self) -> Bools:
        """The actions that stand for timed literals, and so count for no makespan."""
        return np.zeros(self.scope.task.action_count, bool)

    @cached_property
    def locks(self) -> Locks:
        return self.scope.locks

    @cached_property
    def fact_locks(self) -> Ints:
        """The lock of each fact of the state, or -1."""
        task, facts = self.scope.task, self.scope.grounding.database.changing.keys
        return locate(self.locks.keys, facts[task.fact_origins[: task.state_size]])

    @cached_property
    def accesses(self) -> Accesses:
        return Accesses.of(self.locks, self.scope.task.action_count)

    @cached_property
    def calendars(self) -> Calendars:
        return Calendars(Rows.empty(self.scope.task.action_count), [])

    @cached_property
    def table(self) -> Timetable:
        return Timetable.of(self.gap, self.accesses, self.calendars)

    def steps(self, plan: Sequence[int]) -> list[Step]:
        return list(map(self.scope.grounding.step, self.scope.task.action_origins[plan].tolist()))

    def lengths_along(self, plan: Sequence[int]) -> list[float]:
        """The lengths that the actions have where they stand in the plan."""
        lengths: list[float] = [self.lengths[action] for action in plan]
        simulator = self.scope.simulator if self.forms else None
        state = simulator.init if simulator else 0
        for place, action in enumerate(plan) if simulator else ():
            assert simulator
            if form := self.forms.get(action):
                lengths[place] = max(round(form.at(simulator.values(state))), 0)
            state = simulator.run(state, [action])
        return lengths

    def placed(self, plan: Sequence[int], lengths: list[float] | None = None) -> Placement:
        table, starts, lateness = self.table, [], 0.0
        stamps, lengths = [0.0] * self.accesses.stamps, lengths or self.lengths_along(plan)
        for action, length in zip(plan, lengths, strict=True):
            start = ready_time(table, stamps, action, length)
            if table.needs:
                if (fit := first_fit(table, action, start, length)) < inf:
                    start = fit
                else:
                    lateness += max(start - self.last_start(action, length), 1)
            stamp(table, stamps, action, start, length)
            starts.append(start)
        return Placement(starts, lengths, stamps, lateness)

    def running_order(self, plan: Sequence[int], times: Sequence[float]) -> list[int]:
        """Its places by these times; or as they are, if dependent actions overlap too far."""
        order, simulator = sorted(range(len(plan)), key=times.__getitem__), self.scope.simulator
        actions = (plan[at] for at in order)
        runs = not self.gap or simulator.reaches_goal(simulator.init, actions, Masks(0, 0))
        return order if runs else sorted(order)

    def last_start(self, action: int, length: float) -> float:
        """No later one fits its calendars."""
        latest, (needs, windows) = inf, self.calendars
        for need in needs[action].tolist():
            own = windows[need // PARTS]
            latest = min(
                latest, own[-1][1] - margins(need % PARTS, length, self.gap)[1] if own else 0
            )
        return latest

    @cached_property
    def _durations(self) -> tuple[list[Fraction], Ints]:
        """Some values, and which of them each action has. Where the task gives none, it is 1."""
        grounding, task = self.scope.grounding, self.scope.task
        model, values = grounding.model, list[Fraction]()
        queries, world, cases = (
            Queries(model),
            static_world(model),
            np.zeros(task.action_count, np.int64),
        )
        for schema, actions, bindings in grounding.schemas(task):
            quantity = model.actions[schema].duration
            read = {name for _, condition in quantity for name in free_variables(condition)}
            terms = (
                term for case in quantity for each in case.terms for term in function_terms(each)
            )
            read |= {name for term in terms for name in term.args}
            names = [name for name in bindings.columns if name in read]
            own, case_of_row = grounding.database.vocabulary.cases(bindings, names)
            cases[actions] = len(values) + case_of_row
            meter = Evaluator(model, queries, quantity)
            found = (meter.read(world, binding) for binding in own)
            values += [value if isinstance(value, Fraction) else Fraction(1) for value in found]
        return values, cases


class Weighted(Timing):
    """Weights in the place of durations. If `serial`, nothing overlaps, and so they add up."""

    def __init__(self, scope: Scope, weights: list[int], serial: bool) -> None:
        super().__init__(scope)
        shift = max(max(weights, default=0).bit_length() - MAX_BITS, 0)
        self.lengths, self.forms = [weight >> shift for weight in weights], {}
        if serial:
            self.accesses = Accesses.serial(len(weights))
