"""Obligations: a task whose plans must take given ground actions.

They are the old actions that a repair keeps, or those under way, which PDDL cannot state. So an
action under way becomes one that must start at time 0, does nothing there, and ends when the real
one will. All others wait for a timed literal.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import partial, reduce

from satplan.model.formulas import TRUE, And, Atom, Not, Or
from satplan.model.lifted import Action, Case, Effect, Model, Step, TimedLiteral
from satplan.model.numeric import DURATION, TOTAL_TIME, Arithmetic, Expression, mapped
from satplan.plans.deordering import conflict_order
from satplan.plans.simulation import TimedStep
from satplan.semantics.snap import GAP_TIME, Event, SnapActions, in_ticks, merged
from satplan.transforms.transformation import Origin, Transformation, transformed

LEAD = 2 * GAP_TIME
"""How long before the present the clock of a task with actions under way starts."""
_RESUMED, _PRESENT = Atom("job resumed"), Atom("present reached")
_equivalent = partial(transformed, sound=True, complete=True)


def obliged(model: Model, copies: Sequence[tuple[Step, Action]]) -> Transformation:
    """The task with a further action for each step, which must run once for the step's objects."""
    further, facts = [], []
    for number, (step, action) in enumerate(copies, len(model.actions)):
        undone = _to_do(number, tuple(name for name, _ in action.parameters))
        if rest := action.durative:
            # This also tells the planner that others may have to run inside it.
            rest = rest._replace(end_condition=And((rest.end_condition, Not(undone))))
        copy = action.extended([undone], [Effect(undone, False)])._replace(durative=rest)
        further.append((Origin(step.action), copy))
        facts.append(_to_do(number, step.objects))
    init, goal = (*model.init, *facts), And((model.goal, *map(Not, facts)))
    return transformed(model, further, sound=True, complete=False, init=init, goal=goal)


def keeping(snap: SnapActions, steps: Sequence[Step]) -> Transformation:
    """The task whose plans take these steps, and start those that conflict in this order."""
    model, first = snap.temporal, len(snap.temporal.actions)
    events = [Event(kind, step) for step in steps for kind in ("start", "during", "end")]
    modes = [touch.modes for touch in snap.touches(events)]
    wholes = [reduce(merged, modes[at : at + 3]) for at in range(0, len(modes), 3)]
    copies = []
    for step, sources in zip(steps, conflict_order(wholes).direct_predecessors(), strict=True):
        begun = [Not(_to_do(first + source, steps[source].objects)) for source in sources]
        copies.append((step, model.actions[step.action].extended(begun)))
    return obliged(model, copies)


def _to_do(number: int, arguments: tuple[str, ...]) -> Atom:
    """The fact that holds until the action with this number has started."""
    return Atom(f"to do {number}", arguments)


def from_time(task: Model, now: Fraction, lead: Fraction = Fraction(0)) -> Transformation:
    """The task with the timed literals after `now`, on a clock that starts `lead` before it."""
    later = (at for at in task.timed_literals if in_ticks(at.time) > in_ticks(now))
    literals = tuple(at._replace(time=at.time - now + lead) for at in later)
    return _equivalent(task, timed_literals=literals)


def resumed(
    task: Model, now: Fraction, running: Sequence[TimedStep], provisional: Collection[int]
) -> Transformation:
    """The task from `now` on, with a further action for the rest of each that is running.

    Those at the `provisional` places get their invariants from actions that have yet to start now.
    """
    later = from_time(task, now, LEAD * bool(running))
    later = later.then(_charged(later.model, now - LEAD * bool(running)))
    if not running:
        return later
    literals = [TimedLiteral(GAP_TIME, _RESUMED, True)]
    literals += [TimedLiteral(LEAD, _PRESENT, True)] * bool(provisional)
    actions = tuple(action.extended([_RESUMED]) for action in task.actions)
    timed_literals = (*literals, *later.model.timed_literals)
    waiting = _equivalent(later.model, actions=actions, timed_literals=timed_literals)
    rests = [
        (step, _rest_of(task.actions[step.action], now - start, duration, place in provisional))
        for place, (step, start, duration) in enumerate(running)
    ]
    return later.then(waiting).then(obliged(waiting.model, rests))


def _charged(task: Model, elapsed: Fraction) -> Transformation:
    """The task whose `total-time` counts from so long before its clock starts."""
    whole = Arithmetic("+", (TOTAL_TIME, elapsed))
    metric = None if task.metric is None else _with(task.metric, TOTAL_TIME, whole)
    return _equivalent(task, metric=metric, base_cost=task.base_cost + task.time_cost * elapsed)


def _with(expression: Expression, term: Atom, value: Expression) -> Expression:
    return mapped(expression, lambda each: value if each == term else each)


def _rest_of(action: Action, elapsed: Fraction, duration: Fraction, provisional: bool) -> Action:
    """What is left of a running action. One that is overdue ends at once."""
    assert action.durative
    left, whole = duration - elapsed, max(duration, elapsed)
    updates = tuple(
        each._replace(value=_with(each.value, DURATION, whole))
        for each in action.durative.end_updates
    )
    invariant = action.durative.invariant if left > 0 else TRUE
    length = LEAD + max(left, Fraction(0))
    if provisional:
        invariant = Or((Not(_PRESENT), invariant))
    return action._replace(
        precondition=Not(_RESUMED),
        effects=(),
        updates=(),
        duration=(Case((length,)),),
        durative=action.durative._replace(invariant=invariant, longest=length, end_updates=updates),
    )
