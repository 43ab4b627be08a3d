"""The least fixpoint of one stratum, in which each new fact wakes only the rules that use it."""

from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from satplan.model.formulas import (
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Or,
    Parameter,
    Signature,
    occurrences,
)
from satplan.model.lifted import Axiom
from satplan.plans.queries import Binding, Queries
from satplan.plans.relations import Objects, Relation, World


class _Trigger(NamedTuple):
    """A body may come to hold when `atom` does, for `parameters` that meet `rest`."""

    atom: Atom
    parameters: tuple[Parameter, ...] = ()
    rest: tuple[Formula, ...] = ()


class _Rule(NamedTuple):
    wakes_on: Callable[[Objects, Binding], bool]
    heads: Callable[[World, Binding], list[Atom]]


class Stratum:
    def __init__(self, queries: Queries, axioms: Sequence[Axiom]) -> None:
        self._rules: dict[Signature, list[_Rule]] = {axiom.head.signature: [] for axiom in axioms}
        self._seeds = [queries.instances(head, scope, body) for head, scope, body, _ in axioms]
        for axiom in axioms:
            for atom, parameters, rest in _triggers(axiom.body, self._rules.keys()):
                scope = axiom.parameters + parameters
                unbound = [parameter for parameter in scope if parameter.name not in atom.args]
                heads = queries.instances(axiom.head, unbound, And(rest))
                self._rules[atom.signature].append(_Rule(queries.matcher(atom, dict(scope)), heads))

    def derive(self, world: World, ranks: Iterator[int]) -> None:
        """Adds the stratum's relations to a world that has those of lower strata."""
        world.update((signature, Relation()) for signature in self._rules)
        agenda = [fact for seed in self._seeds for fact in seed(world, {})]
        for fact in agenda:
            relation = world[fact.signature]
            if fact.args in relation.ranks:
                continue
            relation.add(fact.args, next(ranks))
            for wakes_on, heads in self._rules[fact.signature]:
                binding: Binding = {}
                if wakes_on(fact.args, binding):
                    agenda.extend(heads(world, binding))


def _triggers(formula: Formula, recursive: Set[Signature]) -> Iterator[_Trigger]:
    match formula:
        case Atom() if formula.signature in recursive:
            yield _Trigger(formula)
        case And(parts):
            for at, part in enumerate(parts):
                for atom, parameters, rest in _triggers(part, recursive):
                    yield _Trigger(atom, parameters, rest + parts[:at] + parts[at + 1 :])
        case Or(parts):
            for part in parts:
                yield from _triggers(part, recursive)
        case Exists(outer, body):
            for atom, parameters, rest in _triggers(body, recursive):
                yield _Trigger(atom, outer + parameters, rest)
        case Forall():
            # One instance does not settle it, so it is tested whole, with its own variables.
            for atom, _, scope in occurrences(formula):
                if atom.signature in recursive:
                    fresh = {name: f"{name} woken" for name, _ in scope}
                    renamed = tuple(Parameter(fresh[name], kind) for name, kind in scope)
                    yield _Trigger(atom.bind(fresh), renamed, (formula,))
