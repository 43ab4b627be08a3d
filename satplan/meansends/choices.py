"""What the table recommends for a set of differences, in the order in which it is tried."""

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple, TypeAlias

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.meansends.derivation import rows_of
from satplan.meansends.gaps import Gaps
from satplan.meansends.goals import Differences, Goal, Goals, is_state_literal
from satplan.meansends.moves import Moves
from satplan.meansends.patterns import Difference, Lookup, is_ground, matched, pattern_index
from satplan.meansends.states import LiftedStates, State
from satplan.model.formulas import TRUE, And, Atom, conjuncts, free_variables, signed
from satplan.model.lifted import ONE, Action, Step
from satplan.model.table import Row
from satplan.semantics.expressions import Evaluator
from satplan.semantics.queries import Binding, Search

Aims: TypeAlias = tuple[Difference, ...]
"""What a row may name for a difference: itself, and for a comparison the directions it wants."""


class Recommendation(NamedTuple):
    """A row that applies, with the operators that are still to be run."""

    differences: tuple[Difference, ...]
    operators: tuple[Atom, ...]
    aims: tuple[Aims, ...] = ()
    """For each difference."""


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

    def __init__(self, states: LiftedStates, goals: Goals, moves: Moves, gaps: Gaps) -> None:
        self._states, self._goals, self._effects, self._gaps = states, goals, moves.effects, gaps
        self._model = model = states.model
        self._rows = rows_of(moves)
        numbered = list(enumerate(self._rows))
        self._general_rows = {number for number, row in numbered if not row.differences}
        filed = pattern_index(
            (row.differences[0], number) for number, row in numbered if row.differences
        )
        self._rows_for = _with_directions(filed, gaps) if model.varying else filed
        self._called = pattern_index((action.call, at) for at, action in enumerate(model.actions))
        self._bodies: dict[int, Search] = {}
        self._completions: dict[tuple[int, frozenset[str]], Search] = {}
        self._named: dict[tuple[str, int], list[int]] = {}
        for at, action in enumerate(model.actions):
            self._named.setdefault(action.call.signature, []).append(at)
        self._instances = cache(lambda *key: list(self._instantiate(*key)))

    def recommendations(self, differences: Differences, state: State) -> Iterator[Recommendation]:
        """Each row, for each binding under which all of its facts are among the differences."""
        specific = differences.looked_up(self._rows_for)
        gaps, numeric = self._gaps, bool(self._model.varying)

        def aims(each: Difference) -> Aims:
            return (
                (each, *gaps.wants(each, state)) if numeric and gaps.is_numeric(each) else (each,)
            )

        known = cache(aims) if numeric else aims
        for number in sorted(self._general_rows | specific):
            row = self._rows[number]
            if numeric or row.parameters or row.condition != TRUE:
                yield from self._bound_recommendations(number, row, differences, known)
            elif all(fact in differences for fact in row.differences):
                yield Recommendation(row.differences or tuple(differences), row.operators)

    def choices(self, recommendation: Recommendation, state: State) -> Iterator[Choice]:
        """The ways to run its next operator, with the state's own bindings before the others."""
        pattern, later = recommendation.operators[0], recommendation.operators[1:]
        named, holds = self._named.get(pattern.signature, ()), self._states.holds
        aims = recommendation.aims or tuple(zip(recommendation.differences))
        for action in sorted(self._called(pattern)) if is_ground(pattern) else named:
            choices = self._instances(action, pattern, aims)
            if len(choices) > 1:
                self._states.enter(state)
                choices = sorted(choices, key=lambda each: [not holds(f) for f in each.tests])
            for choice in choices:
                if later:
                    binding = pattern.match(self._model.call(choice.step)) or {}
                    choice = choice._replace(later=tuple(each.bind(binding) for each in later))
                yield choice

    def _bound_recommendations(
        self,
        number: int,
        row: Row,
        differences: Collection[Difference],
        aims: Callable[[Difference], Aims],
    ) -> Iterator[Recommendation]:
        seen = set()
        for found, binding in _subsets(row.differences, differences, aims, {}):
            facts = tuple(dict.fromkeys(found or differences))
            if number not in self._bodies:
                asked = set(free_variables(row.condition)) - binding.keys()
                unbound = [each for each in row.parameters if each.name in asked]
                self._bodies[number] = self._states.queries.search(unbound, row.condition)
            for _ in self._bodies[number](self._states.world, binding):
                operators = tuple(operator.bind(binding) for operator in row.operators)
                if (facts, operators) not in seen:
                    seen.add((facts, operators))
                    yield Recommendation(facts, operators, tuple(map(aims, facts)))

    def _instantiate(self, index: int, pattern: Atom, aims: tuple[Aims, ...]) -> Iterator[Choice]:
        action, effects = self._model.actions[index], self._effects[index]
        differences = tuple(each[0] for each in aims)
        conditional = any(e.condition is not TRUE and e.condition != TRUE for e in effects)
        for binding in self._bindings(index, pattern):
            call = action.call.bind(binding) if binding else action.call
            if call != pattern and pattern.match(call) is None:
                continue
            wanted = action.precondition
            if conditional:
                extras = (self._goals.enabling(effects, binding, each) for each in aims)
                wanted = And((wanted, *extras))
            needs = self._goals.goal(wanted, binding)
            if needs is not None and (action.cost == ONE or self._has_cost(action, binding)):
                step = Step(index, tuple([binding[name] for name, _ in action.parameters]))
                parts = conjuncts(action.precondition) if binding else ()
                tests = tuple(part.bind(binding) for part in parts if isinstance(part, Atom))
                # A missing static number, too, narrows the variables that the row leaves open.
                if is_ground(pattern) or not any(map(self._gaps.is_void, tests)):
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
    patterns: tuple[Difference, ...],
    differences: Collection[Difference],
    aims: Callable[[Difference], Aims],
    binding: Binding,
) -> Iterator[tuple[tuple[Difference, ...], Binding]]:
    if not patterns:
        yield (), binding
        return
    for difference in differences:
        for aim in aims(difference):
            if (extended := matched(patterns[0], aim, binding)) is not None:
                for others, complete in _subsets(patterns[1:], differences, aims, extended):
                    yield (difference, *others), complete


def _with_directions(lookup: Lookup, gaps: Gaps) -> Lookup:
    """For a comparison it also gives what is filed under a direction of one of its terms."""
    return cache(lambda each: [n for key in (each, *gaps.directions(each)) for n in lookup(key)])


class Reachability:
    """Tells which differences can never be reduced, so that no work is spent beside them."""

    def __init__(self, moves: Moves, gaps: Gaps) -> None:
        self._model, self._derived = moves.model, moves.model.derived
        givers = pattern_index((effect.literal, 0) for each in moves.effects for effect in each)
        self._givers = _with_directions(givers, gaps) if moves.model.varying else givers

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
        return (
            self._reachable is not None
            and isinstance(difference, Atom)
            and difference.name not in self._model.comparisons
            and difference not in self._reachable
            and difference.signature not in self._derived
        )
