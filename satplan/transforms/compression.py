"""Action compression: a durative action as one step, its start and straight afterwards its end.

The step needs what the start needs, and what the invariant and the end need beyond what the start
gives. No plan is lost if the action is compression-safe (Coles, Coles, Fox and Long, 2009). That
is not tested here: plans that need the action to overlap others are left to a task that splits it.
"""

from collections.abc import Iterator, Sequence

from satplan.model.formulas import EQUALITY, And, Atom, Formula, Not, Or, conjuncts, occurrences
from satplan.model.lifted import Action, Durative, Effect, Model
from satplan.semantics.support import is_conjunctive
from satplan.transforms.transformation import predicates


def compressed(model: Model, action: Action, durative: Durative) -> Action | None:
    """The one step. None if plain literals cannot state how the start bears on the rest.

    Parameters that would make the start undo a later need are kept apart. That may lose plans,
    but every plan that is left holds.
    """
    starting, ending = action.effects, durative.end_effects
    needs = conjuncts(And((durative.invariant, durative.end_condition)))
    intricate = [need for need in needs if not is_conjunctive(model, need)]
    read = predicates(*intricate, *(effect.condition for effect in ending))
    written = {effect.atom.signature for effect in starting}
    if read & written or (written and read & model.derived):
        return None
    precondition = [action.precondition, *intricate]
    basic = And(tuple(need for need in needs if need not in intricate))
    for atom, positive, _ in occurrences(basic):
        related = _on_predicate(starting, atom)
        if not all(each.is_plain for each in related):
            return None
        given = (giver := Effect(atom, positive)) in related
        precondition += [] if given else [giver.literal]
        if not (given and positive):
            precondition += _apart(atom, [e for e in related if e.adds != positive])
    lasting = []
    for effect in starting:
        undoing = [e for e in _on_predicate(ending, effect.atom) if effect.adds and not e.adds]
        if undoing and not all(each.is_plain for each in [effect, *undoing]):
            return None
        if effect._replace(adds=False) not in undoing:
            lasting.append(effect)
            precondition += _apart(effect.atom, undoing)
    effects = (*lasting, *ending)
    return action._replace(precondition=And(tuple(precondition)), effects=effects, durative=None)


def _on_predicate(effects: Sequence[Effect], atom: Atom) -> list[Effect]:
    return [effect for effect in effects if effect.atom.signature == atom.signature]


def _apart(atom: Atom, effects: Sequence[Effect]) -> Iterator[Formula]:
    for effect in effects:
        pairs = zip(atom.args, effect.atom.args, strict=True)
        yield Or(tuple(Not(Atom(EQUALITY, pair)) for pair in pairs if pair[0] != pair[1]))
