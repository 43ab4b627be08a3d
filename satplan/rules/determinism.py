"""A SAT proof that no state that keeps the invariants meets two conditions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from satplan.encodings.clauses import Clauses, one_row, signed
from satplan.grounding.rows import Ints, Rows
from satplan.grounding.simulator import Masks
from satplan.model.bits import members
from satplan.solvers.sat import SatSolver
from satplan.statespace.invariants import StateInvariants

FEW_CONDITIONS = 400
"""A proof takes quadratic time, so more are first divided by the value of a state variable."""


def is_deterministic(conditions: Sequence[Masks], invariants: StateInvariants) -> bool:
    possible = Clauses()
    facts = possible.new(len(invariants.excluded))
    _keep_invariants(possible, facts, invariants)
    groups = _divided(list(conditions), invariants.variables)
    return not any(_two_hold(group, possible, facts) for group in groups if len(group) > 1)


def _keep_invariants(clauses: Clauses, facts: Ints, invariants: StateInvariants) -> None:
    """¬f ∨ ¬g for each mutex, and f₁ ∨ … ∨ fₙ for each state variable."""
    later = Rows.of([list(members(row >> f << f)) for f, row in enumerate(invariants.excluded)])
    clauses.add(-facts[later.owners], -facts[later.values])
    values = Rows.of([list(members(variable)) for variable in invariants.variables])
    clauses.add_rows(rest=values.holding(facts[values.values]))


def _two_hold(conditions: list[Masks], possible: Clauses, facts: Ints) -> bool:
    """holdsᵢ → conditionᵢ; earlierᵢ → holdsᵢ₋₁ ∨ earlierᵢ₋₁; and some holdsᵢ ∧ earlierᵢ."""
    clauses = Clauses()
    clauses.include(possible, [(facts, clauses.new(len(facts)))])
    holds, earlier, second = (clauses.new(len(conditions)) for _ in range(3))
    needs = Rows.of(
        [[2 * f for f in members(t)] + [2 * f + 1 for f in members(n)] for t, n in conditions]
    )
    clauses.add(-holds[needs.owners], signed(facts, needs.values))
    clauses.add(-earlier[:1])
    clauses.add(-earlier[1:], holds[:-1], earlier[:-1])
    clauses.add(-second, holds)
    clauses.add(-second, earlier)
    clauses.add_rows(rest=one_row(second))
    return SatSolver(clauses).solve([]) is not False


def _divided(conditions: list[Masks], variables: list[int]) -> Iterator[list[Masks]]:
    """Groups such that two conditions that can hold together share one."""

    def pairs_left(variable: int) -> int:
        counts = Counter(condition.true & variable for condition in conditions)
        free = counts.pop(0, 0)
        unnamed = variable.bit_count() - len(counts)
        return sum((count + free) ** 2 for count in counts.values()) + unnamed * free**2

    best = min(variables, key=pairs_left, default=0) if len(conditions) > FEW_CONDITIONS else 0
    if not best or 2 * pairs_left(best) > len(conditions) ** 2:
        yield conditions
        return
    for fact in members(best):
        others = best ^ 1 << fact
        yield from _divided([c for c in conditions if not c.true & others], variables)
