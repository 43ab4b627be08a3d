"""Removes what no plan needs: unreachable and irrelevant actions, and facts that never change.

Dropping actions never makes a plan longer, dearer or less parallel, so every optimum is kept.
"""

from dataclasses import replace

import numpy as np

from satplan.analysis.relaxation import UNREACHED, Distances, Relaxation
from satplan.grounding.numbers import Form
from satplan.grounding.rows import NONE, Bools, Ints, Rows, distinct, joined, marked
from satplan.grounding.task import Task


def pruned(relaxation: Relaxation, distances: Distances) -> Task:
    """The goal must be reachable."""
    task = relaxation.task
    reached = distances.operator_layers < UNREACHED
    actions = reached[: task.action_count]
    effects = actions[task.effects.owners]
    effects[relaxation.effects] &= reached[: relaxation.first_rule][
        relaxation.first_rule - len(relaxation.effects) :
    ]
    rules = reached[relaxation.first_rule :][: len(task.rule_heads)].nonzero()[0]
    if len(relaxation.effects) or len(task.rule_heads):
        task = replace(
            task,
            effects=task.effects.where(effects),
            conditions=task.conditions.take(effects.nonzero()[0]),
            rule_heads=task.rule_heads[rules],
            rule_bodies=task.rule_bodies.take(rules),
        )
    task = with_reached_updates(task, distances)
    possible = distances.literal_layers[: 2 * task.fact_count] < UNREACHED
    changing = np.logical_and.reduce(possible.reshape(-1, 2), axis=1)
    steps_to_goal, facts = relevance(task, actions, changing)
    actions = steps_to_goal < UNREACHED
    if actions.all() and facts.all():
        return task
    return task.projected(actions.nonzero()[0], facts, task.goal, task.init)


def with_reached_updates(task: Task, distances: Distances) -> Task:
    """Without the numeric effects whose actions or conditions are out of reach."""
    if (numbers := task.numbers) is None:
        return task
    usable = (distances.operator_layers[: task.action_count] < UNREACHED).tolist()
    reached = distances.literal_layers < UNREACHED
    updates = [
        tuple([u for u in own if all(reached[n] for n in u.condition)]) if runs else ()
        for own, runs in zip(numbers.updates, usable, strict=True)
    ]
    if updates == numbers.updates:
        return task
    return replace(task, numbers=replace(numbers, updates=updates))


def relevance(task: Task, usable: Bools, changing: Bools) -> tuple[Ints, Bools]:
    """For each action, how many steps must follow it if it is to serve the goal, or `UNREACHED`.

    Also gives the facts that the goal and those actions depend on.
    """
    wanted = (~changing).repeat(2)
    steps_to_goal, steps = np.full(task.action_count, UNREACHED), 0
    owners, literals = task.effects.owners, task.effects.values
    conditional = task.conditional.nonzero()[0]
    helpers = _helpers(task, usable)
    fresh, moved = task.goal, set[int]()
    while len(fresh := task.close_under_rules(wanted, fresh)) or (task.numbers and not steps):
        movers, triggers = _movers(task, fresh, moved)
        actions = joined([helpers.gather(fresh), movers])
        actions = distinct(actions[steps_to_goal[actions] == UNREACHED])
        steps_to_goal[actions], steps = steps, steps + 1
        facts = literals[conditional] >> 1
        matter = (steps_to_goal[owners[conditional]] < UNREACHED) & changing[facts]
        matter &= wanted[2 * facts] | wanted[2 * facts + 1]
        read = joined([task.conditions.gather(conditional[matter]), triggers])
        # A condition matters both ways: it may be needed to fire an effect, or to prevent it.
        fresh = joined([task.preconditions.gather(actions), read, read ^ 1])
    return steps_to_goal, wanted.reshape(-1, 2).any(axis=1) & changing


def _movers(task: Task, literals: Ints, moved: set[int]) -> tuple[Ints, Ints]:
    """The actions that move a number so as to help these or the metric, and their conditions.

    `moved` has the directions that were followed before, and gains the new ones.
    """
    if (numbers := task.numbers) is None:
        return NONE, NONE
    pending = [direction ^ 1 for direction in numbers.helping(numbers.metric or Form())]
    for literal in literals[task.is_derived(literals) & (literals < 2 * task.given_size)].tolist():
        form, _ = numbers.comparisons[(literal >> 1) - task.state_size]
        pending += [direction ^ literal & 1 for direction in numbers.helping(form)]
    actions, conditions = [], list[int]()
    for direction in pending:
        if direction not in moved:
            moved.add(direction)
            for action, update in numbers.writers[direction >> 1]:
                actions += [action] * (direction in update.directions)
                conditions += update.condition
                read = numbers.inputs(update.value) if update.value.terms else ()
                pending += [2 * variable + down for variable in read for down in (0, 1)]
    return np.array(actions, np.int64), np.array(conditions, np.int64)


def _helpers(task: Task, usable: Bools) -> Rows:
    """For each literal, the actions that give it without needing it."""
    owners, literals = task.effects.owners, task.effects.values
    helps = usable[owners] & ~task.preconditions.contains(owners, literals)
    return Rows.grouped(literals[helps], owners[helps], 2 * task.fact_count)


def restricted(task: Task, actions: Ints, goal: Ints, init: Bools) -> Task:
    """These actions alone, in this order, over the facts that they or the goal read."""
    read = task.conditions.gather(task.effects.places(actions))
    updates = task.numbers.updates if task.numbers else None
    triggers = (
        [n for a in actions.tolist() for u in updates[a] for n in u.condition] if updates else []
    )
    literals = joined(
        [goal, task.preconditions.gather(actions), read, np.array(triggers, np.int64)]
    )
    if len(task.strata):
        literals = task.close_under_rules(np.zeros(2 * task.fact_count, bool), literals)
    return task.projected(actions, marked(literals >> 1, task.fact_count), goal, init)
