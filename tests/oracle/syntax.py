"""The parts of a task. Variables are (name, type) pairs, and ground facts are strings."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class Literal(NamedTuple):
    predicate: str
    terms: tuple = ()
    positive: bool = True

    def text(self, binding):
        """The atom, without its sign."""
        return f"({' '.join([self.predicate, *(binding.get(term, term) for term in self.terms)])})"


class Junction(NamedTuple):
    kind: str
    parts: tuple


class Quantified(NamedTuple):
    kind: str
    variable: tuple
    body: object


ALWAYS = Junction("and", ())


class Effect(NamedTuple):
    literal: Literal
    condition: object = ALWAYS
    variables: tuple = ()


class Schema(NamedTuple):
    name: str
    variables: tuple
    precondition: object
    effects: tuple
    cost: Fraction | Literal


class Axiom(NamedTuple):
    predicate: str
    variables: tuple
    body: object


@dataclass(frozen=True)
class Description:
    objects: dict
    """The objects of each type. No type is empty."""
    constants: tuple
    predicates: dict
    """The argument types of each predicate."""
    schemas: tuple
    strata: tuple
    """Tuples of axioms, lowest first."""
    init: frozenset
    goal: object
    has_costs: bool
    weights: dict
    """The value of each ground `weight` term."""


def conjunction(parts):
    return Junction("and", tuple(parts))


def conjuncts(formula):
    if isinstance(formula, Junction) and formula.kind == "and":
        return [inner for part in formula.parts for inner in conjuncts(part)]
    return [formula]
