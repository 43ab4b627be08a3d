"""Finds the bindings of each action and axiom that may ever apply, and the facts they give."""

from collections.abc import Sequence
from typing import NamedTuple

from satplan.grounding.bindings import UNIT, Bindings, JoinTooLarge
from satplan.grounding.database import Database, Query, Relations, within
from satplan.grounding.rows import Ints, distinct, joined, locate
from satplan.model.lifted import Effect

FEW_INSTANCES = 40_000
FEW_INSTANCES_PER_SCHEMA = 100
"""Up to this many instances are quicker to prune afterwards than to find round by round."""


class _Schema(NamedTuple):
    query: Query
    effects: Sequence[Effect]


def find_instances(database: Database) -> tuple[list[Bindings], Ints]:
    """A table for each action and then each axiom; with the keys of all facts that may hold.

    Both are supersets of what is reachable: only static facts and plain positive preconditions
    are considered here.
    """
    model = database.model
    schemas = [
        _Schema(database.query(action.parameters, action.precondition), action.effects)
        for action in model.actions
    ] + [
        _Schema(database.query(axiom.parameters, axiom.body), [Effect(axiom.head, True)])
        for axiom in model.axioms
    ]
    try:
        tables = _by_static_facts(database, schemas)
    except JoinTooLarge:
        return _by_fixpoint(database, schemas)
    added = [_added(database, schema, table) for schema, table in zip(schemas, tables, strict=True)]
    return tables, joined([database.changing.keys, *added])


def _by_static_facts(database: Database, schemas: list[_Schema]) -> list[Bindings]:
    room = FEW_INSTANCES + FEW_INSTANCES_PER_SCHEMA * len(schemas)
    tables = []
    for schema in schemas:
        tables.append(database.answer(schema.query, UNIT, [], room))
        room -= tables[-1].size
    return tables


def _by_fixpoint(database: Database, schemas: list[_Schema]) -> tuple[list[Bindings], Ints]:
    """Semi-naive evaluation: each round joins only combinations that hold a new fact.

    Such a combination is found once, from its last atom that matches a new fact.
    """
    found: list[list[Bindings]] = [[] for _ in schemas]
    matches = [[Bindings({}, 0)] * len(schema.query.changing) for schema in schemas]
    known = database.changing.keys
    for schema, tables in zip(schemas, found, strict=True):
        if not schema.query.changing:
            tables.append(database.answer(schema.query, UNIT, []))
            known = joined([known, _added(database, schema, tables[0])])
    fresh = database.relations(known)
    known = fresh.keys
    while len(fresh.keys):
        added = []
        for schema, tables, old in zip(schemas, found, matches, strict=True):
            new = _new_instances(database, schema.query, old, fresh)
            if new.size:
                tables.append(new)
                added.append(_added(database, schema, new))
        keys = distinct(joined(added))
        fresh = database.relations(keys[locate(known, keys) < 0])
        known = distinct(joined([known, fresh.keys]))
    stacked = [
        Bindings.stacked(schema.query.domains, tables)
        for schema, tables in zip(schemas, found, strict=True)
    ]
    return stacked, known


def _new_instances(
    database: Database, query: Query, matches: list[Bindings], fresh: Relations
) -> Bindings:
    """Also brings `matches`, the table of each changing atom, up to date."""
    new = []
    for index, atom in enumerate(query.changing):
        if atom.signature in fresh and (delta := within(fresh.matching(atom), query.domains)).size:
            others = matches[:index] + matches[index + 1 :]
            if all(table.size for table in others):
                new.append(database.answer(query, delta, others))
            matches[index] = Bindings.stacked(delta.columns, [matches[index], delta])
    return Bindings.stacked(query.domains, new)


def _added(database: Database, schema: _Schema, bindings: Bindings) -> Ints:
    keys = database.vocabulary.keys
    adds = [effect for effect in schema.effects if effect.adds]
    added = [keys([effect.atom for effect in adds if not effect.parameters], bindings).ravel()]
    for effect in adds:
        if effect.parameters:
            query = database.query(effect.parameters, effect.condition)
            added.append(keys([effect.atom], database.answer(query, bindings, []))[0])
    return joined(added)
