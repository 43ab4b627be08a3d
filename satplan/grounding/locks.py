"""What each ground action reads, writes and holds: who may share a parallel step.

Locks are numbered apart from the task's facts, because a fact that was pruned from the state as
constant or irrelevant can still keep two actions apart.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from satplan.grounding.bindings import Bindings
from satplan.grounding.database import PARENT, Database
from satplan.grounding.grounder import Grounding
from satplan.grounding.rows import Ints, Rows, distinct, joined, locate
from satplan.grounding.task import Task
from satplan.model.footprint import Access, footprint
from satplan.model.formulas import TRUE, And


class Locks(NamedTuple):
    """Each `Rows` has one row for each action."""

    reads: Rows
    adds: Rows
    deletes: Rows
    uses: Rows
    capacities: Ints


def find_locks(grounding: Grounding, task: Task) -> Locks:
    model, database = grounding.model, grounding.database
    schemas = [
        (footprint(model, action), action.uses, actions, bindings)
        for action, actions, bindings in grounding.schemas(task)
    ]

    def keyed(database: Database, parts: Iterable[tuple[list[Access], Ints, Bindings]]) -> _Pairs:
        found = [pair for part in parts for pair in _expand(database, *part)]
        return _Pairs(joined([p.actions for p in found]), joined([p.keys for p in found]))

    def numbered(pairs: _Pairs, keys: Ints) -> Rows:
        places = locate(keys, pairs.keys)
        return Rows.grouped(pairs.actions[places >= 0], places[places >= 0], task.action_count)

    adds = keyed(database, ((list(f.adds), a, b) for f, _, a, b in schemas))
    deletes = keyed(database, ((list(f.deletes), a, b) for f, _, a, b in schemas))
    written = database.relations(joined([adds.keys, deletes.keys]))
    reads = keyed(database.over(written), ((_if_written(f.reads), a, b) for f, _, a, b in schemas))
    uses = keyed(database, (([Access(*use) for use in u], a, b) for _, u, a, b in schemas))
    resources = distinct(uses.keys)
    capacities = [model.capacity(database.vocabulary.atom(key)) for key in resources.tolist()]
    return Locks(
        numbered(reads, written.keys),
        numbered(adds, written.keys),
        numbered(deletes, written.keys),
        numbered(uses, resources),
        np.array(capacities, np.int64),
    )


class _Pairs(NamedTuple):
    actions: Ints
    keys: Ints


def _if_written(reads: Iterable[Access]) -> list[Access]:
    """Joining a quantified read with the written facts spares the product of its types."""
    return [
        read._replace(guard=And((read.guard, read.atom))) if read.parameters else read
        for read in reads
    ]


def _expand(
    database: Database, accesses: list[Access], actions: Ints, bindings: Bindings
) -> list[_Pairs]:
    keys = database.vocabulary.keys
    plain, pairs = [], []
    for atom, parameters, guard in accesses:
        if not parameters and guard == TRUE:
            plain.append(atom)
        else:
            cases = database.extend(bindings, parameters, guard)
            pairs.append(_Pairs(actions[cases.columns[PARENT]], keys([atom], cases)[0]))
    return [*pairs, _Pairs(np.tile(actions, len(plain)), keys(plain, bindings).ravel())]
