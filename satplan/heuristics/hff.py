"""The size of a relaxed plan (Hoffmann and Nebel), over the cheapest achievers by additive cost.

Its operators are the ones that means-ends analysis recommends for the state.
"""

from satplan.analysis.relaxation import MAX_COST, UNREACHED
from satplan.compiled.heaps import drop_least, push
from satplan.compiled.layout import APPLICABLE, STAMP, WORK, Buffers, FlatTask, index, kernel


@kernel
def additive_costs(ground: FlatTask, scratch: Buffers) -> bool:
    """Whether the goal is reachable. Also lists the applicable actions."""
    truth, costs, sums, heap = scratch.truth, scratch.costs, scratch.sums, scratch.heap
    users, gives, ready = ground.users, ground.gives, scratch.stack
    for operator in range(len(sums)):
        sums[operator] = ground.unmet[operator]
    heap[0, 0] = 0
    for literal in ground.watched:
        costs[literal], scratch.supporters[literal] = UNREACHED, -1
        # A derived fact that is true is taken to be one action away from being false.
        if truth[literal] or (literal & 1 and literal >= 2 * ground.state_size):
            costs[literal] = truth[literal] == 0
            push(heap, costs[literal], index(literal))
    top = len(ground.free)
    for place in range(top):
        ready[place] = ground.free[place]
    applicable, goals, work = 0, len(ground.goal), len(sums) // 8
    while True:
        for operator in ready[:top]:
            offer = min(sums[operator] + (operator < ground.first_rule), MAX_COST)
            if sums[operator] == 0 and operator < ground.action_count:
                scratch.applicable[applicable] = operator
                applicable += 1
            for given in gives.values[gives.at[operator] : gives.at[operator + 1]]:
                if offer < costs[given]:
                    costs[given], scratch.supporters[given] = offer, operator
                    push(heap, offer, index(given))
        work += 4 * top
        top = 0
        if heap[0, 0] == 0 or (goals == 0 and heap[1, 0] > 0):
            break
        cost, reached = heap[1, 0], heap[1, 1]
        drop_least(heap)
        if cost == costs[reached]:
            goals -= ground.is_goal[reached]
            for user in users.values[users.at[reached] : users.at[reached + 1]]:
                sums[user] += cost - UNREACHED
                ready[top] = user
                top += sums[user] < UNREACHED
            work += 30 + users.at[reached + 1] - users.at[reached]
    scratch.counters[APPLICABLE] = applicable
    scratch.counters[WORK] += work
    return goals == 0


@kernel
def relaxed_plan_size(ground: FlatTask, scratch: Buffers) -> int:
    """Stamps its actions in `chosen`."""
    scratch.counters[STAMP] += 1
    stamp, pending, needs = scratch.counters[STAMP], scratch.stack, ground.needs
    size, top = 0, len(ground.goal)
    for place in range(top):
        pending[place] = ground.goal[place]
    while top:
        top -= 1
        literal = pending[top]
        if scratch.marks[literal] == stamp:
            continue
        scratch.marks[literal] = stamp
        operator = scratch.supporters[literal]
        if operator < 0:
            size += scratch.costs[literal]
        elif scratch.chosen[operator] != stamp:
            if operator < ground.first_rule:
                size += scratch.chosen[ground.actions[operator]] != stamp
                scratch.chosen[ground.actions[operator]] = stamp
            scratch.chosen[operator] = stamp
            for need in needs.values[needs.at[operator] : needs.at[operator + 1]]:
                pending[top] = need
                top += 1
    return size
