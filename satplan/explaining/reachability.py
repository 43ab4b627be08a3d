"""Relaxed reachability, asked of lifted formulas: what may ever hold if nothing is undone.

The delete relaxation keeps every plan, so its "no" is a proof. A temporal task is asked through its
snap relaxation.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import filterfalse

from satplan.analysis.relaxation import UNREACHED
from satplan.analysis.scope import Scope
from satplan.model.formulas import (
    EQUALITY,
    TRUE,
    And,
    Atom,
    Forall,
    Formula,
    Not,
    Or,
    Parameter,
    conjuncts,
    negation,
    occurrences,
    rewritten,
    substituted,
)
from satplan.model.lifted import Action, Model
from satplan.semantics.queries import Binding, Queries, World
from satplan.semantics.snap import SnapActions
from satplan.transforms.relaxations import with_instant_runs
from satplan.transforms.snap_actions import snap_relaxation
from satplan.transforms.transformation import Transformation


class RelaxedReachability:
    """The facts of the relaxed planning graph, as a world for queries."""

    def __init__(self, model: Model) -> None:
        self.model = model
        classical, self.actions = _untimed(model)
        self.scope = Scope.of(classical)
        reached = (self.scope.distances.literal_layers.reshape(-1, 2) < UNREACHED).tolist()
        pairs = zip(self.scope.atoms, reached, strict=True)
        may_fail = {atom: fails for atom, (holds, fails) in pairs if atom and holds}
        self.facts = dict.fromkeys([*classical.init, *may_fail])
        lasting = map(_always, filterfalse(may_fail.get, may_fail))
        self._world = World([*self.facts, *lasting])
        self.queries = Queries(model)
        self._relaxed = partial(rewritten, literal=self._relaxed_literal)
        self._test = cache(lambda formula: self.queries.test(self._relaxed(formula)))
        self._search = cache(lambda free, part: self.queries.search(free, self._relaxed(part)))

    def solutions(
        self, free: tuple[Parameter, ...], formula: Formula, known: Binding
    ) -> Iterator[Binding]:
        """The values of `free` for which the formula may hold, each written over the last."""
        binding = dict(known)
        return (binding for _ in self._search(free, formula)(self._world, binding))

    def is_built_in(self, formula: Formula) -> bool:
        """Whether it is a literal that no initial state can change: `=`, or a made-up name."""
        atom = formula.atom if isinstance(formula, Not) else formula
        if not isinstance(atom, Atom) or not self.model.is_static(atom):
            return False
        return atom.name == EQUALITY or atom.name in self.model.auxiliary

    def unmet(self, formula: Formula, binding: Binding) -> list[Formula]:
        """The ground parts of the condition that are all needed and can never hold."""
        if isinstance(formula, Atom) and formula.bind(binding) in self.facts:
            return []
        if isinstance(formula, And):
            return [subgoal for part in formula.parts for subgoal in self.unmet(part, binding)]
        if self._test(formula)(self._world, dict(binding)):
            return []
        if isinstance(formula, Or):
            real = tuple(filterfalse(self.is_built_in, formula.parts))
            if len(real) == 1:
                return self.unmet(real[0], binding)
            formula = Or(real or formula.parts)
        if not isinstance(formula, Forall):
            return [substituted(formula, binding)]
        failures = self.queries.search(formula.parameters, negation(self._relaxed(formula.body)))
        cases = failures(self._world, case := dict(binding))
        return [subgoal for _ in cases for subgoal in self.unmet(formula.body, case)]

    def _relaxed_literal(self, literal: Atom | Not) -> Formula:
        if isinstance(literal, Atom) or self.model.is_static(literal.atom):
            return literal
        return TRUE if literal.atom.signature in self.model.derived else Not(_always(literal.atom))


def _always(atom: Atom) -> Atom:
    """Says that the fact holds at first, and that no reachable action deletes it."""
    return Atom(f"always {atom.name}", atom.args)


def _untimed(model: Model) -> tuple[Model, tuple[Action, ...]]:
    """A classical task that admits every plan, and its actions without the facts that it adds.

    Only the first is fit for proofs: the others gather needs that arise at different times.
    """
    if not model.temporal:
        return model, model.actions
    actions = dict.fromkeys(_in_own_words(model, snap_relaxation(SnapActions(model))))
    return snap_relaxation(SnapActions(with_instant_runs(model).model)).model, tuple(actions)


def _in_own_words(model: Model, relaxed: Transformation) -> Iterator[Action]:
    """The snap actions. An end needs all that its start does, but nothing that its start gives."""
    made_up = relaxed.model.fluent - model.fluent
    starts: dict[int, Action] = {}
    for action, (index, kinds) in zip(relaxed.model.actions, relaxed.origins, strict=True):
        needs = conjuncts(action.precondition)
        if kinds == ("start",):
            starts[index] = action
        elif kinds == ("end",):
            start = starts[index]
            given = {effect.literal for effect in start.effects if effect.is_plain}
            needs = conjuncts(start.precondition) + [need for need in needs if need not in given]
        needs = [n for n in needs if made_up.isdisjoint(o.atom.signature for o in occurrences(n))]
        effects = tuple(e for e in action.effects if e.atom.signature not in made_up)
        yield action._replace(precondition=And(tuple(dict.fromkeys(needs))), effects=effects)
