"""The resources and calendars of a temporal task, recognised by how its actions use them."""

from collections import defaultdict
from typing import NamedTuple, TypeVar

from satplan.model.formulas import (
    TRUE,
    Atom,
    Formula,
    Parameter,
    Signature,
    conjuncts,
    occurrences,
    substituted,
)
from satplan.model.lifted import Action, Effect, Model
from satplan.model.numeric import Expression, Update, bound, negated
from satplan.semantics.support import conjunct_atoms

Change = TypeVar("Change", Effect, Update)


class Holding(NamedTuple):
    """A fact or a number that an action takes as it starts, and gives back as it ends.

    It does so for all `parameters` that meet the static `condition`.
    """

    resource: Atom
    amount: Expression | None
    """What the start adds to the number. None for a fact, which is a unary resource."""
    parameters: tuple[Parameter, ...] = ()
    condition: Formula = TRUE


def holdings(model: Model) -> list[list[Holding]]:
    """Each action's holdings, of the predicates and functions that change in no other way."""
    found = [_holdings(model, action) for action in model.actions]
    spoilt = {literal.atom.signature for literal in model.timed_literals}
    free_when: defaultdict[Signature, set[bool]] = defaultdict(set)
    for action, own in zip(model.actions, found, strict=True):
        changed = [effect.atom.signature for effect in action.all_effects]
        changed += [update.term.signature for update in action.all_updates]
        held = [holding.resource.signature for holding in own]
        spoilt |= {each for each in changed if changed.count(each) != 2 * held.count(each)}
        for effect in action.effects:
            free_when[effect.atom.signature].add(not effect.adds)
    spoilt |= {signature for signature, values in free_when.items() if len(values) > 1}
    return [[each for each in own if each.resource.signature not in spoilt] for own in found]


def undoes(model: Model, later: Change, change: Change) -> bool:
    """Whether an effect of an action's end takes back one of its start, in every state."""
    if [kind for _, kind in later.parameters] != [kind for _, kind in change.parameters]:
        return False
    names = {
        old: new for (old, _), (new, _) in zip(later.parameters, change.parameters, strict=True)
    }
    if substituted(later.condition, names) != substituted(change.condition, {}) or not all(
        model.is_static(each.atom) for each in occurrences(change.condition)
    ):
        return False
    if isinstance(change, Effect):
        return later.atom.bind(names) == change.atom and later.adds != change.adds
    value, back = change.value, bound(later.value, names)
    fixed = change.additive and later.additive and not model.varies(value)
    opposite = value == negated(back) or back == negated(value)
    return fixed and opposite and later.term.bind(names) == change.term


def calendars(model: Model) -> frozenset[Signature]:
    """The predicates that only timed literals change, and that actions only need as literals."""
    elsewhere = [model.goal, *(axiom.body for axiom in model.axioms)]
    written = set()
    for action in model.actions:
        written |= {effect.atom.signature for effect in action.all_effects}
        elsewhere += [effect.condition for effect in action.all_effects]
        elsewhere += [update.condition for update in action.all_updates]
        for condition in action.precondition, *(action.durative[:2] if action.durative else ()):
            parts = zip(conjuncts(condition), conjunct_atoms(condition), strict=True)
            elsewhere += [part for part, atom in parts if atom is None]
    read = {each.atom.signature for formula in elsewhere for each in occurrences(formula)}
    timed = {literal.atom.signature for literal in model.timed_literals if literal.value is None}
    return frozenset(timed - written - read)


def _holdings(model: Model, action: Action) -> list[Holding]:
    if (rest := action.durative) is None:
        return []
    needed = {(each.atom.signature, each.positive) for each in occurrences(action.precondition)}
    facts = [
        Holding(effect.atom, None, effect.parameters, effect.condition)
        for effect in action.effects
        if (effect.atom.signature, not effect.adds) in needed
        and any(undoes(model, later, effect) for later in rest.end_effects)
    ]
    return facts + [
        Holding(update.term, update.value, update.parameters, update.condition)
        for update in action.updates
        if any(undoes(model, later, update) for later in rest.end_updates)
    ]
