"""The one state that a replay changes in place. Derived facts are found when first asked for."""

from itertools import count

from satplan.model.formulas import Atom, Signature, occurrences
from satplan.model.lifted import Axiom, Model
from satplan.plans.axioms import Stratum
from satplan.plans.queries import Queries
from satplan.plans.relations import Relation, World


class State(World):
    def __init__(self, model: Model, queries: Queries) -> None:
        self._level = {axiom.head.signature: axiom.stratum for axiom in model.axioms}
        self._uses: dict[Signature, set[Signature]] = {head: set() for head in self._level}
        self._used_by: dict[Signature, set[Signature]] = {}
        levels: dict[int, list[Axiom]] = {}
        for axiom in model.axioms:
            levels.setdefault(axiom.stratum, []).append(axiom)
            for atom, _, _ in occurrences(axiom.body):
                self._uses[axiom.head.signature].add(atom.signature)
                self._used_by.setdefault(atom.signature, set()).add(axiom.head.signature)
        self._strata = {level: Stratum(queries, axioms) for level, axioms in levels.items()}
        self._ranks = count(1)
        super().__init__(model.init)
        self.history = World(model.init)
        """Every basic fact that has been true so far."""

    def assign(self, fact: Atom, value: bool) -> bool:
        """Gives a basic fact a value, and tells whether that changed it."""
        signature = fact.signature
        relation = self[signature]
        if (fact.args in relation.ranks) == value:
            return False
        if value:
            relation.add(fact.args)
            self.history[signature].add(fact.args)
        else:
            relation.remove(fact.args)
        if signature in self._used_by:
            self._forget_what_follows_from(signature)
        return True

    def _forget_what_follows_from(self, changed: Signature) -> None:
        stale = [changed]
        for signature in stale:
            for user in self._used_by.get(signature, ()):
                if self.pop(user, None) is not None:
                    stale.append(user)

    def __missing__(self, signature: Signature) -> Relation:
        if signature not in self._level:
            return super().__missing__(signature)
        needed, pending = {signature}, [signature]
        for head in pending:
            found = {used for used in self._uses[head] if used in self._level and used not in self}
            pending.extend(found - needed)
            needed |= found
        for level in sorted({self._level[head] for head in needed}):
            self._strata[level].derive(self, self._ranks)
        return self[signature]
