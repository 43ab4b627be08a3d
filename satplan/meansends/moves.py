"""Numeric effects as means-ends analysis sees them: each gives more of a number, or less."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from satplan.model.directions import DOWN, UP, direction, excess, helping, lean, sign, signs_of
from satplan.model.formulas import Atom, Signature, all_of, conjuncts
from satplan.model.lifted import Action, Effect, Model
from satplan.model.numeric import (
    Arithmetic,
    Comparison,
    Expression,
    Update,
    function_terms,
)

_Sum: TypeAlias = dict[Expression, Fraction]
"""The factor of each part that is no sum, and of 1."""
_ZERO, _ONE = Fraction(0), Fraction(1)
_ANY_SIGN = frozenset({-1, 0, 1})


class Moves:
    def __init__(self, model: Model) -> None:
        self._model, self._comparisons = model, dict(model.comparisons)
        self._signs: defaultdict[Signature, Set[int]] = defaultdict(frozenset)
        if model.varying:
            self._find_signs()
        self.effects = [(*action.effects, *self._moves(action)) for action in model.actions]
        """For each action: its own, and one that adds a `direction` for each way that it may go."""
        self.model = replace(model, comparisons=self._comparisons) if model.varying else model
        """It defines the comparisons in their conditions too."""

    def wanted(self, atom: Atom, positive: bool) -> list[Atom]:
        """The directions that may help a comparison, in some state."""
        comparison = self._comparisons[atom.name].given(atom.args)
        ways = helping(comparison, lean(comparison, positive), self._signs_of)
        return [direction(term, way) for term, way in ways if not self._model.is_static(term)]

    def _signs_of(self, term: Atom) -> Set[int]:
        return self._signs[term.signature]

    def _find_signs(self) -> None:
        """A number that changes is taken never to be negative, until an effect may make it so."""
        model, signs = self._model, self._signs
        for term, value in model.functions.items():
            signs[term.signature] |= {sign(value)}
        for signature in model.updated:
            signs[signature] |= {0, 1}
        updates = [(action, update) for action in model.actions for update in action.updates]
        while falling := [
            update.term.signature
            for action, update in updates
            if -1 not in self._signs_of(update.term) and self._may_fall_below_zero(action, update)
        ]:
            signs.update(dict.fromkeys(falling, _ANY_SIGN))

    def _may_fall_below_zero(self, action: Action, update: Update) -> bool:
        falls = -1 in signs_of(update.value, self._signs_of)
        return falls and -1 in self._signs_at(action, update.needed)

    def _signs_at(self, action: Action, expression: Expression) -> Set[int]:
        """Those that it may have where the action's precondition holds."""
        own = _addends(expression)
        terms = tuple(Arithmetic("*", (factor, part)) for part, factor in own.items() if factor)
        signs = set(signs_of(Arithmetic("+", terms), self._signs_of) if terms else {0})
        for part in conjuncts(action.precondition):
            if isinstance(part, Atom) and part.name in self._comparisons:
                test = self._comparisons[part.name].given(part.args)
                for way in (UP, DOWN) if lean(test, True) else ():
                    rest = _addends(excess(test), Fraction(-way * lean(test, True)), own.copy())
                    margin = way * rest.pop(_ONE, _ZERO)
                    if margin >= 0 and not any(rest.values()):
                        signs -= {-way, 0} if margin or "=" not in test.relation else {-way}
        return signs

    def _moves(self, action: Action) -> Iterator[Effect]:
        """Where the amount decides the way, its sign is a condition, which can be a subgoal."""
        for update in action.updates if self._model.varying else ():
            term, value, additive, parameters, condition = update
            signs = self._signs_at(action, value if additive else Arithmetic("-", (value, term)))
            for way in (way for way in (UP, DOWN) if way in signs):
                conditions = [condition]
                if additive and signs != {way} and term not in function_terms(value):
                    amount, side = value, way
                    if isinstance(value, Arithmetic) and len(value.operands) == 1:
                        amount, side = value.operands[0], -way
                    test = Comparison(">" if side == UP else "<", amount, _ZERO)
                    conditions.append(test.atom(self._comparisons))
                yield Effect(direction(term, way), True, parameters, all_of(conditions))


def _addends(expression: Expression, factor: Fraction = _ONE, total: _Sum | None = None) -> _Sum:
    """Adds a multiple of the expression to `total`, so that like parts cancel."""
    total = {} if total is None else total
    match expression:
        case Arithmetic("+" | "-" as operator, (*firsts, last)):
            for operand in firsts:
                _addends(operand, factor, total)
            return _addends(last, -factor if operator == "-" else factor, total)
        case Arithmetic("*", (Fraction() as by, part) | (part, Fraction() as by)):
            return _addends(part, factor * by, total)
        case Arithmetic("/", (part, Fraction() as by)) if by:
            return _addends(part, factor / by, total)
        case Fraction():
            expression, factor = _ONE, factor * expression
    total[expression] = total.get(expression, _ZERO) + factor
    return total
