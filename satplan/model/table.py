"""The rows of a difference table: which operators are recommended for which differences."""

from typing import NamedTuple

from satplan.model.formulas import TRUE, Atom, Formula, Not, Parameter

PLAIN = "fact "
"""Starts the name of a plain Prolog fact. No name that a user writes has a space outside quotes."""
STRUCTURE = "term "
"""The static fact `term f(T, X, Y)` holds where the object T is `f(X,Y)`."""


class Row(NamedTuple):
    """`recommended(differences, operator) :- condition`. Earlier rows are preferred."""

    parameters: tuple[Parameter, ...]
    differences: tuple[Atom | Not, ...]
    operators: tuple[Atom, ...]
    """One operator, or a sequence of major ones. Each stands for every action whose `call`
    it matches."""
    condition: Formula = TRUE
    """A conjunction of static atoms, equalities and their negations."""
