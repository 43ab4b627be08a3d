"""The numbers of a task as kernels see them: linear forms over doubles.

A state's row has a bit for each comparison among its facts, and then a word for each variable.
A classical task has None for all this, for which Numba compiles these kernels to nothing.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from satplan.compiled.kernels import Array, Lists, as_lists, index, inlined, kernel
from satplan.grounding.numbers import Number, Numbers
from satplan.grounding.rows import Bools, Rows
from satplan.grounding.task import Task

MAX_WHOLE = 2.0**52
"""Up to here doubles add and multiply whole numbers exactly."""
MAX_DOUBLE = 10**300
TOLERANCE = 1e-7
"""A rounded form counts as 0 within this. Exact ones are whole, so it changes nothing for them."""


class FlatNumbers(NamedTuple):
    first_fact: int
    first_word: int
    variables: int
    forms: Lists
    """The variables of each comparison, of both sides of each product, and of each update."""
    factors: Array
    constants: Array
    thresholds: Array
    """A comparison holds if its form is at least this."""
    divides: Array
    updates: Lists
    """For each action, the variables that it changes."""
    additive: Array
    conditions: Lists
    readers: Lists
    moves: Lists
    """For each of `Numbers.operators`, the needed literals of comparisons that it may help."""
    rates: Array
    """By how much it does, or NaN if that depends on the state."""
    units: Array
    """For each comparison, a typical rate."""
    values: Array
    """Of the state in hand, products included. `after` is equal between calls."""
    after: Array
    levels: Array
    """Of each comparison's form in that state."""
    repeats: Array
    """For each action, how often the relaxed plan takes it."""
    rounded: Array
    """Its one entry says whether any number so far may have been rounded."""


def flat_numbers(task: Task, numbers: Numbers, needed: Bools) -> FlatNumbers:
    updates = list(chain.from_iterable(numbers.updates))
    forms = [form for form, _ in numbers.comparisons]
    forms += [side for product in numbers.products for side in product[:2]]
    forms += [update.value for update in updates]
    first = 2 * task.state_size
    moves = numbers.moves(needed[first : 2 * task.given_size].tolist())
    pairs = [pair for each in moves for pair in each]
    units = [max(numbers.steps(form), default=1) for form, _ in numbers.comparisons]
    size = len(numbers.init) + len(numbers.products)
    return FlatNumbers(
        first_fact=task.state_size,
        first_word=task.given_size // 64 + 1,
        variables=len(numbers.init),
        forms=as_lists(Rows.of([[variable for variable, _ in form.terms] for form in forms])),
        factors=doubles([factor for form in forms for _, factor in form.terms]),
        constants=doubles([form.constant for form in forms]),
        thresholds=np.array([TOLERANCE if c.strict else -TOLERANCE for c in numbers.comparisons]),
        divides=np.array([product.divides for product in numbers.products], np.uint8),
        updates=as_lists(Rows.of([[u.variable for u in each] for each in numbers.updates])),
        additive=np.array([update.additive for update in updates], np.uint8),
        conditions=as_lists(Rows.of([update.condition for update in updates])),
        readers=as_lists(Rows.of(numbers.readers)),
        moves=as_lists(Rows.of([[first + literal for literal, _ in each] for each in moves])),
        rates=np.where([r is None for _, r in pairs], np.nan, doubles([r or 0 for _, r in pairs])),
        units=doubles(units),
        values=np.zeros(size),
        after=np.zeros(size),
        levels=np.zeros(len(units)),
        repeats=np.zeros(task.action_count, np.int64),
        rounded=np.array([not numbers.exact], np.uint8),
    )


def doubles(values: list[Number]) -> Array:
    return np.array([max(-MAX_DOUBLE, min(value, MAX_DOUBLE)) for value in values], np.float64)


@inlined
def level(numbers: FlatNumbers, form: int, values: Array) -> float:
    total = numbers.constants[form]
    size = abs(total)
    for term in range(numbers.forms.at[form], numbers.forms.at[form + 1]):
        part = numbers.factors[term] * values[numbers.forms.values[term]]
        total, size = total + part, size + abs(part)
    if not size < MAX_WHOLE:
        numbers.rounded[0] = 1
    return float(total)


@inlined
def multiply(numbers: FlatNumbers, values: Array) -> None:
    """Sets the products, from the variables of the state."""
    for product, divides in enumerate(numbers.divides):
        left = level(numbers, len(numbers.thresholds) + 2 * product, values)
        right = level(numbers, len(numbers.thresholds) + 2 * product + 1, values)
        values[numbers.variables + product] = left / right if divides and right else left * right


@inlined
def load(numbers: FlatNumbers | None, row: Array) -> None:
    """Takes a state in hand."""
    if numbers is not None:
        stored = row.view(np.float64)
        for variable in range(numbers.variables):
            numbers.values[variable] = numbers.after[variable] = stored[
                numbers.first_word + variable
            ]
        multiply(numbers, numbers.values)


@inlined
def update(numbers: FlatNumbers, truth: Array, action: int) -> None:
    """Sets `after` to what the action leaves, until `restore` is called."""
    updates, conditions, after = numbers.updates, numbers.conditions, numbers.after
    first_form = len(numbers.thresholds) + 2 * len(numbers.divides)
    for each in range(index(updates.at[action]), index(updates.at[action + 1])):
        fires = True
        for literal in conditions.values[conditions.at[each] : conditions.at[each + 1]]:
            fires &= truth[literal] != 0
        if fires:
            variable, value = (
                updates.values[each],
                level(numbers, first_form + each, numbers.values),
            )
            # Adding 0.0 turns -0.0 into 0.0, which has other bits.
            after[variable] = value + (after[variable] if numbers.additive[each] else 0.0)
    multiply(numbers, after)


@inlined
def restore(numbers: FlatNumbers, action: int) -> None:
    updates = numbers.updates
    for variable in updates.values[updates.at[action] : updates.at[action + 1]]:
        numbers.after[variable] = numbers.values[variable]


@kernel
def revalue(numbers: FlatNumbers | None, truth: Array, row: Array, action: int) -> None:
    """Applies the action's numeric effects to a copy of its state, comparisons included."""
    if numbers is not None:
        updates, readers, stored = numbers.updates, numbers.readers, row.view(np.float64)
        load(numbers, row)
        update(numbers, truth, action)
        for variable in updates.values[updates.at[action] : updates.at[action + 1]]:
            stored[numbers.first_word + variable] = numbers.after[variable]
            for reader in readers.values[readers.at[variable] : readers.at[variable + 1]]:
                holds = level(numbers, index(reader), numbers.after) >= numbers.thresholds[reader]
                fact = numbers.first_fact + index(reader)
                row[fact >> 6] = row[fact >> 6] & ~(1 << (fact & 63)) | index(holds) << (fact & 63)
        restore(numbers, action)


@kernel
def measure(numbers: FlatNumbers | None) -> None:
    """Sets `levels`, for the state in hand."""
    if numbers is not None:
        for comparison in range(len(numbers.levels)):
            numbers.levels[comparison] = level(numbers, comparison, numbers.values)


@inlined
def gap(numbers: FlatNumbers, literal: int) -> float:
    """How far the form is from making a literal true, after `measure`."""
    comparison = (literal >> 1) - numbers.first_fact
    short = numbers.thresholds[comparison] - numbers.levels[comparison]
    return float(2 * TOLERANCE - short if literal & 1 else short)
