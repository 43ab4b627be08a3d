"""What an action reads and may write: the basis of the rule for parallel steps.

An action reads the facts that are left in its conditions once static facts are filled in and the
formulas are simplified. So a fact is read where no formula around it is decided, and that is a
static guard on it. Grounding and the procedural net expand the same patterns, so they agree on
what may share a step.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

from satplan.model.components import reachable
from satplan.model.formulas import (
    FALSE,
    TRUE,
    And,
    Atom,
    Exists,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    Signature,
    conjuncts,
    free_variables,
    signed,
)
from satplan.model.lifted import Action, Axiom, Model
from satplan.model.numeric import function_terms
from satplan.semantics.queries import Binding, Queries, World
from satplan.semantics.statics import Statics

_ANY = "?any "
"""With a type after it, an argument of a derived atom that ranges over that whole type."""

Expansion: TypeAlias = Callable[[Binding], list[Atom]]


class Access(NamedTuple):
    """The facts `atom`, for all `parameters` that meet the static `guard`."""

    atom: Atom
    parameters: tuple[Parameter, ...] = ()
    guard: Formula = TRUE

    def among_known(self) -> "Access":
        """Joining a pattern with facts that matter spares the product of its types."""
        return self._replace(guard=And((self.atom, self.guard))) if self.parameters else self


class Footprint(NamedTuple):
    reads: tuple[Access, ...]
    derived: tuple[Access, ...]
    """Reads of derived facts, which stand for whatever their definitions read."""
    adds: tuple[Access, ...]
    deletes: tuple[Access, ...]


class Footprints:
    def __init__(self, model: Model, simplified: bool = True) -> None:
        """Unless `simplified`, every branch of a condition is read, as VAL has it."""
        self._model, self._statics, self._simplified = model, Statics(model), simplified
        self._queries = Queries(model)
        self._axioms: dict[Signature, list[Axiom]] = {}
        for axiom in model.axioms:
            self._axioms.setdefault(axiom.head.signature, []).append(axiom)
        self._definition = cache(self._compile_definition)
        self._direct = cache(self._direct_reads)
        self._closure = cache(self._all_reads)

    def of(self, action: Action) -> Footprint:
        """An effect that static facts rule out neither reads nor writes; any other does both."""
        reads = list(self._reads(action.precondition, (), (), And))
        adds: list[Access] = []
        deletes: list[Access] = []
        for atom, is_add, parameters, condition in action.effects:
            if (guard := self._statics.possible(condition)) != FALSE:
                reads += self._reads(condition, parameters, (), None)
                (adds if is_add else deletes).append(Access(atom, parameters, guard))
        for term, value, additive, parameters, condition in action.updates:
            if (guard := self._statics.possible(condition)) != FALSE:
                reads += self._reads(condition, parameters, (), None)
                read = [each for each in function_terms(value) if not self._model.is_static(each)]
                reads += [Access(each, parameters, guard) for each in read]
                # Increases commute, as adds do. Any other change conflicts with every change.
                adds.append(Access(term, parameters, guard))
                deletes += [] if additive else adds[-1:]
        return Footprint(*self._basic_and_derived(reads), tuple(adds), tuple(deletes))

    def know(self, facts: Iterable[Atom]) -> None:
        """Gives the facts for `Access.among_known`. Derived reads are expanded only after this."""
        self._statics.world.update(World(facts))

    def through_definitions(self, derived: Iterable[Access]) -> Expansion:
        """The basic facts that reads of derived ones stand for, perhaps with repeats."""
        expand = self.instances(derived)
        return lambda binding: [
            fact for atom in dict.fromkeys(expand(binding)) for fact in self._closure(atom)
        ]

    def instances(self, accesses: Iterable[Access]) -> Expansion:
        """The facts of the accesses, perhaps with repeats."""
        plain, patterns = [], []
        for atom, parameters, guard in accesses:
            if parameters or guard != TRUE:
                patterns.append(self._queries.instances(atom, parameters, guard))
            else:
                plain.append(atom)

        def expand(binding: Binding) -> list[Atom]:
            facts = [atom.bind(binding) for atom in plain]
            for instances in patterns:
                facts += instances(self._statics.world, dict(binding))
            return facts

        return expand

    def _reads(
        self,
        formula: Formula,
        scope: tuple[Parameter, ...],
        guard: tuple[Formula, ...],
        within: type[And] | type[Or] | None,
    ) -> Iterator[Access]:
        """Directly within an open conjunction a part is possible; in a disjunction, uncertain."""
        if isinstance(formula, Atom | Not):
            atom, _ = signed(formula)
            if not self._model.is_static(atom) and self._statics.inhabited(scope):
                for read in self._model.read_by(atom):
                    yield self._access(read, scope, And(guard))
            return
        junction = And if isinstance(formula, And | Forall) else Or
        if self._simplified and junction is not within:
            is_open = self._statics.possible if junction is And else self._statics.uncertain
            guard += tuple(conjuncts(is_open(formula)))
        if FALSE in guard:
            return
        if isinstance(formula, Exists | Forall):
            yield from self._reads(formula.body, scope + formula.parameters, guard, junction)
        else:
            for part in formula.parts:
                yield from self._reads(part, scope, guard, junction)

    def _access(self, atom: Atom, scope: tuple[Parameter, ...], guard: Formula) -> Access:
        """A variable that nothing narrows is not spelled out in a derived atom."""
        guarded = free_variables(guard) if scope else []
        if atom.signature in self._model.derived:
            free = [p for p in scope if p.name not in guarded and atom.args.count(p.name) == 1]
            atom = atom.bind({name: _ANY + kind for name, kind in free})
        return Access(atom, tuple(p for p in scope if p.name in (*atom.args, *guarded)), guard)

    def _basic_and_derived(
        self, reads: Iterable[Access]
    ) -> tuple[tuple[Access, ...], tuple[Access, ...]]:
        derived, distinct = self._model.derived, dict.fromkeys(reads)
        return (
            tuple(read for read in distinct if read.atom.signature not in derived),
            tuple(read for read in distinct if read.atom.signature in derived),
        )

    def _all_reads(self, root: Atom) -> list[Atom]:
        derived = self._model.derived
        read = reachable([root], lambda a: self._direct(a) if a.signature in derived else ())
        return [atom for atom in read if atom.signature not in derived]

    def _direct_reads(self, derived: Atom) -> list[Atom]:
        ranges = tuple(term[len(_ANY) :] if term.startswith(_ANY) else "" for term in derived.args)
        objects = tuple(term for term, kind in zip(derived.args, ranges, strict=True) if not kind)
        return [
            atom
            for given, expand in self._definition(derived.name, ranges)
            if self._queries.misfit(given, objects) is None
            for atom in expand(dict(zip([name for name, _ in given], objects, strict=True)))
        ]

    def _compile_definition(
        self, name: str, ranges: tuple[str, ...]
    ) -> list[tuple[list[Parameter], Expansion]]:
        """For each axiom: the parameters that have no range, and what it reads given those."""
        types, compiled = self._model.types, []
        for head, parameters, body, _ in self._axioms[name, len(ranges)]:
            given, scope = [], []
            for parameter, kind in zip(parameters, ranges, strict=True):
                if kind:
                    narrower = min(kind, parameter.type, key=lambda each: len(types[each]))
                    scope.append(Parameter(parameter.name, narrower))
                else:
                    given.append(parameter)
            guard = tuple(conjuncts(self._statics.uncertain(head))) if self._simplified else ()
            basic, derived = self._basic_and_derived(self._reads(body, tuple(scope), guard, Or))
            compiled.append((given, self.instances([*map(Access.among_known, basic), *derived])))
        return compiled
