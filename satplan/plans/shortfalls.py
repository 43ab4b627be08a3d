"""The numbers behind a failure: which comparisons fail, at what values, and who left those."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.numeric import DURATION, Expression, divisors, function_terms, show_expression
from satplan.semantics.arithmetic import Undefined, value_of
from satplan.semantics.support import Literal

Place = TypeVar("Place")
Other = TypeVar("Other")


class FailedComparison(NamedTuple):
    """A comparison, or a negated one, with the value of each side. None is no value."""

    comparison: str
    left: Fraction | None
    right: Fraction | None


class TermValue(NamedTuple, Generic[Place]):
    """A function term at the failure. None is no value."""

    term: str
    value: Fraction | None
    changed_by: Place | None
    """None if it is as the initial state has it."""


class Shortfall(NamedTuple, Generic[Place]):
    """What the numbers have to do with a failure."""

    comparisons: tuple[FailedComparison, ...]
    values: tuple[TermValue[Place], ...]
    zero_divisors: tuple[str, ...]

    def placed(self, place: Callable[[Place], Other]) -> "Shortfall[Other]":
        values = tuple(
            TermValue(term, value, None if by is None else place(by))
            for term, value, by in self.values
        )
        return Shortfall(self.comparisons, values, self.zero_divisors)


def shortfall(
    model: Model,
    against: Sequence[Literal],
    needed: Sequence[Expression],
    numbers: Mapping[Atom, Fraction],
    changed_by: Mapping[Atom, int],
) -> Shortfall[int] | None:
    """Of the literals that make a condition false, and the expressions that need a value."""

    def value(expression: Expression) -> Fraction | None:
        with suppress(Undefined):
            return value_of(expression, numbers, {})
        return None

    failed, expressions = [], list(needed)
    for fact, holds in against:
        if fact.name in model.comparisons:
            _, left, right = model.comparison(fact)
            failed.append(FailedComparison(model.show(fact, not holds), value(left), value(right)))
            expressions += left, right
    terms = dict.fromkeys(term for each in expressions for term in function_terms(each))
    terms.pop(DURATION, None)
    zeros = dict.fromkeys(d for each in expressions for d in divisors(each) if value(d) == 0)
    found = Shortfall(
        tuple(failed),
        tuple(TermValue(model.show(term), value(term), changed_by.get(term)) for term in terms),
        tuple(show_expression(zero, model.syntax, model.show) for zero in zeros),
    )
    return found if any(found) else None
