"""The state trajectory constraints and the preferences of PDDL 3 (Gerevini and Long)."""

from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom, Formula, Parameter

Modality: TypeAlias = Literal[
    "at end", "always", "sometime", "within", "at-most-once", "sometime-before", "sometime-after"
]

IS_VIOLATED = "is-violated"
UNNAMED = "(unnamed)"
"""The name that preferences without one share. Each that is violated adds 1 to a metric's cost."""


class Constraint(NamedTuple):
    """`(forall parameters (modality operands))`. Any other variables are its preference's."""

    modality: Modality
    operands: tuple[Formula, ...]
    parameters: tuple[Parameter, ...] = ()
    deadline: Fraction = Fraction(0)
    """Of `within`: a time in a temporal task, and otherwise a number of actions."""


class Preference(NamedTuple):
    """A soft constraint. Each binding of `parameters` is an instance, which needs all its parts."""

    name: str
    constraints: tuple[Constraint, ...]
    parameters: tuple[Parameter, ...] = ()

    @property
    def is_soft_goal(self) -> bool:
        """Whether the last state alone decides it."""
        return all(each.modality == "at end" for each in self.constraints)


def violations(name: str) -> Atom:
    """In a metric: the number of violated instances of the preferences with this name."""
    return Atom(f"{IS_VIOLATED} {name}")


def violated_name(term: Atom) -> str | None:
    """The name of the preferences whose violations a term counts, if it does."""
    keyword, _, name = term.name.partition(" ")
    return name if keyword == IS_VIOLATED and name else None
