"""What any order of a valid plan's actions must meet for its numbers.

A number that is only increased and decreased is, before an action, its first value plus the changes
that came earlier. A linear comparison of such numbers is then a bound on a sum, in any order.

Every other number is fixed: the actions that conflict on it keep their order, so each finds it as
before. All actions then change the numbers by the same amounts, and the plan ends with the same
values, for the goal and for the metric.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor, lcm
from typing import NamedTuple

from satplan.model.formulas import Atom
from satplan.model.lifted import Model
from satplan.model.numeric import Arithmetic, Comparison, Expression, function_terms
from satplan.plans.replay import Trace
from satplan.semantics.arithmetic import Undefined, value_of
from satplan.semantics.interference import DELETES, READS, Modes

MAX_SUM = 2**50
"""CP-SAT adds in 64 bits. The numbers of a larger sum are fixed."""
MAX_ADDENDS = 300_000
"""Over all sums. Re-ordering gives up at fewer pairs, so the rest need not be listed."""


class Balance(NamedTuple):
    """The `amounts` of the actions before `action` add up to between `least` and `most`."""

    action: int
    amounts: dict[int, int]
    least: int
    most: int
    inside: bool
    """If not, they add up to anything else."""


def balances(
    model: Model, trace: Trace, accesses: Sequence[Modes], conditional: Set[int]
) -> tuple[list[Balance], set[Atom]]:
    """The balances, and the fixed numbers. The `conditional` schemas must read what they read."""
    if not model.updated:
        return [], set()
    fixed = set(_fixed(model, trace, accesses, conditional))
    changes: defaultdict[Atom, dict[int, Fraction]] = defaultdict(dict)
    for action, written in enumerate(trace.changes):
        for term, change in written:
            if not isinstance(change, bool) and change.old is not None:
                changes[term][action] = change.new - change.old
    found, addends = [], 0
    for action, comparison, positive, numbers in _comparisons(model, trace):
        read = (term for term in comparison.terms if accesses[action].get(term, 0) & READS)
        free = {term: changes[term] for term in read if term not in fixed and term in changes}
        addends += sum(map(len, free.values()))
        if addends > MAX_ADDENDS or max(_degree(side, free.keys()) for side in comparison[1:]) > 1:
            fixed.update(free)
        elif free:
            # What has no value has none in any order.
            with suppress(Undefined):
                balance = _balance(action, comparison, positive, numbers, free)
                if sum(map(abs, balance.amounts.values())) > MAX_SUM:
                    fixed.update(free)
                else:
                    found.append(balance)
    return found, fixed


def _fixed(
    model: Model, trace: Trace, accesses: Sequence[Modes], conditional: Set[int]
) -> Iterator[Atom]:
    """The numbers that are assigned, or on which an effect depends."""
    for step, touched in dict(zip(trace.steps, accesses, strict=True)).items():
        binding, updates = model.binding(step), model.actions[step.action].updates
        operands = [term.bind(binding) for each in updates for term in function_terms(each.value)]
        for term, mode in touched.items():
            if term.signature in model.updated:
                computed = any(operand.match(term) is not None for operand in operands)
                if mode & DELETES or (mode & READS and (computed or step.action in conditional)):
                    yield term


def _comparisons(
    model: Model, trace: Trace
) -> Iterator[tuple[int, Comparison, bool, Mapping[Atom, Fraction]]]:
    """Those that each action relies on, with their truth and the numbers that it finds."""
    needs: defaultdict[int | None, dict[Atom, bool]] = defaultdict(dict)
    for _, target, fact, positive in trace.links:
        if fact.name in model.varying:
            needs[target][fact] = positive
    numbers = dict(model.functions)
    for action, changes in enumerate(trace.changes):
        for fact, positive in needs[action].items():
            yield action, model.comparison(fact), positive, numbers
        numbers.update((term, each.new) for term, each in changes if not isinstance(each, bool))


def _degree(expression: Expression, terms: Set[Atom]) -> int:
    """As a polynomial in the terms; or 2, if it is none."""
    if not isinstance(expression, Arithmetic):
        return int(expression in terms)
    degrees = [_degree(operand, terms) for operand in expression.operands]
    if expression.operator == "/":
        return degrees[0] + 2 * max(degrees[1:])
    if expression.operator in ("min", "max"):
        return 2 * max(degrees)
    return sum(degrees) if expression.operator == "*" else max(degrees)


def _balance(
    action: int,
    comparison: Comparison,
    positive: bool,
    numbers: Mapping[Atom, Fraction],
    changes: Mapping[Atom, Mapping[int, Fraction]],
) -> Balance:
    relation, left, right = comparison
    excess = Arithmetic("-", (right, left) if "<" in relation else (left, right))
    values = {term: numbers[term] for term in comparison.terms if term in numbers}
    now = value_of(excess, values, {})
    amounts: defaultdict[int, Fraction] = defaultdict(Fraction)
    for term, by in changes.items():
        factor = value_of(excess, values | {term: values[term] + 1}, {}) - now
        for other in by.keys() - {action}:
            amounts[other] += factor * by[other]
    scale = lcm(*(amount.denominator for amount in amounts.values()))
    whole = {other: int(amount * scale) for other, amount in amounts.items()}
    # The sum at which the two sides are equal. Far from every sum, its size makes no difference.
    even = sum(amount for other, amount in whole.items() if other < action) - now * scale
    even = max(min(even, Fraction(MAX_SUM + 1)), Fraction(-MAX_SUM - 1))
    least = ceil(even) if "=" in relation else floor(even) + 1
    return Balance(action, whole, least, floor(even) if relation == "=" else 2 * MAX_SUM, positive)
