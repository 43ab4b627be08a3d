"""Regresses conditions that are out of reach through the lifted model.

Grounding drops just the actions that matter here, so they are found again by joins. The graph is
a sample where there are too many: it suggests causes, and proves nothing by what it lacks.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import prod
from typing import NamedTuple

from satplan.explaining.reachability import RelaxedReachability
from satplan.explaining.wording import is_built_in, is_value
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

FEW_INSTANCES = 30
"""Up to this many are quicker to try one by one than to find by joins."""
INSTANCES_PER_JOIN = 150
MAX_INSTANCES = 40_000


class Achiever(NamedTuple):
    """An action, or a definition if `call` is None, and what it lacks."""

    call: Atom | None
    gaps: tuple[Formula, ...]


class _LiftedAchiever(NamedTuple):
    call: Atom | None
    atom: Atom
    parameters: tuple[Parameter, ...]
    conditions: tuple[Formula, ...]


class RegressionGraph:
    def __init__(self, reach: RelaxedReachability, targets: Sequence[Formula]) -> None:
        self._reach, self._model = reach, reach.model
        self._tried = 0
        self._givers: dict[tuple[Signature, bool], list[_LiftedAchiever]] = {}
        self._matchers: dict[int, Callable[[Objects, Binding], bool]] = {}
        self._index_givers()
        self.ways: dict[Formula, list[Achiever]] = {}
        self.depths = dict.fromkeys(targets, 0)
        """Of every condition met, nearest first."""
        pending = list(self.depths)
        for condition in pending:
            if self._tried > MAX_INSTANCES:
                break
            self.ways[condition] = self._ways(condition)
            for gap in (gap for way in self.ways[condition] for gap in way.gaps):
                if gap not in self.depths:
                    self.depths[gap] = self.depths[condition] + 1
                    pending.append(gap)

    def has_givers(self, condition: Formula) -> bool:
        return not isinstance(condition, Atom | Not) or any(self._matching(condition))

    def is_addable(self, condition: Formula) -> bool:
        return (
            isinstance(condition, Atom)
            and condition.signature not in self._model.derived
            and not is_built_in(condition)
            and not is_value(condition)
        )

    def _index_givers(self) -> None:
        for action in self._reach.actions:
            for atom, adds, parameters, condition in action.effects:
                conditions = tuple(conjuncts(And((action.precondition, condition))))
                giver = _LiftedAchiever(
                    action.call, atom, action.parameters + parameters, conditions
                )
                self._givers.setdefault((atom.signature, adds), []).append(giver)
        for head, parameters, body, _ in self._model.axioms:
            giver = _LiftedAchiever(None, head, parameters, tuple(conjuncts(body)))
            self._givers.setdefault((head.signature, True), []).append(giver)

    def _matching(self, literal: Atom | Not) -> Iterator[tuple[_LiftedAchiever, Binding]]:
        fact = literal if isinstance(literal, Atom) else literal.atom
        for giver in self._givers.get((fact.signature, fact is literal), ()):
            if id(giver) not in self._matchers:
                matcher = self._reach.queries.matcher(giver.atom, dict(giver.parameters))
                self._matchers[id(giver)] = matcher
            binding: Binding = {}
            if self._matchers[id(giver)](fact.args, binding):
                yield giver, binding

    def _ways(self, condition: Formula) -> list[Achiever]:
        """Those that lack no static fact, or lack nothing else; failing that, the nearest."""
        if isinstance(condition, Or):
            return [Achiever(None, tuple(self._reach.gaps(part, {}))) for part in condition.parts]
        if isinstance(condition, Exists):
            body = tuple(conjuncts(condition.body))
            givers: list[tuple[_LiftedAchiever, Binding]] = [
                (_LiftedAchiever(None, Atom(""), condition.parameters, body), {})
            ]
        else:
            assert isinstance(condition, Atom | Not)
            givers = list(self._matching(condition))
        ways = self._distinct(condition, givers, self._likely)
        close = [way for way in ways if len(way.gaps) == 1 or not self._lacks_static(way)]
        if all(map(self._lacks_static, close)):
            ways += self._distinct(condition, givers, self._nearest)
            close += [way for way in ways if len(way.gaps) == 2][:INSTANCES_PER_JOIN]
        return sorted(close, key=_size) or sorted(ways, key=_size)[:FEW_INSTANCES]

    def _distinct(
        self,
        condition: Formula,
        givers: list[tuple[_LiftedAchiever, Binding]],
        instances: Callable[[_LiftedAchiever, tuple[Parameter, ...], Binding], Iterator[Binding]],
    ) -> list[Achiever]:
        found: dict[tuple[Formula, ...], Achiever] = {}
        for giver, known in givers:
            free = tuple(each for each in giver.parameters if each.name not in known)
            needs = And(giver.conditions)
            for binding in instances(giver, free, known):
                self._tried += 1
                gaps = tuple(dict.fromkeys(self._reach.gaps(needs, binding)))
                if gaps and gaps not in found and condition not in gaps:
                    found[gaps] = Achiever(giver.call and giver.call.bind(binding), gaps)
        return [way for way in found.values() if not any(map(is_built_in, way.gaps))]

    def _likely(
        self, giver: _LiftedAchiever, free: tuple[Parameter, ...], known: Binding
    ) -> Iterator[Binding]:
        """The instances that miss one condition, and those whose static conditions hold."""
        parts = giver.conditions
        joins: list[tuple[Formula, ...]] = [()]
        if prod(len(self._model.types[kind]) for _, kind in free) > FEW_INSTANCES:
            soft = [at for at, part in enumerate(parts) if not is_built_in(part)]
            joins = [parts[:at] + parts[at + 1 :] for at in soft]
            joins.append(tuple(filter(self._is_static, parts)))
        for met in joins:
            yield from islice(self._solutions(free, met, known), INSTANCES_PER_JOIN)

    def _nearest(
        self, giver: _LiftedAchiever, free: tuple[Parameter, ...], known: Binding
    ) -> Iterator[Binding]:
        """An instance that meets the static conditions first, and then each other that it can."""
        met = tuple(filter(is_built_in, giver.conditions))
        for part in sorted(giver.conditions, key=lambda part: not self._is_static(part)):
            if next(self._solutions(free, (*met, part), known), None) is not None:
                met = (*met, part)
        return islice(self._solutions(free, met, known), 1)

    def _solutions(
        self, free: tuple[Parameter, ...], met: tuple[Formula, ...], known: Binding
    ) -> Iterator[Binding]:
        binding = dict(known)
        return (binding for _ in self._reach.search(free, And(met))(self._reach.world, binding))

    def _lacks_static(self, way: Achiever) -> bool:
        return any(map(self._is_static, way.gaps))

    def _is_static(self, part: Formula) -> bool:
        atom = part.atom if isinstance(part, Not) else part
        return isinstance(atom, Atom) and self._model.is_static(atom)


def _size(way: Achiever) -> int:
    return len(way.gaps)
