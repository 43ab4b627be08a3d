"""What may ever hold if nothing is undone, asked of lifted formulas. Its "no" is a proof."""

from functools import cache

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.explaining.untimed import untimed
from satplan.explaining.wording import is_built_in, substituted
from satplan.grounding.grounder import ground
from satplan.model.formulas import (
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    negation,
)
from satplan.model.lifted import Model
from satplan.semantics.queries import Binding, Queries, Search, Test
from satplan.semantics.relations import World

ALWAYS = "always "
"""Starts the name of a fact that holds at first and that no reachable action deletes."""


class Reach:
    def __init__(self, model: Model) -> None:
        self.model = model
        classical, self.actions = untimed(model)
        grounding = ground(classical)
        self.scope = Scope(grounding, grounding.task)
        reached = self.scope.distances.literal_layers.reshape(-1, 2) < UNREACHED
        self.facts = dict.fromkeys(classical.init)
        lasting = []
        for fact in reached[:, 0].nonzero()[0].tolist():
            if atom := grounding.fact(grounding.task.fact_origins[fact]):
                self.facts[atom] = None
                lasting += [] if reached[fact, 1] else [_always(atom)]
        self.world = World([*self.facts, *lasting])
        self.queries = Queries(model)
        self._test = cache(self._compiled_test)
        self.search = cache(self._compiled_search)

    def gaps(self, formula: Formula, binding: Binding) -> list[Formula]:
        """The ground parts of the condition that are all needed and can never hold."""
        if isinstance(formula, Atom):
            fact = formula.bind(binding)
            if fact in self.facts:
                return []
        if isinstance(formula, And):
            return [gap for part in formula.parts for gap in self.gaps(part, binding)]
        if self._test(formula)(self.world, dict(binding)):
            return []
        if isinstance(formula, Or) and (real := [p for p in formula.parts if not is_built_in(p)]):
            formula = Or(tuple(real))
            if len(real) == 1:
                return self.gaps(real[0], binding)
        if not isinstance(formula, Forall):
            return [substituted(formula, binding)]
        failures = self.queries.search(formula.parameters, negation(self._relaxed(formula.body)))
        case = dict(binding)
        return [gap for _ in failures(self.world, case) for gap in self.gaps(formula.body, case)]

    def _compiled_test(self, formula: Formula) -> Test:
        return self.queries.test(self._relaxed(formula))

    def _compiled_search(self, parameters: tuple[Parameter, ...], formula: Formula) -> Search:
        return self.queries.search(parameters, self._relaxed(formula))

    def _relaxed(self, formula: Formula) -> Formula:
        match formula:
            case Atom():
                return formula
            case Not(atom) if atom.signature in self.model.derived:
                return TRUE
            case Not(atom):
                return formula if self.model.is_static(atom) else Not(_always(atom))
            case And(parts) | Or(parts):
                return type(formula)(tuple(map(self._relaxed, parts)))
            case Exists(parameters, body) | Forall(parameters, body):
                return type(formula)(parameters, self._relaxed(body))


def _always(atom: Atom) -> Atom:
    return Atom(ALWAYS + atom.name, atom.args)
