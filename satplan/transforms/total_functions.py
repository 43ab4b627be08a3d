"""A task in which numbers always have values, so that later stages need not know of others.

That a term has a value becomes a fact, which an assignment adds. Whatever could keep a numeric
effect from applying becomes a precondition. Every comparison is then `>=` or `>`, and none is
negated.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement

from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Or,
    Parameter,
    all_of,
    for_all,
    negation,
    signed,
    substituted,
)
from satplan.model.lifted import Action, Effect, Model
from satplan.model.numeric import Comparison, Expression, Update, bound, divisors, function_terms
from satplan.transforms.transformation import Transformation, transformed

VALUE_OF = "value of "
"""Starts the name of the fact that a function term has a value."""
_ZERO = Fraction(0)


def valued(term: Atom) -> Atom:
    return Atom(VALUE_OF + term.name, term.args)


def valued_term(atom: Atom) -> Atom | None:
    """The function term of which the atom says that it has a value, if it does."""
    name = atom.name.removeprefix(VALUE_OF)
    return None if name == atom.name else Atom(name, atom.args)


def with_total_functions(model: Model) -> Transformation:
    compiler = _Compiler(model)
    actions = tuple(map(compiler.action, model.actions))
    axioms = tuple(axiom._replace(body=compiler.formula(axiom.body)) for axiom in model.axioms)
    goal = compiler.formula(model.goal)
    facts = [valued(term) for term in model.functions if term.name in compiler.doubted]
    return transformed(
        model,
        sound=True,
        complete=True,
        actions=actions,
        axioms=axioms,
        goal=goal,
        init=tuple(dict.fromkeys([*model.init, *facts])),
        comparisons=compiler.comparisons,
    )


class _Compiler:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.comparisons = dict(model.comparisons)
        self.doubted = {u.term.name for a in model.actions for u in a.updates if not u.additive}
        """The functions whose values are asked for, or given."""

    def action(self, action: Action) -> Action:
        updates = [each._replace(condition=self.formula(each.condition)) for each in action.updates]
        needs = [self.formula(action.precondition)]
        for update in updates:
            if (defined := all_of(self._defined(update.needed))) != TRUE:
                needs.append(_whenever(update.parameters, update.condition, defined))
        for (first, one), (second, other) in combinations_with_replacement(enumerate(updates), 2):
            if one.term.signature == other.term.signature and not (one.additive and other.additive):
                needs += self._agreement(one, other, first == second)
        effects = [e._replace(condition=self.formula(e.condition)) for e in action.effects]
        effects += [Effect(valued(u.term), True, *u[3:]) for u in updates if not u.additive]
        return action._replace(
            precondition=all_of(needs), effects=tuple(effects), updates=tuple(updates)
        )

    def formula(self, formula: Formula) -> Formula:
        match formula:
            case And(parts) | Or(parts):
                return type(formula)(tuple(map(self.formula, parts)))
            case Exists(parameters, body) | Forall(parameters, body):
                return type(formula)(parameters, self.formula(body))
        atom, positive = signed(formula)
        if (definition := self._model.comparisons.get(atom.name)) is None:
            return formula
        relation, left, right = definition.given(atom.args)
        holds = all_of(
            [*self._defined(left), *self._defined(right), self._compared(relation, left, right)]
        )
        return holds if positive else self._opposite(holds)

    def _compared(self, relation: str, left: Expression, right: Expression) -> Formula:
        if relation == "=":
            return And((self._compared(">=", left, right), self._compared("<=", left, right)))
        left, right = (left, right) if relation[0] == ">" else (right, left)
        return Comparison(">=" if relation[1:] else ">", left, right).atom(self.comparisons)

    def _opposite(self, formula: Formula) -> Formula:
        if isinstance(formula, And | Or):
            junction = Or if isinstance(formula, And) else And
            return junction(tuple(map(self._opposite, formula.parts)))
        if isinstance(formula, Atom) and formula.name in self.comparisons:
            relation, left, right = self.comparisons[formula.name].given(formula.args)
            return self._compared("<" if relation == ">=" else "<=", left, right)
        return negation(formula)

    def _defined(self, expression: Expression) -> Iterator[Formula]:
        for term in dict.fromkeys(function_terms(expression)):
            if term not in self._model.functions:
                self.doubted.add(term.name)
                yield valued(term)
        for divisor in divisors(expression):
            yield self._opposite(self._compared("=", divisor, _ZERO))

    def _agreement(self, one: Update, other: Update, same: bool) -> list[Formula]:
        """Where both change one term, they assign it one value."""
        if same and all(name in one.term.args for name, _ in one.parameters):
            return []
        renaming = {name: f"{name} again" for name, _ in other.parameters}
        parameters = [Parameter(renaming[name], kind) for name, kind in other.parameters]
        pairs = zip(one.term.args, other.term.bind(renaming).args, strict=True)
        meet = [Atom(EQUALITY, pair) for pair in pairs if pair[0] != pair[1]]
        both = And((one.condition, substituted(other.condition, renaming), *meet))
        alike: Formula = Or(())
        if not (one.additive or other.additive):
            alike = self._compared("=", one.value, bound(other.value, renaming))
        return [_whenever((*one.parameters, *parameters), both, alike)]


def _whenever(parameters: tuple[Parameter, ...], condition: Formula, need: Formula) -> Formula:
    return for_all(parameters, need if condition == TRUE else Or((negation(condition), need)))
