"""Obligations: a task whose plans must take given ground actions."""

from collections.abc import Sequence
from functools import reduce

from satplan.model.formulas import And, Atom, Not
from satplan.model.lifted import Action, Effect, Model, Step
from satplan.plans.deordering import conflict_order
from satplan.semantics.snap import Event, SnapActions, merged
from satplan.transforms.transformation import Origin, Transformation, transformed


def obliged(model: Model, copies: Sequence[tuple[Step, Action]]) -> Transformation:
    """The task with a further action for each step, which must run once for the step's objects."""
    actions, facts = list(model.actions), []
    for number, (step, action) in enumerate(copies, len(actions)):
        undone = _to_do(number, tuple(name for name, _ in action.parameters))
        if rest := action.durative:
            # This also tells the planner that others may have to run inside it.
            rest = rest._replace(end_condition=And((rest.end_condition, Not(undone))))
        actions.append(action.extended([undone], [Effect(undone, False)])._replace(durative=rest))
        facts.append(_to_do(number, step.objects))
    return transformed(
        model,
        [*map(Origin, range(len(model.actions))), *(Origin(step.action) for step, _ in copies)],
        sound=True,
        complete=False,
        actions=tuple(actions),
        init=(*model.init, *facts),
        goal=And((model.goal, *map(Not, facts))),
    )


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
