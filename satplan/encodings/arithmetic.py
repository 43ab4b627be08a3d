"""Numbers in CP-SAT: an integer term for each variable, at one point of a plan.

Each term's domain comes from those that it is made of. Where that is too wide for the solver it is
cut, and the model may then lack plans: it is no longer `exact`.
"""

from collections.abc import Sequence
from math import ceil, floor
from typing import Any, NamedTuple, TypeAlias

from ortools.sat.python import cp_model, cp_model_helper

from satplan.analysis.intervals import End, Interval
from satplan.grounding.numbers import Assignment, Form, Inequality, Numbers, Rounded

Literal: TypeAlias = cp_model_helper.Literal

MAX_VALUE, MAX_FACTOR, MAX_SUM = 2**40, 2**30, 2**61
"""CP-SAT refuses a model in which any sum or product could leave 64 bits."""


class Term(NamedTuple):
    expression: Any
    """A linear expression, or an integer."""
    low: int
    high: int

    @classmethod
    def of(cls, value: int) -> "Term":
        return cls(value, value, value)


class Arithmetic:
    """Makes the terms of one model. Raises `Rounded` for numbers that are too large for it."""

    def __init__(
        self, model: cp_model.CpModel, numbers: Numbers, bounds: Sequence[Interval]
    ) -> None:
        self.model, self.numbers, self.bounds = model, numbers, bounds
        self.exact = numbers.exact

    def start(self, values: Sequence[End]) -> "Values":
        return Values(self, [self.sum(round(value), []) for value in values])

    def variable(self, low: End, high: End, limit: int = MAX_VALUE) -> Term:
        self.exact &= -limit <= low and high <= limit
        least, most = floor(max(low, -limit)), ceil(min(high, limit))
        if least > most:
            raise Rounded
        variable = least if least == most else self.model.new_int_var(least, most, "")
        return Term(variable, least, most)

    def sum(self, constant: int, parts: Sequence[tuple[int, Term]]) -> Term:
        expression: Any = 0
        low = high = 0
        size = abs(constant) + sum(abs(f) * max(-term.low, term.high, 1) for f, term in parts)
        if size > MAX_SUM:
            raise Rounded
        for factor, term in parts:
            expression = expression + factor * term.expression
            low += factor * (term.low if factor > 0 else term.high)
            high += factor * (term.high if factor > 0 else term.low)
        return Term(expression + constant, low + constant, high + constant)

    def named(self, term: Term, within: Interval, limit: int = MAX_VALUE) -> Term:
        """A variable for a term that is known to lie within bounds."""
        low, high = max(term.low, within.low), min(term.high, within.high)
        # They miss each other only where the term belongs to no plan.
        result = self.variable(min(low, high), max(low, high), limit)
        self.model.add(result.expression == term.expression)
        return result

    def product(self, left: Term, right: Term) -> Term:
        for fixed, other in (left, right), (right, left):
            if fixed.low == fixed.high:
                return self.sum(0, [(fixed.low, other)])
        left, right = (self.named(each, Interval(*each[1:]), MAX_FACTOR) for each in (left, right))
        result = self.variable(*Interval(*left[1:]).times(Interval(*right[1:])))
        self.model.add_multiplication_equality(
            result.expression, [left.expression, right.expression]
        )
        return result

    def quotient(self, above: Term, below: Term) -> Term:
        """Rounded towards 0. Where `below` is 0 nothing reads it, so 1 stands in."""
        self.exact, model = False, self.model
        above, below = (self.named(each, Interval(*each[1:])) for each in (above, below))
        most = max(-below.low, below.high, 1)
        nonzero = cp_model.Domain.from_intervals([[-most, -1], [1, most]])
        divisor, zero = model.new_int_var_from_domain(nonzero, ""), model.new_bool_var("")
        model.add(divisor == below.expression).only_enforce_if(~zero)
        model.add(divisor == below.expression + 1).only_enforce_if(zero)
        model.add(divisor == 1).only_enforce_if(zero)
        result = self.variable(-(size := max(-above.low, above.high)), size)
        model.add_division_equality(result.expression, above.expression, divisor)
        return result

    def choice(self, literal: Literal, then: Term, otherwise: Term) -> Term:
        if then.low == then.high and otherwise.low == otherwise.high:
            return self.sum(otherwise.low, [(then.low - otherwise.low, Term(literal, 0, 1))])
        result = self.variable(min(then.low, otherwise.low), max(then.high, otherwise.high))
        self.model.add(result.expression == then.expression).only_enforce_if(literal)
        self.model.add(result.expression == otherwise.expression).only_enforce_if(~literal)
        return result


class Values:
    """The terms at one point. Products are made when they are first read."""

    def __init__(self, arithmetic: Arithmetic, terms: Sequence[Term]) -> None:
        self._arithmetic, self.terms = arithmetic, terms
        self._products: dict[int, Term] = {}

    def __getitem__(self, variable: int) -> Term:
        if variable < len(self.terms):
            return self.terms[variable]
        if variable not in self._products:
            arithmetic = self._arithmetic
            left, right, divides = arithmetic.numbers.products[variable - len(self.terms)]
            # A fraction in one factor is divided out last, when it loses least.
            scale = left.denominator * right.denominator
            above, below = (self.of(side.times(side.denominator)) for side in (left, right))
            if divides:
                above = arithmetic.sum(0, [(right.denominator, above)])
                result = arithmetic.quotient(above, arithmetic.sum(0, [(left.denominator, below)]))
            else:
                result = self._divided(arithmetic.product(above, below), scale)
            self._products[variable] = result
        return self._products[variable]

    def of(self, form: Form) -> Term:
        scale = form.denominator
        parts = [(int(factor * scale), self[variable]) for variable, factor in form.terms]
        return self._divided(self._arithmetic.sum(int(form.constant * scale), parts), scale)

    def _divided(self, term: Term, scale: int) -> Term:
        return term if scale == 1 else self._arithmetic.quotient(term, Term.of(scale))

    def margin(self, comparison: Inequality) -> Term:
        """What is at least 0 where the comparison holds."""
        return self._arithmetic.sum(-comparison.strict, [(1, self.of(comparison.form))])

    def increase(self, update: Assignment, times: Literal | Term) -> Term:
        """What an additive update adds, if it fires or if it is repeated so many times."""
        if isinstance(times, Term):
            return self._arithmetic.product(times, self.of(update.value))
        return self._arithmetic.choice(times, self.of(update.value), Term.of(0))

    def after(self, firing: Sequence[tuple[Assignment, Literal | Term]]) -> "Values":
        """x′ = v if an assignment of v fires, and otherwise x + Σ increases."""
        arithmetic, terms = self._arithmetic, list(self.terms)
        parts = {update.variable: [(1, terms[update.variable])] for update, _ in firing}
        for update, times in firing:
            if update.additive:
                parts[update.variable].append((1, self.increase(update, times)))
        for variable, own in parts.items():
            terms[variable] = arithmetic.sum(0, own)
        for (variable, value, additive, _), fires in firing:
            if not additive:
                assert not isinstance(fires, Term)
                terms[variable] = arithmetic.choice(fires, self.of(value), terms[variable])
        for variable in parts:
            terms[variable] = arithmetic.named(terms[variable], arithmetic.bounds[variable])
        return Values(arithmetic, terms)
