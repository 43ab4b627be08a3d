"""The ways in which the times of a task could be kinder, and the task after such changes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from satplan.explaining.outcome import Direction, Retiming
from satplan.model.formulas import Atom, occurrences
from satplan.model.lifted import Action, Arithmetic, Case, Model
from satplan.semantics.snap import GAP_TIME, SnapActions

UNIT = GAP_TIME
"""Amounts are counted in these."""
AMPLE = 10**9


class Leeway(NamedTuple):
    direction: Direction
    place: int
    """Of a timed literal if the direction is `later` or `earlier`, and else of an action."""
    most: int


def leeways(model: Model) -> list[Leeway]:
    """Deadlines come first, as they are the likeliest to be at fault."""
    found = [*_of_literals(model), *_of_durations(model)]
    order = ["later", "earlier", "longer", "shorter"]
    return sorted((each for each in found if each.most > 0), key=lambda e: order.index(e.direction))


def retimed(model: Model, amounts: Mapping[Leeway, int]) -> Model:
    literals, actions = list(model.timed_literals), list(model.actions)
    for (direction, place, _), amount in amounts.items():
        if direction in ("later", "earlier"):
            time = literals[place].time + _signed(direction, amount)
            literals[place] = literals[place]._replace(time=time)
        else:
            actions[place] = _with_wider_bounds(actions[place], _signed(direction, amount))
    literals.sort(key=lambda literal: literal.time)
    return replace(model, actions=tuple(actions), timed_literals=tuple(literals))


def described(model: Model, leeway: Leeway, amount: int) -> Retiming:
    direction, place, _ = leeway
    bound: object
    if direction in ("later", "earlier"):
        bound, atom, adds = model.timed_literals[place]
        subject = model.show(atom, adds)
    else:
        action = model.actions[place]
        assert action.durative
        subject = action.call.name
        bound = action.durative.longest if direction == "longer" else _least(action)
    if not isinstance(bound, Fraction):
        return Retiming(subject, direction, amount * UNIT, None, None)
    return Retiming(subject, direction, amount * UNIT, bound, bound + _signed(direction, amount))


def _signed(direction: Direction, amount: int) -> Fraction:
    return amount * UNIT * (1 if direction in ("later", "longer") else -1)


def _with_wider_bounds(action: Action, change: Fraction) -> Action:
    assert action.durative
    if change < 0:
        cases = (Case((*terms, change), condition) for terms, condition in action.duration)
        return action._replace(duration=tuple(cases))
    assert action.durative.longest is not None
    longest = Arithmetic("+", (action.durative.longest, change))
    return action._replace(durative=action.durative._replace(longest=longest))


def _of_literals(model: Model) -> Iterator[Leeway]:
    """What helps comes earlier, and what hinders later, but under half way to the fact's next."""
    needs = [o for a in SnapActions(model).model.actions for o in occurrences(a.precondition)]
    only_false = {o.atom.signature for o in needs} - {o.atom.signature for o in needs if o.positive}
    changes: dict[Atom, list[Fraction]] = {}
    for time, atom, _ in model.timed_literals:
        changes.setdefault(atom, []).append(time)
    for place, (time, atom, adds) in enumerate(model.timed_literals):
        if adds == (atom.signature in only_false):
            yield Leeway("later", place, _room([other - time for other in changes[atom]], AMPLE))
        else:
            distances = [time - other for other in changes[atom]]
            yield Leeway("earlier", place, _room(distances, time // UNIT))


def _room(distances: list[Fraction], otherwise: int) -> int:
    ahead = [distance for distance in distances if distance > 0]
    return ceil(min(ahead) / UNIT / 2) - 1 if ahead else otherwise


def _of_durations(model: Model) -> Iterator[Leeway]:
    for place, action in enumerate(model.actions):
        if action.durative:
            least = _least(action)
            yield Leeway("shorter", place, AMPLE if least is None else least // UNIT - 1)
            if action.durative.longest is not None:
                yield Leeway("longer", place, AMPLE)


def _least(action: Action) -> Fraction | None:
    """None unless it is a plain number."""
    match action.duration:
        case [Case([Fraction() as least])]:
            return least
    return None
