"""A temporal task without its times, for the analyses that know only plain actions."""

from collections.abc import Iterator

from satplan.model.formulas import And, Formula, Not, conjuncts, occurrences
from satplan.model.lifted import Action, Model
from satplan.semantics.snap import SnapActions
from satplan.transforms.instant_runs import with_instant_runs
from satplan.transforms.snap_actions import loose
from satplan.transforms.transformation import Transformation


def untimed(model: Model) -> tuple[Model, tuple[Action, ...]]:
    """A classical task that admits every plan, and its actions without the facts that it adds.

    Only the first is fit for proofs: the others gather needs that arise at different times.
    """
    if not model.temporal:
        return model, model.actions
    actions = dict.fromkeys(_in_own_words(model, loose(SnapActions(model))))
    return loose(SnapActions(with_instant_runs(model).model)).model, tuple(actions)


def _in_own_words(model: Model, restated: Transformation) -> Iterator[Action]:
    """An end needs all that its start does, but nothing that its start gives."""
    made_up = restated.model.fluent - model.fluent

    def own_needs(action: Action) -> list[Formula]:
        parts = conjuncts(action.precondition)
        return [p for p in parts if made_up.isdisjoint(o.atom.signature for o in occurrences(p))]

    starts: dict[int, Action] = {}
    for action, (index, kinds) in zip(restated.model.actions, restated.origins, strict=True):
        needs = own_needs(action)
        if kinds == ("start",):
            starts[index] = action
        elif kinds == ("end",):
            start = starts[index]
            given = {e.atom if e.adds else Not(e.atom) for e in start.effects if e.is_plain}
            needs = own_needs(start) + [need for need in needs if need not in given]
        effects = tuple(e for e in action.effects if e.atom.signature not in made_up)
        yield action._replace(precondition=And(tuple(dict.fromkeys(needs))), effects=effects)
