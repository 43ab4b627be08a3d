"""The costs and durations of ground actions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import lcm

from satplan.model.formulas import Atom
from satplan.model.lifted import ONE, Case, Model, Quantity, Step
from satplan.semantics.arithmetic import Undefined, value_of
from satplan.semantics.interference import static_world
from satplan.semantics.queries import Binding, Queries, World


class Evaluator:
    """A quantity with its conditions compiled."""

    def __init__(self, model: Model, queries: Queries, quantity: Quantity) -> None:
        self._functions = model.functions
        self._cases = [(terms, queries.test(condition)) for terms, condition in quantity]

    def read(
        self, world: World, binding: Binding, numbers: Mapping[Atom, Fraction] | None = None
    ) -> Fraction | Atom | None:
        """The value; or else a function term that has none, if that is the reason."""
        numbers = self._functions if numbers is None else numbers
        undefined: Atom | None = None
        for terms, applies in self._cases:
            if applies(world, binding):
                try:
                    values = [value_of(term, numbers, binding) for term in terms]
                except Undefined as missing:
                    undefined = missing.term or undefined
                else:
                    return values[0] if len(values) == 1 else sum(values, Fraction(0))
        return undefined


def duration_meters(model: Model) -> dict[int, list[Evaluator]]:
    """For each durative action its least duration, and then its longest if it has one."""
    queries, meters = Queries(model), {}
    for at, durative in model.duratives.items():
        longest = [] if durative.longest is None else [(Case((durative.longest,)),)]
        bounds = model.actions[at].duration, *longest
        meters[at] = [Evaluator(model, queries, each) for each in bounds]
    return meters


def states_durations(model: Model) -> bool:
    return bool(model.calendars) or any(action.duration != ONE for action in model.actions)


def durations_of(model: Model, steps: Sequence[Step]) -> list[Fraction]:
    """An action for which the task gives none takes 1."""
    unit = Fraction(1)
    if not states_durations(model):
        return [unit] * len(steps)
    queries, world = Queries(model), static_world(model)
    meters = {
        index: Evaluator(model, queries, model.actions[index].duration) for index in dict(steps)
    }
    values = [meters[step.action].read(world, model.binding(step)) for step in steps]
    return [value if isinstance(value, Fraction) else unit for value in values]


def ticks(times: Sequence[Fraction]) -> tuple[list[int], int]:
    """The times as whole numbers, which are far quicker to work with, and how many make 1."""
    scale = lcm(*{time.denominator for time in times})
    return [time.numerator * (scale // time.denominator) for time in times], scale
