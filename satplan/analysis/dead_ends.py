"""Effects that spoil the goal for good, turned into preconditions that a relaxation can see."""

from dataclasses import replace

import numpy as np

from satplan.grounding.rows import Rows, joined, marked
from satplan.grounding.task import Task

BEYOND_GROUNDING = 1 << 40
"""Past the origin of any fact that has a name."""


def with_dead_ends_barred(task: Task) -> Task:
    """The task in which an action needs that no add fires which would spoil the goal for good."""
    wanted = marked(task.goal, 2 * task.fact_count)
    fatal = np.zeros(2 * task.fact_count, bool)
    facts = np.arange(task.state_size)
    fatal[2 * facts] = wanted[2 * facts + 1] & (task.achievers.lengths[2 * facts + 1] == 0)
    effects = fatal[task.effects.values].nonzero()[0]
    if not len(effects):
        return task
    # For each condition, a derived fact says that some part of it is false.
    avoided: dict[tuple[int, ...], int] = {}
    conditions = (tuple(task.conditions[effect].tolist()) for effect in effects.tolist())
    needs = [2 * avoided.setdefault(each, task.fact_count + len(avoided)) for each in conditions]
    barring = Rows.grouped(task.effects.owners[effects], np.array(needs), task.action_count)
    heads = [fact for condition, fact in avoided.items() for _ in condition]
    bodies = Rows.of([[literal ^ 1] for condition in avoided for literal in condition])
    further = np.arange(1, len(avoided) + 1)
    kept = np.setdiff1d(np.arange(len(task.conditions)), effects)
    return replace(
        task,
        preconditions=task.preconditions.union(barring),
        effects=task.effects.where(~fatal[task.effects.values]),
        conditions=task.conditions.take(kept),
        rule_heads=joined([task.rule_heads, np.array(heads, np.int64)]),
        rule_bodies=Rows.stacked(task.rule_bodies, bodies),
        strata=joined([task.strata, np.full(len(avoided), task.strata.max(initial=0) + 1)]),
        fact_origins=joined([task.fact_origins, further + BEYOND_GROUNDING]),
    )
