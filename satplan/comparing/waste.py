"""The actions that a plan can do without."""

from collections.abc import Sequence

from satplan.analysis.action_elimination import trimmed
from satplan.grounding.grounder import ground
from satplan.grounding.simulator import Simulator
from satplan.model.lifted import Model, Step
from satplan.plans.replay import replay
from satplan.transforms.restrictions import with_only


def wasted(model: Model, steps: Sequence[Step]) -> tuple[int, ...]:
    """The places of actions that can all be left out together."""
    grounding = ground(with_only(model, steps).model)
    simulator, origins = Simulator(grounding.task), grounding.task.action_origins.tolist()
    plan = trimmed(simulator, simulator.init, list(range(len(origins))), simulator.goal)
    kept = [grounding.step(origins[action]).action for action in plan]
    replay(model, [steps[place] for place in kept])
    return tuple(sorted(set(range(len(steps))) - set(kept)))
