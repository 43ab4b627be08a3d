"""Grounds a written difference table: which row recommends which action for which literal."""

from typing import NamedTuple

import numpy as np

from satplan.grounding.bindings import Bindings
from satplan.grounding.database import PARENT
from satplan.grounding.grounder import Grounding
from satplan.grounding.rows import Ints, joined, locate
from satplan.grounding.task import Task
from satplan.model.formulas import EQUALITY, And, Atom, Formula, Not, Parameter, conjuncts
from satplan.model.table import Row


class Recommendations(NamedTuple):
    literals: Ints
    actions: Ints
    rows: Ints


def ground_rows(grounding: Grounding, task: Task) -> Recommendations:
    database = grounding.database
    schemas: dict[tuple[str, int], list[tuple[Atom, Ints, Bindings]]] = {}
    for action, actions, bindings in grounding.schemas(task):
        schemas.setdefault(action.call.signature, []).append((action.call, actions, bindings))
    number = np.full(grounding.task.fact_count + 1, -1)
    number[task.fact_origins] = np.arange(task.fact_count)
    found: list[Recommendations] = []
    for rank, row in enumerate(map(_renamed, grounding.model.rows)):
        for operator in row.operators:
            for call, actions, bindings in schemas.get(operator.signature, ()):
                same = (Atom(EQUALITY, pair) for pair in zip(operator.args, call.args, strict=True))
                cases = database.extend(bindings, row.parameters, And((*same, row.condition)))
                for difference in row.differences:
                    negated = isinstance(difference, Not)
                    atom = difference.atom if isinstance(difference, Not) else difference
                    keys = database.vocabulary.keys([atom], cases)[0]
                    facts = number[locate(database.changing.keys, keys)]
                    literals = (2 * facts + negated)[facts >= 0]
                    owners = actions[cases.columns[PARENT]][facts >= 0]
                    found.append(Recommendations(literals, owners, np.full(len(owners), rank)))
    return Recommendations(*(joined([part[field] for part in found]) for field in range(3)))


def _renamed(row: Row) -> Row:
    """With variables that no action has."""
    names = {name: f"?/{name}" for name, _ in row.parameters}

    def bound(literal: Formula) -> Atom | Not:
        assert isinstance(literal, Atom | Not)
        return Not(literal.atom.bind(names)) if isinstance(literal, Not) else literal.bind(names)

    return Row(
        tuple(Parameter(names[name], kind) for name, kind in row.parameters),
        tuple(map(bound, row.differences)),
        tuple(operator.bind(names) for operator in row.operators),
        And(tuple(map(bound, conjuncts(row.condition)))),
    )
