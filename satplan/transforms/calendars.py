"""A temporal task without its calendars: the relaxation in which a causal plan is sought."""

from satplan.model.formulas import TRUE, Atom, Formula, Not, rewritten
from satplan.model.lifted import Action, Model
from satplan.semantics.resources import calendars
from satplan.transforms.transformation import Transformation, transformed


def without_calendars(model: Model) -> Transformation:
    """What a calendar ever makes true is static. That it must be false is no longer asked."""
    if not (relaxed := calendars(model)):
        return transformed(model, sound=True, complete=True)

    def literal(written: Atom | Not) -> Formula:
        return TRUE if isinstance(written, Not) and written.atom.signature in relaxed else written

    def at_any_time(action: Action) -> Action:
        if rest := action.durative:
            invariant, end_condition = (rewritten(each, literal) for each in rest[:2])
            rest = rest._replace(invariant=invariant, end_condition=end_condition)
        return action._replace(precondition=rewritten(action.precondition, literal), durative=rest)

    timed = model.timed_literals
    opened = [each.atom for each in timed if each.adds and each.atom.signature in relaxed]
    return transformed(
        model,
        sound=False,
        complete=True,
        actions=tuple(map(at_any_time, model.actions)),
        init=tuple(dict.fromkeys([*model.init, *opened])),
        timed_literals=tuple(each for each in timed if each.atom.signature not in relaxed),
    )
