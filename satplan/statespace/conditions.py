"""Conjunctions of literals as pairs of bit masks, and lists of them as disjunctions."""

from collections.abc import Iterable, Sequence

from satplan.grounding.simulator import Masks
from satplan.model.bits import members
from satplan.model.source import InputError

ANYTHING = Masks(0, 0)
MAX_CASES = 20_000


def literals(condition: Masks) -> list[Masks]:
    positive = [Masks(1 << fact, 0) for fact in members(condition.true)]
    return positive + [Masks(0, 1 << fact) for fact in members(condition.false)]


def negated(literal: Masks) -> Masks:
    return Masks(literal.false, literal.true)


def both(one: Masks, other: Masks) -> Masks:
    return Masks(one.true | other.true, one.false | other.false)


def without(one: Masks, other: Masks) -> Masks:
    return Masks(one.true & ~other.true, one.false & ~other.false)


def implies(one: Masks, other: Masks) -> bool:
    return not (other.true & ~one.true or other.false & ~one.false)


def clash(one: Masks, other: Masks) -> bool:
    return bool(one.true & other.false or one.false & other.true)


def all_of(disjunctions: Iterable[Sequence[Masks]]) -> list[Masks]:
    """The ways to meet one case of each."""
    cases = [ANYTHING]
    for ways in disjunctions:
        check_case_count(len(cases) * len(ways))
        cases = list({both(c, way): None for c in cases for way in ways if not clash(c, way)})
    return cases


def check_case_count(count: int) -> None:
    if count > MAX_CASES:
        message = (
            "the task is too large to regress: one condition splits into more than the limit of "
            f"{MAX_CASES:,} cases"
        )
        hint = "use fewer objects under quantifiers, or plan forward with `satplan solve`"
        raise InputError.saying(message, hint)
