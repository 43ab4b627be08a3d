"""The rest of a job as a temporal task of its own.

PDDL cannot state an action under way. So each becomes one that must start at time 0, does nothing
there, and ends when the real one will. All others wait for a timed literal.
"""

from collections.abc import Collection, Sequence
from fractions import Fraction

from satplan.model.formulas import TRUE, Atom, Not, Or
from satplan.model.lifted import Action, Case, Model, TimedLiteral
from satplan.plans.simulation import TimedStep
from satplan.semantics.snap import GAP_TIME, in_ticks
from satplan.transforms.obligations import obliged
from satplan.transforms.transformation import Transformation, transformed

LEAD = 2 * GAP_TIME
"""How long before the present the clock of a task with actions under way starts."""
_RESUMED, _PRESENT = Atom("job resumed"), Atom("present reached")


def from_time(task: Model, now: Fraction, lead: Fraction = Fraction(0)) -> Transformation:
    """The task with the timed literals after `now`, on a clock that starts `lead` before it."""
    later = (at for at in task.timed_literals if in_ticks(at.time) > in_ticks(now))
    literals = tuple(at._replace(time=at.time - now + lead) for at in later)
    return transformed(task, sound=True, complete=True, timed_literals=literals)


def resumed(
    task: Model, now: Fraction, running: Sequence[TimedStep], provisional: Collection[int]
) -> Transformation:
    """The task from `now` on, with a further action for the rest of each that is running.

    Those at the `provisional` places get their invariants from actions that have yet to start now.
    """
    later = from_time(task, now, LEAD * bool(running))
    if not running:
        return later
    literals = [TimedLiteral(GAP_TIME, _RESUMED, True)]
    literals += [TimedLiteral(LEAD, _PRESENT, True)] * bool(provisional)
    waiting = transformed(
        later.model,
        sound=True,
        complete=True,
        actions=tuple(action.extended([_RESUMED]) for action in task.actions),
        timed_literals=(*literals, *later.model.timed_literals),
    )
    rests = [
        (step, _rest_of(task.actions[step.action], start + duration - now, place in provisional))
        for place, (step, start, duration) in enumerate(running)
    ]
    return later.then(waiting).then(obliged(waiting.model, rests))


def _rest_of(action: Action, left: Fraction, provisional: bool) -> Action:
    """What is left of a running action. One that is overdue ends at once."""
    assert action.durative
    invariant, length = (
        action.durative.invariant if left > 0 else TRUE,
        LEAD + max(left, Fraction(0)),
    )
    if provisional:
        invariant = Or((Not(_PRESENT), invariant))
    return action._replace(
        precondition=Not(_RESUMED),
        effects=(),
        duration=(Case((length,)),),
        durative=action.durative._replace(invariant=invariant, longest=length),
    )
