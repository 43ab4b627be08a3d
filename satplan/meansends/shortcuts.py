"""Plans windows of a plan anew: SAT is asked to give, in fewer actions, what the rest needs."""

import numpy as np

from satplan.analysis.action_elimination import trimmed
from satplan.analysis.relaxation import Distances
from satplan.grounding.rows import Ints, distinct, joined
from satplan.grounding.simulator import Masks, Simulator, to_facts
from satplan.meansends.nodes import NodeEvaluator
from satplan.meansends.passes import PassFormula
from satplan.meansends.recommender import Recommender

PASSES = 3
CONFLICTS = 100
SHORTCUT_WINDOWS = (16, 8, 24, 12)
"""Actions in a window, sweep after sweep. Each length finds shortcuts that the others miss."""
SHORTCUT_WIDTH = 2


def needed_by(simulator: Simulator, state: int, rest: list[int], goal: Masks) -> Masks:
    """The facts that the rest of the plan reads before it sets them, as the state has them.

    It does not follow derived facts or effects that may not fire, so check a changed plan.
    """
    read = goal.true | goal.false
    for action in reversed(rest):
        needs, sets, conditional = simulator.operator(action)
        read = read & ~(sets.true | sets.false) | needs.true | needs.false
        for condition, _ in conditional:
            read |= condition.true | condition.false
    return Masks(read & state, read & ~state)


def replanned(
    evaluator: NodeEvaluator,
    distances: Distances,
    state: int,
    window: list[int],
    needed: Masks,
    width: int,
) -> list[int] | None:
    """Other actions that lead from the state to what is needed, if the recommended ones do."""
    scope, recommender = evaluator.scope, evaluator.recommender
    true, false = (to_facts(bits, scope.task.fact_count).nonzero()[0] for bits in needed)
    targets: Ints = distinct(joined([2 * true, 2 * false + 1]))
    recommended = recommender.actions(recommender.recommend(distances, targets, width, targets))
    actions = joined([recommended, np.array(window, np.int64)])
    passes = PassFormula(evaluator, state, actions, distances.operator_layers, targets)
    passes.extend(PASSES)
    # The old actions are there to fall back on, but the solver must not just repeat them.
    old = sorted(set(window) - set(recommended.tolist()))
    shunned = np.array([passes.avoids(np.array([action])) for action in old], np.int64)
    if passes.gather(passes.at_end(targets).tolist(), shunned, CONFLICTS, len(window)) is None:
        return None
    return trimmed(scope.simulator, state, passes.segment(), needed)


def with_shortcuts(recommender: Recommender, plan: list[int], allowance: float) -> list[int]:
    """Works for about `allowance` microseconds. The result is no longer and no dearer."""
    simulator, costs = recommender.scope.simulator, recommender.scope.task.costs
    evaluator = NodeEvaluator(recommender, exhaustive=True)
    for length in SHORTCUT_WINDOWS:
        plan = trimmed(simulator, simulator.init, plan, simulator.goal)
        state, start = simulator.init, 0
        while evaluator.work < allowance and start + length // 2 < len(plan):
            window, rest = plan[start : start + length], plan[start + length :]
            needed = needed_by(simulator, simulator.run(state, window), rest, simulator.goal)
            distances = evaluator.distances(state)
            other = replanned(evaluator, distances, state, window, needed, SHORTCUT_WIDTH)
            if (
                other is not None
                and len(other) < len(window)
                and costs[other].sum() <= costs[window].sum()
                and simulator.reaches_goal(state, other + rest)
            ):
                plan = plan[:start] + other + rest
            state = simulator.run(state, plan[start : start + length // 2])
            start += length // 2
            evaluator.work += len(rest)
        if evaluator.work >= allowance:
            break
    return plan
