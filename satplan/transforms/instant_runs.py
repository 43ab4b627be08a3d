"""An action that takes no time has no inside, so a valid plan may ignore its invariant."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from satplan.model.formulas import TRUE, And, Atom, Formula, Or, conjuncts
from satplan.model.lifted import Arithmetic, Expression, Model


class InstantRuns(NamedTuple):
    model: Model
    originals: tuple[int, ...]
    """For each action, the one of the task that it stands for."""


def with_instant_runs(model: Model) -> InstantRuns:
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

    copies, originals = [], list(range(len(model.actions)))
    for index, action in enumerate(model.actions):
        if action.durative and conjuncts(action.durative.invariant):
            sums = (Arithmetic("+", case.terms) for case in action.duration)
            if cases := [case for duration in sums for case in vanishing(duration)]:
                instant = action.durative._replace(invariant=TRUE, longest=Fraction(0))
                copies.append(action.extended([Or(tuple(cases))])._replace(durative=instant))
                originals.append(index)
    if copies:
        model = replace(model, actions=(*model.actions, *copies), init=(*model.init, *zeros))
    return InstantRuns(model, tuple(originals))


def _zero(term: Atom) -> Atom:
    return Atom(f"zero {term.name}", term.args)
