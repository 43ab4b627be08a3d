"""An action that takes no time has no inside, so a valid plan may ignore its invariant."""

from fractions import Fraction

from satplan.model.formulas import TRUE, And, Atom, Formula, Or, conjuncts
from satplan.model.lifted import Arithmetic, Expression, Model
from satplan.transforms.transformation import Origin, Transformation, transformed


def with_instant_runs(model: Model) -> Transformation:
    """With an unguarded copy of each action that may take no time; the same model if none may."""
    zeros = [_zero(term) for term, value in model.functions.items() if value <= 0]
    names = {zero.name for zero in zeros}

    def vanishing(duration: Expression) -> list[Formula]:
        """It is zero or less only if one of these holds."""
        if isinstance(duration, Fraction):
            return [TRUE] if duration <= 0 else []
        if isinstance(duration, Atom):
            return [_zero(duration)] if _zero(duration).name in names else []
        cases = list(map(vanishing, duration.operands))
        if duration.operator == "-":
            return [TRUE]
        if duration.operator == "max":
            return [And(tuple(Or(tuple(each)) for each in cases))] if all(cases) else []
        return [case for each in cases for case in each]

    copies, origins = [], [Origin(index) for index in range(len(model.actions))]
    for index, action in enumerate(model.actions):
        if action.durative and conjuncts(action.durative.invariant):
            sums = (Arithmetic("+", case.terms) for case in action.duration)
            if cases := [case for duration in sums for case in vanishing(duration)]:
                instant = action.durative._replace(invariant=TRUE, longest=Fraction(0))
                copies.append(action.extended([Or(tuple(cases))])._replace(durative=instant))
                origins.append(Origin(index))
    if not copies:
        return Transformation(model, model, tuple(origins), sound=True, complete=True)
    actions, init = (*model.actions, *copies), (*model.init, *zeros)
    return transformed(model, origins, sound=True, complete=True, actions=actions, init=init)


def _zero(term: Atom) -> Atom:
    return Atom(f"zero {term.name}", term.args)
