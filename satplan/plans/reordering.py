"""Re-ordering (Bäckström): what any order of a valid plan's actions must meet to be valid too.

Each open condition needs a supplier before it, with no threat in between, as in partial-order
planning. Finding the shortest such order is NP-hard, and is left to CP-SAT.

With conjunctions of literals as conditions and no conditional effects, these terms are exact.
Otherwise they are sufficient: an action keeps the witnesses that it had, and one with conditional
effects finds every fact that it reads as it found it before. `balances` has the terms for
numbers.
"""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom, Formula
from satplan.model.lifted import Action, Model, Step
from satplan.plans.balances import Balance, balances
from satplan.plans.deordering import net_accesses
from satplan.plans.replay import Trace
from satplan.plans.safeguards import KEEPING
from satplan.semantics.interference import (
    ADDS,
    DELETES,
    READS,
    Modes,
    held_resources,
    users_by_fact,
)
from satplan.semantics.support import conjunct_atoms

Proof: TypeAlias = Literal["shortest", "shortest_with_same_support", "unfinished", "too_large"]
"""The second is all that can be said of disjunctions, conditional effects, derived facts,
constraints, and numbers that are assigned or computed with."""


@dataclass(frozen=True)
class Optimality:
    """What is known of a re-ordering. Lengths are makespans, or else numbers of steps."""

    proof: Proof
    first_length: Fraction
    """Of the net that CP-SAT started from."""
    lower_bound: Fraction | None = None
    stopped: str | None = None
    """What ended the search early."""
    faulty: bool = False
    """Whether that was a fault of satplan's own."""


class OpenCondition(NamedTuple):
    """A value that `action` (None: the goal) needs. The last writer before it must supply it."""

    action: int | None
    initially: bool
    """Whether it is met if none of them comes before."""
    suppliers: list[int]
    threats: list[int]


class OrderingTerms(NamedTuple):
    """The constraints on an order of a plan's actions."""

    needs: list[OpenCondition]
    contests: list[dict[int, int]]
    """For each contested fact, the mode of each action that touches it."""
    resources: list[tuple[int, list[int]]]
    """Each capacity with its users."""
    exact: bool
    balances: list[Balance]
    kept: list[dict[int, int]]
    """Those of the `contests` in which actions that conflict keep their order."""
    repeats: list[list[int]]
    """Sets of actions that can stand in for each other."""


def ordering_terms(model: Model, trace: Trace, chained: bool = False) -> OrderingTerms:
    accesses = net_accesses(model, trace, chained)
    schemas = {index: model.actions[index] for index in dict(trace.steps)}
    conditional = {at for at, action in schemas.items() if _has_conditional_effects(model, action)}
    intricate = {
        at for at, action in schemas.items() if not _has_one_support(model, action.precondition)
    }
    users: defaultdict[Atom, list[int]] = defaultdict(list)
    for action, resources in enumerate(held_resources(model, trace.steps)):
        for resource in resources:
            users[resource].append(action)
    sums, fixed = balances(model, trace, accesses, conditional)
    fixed = {*fixed, *(fact for modes in accesses for fact in modes if fact.name == KEEPING)}
    kept = users_by_fact(
        (action, {term: mode for term, mode in modes.items() if term in fixed})
        for action, modes in enumerate(accesses if fixed else ())
    )
    exact = not (conditional or intricate or kept) and _has_one_support(model, model.goal)
    # Another order might meet a constraint in another way.
    exact &= not (model.constraints or model.preferences)
    repeats: defaultdict[Step, list[int]] = defaultdict(list)
    for action, step in enumerate(trace.steps if exact and sums else ()):
        repeats[step].append(action)
    return OrderingTerms(
        _needs(model, trace, accesses, conditional, intricate),
        users_by_fact(enumerate(accesses)),
        [(model.capacity(resource), actions) for resource, actions in users.items()],
        exact,
        sums,
        kept,
        list(repeats.values()),
    )


def _needs(
    model: Model, trace: Trace, accesses: list[Modes], conditional: set[int], intricate: set[int]
) -> list[OpenCondition]:
    def is_fact(atom: Atom) -> bool:
        return atom.name not in model.comparisons and atom.signature not in model.updated

    wanted = dict.fromkeys(
        (target, fact, positive)
        for _, target, fact, positive in trace.links
        if is_fact(fact) and (target is None or accesses[target].get(fact, 0) & READS)
    )
    suppliers: defaultdict[tuple[Atom, bool], list[int]] = defaultdict(list)
    threats: defaultdict[tuple[Atom, bool], list[int]] = defaultdict(list)
    initial, state, history = frozenset(model.init), set(model.init), set(model.init)
    for action, ((schema, _), changes) in enumerate(zip(trace.steps, trace.changes, strict=True)):
        touched = {fact: mode for fact, mode in accesses[action].items() if is_fact(fact)}
        for fact, mode in touched.items():
            # A universal has no links to facts that have not been true yet.
            unlinked = schema in intricate and fact not in history
            if mode & READS and (schema in conditional or unlinked):
                wanted[action, fact, fact in state] = None
        changed = {fact: value for fact, value in changes if is_fact(fact)}
        state.symmetric_difference_update(changed)
        history.update(changed)
        for fact in touched | changed:
            value = fact in state
            if fact in changed or touched[fact] & (ADDS if value else DELETES):
                threats[fact, not value].append(action)
                if fact in changed or schema not in conditional:
                    suppliers[fact, value].append(action)
    return [
        OpenCondition(
            target, (fact in initial) == value, suppliers[fact, value], threats[fact, value]
        )
        for target, fact, value in wanted
        if threats[fact, value] or (fact in initial) != value
    ]


def _has_one_support(model: Model, condition: Formula) -> bool:
    """Whether it is a conjunction of basic literals and comparisons."""
    return all(atom and atom.signature not in model.derived for atom in conjunct_atoms(condition))


def _has_conditional_effects(model: Model, action: Action) -> bool:
    conditions = [
        each.condition for effects in (action.effects, action.updates) for each in effects
    ]
    atoms = [atom for condition in conditions for atom in conjunct_atoms(condition)]
    return not all(atom and model.is_static(atom) for atom in atoms)
