"""Action bans: a task in which some ground actions cannot run."""

from collections.abc import Collection, Sequence

from satplan.model.formulas import FALSE, And, Atom, Not, is_variable
from satplan.model.lifted import Effect, Model, Step
from satplan.transforms.transformation import Origin, Transformation, transformed


def without(model: Model, calls: Collection[Atom]) -> Transformation:
    """The task without these calls.

    Bans are static facts, so every analysis sees them, that of symmetry included.
    """
    actions, bans, ordered = [], list[Atom](), sorted(calls)
    for index, action in enumerate(model.actions):
        ban = Atom(f"banned {index}", tuple(dict.fromkeys(filter(is_variable, action.call.args))))
        bindings = [b for call in ordered if (b := action.call.match(call)) is not None]
        actions.append(action.extended([Not(ban)]) if bindings else action)
        bans += map(ban.bind, bindings)
    init = (*model.init, *bans)
    return transformed(model, sound=True, complete=not bans, actions=tuple(actions), init=init)


def forbidding(forbidden: Collection[Atom], model: Model) -> Transformation:
    """The task without these calls, where a bare name stands for every call of that name."""
    actions = tuple(
        action.extended([FALSE]) if Atom(action.call.name) in forbidden else action
        for action in model.actions
    )
    named = transformed(model, sound=True, complete=actions == model.actions, actions=actions)
    return named.then(without(named.model, forbidden))


def is_forbidden(forbidden: Collection[Atom], model: Model, step: Step) -> bool:
    """Whether `forbidding` bans the step."""
    call = model.call(step)
    return call in forbidden or Atom(call.name) in forbidden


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
