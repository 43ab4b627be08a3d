"""Which projections to keep: those that gain from the costs that others leave (Seipp).

A few copies of the costs are used up one after the other, so that rivals are kept too.
"""

from collections.abc import Iterator

import numpy as np

from satplan.abstractions.cegar import abstract_plan, flaws
from satplan.abstractions.collection import Collection
from satplan.abstractions.patterns import Pattern, systematic
from satplan.abstractions.projections import MAX_RANKS, MAX_VARIABLES
from satplan.grounding.rows import Ints

SYSTEMATIC_COPIES, REFINED_COPIES = 4, 2
FIRST_RANKS, RANKS_PER_MICROSECOND = 2_000, 0.2
"""A refined pattern may be the larger, the longer patterns have been refined."""
PATIENCE = 300
"""Refining ends once so many patterns in a row were of no use."""


def select(collection: Collection) -> Iterator[float]:
    """Gives both kinds of pattern equal time, and pauses to say how many microseconds it worked."""
    spent = {_systematic(collection): 0.0, _refined(collection): 0.0}
    while spent and not collection.is_full:
        source = min(spent, key=spent.__getitem__)
        if (work := next(source, None)) is None:
            del spent[source]
        else:
            spent[source] += work
            yield work


def _systematic(collection: Collection) -> Iterator[float]:
    copies, length = np.tile(collection.weights, (SYSTEMATIC_COPIES, 1)), 2
    for pattern in systematic(collection.causal_graph, MAX_VARIABLES, MAX_RANKS):
        if len(pattern) > length:
            # Shorter patterns may have left nothing, though longer ones would make more of it.
            copies, length = np.vstack([copies[1:], collection.weights]), len(pattern)
        if collection.project(pattern):
            _offer(collection, pattern, copies)
        yield collection.worked(1)


def _refined(collection: Collection) -> Iterator[float]:
    """Grows each pattern from a goal, by a variable that mends a flaw of its plan."""
    task, variables, causal = collection.task, collection.variables, collection.causal_graph
    homes, sizes = variables.inverse(task.state_size), np.array(causal.sizes)
    random, costs = np.random.default_rng(0), collection.weights
    futile, limit, spent = 0, 0.0, 0.0
    while causal.goals and futile < PATIENCE:
        if (allowed := min(MAX_RANKS, FIRST_RANKS + spent * RANKS_PER_MICROSECOND)) >= 2 * limit:
            limit, copies = allowed, np.tile(costs, (REFINED_COPIES, 1))
        pattern: Pattern = (int(random.choice(causal.goals)),)
        futile += 1
        while collection.project(pattern):
            collection.gains(costs.copy())
            fits = (sizes * causal.size(pattern) <= limit) & (len(pattern) < MAX_VARIABLES)
            fixable = homes.count(fits[homes.values]) > 0
            fixable[variables.gather(np.array(pattern))] = False
            plan = abstract_plan(collection.graphs, len(collection), collection.saturator, costs)
            facts, steps = flaws(task, plan, fixable)
            if not len(facts) and _offer(collection, pattern, copies):
                futile = 0
            spent += (work := collection.worked(4 + steps, len(costs)))
            yield work
            if not len(facts):
                break
            choices = homes.gather(facts)
            pattern = tuple(sorted((*pattern, int(random.choice(choices[fits[choices]])))))


def _offer(collection: Collection, pattern: Pattern, copies: Ints) -> bool:
    if useful := pattern not in collection.strides and any(map(collection.gains, copies)):
        collection.keep(pattern)
    return useful
