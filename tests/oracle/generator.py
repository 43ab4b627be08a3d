"""Gives a random domain a goal that is some way off, or just out of reach."""

from dataclasses import replace
from itertools import combinations
from random import Random

from oracle.domains import Draw, Features, twin
from oracle.syntax import conjunction
from oracle.task import RandomTask

UNSOLVABLE_SHARE = 0.2
UNPLANNED_SHARE = 0.05
"""Goals drawn blindly, which are often true at the start or plainly unreachable."""
PARALLEL_SHARE = 0.3
"""Distant goals that must take fewer steps than actions. Many others do so by chance."""


def random_task(
    seed,
    *,
    negative=True,
    conditional=True,
    derived=True,
    disjunctive=True,
    costs=True,
    lifted=False,
    inert=False,
):
    """The same task for the same arguments.

    A feature that is on may appear; one that is off never does. `disjunctive` covers quantified
    conditions and `conditional` covers universal effects. Inequality is not counted as `negative`.
    With `inert`, some effects depend on a fact that only an action out of reach could change.
    """
    rng = Random(seed)
    features = Features(negative, conditional, derived, disjunctive, costs, lifted, inert)
    shares = [UNSOLVABLE_SHARE, UNPLANNED_SHARE, 1 - UNSOLVABLE_SHARE - UNPLANNED_SHARE]
    choose_goal = rng.choices([_clashing_goal, _blind_goal, _distant_goal], shares)[0]
    wants_parallelism = choose_goal is _distant_goal and rng.random() < PARALLEL_SHARE
    while True:
        draw = Draw(rng, features)
        world = RandomTask(draw.description())
        if goal := choose_goal(draw, world):
            task = RandomTask(replace(world.description, goal=conjunction(goal)))
            if not wants_parallelism or task.fewest_steps() != task.fewest_actions():
                return task


def _blind_goal(draw, world):
    return [draw.condition([]), draw.condition([])]


def _distant_goal(draw, world):
    """Part of a far state, such that no state within a few actions meets it."""
    distances = world.distances()
    least = draw.rng.choice([2, 3, 3, 4])
    far = [state for state, distance in distances.items() if distance >= least]
    if not far:
        return None
    target = draw.rng.choice(far)
    goal = [
        literal
        for literal in _literals(draw)
        if _meets(world, target, [literal])
        and draw.chance(0.3 if _meets(world, world.init, [literal]) else 0.9)
    ]
    symmetric = list(dict.fromkeys(goal + [twin(literal) for literal in goal]))
    if draw.has_twins and any(_meets(world, state, symmetric) for state in far):
        goal = symmetric
    if any(_meets(world, state, goal) for state in distances if distances[state] < least):
        return None
    return [*goal, draw.condition([])] if draw.chance(0.15) else goal


def _clashing_goal(draw, world):
    """Two or three literals that never hold together, though any fewer of them do."""
    states = list(world.distances())
    if len(states) < 4:
        return None
    holds_in = {
        literal: {state for state in states if _meets(world, state, [literal])}
        for literal in _literals(draw)
    }

    def possible(literals):
        return set.intersection(*(holds_in[literal] for literal in literals))

    size = draw.rng.choice([2, 3])
    clashes = [
        goal
        for goal in combinations(holds_in, size)
        if len({literal.text({}) for literal in goal}) == size
        and not possible(goal)
        and all(map(possible, combinations(goal, size - 1)))
    ]
    return draw.rng.choice(clashes) if clashes else None


def _literals(draw):
    atoms = draw.atoms(draw.fluent | draw.derived)
    signs = [True, False] if draw.features.negative else [True]
    return [atom._replace(positive=sign) for atom in atoms for sign in signs]


def _meets(world, state, literals):
    facts = world.true_facts(state)
    return all((literal.text({}) in facts) == literal.positive for literal in literals)
