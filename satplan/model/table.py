"""The rows of a difference table: which operators are recommended for which differences."""

from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Formula, Not, Parameter, is_variable, occurrences

PLAIN = "fact "
"""Starts the name of a plain Prolog fact. No name that a user writes has a space outside quotes."""
STRUCTURE = "term "
"""The static fact `term f(T, X, Y)` holds where the object T is `f(X,Y)`."""
NUMBER = "number of"
"""The static function that gives an object such as `4` its value, for a variable in arithmetic."""


class Row(NamedTuple):
    """`recommended(differences, operator) :- condition`. Earlier rows are preferred."""

    parameters: tuple[Parameter, ...]
    differences: tuple[Atom | Not, ...]
    """Facts, comparisons, and the `direction`s of numbers that a failing comparison wants."""
    operators: tuple[Atom, ...]
    """One operator, or a sequence of major ones. Each stands for every action whose `call`
    it matches."""
    condition: Formula = TRUE
    """A conjunction of static atoms, equalities and their negations."""


def nested_terms(formula: Formula) -> dict[str, Atom]:
    """The term for which each variable stands, by the formula's `STRUCTURE` facts."""
    ties = (atom for atom, _, _ in occurrences(formula) if atom.name.startswith(STRUCTURE))
    terms = {args[0]: Atom(name.removeprefix(STRUCTURE), args[1:]) for name, args in ties}
    return {name: term for name, term in terms.items() if is_variable(name)}
