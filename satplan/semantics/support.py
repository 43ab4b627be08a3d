"""The basic facts that make a condition true: the far ends of causal links.

A disjunction or an existential needs one witness, and a derived fact one well-founded derivation.
A universal needs every instance, except those that hold by static facts or by facts that have
never been true: there can be a whole product of types of those, and no action supplied them.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from typing import TypeAlias

from satplan.model.components import reachable
from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    Signed,
    conjuncts,
    negation,
    rewritten,
)
from satplan.model.lifted import Model
from satplan.semantics.queries import Binding, Queries, World
from satplan.semantics.state import State

Literal: TypeAlias = tuple[Atom, bool]
Proof: TypeAlias = Callable[[State, Binding, float], list[Literal] | None]
"""Literals that make a formula true, all below the given rank; None if there are none."""


def conjunct_atoms(condition: Formula) -> list[Atom | None]:
    """The atom of each conjunct, or None where it is not a literal."""
    parts = [part.atom if isinstance(part, Not) else part for part in conjuncts(condition)]
    return [part if isinstance(part, Atom) else None for part in parts]


def is_conjunctive(model: Model, condition: Formula) -> bool:
    """Whether it is made of basic literals that must all hold, and so has only one support."""
    return all(
        atom and atom.signature not in model.derived and atom.name not in model.varying
        for atom in conjunct_atoms(condition)
    )


class Support:
    def __init__(self, model: Model, queries: Queries) -> None:
        self._model = model
        self._queries = queries
        self._definitions: dict[Signed, list[tuple[tuple[Parameter, ...], Proof]]] = {}
        for head, parameters, body, _ in model.axioms:
            for positive, formula in (True, body), (False, negation(body)):
                definition = parameters, self.proof(formula)
                self._definitions.setdefault((head.signature, positive), []).append(definition)

    def proof(self, formula: Formula) -> Proof:
        combined = _all if isinstance(formula, And | Forall) else _first
        match formula:
            case Atom(name) | Not(Atom(name)) if name == EQUALITY:
                test = self._queries.test(formula)
                return lambda state, binding, _: [] if test(state, binding) else None
            case Atom():
                return partial(_prove_true, formula)
            case Not(atom):
                return partial(_prove_false, atom)
            case And(parts) | Or(parts):
                proofs = [self.proof(part) for part in parts]
                return lambda *given: combined(prove(*given) for prove in proofs)
            case Exists(parameters, body) | Forall(parameters, body):
                every, prove = isinstance(formula, Forall), self.proof(body)
                sought = rewritten(negation(body), self._possible) if every else body
                cases = self._queries.search(parameters, sought)
                # A copy, because the search may still need the values of the body's own variables.
                return lambda state, binding, rank: combined(
                    prove(state, dict(binding), rank)
                    for _ in cases(state.history if every else state, binding)
                )

    def basic(self, literals: list[Literal], state: State) -> list[Literal]:
        """The distinct literals, with derived ones traced back to basic ones."""
        if not self._definitions:
            return list(dict.fromkeys(literals))
        traced = reachable(literals, lambda literal: self._reasons(*literal, state))
        return [literal for literal in traced if literal[0].signature not in self._model.derived]

    def _reasons(self, fact: Atom, positive: bool, state: State) -> list[Literal]:
        """Why one axiom gives the fact, or why none does. A basic fact has no reasons."""
        rank = state[fact.signature].ranks.get(fact.args, inf)
        reasons: list[Literal] = []
        for parameters, prove in self._definitions.get((fact.signature, positive), ()):
            if self._queries.misfit(parameters, fact.args) is None:
                binding = dict(zip([name for name, _ in parameters], fact.args, strict=True))
                proof = prove(state, binding, rank)
                if positive and proof is not None:
                    return proof
                reasons += proof or ()
        return reasons

    def _possible(self, literal: Atom | Not) -> Formula:
        """A weaker formula, which holds in the history wherever this one holds in the state."""
        model = self._model
        if isinstance(literal, Atom):
            unlisted = literal.signature in model.derived or literal.name in model.varying
            return TRUE if unlisted else literal
        return literal if model.is_static(literal.atom) else TRUE


def _prove_true(atom: Atom, state: State, binding: Binding, rank: float) -> list[Literal] | None:
    fact = atom.bind(binding)
    return [(fact, True)] if state[atom.signature].ranks.get(fact.args, inf) < rank else None


def _prove_false(atom: Atom, state: State, binding: Binding, rank: float) -> list[Literal] | None:
    fact = atom.bind(binding)
    return None if fact.args in state[atom.signature].ranks else [(fact, False)]


def _all(proofs: Iterable[list[Literal] | None]) -> list[Literal] | None:
    literals: list[Literal] = []
    for proof in proofs:
        if proof is None:
            return None
        literals += proof
    return literals


def _first(proofs: Iterable[list[Literal] | None]) -> list[Literal] | None:
    return next((proof for proof in proofs if proof is not None), None)


def blame(
    queries: Queries, formula: Formula, world: World, binding: Binding
) -> tuple[Formula, Binding]:
    """A literal, or else a disjunction or an existential, in which no one literal is at fault."""
    match formula:
        case And(parts):
            failed = next(part for part in parts if not queries.test(part)(world, dict(binding)))
            return blame(queries, failed, world, binding)
        case Forall(parameters, body):
            found = dict(binding)
            next(iter(queries.search(parameters, negation(body))(world, found)))
            counterexample = {name: found[name] for name, _ in parameters}
            return blame(queries, body, world, binding | counterexample)
        case _:
            return formula, binding


def show_formula(model: Model, formula: Formula, binding: Binding) -> str:
    match formula:
        case Atom():
            return model.show(formula.bind(binding))
        case Not(atom):
            return model.show(atom.bind(binding), positive=False)
        case And(parts) | Or(parts):
            operands = [show_formula(model, part, binding) for part in parts]
        case Exists(parameters, body) | Forall(parameters, body):
            operands = [f"({' '.join(name for name, _ in parameters)})"]
            operands.append(show_formula(model, body, binding))
    return model.show(Atom(type(formula).__name__.lower(), tuple(operands)))
