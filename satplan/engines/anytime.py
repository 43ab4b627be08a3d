"""The compiled engines that go on to cheaper plans, from the best that any worker has."""

from fractions import Fraction
from functools import partial

from satplan.engines.compilation import compiling
from satplan.engines.context import Context, Engine
from satplan.engines.interleaving import Delay
from satplan.engines.pacing import PROOF_HEAD_START
from satplan.engines.search import COMPILED_ROOM, best_weight, state_room
from satplan.engines.shares import SMALL_SEARCH
from satplan.model.request import Measure


def restarts(context: Context) -> Engine:
    """Restarting weighted A*. A run that finds no state left proves the best plan cheapest."""
    yield _wait(context)
    scope, weights = context.scope, context.weights
    if weights.dtype == object:
        return
    yield from compiling("greedy", numeric=bool(scope.task.numbers))
    from satplan.anytime.rwastar import rwastar

    measure: Measure = "cost" if context.measure == "cost" else "actions"
    context.announce("weighted A* search")
    found, room = (
        partial(context.offer, engine="search"),
        COMPILED_ROOM * state_room(scope.task) / 4,
    )
    least = yield from rwastar(
        scope, weights, partial(best_weight, context), found, room, context.lane
    )
    context.bound_sum(measure, Fraction(least, context.scale))


def neighbourhoods(context: Context) -> Engine:
    """LNS over the task's variables."""
    yield _wait(context)
    if context.scope.mutexes is None or context.weights.dtype == object:
        return
    yield from compiling("neighbourhood", numeric=False)
    from satplan.anytime.variables import VariableLns

    lns = VariableLns(context.scope, context.weights, context.lane)
    if plan := context.best_actions():
        yield from lns.improve(plan, partial(context.offer, engine="search"), context.best_actions)


def _wait(context: Context) -> Delay:
    """A small task is proven before Numba would have loaded. The second core is the proof's."""
    return Delay(PROOF_HEAD_START if context.lane else SMALL_SEARCH)
