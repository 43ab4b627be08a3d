"""What the table recommends for a set of differences, in the order in which it is tried."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.meansends.derivation import rows_of
from satplan.meansends.goals import Differences, Goal, Goals, is_state_literal
from satplan.meansends.patterns import Difference, is_ground, matched, pattern_index
from satplan.meansends.states import LiftedStates
from satplan.model.formulas import TRUE, And, Atom, conjuncts, free_variables, signed
from satplan.model.lifted import ONE, Action, Model, Step
from satplan.model.table import Row
from satplan.semantics.expressions import Evaluator
from satplan.semantics.queries import Binding, Search


class Recommendation(NamedTuple):
    """A row that applies, with the operators that are still to be run."""

    differences: tuple[Difference, ...]
    operators: tuple[Atom, ...]


class Choice(NamedTuple):
    step: Step
    needs: Goal
    differences: tuple[Difference, ...]
    tests: tuple[Atom, ...]
    """The precondition's facts, as written."""
    later: tuple[Atom, ...] = ()
    """The rest of a sequence of major operators."""


class Chooser:
    """Looks differences up in the table, and binds the operators that it recommends."""

    def __init__(self, states: LiftedStates, goals: Goals) -> None:
        self._states, self._goals = states, goals
        self._model = model = states.model
        self._rows = rows_of(model)
        self._general_rows = {at for at, row in enumerate(self._rows) if not row.differences}
        firsts = ((row.differences[0], at) for at, row in enumerate(self._rows) if row.differences)
        self._rows_for = pattern_index(firsts)
        self._called = pattern_index((action.call, at) for at, action in enumerate(model.actions))
        self._bodies: dict[int, Search] = {}
        self._completions: dict[tuple[int, frozenset[str]], Search] = {}
        self._named: dict[tuple[str, int], list[int]] = {}
        for at, action in enumerate(model.actions):
            self._named.setdefault(action.call.signature, []).append(at)
        self._instances = cache(lambda *key: list(self._instantiate(*key)))

    def recommendations(self, differences: Differences) -> Iterator[Recommendation]:
        """Each row, for each binding under which all of its facts are among the differences."""
        for number in sorted(self._general_rows | differences.looked_up(self._rows_for)):
            row = self._rows[number]
            if row.parameters or row.condition != TRUE:
                yield from self._bound_recommendations(number, row, differences)
            elif all(fact in differences for fact in row.differences):
                yield Recommendation(row.differences or tuple(differences), row.operators)

    def choices(self, recommendation: Recommendation, state: int) -> Iterator[Choice]:
        """The ways to run its next operator, with the state's own bindings before the others."""
        pattern, later = recommendation.operators[0], recommendation.operators[1:]
        named, holds = self._named.get(pattern.signature, ()), self._states.holds
        for action in sorted(self._called(pattern)) if is_ground(pattern) else named:
            choices = self._instances(action, pattern, recommendation.differences)
            if len(choices) > 1:
                self._states.enter(state)
                choices = sorted(choices, key=lambda each: [not holds(f) for f in each.tests])
            for choice in choices:
                if later:
                    binding = pattern.match(self._model.call(choice.step)) or {}
                    choice = choice._replace(later=tuple(each.bind(binding) for each in later))
                yield choice

    def _bound_recommendations(
        self, number: int, row: Row, differences: Collection[Difference]
    ) -> Iterator[Recommendation]:
        seen = set()
        for facts, binding in _subsets(row.differences, differences, {}):
            if number not in self._bodies:
                asked = set(free_variables(row.condition)) - binding.keys()
                unbound = [each for each in row.parameters if each.name in asked]
                self._bodies[number] = self._states.queries.search(unbound, row.condition)
            for _ in self._bodies[number](self._states.world, binding):
                operators = tuple(operator.bind(binding) for operator in row.operators)
                if (found := Recommendation(facts or tuple(differences), operators)) not in seen:
                    seen.add(found)
                    yield found

    def _instantiate(
        self, index: int, pattern: Atom, differences: tuple[Difference, ...]
    ) -> Iterator[Choice]:
        action = self._model.actions[index]
        conditional = any(e.condition is not TRUE and e.condition != TRUE for e in action.effects)
        for binding in self._bindings(index, pattern):
            call = action.call.bind(binding) if binding else action.call
            if call != pattern and pattern.match(call) is None:
                continue
            wanted = action.precondition
            if conditional:
                extras = (self._goals.enabling(action, binding, each) for each in differences)
                wanted = And((wanted, *extras))
            needs = self._goals.goal(wanted, binding)
            if needs is not None and (action.cost == ONE or self._has_cost(action, binding)):
                step = Step(index, tuple([binding[name] for name, _ in action.parameters]))
                parts = conjuncts(action.precondition) if binding else ()
                tests = tuple(part.bind(binding) for part in parts if isinstance(part, Atom))
                yield Choice(step, needs, differences, tests)

    def _bindings(self, index: int, pattern: Atom) -> Iterator[Binding]:
        """Static facts narrow the variables that the row leaves open."""
        action, queries = self._model.actions[index], self._states.queries
        if not action.parameters:
            yield {}
            return
        if (binding := action.call.match(pattern)) is None:
            return
        fixed = [each for each in action.parameters if each.name in binding]
        if queries.misfit(fixed, tuple(binding[name] for name, _ in fixed)) is not None:
            return
        if (key := (index, frozenset(binding))) not in self._completions:
            guards = tuple(
                literal
                for literal in filter(self._model.is_static_literal, conjuncts(action.precondition))
                if set(free_variables(literal)) - binding.keys() or not is_state_literal(literal)
            )
            unbound = [each for each in action.parameters if each not in fixed]
            self._completions[key] = queries.search(unbound, And(guards))
        for _ in self._completions[key](self._states.world, binding):
            yield dict(binding)

    def _has_cost(self, action: Action, binding: Binding) -> bool:
        cost = Evaluator(self._model, self._states.queries, action.cost)
        return isinstance(cost.read(self._states.world, dict(binding)), Fraction)


def _subsets(
    patterns: tuple[Difference, ...], differences: Collection[Difference], binding: Binding
) -> Iterator[tuple[tuple[Difference, ...], Binding]]:
    if not patterns:
        yield (), binding
        return
    for difference in differences:
        if (extended := matched(patterns[0], difference, binding)) is not None:
            for others, complete in _subsets(patterns[1:], differences, extended):
                yield (difference, *others), complete


class Reachability:
    """Tells which differences can never be reduced, so that no work is spent beside them."""

    def __init__(self, model: Model) -> None:
        self._model, self._derived = model, model.derived
        self._givers = pattern_index((e.literal, 0) for each in model.actions for e in each.effects)

    @cached_property
    def _reachable(self) -> set[Atom | None] | None:
        # Open variables make operators that can never run by the hundred. Authors write few.
        if not any(action.parameters for action in self._model.actions):
            return None
        scope = Scope.of(self._model)
        reached = scope.distances.literal_layers[::2] < UNREACHED
        return {*self._model.init, *compress(scope.atoms, reached)}

    def has_no_operator(self, difference: Difference) -> bool:
        return not self._givers(difference) and signed(difference)[0].signature not in self._derived

    def is_out_of_reach(self, difference: Difference) -> bool:
        """True only if no state that can be reached has it. The first call grounds the task."""
        if self._reachable is None or not isinstance(difference, Atom):
            return False
        return difference not in self._reachable and difference.signature not in self._derived
