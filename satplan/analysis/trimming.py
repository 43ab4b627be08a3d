"""Drops needless actions from a plan, by greedy action elimination (Nakhost and Müller)."""

from satplan.grounding.simulator import Masks, Simulator, satisfies

MAX_TRIALS = 600_000
"""The method is quadratic at worst. Past this, a long plan keeps its remaining actions."""


def trimmed(simulator: Simulator, start: int, plan: list[int], goal: Masks) -> list[int]:
    """Drops each action, with those that then cannot run, if the goal is still reached.

    The order stays, so parallel steps stay legal and no measure of the plan gets worse.
    """
    trials = 0
    while True:
        shorter, used = _one_pass(simulator, start, plan, goal, MAX_TRIALS - trials)
        trials += used
        if len(shorter) == len(plan):
            return plan
        plan = shorter


def _one_pass(
    simulator: Simulator, state: int, plan: list[int], goal: Masks, allowance: int
) -> tuple[list[int], int]:
    apply, trials, place = simulator.apply, 0, 0
    states, settled = _trajectory(simulator, state, plan, goal)
    while place < len(plan) and trials < allowance:
        state, kept, end = states[place], [], place + 1
        # A trial ends early if it rejoins the old course, or lacks a goal that nothing later adds.
        while end < len(plan) and state != states[end] and not settled[end] & ~state:
            if (after := apply(state, plan[end])) is not None:
                state = after
                kept.append(plan[end])
            end += 1
        trials += end - place
        if state == states[end] or (end == len(plan) and satisfies(state, goal)):
            plan = plan[:place] + kept + plan[end:]
            states[place:], settled[place:] = _trajectory(
                simulator, states[place], plan[place:], goal
            )
            trials += len(plan) - place
        else:
            place += 1
    return plan, trials


def _trajectory(
    simulator: Simulator, state: int, plan: list[int], goal: Masks
) -> tuple[list[int], list[int]]:
    """Before each action and at the end: the state, and the goals that are not added again."""
    states, settled = [state], [goal.true & (1 << simulator.task.state_size) - 1]
    for action in plan:
        states.append(simulator.run(states[-1], [action]))
    for action in reversed(plan):
        _, (adds, _), conditional = simulator.operator(action)
        for _, result in conditional:
            adds |= result.true
        settled.append(settled[-1] & ~adds)
    return states, settled[::-1]
