"""What a task's actions do, by expanding every variable over its type."""

from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from oracle.syntax import ALWAYS, Junction, Literal, conjuncts

NEVER = Junction("or", ())


class Fact(NamedTuple):
    """A ground literal."""

    text: str
    positive: bool


class GroundAction(NamedTuple):
    precondition: object
    effects: list
    """Pairs of a condition and a `Fact`."""
    cost: Fraction


class Semantics:
    """States are frozensets of the true basic facts, static ones included, such as `(p a)`."""

    def __init__(self, description):
        self.description = description
        self.init = description.init
        self._fluent = {e.literal.predicate for s in description.schemas for e in s.effects}
        self._derived = {axiom.predicate for stratum in description.strata for axiom in stratum}
        self._strata = [self._ground_axioms(stratum) for stratum in description.strata]
        self._static = dict.fromkeys(self.init, True)
        self._decide_derived()
        self._actions = {
            _call(schema.name, binding): self._ground_action(schema, binding)
            for schema in description.schemas
            for binding in self._bindings(schema.variables)
        }
        self.actions = tuple(self._actions)
        """Every well-typed instance, whether or not it can ever apply."""
        self._goal = self._ground(description.goal, {})
        self._closures = {}
        self._conflicts = {}

    def true_facts(self, state):
        """The state with its derived facts."""
        if state not in self._closures:
            facts = set(state)
            for rules in self._strata:
                while new := {h for h, body in rules if h not in facts and _holds(body, facts)}:
                    facts |= new
            self._closures[state] = frozenset(facts)
        return self._closures[state]

    def apply(self, state, name):
        """The next state, or None if the action does not apply."""
        action, facts = self._actions[name], self.true_facts(state)
        if not _holds(action.precondition, facts):
            return None
        fired = [fact for condition, fact in action.effects if _holds(condition, facts)]
        deleted = {fact.text for fact in fired if not fact.positive}
        return (state - deleted) | {fact.text for fact in fired if fact.positive}

    def is_goal(self, state):
        return _holds(self._goal, self.true_facts(state))

    def cost(self, name):
        return self._actions[name].cost

    def reads(self, name):
        """What static facts leave open in its conditions, followed through derived ones."""
        action = self._actions[name]
        pending = [*conjuncts(action.precondition), *(condition for condition, _ in action.effects)]
        seen = set()
        while pending:
            formula = pending.pop()
            if self._decided(formula) is not None:
                continue
            if isinstance(formula, Junction):
                pending += formula.parts
            elif formula.text not in seen:
                seen.add(formula.text)
                pending += [b for rules in self._strata for h, b in rules if h == formula.text]
        return frozenset(fact for fact in seen if _predicate(fact) in self._fluent)

    def _decided(self, formula):
        """True or False if static facts decide it, and otherwise None."""
        if isinstance(formula, Junction):
            values, decisive = list(map(self._decided, formula.parts)), formula.kind == "or"
            return decisive if decisive in values else None if None in values else not decisive
        if _predicate(formula.text) in self._fluent:
            return None
        value = self._static.get(formula.text, False)
        return None if value is None else value == formula.positive

    def _decide_derived(self):
        for rules in self._strata:
            before = None
            while before != self._static:
                before = dict(self._static)
                for head in dict(rules):
                    bodies = [body for other, body in rules if other == head]
                    self._static[head] = self._decided(Junction("or", bodies))

    def may_add(self, name):
        return frozenset(fact.text for _, fact in self._actions[name].effects if fact.positive)

    def may_delete(self, name):
        return frozenset(fact.text for _, fact in self._actions[name].effects if not fact.positive)

    def may_share_step(self, names):
        return not any(
            self._disturbs(one, other) or self._disturbs(other, one)
            for one, other in combinations(names, 2)
        )

    def is_plan(self, names):
        state = self.init
        for name in names:
            state = self.apply(state, name)
            if state is None:
                return False
        return self.is_goal(state)

    def is_parallel_plan(self, steps):
        steps = [list(step) for step in steps]
        in_order = [name for step in steps for name in step]
        return all(map(self.may_share_step, steps)) and self.is_plan(in_order)

    def _disturbs(self, one, other):
        if (one, other) not in self._conflicts:
            adds, deletes = self.may_add(one), self.may_delete(one)
            contested = (adds | deletes) & self.reads(other) | adds & self.may_delete(other)
            self._conflicts[one, other] = bool(contested)
        return self._conflicts[one, other]

    def _bindings(self, variables):
        names = [name for name, _ in variables]
        for values in product(*(self.description.objects[kind] for _, kind in variables)):
            yield dict(zip(names, values, strict=True))

    def _ground_axioms(self, axioms):
        return [
            (_call(predicate, binding), self._ground(body, binding))
            for predicate, variables, body in axioms
            for binding in self._bindings(variables)
        ]

    def _ground_action(self, schema, binding):
        effects = [
            (self._ground(effect.condition, full), self._ground(effect.literal, full))
            for effect in schema.effects
            for full in (binding | inner for inner in self._bindings(effect.variables))
            if self._decided(self._ground(effect.condition, full)) is not False
        ]
        cost = schema.cost
        if isinstance(cost, Literal):
            cost = self.description.weights[cost.text(binding)]
        return GroundAction(self._ground(schema.precondition, binding), effects, cost)

    def _ground(self, formula, binding):
        if isinstance(formula, Junction):
            return Junction(formula.kind, [self._ground(part, binding) for part in formula.parts])
        if not isinstance(formula, Literal):
            cases = self._bindings([formula.variable])
            parts = [self._ground(formula.body, binding | case) for case in cases]
            return Junction("and" if formula.kind == "forall" else "or", parts)
        if formula.predicate == "=":
            left, right = (binding.get(term, term) for term in formula.terms)
            return ALWAYS if (left == right) == formula.positive else NEVER
        return Fact(formula.text(binding), formula.positive)


def _predicate(fact):
    return fact.strip("()").split()[0]


def _call(name, binding):
    return Literal(name, tuple(binding)).text(binding)


def _holds(formula, facts):
    if isinstance(formula, Fact):
        return (formula.text in facts) == formula.positive
    decisive = formula.kind == "or"
    for part in formula.parts:
        if _holds(part, facts) == decisive:
            return decisive
    return not decisive
