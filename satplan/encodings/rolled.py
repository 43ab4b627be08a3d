"""Symbolic pattern planning (Cardellini, Giunchiglia and Maratea): actions with repeat counts.

A *pattern* is a sequence of actions. Each may be taken or not, and reads the facts and values that
those before it left, as in the chained encoding. One whose increments do not depend on what it
changes may be *rolled*: taken several times in a row. A linear comparison then moves by the same
amount each time, so it need hold only before the first and the last repeat.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from ortools.sat.python import cp_model

from satplan.analysis.scope import Scope
from satplan.encodings.arithmetic import MAX_VALUE, Arithmetic, Literal, Term, Values
from satplan.grounding.numbers import Form
from satplan.grounding.rows import Ints, Rows


class PatternTask:
    """What all patterns of a task share. Its derived facts must not be recursive."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.task = scope, scope.task
        task = scope.task
        assert task.numbers
        self.numbers = task.numbers
        self.needs = task.preconditions.lists()
        conditions, literals = task.conditions.lists(), task.effects.values.tolist()
        self.effects = [
            # Deletes go first, so that an add of the same fact wins.
            sorted([(literals[at], conditions[at]) for at in row], key=lambda each: ~each[0] & 1)
            for row in Rows(task.effects.lengths, np.arange(len(literals))).lists()
        ]
        self.bodies: defaultdict[int, list[list[int]]] = defaultdict(list)
        for head, body in zip(task.rule_heads.tolist(), task.rule_bodies.lists(), strict=True):
            self.bodies[head].append(body)
        self.rolls = cache(self._rolls)

    def _rolls(self, action: int) -> bool:
        updates, numbers = self.numbers.updates[action], self.numbers
        changed = {update.variable for update in updates}
        assigned = {update.variable for update in updates if not update.additive}
        undone = {literal ^ 1 for literal, _ in self.effects[action]}

        def lasts(literal: int, linear: bool) -> bool:
            fact = literal >> 1
            if fact < self.task.state_size:
                return literal not in undone and (linear or literal ^ 1 not in undone)
            if fact >= self.task.given_size:
                return all(lasts(part, False) for body in self.bodies[fact] for part in body)
            form = numbers.comparisons[fact - self.task.state_size].form
            products = Form(0, tuple(term for term in form.terms if term[0] >= len(numbers.init)))
            fixed = numbers.inputs(products if linear else form)
            return not (fixed & changed or numbers.inputs(form) & assigned)

        return (
            changed != assigned
            and not any(condition for _, condition in self.effects[action])
            and not any(u.condition or numbers.inputs(u.value) & changed for u in updates)
            and all(lasts(literal, True) for literal in self.needs[action])
        )


class PatternModel:
    """Grows an action at a time from one state. Raises `Rounded`."""

    def __init__(self, shared: PatternTask, state: int, max_repeats: int) -> None:
        scope, self._shared, self.max_repeats = shared.scope, shared, max_repeats
        self.model = cp_model.CpModel()
        self._true = self.model.new_constant(1)
        self._false = ~self._true
        self.actions: list[int] = []
        self.counts: list[cp_model.IntVar] = []
        self._facts: list[Literal] = [
            self._true if state >> fact & 1 else self._false
            for fact in range(scope.task.state_size)
        ]
        self._arithmetic = Arithmetic(self.model, shared.numbers, scope.bounds)
        self._values = self._arithmetic.start(scope.simulator.values(state))
        self._witnesses: dict[int, Literal] = {}

    def extend(self, pattern: Sequence[int]) -> None:
        for action in pattern:
            if all(map(self._possible, self._shared.needs[action])):
                self._add(action)

    def suggest(self, action: int, repeats: int) -> None:
        """Extends the pattern by a run of a known plan, as a hint."""
        for count in [repeats] if self._shared.rolls(action) else [1] * repeats:
            self._add(action)
            self.model.add_hint(self.counts[-1], count)

    def cost(self, weights: Sequence[int]) -> cp_model.LinearExprT:
        """The task's metric at this point, or if it has none, the summed weights of the actions."""
        if (metric := self._shared.numbers.metric) is not None:
            term = self._values.of(metric)
        else:
            counts = zip(self.actions, self.counts, strict=True)
            parts = [(weights[a], Term(count, 0, self.max_repeats)) for a, count in counts]
            term = self._arithmetic.sum(0, parts)
        expression: cp_model.LinearExprT = term.expression
        return expression

    def witness(self, literal: int) -> Literal:
        """A model literal that is true only if the task's literal holds at this point."""
        task, fact = self._shared.task, literal >> 1
        if fact < task.state_size:
            held = self._facts[fact]
            return self._negated(held) if literal & 1 else held
        if literal not in self._witnesses:
            self._witnesses[literal] = flag = self.model.new_bool_var("")
            self._require([literal], flag)
        return self._witnesses[literal]

    def require(self, literals: Ints) -> None:
        """These literals of the task hold at this point."""
        self.model.add_bool_and([self.witness(literal) for literal in literals.tolist()])

    def plan(self, solver: cp_model.CpSolver) -> list[int]:
        """The actions of a solution, each as often as its count says."""
        counts = zip(self.actions, map(solver.value, self.counts), strict=True)
        return [action for action, count in counts for _ in range(count)]

    def margin(self, literal: int, values: Values | None = None) -> Term:
        """What is at least 0 where the literal of a comparison holds; by default, at this point."""
        comparison = self._shared.numbers.comparisons[(literal >> 1) - self._shared.task.state_size]
        margin = (values or self._values).margin(comparison)
        return self._arithmetic.sum(-1, [(-1, margin)]) if literal & 1 else margin

    def gain(self, literal: int, earlier: Term) -> cp_model.IntVar:
        """How much of the gap that a comparison had at the start is closed. It may not widen."""
        gain = self.model.new_int_var(0, min(max(-earlier.low, 0), MAX_VALUE), "")
        self.model.add(gain <= self.margin(literal).expression - earlier.expression)
        return gain

    def _negated(self, literal: Literal) -> Literal:
        return (
            self._true
            if literal is self._false
            else self._false
            if literal is self._true
            else ~literal
        )

    def _possible(self, literal: int) -> bool:
        task = self._shared.task
        if literal >> 1 < task.state_size:
            return self.witness(literal) is not self._false
        return literal >> 1 >= task.given_size or self.margin(literal).high >= 0

    def _require(self, literals: Sequence[int], flag: Literal) -> None:
        """flag → each literal."""
        task, model, held = self._shared.task, self.model, []
        for literal in literals:
            if (fact := literal >> 1) < task.state_size:
                held.append(self.witness(literal))
            elif fact < task.given_size:
                self._at_least_zero(self.margin(literal), flag)
            elif literal & 1:
                for body in self._shared.bodies[fact]:
                    model.add_bool_or([~flag, *(self.witness(part ^ 1) for part in body)])
            else:
                model.add_bool_or([~flag, *map(self._all_of, self._shared.bodies[fact])])
        if held := [each for each in held if each is not self._true]:
            model.add_bool_and(held).only_enforce_if(flag)

    def _at_least_zero(self, term: Term, flag: Literal) -> None:
        if term.low < 0:
            self.model.add(term.expression >= 0).only_enforce_if(flag)

    def _all_of(self, literals: Sequence[int]) -> Literal:
        if len(literals) == 1:
            return self.witness(literals[0])
        self._require(literals, flag := self.model.new_bool_var(""))
        return flag

    def _fires(self, taken: Literal, condition: Sequence[int]) -> Literal:
        """e ↔ a ∧ its conditions."""
        if not condition:
            return taken
        fires = self.model.new_bool_var("")
        self._require(condition, fires)
        self.model.add_implication(fires, taken)
        self.model.add_bool_or([fires, ~taken, *(self.witness(part ^ 1) for part in condition)])
        return fires

    def _add(self, action: int) -> None:
        shared, model = self._shared, self.model
        count = taken = model.new_bool_var("")
        self._require(shared.needs[action], taken)
        if (most := self._most_repeats(action)) > 1:
            count = model.new_int_var(0, most, "")
            model.add(count >= taken)
            model.add(count <= most * taken)
        self.actions.append(action)
        self.counts.append(count)
        before = self._values
        firing = [
            (
                each,
                Term(count, 0, most) if most > 1 and each.additive else self._fires(taken, each[3]),
            )
            for each in shared.numbers.updates[action]
        ]
        self._set_facts([(each, self._fires(taken, when)) for each, when in shared.effects[action]])
        self._values, self._witnesses = before.after(firing), {}
        if most > 1:
            self._before_last_repeat(action, taken, before)

    def _most_repeats(self, action: int) -> int:
        """No more than would take a variable from one of its bounds to the other."""
        if not self._shared.rolls(action):
            return 1
        most = self.max_repeats
        for variable, (step, terms), additive, _ in self._shared.numbers.updates[action]:
            if additive and not terms:
                now, (low, high) = self._values[variable], self._arithmetic.bounds[variable]
                room = high - now.low if step > 0 else now.high - low
                if room < most * (size := max(step, -step)):
                    most = int(room // size)
        return most

    def _before_last_repeat(self, action: int, taken: Literal, before: Values) -> None:
        """a → each comparison that a needs holds one step short of the values that it leaves."""
        shared, terms = self._shared, list(before.terms)
        for variable, value, additive, _ in shared.numbers.updates[action]:
            if additive:
                parts = [(1, self._values[variable]), (-1, before.of(value))]
                terms[variable] = self._arithmetic.sum(0, parts)
        last = Values(self._arithmetic, terms)
        for literal in shared.needs[action]:
            if shared.task.state_size <= literal >> 1 < shared.task.given_size:
                form, _ = shared.numbers.comparisons[(literal >> 1) - shared.task.state_size]
                rate = shared.numbers.rate(shared.numbers.updates[action], form)
                if rate is None or (rate > 0 if literal & 1 else rate < 0):
                    self._at_least_zero(self.margin(literal, last), taken)

    def _set_facts(self, effects: list[tuple[int, Literal]]) -> None:
        """l′ ↔ l ∨ e, for an effect e that gives l."""
        for literal, fires in effects:
            if (old := self.witness(literal)) is self._true:
                continue
            new = fires
            if old is not self._false:
                new = self.model.new_bool_var("")
                self.model.add_bool_or([~new, old, fires])
                self.model.add_bool_and([~old, ~fires]).only_enforce_if(~new)
            self._facts[literal >> 1] = ~new if literal & 1 else new
