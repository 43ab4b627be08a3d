"""The exact value of a numeric expression, and the truth of a comparison."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce

from satplan.model.formulas import Atom
from satplan.model.numeric import Comparison, Expression

_OPERATORS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}
_RELATIONS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Undefined(Exception):
    """An expression has no value: `term` has none, or if that is None, it divides by zero."""

    def __init__(self, term: Atom | None) -> None:
        self.term = term


def value_of(
    expression: Expression, numbers: Mapping[Atom, Fraction], binding: dict[str, str]
) -> Fraction:
    """Raises `Undefined`."""
    if isinstance(expression, Fraction):
        return expression
    if isinstance(expression, Atom):
        if (value := numbers.get(term := expression.bind(binding))) is None:
            raise Undefined(term)
        return value
    values = [value_of(operand, numbers, binding) for operand in expression.operands]
    if expression.operator == "/" and not all(values[1:]):
        raise Undefined(None)
    if expression.operator == "-" and len(values) == 1:
        return -values[0]
    return reduce(_OPERATORS[expression.operator], values)


def holds(
    comparison: Comparison, numbers: Mapping[Atom, Fraction], binding: dict[str, str]
) -> bool:
    relation, left, right = comparison
    try:
        sides = value_of(left, numbers, binding), value_of(right, numbers, binding)
    except Undefined:
        return False
    return _RELATIONS[relation](*sides)
