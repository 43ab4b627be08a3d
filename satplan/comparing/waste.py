"""The actions that a plan can do without."""

from collections.abc import Sequence
from dataclasses import replace

from satplan.analysis.action_elimination import trimmed
from satplan.grounding.grounder import ground
from satplan.grounding.simulator import Simulator
from satplan.model.formulas import EQUALITY, And, Atom
from satplan.model.lifted import Action, Model, Step
from satplan.plans.replay import replay


def wasted(model: Model, steps: Sequence[Step]) -> tuple[int, ...]:
    """The places of actions that can all be left out together."""
    # Each place gets an action of its own, which tells repeats apart and is quick to ground.
    grounding = ground(replace(model, actions=tuple(_pinned(model, step) for step in steps)))
    simulator, origins = Simulator(grounding.task), grounding.task.action_origins.tolist()
    plan = trimmed(simulator, simulator.init, list(range(len(origins))), simulator.goal)
    kept = [grounding.step(origins[action]).action for action in plan]
    replay(model, [steps[place] for place in kept])
    return tuple(sorted(set(range(len(steps))) - set(kept)))


def _pinned(model: Model, step: Step) -> Action:
    action = model.actions[step.action]
    pins = (Atom(EQUALITY, pair) for pair in model.binding(step).items())
    return action._replace(precondition=And((*pins, action.precondition)))
