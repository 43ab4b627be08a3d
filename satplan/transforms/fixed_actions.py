"""A task whose plans are the orders of one plan's actions."""

from collections.abc import Sequence

from satplan.model.formulas import And, Atom
from satplan.model.lifted import Effect, Model, Step
from satplan.transforms.transformation import Origin, Transformation, transformed


def with_just(model: Model, steps: Sequence[Step]) -> Transformation:
    """Each step becomes an action of its own, which can start once and which the goal asks for."""
    actions, initially, wanted = [], [], []
    for place, step in enumerate(steps):
        action = model.actions[step.action]
        due = Atom(f"step {place} is due", tuple(name for name, _ in action.parameters))
        taken = Atom(f"step {place} is taken")
        effects = (*action.effects, Effect(due, False), Effect(taken, True))
        actions.append(
            action._replace(precondition=And((due, action.precondition)), effects=effects)
        )
        initially.append(due.bind(model.binding(step)))
        wanted.append(taken)
    init, goal = (*model.init, *initially), And((model.goal, *wanted))
    origins = [Origin(step.action) for step in steps]
    return transformed(
        model,
        origins,
        sound=True,
        complete=False,
        actions=tuple(actions),
        init=init,
        goal=goal,
        rows=(),
    )
