"""Conjunctions of literals as pairs of bit masks, and lists of them as disjunctions."""

from collections.abc import Iterable, Sequence
from functools import cache

from satplan.grounding.simulator import Masks, masks
from satplan.grounding.task import Task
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
        _check_case_count(len(cases) * len(ways))
        cases = list({both(c, way): None for c in cases for way in ways if not clash(c, way)})
    return cases


def _check_case_count(count: int) -> None:
    if count > MAX_CASES:
        message = (
            "the task is too large to regress: one condition splits into more than the limit of "
            f"{MAX_CASES:,} cases"
        )
        hint = "use fewer objects under quantifiers, or plan forward with `satplan solve`"
        raise InputError.saying(message, hint)


class Unfolding:
    """Conditions on derived facts, restated as cases over the facts of the state.

    A case is split on one fact after another until a three-valued run of the rules decides it.
    That handles recursion and negation alike.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._basic = (1 << task.state_size) - 1
        self._bodies: dict[int, list[Masks]] = {}
        for rule, head in enumerate(task.rule_heads.tolist()):
            self._bodies.setdefault(head, []).append(masks(task.rule_bodies[rule]))
        self._cases = cache(self._split)

    def holds(self, condition: Masks) -> list[Masks]:
        plain = Masks(condition.true & self._basic, condition.false & self._basic)
        if plain.true & plain.false:
            return []
        return all_of([[plain], *map(self._cases, literals(without(condition, plain)))])

    def fails(self, condition: Masks) -> list[Masks]:
        return [case for literal in literals(condition) for case in self.holds(negated(literal))]

    def _split(self, literal: Masks) -> list[Masks]:
        head = (literal.true | literal.false).bit_length() - 1
        strata = self._strata_below(head)
        cases, pending, tried = [], [ANYTHING], 0
        while pending:
            _check_case_count(tried := tried + 1)
            known = self._consequences(case := pending.pop(), strata)
            if implies(known, literal):
                cases.append(case)
            elif not clash(known, literal):
                bit = self._open_fact(head, known)
                pending += [both(case, Masks(0, bit)), both(case, Masks(bit, 0))]
        return cases

    def _strata_below(self, head: int) -> list[list[int]]:
        """The derived facts that the head depends on, itself included, stratum by stratum."""
        task, heads, seen = self._task, [head], self._basic | 1 << head
        strata: dict[int, list[int]] = {}
        for fact in heads:
            strata.setdefault(int(task.strata[fact - task.state_size]), []).append(fact)
            for true, false in self._bodies.get(fact, ()):
                heads += members((true | false) & ~seen)
                seen |= true | false
        return [strata[level][::-1] for level in sorted(strata)]

    def _consequences(self, case: Masks, strata: list[list[int]]) -> Masks:
        true, false = case
        for heads in strata:
            own = sum(1 << head for head in heads)
            possible = self._derive(heads, ~false & ~own, ~true)
            true, false = self._derive(heads, true, false), false | own & ~possible
        return Masks(true, false)

    def _derive(self, heads: list[int], true: int, false: int) -> int:
        before = None
        while true != before:
            before = true
            for head in heads:
                known = Masks(true, false)
                if any(implies(known, body) for body in self._bodies.get(head, ())):
                    true |= 1 << head
        return true

    def _open_fact(self, head: int, known: Masks) -> int:
        """The bit of an undecided fact of the state that a live rule for the head depends on."""
        heads, seen = [head], known.true | known.false | 1 << head
        for fact in heads:
            for body in self._bodies.get(fact, ()):
                if not clash(known, body):
                    undecided = (body.true | body.false) & ~seen
                    if basic := undecided & self._basic:
                        return basic & -basic
                    heads += members(undecided)
                    seen |= undecided
        raise AssertionError("a derived fact is undecided though all that it depends on is decided")
