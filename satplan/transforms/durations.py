"""The bounds on an action's duration, as conditions and values that a classical task can hold."""

from fractions import Fraction
from itertools import product

from satplan.model.formulas import Atom
from satplan.model.lifted import Action, Model
from satplan.model.numeric import DURATION, Arithmetic, Comparison, Expression, Update, mapped
from satplan.semantics.snap import TICKS
from satplan.transforms.transformation import Transformation, transformed

_ZERO = Fraction(0)


def lower_bounds(action: Action) -> list[Expression]:
    terms = action.duration[0].terms
    return _operands(Arithmetic("+", terms) if terms[1:] else terms[0], "max")


def upper_bounds(action: Action) -> list[Expression]:
    longest = action.durative.longest if action.durative else None
    return [] if longest is None else _operands(longest, "min")


def is_fixed(action: Action) -> bool:
    """Whether the state at its start leaves no choice of duration."""
    return any(bound in lower_bounds(action) for bound in upper_bounds(action))


def is_constant(model: Model, action: Action) -> bool:
    return is_fixed(action) and not any(map(model.varies, action.duration_bounds))


def reads_extremum(model: Model, action: Action) -> bool:
    """Whether the action as one step would have to compute the tightest of several bounds."""
    is_computed = action.uses_duration or any(map(model.varies, action.duration_bounds))
    return is_computed and bool(lower_bounds(action)[1:] or upper_bounds(action)[1:])


def extremes(action: Action, longest: bool) -> list[Expression]:
    """What its least duration may be, and with `longest` also that. See `admitting`."""
    lower, upper = lower_bounds(action), upper_bounds(action)
    if is_fixed(action):
        return [next(bound for bound in lower if bound in upper)]
    return list(dict.fromkeys([*lower, _ZERO, *upper * longest]))


def admitting(action: Action, duration: Expression | None = None) -> list[Comparison]:
    """The conditions on which the action may take that long, or for None, run at all."""
    lower, upper = lower_bounds(action), upper_bounds(action)
    between = [] if duration is None else [duration]
    pairs = [*product([_ZERO, *lower], between or upper), *product(between, upper)]
    compared = {bound for pair in pairs for bound in pair}
    pairs += [(bound, bound) for bound in lower if bound not in compared]
    return [Comparison("<=", *pair) for pair in dict.fromkeys(pairs)]


def lasting(updates: tuple[Update, ...], duration: Expression) -> tuple[Update, ...]:
    """The updates, with the duration in the place of `?duration`."""
    return tuple(
        each._replace(value=mapped(each.value, lambda term: duration if term == DURATION else term))
        for each in updates
    )


def with_stated_durations(model: Model) -> Transformation:
    """The task without `?duration`, where that is a constant which a plan writes exactly."""

    def is_exact(bound: Expression) -> bool:
        if isinstance(bound, Atom):
            values = (v for term, v in model.functions.items() if term.signature == bound.signature)
            return all(map(is_exact, values))
        return isinstance(bound, Fraction) and not bound * TICKS % 1

    def stated(action: Action) -> Action:
        if not ((rest := action.durative) and action.uses_duration and is_constant(model, action)):
            return action
        if not is_exact(length := extremes(action, False)[0]):
            return action
        rest = rest._replace(end_updates=lasting(rest.end_updates, length))
        return action._replace(updates=lasting(action.updates, length), durative=rest)

    if (actions := tuple(map(stated, model.actions))) == model.actions:
        return transformed(model, sound=True, complete=True)
    return transformed(model, sound=True, complete=True, actions=actions)


def _operands(bound: Expression, extremum: str) -> list[Expression]:
    """The expressions of which the bound is the `max` or the `min`."""
    if isinstance(bound, Arithmetic) and bound.operator == extremum:
        return [each for operand in bound.operands for each in _operands(operand, extremum)]
    if isinstance(bound, Arithmetic) and bound.operator == "+":
        choices = product(*(_operands(operand, extremum) for operand in bound.operands))
        return [Arithmetic("+", operands) for operands in choices]
    return [bound]
