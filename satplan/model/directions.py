"""The signs of numeric expressions, and the ways in which their terms must move to raise them.

In a row, that a term should move is an atom: `more charge(R)` stands for `charge(R) >= _`.
"""

from collections.abc import Callable, Iterator, Set
from fractions import Fraction
from typing import TypeAlias

from satplan.model.formulas import Atom
from satplan.model.numeric import Arithmetic, Comparison, Expression, negated

Signs: TypeAlias = Callable[[Atom], Set[int]]
"""Those that a function term may have."""

UP, DOWN, EITHER = 1, -1, 0
_PREFIXES = {UP: "more ", DOWN: "less ", EITHER: "other "}


def sign(value: Fraction) -> int:
    return (value.numerator > 0) - (value.numerator < 0)


def signs_of(expression: Expression, of_term: Signs) -> Set[int]:
    if isinstance(expression, Fraction):
        return {sign(expression)}
    if isinstance(expression, Atom):
        return of_term(expression)
    *firsts, found = [signs_of(operand, of_term) for operand in expression.operands]
    if expression.operator == "-":
        found = {-each for each in found}
    for signs in firsts:
        found = (
            {a * b for a in found for b in signs} if expression.operator in "*/" else found | signs
        )
    return found


def slopes(expression: Expression, of_term: Signs) -> Iterator[tuple[Atom, int]]:
    """Each term, with each way in which it may raise the expression."""
    if isinstance(expression, Atom):
        yield expression, UP
    elif isinstance(expression, Arithmetic):
        operator, operands = expression
        for at, operand in enumerate(operands):
            factors: Set[int] = {-1 if operator in "-/" and at == len(operands) - 1 else 1}
            if operator in "*/":
                others = Arithmetic("*", operands[:at] + operands[at + 1 :])
                factors = {a * b for a in factors for b in signs_of(others, of_term) if b}
            for term, way in slopes(operand, of_term):
                yield from ((term, way * factor) for factor in sorted(factors, reverse=True))


def excess(comparison: Comparison) -> Expression:
    """The left side less the right."""
    return Arithmetic("+", (comparison.left, negated(comparison.right)))


def lean(comparison: Comparison, positive: bool) -> int:
    """The way in which the `excess` must move for the comparison, or its negation, to hold."""
    return {">": UP, "<": DOWN, "=": EITHER}[comparison.relation[0]] * (1 if positive else -1)


def helping(comparison: Comparison, way: int, of_term: Signs) -> list[tuple[Atom, int]]:
    """The terms, each with a way in which it may move the `excess` that way."""
    found = slopes(excess(comparison), of_term)
    ways = (way,) if way else (UP, DOWN)
    return list(dict.fromkeys((term, slope * each) for term, slope in found for each in ways))


def direction(term: Atom, way: int) -> Atom:
    return Atom(_PREFIXES[way] + term.name, term.args)


def directed(atom: Atom) -> tuple[Atom, int] | None:
    """The term and the way, if the atom is a `direction`."""
    for way, prefix in _PREFIXES.items():
        if atom.name.startswith(prefix):
            return Atom(atom.name.removeprefix(prefix), atom.args), way
    return None
