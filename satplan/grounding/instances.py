"""Finds the bindings of each action and axiom that may ever apply, and the facts they give."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from satplan.grounding.bindings import UNIT, Bindings, TooLarge
from satplan.grounding.database import Database, Query, Relations, within
from satplan.grounding.rows import Ints, distinct, joined, locate
from satplan.model.lifted import Effect

FEW_INSTANCES = 40_000
"""Up to this many instances are quicker to prune afterwards than to find round by round."""
INSTANCES_PER_QUERY = 100
"""This many cost about as much as one query of a round."""
MAX_LITERALS = 200_000_000
"""In the preconditions and effects of all instances. Grounding takes some 60 bytes for each."""

Instances: TypeAlias = tuple[list[Bindings], Ints]


class _Schema(NamedTuple):
    name: str
    query: Query
    effects: Sequence[Effect]


def find_instances(database: Database) -> Instances:
    """A table for each action and then each axiom; with the keys of all facts that may hold.

    Both are supersets of what is reachable: only static facts and plain positive preconditions
    are considered here.
    """
    model = database.model
    schemas = [
        _Schema(each.call.name, database.query(each.parameters, each.precondition), each.effects)
        for each in model.actions
    ] + [
        _Schema(
            each.head.name, database.query(each.parameters, each.body), [Effect(each.head, True)]
        )
        for each in model.axioms
    ]
    fixpoint = _Fixpoint(database, schemas)
    room = FEW_INSTANCES + INSTANCES_PER_QUERY * len(schemas)
    while True:
        with suppress(TooLarge):
            return _by_static_facts(database, schemas, room)
        # Neither way is known to be quicker, so each gets as much time as the other has had.
        room *= 2
        if found := fixpoint.within(room // INSTANCES_PER_QUERY):
            return found


def _by_static_facts(database: Database, schemas: list[_Schema], room: int) -> Instances:
    tables = []
    for schema in schemas:
        tables.append(database.answer(schema.query, UNIT, [], room))
        room -= tables[-1].size
    added = [_added(database, schema, table) for schema, table in zip(schemas, tables, strict=True)]
    return tables, joined([database.changing.keys, *added])


class _Fixpoint:
    """Semi-naive evaluation: each round joins only combinations that hold a new fact.

    Such a combination is found once, from its last atom that matches a new fact.
    """

    def __init__(self, database: Database, schemas: list[_Schema]) -> None:
        self._database, self._schemas = database, schemas
        self._queries = self._size = 0
        self._rounds = self._evaluate()

    def within(self, queries: int) -> Instances | None:
        """Goes on until it has asked this many queries in all."""
        while (found := next(self._rounds)) is None and self._queries < queries:
            pass
        return found

    def _evaluate(self) -> Iterator[Instances | None]:
        database, schemas = self._database, self._schemas
        found: list[list[Bindings]] = [[] for _ in schemas]
        matches = [[Bindings({}, 0)] * len(schema.query.changing) for schema in schemas]
        added = [database.changing.keys]
        for schema, tables in zip(schemas, found, strict=True):
            if not schema.query.changing:
                tables.append(self._answer(schema, UNIT, []))
                added.append(_added(database, schema, tables[0]))
        fresh = database.relations(joined(added))
        known = fresh.keys
        while len(fresh.keys):
            added = []
            for schema, tables, old in zip(schemas, found, matches, strict=True):
                if (new := self._new_instances(schema, old, fresh)).size:
                    tables.append(new)
                    added.append(_added(database, schema, new))
            keys = distinct(joined(added))
            fresh = database.relations(keys[locate(known, keys) < 0])
            known = distinct(joined([known, fresh.keys]))
            if len(fresh.keys):
                yield None
        pairs = zip(schemas, found, strict=True)
        yield [Bindings.stacked(schema.query.domains, tables) for schema, tables in pairs], known

    def _new_instances(
        self, schema: _Schema, matches: list[Bindings], fresh: Relations
    ) -> Bindings:
        """Also brings `matches`, the table of each changing atom, up to date."""
        new, domains = [], schema.query.domains
        for index, atom in enumerate(schema.query.changing):
            if atom.signature in fresh and (delta := within(fresh.matching(atom), domains)).size:
                others = matches[:index] + matches[index + 1 :]
                if all(table.size for table in others):
                    new.append(self._answer(schema, delta, others))
                matches[index] = Bindings.stacked(delta.columns, [matches[index], delta])
        return Bindings.stacked(domains, new)

    def _answer(self, schema: _Schema, start: Bindings, tables: list[Bindings]) -> Bindings:
        try:
            answer = self._database.answer(schema.query, start, tables)
        except TooLarge as refusal:
            raise refusal.blaming(schema.name) from None
        self._queries += 1
        self._size += answer.size * (len(schema.query.changing) + len(schema.effects))
        if self._size > MAX_LITERALS:
            why = f"its operators' instances pass the limit of {MAX_LITERALS:,} literals"
            raise TooLarge.because(why).blaming(schema.name)
        return answer


def _added(database: Database, schema: _Schema, bindings: Bindings) -> Ints:
    keys = database.vocabulary.keys
    adds = [effect for effect in schema.effects if effect.adds]
    added = [keys([effect.atom for effect in adds if not effect.parameters], bindings).ravel()]
    for effect in adds:
        if effect.parameters:
            query = database.query(effect.parameters, effect.condition)
            added.append(keys([effect.atom], database.answer(query, bindings, []))[0])
    return joined(added)
