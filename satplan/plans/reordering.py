"""Re-ordering (Bäckström): what any order of a valid plan's actions must meet to be valid too.

Each open condition needs a supplier before it, with no threat in between, as in partial-order
planning. Finding the shortest such order is NP-hard, and is left to CP-SAT.

With conjunctions of literals as conditions and no conditional effects, these terms are exact.
Otherwise they are sufficient: an action keeps the witnesses that it had, and one with conditional
effects finds every fact that it reads as it found it before.
"""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from satplan.model.formulas import Atom
from satplan.model.lifted import Action, Model
from satplan.plans.replay import Trace
from satplan.semantics.interference import (
    ADDS,
    DELETES,
    READS,
    Modes,
    fact_accesses,
    held_resources,
    users_by_fact,
)
from satplan.semantics.support import conjunct_atoms, is_conjunctive

Proof: TypeAlias = Literal["shortest", "shortest_with_same_support", "unfinished", "too_large"]
"""The second is all that can be said of disjunctions, conditional effects and derived facts."""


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


def ordering_terms(model: Model, trace: Trace) -> OrderingTerms:
    accesses = fact_accesses(model, trace.steps)
    schemas = {index: model.actions[index] for index in dict(trace.steps)}
    conditional = {at for at, action in schemas.items() if _has_conditional_effects(model, action)}
    intricate = {
        at for at, action in schemas.items() if not is_conjunctive(model, action.precondition)
    }
    users: defaultdict[Atom, list[int]] = defaultdict(list)
    for action, resources in enumerate(held_resources(model, trace.steps)):
        for resource in resources:
            users[resource].append(action)
    return OrderingTerms(
        _needs(model, trace, accesses, conditional, intricate),
        users_by_fact(enumerate(accesses)),
        [(model.capacity(resource), actions) for resource, actions in users.items()],
        not conditional and not intricate and is_conjunctive(model, model.goal),
    )


def _needs(
    model: Model, trace: Trace, accesses: list[Modes], conditional: set[int], intricate: set[int]
) -> list[OpenCondition]:
    wanted = dict.fromkeys(
        (target, fact, positive)
        for _, target, fact, positive in trace.links
        if target is None or accesses[target].get(fact, 0) & READS
    )
    suppliers: defaultdict[tuple[Atom, bool], list[int]] = defaultdict(list)
    threats: defaultdict[tuple[Atom, bool], list[int]] = defaultdict(list)
    initial, state, history = frozenset(model.init), set(model.init), set(model.init)
    for action, ((schema, _), changes) in enumerate(zip(trace.steps, trace.changes, strict=True)):
        for fact, mode in accesses[action].items():
            # A universal has no links to facts that have not been true yet.
            unlinked = schema in intricate and fact not in history
            if mode & READS and (schema in conditional or unlinked):
                wanted[action, fact, fact in state] = None
        changed = dict(changes)
        state.symmetric_difference_update(changed)
        history.update(changed)
        for fact in accesses[action] | changed:
            value = fact in state
            if fact in changed or accesses[action][fact] & (ADDS if value else DELETES):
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


def _has_conditional_effects(model: Model, action: Action) -> bool:
    atoms = [atom for effect in action.effects for atom in conjunct_atoms(effect.condition)]
    return not all(atom and model.is_static(atom) for atom in atoms)
