"""Lifted regression of the conditions that are out of reach, as an AND/OR graph.

Grounding drops just the achievers that matter here, so they are found again by joins. The graph is
a sample where there are too many: it suggests causes, and proves nothing by what it lacks.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import prod
from typing import NamedTuple

from satplan.explaining.reachability import RelaxedReachability
from satplan.model.formulas import (
    And,
    Atom,
    Exists,
    Formula,
    Not,
    Or,
    Parameter,
    Signature,
    conjuncts,
)
from satplan.semantics.queries import Binding, Objects
from satplan.transforms.snap_actions import valued_term

FEW_INSTANCES = 30
"""Up to this many are quicker to try one by one than to find by joins."""
INSTANCES_PER_JOIN = 150
MAX_INSTANCES = 40_000


class Achiever(NamedTuple):
    """An action, or a definition if `call` is None, and what it lacks."""

    call: Atom | None
    subgoals: tuple[Formula, ...]


class _LiftedAchiever(NamedTuple):
    call: Atom | None
    atom: Atom
    parameters: tuple[Parameter, ...]
    conditions: tuple[Formula, ...]


class RegressionGraph:
    """The achievers of the targets, those of their subgoals, and so on."""

    def __init__(self, reach: RelaxedReachability, targets: Sequence[Formula]) -> None:
        self._reach, self._model = reach, reach.model
        self._tried = 0
        self._schemas: dict[tuple[Signature, bool], list[_LiftedAchiever]] = {}
        self._matchers: dict[int, Callable[[Objects, Binding], bool]] = {}
        self._index_schemas()
        self.achievers: dict[Formula, list[Achiever]] = {}
        self.depths = dict.fromkeys(targets, 0)
        """The depth of every condition met, nearest first."""
        pending = list(self.depths)
        for condition in pending:
            if self._tried > MAX_INSTANCES:
                break
            self.achievers[condition] = self._achievers(condition)
            for subgoal in (
                subgoal for achiever in self.achievers[condition] for subgoal in achiever.subgoals
            ):
                if subgoal not in self.depths:
                    self.depths[subgoal] = self.depths[condition] + 1
                    pending.append(subgoal)

    def has_givers(self, condition: Formula) -> bool:
        return not isinstance(condition, Atom | Not) or any(self._matching(condition))

    def is_addable(self, condition: Formula) -> bool:
        return (
            isinstance(condition, Atom)
            and condition.signature not in self._model.derived
            and not self._reach.is_built_in(condition)
            and not valued_term(condition)
        )

    def _index_schemas(self) -> None:
        for action in self._reach.actions:
            for atom, adds, parameters, condition in action.effects:
                conditions = tuple(conjuncts(And((action.precondition, condition))))
                schema = _LiftedAchiever(
                    action.call, atom, action.parameters + parameters, conditions
                )
                self._schemas.setdefault((atom.signature, adds), []).append(schema)
        for head, parameters, body, _ in self._model.axioms:
            schema = _LiftedAchiever(None, head, parameters, tuple(conjuncts(body)))
            self._schemas.setdefault((head.signature, True), []).append(schema)

    def _matching(self, literal: Atom | Not) -> Iterator[tuple[_LiftedAchiever, Binding]]:
        fact = literal if isinstance(literal, Atom) else literal.atom
        for schema in self._schemas.get((fact.signature, fact is literal), ()):
            if id(schema) not in self._matchers:
                matcher = self._reach.queries.matcher(schema.atom, dict(schema.parameters))
                self._matchers[id(schema)] = matcher
            binding: Binding = {}
            if self._matchers[id(schema)](fact.args, binding):
                yield schema, binding

    def _achievers(self, condition: Formula) -> list[Achiever]:
        """The achievers that lack no static fact, or nothing else; failing that, the nearest."""
        if isinstance(condition, Or):
            return [Achiever(None, tuple(self._reach.unmet(part, {}))) for part in condition.parts]
        if isinstance(condition, Exists):
            body = tuple(conjuncts(condition.body))
            schemas: list[tuple[_LiftedAchiever, Binding]] = [
                (_LiftedAchiever(None, Atom(""), condition.parameters, body), {})
            ]
        else:
            assert isinstance(condition, Atom | Not)
            schemas = list(self._matching(condition))
        achievers = self._distinct(condition, schemas, self._likely)
        close = [
            achiever
            for achiever in achievers
            if len(achiever.subgoals) == 1 or not self._lacks_static(achiever)
        ]
        if all(map(self._lacks_static, close)):
            achievers += self._distinct(condition, schemas, self._nearest)
            close += [achiever for achiever in achievers if len(achiever.subgoals) == 2][
                :INSTANCES_PER_JOIN
            ]
        return sorted(close, key=_size) or sorted(achievers, key=_size)[:FEW_INSTANCES]

    def _distinct(
        self,
        condition: Formula,
        schemas: list[tuple[_LiftedAchiever, Binding]],
        instances: Callable[[_LiftedAchiever, tuple[Parameter, ...], Binding], Iterator[Binding]],
    ) -> list[Achiever]:
        found: dict[tuple[Formula, ...], Achiever] = {}
        for schema, known in schemas:
            free = tuple(each for each in schema.parameters if each.name not in known)
            needs = And(schema.conditions)
            for binding in instances(schema, free, known):
                self._tried += 1
                subgoals = tuple(dict.fromkeys(self._reach.unmet(needs, binding)))
                if subgoals and subgoals not in found and condition not in subgoals:
                    found[subgoals] = Achiever(schema.call and schema.call.bind(binding), subgoals)
        return [
            achiever
            for achiever in found.values()
            if not any(map(self._reach.is_built_in, achiever.subgoals))
        ]

    def _likely(
        self, schema: _LiftedAchiever, free: tuple[Parameter, ...], known: Binding
    ) -> Iterator[Binding]:
        """The instances that miss one condition, and those whose static conditions hold."""
        parts = schema.conditions
        joins: list[tuple[Formula, ...]] = [()]
        if prod(len(self._model.types[kind]) for _, kind in free) > FEW_INSTANCES:
            soft = [at for at, part in enumerate(parts) if not self._reach.is_built_in(part)]
            joins = [parts[:at] + parts[at + 1 :] for at in soft]
            joins.append(tuple(filter(self._is_static, parts)))
        for met in joins:
            yield from islice(self._solutions(free, met, known), INSTANCES_PER_JOIN)

    def _nearest(
        self, schema: _LiftedAchiever, free: tuple[Parameter, ...], known: Binding
    ) -> Iterator[Binding]:
        """An instance that meets the static conditions first, and then each other that it can."""
        met = tuple(filter(self._reach.is_built_in, schema.conditions))
        for part in sorted(schema.conditions, key=lambda part: not self._is_static(part)):
            if next(self._solutions(free, (*met, part), known), None) is not None:
                met = (*met, part)
        return islice(self._solutions(free, met, known), 1)

    def _solutions(
        self, free: tuple[Parameter, ...], met: tuple[Formula, ...], known: Binding
    ) -> Iterator[Binding]:
        binding = dict(known)
        return (binding for _ in self._reach.search(free, And(met))(self._reach.world, binding))

    def _lacks_static(self, achiever: Achiever) -> bool:
        return any(map(self._is_static, achiever.subgoals))

    def _is_static(self, part: Formula) -> bool:
        atom = part.atom if isinstance(part, Not) else part
        return isinstance(atom, Atom) and self._model.is_static(atom)


def _size(achiever: Achiever) -> int:
    return len(achiever.subgoals)
