"""Instantaneous and durative actions as the model's schemas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from unified_planning.model import (
    DurativeAction,
    FNode,
    InstantaneousAction,
    MinimizeActionCosts,
    TimeInterval,
    Timing,
)
from unified_planning.model import Effect as Assignment

from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    Atom,
    Formula,
    Not,
    Or,
    all_of,
    conjuncts,
    for_all,
    negation,
)
from satplan.model.lifted import ONE, Action, Case, Durative, Effect, Quantity
from satplan.semantics.snap import FREE
from satplan.up.conditions import Conditions, Lookups
from satplan.up.durations import DurationInterval
from satplan.up.symbols import Scope, unsupported
from satplan.up.values import is_numeric

_START, _DURING, _END = range(3)


class Schemas:
    """The problem's actions, translated."""

    def __init__(self, conditions: Conditions, costs: MinimizeActionCosts | None) -> None:
        self.bounds: dict[int, DurationInterval] = {}
        """The interval of each durative action, whose schema leaves its duration free."""
        self._conditions, self._costs = conditions, costs
        self._values, self._symbols = conditions.values, conditions.symbols
        actions = self._symbols.problem.actions
        self.actions = tuple(self._schema(index, action) for index, action in enumerate(actions))

    def _schema(self, index: int, action: InstantaneousAction | DurativeAction) -> Action:
        scope = self._conditions.declare(action.parameters)
        parameters = tuple(scope.values())
        call = Atom(self._symbols.actions[action.name], tuple(p.name for p in parameters))
        bare = Action(call, parameters, TRUE, (), self._cost(action, scope))
        if type(action) is InstantaneousAction and action.simulated_effect is None:
            needs, effects = self._event(action.preconditions, action.effects, scope)
            return bare._replace(precondition=needs, effects=effects)
        if type(action) is DurativeAction and not (
            action.simulated_effects or action.continuous_effects
        ):
            span = action.duration
            low, high = (self._values.expression(end, scope) for end in (span.lower, span.upper))
            is_open = span.is_left_open(), span.is_right_open()
            self.bounds[index] = DurationInterval(low, high, *is_open)
            return self._durative(bare, action, scope)
        raise unsupported(
            f"`{action.name}`: it senses, moves, or has a simulated or gradual effect"
        )

    def _durative(self, bare: Action, action: DurativeAction, scope: Scope) -> Action:
        tests: list[list[FNode]] = [[], [], []]
        changes: list[list[Assignment]] = [[], [], []]
        for interval, conditions in action.conditions.items():
            for part in _parts(interval):
                tests[part] += conditions
        for timing, assignments in action.effects.items():
            changes[_part(timing)] += assignments
        invariant, _ = self._event(tests[_DURING], (), scope)
        needs, effects = self._event(tests[_START], changes[_START], scope)
        end_needs, end_effects = self._event(tests[_END], changes[_END], scope, invariant)
        return bare._replace(
            precondition=needs,
            effects=effects,
            duration=FREE,
            durative=Durative(invariant, end_needs, end_effects, None),
        )

    def _event(
        self,
        tests: Sequence[FNode],
        assignments: Sequence[Assignment],
        scope: Scope,
        known: Formula = TRUE,
    ) -> tuple[Formula, tuple[Effect, ...]]:
        needs = all_of(self._conditions.formula(test, scope) for test in tests)
        changes = self._effects(assignments, scope, all_of([needs, known]))
        return all_of([needs, self._agreement(assignments, scope)]), changes

    def _effects(
        self, assignments: Sequence[Assignment], scope: Scope, known: Formula
    ) -> tuple[Effect, ...]:
        """One event's assignments as adds and deletes. `known` holds just before it."""
        facts = [part for part in conjuncts(known) if isinstance(part, Atom) and part.args]
        current = {(fact.name, fact.args[:-1]): fact for fact in facts}
        effects: list[Effect] = []
        for assignment in assignments:
            if is_numeric(assignment.fluent):
                raise unsupported(f"numeric fluents that change: `{assignment}`")
            if assignment.value.is_bool_constant():
                effects.append(self._effect(assignment, scope, assignment.value.is_true()))
            elif assignment.fluent.type.is_bool_type():
                effects += [self._effect(assignment, scope, adds) for adds in (True, False)]
            else:
                new = self._effect(assignment, scope, True)
                effects += [new, self._replaced(assignment, new, current)]
        return tuple(effects)

    def _agreement(self, assignments: Sequence[Assignment], scope: Scope) -> Formula:
        """The condition that no object fluent gets two values."""
        by_fluent = defaultdict(list)
        for assignment in assignments:
            if assignment.fluent.type.is_user_type():
                by_fluent[assignment.fluent.fluent().name].append(assignment)
        return all_of(
            _agree(self._effect(one, scope, True), self._effect(other, scope, True))
            for rivals in by_fluent.values()
            for one, other in _overlapping(rivals)
        )

    def _effect(self, assignment: Assignment, outer: Scope, adds: bool) -> Effect:
        conditions, value = self._conditions, assignment.value
        bound = conditions.declare(assignment.forall)
        scope = outer | bound
        lookups: Lookups = {}
        tests = [conditions.formula(assignment.condition, scope)]
        if value.type.is_bool_type():
            atom = conditions.fact(assignment.fluent, scope, lookups)
            tests.append(conditions.formula(value, scope, adds))
        else:
            term = conditions.term(value, scope, lookups)
            atom = conditions.fact(assignment.fluent, scope, lookups, term)
        return Effect(atom, adds, (*bound.values(), *lookups), all_of([*lookups.values(), *tests]))

    def _replaced(
        self, assignment: Assignment, new: Effect, current: dict[tuple[str, tuple[str, ...]], Atom]
    ) -> Effect:
        """Deletes the old value if that is known, and otherwise every value. The add wins."""
        name, args = new.atom.name, new.atom.args[:-1]
        if old := current.get((name, args)):
            return new._replace(atom=old, adds=False)
        any_value = self._symbols.variable("old", assignment.fluent.type)
        atom = Atom(name, (*args, any_value.name))
        return Effect(atom, False, (*new.parameters, any_value), new.condition)

    def _cost(self, action: InstantaneousAction | DurativeAction, scope: Scope) -> Quantity:
        if self._costs is None:
            return ONE
        cost = self._costs.get_action_cost(action)
        summands = [] if cost is None else cost.args if cost.is_plus() else [cost]
        terms = [self._values.number(summand, scope) for summand in summands]
        if any((self._values.least[t.name] if isinstance(t, Atom) else t) < 0 for t in terms):
            raise unsupported(f"negative costs: `{cost}`, in `{action.name}`")
        return (Case(tuple(terms) or (Fraction(0),)),)


def _part(timing: Timing) -> int:
    if timing.delay or timing.is_global():
        raise unsupported(f"conditions and effects at `{timing}`, between or beyond start and end")
    return _START if timing.is_from_start() else _END


def _parts(interval: TimeInterval) -> Iterator[int]:
    first, last = _part(interval.lower), _part(interval.upper)
    if first < last:
        yield _DURING
    if not interval.is_left_open():
        yield first
    if first < last and not interval.is_right_open():
        yield last


def _agree(one: Effect, other: Effect) -> Formula:
    *places, values = [
        Atom(EQUALITY, pair) for pair in zip(one.atom.args, other.atom.args, strict=True)
    ]
    idle = negation(one.condition), negation(other.condition)
    return for_all(one.parameters + other.parameters, Or((*idle, *map(Not, places), values)))


def _overlapping(rivals: list[Assignment]) -> Iterator[tuple[Assignment, Assignment]]:
    """The pairs that may set one ground fluent. A `forall` can meet itself."""
    for one, other in combinations_with_replacement(rivals, 2):
        if one is other:
            arguments = {arg.variable() for arg in one.fluent.args if arg.is_variable_exp()}
            apart = arguments.issuperset(one.forall)
        else:
            pairs = zip(one.fluent.args, other.fluent.args, strict=True)
            apart = any(a.is_constant() and b.is_constant() and a != b for a, b in pairs)
        if not apart:
            yield one, other
