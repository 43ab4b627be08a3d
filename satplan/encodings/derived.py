"""Clauses that tie derived facts to the state: they hold exactly in the least fixpoint.

Each direction is stated only where something relies on it. Inside a cycle of rules a fact must
rest on facts of lower rank, so that no cycle supports itself.
"""

import numpy as np

from satplan.encodings.clauses import TRUE, Clauses, signed
from satplan.grounding.rows import Bools, Ints, Rows, distinct, marked
from satplan.grounding.task import Task
from satplan.model.components import reachable, strong_components


def derive(clauses: Clauses, task: Task, facts: Ints, wanted: Bools) -> None:
    heads, bodies = task.rule_heads, task.rule_bodies
    rules = wanted[2 * heads + 1].nonzero()[0]
    body = bodies.take(rules)
    # body → head
    clauses.add_rows(facts[heads[rules]], rest=body.holding(-signed(facts, body.values)))

    rules = wanted[2 * heads].nonzero()[0]
    heads, bodies = heads[rules], bodies.take(rules)
    applies = clauses.new(len(rules))
    clauses.add(-applies[bodies.owners], signed(facts, bodies.values))
    relied_on = task.state_size + wanted[2 * task.state_size :: 2].nonzero()[0]
    options = Rows.grouped(heads, applies, task.fact_count).take(relied_on)
    clauses.add_rows(-facts[relied_on], rest=options)

    inside, sizes = cycles(task, heads, bodies)
    users = bodies.owners[inside]
    well_founded(clauses, applies[users], bodies.values[inside] >> 1, heads[users], sizes)


def cycles(task: Task, heads: Ints, bodies: Rows) -> tuple[Bools, Ints]:
    """Which body literals lie on a cycle with their head, and each fact's component size."""
    recursive = task.is_derived(bodies.values) & (bodies.values & 1 == 0)
    sources, targets = heads[bodies.owners], bodies.values >> 1
    graph = Rows.grouped(sources[recursive], targets[recursive], task.fact_count).lists()
    component = np.zeros(task.fact_count, np.int64)
    successors = {fact: graph[fact] for fact in range(task.state_size, task.fact_count)}
    for number, members in enumerate(strong_components(successors), 1):
        component[members] = number
    inside = recursive & (component[sources] == component[targets])
    return inside, np.bincount(component)[component]


def well_founded(clauses: Clauses, applies: Ints, lower: Ints, higher: Ints, sizes: Ints) -> None:
    """applies → rank(lower) < rank(higher), comparing binary ranks from the top bit down."""
    less = applies
    for bit in reversed(range(int(sizes[higher].max(initial=1) - 1).bit_length())):
        wide = sizes[higher] > 1 << bit
        digits = clauses.new_where(marked(higher[wide], len(sizes)), -TRUE)
        low, high, here = digits[lower[wide]], digits[higher[wide]], less[wide]
        below = clauses.new(len(here))
        clauses.add(-here, -low, high)
        clauses.add(-here, -low, below)
        clauses.add(-here, high, below)
        less = less.copy()
        less[wide] = below
    clauses.add(-less)


def derived_support(task: Task, conditions: Rows) -> Rows:
    """For each row, the state literals whose loss could falsify one of its derived literals."""
    derived = conditions.where(task.is_derived(conditions.values))
    roots = distinct(derived.values)
    below = task.dependencies.lists()
    reached = Rows.of([reachable([root], below.__getitem__) for root in roots.tolist()])
    support = reached.where(~task.is_derived(reached.values))
    each = support.take(roots.searchsorted(derived.values))
    return Rows.grouped(derived.owners[each.owners], each.values, len(conditions))
