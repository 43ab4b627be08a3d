"""The interval relaxation (Scala, Haslum, Thiébaux and Ramírez): bounds that numbers never leave.

An action that can run at all is taken to run as often as its own comparisons let it. Facts are
ignored, so a comparison that cannot hold within the bounds holds in no reachable state.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, floor, inf
from typing import NamedTuple, TypeAlias

from satplan.grounding.numbers import Assignment, Form, Inequality, Number, Numbers, simplest
from satplan.grounding.task import Task

End: TypeAlias = Number | float
"""A float is infinite."""

MAX_WIDENINGS = 8
"""A variable whose bounds move more often loses them, so that the analysis ends."""
HUGE = 10**30


class Interval(NamedTuple):
    low: End
    high: End

    def times(self, other: "Interval") -> "Interval":
        corners = [a * b if a and b else 0 for a in self for b in other]
        return Interval(min(corners), max(corners)).tamed()

    def tamed(self) -> "Interval":
        """Without ends so large or so fine that they could not be combined with a float."""
        low, high = self
        if isinstance(low, Fraction) and low.denominator > HUGE:
            low = Fraction(floor(low * HUGE), HUGE)
        if isinstance(high, Fraction) and high.denominator > HUGE:
            high = Fraction(ceil(high * HUGE), HUGE)
        return Interval(
            -inf if low < -HUGE else min(low, HUGE), inf if high > HUGE else max(high, -HUGE)
        )

    def inverse(self) -> "Interval":
        if self.low <= 0 <= self.high:
            return Interval(-inf, inf)
        high, low = (0 if isinstance(end, float) else 1 / Fraction(end) for end in self)
        return Interval(low, high)


def highest(form: Form, bounds: Sequence[Interval]) -> End:
    ends = [(factor, bounds[variable][factor > 0]) for variable, factor in form.terms]
    if any(isinstance(end, float) for _, end in ends):
        return inf
    return form.constant + sum(factor * end for factor, end in ends)


def interval_of(form: Form, bounds: Sequence[Interval]) -> Interval:
    return Interval(-highest(form.times(-1), bounds), highest(form, bounds)).tamed()


def may_hold(comparison: Inequality, bounds: Sequence[Interval]) -> bool:
    most = highest(comparison.form, bounds)
    return most > 0 if comparison.strict else most >= 0


def reachable_bounds(task: Task) -> list[Interval]:
    """For each variable, products included."""
    numbers = task.numbers
    assert numbers
    changes = dict.fromkeys(zip(needed_comparisons(task), numbers.updates, strict=True))
    bounds = with_products(numbers, [Interval(value, value).tamed() for value in numbers.init])
    widenings, settled = Counter[int](), False
    while not settled:
        before = bounds.copy()
        for needs, updates in changes:
            if updates and all(may_hold(need, bounds) for need in needs):
                for variable, form, repeats in _results(updates):
                    low, high = bounds[variable]
                    most = _highest_after(form, variable, repeats, needs, bounds)
                    least = -_highest_after(form.times(-1), variable, repeats, needs, bounds)
                    bounds[variable] = Interval(min(low, least), max(high, most)).tamed()
        moved = [at for at in range(len(numbers.init)) if bounds[at] != before[at]]
        widenings.update(moved)
        for variable in moved:
            if widenings[variable] > MAX_WIDENINGS:
                (low, high), old = bounds[variable], before[variable]
                bounds[variable] = Interval(
                    -inf if low < old.low else low, inf if high > old.high else high
                )
        bounds, settled = with_products(numbers, bounds), not moved
    return bounds


def needed_comparisons(task: Task) -> list[tuple[Inequality, ...]]:
    """For each action, the comparisons among its preconditions."""
    assert task.numbers
    first, last, comparisons = task.state_size, task.given_size, task.numbers.comparisons
    return [
        tuple([comparisons[(n >> 1) - first] for n in row if first <= n >> 1 < last and not n & 1])
        for row in task.preconditions.lists()
    ]


def with_products(numbers: Numbers, bounds: list[Interval]) -> list[Interval]:
    bounds = bounds[: len(numbers.init)]
    for left, right, divides in numbers.products:
        factor = interval_of(right, bounds)
        bounds.append(interval_of(left, bounds).times(factor.inverse() if divides else factor))
    return bounds


def _results(updates: tuple[Assignment, ...]) -> list[tuple[int, Form, bool]]:
    """Each variable with a value that it may get, and whether that is by an increase."""
    results = []
    for variable, value, additive, _ in updates:
        # Several increases that fire together add up to no more than so many of the largest.
        shares = sum(other.variable == variable and other.additive for other in updates)
        if not additive:
            results.append((variable, value, False))
        else:
            results.append((variable, value.times(shares).plus(Form(0, ((variable, 1),))), True))
    return results


def _highest_after(
    form: Form, variable: int, repeats: bool, needs: Sequence[Inequality], bounds: list[Interval]
) -> End:
    """An upper bound on the form where the needs hold, after any number of increases."""
    known = bounds[variable]
    if repeats:
        rest = Form(form.constant, tuple(term for term in form.terms if term[0] != variable))
        own = dict(form.terms).get(variable, 0)
        if abs(own) == 1 and highest(rest, bounds) <= 0:
            return highest(form, bounds)
        bounds[variable] = Interval(-inf, inf)
    most = highest_where(form, needs, bounds)
    bounds[variable] = known
    return most


def highest_where(form: Form, needs: Sequence[Inequality], bounds: Sequence[Interval]) -> End:
    """Where the needs hold. Adding a multiple of one, which is at least 0, only raises the form."""
    sums = [
        form.plus(need.times(simplest(Fraction(-factor, other))))
        for need, _ in needs
        for target, factor in form.terms
        for source, other in need.terms
        if source == target and factor * other < 0
    ]
    return min(highest(each, bounds) for each in (form, *sums))


def never_falls(form: Form, task: Task, bounds: Sequence[Interval]) -> bool:
    """Whether it is sure that no action lowers the form."""
    assert task.numbers
    factors = dict(form.terms)
    if any(variable >= len(task.numbers.init) for variable in factors):
        return False
    for needs, updates in set(zip(needed_comparisons(task), task.numbers.updates, strict=True)):
        for variable, value, additive, _ in updates:
            change = value if additive else value.plus(Form(0, ((variable, -1),)))
            if highest_where(change.times(-factors.get(variable, 0)), needs, bounds) > 0:
                return False
    return True
