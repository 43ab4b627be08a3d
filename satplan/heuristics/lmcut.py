"""The landmark-cut estimate (Helmert and Domshlak), which never exceeds the cost to the goal.

All operators of one action share its price, so a cut charges a conditional action only once.
"""

from typing import NamedTuple

from satplan.compiled.heaps import drop_least, push
from satplan.compiled.layout import STAMP, WORK, Array, Buffers, FlatTask, index, kernel

DEAD_END = 1 << 62
NOTHING, UNMET = -1, -2
"""In `Cuts.dearest`: for an operator that needs nothing, and for one that cannot apply."""


class Cuts(NamedTuple):
    prices: Array
    left: Array
    """For each action and then for all rules: its price, and what cuts have left of it."""
    dearest: Array
    """For each operator, the need that is dearest to reach."""
    cut: Array


@kernel
def is_given(ground: FlatTask, truth: Array, literal: int) -> bool:
    return bool(truth[literal] or (literal & 1 and literal >= 2 * ground.state_size))


@kernel
def max_costs(ground: FlatTask, scratch: Buffers, cuts: Cuts) -> None:
    """The cost of each literal when an operator pays only for its dearest need."""
    costs, missing, heap, ready = scratch.costs, scratch.sums, scratch.heap, scratch.stack
    users, gives, needs = ground.users, ground.gives, ground.needs
    for operator in range(len(missing)):
        missing[operator] = needs.at[operator + 1] - needs.at[operator]
        cuts.dearest[operator] = UNMET
    heap[0, 0] = 0
    for literal in ground.watched:
        costs[literal] = DEAD_END
        if is_given(ground, scratch.truth, index(literal)):
            costs[literal] = 0
            push(heap, index(0), index(literal))
    top, cost, reached = len(ground.free), 0, NOTHING
    for place in range(top):
        ready[place] = ground.free[place]
    while True:
        for operator in ready[:top]:
            cuts.dearest[operator] = reached
            offer = cost + cuts.left[ground.actions[operator]]
            for given in gives.values[gives.at[operator] : gives.at[operator + 1]]:
                if offer < costs[given]:
                    costs[given] = offer
                    push(heap, offer, index(given))
        top = 0
        if heap[0, 0] == 0:
            return
        cost, reached = heap[1, 0], heap[1, 1]
        drop_least(heap)
        if cost == costs[reached]:
            for user in users.values[users.at[reached] : users.at[reached + 1]]:
                missing[user] -= 1
                ready[top] = user
                top += missing[user] == 0


@kernel
def next_cut(ground: FlatTask, scratch: Buffers, cuts: Cuts, goal: int) -> int:
    """Lists the actions that enter the zone from which the goal is free; returns their number.

    Leaving out the search for what the state reaches outside the zone makes a cut no smaller,
    so it is still a landmark, and takes half the time.
    """
    scratch.counters[STAMP] += 1
    stamp, zone, achievers = scratch.counters[STAMP], scratch.stack, ground.achievers
    zone[0], scratch.marks[goal] = goal, stamp
    size, place, count = 1, 0, 0
    while place < size:
        for operator in achievers.values[achievers.at[zone[place]] : achievers.at[zone[place] + 1]]:
            need = cuts.dearest[operator]
            if (
                need >= 0
                and cuts.left[ground.actions[operator]] == 0
                and scratch.marks[need] != stamp
            ):
                zone[size], scratch.marks[need] = need, stamp
                size += 1
        place += 1
    for literal in zone[:size]:
        for operator in achievers.values[achievers.at[literal] : achievers.at[literal + 1]]:
            need, action = cuts.dearest[operator], ground.actions[operator]
            enters = need == NOTHING or (need >= 0 and scratch.marks[need] != stamp)
            if enters and scratch.chosen[action] != stamp:
                cuts.cut[count], scratch.chosen[action] = action, stamp
                count += 1
    return count


@kernel
def landmark_cut(ground: FlatTask, scratch: Buffers, cuts: Cuts) -> int:
    for action in range(len(cuts.left)):
        cuts.left[action] = cuts.prices[action]
    total = 0
    while True:
        max_costs(ground, scratch, cuts)
        scratch.counters[WORK] += 3 * len(ground.needs.values) + 30 * len(ground.watched)
        goal, distance = 0, 0
        for literal in ground.goal:
            if scratch.costs[literal] > distance:
                goal, distance = index(literal), scratch.costs[literal]
        if distance in (0, DEAD_END):
            return total if distance == 0 else DEAD_END
        cut, price = cuts.cut[: next_cut(ground, scratch, cuts, goal)], DEAD_END
        for action in cut:
            price = min(price, cuts.left[action])
        for action in cut:
            cuts.left[action] -= price
        total += price
