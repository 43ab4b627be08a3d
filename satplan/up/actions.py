"""Instantaneous and durative actions as the model's schemas."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from unified_planning.model import (
    DurativeAction,
    FNode,
    InstantaneousAction,
    MinimizeActionCosts,
    TimeInterval,
    Timing,
)
from unified_planning.model import Effect as Assignment

from satplan.model.formulas import TRUE, Atom, Formula
from satplan.model.lifted import ONE, Action, Case, Durative, Effect, Quantity
from satplan.up.conditions import Conditions, all_of
from satplan.up.constraints import Constraints
from satplan.up.durations import Bounds
from satplan.up.effects import Effects
from satplan.up.vocabulary import Scope, unsupported

_START, _DURING, _END = range(3)


class Schemas:
    def __init__(
        self, conditions: Conditions, constraints: Constraints, costs: MinimizeActionCosts | None
    ) -> None:
        self.bounds: dict[int, Bounds] = {}
        """For each durative action, whose schema leaves its duration free."""
        self._conditions, self._constraints, self._costs = conditions, constraints, costs
        self._values, self._vocabulary = conditions.values, conditions.vocabulary
        actions = self._vocabulary.problem.actions
        self.actions = tuple(self._schema(index, action) for index, action in enumerate(actions))

    def _schema(self, index: int, action: InstantaneousAction | DurativeAction) -> Action:
        promote = action.environment.expression_manager.ParameterExp
        scope = {promote(p): self._vocabulary.variable(p.name, p.type) for p in action.parameters}
        parameters = tuple(scope.values())
        call = Atom(self._vocabulary.actions[action.name], tuple(p.name for p in parameters))
        bare = Action(call, parameters, TRUE, (), self._cost(action, scope))
        if type(action) is InstantaneousAction and action.simulated_effect is None:
            needs, effects = self._event(action.preconditions, action.effects, scope)
            return bare._replace(
                precondition=all_of([needs, *self._constraints.always]),
                effects=(*effects, *self._constraints.notes),
            )
        if type(action) is DurativeAction and not (
            action.simulated_effects or action.continuous_effects
        ):
            span = action.duration
            ends = [self._values.expression(end, scope) for end in (span.lower, span.upper)]
            self.bounds[index] = Bounds(ends[0], ends[1], span.is_left_open(), span.is_right_open())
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
            duration=(Case((Fraction(0),)),),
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
        effects = Effects(self._conditions, scope)
        changes = effects.of(assignments, all_of([needs, known]))
        return all_of([needs, effects.agreement(assignments)]), changes

    def _cost(self, action: InstantaneousAction | DurativeAction, scope: Scope) -> Quantity:
        if self._costs is None:
            return ONE
        cost = self._costs.get_action_cost(action)
        summands = [] if cost is None else cost.args if cost.is_plus() else [cost]
        terms = [self._values.number(summand, scope) for summand in summands]
        if any(t.name in self._values.negative if isinstance(t, Atom) else t < 0 for t in terms):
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
