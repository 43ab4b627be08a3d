"""Regression of a formula through the effects of an action schema, for trajectory constraints."""

from collections.abc import Iterator, Sequence
from functools import partial

from satplan.model.constraints import Constraint
from satplan.model.formulas import (
    EQUALITY,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    all_of,
    folded,
    negation,
    occurrences,
    rewritten,
    signed,
    substituted,
)
from satplan.model.lifted import Effect, Model
from satplan.semantics.queries import Binding


class Renamer:
    """A source of fresh variables. No two quantifiers of an action may share one."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers

    def names(self, parameters: Sequence[Parameter]) -> Binding:
        return {name: f"{name}#{next(self._numbers)}" for name, _ in parameters}

    def apart(self, formula: Formula) -> Formula:
        """The formula with fresh quantified variables."""
        match formula:
            case And(parts) | Or(parts):
                return type(formula)(tuple(map(self.apart, parts)))
            case Exists(parameters, body) | Forall(parameters, body):
                own = self.names(parameters)
                return type(formula)(renamed(parameters, own), substituted(self.apart(body), own))
        return formula


def renamed(parameters: Sequence[Parameter], names: Binding) -> tuple[Parameter, ...]:
    return tuple(Parameter(names[name], kind) for name, kind in parameters)


def regressed(formula: Formula, effects: Sequence[Effect], fresh: Renamer) -> Formula:
    """What must hold before the effects, for the formula to hold after them."""
    hits = partial(effect_condition, effects, fresh=fresh)

    def before(literal: Atom | Not) -> Formula:
        atom, positive = signed(literal)
        stays = folded(And, [atom, negation(hits(atom, False))])
        after = folded(Or, [hits(atom, True), stays])
        return after if positive else negation(after)

    return rewritten(formula, before)


def effect_condition(effects: Sequence[Effect], fact: Atom, adds: bool, fresh: Renamer) -> Formula:
    """The condition on which some effect adds the fact, or on which one deletes it."""
    ways: list[Formula] = []
    for each in effects:
        if (each.atom.signature, each.adds) == (fact.signature, adds):
            own = fresh.names(each.parameters)
            pairs = zip(each.atom.bind(own).args, fact.args, strict=True)
            fires = all_of([substituted(each.condition, own), *(Atom(EQUALITY, p) for p in pairs)])
            ways.append(Exists(renamed(each.parameters, own), fires) if own else fires)
    return folded(Or, ways)


def regressable(model: Model, constraint: Constraint) -> Formula | None:
    """The formula that a constraint lets no action undo, or not yet, if it can be regressed."""
    modality, (first, *_), _, _ = constraint
    if modality not in ("always", "sometime-before"):
        return None
    changing = {at.atom.signature for at in occurrences(first) if not model.is_static(at.atom)}
    timed = {literal.atom.signature for literal in model.timed_literals}
    if modality == "always" and sole_literal(model, first):
        timed = set()
    if not changing <= model.fluent - timed:
        return None
    return first if modality == "always" else negation(first)


def sole_literal(model: Model, formula: Formula) -> Atom | Not | None:
    """The literal that a formula comes to, where static facts do not make it true."""
    choices = formula.parts if isinstance(formula, Or) else (formula,)
    match [part for part in choices if not all(model.is_static(o.atom) for o in occurrences(part))]:
        case [Atom() | Not() as literal]:
            return literal
    return None
